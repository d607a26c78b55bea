"""Reads Cassandra's .pomdp text, as pomdp.org describes it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from ..errors import AtlasError
from .model import MOST_NUMBERS, Pomdp, check_size

MOST_BYTES = 50_000_000
MOST_WRITTEN = 50 * MOST_NUMBERS
"""Numbers set in all: a wildcard makes a short line set millions."""

_COMMENT = re.compile(r"#[^\n]*")
_KEYWORD = re.compile(
    r"(?<!\S)(discount|values|states|actions|observations|start(?:\s+(?:in|ex)clude)?|T|O|R)\s*:"
)
_PREAMBLE = ("discount", "values", "states", "actions", "observations")
_AXES = {
    "T": ("actions", "states", "states"),
    "O": ("actions", "states", "observations"),
    "R": ("actions", "states", "states", "observations"),
}
_EVERY = slice(None)

Place = tuple[int | slice, ...]


@dataclass(frozen=True)
class _Axis:
    title: str
    size: int
    numbers: dict[str, int]
    """Of the members that have names."""

    @classmethod
    def of(cls, title: str, words: list[str]) -> _Axis:
        if len(words) == 1 and (count := _whole(words[0])):
            return cls(title, count, {})
        if not words or len(set(words)) < len(words) or not all(w[0].isalpha() for w in words):
            raise AtlasError(f"Give the {title} as a count, or as distinct names led by a letter.")
        return cls(title, len(words), {word: at for at, word in enumerate(words)})

    def place(self, word: str) -> int | slice:
        if word == "*":
            return _EVERY
        number = self.numbers.get(word, _whole(word))
        if number is None or number >= self.size:
            raise AtlasError(f"{word[:40]!r} is not among the {self.size} {self.title}.")
        return number


class _Reader:
    """Takes the statements in order. A later one overrules an earlier; what is never set is 0."""

    def __init__(self) -> None:
        self.said: set[str] = set()
        self.axes: dict[str, _Axis] = {}
        self.discount, self.sign, self.written = 0.0, 1, 0
        self.start: np.ndarray | None = None
        self.entries: dict[str, list[tuple[Place, np.ndarray]]] = {letter: [] for letter in _AXES}

    def take(self, keyword: str, body: str) -> None:
        if keyword in _PREAMBLE:
            self._declare(keyword, body.split())
            return
        self._require_preamble()
        if keyword in _AXES:
            self._enter(keyword, body)
        else:
            self.start = self._start(keyword, body.split())

    def model(self) -> Pomdp:
        self._require_preamble()
        moves, shown = self._table("T"), self._table("O")
        # An action's reward in a state is its mean over what is seen, and over where it leads.
        paid = self._table("R")
        paid = np.einsum("asto,ato->ast", paid, shown) if paid.shape[3] > 1 else paid[..., 0]
        paid = (moves * paid).sum(axis=2) if paid.shape[2] > 1 else paid[..., 0]
        reward = self.sign * np.broadcast_to(paid, moves.shape[:2])
        return Pomdp.of(moves, shown, reward, self._first_belief(), self.discount)

    def _declare(self, keyword: str, words: list[str]) -> None:
        if keyword in self.said:
            raise AtlasError(f"'{keyword}:' is given twice.")
        self.said.add(keyword)
        if keyword == "discount":
            self.discount = _numbers(words, ()).item()
        elif keyword != "values":
            self.axes[keyword] = _Axis.of(keyword, words)
        elif words in (["reward"], ["cost"]):
            self.sign = 1 if words == ["reward"] else -1
        else:
            raise AtlasError("The values are either 'reward' or 'cost'.")
        if len(self.said) == len(_PREAMBLE):
            check_size(self.axes["states"].size, self.axes["actions"].size)
            for letter in "TO":
                _check_count(letter, self._shape(letter))

    def _require_preamble(self) -> None:
        if missing := [f"'{keyword}:'" for keyword in _PREAMBLE if keyword not in self.said]:
            raise AtlasError(f"A .pomdp file must first give {', '.join(missing)}.")

    def _shape(self, letter: str) -> tuple[int, ...]:
        return tuple(self.axes[title].size for title in _AXES[letter])

    def _first_belief(self) -> np.ndarray:
        return _uniform((self.axes["states"].size,)) if self.start is None else self.start

    def _start(self, keyword: str, words: list[str]) -> np.ndarray:
        states = self.axes["states"]
        if keyword == "start" and words == ["uniform"]:
            return _uniform((states.size,))
        named = len(words) == 1 < states.size or any(word in states.numbers for word in words)
        if keyword == "start" and not named:
            return _numbers(words, (states.size,))
        listed = np.zeros(states.size, bool)
        for word in words:
            listed[states.place(word)] = True
        possible = ~listed if keyword.endswith("exclude") else listed
        if not possible.any():
            raise AtlasError("No state is left to start in.")
        return possible / possible.sum()

    def _enter(self, letter: str, body: str) -> None:
        *leading, last = (part.split() for part in body.split(":"))
        titles, fewest = _AXES[letter], 2 if letter == "R" else 1
        one_each = last and all(len(part) == 1 for part in leading)
        if not one_each or not fewest <= len(leading) + 1 <= len(titles):
            raise AtlasError(
                f"'{letter}:' takes {fewest} to {len(titles)} names between colons, then numbers."
            )
        names, words = [*chain(*leading), last[0]], last[1:]
        place = tuple(self.axes[t].place(name) for t, name in zip(titles, names, strict=False))
        shape = self._shape(letter)[len(place) :]
        self.entries[letter].append((place, self._values(letter, words, shape)))

    def _values(self, letter: str, words: list[str], shape: tuple[int, ...]) -> np.ndarray:
        if words == ["uniform"] and shape and letter != "R":
            return _uniform(shape)
        if words == ["identity"] and letter != "R" and shape == (self.axes["states"].size,) * 2:
            self._count_written(math.prod(shape))
            return np.eye(shape[0], dtype=bool)
        if words == ["reset"] and letter == "T" and len(shape) == 1:
            return self._first_belief()
        return _numbers(words, shape)

    def _table(self, letter: str) -> np.ndarray:
        """An axis of the rewards that no entry tells apart has one member, to save its size."""
        entries, shape = self.entries[letter], self._shape(letter)
        if letter == "R":
            shape = tuple(
                size if any(at >= len(p) or p[at] != _EVERY for p, _ in entries) else 1
                for at, size in enumerate(shape)
            )
            _check_count(letter, shape)
        table = np.zeros(shape)
        for place, values in entries:
            self._count_written(table[place].size)
            table[place] = values
        return table

    def _count_written(self, count: int) -> None:
        self.written += count
        if self.written > MOST_WRITTEN:
            raise AtlasError(f"Its entries set more than {MOST_WRITTEN:,} numbers, the limit.")


def read_text_model(path: Path) -> Pomdp:
    """Costs become negative rewards. With no start, every state is as likely."""
    with path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    if len(content) > MOST_BYTES:
        raise AtlasError(f"is larger than {MOST_BYTES // 10**6} MB, the limit for text.")
    # The format is ASCII, but a comment may be in any encoding.
    text, reader = _COMMENT.sub("", content.decode("utf-8-sig", "replace")), _Reader()
    for offset, keyword, body in _statements(text):
        try:
            reader.take(keyword, body)
        except AtlasError as error:
            line = text.count("\n", 0, offset) + 1
            raise AtlasError(f"line {line}: {error}") from None
    return reader.model()


def _statements(text: str) -> Iterator[tuple[int, str, str]]:
    """Line ends mean nothing, so a statement runs from its keyword to the next."""
    for found, following in pairwise(chain([None], _KEYWORD.finditer(text), [None])):
        body = text[found.end() if found else 0 : following.start() if following else None]
        if found:
            yield found.start(), found[1], body
        elif body.strip():
            raise AtlasError(f"is not .pomdp text: it begins with {body.strip()[:20]!r}.")


def _whole(word: str) -> int | None:
    return int(word) if word.isdecimal() and len(word) < 20 else None


def _uniform(shape: tuple[int, ...]) -> np.ndarray:
    return np.broadcast_to(1 / shape[-1], shape)


def _numbers(words: list[str], shape: tuple[int, ...]) -> np.ndarray:
    try:
        numbers = np.array(words, float)
    except ValueError as error:
        raise AtlasError(f"{str(error).rpartition(': ')[2][:40]} is not a number.") from None
    if len(numbers) != math.prod(shape):
        raise AtlasError(f"Found {len(numbers):,} numbers, and expected {math.prod(shape):,}.")
    return numbers.reshape(shape)


def _check_count(letter: str, shape: tuple[int, ...]) -> None:
    if math.prod(shape) > MOST_NUMBERS:
        raise AtlasError(f"'{letter}:' would hold more than {MOST_NUMBERS:,} numbers, the limit.")

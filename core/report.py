"""The account of an import: what was read, kept and left out."""

from __future__ import annotations

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

EXAMPLES_KEPT = 5
MOST_WORDS = 100
EDITION = 2
"""Goes up when the readers come to read a source better, so that older cohorts can say so."""
_LOCK = threading.Lock()  # readers build their batches side by side


@dataclass
class LeftOut:
    count: int = 0
    examples: list[str] = field(default_factory=list)


@dataclass
class ImportReport:
    """Readers add to it as they go. Rows read are those kept plus those left out."""

    source: str = ""
    stays: int = 0
    kept: dict[str, int] = field(default_factory=dict)
    left_out: dict[str, LeftOut] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    subjects: str = "stays"
    items: str = "rows"
    """What `stays` and the rows count, for a sample table's sake."""
    unknown_words: dict[str, dict[str, int]] = field(default_factory=dict)
    """By variable, each word that cost a row, and how often."""
    doubted: dict[str, dict[str, float]] = field(default_factory=dict)
    """By stay, a height and a weight that were left out as doubtful."""
    edition: int = EDITION

    @property
    def rows_kept(self) -> int:
        return sum(self.kept.values())

    @property
    def rows_left_out(self) -> int:
        return sum(entry.count for entry in self.left_out.values())

    @property
    def rows_read(self) -> int:
        return self.rows_kept + self.rows_left_out

    def keep(self, variable: str, count: int) -> None:
        with _LOCK:
            self.kept[variable] = self.kept.get(variable, 0) + int(count)

    def leave_out(self, reason: str, count: int, examples: Iterable[str] = ()) -> None:
        if not count:
            return
        with _LOCK:
            entry = self.left_out.setdefault(reason, LeftOut())
            entry.count += int(count)
            fresh = (example for example in examples if example not in entry.examples)
            entry.examples.extend(islice(fresh, EXAMPLES_KEPT - len(entry.examples)))

    def count_word(self, variable: str, word: str, count: int) -> None:
        with _LOCK:
            words = self.unknown_words.setdefault(variable, {})
            if word in words or len(words) < MOST_WORDS:
                words[word] = words.get(word, 0) + int(count)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def add(self, later: ImportReport) -> None:
        """Take in the account of a batch that was built apart."""
        self.stays += later.stays
        self.doubted |= later.doubted
        for variable, count in later.kept.items():
            self.keep(variable, count)
        for reason, entry in later.left_out.items():
            self.leave_out(reason, entry.count, entry.examples)
        for variable, words in later.unknown_words.items():
            for word, count in words.items():
                self.count_word(variable, word, count)
        for note in later.notes:
            self.note(note)

    def describe(self, examples: int = 2) -> str:
        lines = [
            f"{self.source}: {self.stays:,} {self.subjects}; {self.rows_read:,} {self.items} read, "
            f"{self.rows_kept:,} kept, {self.rows_left_out:,} left out"
        ]
        for reason, entry in sorted(self.left_out.items(), key=lambda item: -item[1].count):
            lines.append(f"  {entry.count:>11,}  {reason}")
            lines += [f"{'':17}e.g. {example}" for example in entry.examples[:examples]]
        for variable, words in self.unknown_words.items():
            listed = ", ".join(f"{word} ({count:,})" for word, count in words.items())
            lines.append(f"Unknown words for {variable}: {listed}")
        return "\n".join(lines + [f"Note: {note}" for note in self.notes])

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> ImportReport:
        left_out = {reason: LeftOut(**entry) for reason, entry in stored["left_out"].items()}
        return cls(**{"edition": 1, **stored, "left_out": left_out})

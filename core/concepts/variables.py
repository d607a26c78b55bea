"""The concept dictionary: every variable that the product knows."""

import math
import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

_ACCENT = re.compile("[\u0300-\u036f]")


@dataclass(frozen=True)
class Variable:
    """One entry of variables.toml, whose header explains the fields."""

    name: str
    label: str
    group: str
    kind: str = "measurement"
    organ: str | None = None
    unit: str = ""
    units: dict[str, float] = field(default_factory=dict)
    si: str | None = None
    plausible: tuple[float, float] = (-math.inf, math.inf)
    bare: tuple[float, float] = (-math.inf, math.inf)
    normal: tuple[float, float] | None = None
    holds: float = math.inf
    decimals: int = 0
    skewed: bool = False
    aliases: tuple[str, ...] = ()
    loinc: tuple[str, ...] = ()
    states: dict[str, list[str]] = field(default_factory=dict)

    marks: dict[str, list[str]] = field(default_factory=dict)
    grades: dict[str, list[str]] = field(default_factory=dict)
    ampoule: float = math.inf

    def find_state(self, text: str) -> str | None:
        return self._states.get(spelling_key(text))

    def find_mark(self, text: str) -> str:
        return self._marks.get(spelling_key(text), "")

    def find_grade(self, text: str) -> float:
        return self._grades.get(spelling_key(text), math.nan)

    @cached_property
    def _grades(self) -> dict[str, float]:
        return {spelling_key(word): float(n) for n, words in self.grades.items() for word in words}

    @cached_property
    def _states(self) -> dict[str, str]:
        marked = dict.fromkeys(self._marks, "yes" if "yes" in self.states else "none")
        return marked | by_spelling(self.states)

    @cached_property
    def _marks(self) -> dict[str, str]:
        return by_spelling(self.marks)


@lru_cache(maxsize=8192)
def spelling_key(text: str) -> str:
    """What is left of a name without its case, spaces and punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def by_spelling(words: Mapping[str, Sequence[str]]) -> dict[str, str]:
    return {spelling_key(word): name for name, others in words.items() for word in (name, *others)}


def first_named(table: Mapping[str, Sequence[str]], text: str) -> str | None:
    """The first key of which the text holds one of the words."""
    words = set(
        re.findall("[a-z]+", _ACCENT.sub("", unicodedata.normalize("NFD", text.casefold())))
    )
    return next((key for key, known in table.items() if not words.isdisjoint(known)), None)


def read_data_file(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text(encoding="utf-8"))


def _variable(name: str, entry: dict[str, Any]) -> Variable:
    fields: dict[str, Any] = {
        key: tuple(value) if isinstance(value, list) else value for key, value in entry.items()
    }
    return Variable(name, **fields)


_LOINC = read_data_file(Path(__file__).with_name("loinc.toml"))
VARIABLES = {
    name: _variable(name, entry | {"loinc": _LOINC.get(name, [])})
    for name, entry in read_data_file(Path(__file__).with_name("variables.toml")).items()
}
INTAKES = ("iv_fluid", "other_intake")
OUTPUTS = ("urine", "other_output", "fluid_removed")
_BY_SPELLING = {
    spelling_key(word): variable
    for variable in VARIABLES.values()
    for word in (*variable.aliases, variable.label, variable.name)
}


def find_variable(text: str) -> Variable | None:
    """The variable with this name, label or alias."""
    return _BY_SPELLING.get(spelling_key(text))


def label_of(name: str) -> str:
    """What messages call a variable, or a fact such as `hospital_death`."""
    return VARIABLES[name].label if name in VARIABLES else name.replace("_", " ").capitalize()


def of_kind(kind: str) -> list[str]:
    return [name for name, variable in VARIABLES.items() if variable.kind == kind]

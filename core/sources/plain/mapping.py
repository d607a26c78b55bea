"""A unit's own names: the mapping file, laid over the dictionary."""

from __future__ import annotations

import math
import re
from collections import Counter, abc
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial

import pandas as pd

from ...concepts.own import Declared, Own
from ...concepts.own_names import refuse_identifying
from ...concepts.strengths import pump_conversion
from ...concepts.units import conversion, is_flow, unit_key
from ...concepts.variables import VARIABLES, by_spelling, find_variable, label_of, spelling_key
from ...errors import AtlasError
from ...export import csv_text
from ..files import Source
from ..grid import grids
from ..options import ReadOptions
from .declarations import MOST_DECLARED, declaration, declares, refuse_rivals
from .names import IGNORE, Meaning, split_unit, understand
from .vocabulary import ROLES

Entry = dict[str, str]
COLUMNS = ("name", "means", "unit", "factor", "concentration")
_ESCAPE = re.compile("^'(?=[-+=@])")  # as a download writes a word such as +ve
_HEADER = by_spelling(
    {
        "name": ["source", "source_name", "column", "from", "alias", "local_name", "original"],
        "means": ["variable", "to", "target", "concept", "maps_to"],
        "unit": ["units"],
        "factor": [],
        "concentration": ["strength"],
    }
)


@dataclass(frozen=True)
class Mapping:
    names: dict[str, Meaning] = field(default_factory=dict)
    words: dict[tuple[str, str], str] = field(default_factory=dict)
    """From (variable, a cell's word) to our word. The variable may also be `unit` or `status`."""
    units: dict[str, str] = field(default_factory=dict)
    """By variable, for values that come with none."""
    declared: dict[str, Declared] = field(default_factory=dict)
    numbers_identify: bool = False
    """Whether any record number may serve as the patient's id. A feed's is only shown."""

    @classmethod
    def of(cls, options: ReadOptions) -> Mapping:
        """For a feed or a format that has no place for a study's own variables and facts."""
        mapping = cls.with_own(options)
        for one in mapping.declared.values():
            raise AtlasError(
                f"The mapping declares {one.label!r} as new. Only a file of plain tables can have "
                "new variables and facts, and neither a live feed nor another format can."
            )
        return mapping

    @classmethod
    def with_own(cls, options: ReadOptions) -> Mapping:
        units = dict(_stated_unit(*pair) for pair in options.units.items())
        corrections = tuple(tuple(entry.items()) for entry in options.corrections)
        if not options.mapping:
            return replace(_of_corrections(corrections), units=units)
        mapping = cls(units=units)
        for place, entry in sorted(read_entries(options), key=lambda row: _turn(row[1])):
            try:
                mapping.add(**entry)
            except AtlasError as error:
                raise AtlasError(f"{place}: {error}") from error
        return _corrected(mapping, options.corrections)

    @property
    def own(self) -> Own:
        return Own.of(*self.declared.values())

    def add(
        self, name: str, means: str = "", unit: str = "", factor: str = "", concentration: str = ""
    ) -> None:
        if declares(means):
            self._declare(name, means, unit, _factor(factor))
            return
        target, _, word = (part.strip() for part in (means or name).partition("="))
        key = spelling_key(target)
        role = IGNORE if key == IGNORE else ROLES.get(key)
        meaning = Meaning(role) if role else understand(target)
        if word and target in self.declared:
            meaning = Meaning(target)
        if not meaning.variable:
            raise AtlasError(f"{target!r} is neither a variable, a column's role nor {IGNORE}.")
        if (own := understand(name)).variable == meaning.variable and not meaning.drug:
            meaning = replace(meaning, drug=own.drug)
        if word:
            self.words[meaning.variable, _key(name)] = word
            return
        if unit and meaning.variable in VARIABLES and not meaning.drug:
            _check_unit(name, meaning.variable, unit, scaled=factor not in ("", "1"))
        if concentration:
            _check_concentration(meaning.variable, concentration)
        meaning = replace(
            meaning, unit=unit or meaning.unit, factor=_factor(factor), concentration=concentration
        )
        self._name(name, meaning)

    def forget(self, name: str) -> None:
        gone = self.names.pop(_key(name), Meaning())
        if gone.new and all(other.variable != gone.variable for other in self.names.values()):
            del self.declared[gone.variable]

    def _declare(self, name: str, means: str, unit: str, factor: float | None) -> None:
        refuse_identifying(name)
        one, meaning = declaration(name, means, unit)
        refuse_rivals(self.declared.setdefault(one.name, one), one)
        if len(self.declared) > MOST_DECLARED:
            raise AtlasError(f"A mapping may declare {MOST_DECLARED} new variables and facts.")
        self._name(name, replace(meaning, unit=one.unit, factor=factor) if factor else meaning)

    def _name(self, name: str, meaning: Meaning) -> None:
        if self.names.setdefault(_key(name), meaning) != meaning:
            raise AtlasError(f"{name!r} is given two meanings.")

    def stated(self, name: str) -> Meaning | None:
        """What the file says of a name, with or without the unit in its brackets."""
        if not self.names:
            return None
        bare, unit = split_unit(name)
        if found := self.names.get(_key(name)):
            return found if found.new else replace(found, unit=found.unit or unit)
        found = self.names.get(_key(bare))
        return found and replace(found, unit=unit if unit and not found.factor else found.unit)

    def meaning(self, name: str) -> Meaning:
        return self.stated(name) or understand(name)

    def spelt_alike(self, variable: str, counts: Counter[str]) -> Mapping:
        """With `Hyper` and `hyper.` read as the commonest spelling of that word."""
        words = dict(self.words)
        for text, _ in counts.most_common():
            words.setdefault((variable, _key(text)), text)
        return replace(self, words=words)

    def word(self, variable: str, text: str) -> str:
        return self.words.get((variable, _key(text)), text) if self.words else text


@lru_cache(maxsize=8)
def _of_corrections(corrections: tuple[tuple[tuple[str, str], ...], ...]) -> Mapping:
    """A feed asks for its mapping with every message."""
    return _corrected(Mapping(), map(dict, corrections))


def _corrected(mapping: Mapping, corrections: abc.Iterable[abc.Mapping[str, str]]) -> Mapping:
    for corrected in sorted(corrections, key=_turn):
        if not _subject(corrected)[1]:
            mapping.forget(corrected["name"])
        mapping.add(**corrected)
    return mapping


def _turn(entry: abc.Mapping[str, str]) -> bool:
    """Words come last, since they may be those of something that another row declares."""
    return bool(_subject(entry)[1])


def correction(name: str, means: str, unit: str, overrules: bool, concentration: str = "") -> Entry:
    """A row of the mapping, checked. With `overrules`, its unit replaces the file's own."""
    if not means:
        raise AtlasError(f"Say first what {name!r} means.")
    entry = {
        "name": name,
        "means": means,
        "unit": unit,
        "factor": "1" if unit and overrules and not declares(means) else "",
        "concentration": concentration,
    }
    Mapping().add(**entry)
    return entry


def overlaid(entries: list[Entry], newer: list[Entry]) -> list[Entry]:
    """The entries and then the newer ones, which replace those about the same name or word."""
    replaced = set(map(_subject, newer))
    return [entry for entry in entries if _subject(entry) not in replaced] + newer


def mapping_text(entries: list[Entry]) -> str:
    return csv_text(pd.DataFrame(entries, columns=COLUMNS))


def read_entries(options: ReadOptions) -> list[tuple[str, Entry]]:
    """Each row of the mapping file, with its place."""
    assert options.mapping
    with Source(options.mapping) as source:
        grid = next((g for m in source.members for g in grids(m, _is_header, options)), None)
    if grid is None:
        raise AtlasError(
            f"{options.mapping} is no mapping. It is a table with the columns name and means, "
            "and optionally unit, factor and concentration, with rows such as: Puls,heart_rate,/min"
        )
    for number in grid.overlong:
        raise AtlasError(f"{grid.name}, row {number}: more cells than the header has.")
    named = zip(map(_HEADER.get, map(spelling_key, grid.header)), grid.columns, strict=True)
    columns = {name: column.reworded(partial(_ESCAPE.sub, "")) for name, column in named if name}
    return [
        (f"{grid.name}, row {number}", {name: column[row] for name, column in columns.items()})
        for row, number in enumerate(grid.rows)
    ]


def _subject(entry: abc.Mapping[str, str]) -> tuple[str, str]:
    """The name, and the variable whose word it is. One word may stand under several variables."""
    variable, is_word, _ = entry.get("means", "").partition("=")
    return _key(entry["name"]), variable.strip() if is_word else ""


def _is_header(row: list[str]) -> bool:
    found = {_HEADER.get(spelling_key(cell)) for cell in row}
    return "name" in found and bool(found & {"means", "unit"})


def _key(name: str) -> str:
    # Signs are kept: `Neut %` and `Neut #`, or `+` and `-`, are different names.
    return unit_key(name).replace("_", "").rstrip(".")


def _check_unit(name: str, variable: str, unit: str, scaled: bool) -> None:
    pumped = VARIABLES[variable].kind == "rate"
    if pumped and is_flow(unit):
        return
    if pumped and is_flow(split_unit(name)[1]) and not scaled:
        raise AtlasError(
            f"{name!r} is a pump's flow, and cannot be read as {unit}. "
            "Give its concentration, such as 4 mg/50 mL."
        )
    _stated_unit(variable, unit)


def _check_concentration(variable: str, concentration: str) -> None:
    pumped = variable in VARIABLES and VARIABLES[variable].kind == "rate"
    if not pumped or pump_conversion(variable, "mL/h", concentration) is None:
        raise AtlasError(
            f"{concentration!r} is no concentration of {label_of(variable)}. "
            "Write one as 4 mg/50 mL or 80 mcg/mL."
        )


def _stated_unit(name: str, unit: str) -> tuple[str, str]:
    variable = find_variable(name)
    if variable is None:
        raise AtlasError(f"A unit is given for {name!r}, which is no variable.")
    if conversion(variable.name, unit) is None:
        known = ", ".join([variable.unit, *variable.units])
        raise AtlasError(f"{unit!r} is no unit of {variable.label}. Its units include {known}.")
    return variable.name, unit


def _factor(text: str) -> float | None:
    try:
        factor = float(text.replace(",", ".")) if text else None
    except ValueError:
        factor = math.nan
    if factor is not None and not 0 < factor < math.inf:
        raise AtlasError(f"The factor {text!r} is not a number above 0.")
    return factor

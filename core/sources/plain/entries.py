"""A table of any shape as one list of entries, each a name and a value with its row."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...concepts.answers import is_missing
from ...concepts.facts import FACTS, IDENTIFYING
from ...concepts.specimens import ARTERIAL_ONLY, find_specimen
from ...concepts.variables import VARIABLES, of_kind
from ..cells import Cells
from ..meaning import DOSES, has_specimen
from .charting import SPLIT, drugs_of, parts_of
from .declarations import NEW_FACT, NEW_VARIABLE
from .layout import Layout
from .mapped_names import meaning_of
from .mapping import Mapping
from .names import IGNORE, Meaning, as_drug

WITHHELD = "…"
_ABOUT = {
    "specimen": ("culture",),
    "route": ("drug", "rate"),
    "concentration": ("rate",),
    "status": ("drug", "rate", "culture"),
}
"""In a wide table, such a column is about the first of these kinds that the table has."""


@dataclass(frozen=True)
class Entries:
    row: np.ndarray
    """The place in the grid of each entry's row."""
    name: np.ndarray
    """Its place in `names` and `meanings`."""
    names: list[str]
    meanings: list[Meaning]
    value: Cells
    own: np.ndarray
    """Whether the row's unit, comparator, drug and id describe this entry."""

    def __len__(self) -> int:
        return len(self.row)

    def take(self, chosen: np.ndarray) -> Entries:
        row, name, own = self.row[chosen], self.name[chosen], self.own[chosen]
        return Entries(row, name, self.names, self.meanings, self.value.take(chosen), own)

    def means(self, *variables: str) -> np.ndarray:
        meant = np.array([m.variable in variables for m in self.meanings], bool)
        return meant.take(self.name) if meant.any() else np.zeros(len(self), bool)

    def meant(self, field: str) -> Cells:
        texts = [getattr(meaning, field) for meaning in self.meanings]
        return Cells.of(texts).take(self.name) if any(texts) else Cells.repeated("", len(self))

    def quotable(self) -> Cells:
        """The values, without those that say who the patient is."""
        return withheld(self.value, self.means(*IDENTIFYING))

    def typed_names(self) -> Cells:
        return Cells.of(self.names).take(self.name)


def withheld(cells: Cells, chosen: np.ndarray) -> Cells:
    if not chosen.any():
        return cells
    return Cells.repeated(WITHHELD, len(cells)).where(chosen & cells.filled, cells).compact()


def list_entries(layout: Layout, mapping: Mapping, stay: Cells, seconds: np.ndarray) -> Entries:
    grid = layout.grid
    rows, places, values, names, meanings = [], [], [], [], []
    variable, value = layout.cells("variable"), layout.cells("value")
    if variable is not None:
        value = Cells.repeated("", len(grid)) if value is None else value
        rows, places, values = [np.arange(len(grid), dtype="int32")], [variable.codes], [value]
        names = list(variable.distinct)
        meanings = [meaning_of(name, mapping) for name in names]
        if layout.lists_drugs:
            meanings = [_as_given(n, m, mapping) for n, m in zip(names, meanings, strict=True)]
            rows = [rows[0][variable.filled]]
            places, values = [variable.codes[rows[0]]], [value.take(rows[0])]
    own = sum(map(len, rows))
    for place, meaning in layout.measured.items():
        column = grid.columns[place]
        filled = np.flatnonzero(~column.each(is_missing, bool)).astype("int32")
        restated = layout.shape == "long" or meaning.variable in FACTS or meaning.new == NEW_FACT
        if restated and not layout.by_patient:  # whose first and last rows may be in no stay
            filled = filled[
                _first_and_last(stay.take(filled), column.take(filled), seconds[filled], meaning)
            ]
        rows.append(filled)
        places.append(np.full(len(filled), len(names), "int32"))
        values.append(column.take(filled))
        names.append(grid.header[place] or f"column {place + 1}")
        meanings.append(meaning)
    row, name = (np.concatenate([np.empty(0, "int32"), *parts]) for parts in (rows, places))
    cells = Cells.stacked(values or [Cells.of([])])
    entries = Entries(row, name, names, meanings, cells, np.arange(len(row)) < own)
    ignored = entries.means(IGNORE)
    entries = entries.take(~ignored) if ignored.any() else entries
    for whole in SPLIT:
        entries = _split(entries, whole)
    return _one_drug_each(entries)


def _as_given(name: str, meaning: Meaning, mapping: Mapping) -> Meaning:
    """In a list of doses, `Platelets` are a transfusion and no count."""
    variable = VARIABLES.get(meaning.variable)
    if variable and has_specimen(variable) and not mapping.stated(name):
        return Meaning()
    return meaning if meaning.variable else as_drug(name)


def described(role: str, entries: Entries, layout: Layout) -> np.ndarray:
    """The entries that their row's specimen, route, concentration or status is about."""
    if layout.shape == "long" or role not in layout.roles:
        return entries.own
    names = {meaning.variable for meaning in layout.measured.values()}
    owners = next(filter(None, (names.intersection(of_kind(k)) for k in _ABOUT[role])), names)
    if role == "route" and "temperature" in names and names.isdisjoint(DOSES):
        owners = {"temperature"}
    if role == "specimen":
        # Beside a culture, "urine" says nothing of a gas, but "venous" does.
        kinds = layout.grid.columns[layout.roles[role]].take(entries.row)
        not_arterial = kinds.each(lambda text: find_specimen(text) in ("venous", "capillary"), bool)
        return entries.means(*owners) | entries.means(*ARTERIAL_ONLY) & not_arterial
    # One concentration cannot be that of two pumps.
    return entries.means(*owners) & (role != "concentration" or len(owners) == 1)


def _first_and_last(
    stay: Cells, column: Cells, seconds: np.ndarray, meaning: Meaning
) -> np.ndarray:
    """A column such as `age` repeats itself on every row; its first and last mention say it all."""
    if meaning.variable in VARIABLES or meaning.new == NEW_VARIABLE:
        return np.ones(len(seconds), bool)
    group = pd.factorize(stay.codes.astype("int64") * len(column.texts) + column.codes)[0]
    chosen = np.zeros(len(group), bool)
    for extreme, start in (
        (np.minimum, np.iinfo("int64").max),
        (np.maximum, np.iinfo("int64").min),
    ):
        edge = np.full(len(group), start)
        extreme.at(edge, group, seconds)
        chosen |= seconds == edge[group]
    return chosen


def _split(entries: Entries, whole: str) -> Entries:
    """With an entry for each part of a cell such as 120/80."""
    chosen = entries.means(whole)
    if not chosen.any():
        return entries
    typed = entries.value.take(chosen).compact()
    parts = {text: parts_of(whole, text) for text in typed.distinct}
    if not any(parts.values()):
        return entries
    divided = typed.each(lambda text: bool(parts[text]), bool)
    chosen[chosen], typed = divided, typed.take(divided).compact()
    some, rest, variables = entries.take(chosen), entries.take(~chosen), SPLIT[whole]
    sides = [
        Cells.of(side).take(typed.codes)
        for side in zip(*map(parts.get, typed.distinct), strict=True)
    ]
    places = [some.name + len(entries.names) * (n + 1) for n in range(len(sides))]
    return Entries(
        np.concatenate([rest.row, *[some.row] * len(sides)]),
        np.concatenate([rest.name, *places]),
        entries.names * (len(sides) + 1),
        [*entries.meanings, *(replace(m, variable=v) for v in variables for m in entries.meanings)],
        Cells.stacked([rest.value, *sides]),
        np.concatenate([rest.own, *[some.own] * len(sides)]),
    )


def _one_drug_each(entries: Entries) -> Entries:
    """With an entry for each drug of a cell such as `meropenem + vancomycin`."""
    chosen = entries.means(*DOSES)
    if not chosen.any():
        return entries
    drugs = {text: drugs_of(text) for text in entries.value.take(chosen).compact().distinct}
    if all(len(each) == 1 for each in drugs.values()):
        return entries
    listed = [drugs[text] for text in entries.value.take(chosen).strings()]
    counts = np.ones(len(entries), "int64")
    counts[chosen] = list(map(len, listed))
    entries = entries.take(np.arange(len(entries)).repeat(counts))
    cells = Cells.of(drug for each in listed for drug in each)
    return replace(entries, value=entries.value.replaced(chosen.repeat(counts), cells))

"""The entries that a mapping could explain, each as a row of the long table to check again."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...fed_row import Row
from .checking import Checked
from .entries import described
from .layout import QUALIFYING

_OF_THE_ROW = ("known_at", "end", "status", "detail", "organism")
_OF_ITS_VALUE = ("value", "unit", "comparator", "drug", "event_id", "abnormal_flag")


class UnknownRow(NamedTuple):
    row: Row
    """Whose it is, its time and its version. It has no variable."""
    about: str
    """`variable` for a code; else `unit`, `status`, `specimen`, or the variable of a word."""
    word: str
    cells: dict[str, str]
    """As typed, by role. Other columns are left behind, since they may say who the patient is."""
    reason: str


def unknown_rows(checked: Checked) -> Iterator[tuple[int, UnknownRow]]:
    for reason, chosen, abouts, words in checked.unknown():
        parts = checked.listed.take(chosen).tuples(), abouts.strings(), words.strings()
        for entry, cells, row, about, word in zip(
            chosen.tolist(), _cells(checked, chosen), *parts, strict=True
        ):
            row = row._replace(variable=None, value=None, text=None, detail=None)
            if about and word:
                said = checked.rejection(reason, entry)
                yield checked.line(entry), UnknownRow(row, about, word, cells, said)


def _cells(checked: Checked, chosen: np.ndarray) -> Iterator[dict[str, str]]:
    layout, entries = checked.layout, checked.entries.take(chosen)
    grid, times = layout.grid, layout.times()
    columns = {"variable": entries.typed_names().strings()}
    columns |= {"time": times.take(entries.row).strings()} if times is not None else {}
    for role, place in layout.roles.items():
        if role in (*_OF_THE_ROW, *_OF_ITS_VALUE, *QUALIFYING):
            theirs = described(role, entries, layout) if role in QUALIFYING else entries.own
            texts = grid.columns[place].take(entries.row).strings()
            columns[role] = np.where(theirs | (role in _OF_THE_ROW), texts, "").tolist()
    for at, line in enumerate(zip(*columns.values(), strict=True)):
        cells = dict(zip(columns, line, strict=True))
        if not entries.own[at] and cells["variable"] in grid.header:
            # From its column, since the entry may be one side of 120/80.
            cells["value"] = grid.columns[grid.header.index(cells["variable"])][entries.row[at]]
            cells["unit"] = entries.meanings[entries.name[at]].unit
        yield {role: text for role, text in cells.items() if text}

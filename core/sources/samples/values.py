"""Cells to numbers, with an account of those that are none."""

from collections.abc import Sequence

import numpy as np

from ...concepts.answers import is_missing
from ...concepts.variables import spelling_key
from ...report import EXAMPLES_KEPT, ImportReport
from ..grid import Grid
from ..options import ReadOptions

_NOT_DETECTED = ("filtered", "nd", "n.d.", "none", "#num!", "<lod", "inf", "-inf")
_TEXTS_LOOKED_AT = 20
_SUMMARY_ROWS = ("total", "grandtotal", "sum", "mean", "average", "median")


def is_blank(text: str) -> bool:
    return is_missing(text) or text.lower() in _NOT_DETECTED


def holds_text(grid: Grid, place: int) -> bool:
    """Whether a column has words and no number, as a column of remarks does."""
    texts = [text for text in grid.columns[place].distinct[:_TEXTS_LOOKED_AT] if not is_blank(text)]
    return bool(texts) and all(text[0].isalpha() for text in texts)


def unread_cells(grid: Grid, place: int, numbers: np.ndarray) -> np.ndarray:
    """The rows of a column that say something, but not a number."""
    rows = np.flatnonzero(np.isnan(numbers) & grid.columns[place].filled)
    if not len(rows):
        return rows
    return rows[~grid.columns[place].take(rows).compact().each(is_blank, bool)]


def report_unread(grid: Grid, place: int, rows: np.ndarray, report: ImportReport) -> None:
    examples = (
        f"{grid.name}, row {grid.rows[row]}, {grid.header[place]}: {grid.columns[place][row]!r}"
        for row in rows[:EXAMPLES_KEPT]
    )
    report.leave_out("not a number", len(rows), examples)


def read_values(
    grid: Grid, places: Sequence[int], options: ReadOptions, report: ImportReport
) -> np.ndarray:
    values = grid.numbers(places, options)
    for place, column in zip(places, values.T, strict=True):
        report_unread(grid, place, unread_cells(grid, place, column), report)
    return values


def rows_where(grid: Grid, kept: np.ndarray, reason: str, report: ImportReport) -> Grid:
    examples = (f"{grid.name}, row {row}" for row in grid.rows[~kept])
    report.leave_out(reason, int((~kept).sum()), examples)
    return grid if kept.all() else grid.take(kept)


def named_rows(grid: Grid, place: int, report: ImportReport) -> Grid:
    """The rows that have a name in that column, and are no repeated header or total."""
    unwanted = {"", spelling_key(grid.header[place]), *_SUMMARY_ROWS}
    named = grid.columns[place].each(lambda name: spelling_key(name) not in unwanted, bool)
    return rows_where(grid, named, "a row with no name, a total or a repeated header", report)

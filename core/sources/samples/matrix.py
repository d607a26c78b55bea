"""A plain table of samples by measurements, or its transpose."""

import re

import numpy as np
import pandas as pd

from ...concepts.answers import flag
from ...concepts.facts import FACTS
from ...concepts.proteins import accession
from ...concepts.variables import by_spelling, find_variable, spelling_key
from ...errors import AtlasError
from ...report import ImportReport
from ..grid import Grid
from ..options import ReadOptions
from ..plain.vocabulary import ROLES
from .names import (
    LABEL_NAMES,
    PROTEIN_HEADERS,
    SAMPLE_HEADERS,
    id_keys,
    is_icu_header,
    made_distinct,
    place_of,
    refuse_repeats,
)
from .values import is_blank, named_rows, report_unread, unread_cells

_NARROW = 6
_TIME = re.compile(r"\d:\d\d|^\d+[-/.]\d+[-/.]\d+$")
_SEXES = by_spelling(FACTS["sex"].words)


def is_matrix(grid: Grid) -> bool:
    """Whether these first rows are of samples, and not of an ICU's stays."""
    header = grid.header
    if len(header) < 2 or is_icu_header(header):
        return False
    if place_of(header, SAMPLE_HEADERS) is not None:
        return True
    if place_of(header[:2], PROTEIN_HEADERS) is not None or _holds_accessions(grid):
        return True
    # With no telling name, each row must have an id of its own, and no cell may be a time.
    ids = grid.columns[0].strings()
    timed = any(_TIME.search(text) for cells in grid.columns for text in cells.distinct[:3])
    familiar = sum(bool(find_variable(name.partition("(")[0])) for name in header)
    foreign = len(header) > _NARROW and familiar < len(header) / 3
    return len(set(ids)) == len(ids) and not timed and (foreign or not header[0])


def read_matrix(
    grid: Grid, labelled: pd.Index, options: ReadOptions, report: ImportReport
) -> tuple[pd.DataFrame, Grid | None]:
    """The values, and any columns that are labels. `labelled` ids settle which way it lies."""
    key = place_of(grid.header, SAMPLE_HEADERS)
    proteins = place_of(grid.header[:2], PROTEIN_HEADERS)
    across = id_keys(grid.header).isin(labelled).sum()
    down = id_keys(grid.columns[key or 0].distinct).isin(labelled).sum()
    transposed = (
        across > down
        if across or down
        else key is None and (proteins is not None or _holds_accessions(grid))
    )
    key = (proteins if transposed else key) or 0
    grid = named_rows(grid, key, report)
    places = [place for place in range(len(grid.header)) if place != key]
    labels = (
        [] if transposed else [p for p in places if spelling_key(grid.header[p]) in LABEL_NAMES]
    )
    columns = _number_columns(grid, [p for p in places if p not in labels], options, report)
    if not columns or not len(grid):
        raise AtlasError(
            f"{grid.name} holds no measurements: it needs a column of ids and columns of numbers."
        )
    down_names, across_names = list(grid.columns[key].strings()), [grid.header[p] for p in columns]
    values = np.column_stack(list(columns.values()))
    if transposed:
        refuse_repeats(across_names, [place + 1 for place in columns], grid.name, "column")
        table = pd.DataFrame(values.T, across_names, made_distinct(down_names))
        return table.loc[:, [spelling_key(name) not in LABEL_NAMES for name in table]], None
    refuse_repeats(down_names, grid.rows.tolist(), grid.name, "row")
    own = Grid(
        grid.name,
        ["sample_id", *(grid.header[p] for p in labels)],
        [grid.columns[p] for p in (key, *labels)],
        grid.rows,
        mark=grid.mark,
    )
    return pd.DataFrame(values, down_names, made_distinct(across_names)), own if labels else None


def _holds_accessions(grid: Grid) -> bool:
    names = grid.columns[0].distinct[:100]
    # Sample ids such as P12345 look like accessions too, but all begin alike.
    found = {name[0] for name in names if accession(name)}
    return len(found) > 1 and sum(bool(accession(name)) for name in names) > len(names) / 2


def _number_columns(
    grid: Grid, places: list[int], options: ReadOptions, report: ImportReport
) -> dict[int, np.ndarray]:
    columns = {}
    for place, numbers in zip(places, grid.numbers(places, options).T, strict=True):
        name, unread = grid.header[place], unread_cells(grid, place, numbers)
        where = [f"{grid.name}, column {place + 1} {name}".strip()]
        if (
            not name
            or name.startswith("Unnamed: ")
            or ROLES.get(spelling_key(name)) == "patient_id"
        ):
            report.leave_out(
                "a column with no name, or of ids", grid.columns[place].filled.sum(), where
            )
        elif len(unread) <= np.isfinite(numbers).sum():
            report_unread(grid, place, unread, report)
            columns[place] = numbers
        elif all(
            is_blank(text) or np.isfinite(_coded(text)) for text in grid.columns[place].distinct
        ):
            columns[place] = grid.columns[place].each(_coded, float)
        else:
            report.leave_out("a column of text", len(unread), where)
    return columns


def _coded(text: str) -> float:
    """Yes and male are 1; no and female are 0."""
    sex = _SEXES.get(spelling_key(text))
    return float(sex == "male") if sex else flag(text)

"""Any CSV, TSV, Excel or Parquet file as a grid of text, however it was saved."""

from __future__ import annotations

import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date, time, timedelta
from itertools import chain, product
from typing import Any
from xml.etree.ElementTree import ParseError

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CalamineError

from ..errors import AtlasError
from .cells import Cells
from .delimited import HEAD_ROWS, find_layout, read_body
from .files import PARQUET, WORKBOOKS, Member
from .numbers import UNSETTLED, Mark, decimal_mark, read_numbers
from .options import AmbiguityError, ReadOptions
from .parquet import open_parquet
from .workbooks import open_workbook, refuse_span

FORMATS = ("csv", "tsv", "tab", "txt", *PARQUET, *WORKBOOKS)
LARGEST_TABLE_BYTES = 2 << 30
_CELLS_A_BLOCK = 64_000_000
IsHeader = Callable[[list[str]], bool]
_Tests = Sequence[IsHeader | None]


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells without their outer spaces. Empty rows are gone."""

    name: str
    header: list[str]
    columns: list[Cells]
    rows: np.ndarray
    """Each row's number in the file, counted from 1 as a spreadsheet does."""
    above: list[list[str]] = field(default_factory=list)
    """The title and whatever else stands over the header."""
    overlong: dict[int, str] = field(default_factory=dict)
    """Rows left out for having more cells than the header, by number."""
    mark: Mark | None = None
    """The decimal mark, where the format fixes it."""
    separator: str = ""

    @classmethod
    def stacked(cls, parts: Sequence[Grid]) -> Grid:
        """From parts of one table."""
        overlong = {number: text for part in parts for number, text in part.overlong.items()}
        parts = [part for part in parts if len(part)] or parts[:1]
        columns = [Cells.stacked(one) for one in zip(*(p.columns for p in parts), strict=True)]
        rows = np.concatenate([part.rows for part in parts])
        return replace(parts[0], columns=columns, rows=rows, overlong=overlong)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: np.ndarray | slice) -> Grid:
        columns = [column.take(rows).compact() for column in self.columns]
        return replace(self, columns=columns, rows=self.rows[rows])

    def frame(self) -> pd.DataFrame:
        """Text, indexed by row number."""
        cells = np.empty((len(self), len(self.columns)), object)
        for place, column in enumerate(self.columns):
            cells[:, place] = column.strings()
        return pd.DataFrame(cells, self.rows, self.header, dtype=object)

    def decimal_mark(self, columns: Iterable[pa.Array], options: ReadOptions | None) -> Mark | None:
        """As stated, or as those texts show. Semicolons hint that a point may group thousands."""
        known = self.mark or (options.decimal if options else None)
        shown = known or decimal_mark(columns)
        return shown or ("either" if self.separator == ";" else None)

    def numbers(self, positions: Sequence[int], options: ReadOptions | None = None) -> np.ndarray:
        """Those columns as a matrix, with NaN for each cell that is not a number alone."""
        if not len(positions):
            return np.empty((len(self), 0))
        cells = Cells.stacked([self.columns[place] for place in positions])
        found = read_numbers(cells.texts, self.decimal_mark([cells.texts], options))
        for cell in np.flatnonzero(found.unsettled[cells.codes])[:1]:
            where = f"{self.name}, row {self.rows[cell % len(self)]}"
            raise AmbiguityError(f"{where}: {UNSETTLED.format(cells[cell])}", "decimal")
        found.value[list(found.units)] = np.nan
        return found.value[cells.codes].reshape(len(positions), len(self)).T


def read_grid(
    member: Member, is_header: IsHeader | None = None, options: ReadOptions | None = None
) -> Grid:
    """The file's first table. Without `is_header`, its header is the first well-filled row."""
    for grid in grids(member, is_header, options):
        return grid
    raise AtlasError(f"{member.name} has no header row in its first {HEAD_ROWS} rows.")


def peek(member: Member, is_header: IsHeader | None = None) -> Grid | None:
    """The header and first rows, for telling what a file is."""
    return next(grids(member, is_header, most_rows=HEAD_ROWS), None)


def grids(
    member: Member,
    is_header: IsHeader | None = None,
    options: ReadOptions | None = None,
    most_rows: int | None = None,
) -> Iterator[Grid]:
    """The table of each sheet that has one, whole. `most_rows` lets the reading stop early."""
    if member.size > LARGEST_TABLE_BYTES and not most_rows:
        raise AtlasError(
            f"{member.name} is over {LARGEST_TABLE_BYTES >> 30} GB, which is the limit for one "
            "table. Import it in parts."
        )
    for blocks in tables(member, [is_header], options, most_rows, _CELLS_A_BLOCK):
        held = []
        for block in blocks:
            held.append(block)
            member.budget.hold(member.name, sum(map(len, held)), len(block.header))
        yield Grid.stacked(held)


def tables(
    member: Member, tests: _Tests, options: ReadOptions | None, most_rows: int | None, cells: int
) -> Iterator[Iterator[Grid]]:
    """Each table as one or more blocks, which but for a sheet have about that many cells at most.

    Its header is found by the first test that finds one. None takes the first well-filled row.
    """

    def blocks(found: Iterable[Grid]) -> Iterator[Grid]:
        with _readable(member):
            yield from map(_without_empty_rows, found)

    with _readable(member):
        if member.format in WORKBOOKS:
            yield from (blocks([sheet]) for sheet in _sheets(member, tests, most_rows))
            return
        if member.format in PARQUET:
            found = _parquet(member, tests[-1], most_rows, cells)
        else:
            found = _text(member, tests, options.encoding if options else None, most_rows, cells)
        for first in found:
            yield blocks(chain([first], found))


def in_parts(blocks: Iterable[Grid], cells: int) -> Iterator[Grid]:
    """A table's blocks cut anew, so that all but the last have as many rows as that allows."""
    held: list[Grid] = []
    given = False
    for block in blocks:
        size, start = _rows_in(cells, block.header), 0
        while (stop := start + size - sum(map(len, held))) <= len(block):
            yield Grid.stacked([*held, _between(block, start, stop)])
            held, start, given = [], stop, True
        if start < len(block) or not start:
            held.append(_between(block, start, len(block)))
    if not given or any(len(block) or block.overlong for block in held):
        yield Grid.stacked(held)


def _between(block: Grid, start: int, stop: int) -> Grid:
    part = block if stop - start == len(block) else block.take(slice(start, stop))
    return replace(part, overlong={}) if start else part


def _rows_in(cells: int, header: list[str]) -> int:
    return max(cells // max(len(header), 1), 1)


@contextmanager
def _readable(member: Member) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, CalamineError, ParseError, zipfile.BadZipFile) as error:
        # Arrow says so of a cell that is longer than a block.
        cause = "a quote is never closed." if "straddling" in str(error) else error
        raise AtlasError(f"{member.name} cannot be read: {cause}") from error


def grid_of(
    name: str, header: list[str], rows: Sequence[Sequence[Any]], numbers: Sequence[int]
) -> Grid:
    """From rows of Python values, each as long as the header."""
    columns = [Cells.of(cell_text(row[place]) for row in rows) for place in range(len(header))]
    return Grid(name, header, columns, np.array(numbers, "int64"))


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e18:
        return str(int(cell))
    if isinstance(cell, float) and str(cell)[-4:-3] == "." and "e" not in str(cell):
        return f"{cell}0"  # so that a true 1.234 is never taken for text with a thousands point
    if isinstance(cell, date | time):
        return cell.isoformat()
    if isinstance(cell, timedelta):
        return f"{cell.total_seconds():.0f} s"
    return "" if cell is None else str(cell)


def _header_place(rows: list[list[str]], is_header: IsHeader | None) -> int | None:
    if is_header:
        return next((place for place, row in enumerate(rows) if any(row) and is_header(row)), None)
    filled = [sum(map(bool, row)) for row in rows]
    usual = Counter(len(row) for row in rows if any(row)).most_common(1)
    widest = min(max(filled), usual[0][0]) if usual else 0
    enough = max(min(widest, 2), 0.7 * widest, 1)
    return next((place for place, count in enumerate(filled) if count >= enough), None)


def _text(
    member: Member, tests: _Tests, encoding: str | None, most_rows: int | None, cells: int
) -> Iterator[Grid]:
    for is_header, layout in product(tests, find_layout(member, encoding)):
        place = _header_place(layout.head, is_header)
        if place is not None:
            header, above = layout.head[place], layout.head[:place]
            body = read_body(member, layout, place, most_rows, _rows_in(cells, header))
            for columns, rows, overlong in body:
                yield Grid(
                    member.name, header, columns, rows, above, overlong, None, layout.separator
                )
            return


def _sheets(member: Member, tests: _Tests, most_rows: int | None) -> Iterator[Grid]:
    book = open_workbook(member)
    for number, title in enumerate(book.sheet_names, 1):
        sheet = book.get_sheet_by_name(title, load_merged_cells=False)
        if member.format == "xls" and sheet.end:
            refuse_span(member, f"sheet {number}", sheet.end[0] + 1, sheet.end[1] + 1)
        cells = sheet.to_python(skip_empty_area=False, nrows=most_rows)
        head = [list(map(cell_text, row)) for row in cells[:HEAD_ROWS]]
        places = (_header_place(head, is_header) for is_header in tests)
        place = next((place for place in places if place is not None), None)
        if place is not None:
            name = f"{member.name}, sheet {title}" if len(book.sheet_names) > 1 else member.name
            grid = grid_of(name, head[place], cells[place + 1 :], range(place + 2, len(cells) + 1))
            yield replace(grid, above=head[:place])


def _parquet(
    member: Member, is_header: IsHeader | None, most_rows: int | None, cells: int
) -> Iterator[Grid]:
    with member.open() as stream:
        file = open_parquet(member, stream, encoded=True)
        names = [field.name for field in file.schema_arrow if not pa.types.is_nested(field.type)]
        header, done = [name.strip() for name in names], 0
        if is_header and not is_header(header):
            return
        yield replace(grid_of(member.name, header, [], []), mark="point")
        for block in file.iter_batches(most_rows or _rows_in(cells, header), columns=names):
            columns = [_typed_cells(column).compact() for column in block.columns]
            yield Grid(member.name, header, columns, np.arange(len(block)) + done + 1, mark="point")
            done += len(block)
            if most_rows:
                return


def _typed_cells(column: pa.Array) -> Cells:
    encoded = column.dictionary_encode()
    values = encoded.dictionary
    if pa.types.is_duration(values.type):
        values = pa.array(map(cell_text, values.to_pylist()), pa.string())
    if pa.types.is_timestamp(values.type):
        values = values.cast(pa.timestamp("s", values.type.tz), safe=False)
    if pa.types.is_floating(values.type):
        # Ids that passed through a float column would otherwise read 1.2345678901e+10.
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 1e18))
        digits = pc.if_else(whole, values, 0).cast(pa.int64()).cast(pa.string())
        values = pc.if_else(pc.is_nan(values), "", pc.if_else(whole, digits, values.cast("string")))
    texts = pc.utf8_trim_whitespace(values.cast(pa.string())).fill_null("")
    codes = encoded.indices.cast(pa.int32()).fill_null(len(texts)).to_numpy()
    return Cells.merged(codes, pa.concat_arrays([texts, pa.array([""])]))


def _without_empty_rows(grid: Grid) -> Grid:
    filled = np.zeros(len(grid), bool)
    for column in grid.columns:
        filled |= column.filled
        if filled.all():
            return grid
    return grid.take(filled)

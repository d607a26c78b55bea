"""A source's plain tables, read together with what only whole files can show."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from operator import call
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...concepts.variables import VARIABLES
from ...errors import AtlasError
from ...parallel import BATCHES_AT_ONCE, in_order
from ...report import ImportReport
from ..cells import Cells
from ..files import Member, Source
from ..grid import FORMATS, Grid, grids, in_parts, tables
from ..options import AmbiguityError, DateOrder, ReadOptions
from ..shelf import Shelf
from .checking import Checked, check
from .declarations import NEW_VARIABLE
from .layout import Layout, is_header
from .linking import linked
from .mapping import Mapping
from .times import orders_shown
from .vague_columns import with_ticks

OTHER_NAMES = "Other names can be explained with --mapping."
NEEDED_COLUMNS = (
    "A plain table has the columns stay_id, time, variable, value and unit, or stay_id, time and "
    f"one column a variable. {OTHER_NAMES}"
)
_CELLS_AT_ONCE = 4_000_000
"""Checking takes several times the memory of the rows, so it takes a part at a time."""
_TEXTS_FOR_A_ROLE = 1000
_TEXTS_FOR_A_MARK = 1_000_000


def table_members(source: Source) -> list[Member]:
    """A file that the user named is tried whatever its ending."""
    return [m for m in source.members if m.format in FORMATS or m.name == source.path.name]


def find_tables(member: Member, mapping: Mapping, options: ReadOptions) -> Iterator[Layout]:
    """For a feed, whose sender must learn of a table that cannot be read."""
    for grid in grids(member, partial(is_header, mapping=mapping), options):
        layout = Layout.of(grid, mapping)
        if layout.why:
            raise _unreadable(layout)
        yield layout


def _unreadable(layout: Layout) -> AtlasError:
    return AtlasError(f"{layout.grid.name} has {layout.why}. {OTHER_NAMES}")


def read_layouts(
    source: Source,
    mapping: Mapping,
    options: ReadOptions,
    report: ImportReport,
    most_rows: int | None = None,
    shelf: Shelf | None = None,
) -> list[Layout]:
    """With a shelf, a large table waits there in parts. Without, each grid is a whole table."""
    layouts: list[Layout] = []
    members, mapping = table_members(source), replace(mapping, numbers_identify=True)
    for count, member in enumerate(members):
        options.progress(0.4 * count / len(members), f"Reading {member.name}")
        if not _is_the_file(member, options.mapping):
            tests = [partial(is_header, mapping=mapping), None]
            found = [
                _layout(blocks, mapping, shelf)
                for blocks in tables(member, tests, options, most_rows, _CELLS_AT_ONCE)
            ]
            if not found:
                report.note(f"{member.name} holds no table, and was not read.")
            layouts += found
    readable = [layout for layout in layouts if layout.shape != "unread"]
    if not readable:
        for layout in layouts:
            if is_header(layout.grid.header, mapping):
                raise _unreadable(layout)
        raise AtlasError(
            f"{source.path} is in no format that Sepsis Atlas reads: no table has a header with "
            f"a stay id. {NEEDED_COLUMNS}"
        )
    by_patient = [layout.grid.name for layout in readable if "stay_id" not in layout.roles]
    if any(layout.roles.keys() >= {"stay_id", "patient_id"} for layout in readable):
        layouts = [replace(one, by_patient="stay_id" not in one.roles) for one in layouts]
        for name in by_patient:
            report.note(f"{name} has no stay id, so its rows join their patient's stays by time.")
    elif 0 < len(by_patient) < len(readable):
        report.note(
            f"Unlike the other tables, {by_patient[0]} has no stay id, so its patient ids are "
            "read as stay ids. If those differ, give a table of stays a column patient_id."
        )
    layouts = linked(layouts, mapping, report)
    if all(layout.times() is None for layout in readable):
        return list(map(_as_study_table, layouts))
    return layouts


def _is_the_file(member: Member, path: Path | None) -> bool:
    if path is None or Path(member.name).name != path.name or not path.is_file():
        return False
    content = path.read_bytes()
    with member.open_stored() as stored:
        return stored.read(len(content) + 1) == content


def _layout(blocks: Iterator[Grid], mapping: Mapping, shelf: Shelf | None) -> Layout:
    if shelf is None:
        layout = Layout.of(Grid.stacked(list(blocks)), mapping)
    else:
        parts = in_parts(blocks, _CELLS_AT_ONCE)
        first, later = next(parts), []
        columns = first.columns
        for part in parts:
            # A column's role can rest on its words, and the first part need not have them.
            columns = list(map(_with_texts_of, columns, part.columns))
            later.append(shelf.put(part))
        layout = Layout.of(replace(first, columns=columns), mapping)
        if len(layout.grid) < len(first):  # a row of units
            first = first.take(slice(1, None))
        shelved = [shelf.put(first), *later]
        layout = replace(layout, grid=first.take(np.arange(0)), shelved=shelved)
        layout.refuse_unlike_twins()
    measured = {
        place: with_ticks(meaning, _column(layout, place), mapping.units)
        for place, meaning in layout.measured.items()
    }
    return replace(layout, measured=measured)


def _with_texts_of(column: Cells, other: Cells) -> Cells:
    if len(column.texts) >= _TEXTS_FOR_A_ROLE:
        return column
    return Cells.merged(column.codes, pa.concat_arrays([column.texts, other.texts]))


def _column(layout: Layout, place: int) -> Iterator[Cells]:
    return (part.grid.columns[place] for part in layout.parts())


def _as_study_table(layout: Layout) -> Layout:
    """With one row a stay and no times anywhere, the values are those of admission."""
    place = layout.roles.get("stay_id", layout.roles.get("patient_id"))
    variables = {meaning.variable for meaning in layout.measured.values()}
    own = any(meaning.new == NEW_VARIABLE for meaning in layout.measured.values())
    if layout.shape != "stays" or place is None or (variables.isdisjoint(VARIABLES) and not own):
        return layout
    ids = Cells.stacked([stay.take(stay.filled) for stay in _column(layout, place)])
    if len(ids.compact().texts) < len(ids):
        return layout
    return replace(layout, at_admission=True, time_unit="" if "admitted" in variables else "hours")


def check_tables(
    layouts: list[Layout], mapping: Mapping, options: ReadOptions
) -> Iterator[Checked]:
    """Each part of each table, in order."""
    shown = [{} if options.date_order else _orders(layout, mapping) for layout in layouts]
    everywhere = {order for own in shown for order in own}

    def checks() -> Iterator[Callable[[], Checked]]:
        for layout, own in zip(layouts, shown, strict=True):
            order = options.date_order or _date_order(layout, own, everywhere)
            mark = layout.grid.decimal_mark(_marked_texts(layout), options)
            for grid in in_parts((part.grid for part in layout.parts()), _CELLS_AT_ONCE):
                part = replace(layout, grid=replace(grid, mark=mark), shelved=())
                yield partial(check, part, mapping, replace(options, date_order=order))

    return in_order(call, checks(), BATCHES_AT_ONCE)


def _orders(layout: Layout, mapping: Mapping) -> dict[DateOrder, str]:
    return orders_shown(cells for part in layout.parts() for cells in part.dated(mapping))


def _marked_texts(layout: Layout) -> Iterator[pa.Array]:
    """Of each column of values or counted times, the distinct texts with a point or a comma."""
    counts = layout.time_unit and not layout.joins_times
    roles = ("value", *(("time", "hours", "minutes", "days") if counts else ()))
    places = [*layout.measured, *(p for role, p in layout.roles.items() if role in roles)]
    found = [pa.array([], pa.string())] * len(places)
    for part in layout.parts():
        for at, place in enumerate(places):
            if len(found[at]) * len(places) < _TEXTS_FOR_A_MARK or not len(found[at]):
                texts = part.grid.columns[place].texts
                marked = pc.or_(*(pc.match_substring(texts, mark) for mark in ".,"))
                found[at] = pa.concat_arrays([found[at], texts.filter(marked)]).unique()
    yield from found


def refuse_timeless(layouts: list[Layout]) -> None:
    readable = [layout for layout in layouts if layout.shape != "unread"]
    if all(layout.times() is None for layout in readable):
        for layout in layouts:  # the times may well be in a table that was not understood
            if layout.why and layout.times() is not None:
                raise _unreadable(layout)
        raise AtlasError(f"{readable[0].grid.name} has no time column. {NEEDED_COLUMNS}")


def _date_order(
    layout: Layout, own: dict[DateOrder, str], everywhere: set[DateOrder]
) -> DateOrder | None:
    """The order that this table proves or, failing that, the source's other tables."""
    if len(everywhere) < 2:
        return next(iter(everywhere), None)
    if len(own) > 1:
        raise AmbiguityError(
            f"{layout.grid.name} has the day first in {own['dmy']!r} and the month first in "
            f"{own['mdy']!r}. Mend the dates, or choose with --date-order dmy or --date-order mdy.",
            "date_order",
        )
    return next(iter(own), None)

"""A source's plain tables, read together with what only whole files can show."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ...concepts.variables import VARIABLES
from ...errors import AtlasError
from ...report import ImportReport
from ..files import Member, Source
from ..grid import FORMATS, Grid, grids
from ..options import AmbiguityError, DateOrder, ReadOptions
from .checking import Checked, check
from .declarations import NEW_VARIABLE
from .layout import Layout, is_header
from .mapping import Mapping
from .times import orders_shown
from .vague_columns import with_ticks

OTHER_NAMES = "Other names can be explained with --mapping."
NEEDED_COLUMNS = (
    "A plain table has the columns stay_id, time, variable, value and unit, or stay_id, time and "
    f"one column a variable. {OTHER_NAMES}"
)
_CELLS_AT_ONCE = 4_000_000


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
) -> list[Layout]:
    layouts: list[Layout] = []
    members = table_members(source)
    for count, member in enumerate(members):
        options.progress(0.4 * count / len(members), f"Reading {member.name}")
        if not (options.mapping and member.name.endswith(options.mapping.name)):
            tables = grids(
                member, partial(is_header, mapping=mapping), options, most_rows, every=True
            )
            found = [_with_ticks(Layout.of(grid, mapping), mapping) for grid in tables]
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
    if all(layout.times() is None for layout in readable):
        return list(map(_as_study_table, layouts))
    return layouts


def _with_ticks(layout: Layout, mapping: Mapping) -> Layout:
    columns = layout.grid.columns
    measured = {p: with_ticks(m, columns[p], mapping.units) for p, m in layout.measured.items()}
    return replace(layout, measured=measured)


def _as_study_table(layout: Layout) -> Layout:
    """With one row a stay and no times anywhere, the values are those of admission."""
    stay = layout.cells("stay_id" if "stay_id" in layout.roles else "patient_id")
    variables = {meaning.variable for meaning in layout.measured.values()}
    own = any(meaning.new == NEW_VARIABLE for meaning in layout.measured.values())
    if layout.shape != "stays" or stay is None or (variables.isdisjoint(VARIABLES) and not own):
        return layout
    ids = stay.take(stay.filled)
    if len(ids.compact().texts) < len(ids):
        return layout
    return replace(layout, at_admission=True, time_unit="" if "admitted" in variables else "hours")


def check_tables(
    layouts: list[Layout], mapping: Mapping, options: ReadOptions
) -> Iterator[Checked]:
    orders = (
        {} if options.date_order else orders_shown(c for t in layouts for c in t.dated(mapping))
    )
    for layout in layouts:
        order = options.date_order or _date_order(layout, mapping, orders)
        places = [*layout.measured, *(p for role, p in layout.roles.items() if role == "value")]
        mark = layout.grid.decimal_mark((layout.grid.columns[place] for place in places), options)
        for part in _parts(replace(layout.grid, mark=mark)):
            yield check(replace(layout, grid=part), mapping, replace(options, date_order=order))


def _parts(grid: Grid) -> Iterator[Grid]:
    """Checking takes several times the memory of the rows, so it takes a part at a time."""
    size = max(_CELLS_AT_ONCE // len(grid.columns), 1)
    if len(grid) <= size:
        yield grid
        return
    for first in range(0, len(grid), size):
        part = grid.take(slice(first, first + size))
        yield replace(part, overlong={} if first else grid.overlong)


def refuse_timeless(layouts: list[Layout]) -> None:
    readable = [layout for layout in layouts if layout.shape != "unread"]
    if all(layout.times() is None for layout in readable):
        raise AtlasError(f"{readable[0].grid.name} has no time column. {NEEDED_COLUMNS}")


def _date_order(
    layout: Layout, mapping: Mapping, everywhere: dict[DateOrder, str]
) -> DateOrder | None:
    """The order that this table proves or, failing that, the source's other tables."""
    if len(everywhere) < 2:
        return next(iter(everywhere), None)
    own = orders_shown(layout.dated(mapping))
    if len(own) > 1:
        raise AmbiguityError(
            f"{layout.grid.name} has the day first in {own['dmy']!r} and the month first in "
            f"{own['mdy']!r}. Mend the dates, or choose with --date-order dmy or --date-order mdy.",
            "date_order",
        )
    return next(iter(own), None)

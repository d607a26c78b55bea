"""How a source will be understood, from its first rows alone."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..concepts.facts import FACTS, IDENTIFYING, NAMING
from ..concepts.own import NOTHING_OWN, Declared, Own, OwnFact
from ..concepts.remarks import nameless
from ..concepts.variables import VARIABLES, label_of, spelling_key
from ..errors import AtlasError
from ..fed_row import Row
from ..records import DOSE_UNKNOWN, NOT_PER_KG
from ..report import ImportReport
from . import plain
from .cells import Cells
from .delimited import HEAD_ROWS
from .grid import Grid, peek
from .options import ReadOptions
from .plain.assembly import on_one_clock
from .plain.checking import Checked
from .plain.declarations import NEW_FACT, NEW_VARIABLE
from .plain.entries import WITHHELD
from .plain.joining import on_patients_clocks
from .plain.layout import Layout, names_a_number
from .plain.mapping import Mapping
from .plain.names import IGNORE, PRESSURES, UREA
from .plain.own_survey import surveyed
from .plain.review import Review
from .plain.rows import Rows
from .plain.tables import (
    check_tables,
    read_layouts,
    refuse_timeless,
    table_members,
)
from .plain.times import NEVER
from .plain.unknown_words import UnknownWord
from .plain.vocabulary import ROLES
from .reading import opened, recognise

PREVIEWED_ROWS = 20_000
MOST_NAMES = 400
_MOST_CELLS = 1_000_000
_BYTES_READ_WHOLE = 20_000_000
_ROWS_OF_A_LATE_NAME = 100
_MEASURED = sorted(
    [*VARIABLES, *FACTS, PRESSURES, UREA], key=lambda name: label_of(name).casefold()
)
MEANINGS = {name: label_of(name) for name in (IGNORE, *ROLES.values(), *_MEASURED)}
"""All that a name can be said to mean, with its label."""
FILE_MEANINGS = {NEW_VARIABLE: "New variable", NEW_FACT: "New fact"} | MEANINGS
"""A file, unlike a feed, may also declare a study's own."""


@dataclass(frozen=True)
class Understood:
    """One column, or one name in a long table's variable column."""

    table: str
    name: str
    means: str
    example: str
    becomes: str = ""
    unit: str = ""
    lacks_unit: bool = True
    """Whether some of its values come with no unit."""
    values: int = 0
    left_out: int = 0
    why: str = ""
    pumped: bool = False
    """Whether it is a drug in mL/h, which is a dose only with its concentration."""
    concentration: str = ""


@dataclass(frozen=True)
class Preview:
    title: str
    files: int
    names: list[Understood] = field(default_factory=list)
    """Empty for a published format, whose names are fixed."""
    words: list[UnknownWord] = field(default_factory=list)
    tables: dict[str, int] = field(default_factory=dict)
    """The rows seen of each."""
    partial: bool = False
    problem: str = ""
    """What would stop the import."""
    notes: list[str] = field(default_factory=list)
    own: Own = NOTHING_OWN


def preview(
    path: Path, options: ReadOptions, known_words: dict[str, dict[str, int]] | None = None
) -> Preview:
    """`known_words` are the unknown words of an earlier import, which saw every row."""
    with opened(path) as source:
        reader = recognise(source, options)
        found = Preview(reader.TITLE, len(source.members))
        if reader.TITLE != plain.TITLE:
            return found
        mapping, report = Mapping.with_own(options), ImportReport()
        small = sum(member.size for member in source.members) <= _BYTES_READ_WHOLE
        most_rows = None if small else PREVIEWED_ROWS + HEAD_ROWS + 1
        try:
            layouts = read_layouts(source, mapping, options, report, most_rows)
        except AtlasError as error:
            # The header can still be shown, so that the user can say which column is which.
            grids = filter(None, map(peek, table_members(source)[:5]))
            columns = [name for grid in grids for name in _bare_columns(grid, mapping)]
            return replace(found, problem=str(error), names=columns)
    rows_read = sum(len(each.grid) for each in layouts)
    layouts = [replace(each, grid=_start(each)) for each in layouts]
    partial = sum(len(each.grid) for each in layouts) < rows_read
    names: list[Understood] = []
    try:
        mapping = surveyed(mapping, layouts)
    except AtlasError as error:
        columns = [name for each in layouts for name in _bare_columns(each.grid, mapping)]
        return replace(found, problem=str(error), names=columns)
    review = Review(report, mapping.own)
    try:
        checks = list(check_tables(layouts, mapping, options))
        for checked in checks:
            names += _understood(checked, mapping)
            review.count(checked)
        refuse_timeless(layouts)
        for checked in checks:
            review.question(checked)
        review.conclude()
        aligned = on_patients_clocks if any(one.by_patient for one in layouts) else on_one_clock
        # Unnamed, since its id may be a record number.
        aligned(Rows.stacked([checked.rows for checked in checks]), options.zone, "A stay")
    except AtlasError as error:
        found = replace(found, problem=str(error))
    return replace(
        found,
        names=names[:MOST_NAMES],
        words=_words(report.unknown_words, (known_words or {}) if partial else {}, mapping),
        tables={each.grid.name: len(each.grid) for each in layouts},
        partial=partial,
        notes=report.notes,
        own=mapping.own,
    )


def _understood(checked: Checked, mapping: Mapping) -> list[Understood]:
    if checked.layout.why:
        return list(_bare_columns(checked.layout.grid, mapping))
    return [*_columns(checked, mapping), *_names(checked, mapping)]


def _words(
    seen: dict[str, dict[str, int]], earlier: dict[str, dict[str, int]], mapping: Mapping
) -> list[UnknownWord]:
    """Those with a list of meanings first, since they cost whole facts such as a death."""
    counts = {(name, word): n for name, words in seen.items() for word, n in words.items()}
    for name, words in earlier.items():
        counts |= {(name, word): n for word, n in words.items() if mapping.word(name, word) == word}
    found = [UnknownWord(name, word, n) for (name, word), n in counts.items()]
    return sorted(found, key=lambda each: (not each.choices, each.variable, -each.count))


def _start(layout: Layout) -> Grid:
    """With the first rows of each name that comes later, as a study's own often do."""
    grid, names = layout.grid, layout.cells("variable")
    first = min(PREVIEWED_ROWS, _MOST_CELLS // len(grid.columns))
    chosen = np.arange(len(grid)) < first
    if names is not None:
        for code in np.setdiff1d(names.codes[first:], names.codes[:first])[:MOST_NAMES]:
            chosen[np.flatnonzero(names.codes == code)[:_ROWS_OF_A_LATE_NAME]] = True
    return grid.take(np.flatnonzero(chosen))


def _bare_columns(grid: Grid, mapping: Mapping) -> Iterator[Understood]:
    for name, column in list(zip(grid.header, grid.columns, strict=True))[:MOST_NAMES]:
        meaning = mapping.meaning(name)
        means = meaning.new or meaning.variable or ROLES.get(spelling_key(name), "")
        example = WITHHELD if means in (*IDENTIFYING, "patient_id") else _first(column)
        yield Understood(grid.name, name, means, example, unit=meaning.unit)


def _columns(checked: Checked, mapping: Mapping) -> Iterator[Understood]:
    """The columns that hold no variable of their own."""
    layout, grid = checked.layout, checked.layout.grid
    roles = {place: role for role, place in layout.roles.items()}
    times = checked.rows["time"][
        (checked.rows["time"] != NEVER)
        & ~checked.rows.having("variable", "born", *mapping.own.facts)
    ]
    for place, name in enumerate(grid.header):
        if name and place not in layout.measured:
            role, becomes = roles.get(place, IGNORE), ""
            if role in ("time", "date") and len(times) and not layout.time_unit:
                first, last = (
                    np.datetime64(int(t), "s").item() for t in (times.min(), times.max())
                )
                zone = " UTC" if checked.rows.having("clock", "utc").any() else ""
                becomes = f"{first:%d %b %Y %H:%M} to {last:%d %b %Y %H:%M}{zone}"
            unit = layout.time_unit if role == "time" else ""
            numbers = names_a_number(name) or (role == "patient_id" and layout.numbered)
            example = WITHHELD if numbers else _first(grid.columns[place])
            yield Understood(grid.name, name, role, example, becomes, unit)


def _names(checked: Checked, mapping: Mapping) -> Iterator[Understood]:
    entries, typed, fine = checked.entries, checked.typed, checked.faults.fine
    row_of, pumps = np.cumsum(checked.kept) - 1, checked.pumps()
    name, listed = entries.typed_names(), checked.listed
    people = listed["text"].take(listed.having("variable", *NAMING)).compact().distinct
    for code, text in enumerate(name.distinct[:MOST_NAMES]):
        own = np.flatnonzero(name.codes == code)
        meaning = entries.meanings[entries.names.index(text)]
        if not len(own) and meaning.variable != IGNORE:
            continue
        good, bad = own[checked.kept[own]], own[~fine[own]]
        units = typed.unit.take(own).compact().distinct
        example = entries.value[(good if len(good) else own)[0]] if len(own) else ""
        stored = checked.rows.take(row_of[good[:1]]).tuples()
        becomes = stored_as(stored[0], mapping.own) if stored else ""
        yield Understood(
            checked.layout.grid.name,
            text,
            meaning.new or meaning.variable,
            nameless(example, people)[:60],
            nameless(becomes, people),
            mapping.declared[meaning.variable].unit or _kind(mapping.declared[meaning.variable])
            if meaning.new
            else ", ".join(filter(None, units[:4])),
            "" in units or not entries.own[own].any(),
            len(own),
            len(bad),
            checked.faults.reason(bad[0]) if len(bad) else "",
            text in pumps or bool(meaning.concentration),
            meaning.concentration,
        )


def _kind(one: Declared) -> str:
    """As the unit of a mapping states it."""
    return one.kind if isinstance(one, OwnFact) else ""


def stored_as(row: Row, own: Own = NOTHING_OWN) -> str:
    if row.variable == "born":
        return "the age"
    if row.detail == DOSE_UNKNOWN:
        return "running, dose unknown"
    name = row.variable or ""
    known = own.facts.get(name) or own.variables.get(name) or VARIABLES.get(name)
    unit = known.unit if known else ""
    unit = unit.replace("/kg", "") if row.detail == NOT_PER_KG else unit
    number = (
        ""
        if row.value is None
        else f"{('', '>', '<')[row.comparator]}{round(row.value, 3):g} {unit}"
    )
    words = f"{(row.text or '').replace('_', ' ')} {number}".strip()
    return words or (f"{np.datetime64(row.time, 's').item():%d %b %Y %H:%M}" if row.time else "yes")


def _first(column: Cells) -> str:
    return column[int(column.filled.argmax())][:60] if len(column) else ""

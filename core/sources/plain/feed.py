"""The plain table a few rows at a time, as a live feed sends it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import orjson

from ...concepts.facts import FACTS
from ...concepts.variables import spelling_key
from ...errors import AtlasError
from ...fed_row import Row
from ..budget import TooLargeError
from ..files import Member
from ..grid import Grid, grid_of
from ..options import ReadOptions
from ..reading import opened
from ..text import decode
from .checking import UNIT_NEEDED, Checked, check
from .layout import Layout
from .mapping import Mapping
from .standard import IMPLAUSIBLE, UNKNOWN_UNIT
from .tables import NEEDED_COLUMNS, find_tables
from .vocabulary import ROLES

MOST_KEYS = 300
MOST_VALUES = 250_000
"""In one file, however tightly it is packed."""
_DEFAULTS = ReadOptions()
_UNREAD = (UNIT_NEEDED, UNKNOWN_UNIT, IMPLAUSIBLE)
_LONG_KEYS = ("stay_id", "time", "variable", "value")


class NoHeaderError(AtlasError):
    """No table was found in the text."""


@dataclass(frozen=True)
class Batch:
    rows: list[Row]
    sent: int
    faults: list[tuple[int, str]]
    """A line, counted from 1 (a CSV's header is line 1), and a reason."""
    lines: list[int]
    """The line of each of the rows."""
    unread: list[tuple[int, Row]] = field(default_factory=list)
    """The line, and the patient and variable, of each value rejected for its size or unit."""

    @property
    def accepted(self) -> int:
        """How many of the lines sent had no fault."""
        return self.sent - len(self.rejected)

    @cached_property
    def rejected(self) -> list[dict[str, Any]]:
        reasons: dict[int, list[str]] = {}
        for number, reason in self.faults:
            reasons.setdefault(number, []).append(reason)
        return [{"row": n, "reason": "; ".join(reasons[n][:5])} for n in sorted(reasons)]

    def without(self, reasons: dict[int, str]) -> "Batch":
        """Rejects the rows at these places. A FHIR resource goes whole, or it would overrule."""
        if not reasons:
            return self
        resources = {self.rows[at].digest for at in reasons} - {None}
        kept = [
            at not in reasons and row.digest not in resources for at, row in enumerate(self.rows)
        ]
        faults = dict.fromkeys((self.lines[at], reason) for at, reason in reasons.items())
        rows, lines = list(compress(self.rows, kept)), list(compress(self.lines, kept))
        return replace(self, rows=rows, faults=[*self.faults, *faults], lines=lines)


def lines_of(checked: Checked) -> list[int]:
    return list(checked.layout.grid.rows[checked.entries.row[checked.kept]].tolist())


def unread_of(checked: Checked) -> list[tuple[int, Row]]:
    def cell(role: str, entry: int) -> str | None:
        cells = checked.layout.cells(role)
        return None if cells is None else cells[checked.entries.row[entry]] or None

    found = []
    for reason, entries in checked.faults.by_reason():
        for entry in entries.tolist() if reason in _UNREAD else ():
            row = Row.fact(cell("stay_id", entry), checked.typed.variable[entry], None)
            found.append((checked.line(entry), row._replace(patient_id=cell("patient_id", entry))))
    return found


def check_csv(body: bytes, now: datetime, options: ReadOptions = _DEFAULTS) -> Batch:
    """`now` is in the ward's zone, against which times without an offset are judged."""
    return _check_members([Member.of("The body", body, MOST_VALUES)], now, options)


def check_file(path: Path, now: datetime, options: ReadOptions = _DEFAULTS) -> Batch:
    with opened(path, most_rows=MOST_VALUES) as source:
        return _check_members(source.members, now, options)


def check_json(body: bytes, now: datetime, options: ReadOptions = _DEFAULTS) -> Batch:
    sent = parse_json(body, "The body")
    if not isinstance(sent, list):
        raise AtlasError("The body must be a JSON array of rows.")
    grid, faults = json_grid(sent)
    mapping = Mapping.of(options)
    checked = check(Layout.of(grid, mapping), mapping, options, now)
    faults += checked.rejections()
    return Batch(checked.rows.tuples(), len(sent), faults, lines_of(checked), unread_of(checked))


def parse_json(body: bytes, name: str) -> Any:
    try:
        return orjson.loads(decode(body))
    except orjson.JSONDecodeError as error:
        raise AtlasError(f"{name} is not valid JSON: {error}") from error


def json_grid(sent: list[Any]) -> tuple[Grid, list[tuple[int, str]]]:
    """The rows as a long table, and the faults of those that are no flat object."""
    faults, rows = [], {}
    for number, row in enumerate(sent, 1):
        if isinstance(row, dict) and not any(isinstance(v, dict | list) for v in row.values()):
            rows[number] = _with_our_keys(row)
        else:
            faults.append((number, "a row must be an object of texts and numbers"))
    # With the long table's keys always present, what one row lacks cannot change how another reads.
    keys = list(dict.fromkeys([*_LONG_KEYS, *(key for row in rows.values() for key in row)]))
    if len(keys) > MOST_KEYS:
        raise AtlasError(f"The rows use over {MOST_KEYS} different keys, which is the limit.")
    cells = [[row.get(key) for key in keys] for row in rows.values()]
    return grid_of("The body", keys, cells, list(rows)), faults


def _with_our_keys(row: dict[str, Any]) -> dict[str, Any]:
    roles = ((ROLES.get(spelling_key(key), key), key) for key in row)
    return {key if role in row else role: row[key] for role, key in roles}


def _values(layout: Layout) -> int:
    """About how many rows it will give. A fact that each row repeats gives two for a stay."""
    stay_ids, grid = layout.cells("stay_id"), layout.grid
    stays = len(grid) if stay_ids is None else len(stay_ids.texts)
    count = len(grid) if layout.shape == "long" else 0
    for place, meaning in layout.measured.items():
        filled, distinct = int(grid.columns[place].filled.sum()), len(grid.columns[place].texts)
        count += min(filled, 2 * stays * distinct) if meaning.variable in FACTS else filled
    return count


def _check_members(members: Sequence[Member], now: datetime, options: ReadOptions) -> Batch:
    mapping = Mapping.of(options)
    layouts = [layout for member in members for layout in find_tables(member, mapping, options)]
    if not layouts:
        raise NoHeaderError(f"No header row was found. {NEEDED_COLUMNS}")
    if sum(map(_values, layouts)) > MOST_VALUES:
        raise TooLargeError(f"A fed table may hold {MOST_VALUES:,} values. Split it, or import it.")
    rows, faults, lines, unread, sent, before = [], [], [], [], 0, 0
    for layout in layouts:
        checked, grid = check(layout, mapping, options, now), layout.grid
        rows += checked.rows.tuples()
        faults += [(before + line, reason) for line, reason in checked.rejections()]
        lines += [before + line for line in lines_of(checked)]
        unread += [(before + line, row) for line, row in unread_of(checked)]
        sent += len(grid) + len(grid.overlong)
        before += int(max([grid.rows.max(initial=0), *grid.overlong]))  # sheets count on
    return Batch(rows, sent, faults, lines, unread)

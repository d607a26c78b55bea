"""The plain table a few rows at a time, as a live feed sends it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import orjson

from ...concepts.facts import FACTS, IDENTIFYING
from ...concepts.variables import spelling_key
from ...errors import AtlasError
from ..budget import TooLargeError
from ..files import Member
from ..grid import Grid, grid_of
from ..options import ReadOptions
from ..reading import opened
from ..text import decode
from .batch import Batch
from .checking import check
from .entries import WITHHELD
from .layout import Layout
from .mapping import Mapping
from .names import understand
from .tables import NEEDED_COLUMNS, find_tables
from .vocabulary import ROLES

MOST_KEYS = 300
MOST_VALUES = 250_000
"""In one file, however tightly it is packed."""
_DEFAULTS = ReadOptions()
_LONG_KEYS = ("stay_id", "time", "variable", "value")


class NoHeaderError(AtlasError):
    """No table was found in the text."""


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
    return check_rows(sent, now, options)


def check_rows(
    sent: list[Any], now: datetime, options: ReadOptions, lines: Sequence[int] | None = None
) -> Batch:
    """With `lines`, the rows were made from messages: each has a line, and may name no stay."""
    grid, faults = json_grid(sent)
    if lines is not None:
        grid = replace(grid, rows=np.array(lines, "int64")[grid.rows - 1])
    mapping = Mapping.of(options)
    layout = Layout.of(grid, mapping if lines is None else Mapping())
    checked = check(layout, mapping, options, now, needs_stay=lines is None)
    return Batch.of(checked, len(sent if lines is None else set(lines)), faults)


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
    ours = {key if role in row else role: row[key] for role, key in roles}
    if "name" in row.keys() - ours.keys() and not ours.keys() & {"value", "status", "drug"}:
        # With no value it may be a patient's name, which must not be quoted as an unknown variable.
        if any(understand(key).variable in IDENTIFYING for key in ours):
            ours |= {"variable": "name", "value": row["name"]}
        elif not understand(str(row["name"])).variable:
            ours["variable"] = WITHHELD
    return ours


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
    batches, before = [], 0
    for layout in layouts:
        grid = layout.grid
        overlong = {before + line: text for line, text in grid.overlong.items()}
        grid = replace(grid, rows=before + grid.rows, overlong=overlong)  # sheets count on
        checked = check(replace(layout, grid=grid), mapping, options, now)
        batches.append(Batch.of(checked, len(grid) + len(overlong)))
        before = int(max([grid.rows.max(initial=before), *overlong]))
    return Batch.joined(batches)

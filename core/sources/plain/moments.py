"""When each entry was true, became known and ended, on one clock."""

from __future__ import annotations

import re
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial

import numpy as np

from ...concepts.answers import flag, is_missing
from ...concepts.facts import MOMENTS
from ...concepts.own import Own
from ..cells import Cells
from ..numbers import UNSETTLED, Mark
from ..options import ReadOptions
from . import times
from .entries import Entries
from .faults import Faults
from .layout import Layout
from .rows import TIMES
from .times import NEVER, Times, on_the_wall, read_times

CLOCK_SKEW = timedelta(minutes=5)
EITHER_ORDER = "day and month could be either way"
EITHER_MARK = "decimal mark unclear"
BARE_NUMBER = "time is a bare number"
TWO_CLOCKS = "times with and without an offset"

_CENTURY = 36525 * 86400
_TIME_FAULTS = {
    times.UNREADABLE: ("unreadable time", "Write {!r} as 2024-03-01 08:00."),
    times.EITHER_ORDER: (
        EITHER_ORDER,
        "Settle {!r} with --date-order dmy or --date-order mdy, or write it as 2024-03-01 08:00.",
    ),
    times.BARE_NUMBER: (
        BARE_NUMBER,
        "If {!r} counts from admission, name the column 'time (h)', 'time (min)' or 'time (s)'; "
        "if it is a spreadsheet's date, name it 'date'. Or say so with --mapping.",
    ),
    times.EITHER_MARK: (EITHER_MARK, UNSETTLED),
}


@dataclass(frozen=True)
class RowTimes:
    """The time columns of a table, as typed and as read."""

    typed: dict[str, Cells]
    read: dict[str, Times]
    unit: str
    mark: Mark | None
    options: ReadOptions

    @classmethod
    def of(cls, layout: Layout, options: ReadOptions) -> RowTimes:
        columns = (layout.times(), layout.cells("known_at"), layout.cells("end"))
        typed = {
            name: cells for name, cells in zip(TIMES, columns, strict=True) if cells is not None
        }
        size, unit = len(layout.grid), layout.time_unit
        mark = layout.grid.mark or options.decimal
        read = dict.fromkeys(TIMES, Times(np.full(size, NEVER), np.zeros(size, "int8")))
        for name, cells in typed.items():
            dates = name != "time" or layout.names_dates or layout.at_admission
            read[name] = read_times(cells, options.date_order, unit, dates, mark)
        return cls(typed, read, unit, mark, options)

    def of_entries(
        self, entries: Entries, faults: Faults, own: Own
    ) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Each entry's times in seconds, and its place in CLOCKS."""
        typed = {name: cells.take(entries.row) for name, cells in self.typed.items()}
        row = entries.row.astype(np.intp)  # once, where each `take` would do it again
        read = {name: each.take(row) for name, each in self.read.items()}
        dated = partial(
            _moments_from_values, entries, typed, read, self.options.date_order, self.mark
        )
        dated(entries.means(*MOMENTS), self.unit)
        own_times = {fact.name for fact in own.facts_of_kind("time")}
        for place, meaning in enumerate(entries.meanings):
            if meaning.variable in own_times:
                unit = meaning.unit.casefold()
                dated(entries.name == place, unit if unit in times.SECONDS else self.unit)
        return _one_clock(typed, read, self.options, faults)


def _moments_from_values(
    entries: Entries,
    cells: dict[str, Cells],
    read: dict[str, Times],
    order: str | None,
    mark: Mark | None,
    chosen: np.ndarray,
    unit: str,
) -> None:
    """The time of an admission or a death is its value, unless that is empty or a mere yes."""
    if not chosen.any():
        return
    typed = entries.value.take(chosen).compact()
    dated = typed.each(lambda text: not is_missing(text) and (bool(unit) or flag(text) != 1), bool)
    chosen[chosen] = dated
    typed = typed.take(dated)
    found = read_times(typed, order, unit, mark=mark)
    ahead = entries.means("born")[chosen] & (found.seconds > datetime.now().timestamp())
    if ahead.any():  # 3/14/55 is no birth in 2055
        short = typed.each(lambda text: not re.search(r"\d{4}", text), bool)
        found.seconds[ahead & short & (found.kind == times.LOCAL)] -= _CENTURY
    read["time"].seconds[chosen], read["time"].kind[chosen] = found.seconds, found.kind
    for name in ("known_at", "end"):
        read[name].seconds[chosen], read[name].kind[chosen] = NEVER, times.EMPTY
    before = cells.get("time", Cells.repeated("", len(entries)))
    cells["time"] = entries.quotable().where(chosen, before)


def _one_clock(
    cells: dict[str, Cells], read: dict[str, Times], options: ReadOptions, faults: Faults
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The row's three times, on one clock, and that clock."""
    for name, typed in cells.items():
        if read[name].kind.max(initial=0) >= times.UNREADABLE:
            for kind, (reason, advice) in _TIME_FAULTS.items():
                faults.add(read[name].kind == kind, reason, partial(_advice, advice, typed))
    clock = np.where(read["time"].kind < times.UNREADABLE, read["time"].kind, times.EMPTY)
    mixed = np.zeros(len(clock), bool)
    for name in cells.keys() - {"time"}:
        mixed |= (read[name].seconds != NEVER) & (read[name].kind != clock) & (clock != times.EMPTY)
    if mixed.any() and options.zone:
        for each in read.values():
            instants = mixed & (each.kind == times.UTC)
            each.seconds[instants] = on_the_wall(each.seconds[instants], options.zone)
        clock[mixed] = times.LOCAL
    else:
        faults.add(mixed, TWO_CLOCKS, lambda _: "Name the zone, as in --timezone Europe/Oslo.")
    return {name: each.seconds for name, each in read.items()}, clock


def refuse_future(
    moments: dict[str, np.ndarray],
    clock: np.ndarray,
    now: datetime,
    faults: Faults,
) -> None:
    instant = (now + CLOCK_SKEW).timestamp()
    wall = instant + (now.utcoffset() or timedelta()).total_seconds()
    latest = np.maximum(moments["time"], moments["known_at"])
    faults.add(latest > np.where(clock == times.UTC, instant, wall), "time in the future")
    faults.add(clock == times.ELAPSED, "a live row needs a date and a time")


def _advice(template: str, typed: Cells, entry: int) -> str:
    return template.format(typed[entry][:60])

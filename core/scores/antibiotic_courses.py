"""Doses and orders joined into courses: how long each covers, and when its course began."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import stay_time_key
from .antibiotic_readings import GIVEN_WITHIN
from .hourly import Hourly
from .readings import HOUR, NEVER, Readings, clock_hour

_LONGEST_INTERVAL = 54 * HOUR  # a drug given every 48 h, and given late
_USUAL_INTERVAL = 24 * HOUR
_LEVEL_HOLDS = 30 * HOUR  # a daily level, drawn late
_SAME_DOSE_WITHIN = HOUR  # one dose may be charted as two bags


@dataclass(frozen=True)
class Cover:
    """One drug's rows and the levels that guided them, in the order in which they became known."""

    rows: Readings
    began: np.ndarray
    """When each row's course began, in seconds."""
    last_hour: np.ndarray
    """The last clock hour that each row covers."""


def cover_by_drug(hourly: Hourly, given: Readings) -> dict[str, Cover]:
    """An order runs until its end. A dose runs for a day, or as long as the interval before it.

    A level keeps a course running, since a dose is held back while the drug is still there.
    Looking back, a dose also runs until the next of its course.
    """
    levels = hourly.numbers("drug_level")
    levels = levels[(levels.value > 0) & (levels.comparator >= 0)]
    drugs = {hourly.words()[code]: code for code in np.unique(given.text[given.text >= 0])}
    return {
        drug: _cover(given[given.text == code], levels[levels.text == code], hourly.hindsight)
        for drug, code in sorted(drugs.items())
    }


def second_doses(hourly: Hourly, given: Readings) -> pd.DataFrame:
    """For each later dose of a course: its `stay`, when the course `began`, and the hour `seen`.

    An order or an infusion counts as one once it has run for a day.
    """
    found, no_levels = [np.empty((0, 3), "int64")], given[np.arange(0)]
    for code in np.unique(given.text[given.text >= 0]):
        cover = _cover(given[given.text == code], no_levels, hourly.hindsight)
        rows, a_day_on = cover.rows, cover.began + _USUAL_INTERVAL
        again = rows.time > cover.began + _SAME_DOSE_WITHIN
        seen = np.where(again, rows.seen, np.maximum(rows.seen, clock_hour(a_day_on)))
        counted = again | ((rows.end < NEVER) & (rows.end >= a_day_on))
        found.append(np.column_stack([rows.stay, cover.began, seen])[counted])
    return pd.DataFrame(np.concatenate(found), columns=["stay", "began", "seen"])


def _cover(rows: Readings, levels: Readings, hindsight: bool) -> Cover:
    rows = rows[_as_they_arrived(rows)]
    pause = _pauses(rows)
    lasts = np.where(pause > _LONGEST_INTERVAL, 0, pause).clip(_USUAL_INTERVAL)
    until = np.where(rows.end == NEVER, rows.noticed + lasts, rows.end)
    if len(levels):
        rows, until = _with_levels(rows, until, levels)
        pause = _pauses(rows)
    opens = pause > _LONGEST_INTERVAL
    opens[1:] |= rows.seen[1:] > _counts_until(rows.time[_latest(opens)], rows.until)[:-1]
    if hindsight:
        # A day between two orders is a renewal; for longer, the drug was stopped.
        longest = np.where(rows.end[:-1] == NEVER, _LONGEST_INTERVAL, _USUAL_INTERVAL)
        resumed = np.flatnonzero(pause[1:] <= longest)
        until[resumed] = np.maximum(until[resumed], rows.time[resumed + 1])
    return Cover(rows, rows.time[_latest(opens)], np.minimum(clock_hour(until), rows.until))


def _with_levels(
    doses: Readings, until: np.ndarray, levels: Readings
) -> tuple[Readings, np.ndarray]:
    """Less the levels that follow no dose of their course."""
    rows = Readings.stacked(doses, replace(levels, end=np.full(len(levels), NEVER)))
    order = _as_they_arrived(rows)
    rows, until = rows[order], np.append(until, levels.time + _LEVEL_HOLDS)[order]
    dosed = order < len(doses)
    followed = _latest(dosed | (_pauses(rows) > _LONGEST_INTERVAL))
    shared = np.minimum(rows.until, _counts_until(rows.time, rows.until)[followed])
    kept = dosed[followed]
    return replace(rows, until=shared)[kept], until[kept]


def _counts_until(began: np.ndarray, until: np.ndarray) -> np.ndarray:
    """An order that the stay's first dose soon followed is from then on no part of any course."""
    return np.where(clock_hour(began + GIVEN_WITHIN) > until + 1, until, NEVER)


def _as_they_arrived(rows: Readings) -> np.ndarray:
    return np.argsort(stay_time_key(rows.stay, rows.noticed), kind="stable")


def _pauses(rows: Readings) -> np.ndarray:
    """The time to each row from the end of those before it; very long for a stay's first."""
    given = np.where(rows.end == NEVER, rows.noticed, np.maximum(rows.end, rows.noticed))
    reached = np.maximum.accumulate(stay_time_key(rows.stay, given))
    return stay_time_key(rows.stay, rows.noticed) - np.append(0, reached[:-1])[: len(rows)]


def _latest(marked: np.ndarray) -> np.ndarray:
    """At each position, the last marked one so far."""
    return np.maximum.accumulate(np.where(marked, np.arange(len(marked)), 0))

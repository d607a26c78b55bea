"""One stay's record on its own time axis: hours from the end of hour 0, as fractions."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..records import TIME, Cohort
from ..scores.ages import old_after
from ..scores.hourly import Hourly, cached_on_cohort, final
from ..scores.readings import HOUR, Readings
from ..scores.sepsis3 import sepsis_onsets
from ..scores.sofa import sofa

ADULT_AGE = 18
DAY = 24
_HOURS_BEFORE_ADMISSION = 24
_HOURS_OF_FORECAST = 4


@dataclass(frozen=True)
class Reading:
    value: float
    comparator: int
    hour: float
    age: float
    """Hours before the moment asked about."""
    holds: bool
    variable: str


@dataclass(frozen=True)
class Present:
    """The moment from which a page counts ages."""

    lag: float = 0
    """Hours after the cursor. A live record stops where its data became old, but time goes on."""
    vital_is_old: float = 2
    """After this many hours."""

    def age(self, reading: Reading) -> float:
        return reading.age + self.lag

    def finds_old(self, reading: Reading) -> bool:
        return self.age(reading) > old_after(reading.variable, self.vital_is_old)


AT_CURSOR = Present()


def hours_at(hourly: Hourly, times: object) -> np.ndarray:
    """Times, or seconds, on the stay's axis."""
    return np.asarray(times).astype(TIME).view("int64") / HOUR - hourly.origin[0]


def hour_of_admission(hourly: Hourly) -> int:
    """0, unless the cohort is anchored at something else."""
    return int(hourly.from_admission.origin[0] - hourly.origin[0])


def in_whole_stay(hourly: Hourly, hour: int) -> tuple[Hourly, int]:
    """The view from admission and that hour's row in it, for looking back past an anchor."""
    row = hour - hour_of_admission(hourly)
    return (hourly.from_admission, row) if 0 <= row < len(hourly.from_admission) else (hourly, hour)


def clock_time(hourly: Hourly, hour: float) -> pd.Timestamp | None:
    """None when the source has offsets only."""
    if hourly.cohort.stays.clock.iloc[0] == "none":
        return None
    return pd.Timestamp(round((hourly.origin[0] + hour) * HOUR), unit="s")


def is_bare_date(hourly: Hourly, hour: float) -> bool:
    """For a culture or an order, which many records date with no time of day."""
    time = clock_time(hourly, hour)
    return time is not None and time == time.normalize()


def known_at_hour(stay: Cohort, hour: int) -> Cohort:
    """The record as it stood when that hour ended. The stay keeps the last one asked for."""
    kept = stay.memo.get("known at hour")
    if kept is None or kept[0] != hour:
        known = stay.known_by(final(stay).now[[hour]].view(TIME))
        # The last hour knows how the stay ended, but nothing of what came after it.
        later = dict.fromkeys(["hospital_death", "survival_days", "followed_days"], np.nan)
        kept = stay.memo["known at hour"] = hour, replace(known, stays=known.stays.assign(**later))
    return kept[1]


def moment(hourly: Hourly, hour: int) -> float:
    """The end of that hour, or the present within a running one."""
    return float(hours_at(hourly, hourly.now[hour]))


def stay_day(hourly: Hourly, hour: int) -> int:
    return int((hourly.now[hour] - hourly.began[hourly.stay[hour]]) // (24 * HOUR)) + 1


def latest(hourly: Hourly, name: str, hour: int, older: float = -np.inf) -> Reading | None:
    """The last value by that hour, of those at least `older` hours old. A tube's is NaN."""
    numbers = _in_order(hourly, name)
    ages = (hourly.now[hour] - numbers.time) / HOUR
    known = np.flatnonzero((numbers.seen <= hourly.clock[hour]) & (ages >= older))
    if not len(known):
        return None
    at, age = known[-1], ages[known[-1]]
    taken = float(hours_at(hourly, numbers.time[at]))
    holds = bool(age <= hourly.cohort.own.variable(name).holds)
    return Reading(
        float(numbers.value[at]), int(numbers.comparator[at]), taken, float(age), holds, name
    )


@cached_on_cohort
def _in_order(hourly: Hourly, name: str) -> Readings:
    readings = hourly.readings(name)
    return readings[hourly.extremes_last(name, readings)]


def of_last_day(hourly: Hourly, name: str, hour: int) -> Readings:
    """The values of the 24 h up to that hour that the view has by then."""
    numbers, now = hourly.numbers(name), hourly.now[hour]
    return numbers[(numbers.seen <= hourly.clock[hour]) & (numbers.time > now - DAY * HOUR)]


def series(hourly: Hourly, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Hours and values, with a NaN in each gap that no value may be carried across."""
    numbers = hourly.numbers(name)
    hours = hours_at(hourly, numbers.time)
    gaps = np.flatnonzero(np.diff(hours) > hourly.cohort.own.variable(name).holds) + 1
    return np.insert(hours, gaps, hours[gaps]), np.insert(numbers.value, gaps, np.nan)


def runs(hours: np.ndarray, labels: np.ndarray) -> list[tuple[float, float, str]]:
    """Start, end and label of each stretch with one label. A row covers the hour before it."""
    if not len(hours):
        return []
    first = np.flatnonzero(np.append(True, labels[1:] != labels[:-1]))
    starts = np.append(hours[0] - 1, hours[:-1])[first]
    ends = hours[np.append(first[1:], len(hours)) - 1]
    found = zip(starts.tolist(), ends.tolist(), labels[first].tolist(), strict=True)
    return [run for run in found if run[2]]


def landmarks(hourly: Hourly) -> dict[str, int]:
    """The hours worth jumping to: admission (or the anchor), onset, worst and latest."""
    found, total = {"admission": 0}, sofa(hourly).sofa.to_numpy()
    if len(onsets := sepsis_onsets(hourly)) and onsets.hour.iloc[0] >= 0:
        found["onset"] = int(onsets.hour.iloc[0])
    if not np.isnan(total).all():
        found["worst"] = int(np.nanargmax(total))
    return found | {"latest": len(hourly) - 1}


def opening_hour(hourly: Hourly, known: bool = False) -> int:
    """A stay that goes on opens at its present, and one that is over at its highest SOFA.

    To be read as it was `known`, that one opens at admission, which gives nothing away.
    """
    marks, over = landmarks(hourly), pd.notna(hourly.cohort.stays.ended.iloc[0])
    return marks.get(("admission" if known else "worst") if over else "latest", marks["latest"])


def window(hourly: Hourly, hour: int, span: int) -> tuple[float, float]:
    """The hours to draw: all, or the `span` up to `hour`. Both leave room for a forecast."""
    times = hourly.cohort.events.time.to_numpy()
    earliest = float(hours_at(hourly, times[0])) if len(times) else 0
    last = len(hourly) - 1 + _HOURS_OF_FORECAST
    # What came before admission matters, but must not crowd out a short stay.
    first = np.floor(np.clip(earliest - 1, -min(_HOURS_BEFORE_ADMISSION, last / 4), -1))
    if not span:
        return float(first), float(last)
    return float(max(hour - span, first)), float(hour + _HOURS_OF_FORECAST)

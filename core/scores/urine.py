"""Urine output over the hours before each record."""

import numpy as np

from .covering import from_fixed_point, pick, to_fixed_point
from .hourly import Hourly, cached_on_cohort
from .readings import HOUR, Readings

_LONGEST_OVERRUN = 6 * HOUR
"""How much longer than asked a collection may have run, because records are far apart."""


@cached_on_cohort
def daily_urine(hourly: Hourly) -> Readings:
    """Millilitres a day, wherever 22 to 30 h of collection are covered."""
    records, covered = _collected(hourly, 23 * HOUR)
    enough = (covered >= 22 * HOUR) & (covered <= 24 * HOUR + _LONGEST_OVERRUN)
    daily = records.valued(records.value * 24 * HOUR / np.where(enough, covered, np.nan))
    if not hourly.convention.takes_urine_as_charted:
        return daily[daily.value >= 0]
    hour = daily.key - daily.time + daily.hour
    order = np.lexsort((daily.value, hour))
    return daily[order[np.diff(hour[order], append=-1) != 0]]


def urine_rates(hourly: Hourly, hours: int) -> Readings:
    """Millilitres an hour, wherever at least `hours` of collection are covered."""
    records, covered = _collected(hourly, hours * HOUR - 1)
    enough = (covered >= hours * HOUR) & (covered <= hours * HOUR + _LONGEST_OVERRUN)
    enough &= records.value >= 0
    return records.valued(records.value * HOUR / np.where(enough, covered, np.nan))


def _collected(hourly: Hourly, seconds: int) -> tuple[Readings, np.ndarray]:
    """At each record, the sum of those of the last `seconds`, and the time that they cover."""
    urine, began = hourly.numbers("urine"), hourly.from_admission.began
    volume = to_fixed_point(urine.value)
    if not hourly.convention.takes_urine_as_charted:
        # Nothing says over how long a volume charted by admission was collected.
        volume[urine.time <= began[urine.stay]] = 0
    records = Readings.moments(urine).revised_by(urine)
    running = np.append(0, np.cumsum(volume))
    total = (
        running[np.searchsorted(urine.key, records.key, side="right")]
        - running[np.searchsorted(urine.key, records.key - seconds)]
    )
    late, record = urine.missed_by(records)
    inside = records.time[record] - urine.time[late] <= seconds
    np.subtract.at(total, record[inside], volume[late[inside]])

    before = urine.latest_for(records, back=seconds + 1)
    since = np.where(before >= 0, pick(urine.time, before, 0), began[records.stay])
    if not hourly.convention.takes_urine_as_charted:
        since = np.maximum(since, began[records.stay])
    return records.valued(from_fixed_point(total)), records.time - since

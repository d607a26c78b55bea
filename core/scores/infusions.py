"""When each vasoactive drug ran, and at what rate for the patient's weight."""

from dataclasses import replace

import numpy as np

from ..arrays import stay_time_key
from ..concepts.bands import nudged, points
from ..records import DOSE_UNKNOWN, NOT_PER_KG, TRACE_RATE
from .covering import cover_argmax, pick
from .hourly import Hourly, cached_on_cohort
from .parts import Part
from .readings import HOUR, NEVER, Readings, clock_hour


@cached_on_cohort
def infusions(hourly: Hourly, drug: str) -> Readings:
    return running_periods(hourly.numbers(drug))


def running_periods(rows: Readings) -> Readings:
    """One drug's periods above zero. One ends at its `end`, or at a later row that names none."""
    stoppers = rows[(rows.end == NEVER) | (rows.value == 0)]
    # A stop that is entered late takes effect when it is entered.
    stops = np.minimum.accumulate(stay_time_key(stoppers.stay, stoppers.noticed)[::-1])[::-1]
    following = np.append(stops, 1 << 62)[np.searchsorted(stoppers.key, rows.key, side="right")]
    end = np.minimum(rows.end, following - stay_time_key(rows.stay, 0 * rows.time))
    return replace(rows, end=end)[rows.value > 0]


def periods_of(hourly: Hourly, name: str, state: str) -> Readings:
    """When a state, such as invasive ventilation, was in force."""
    rows = hourly.readings(name)
    return running_periods(replace(rows, value=hourly.says(rows.text, [state]) * 1.0))


@cached_on_cohort
def weight(hourly: Hourly) -> np.ndarray:
    """The latest weight; with hindsight, the first one also serves the hours before it."""
    latest = hourly.last("weight")
    if not hourly.hindsight:
        return latest
    weights, first = hourly.numbers("weight"), np.full(len(hourly.cohort), np.nan)
    stays, at = np.unique(weights.stay, return_index=True)
    first[stays] = weights.value[at]
    return np.where(np.isnan(latest), first[hourly.stay], latest)


def ran_within(hourly: Hourly, periods: Readings, hours: int) -> np.ndarray:
    """For each row, the period with the highest rate in the last `hours`, or -1."""
    last = clock_hour(periods.end)
    if hourly.convention.infusion_must_outlast_hour:
        first, last = periods.time // HOUR + 1, periods.end // HOUR
        periods = replace(periods, seen=np.where(last >= first, first, 2 * NEVER))
    return cover_argmax(len(hourly), *hourly.reach(periods, last + hours - 1), periods.value)


def rate_at(hourly: Hourly, periods: Readings, rows: np.ndarray, moments: np.ndarray) -> np.ndarray:
    """The standard rate at sorted moments, each within its hourly row: NaN if it is unknown.

    Periods of one drug that overlap are mostly one infusion entered twice, so the highest counts.
    """
    rate, keys = np.zeros(len(rows)), stay_time_key(hourly.stay[rows], moments)
    for some, divisor in _by_unit(hourly, periods):
        first = np.searchsorted(keys, stay_time_key(some.stay, some.noticed))
        stop = np.searchsorted(keys, stay_time_key(some.stay, some.end))
        found = pick(some.value, cover_argmax(len(rows), first, stop - 1, some.value), 0)
        rate = np.maximum(rate, np.where(found > 0, found / divisor[rows], 0))
    return rate


def drug_parts(hourly: Hourly, drug: str, hours: int) -> list[Part]:
    """Without a weight or a dose, a rate earns the least that its drug can."""
    parts = []
    for periods, divisor in _by_unit(hourly, infusions(hourly, drug)):
        deciding = ran_within(hourly, periods, hours)
        charted = pick(periods.value, deciding)
        rate = charted / divisor
        at_least = (deciding >= 0) & np.isnan(rate)
        banded = nudged(rate, pick(periods.comparator, deciding, 0))
        score = points("sofa", drug, np.where(at_least, TRACE_RATE, banded))
        value = np.where(at_least & (charted > TRACE_RATE), charted, rate)
        parts.append(Part(drug, periods, score, deciding, at_least=at_least, value=value))
    return parts


def _by_unit(hourly: Hourly, periods: Readings) -> list[tuple[Readings, np.ndarray]]:
    """The periods by how they were charted, each with what divides its rate in every hourly row."""
    per_patient = hourly.says(periods.detail, [NOT_PER_KG], "detail")
    no_dose = hourly.says(periods.detail, [DOSE_UNKNOWN], "detail")
    kinds = ((~per_patient & ~no_dose, 1.0), (per_patient, weight(hourly)), (no_dose, np.nan))
    return [(periods[at], np.broadcast_to(by, len(hourly))) for at, by in kinds if at.any()]

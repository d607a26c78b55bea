"""For each measure of the sepsis bundle: whom it asks for, by when, and what the record shows."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ..arrays import stay_time_key
from ..records import BLOOD_OR_FEED, GIVEN_OVER
from .antibiotic_readings import antibiotic_readings, may_treat_sepsis, systemic_doses
from .blood_cover import blood_isolates
from .checks import ANTIFUNGALS, LACTATE_REPEATED_WITHIN, blood_drawn, course_starts
from .covering import pick
from .hourly import Hourly, as_known, final
from .infusions import weight
from .organ_failure import SHOCK_LACTATE, past_limit
from .readings import HOUR, NEVER, Readings
from .sepsis3 import ANTIBIOTIC_WITHIN
from .time_zero import SIGNS_WITHIN, organ_readings, seen_by

FLUID_PER_KG = 30
DAY = 24 * HOUR
_SOON = 3 * HOUR
_CHARTED_WITHIN = 6 * HOUR
"""Of the deadline: the total of an operation that was under way then is charted on return."""
_ROUNDING = 0.01
"""Of a millilitre: values are stored in 32 bits."""


@dataclass(frozen=True)
class Care:
    """One measure, with a value for each episode. Times are in seconds, and NEVER for none."""

    rows: Readings
    """The cohort's rows of the kind that would meet it."""
    eligible: np.ndarray
    opens: np.ndarray
    deadline: np.ndarray
    done: np.ndarray
    """The first time from `opens` on, which may be too late."""
    facts: dict[str, np.ndarray] = field(default_factory=dict)
    doubts: dict[str, np.ndarray] = field(default_factory=dict)
    """Each cause for which it cannot be judged, with the episodes that it holds for."""


def care_given(hourly: Hourly, episodes: pd.DataFrame) -> dict[str, Care]:
    """By the measure's key, for episodes that have a time zero."""
    stay, zero = episodes.stay.to_numpy(), episodes.time_zero.to_numpy()
    organs = organ_readings(hourly)
    low = Readings.merged(
        organs["map"], organs["sbp"], past_limit(organs["lactate"], *SHOCK_LACTATE)
    )
    shocked = seen_by(Readings.merged(low, organs["vasopressor"]), stay, zero) >= 0
    underfilled = _first(low, stay, zero - SIGNS_WITHIN, zero + _SOON) >= 0
    doses = _treating(hourly, antibiotic_readings(hourly), stay)
    lactates, everyone = hourly.numbers("lactate"), np.ones(len(stay), bool)
    return {
        "antibiotic_1h": _antibiotic(hourly, doses, stay, zero, HOUR, shocked),
        "antibiotic_3h": _antibiotic(hourly, doses, stay, zero, _SOON, everyone),
        "cultures_first": _cultures_first(hourly, doses, episodes),
        "lactate_3h": _lactate(lactates, stay, zero),
        "lactate_repeated": _lactate_repeated(lactates, organs["lactate"], stay, zero),
        "fluids_3h": _fluids(hourly, stay, zero, underfilled),
    }


def row_at(hourly: Hourly, stay: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The row that covers each moment, or the stay's nearest."""
    row = np.searchsorted(stay_time_key(hourly.stay, hourly.now), stay_time_key(stay, time))
    return np.minimum(row, hourly.last_rows[stay])


def _first(
    rows: Readings, stay: np.ndarray, start: np.ndarray, stop: np.ndarray | None = None
) -> np.ndarray:
    """The position of the first row in each period, ends included, or -1."""
    at = np.searchsorted(rows.key, stay_time_key(stay, start))
    inside = np.append(rows.stay, -1)[at] == stay
    return np.where(
        inside if stop is None else inside & (np.append(rows.time, 0)[at] <= stop), at, -1
    )


def _treating(hourly: Hourly, doses: Readings, stay: np.ndarray) -> Readings:
    """As in the checks, an antifungal counts only against what has grown in blood."""
    doses = doses[may_treat_sepsis(hourly, doses)]
    counts = ~hourly.says(doses.text, ANTIFUNGALS)
    doubtful = np.flatnonzero(~counts & np.isin(doses.stay, stay))
    if len(doubtful):
        stays, whose = np.unique(doses.stay[doubtful], return_inverse=True)
        theirs = final(hourly.cohort.select(hourly.cohort.stays.stay_id.iloc[stays]))
        grown, rows = blood_isolates(theirs), row_at(theirs, whose, doses.time[doubtful])
        for at, row in zip(doubtful, rows, strict=True):
            drug = hourly.words()[doses.text[at]]
            stands = (one.drugs.get(drug) for one in grown.get(row, ()))
            counts[at] = any(one and one.covers for one in stands)
    return doses[counts]


def _of_dose(hourly: Hourly, doses: Readings, at: np.ndarray) -> dict[str, np.ndarray]:
    ordered = pick(~_among(doses, systemic_doses(hourly)), at, False)
    drug = pick(np.array(hourly.words(), object), pick(doses.text, at, -1), None)
    date_only = ordered & pick(_among(doses, _orders_by_date(hourly)), at, False)
    return {"drug": drug, "ordered": ordered, "date_only": date_only}


def _orders_by_date(hourly: Hourly) -> Readings:
    """Those at midnight, and MIMIC-III's, which stand at noon and arrive as their day ends."""
    orders = as_known(hourly.cohort).readings("antibiotic_order")
    at_noon = (orders.time % DAY == DAY // 2) & (orders.seen - orders.hour == 12)
    has_clock = (hourly.cohort.stays.clock != "none").to_numpy()[orders.stay]
    return orders[has_clock & (at_noon | (orders.time % DAY == 0))]


def _antibiotic(
    hourly: Hourly,
    doses: Readings,
    stay: np.ndarray,
    zero: np.ndarray,
    within: int,
    eligible: np.ndarray,
) -> Care:
    opens, deadline = zero - DAY, zero + within
    # An order or an infusion that began earlier counts only if it still runs at time zero.
    # One with only dates may have run for a day longer than it says.
    ends = np.where(doses.end == NEVER, doses.time, doses.end)
    ends = stay_time_key(doses.stay, ends + DAY * _among(doses, _orders_by_date(hourly)))
    at = np.minimum(
        np.searchsorted(doses.key, stay_time_key(stay, opens)),
        np.searchsorted(np.maximum.accumulate(ends), stay_time_key(stay, zero)),
    )
    at = np.where(np.append(doses.stay, -1)[at] == stay, at, -1)
    done, facts = pick(doses.time, at, NEVER), _of_dose(hourly, doses, at)
    unclear = facts["date_only"] & (done // DAY == deadline // DAY)
    return Care(doses, eligible, opens, deadline, done, facts, {"no time of day": unclear})


def _cultures_first(hourly: Hourly, doses: Readings, episodes: pd.DataFrame) -> Care:
    """The first dose begins a course: a further dose of one that has run for days is none."""
    stay, zero, suspected, paired = (
        episodes[name].to_numpy() for name in ("stay", "time_zero", "suspected", "antibiotic")
    )
    starts, drawn = course_starts(hourly)[0], blood_drawn(hourly)
    starts = starts[may_treat_sepsis(hourly, starts)]
    starts = starts[~hourly.says(starts.text, ANTIFUNGALS) | _among(starts, doses)]
    # The dose that raised the suspicion may be no treatment, and the next one then takes its place.
    treated = _first(doses, stay, paired, suspected + ANTIBIOTIC_WITHIN)
    paired = np.maximum(paired, pick(doses.time, treated, 0))
    at = _first(starts, stay, np.minimum(zero - DAY, suspected), np.maximum(zero + _SOON, paired))
    given, facts = pick(starts.time, at, NEVER), _of_dose(hourly, starts, at)
    drawn = drawn[drawn.until == NEVER]
    done = pick(drawn.time, _first(drawn, stay, given - DAY, given + DAY), NEVER)
    doubts = {"no time of day": facts["date_only"]}
    return Care(drawn, at >= 0, given - DAY, given, done, facts, doubts)


def _among(rows: Readings, others: Readings) -> np.ndarray:
    """Which rows have one of the `others` at their moment, for the same drug."""
    row, other = others.between(rows.stay, rows.time, rows.time)
    return np.bincount(row[rows.text[row] == others.text[other]], minlength=len(rows)) > 0


def _lactate(lactates: Readings, stay: np.ndarray, zero: np.ndarray) -> Care:
    opens = zero - SIGNS_WITHIN
    at = _first(lactates, stay, opens)
    done, facts = pick(lactates.time, at, NEVER), {"value": pick(lactates.value, at)}
    return Care(lactates, np.ones(len(stay), bool), opens, zero + _SOON, done, facts)


def _lactate_repeated(
    lactates: Readings, raised: Readings, stay: np.ndarray, zero: np.ndarray
) -> Care:
    """The highest up to time zero asks for another, or else the first raised one after it."""
    at = _first(raised, stay, zero, zero + _SOON)
    episode, earlier = raised.between(stay, zero - SIGNS_WITHIN, zero)
    by_height = np.argsort(-raised.value[earlier], kind="stable")
    having, highest = np.unique(episode[by_height], return_index=True)
    at[having] = earlier[by_height[highest]]
    opens = pick(raised.time + 1, at, NEVER)
    done = pick(lactates.time, _first(lactates, stay, opens), NEVER)
    deadline = zero + LACTATE_REPEATED_WITHIN * HOUR
    return Care(lactates, at >= 0, opens, deadline, done, {"value": pick(raised.value, at)})


def _fluids(hourly: Hourly, stay: np.ndarray, zero: np.ndarray, eligible: np.ndarray) -> Care:
    """What ran across an edge of the window counts by its share within it."""
    fluids, opens, deadline = hourly.numbers("iv_fluid"), zero - SIGNS_WITHIN, zero + _SOON
    fluids = fluids[~hourly.says(fluids.detail, [BLOOD_OR_FEED], "detail")]
    marks = [word.removeprefix(GIVEN_OVER) for word in hourly.words("detail")]
    seconds = np.array([int(mark) if mark.isdecimal() else 0 for mark in marks], "int64")
    episode, at = fluids.between(stay, opens, deadline + HOUR)
    stop, lasted = fluids.time[at], pick(seconds, fluids.detail[at], 0)
    until = np.minimum(stop, deadline[episode])
    inside = (until - np.maximum(stop - lasted, opens[episode])).clip(0)
    volume = fluids.value[at] * np.where(lasted > 0, inside / lasted.clip(1), stop == until)
    target = FLUID_PER_KG * weight(hourly)[row_at(hourly, stay, zero)]
    enough = pd.Series(volume).groupby(episode).cumsum().to_numpy() >= target[episode] - _ROUNDING
    done = np.full(len(stay), NEVER)
    np.minimum.at(done, episode[enough], until[enough])
    given, outside = np.bincount(episode, volume, len(stay)), hourly.numbers("outside_fluid")
    episode, at = outside.between(stay, opens, deadline + _CHARTED_WITHIN)
    untimed = np.bincount(episode, outside.value[at], len(stay)).astype(float)
    doubts = {
        "no weight": np.isnan(target),
        "untimed fluid": (done == NEVER) & (given + untimed >= target - _ROUNDING),
    }
    facts = {"value": given, "target": target, "untimed": untimed}
    return Care(fluids, eligible, opens, deadline, done, facts, doubts)

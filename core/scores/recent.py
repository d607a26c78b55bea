"""What has just happened to a patient: a critical value that is new, or a support begun."""

import numpy as np
import pandas as pd

from ..arrays import stay_time_key
from ..concepts.variables import VARIABLES
from .consciousness import unrousable
from .covering import cover_max, pick
from .critical import (
    DEFAULT_LIMITS,
    Limit,
    Limits,
    critical_sides,
    critical_values,
    sides_of,
    worsening_step,
)
from .hourly import Hourly, cached_on_cohort, over_whole_stay
from .readings import HOUR, NEVER, Readings
from .spells import hours_since, lately_begun
from .treatment import on_vasopressor

NEW_FOR_HOURS = 12
"""A shift, so that whoever is on duty sees it. After that it is still shown as a critical value."""
SUPPORT_NEW_FOR_HOURS = 6
QUARTER = HOUR // 4
_REPEATED_AFTER = HOUR // 6
"""A flushed line or a slipped probe is put right sooner, however often the monitor reports."""
_FAR = 0.1
"""A share of the limit. A sleeping patient's MAP often dips to 55, and seldom lower."""
_ONE_MEASUREMENT = {"sbp": "map"}


@cached_on_cohort
def critical_flags(hourly: Hourly, limits: Limits = DEFAULT_LIMITS) -> pd.DataFrame:
    """A column a variable, the most urgent first: whether it is critical. `acvpu` is the last."""
    flags = {name: sides.to_numpy() != 0 for name, sides in critical_sides(hourly, limits).items()}
    return pd.DataFrame(flags | {"acvpu": unrousable(hourly)}, copy=False)


@cached_on_cohort
@over_whole_stay
def new_critical(hourly: Hourly, limits: Limits = DEFAULT_LIMITS) -> pd.DataFrame:
    """As `critical_flags`, for the values that are new, and that persist or are confirmed.

    A monitor's reading may be an artefact. It counts once it has lasted an hour, or 10 minutes if
    it is far past its limit, or has another critical vital sign or a new result beside it. A
    laboratory's result, and an examiner's, counts at once. What a patient arrives with is new, and
    so is a value that is a `worsening_step` further out than in the 12 h before.
    """
    flags = {str(name): held.to_numpy() for name, held in critical_flags(hourly, limits).items()}
    # A ventilated patient is mostly sedated, whether or not the record says so.
    awake = np.asarray(hourly.state("ventilation") != "invasive")
    new = flags | {"acvpu": lately_begun(flags["acvpu"] & awake, hourly.hour, NEW_FOR_HOURS)}
    present = [limit for limit in limits if flags[limit.variable].any()]
    monitored = [limit for limit in present if VARIABLES[limit.variable].group == "vital"]
    for limit in present:
        if limit not in monitored:
            held = flags[limit.variable] & (awake | (limit.variable != "gcs"))
            new[limit.variable] = _lately_worse(hourly, limit, held)
    witnesses = dict(new)
    for limit in monitored:
        own = _ONE_MEASUREMENT.get(limit.variable, limit.variable)
        others = [held for n, held in witnesses.items() if _ONE_MEASUREMENT.get(n, n) != own]
        held = flags[limit.variable] & (np.any(others, axis=0) | _persists(hourly, limit))
        new[limit.variable] = _lately_worse(hourly, limit, held)
    return pd.DataFrame(new, copy=False)


def supports(hourly: Hourly) -> dict[str, np.ndarray]:
    """Whether a vasopressor, and invasive ventilation, ran at some time in each hour."""
    return {
        "vasopressor": on_vasopressor(hourly),
        "ventilation": hourly.was("ventilation", "invasive"),
    }


@cached_on_cohort
@over_whole_stay
def begun_supports(hourly: Hourly) -> pd.DataFrame:
    """Whether each of `supports` runs, and began in the last 6 h. It is news, and marks no bed."""
    begun = {
        name: lately_begun(given, hourly.hour, SUPPORT_NEW_FOR_HOURS)
        for name, given in supports(hourly).items()
    }
    return pd.DataFrame(begun, copy=False)


def _lately_worse(hourly: Hourly, limit: Limit, held: np.ndarray) -> np.ndarray:
    """Of the rows `held`, those within 12 h of one that was worse than the 12 h before it."""
    rows, begun = np.flatnonzero(held), np.zeros(len(held), bool)
    values, step = critical_values(hourly, limit)[rows], worsening_step(limit.variable)
    low = np.abs(values - limit.below) < np.abs(values - limit.at_or_above)
    past = np.where(low, limit.below - values, values - limit.at_or_above)
    steps = (past / step).round(6).astype("int64")
    until = np.minimum(rows + NEW_FOR_HOURS, hourly.last_rows[hourly.stay[rows]])
    for side in (low, ~low):
        before = cover_max(len(held), rows[side] + 1, until[side], steps[side])
        begun[rows[side]] = steps[side] > before[rows[side]]
    return held & (hours_since(begun, hourly.hour) < NEW_FOR_HOURS)


@cached_on_cohort
def quarterly(hourly: Hourly, name: str) -> Readings:
    """Each quarter-hour's last value, and any that was its last until a later one arrived.

    So a monitor weighs no more than a chart, and a live ward, which keeps these, agrees with files.
    """
    readings = hourly.numbers(name)
    moment = np.searchsorted(readings.key, readings.key, side="right")
    after = np.minimum(moment, len(readings) - 1)
    quarter = stay_time_key(readings.stay, -(-readings.time // QUARTER))
    followed = (moment == after) & (quarter[after] == quarter)
    followed &= readings.seen[after] <= readings.seen
    return readings[~followed] if followed.any() else readings


def _persists(hourly: Hourly, limit: Limit) -> np.ndarray:
    """For the rows in which the variable is critical."""
    readings = quarterly(hourly, limit.variable)
    critical = sides_of(readings.for_banding, limit) != 0
    bad = readings[critical]
    # Of a cuff and a line at one moment the worse counts, so the better one ends no spell.
    good = readings[~critical & ~np.isin(readings.key, bad.key)]
    latest = hourly.largest(bad, None, None)
    last_good = pick(good.key, hourly.largest(good, None, None), 0)
    first = np.searchsorted(bad.key, last_good).clip(np.searchsorted(bad.stay, hourly.stay))
    first = np.minimum(first, latest)
    first = np.where(pick(bad.seen, first, NEVER) <= hourly.clock, first, latest)
    began, last = (pick(bad.time * 1.0, at) for at in (first, latest))
    far_limit = Limit(limit.variable, limit.below * (1 - _FAR), limit.at_or_above * (1 + _FAR))
    far = sides_of(pick(bad.value, latest), far_limit) != 0
    # One reading that nobody has bettered for over an hour has lasted too.
    return (last - began >= np.where(far, _REPEATED_AFTER, HOUR)) | (hourly.now - began > HOUR)

"""Where a fed stay is, and what time it is there."""

from dataclasses import replace

import numpy as np
import pandas as pd
from dateutil.tz import tzlocal

from ..access.roles import NO_WARD
from ..records import TIME, Cohort
from ..sources.plain.live import wall_seconds
from ..sources.plain.moments import CLOCK_SKEW
from .setup import Setups


def ward_of(stays: pd.DataFrame) -> pd.Series:
    return stays.ward.fillna(NO_WARD)


def on_own_clock(stays: pd.DataFrame, now: float) -> np.ndarray:
    """The present for each stay. Times without an offset are read in the server's zone."""
    return np.where(stays.clock == "utc", now, wall_seconds(now, tzlocal())).astype("int64")


def dated_ahead(cohort: Cohort, now: float) -> np.ndarray:
    """The events that could be accepted only because the server's clock once read later."""
    latest = on_own_clock(cohort.stays, now) + CLOCK_SKEW.total_seconds()
    return _arrivals(cohort) > latest[cohort.events.stay_id.array.codes]


def up_to_now(cohort: Cohort, now: float, setups: Setups) -> Cohort:
    """An open stay runs on to the present, but stops where its data became old."""
    if (ahead := dated_ahead(cohort, now)).any():
        cohort = replace(cohort, events=cohort.events[~ahead].reset_index(drop=True))
    stays = cohort.stays
    last = stays.admitted.to_numpy().view("int64").copy()
    np.maximum.at(last, cohort.events.stay_id.array.codes, _arrivals(cohort))
    patience = [setups.of(ward).old_minutes * 60 for ward in ward_of(stays)]
    present = np.clip(on_own_clock(stays, now), last, last + np.array(patience, "int64"))
    return _watched_until(cohort, present)


def without_planned_hours(cohort: Cohort, now: float) -> Cohort:
    """A planned end takes an open stay no further than the present."""
    reach = cohort.last_moments().view("int64")
    present = on_own_clock(cohort.stays, now)
    return _watched_until(cohort, np.minimum(reach, present)) if (reach > present).any() else cohort


def _watched_until(cohort: Cohort, seconds: np.ndarray) -> Cohort:
    watched = pd.Series(seconds.view(TIME)).where(cohort.stays.ended.isna())
    return replace(cohort, stays=cohort.stays.assign(watched_until=watched))


def _arrivals(cohort: Cohort) -> np.ndarray:
    return np.fmax(cohort.events.time.to_numpy(), cohort.events.known_at.to_numpy()).view("int64")

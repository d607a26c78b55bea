"""Whether an organ is failing, as SEP-1 and the Surviving Sepsis Campaign count it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import stay_time_key
from ..concepts.bands import meets
from .hourly import Hourly, cached_on_cohort, over_whole_stay
from .infusions import infusions, periods_of
from .readings import HOUR, Readings
from .recent import supports
from .spells import lately_begun
from .treatment import NOREPINEPHRINE_PER_UNIT

FAILING = {
    "map": ("<", 65),
    "sbp": ("<", 90),
    "lactate": (">", 2),
    "creatinine": (">", 2),
    "bilirubin": (">", 2),
    "platelets": ("<", 100),
    "inr": (">", 1.5),
}
"""In standard units."""
SHOCK_LACTATE = (">=", 4)
_VENTILATION_NEW_FOR = 24


@cached_on_cohort
@over_whole_stay
def failing_organs(hourly: Hourly) -> pd.DataFrame:
    """A column for each sign of failure, by the latest values that hold.

    The signs are `vasopressor`, the variables of `FAILING`, and a new `ventilation`.
    """
    signs = {name: meets(hourly.for_banding(name), *limit) for name, limit in FAILING.items()}
    signs["creatinine"] &= _own_kidneys(hourly)[hourly.stay]
    given = supports(hourly)
    new = lately_begun(given["ventilation"], hourly.hour, _VENTILATION_NEW_FOR)
    signs = {"vasopressor": given["vasopressor"], **signs, "ventilation": new}
    return pd.DataFrame(signs, copy=False)


def organ_failing(hourly: Hourly) -> np.ndarray:
    return failing_organs(hourly).to_numpy().max(axis=1)


@cached_on_cohort
def failure_readings(hourly: Hourly) -> dict[str, Readings]:
    """The signs of `failing_organs` at their own times. A support lasts until its `end`."""
    signs = {name: past_limit(hourly.numbers(name), *limit) for name, limit in FAILING.items()}
    signs["creatinine"] = signs["creatinine"][_own_kidneys(hourly)[signs["creatinine"].stay]]
    running = Readings.merged(*(infusions(hourly, drug) for drug in NOREPINEPHRINE_PER_UNIT))
    return {"vasopressor": running, **signs, "ventilation": _new_ventilation(hourly)}


def past_limit(readings: Readings, comparison: str, limit: float) -> Readings:
    return readings[meets(readings.for_banding, comparison, limit)]


def _own_kidneys(hourly: Hourly) -> np.ndarray:
    return (hourly.cohort.stays.chronic_dialysis != 1).to_numpy()


def _new_ventilation(hourly: Hourly) -> Readings:
    """The periods of each spell's first day. What returns within a day is the same spell."""
    periods, day = periods_of(hourly, "ventilation", "invasive"), _VENTILATION_NEW_FOR * HOUR
    reached = np.maximum.accumulate(stay_time_key(periods.stay, periods.end))
    opens = periods.key - np.append(0, reached)[:-1] > day
    new_until = periods.time[opens][np.cumsum(opens) - 1] + day
    return replace(periods, end=np.minimum(periods.end, new_until))[periods.time < new_until]

"""The antibiotics that run at each hour."""

import numpy as np
import pandas as pd

from .antibiotic_courses import cover_by_drug
from .antibiotic_readings import antibiotic_readings, may_treat_sepsis, systemic_doses
from .covering import cover_argmax, pick
from .hourly import Hourly, cached_on_cohort
from .readings import HOUR, NEVER, Readings, clock_hour

ISOLATE_MATTERS_FOR = 14 * 24
DOSE_MAY_BE_LATE = 4
"""Hours. A daily dose is often given, or charted, a little late, and that is no lapse in cover."""
LONGEST_DOSE = 4 * HOUR
"""An extended infusion. A row that ends within this tells when a dose had run in."""


@cached_on_cohort
def antibiotic_days(hourly: Hourly, late_hours: int = 0) -> pd.DataFrame:
    """A column for each systemic drug: the day of its running course, or 0.

    With `late_hours`, a dose runs for that much longer, and so does one whose row ends when it
    has run in. An order still stops at its end.
    """
    return _days(hourly, antibiotic_readings(hourly), late_hours)


@cached_on_cohort
def treatment_days(hourly: Hourly) -> pd.DataFrame:
    """`antibiotic_days` as the checks count them, of the rows that may treat sepsis."""
    given = antibiotic_readings(hourly)
    if (treating := may_treat_sepsis(hourly, given)).all():
        return antibiotic_days(hourly, DOSE_MAY_BE_LATE)
    return _days(hourly, given[treating], DOSE_MAY_BE_LATE)


def _days(hourly: Hourly, given: Readings, late_hours: int) -> pd.DataFrame:
    days = {}
    for drug, cover in cover_by_drug(hourly, given).items():
        last = cover.last_hour + late_hours * (cover.rows.end == NEVER)
        if late_hours and (brief := cover.rows.end - cover.rows.time <= LONGEST_DOSE).any():
            brief &= np.isin(cover.rows.key, systemic_doses(hourly).key)
            a_day_on = clock_hour(cover.rows.time) + 24 + late_hours
            last = np.where(brief, np.maximum(last, a_day_on), last)
        running = cover_argmax(len(hourly), *hourly.reach(cover.rows, last))
        day = (hourly.now - pick(cover.began, running, 0)).clip(0) // (24 * HOUR) + 1
        days[drug] = np.where(running >= 0, day, 0).astype("int16")
    return pd.DataFrame(days, index=pd.RangeIndex(len(hourly)), copy=False)

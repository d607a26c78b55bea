"""Days of therapy and days present, by the calendar-day rules of the CDC's NHSN."""

import numpy as np
import pandas as pd

from ..arrays import spans
from ..concepts.antibiotics import ANTIBIOTICS
from ..records import Cohort
from ..scores.antibiotic_readings import antibiotic_readings, systemic_doses
from ..scores.antibiotics import LONGEST_DOSE
from ..scores.hourly import final
from ..scores.readings import NEVER
from .calendar import days_of

UNLISTED = "other or unnamed"


def time_in_unit(cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """In seconds, when each stay began, and when it ended or how far its record reaches."""
    stays = cohort.stays
    left = np.where(stays.ended.isna(), cohort.last_moments(), stays.ended.to_numpy())
    return stays.admitted.to_numpy().view("int64"), left.view("int64")


def days_present(cohort: Cohort) -> pd.DataFrame:
    """`stay` and `day`, for each day with any time in the unit."""
    stay, day = _days_spanned(cohort.stays, np.arange(len(cohort)), *time_in_unit(cohort))
    return pd.DataFrame({"stay": stay, "day": day})


def days_of_therapy(cohort: Cohort) -> pd.DataFrame:
    """`stay`, `day` and `drug`, once however many doses; `ordered` if only an order shows it."""
    hourly = final(cohort)
    rows = antibiotic_readings(hourly)
    admitted, left = (times[rows.stay] for times in time_in_unit(cohort))
    ordered = ~np.isin(rows.key, systemic_doses(hourly).key)
    # A dose that runs in over midnight belongs to the day on which it began.
    lasts = (rows.end < NEVER) & (ordered | (rows.end - rows.time > LONGEST_DOSE))
    within = (rows.time <= left) & np.where(lasts, rows.end > admitted, rows.time >= admitted)
    start = np.maximum(np.minimum(rows.time, left - 1), admitted)[within]
    stop = np.minimum(np.where(lasts, rows.end, rows.time), left)[within]
    row, day = _days_spanned(cohort.stays, rows.stay[within], start, stop)
    row = np.flatnonzero(within)[row]
    drugs = np.array([word if word in ANTIBIOTICS else UNLISTED for word in [*hourly.words(), ""]])
    days = {"stay": rows.stay[row], "day": day, "drug": drugs[rows.text[row]]}
    return pd.DataFrame(days).assign(ordered=ordered[row]).groupby([*days], as_index=False).min()


def _days_spanned(
    stays: pd.DataFrame, stay: np.ndarray, start: np.ndarray, stop: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each period's position, with each of its days. One that stops at midnight ends that day."""
    first = days_of(stays, stay, start)
    counts = np.maximum(days_of(stays, stay, stop - 1) - first, 0) + 1
    return np.repeat(np.arange(len(stay)), counts), spans(first, counts)

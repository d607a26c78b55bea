"""The events that the warning foretells, and which of them can still happen to a patient."""

import numpy as np

from ...records import Cohort
from ...scores.hourly import Hourly, final, over_whole_stay
from ...scores.readings import clock_hour
from ...scores.recent import supports
from ...scores.spells import hours_since_before, onsets
from .settings import HORIZON_HOURS

EVENTS = {"death": "death", "vasopressor": "a new vasopressor", "ventilation": "intubation"}
"""The words for each. Arrays have a column for each, in this order."""
_FIRST_HOUR = 6
"""What begins sooner is the treatment that the patient was admitted for."""
_WITHOUT_HOURS = 24


def events(cohort: Cohort) -> np.ndarray:
    """Whether each event happened in each hour, by the final record."""
    return _events(final(cohort))


@over_whole_stay
def _events(hourly: Hourly) -> np.ndarray:
    begun = [onsets(given, hourly.hour, _WITHOUT_HOURS) for given in supports(hourly).values()]
    found = np.column_stack([onsets(dead(hourly), hourly.hour, 1), *begun])
    return found & (hourly.hour >= _FIRST_HOUR)[:, None]


def dead(hourly: Hourly) -> np.ndarray:
    """The hours by whose end the patient had died in the unit."""
    stays = hourly.cohort.stays
    ended = clock_hour(stays.ended.to_numpy().view("int64"))
    at = np.where(stays.ended.isna(), hourly.clock[hourly.last_rows], ended)
    return (stays.outcome == "died").to_numpy()[hourly.stay] & (hourly.clock >= at[hourly.stay])


def followed_by(happened: np.ndarray, hour: np.ndarray) -> np.ndarray:
    """For each row and column, whether it happens in one of the stay's next 12 rows."""
    ahead = np.zeros_like(happened)
    for lead in range(1, HORIZON_HOURS + 1):
        ahead[:-lead] |= happened[lead:] & (hour[lead:] >= lead)[:, None]
    return ahead


@over_whole_stay
def open_shares(hourly: Hourly) -> np.ndarray:
    """For each hour and event, the share of the next 12 h in which it could happen.

    A support that runs cannot be begun. That counts from the hour after it is first on record,
    so that nothing which happens in an hour lowers that hour's risk.
    """
    clear = (hours_since_before(given, hourly.hour) for given in supports(hourly).values())
    shares = [((hours + HORIZON_HOURS - _WITHOUT_HOURS) / HORIZON_HOURS) for hours in clear]
    return np.column_stack([np.ones(len(hourly)), *shares]).clip(0, 1)

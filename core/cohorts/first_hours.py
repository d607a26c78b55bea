"""What a stay's first day held. However short the stay, it takes in no earlier hour."""

import numpy as np

from ..records import ADMISSION
from ..scores.covering import pick
from ..scores.hourly import Hourly
from ..scores.sofa import WINDOW_HOURS


def first_day_extreme(hourly: Hourly, name: str, which: str) -> np.ndarray:
    """Each stay's "lowest" or "highest" value."""
    readings = hourly.numbers(name)
    if hourly.cohort.anchor == ADMISSION:
        readings = readings[readings.hour >= hourly.origin[readings.stay]]
    else:  # a baseline sample is often drawn minutes before randomisation
        readings = readings[readings.time >= hourly.began[readings.stay]]
    values = readings.value if which == "highest" else -readings.value
    at = np.minimum(hourly.first_rows + WINDOW_HOURS, hourly.last_rows)
    return pick(readings.value, hourly.largest(readings, values, WINDOW_HOURS + 1)[at])


def ever_on_first_day(hourly: Hourly, held: np.ndarray) -> np.ndarray:
    return np.logical_or.reduceat(held & (hourly.hour <= WINDOW_HOURS), hourly.first_rows)

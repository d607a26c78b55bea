"""Runs of hours in which something holds, never reaching from one stay into the next."""

import numpy as np


def hours_since(held: np.ndarray, hour: np.ndarray) -> np.ndarray:
    """For each row, the hours since `held` last did in its stay: 0 if it does, inf if never.

    `hour` counts each stay's rows from 0, as `Hourly.hour` does.
    """
    rows = np.arange(len(held))
    since = rows - np.maximum.accumulate(np.where(held, rows, -1))
    return np.where(since <= hour, since, np.inf)


def hours_since_before(held: np.ndarray, hour: np.ndarray) -> np.ndarray:
    """As `hours_since`, but by the earlier rows alone: 1 if it held in the row before."""
    return np.where(hour > 0, np.roll(hours_since(held, hour), 1) + 1, np.inf)


def onsets(held: np.ndarray, hour: np.ndarray, clear_hours: int) -> np.ndarray:
    """The rows at which it holds, and did not in any of the `clear_hours` rows before."""
    return held & (hours_since_before(held, hour) > clear_hours)


def lately_begun(held: np.ndarray, hour: np.ndarray, hours: int) -> np.ndarray:
    """It holds, and began in the last `hours`. What returns within as many is the same spell."""
    return held & (hours_since(onsets(held, hour, hours), hour) < hours)

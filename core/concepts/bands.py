"""Points for a value, from the bands in thresholds.toml."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .variables import read_data_file

THRESHOLDS = read_data_file(Path(__file__).with_name("thresholds.toml"))
ORGANS = ("respiration", "coagulation", "liver", "cardiovascular", "cns", "renal")
"""SOFA's six."""
_COMPARISONS = {"<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal}
_NOISE = 2e-7  # 32-bit storage moves a number by up to 6e-8 of itself, and a ratio has two
_JUST_PAST = 1e-6


def points(score: str, name: str, values: np.ndarray) -> np.ndarray:
    """NaN for a missing value."""
    found = np.where(np.isnan(values), np.nan, 0.0)
    for comparison, limit, worth in THRESHOLDS[score][name]:
        np.maximum(found, meets(values, comparison, limit) * worth, out=found)
    return found


def meets(values: np.ndarray, comparison: str, limit: float) -> np.ndarray:
    """A value within floating-point noise of the limit is on the limit."""
    outwards = 1 if comparison in ("<=", ">") else -1
    return _COMPARISONS[comparison](values, limit * (1 + outwards * _NOISE))


def worsens_upwards(score: str, name: str) -> bool:
    return THRESHOLDS[score][name][0][0].startswith(">")


def nudged(values: np.ndarray, comparator: np.ndarray) -> np.ndarray:
    """`<x` scores as just below x, and `>x` as just above."""
    return values * (1 + _JUST_PAST * comparator)


def sum_assessed(parts: Iterable[np.ndarray]) -> np.ndarray:
    """The sum of the parts that were assessed; NaN only where none was."""
    stacked = np.array(list(parts))
    return np.where(np.isnan(stacked).all(axis=0), np.nan, np.nansum(stacked, axis=0))

"""A number with what it rests on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import spans
from ..wording import MISSING, number, percent

Z_95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A value, its 95% interval (NaN when there is none) and the number of patients behind it."""

    value: float
    low: float
    high: float
    n: int

    @classmethod
    def bare(cls, value: float = np.nan, n: int = 0) -> Estimate:
        """With no interval: a fixed baseline such as chance or, by default, no estimate at all."""
        return cls(value, np.nan, np.nan, n)


def estimate_text(found: Estimate, decimals: int = 2, percent: bool = False, unit: str = "") -> str:
    """`0.81 (0.78 to 0.84)` or `23% (18 to 29%)`. A percentage has two decimals fewer."""
    return " ".join(filter(None, estimate_parts(found, decimals, percent, unit)))


def estimate_parts(found: Estimate, decimals: int, share: bool, unit: str) -> tuple[str, str]:
    """The value, and its interval in brackets if it has one."""
    if not np.isfinite(found.value):
        return "not estimable", ""
    numbers = (found.value, found.low, found.high)
    if share:
        value, low, high = (percent(x, max(0, decimals - 2)) for x in numbers)
    else:
        value, low, high = (number(x, decimals) for x in numbers)
    interval = "" if MISSING in (low, high) else f"({low.removesuffix('%')} to {high})"
    return f"{value} {unit}".strip(), interval


def wilson_bounds(count: np.ndarray, total: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Wilson's 95% interval for a share, which stays honest near 0 and for small totals."""
    centre = count + Z_95**2 / 2
    spread = Z_95 * np.sqrt(count * (total - count) / np.maximum(total, 1e-12) + Z_95**2 / 4)
    scale = total + Z_95**2
    return np.clip((centre - spread) / scale, 0, 1), np.clip((centre + spread) / scale, 0, 1)


def proportion(count: float, total: int) -> Estimate:
    if total == 0:
        return Estimate.bare()
    low, high = wilson_bounds(np.asarray(count), np.asarray(total))
    return Estimate(float(count / total), float(low), float(high), int(total))


def patient_bootstrap(
    statistic: Callable[[np.ndarray], float],
    patients: np.ndarray | pd.Series,
    repeats: int = 200,
) -> Estimate:
    """`statistic` of the given row numbers, with an interval from resampling whole patients."""
    codes, distinct = pd.factorize(np.asarray(patients))
    if not len(distinct):
        return Estimate.bare()
    rows, counts = np.argsort(codes, kind="stable"), np.bincount(codes)
    first = np.cumsum(counts) - counts
    once_each = len(distinct) == len(codes)  # a patient's code is then the number of their row
    generator = np.random.default_rng(0)  # the same resamples for a model and its baseline
    draws = np.empty(repeats)
    for repeat in range(repeats):
        drawn = generator.integers(len(distinct), size=len(distinct))
        draws[repeat] = statistic(drawn if once_each else rows[spans(first[drawn], counts[drawn])])
    draws = draws[np.isfinite(draws)]
    low, high = np.percentile(draws, [2.5, 97.5]) if len(draws) else (np.nan, np.nan)
    value = statistic(np.arange(len(codes)))
    return Estimate(float(value), float(low), float(high), len(distinct))


def of_means(
    formula: Callable[..., float],
    patients: np.ndarray | pd.Series,
    *columns: np.ndarray | pd.Series,
    repeats: int = 200,
) -> Estimate:
    """A formula of the columns' means. Summing by patient first keeps each resample cheap."""
    patient, distinct = pd.factorize(np.asarray(patients))
    sums = np.array([np.bincount(patient, column, len(distinct)) for column in columns])
    counts = np.bincount(patient)
    return patient_bootstrap(
        lambda drawn: formula(*sums[:, drawn].sum(axis=1) / counts[drawn].sum()), distinct, repeats
    )


def mean_estimate(
    values: np.ndarray | pd.Series, patients: np.ndarray | pd.Series, repeats: int = 200
) -> Estimate:
    """The mean of the values that are not missing."""
    values = np.asarray(values, float)
    known = ~np.isnan(values)
    return of_means(float, np.asarray(patients)[known], values[known], repeats=repeats)

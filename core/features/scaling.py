"""Columns on one scale, set by the training patients alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .case_mix import FEWEST_PATIENTS

_LEAST_SPREAD = 1e-6


@dataclass(frozen=True, eq=False)
class Scaler:
    """Centres and scales the columns that varied in training, and bounds their outliers."""

    columns: np.ndarray
    """The positions of those columns."""
    centre: np.ndarray
    spread: np.ndarray
    low: np.ndarray
    high: np.ndarray

    def __post_init__(self) -> None:
        if len({part.shape for part in vars(self).values()}) > 1:
            raise ValueError("a scale does not match its columns")

    @classmethod
    def standard(cls, values: np.ndarray, widest: float) -> Scaler:
        """Z-scores, of at most `widest` either way."""
        columns = varying_columns(values)
        varied = values[:, columns].astype(float)
        mean, spread = np.nanmean(varied, axis=0), np.nanstd(varied, axis=0, ddof=1)
        return cls(columns, mean, spread, mean - widest * spread, mean + widest * spread)

    @classmethod
    def robust(cls, values: np.ndarray) -> Scaler:
        """About the median, within the 2nd and 98th centiles, which lie 4 SD apart if normal.

        So that none is a patient's own value, each is the mean of the ten values nearest in rank,
        and a column with under twenty is left out.
        """
        known, ten = np.isfinite(values).sum(axis=0), FEWEST_PATIENTS
        columns = np.intersect1d(varying_columns(values), np.flatnonzero(known >= 2 * ten))
        first = np.outer([0.02, 0.5, 0.98], known[columns]) - ten / 2
        ranks = first.clip(0, known[columns] - ten).astype(int) + np.arange(ten)[:, None, None]
        nearest = np.sort(values[:, columns], axis=0)[ranks, np.arange(len(columns))]
        low, median, high = nearest.mean(axis=0, dtype=float).astype(values.dtype)
        return cls(columns, median, (high - low + 1e-9) / 4, low, high)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """One column for each of `columns`. A missing value becomes 0, the centre."""
        inside = values[:, self.columns].clip(self.low, self.high)
        return np.nan_to_num((inside - self.centre) / self.spread, copy=False)


def varying_columns(values: np.ndarray) -> np.ndarray:
    """The positions of the columns that hold two different values, besides NaN."""
    return np.flatnonzero(np.fmax.reduce(values) - np.fmin.reduce(values) > _LEAST_SPREAD)

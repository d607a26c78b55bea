"""Columns on one scale, set by the training patients alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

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

    @classmethod
    def standard(cls, values: np.ndarray, widest: float) -> Scaler:
        """Z-scores, of at most `widest` either way."""
        columns = varying_columns(values)
        varied = values[:, columns].astype(float)
        mean, spread = np.nanmean(varied, axis=0), np.nanstd(varied, axis=0, ddof=1)
        return cls(columns, mean, spread, mean - widest * spread, mean + widest * spread)

    @classmethod
    def robust(cls, values: np.ndarray) -> Scaler:
        """About the median, within the 2nd and 98th centiles, which lie 4 SD apart if normal."""
        columns = varying_columns(values)
        centiles = np.nanpercentile(values[:, columns], [2, 50, 98], axis=0).reshape(3, -1)
        low, median, high = centiles.astype(values.dtype)
        return cls(columns, median, (high - low + 1e-9) / 4, low, high)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """One column for each of `columns`. A missing value becomes 0, the centre."""
        inside = values[:, self.columns].clip(self.low, self.high)
        return np.nan_to_num((inside - self.centre) / self.spread, copy=False)


def varying_columns(values: np.ndarray) -> np.ndarray:
    """The positions of the columns that hold two different values, besides NaN."""
    return np.flatnonzero(np.fmax.reduce(values) - np.fmin.reduce(values) > _LEAST_SPREAD)

"""Measurements on one scale, set by the training patients alone."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

FEWEST_VALUES = 8
FEWEST_PROTEINS = 50
"""A sample table with this many continuous columns is treated as a proteome."""
_LEVELS = np.r_[0.004, 0.01, 0.02, np.linspace(0.04, 0.96, 24), 0.98, 0.99, 0.996]
_LARGEST_SCORE = 3
_LARGEST_LOGARITHM = 200


@dataclass(frozen=True, eq=False)
class Loading:
    """Takes out how much of a sample reached the instrument, which differs from batch to batch."""

    columns: np.ndarray
    logged: bool
    zero_is_missing: np.ndarray
    medians: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray) -> Loading | None:
        distinct = (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
        columns = np.flatnonzero(distinct >= FEWEST_VALUES)
        if len(columns) < FEWEST_PROTEINS:
            return None
        levels = np.where(values[:, columns] == 0, np.nan, values[:, columns])
        logged = bool(np.nanmin(levels) > 0 and np.nanpercentile(levels, 90) > _LARGEST_LOGARITHM)
        low, middle, high = np.nanpercentile(np.log2(levels) if logged else levels, [16, 50, 84], 0)
        spread = (high - low) / 2
        usual = np.median(spread)
        if not logged and np.mean((spread > usual / 5) & (spread < usual * 5)) < 0.8:
            return None  # columns in unlike units share no loading
        return cls(columns, logged, logged | (middle > 4 * spread), middle)

    def removed(self, values: np.ndarray) -> np.ndarray:
        levels = values[:, self.columns]
        levels = np.where(self.zero_is_missing & (levels <= 0), np.nan, levels)
        levels = np.log2(levels) if self.logged else levels
        enough = np.isfinite(levels).sum(axis=1) >= FEWEST_PROTEINS / 2
        levels[enough] -= np.nanmedian(levels[enough] - self.medians, axis=1, keepdims=True)
        values = values.copy()
        values[:, self.columns] = levels
        return values


@dataclass(frozen=True, eq=False)
class Scaler:
    """Halfway between a normal score and a z-score, and bounded: an outlier counts as extreme."""

    names: tuple[str, ...]
    knots: tuple[tuple[np.ndarray, np.ndarray], ...]
    loading: Loading | None = None

    @classmethod
    def fit(cls, features: pd.DataFrame, samples: bool) -> Scaler:
        """Columns that are nearly empty or never vary are left out."""
        usable = features.loc[
            :, (features.count() >= FEWEST_VALUES) & (features.max() > features.min())
        ]
        scaler = cls(
            tuple(usable.columns), (), Loading.fit(usable.to_numpy(float)) if samples else None
        )
        return replace(scaler, knots=tuple(map(_knots, scaler._levelled(usable).T)))

    def scores(self, features: pd.DataFrame) -> np.ndarray:
        """One column for each of `names`. Missing stays NaN."""
        values = self._levelled(features)
        scores = np.empty(values.shape, order="F")
        for column, knots in enumerate(self.knots):
            scores[:, column] = np.interp(values[:, column], *knots)
        scores[np.isnan(values)] = np.nan
        return scores

    def share_out_of_range(self, features: pd.DataFrame) -> np.ndarray:
        values = self._levelled(features)
        low, high = np.array([(at[0], at[-1]) for at, _ in self.knots]).T
        outside = (values < low) | (values > high)
        return outside.sum(axis=1) / np.maximum(np.isfinite(values).sum(axis=1), 1)

    def _levelled(self, features: pd.DataFrame) -> np.ndarray:
        values = features.reindex(columns=self.names).to_numpy(float)
        return self.loading.removed(values) if self.loading else values


def _knots(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import ndtri

    values = np.sort(column[np.isfinite(column)])
    if not len(values):
        return np.zeros(1), np.zeros(1)
    at = np.unique(values[(_LEVELS * len(values)).astype(int)])
    rank = (np.searchsorted(values, at) + np.searchsorted(values, at, "right")) / (2 * len(values))
    # The mean and spread are those of the middle, unless the middle never varies.
    low, high = values[[len(values) // 50, -1 - len(values) // 50]]
    middle = values.clip(low, high) if high > low else values
    standard = (at - middle.mean()) / max(middle.std(), 1e-12)
    return at, (ndtri(rank) + standard.clip(-_LARGEST_SCORE, _LARGEST_SCORE)) / 2

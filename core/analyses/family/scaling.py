"""Measurements on one scale, set by the training patients alone."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...features.normal_scores import NormalScores, enough_patients

_FEWEST_LEVELS = 8
FEWEST_PROTEINS = 50
"""A sample table with this many continuous columns is treated as a proteome."""
_LARGEST_LOGARITHM = 200
"""Logged intensities stay far below this, so larger values are raw."""


@dataclass(frozen=True, eq=False)
class Loading:
    """Takes out how much of a sample reached the instrument, which differs from batch to batch."""

    columns: np.ndarray
    logged: bool
    zero_is_missing: np.ndarray
    centres: np.ndarray
    """Winsorised means, since a median is one sample's value."""

    @classmethod
    def fit(cls, values: np.ndarray) -> Loading | None:
        distinct = (np.diff(np.sort(values, axis=0), axis=0) > 0).sum(axis=0)
        columns = np.flatnonzero(distinct >= _FEWEST_LEVELS)
        if len(columns) < FEWEST_PROTEINS:
            return None
        levels = np.where(values[:, columns] == 0, np.nan, values[:, columns])
        logged = bool(np.nanmin(levels) > 0 and np.nanpercentile(levels, 90) > _LARGEST_LOGARITHM)
        levels = np.log2(levels) if logged else levels
        low, middle, high = np.nanpercentile(levels, [16, 50, 84], 0)
        spread = (high - low) / 2
        usual = np.median(spread)
        if not logged and np.mean((spread > usual / 5) & (spread < usual * 5)) < 0.8:
            return None  # columns in unlike units share no loading
        return cls(
            columns,
            logged,
            logged | (middle > 4 * spread),
            np.nanmean(levels.clip(low, high), axis=0),
        )

    def removed(self, values: np.ndarray) -> np.ndarray:
        levels = values[:, self.columns]
        levels = np.where(self.zero_is_missing & (levels <= 0), np.nan, levels)
        levels = np.log2(levels) if self.logged else levels
        enough = np.isfinite(levels).sum(axis=1) >= FEWEST_PROTEINS / 2
        levels[enough] -= np.nanmedian(levels[enough] - self.centres, axis=1, keepdims=True)
        values = values.copy()
        values[:, self.columns] = levels
        return values


@dataclass(frozen=True, eq=False)
class FeatureScaler:
    """Picks the model's features by name, takes out a proteome's loading, and scales them."""

    names: tuple[str, ...]
    loading: Loading | None
    normal_scores: NormalScores

    def __post_init__(self) -> None:
        if len(self.names) != len(self.normal_scores.knots):
            raise ValueError("a measurement has no scale")

    @classmethod
    def fit(cls, features: pd.DataFrame, patients: np.ndarray, samples: bool) -> FeatureScaler:
        """Columns in which too few patients differ from the usual are left out."""
        usable = varied(features, patients)
        values = features.loc[:, usable].to_numpy(float)
        loading = Loading.fit(values) if samples else None
        scores = NormalScores.fit(loading.removed(values) if loading else values, patients)
        return cls(tuple(features.columns[usable]), loading, scores)

    def scores(self, features: pd.DataFrame) -> np.ndarray:
        """One column for each of `names`. Missing stays NaN."""
        return self.normal_scores(self._levelled(features))

    def share_out_of_range(self, features: pd.DataFrame) -> np.ndarray:
        values = self._levelled(features)
        outside = self.normal_scores.out_of_range(values)
        return outside.sum(axis=1) / np.maximum(np.isfinite(values).sum(axis=1), 1)

    def _levelled(self, features: pd.DataFrame) -> np.ndarray:
        values = features.reindex(columns=self.names).to_numpy(float)
        return self.loading.removed(values) if self.loading else values


def varied(table: pd.DataFrame, patients: np.ndarray) -> list[bool]:
    """For each column, whether enough patients differ from its median. They are numbered from 0."""
    differs = (table - table.median()).abs().to_numpy() > 0
    return [enough_patients(patients[rows]) for rows in differs.T]

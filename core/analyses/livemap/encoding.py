"""CatBoost encoding: each level of a discrete feature becomes the mean SOFA seen with it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...features.case_mix import FEWEST_PATIENTS

PRIOR_WEIGHT = 1.0
"""CatBoost's default: the mean of all counts as one more row at each level."""


@dataclass(frozen=True, eq=False)
class TargetEncoding:
    levels: np.ndarray
    means: np.ndarray
    prior: float
    falling: bool = False
    """A lower level is known to be worse, whatever a few patients suggest."""

    def __post_init__(self) -> None:
        if self.levels.shape != self.means.shape or (np.diff(self.levels) <= 0).any():
            raise ValueError("an encoding needs rising levels, and a mean for each")

    @classmethod
    def fit(cls, values: np.ndarray, target: np.ndarray) -> TargetEncoding:
        seen, prior = np.isfinite(values), float(target.mean())
        levels, level = np.unique(values[seen], return_inverse=True)
        total = np.bincount(level, target[seen]) + PRIOR_WEIGHT * prior
        return cls(levels, total / (np.bincount(level) + PRIOR_WEIGHT), prior)

    @classmethod
    def of_common_levels(
        cls, values: np.ndarray, target: np.ndarray, patients: np.ndarray, falling: bool
    ) -> TargetEncoding:
        """A level that few patients have would tell of them, so it is treated as a new one."""
        counts = pd.Series(patients).groupby(values).nunique()
        common = np.isin(values, counts.index[counts >= FEWEST_PATIENTS])
        found = cls.fit(np.where(common, values, np.nan), target)
        if not falling or not common.any():
            return found
        levels, means = found.levels, found.means
        if levels[0] > 1:
            # A coma too rare to learn must still lie far out. Each step down counts a SOFA point.
            levels, means = np.r_[1, levels], np.r_[means[0] + levels[0] - 1, means]
        return cls(levels, np.maximum.accumulate(means[::-1])[::-1], found.prior, falling)

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """A new level gets its neighbours' value, or the mean of all. Missing stays missing."""
        if self.falling:
            encoded = np.interp(values, self.levels, self.means)
        else:
            encoded = np.append(self.means, self.prior)[pd.Index(self.levels).get_indexer(values)]
        return np.where(np.isnan(values), np.nan, encoded)


def ordered_target_encoding(
    values: np.ndarray, target: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """For training rows: each is encoded from the patients who come before its own in `order`.

    CatBoost orders rows, which would let one day of a patient give away the next day's SOFA.
    """
    seen = np.isfinite(values)
    levels, level = np.unique(values[seen], return_inverse=True)
    cell, cells = order[seen] * len(levels) + level, (order.max() + 1) * len(levels)

    def before(weights: np.ndarray | None) -> np.ndarray:
        table = np.bincount(cell, weights, cells).reshape(order.max() + 1, len(levels))
        return (table.cumsum(axis=0) - table).ravel()[cell]

    encoded = np.full(len(values), np.nan)
    total = before(target[seen]) + PRIOR_WEIGHT * target.mean()
    encoded[seen] = total / (before(None) + PRIOR_WEIGHT)
    return encoded

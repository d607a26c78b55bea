"""A scaler for skewed columns, which keeps what is missing missing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_KNOT_QUANTILES = np.r_[0.004, 0.01, 0.02, np.linspace(0.04, 0.96, 24), 0.98, 0.99, 0.996]
"""Closer together in the tails, where a normal score changes fastest."""
_LARGEST_Z = 3


@dataclass(frozen=True, eq=False)
class NormalScores:
    """Halfway between a rank-based normal score and a z-score. An outlier counts as extreme."""

    knots: tuple[tuple[np.ndarray, np.ndarray], ...]
    """For each column, some training values in order, and their scores."""

    @classmethod
    def fit(cls, values: np.ndarray) -> NormalScores:
        return cls(tuple(map(_knots, values.T)))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        scores = np.empty(values.shape, order="F")
        for column, knots in enumerate(self.knots):
            scores[:, column] = np.interp(values[:, column], *knots)
        scores[np.isnan(values)] = np.nan
        return scores

    def out_of_range(self, values: np.ndarray) -> np.ndarray:
        """Which values lie beyond nearly all of their column's in training."""
        low, high = np.array([(at[0], at[-1]) for at, _ in self.knots]).T
        return (values < low) | (values > high)


def _knots(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import ndtri

    values = np.sort(column[np.isfinite(column)])
    if not len(values):
        return np.zeros(1), np.zeros(1)
    at = np.unique(values[(_KNOT_QUANTILES * len(values)).astype(int)])
    rank = (np.searchsorted(values, at) + np.searchsorted(values, at, "right")) / (2 * len(values))
    # The mean and spread are those of the middle, unless the middle never varies.
    low, high = values[[len(values) // 50, -1 - len(values) // 50]]
    middle = values.clip(low, high) if high > low else values
    standard = (at - middle.mean()) / max(middle.std(), 1e-12)
    return at, (ndtri(rank) + standard.clip(-_LARGEST_Z, _LARGEST_Z)) / 2

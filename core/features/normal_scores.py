"""A scaler for skewed columns, which keeps what is missing missing and holds no one's value."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from .case_mix import FEWEST_PATIENTS

_CUTS = np.r_[0.006, 0.015, 0.03, np.linspace(0.06, 0.94, 23), 0.97, 0.985, 0.994]
"""Closer together in the tails, where a normal score changes fastest."""
_LARGEST_Z = 3
_OUTERMOST_SCORE = 2.65
"""That of the 99.6th centile."""


@dataclass(frozen=True, eq=False)
class NormalScores:
    """Halfway between a rank-based normal score and a z-score. An outlier counts as extreme."""

    knots: tuple[tuple[np.ndarray, np.ndarray], ...]
    """For each column, some values in order, and their scores."""

    def __post_init__(self) -> None:
        if not all(
            at.shape == scores.shape and (np.diff(at) >= 0).all() for at, scores in self.knots
        ):
            raise ValueError("a scale's knots are out of order")

    @classmethod
    def fit(cls, values: np.ndarray, patients: np.ndarray) -> NormalScores:
        """`patients` numbers each row's patient from 0."""
        return cls(tuple(_knots(column, patients) for column in values.T))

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


def enough_patients(patients: np.ndarray) -> bool:
    """Whether a figure may rest on the rows whose patients have these numbers."""
    return int(np.count_nonzero(np.bincount(patients))) >= FEWEST_PATIENTS


def _knots(column: np.ndarray, patients: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each is the mean of neighbouring values. The ends go on at a z-score's slope."""
    from scipy.special import ndtri

    order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
    values = column[order]
    if not (bins := _bins(values, patients[order])):
        return np.zeros(1), np.zeros(1)
    at = np.array([values[start:stop].mean() for start, stop in bins])
    # The mean and spread are those of the middle, unless the middle never varies.
    low, high = values[[len(values) // 50, -1 - len(values) // 50]]
    middle = values.clip(low, high) if high > low else values
    spread = max(middle.std(), 1e-12)
    standard = ((at - middle.mean()) / spread).clip(-_LARGEST_Z, _LARGEST_Z)
    scores = (ndtri(np.mean(bins, axis=1) / len(values)) + standard) / 2
    least, most = min(scores[0], -_OUTERMOST_SCORE), max(scores[-1], _OUTERMOST_SCORE)
    first, last = at[0] + (least - scores[0]) * spread, at[-1] + (most - scores[-1]) * spread
    return np.maximum.accumulate(np.r_[first, at, last]), np.r_[least, scores, most]


def _bins(values: np.ndarray, patients: np.ndarray) -> list[tuple[int, int]]:
    """Spans of the sorted values, each of enough patients. Equal values are never parted."""
    marks = values[(_CUTS * len(values)).astype(int)] if len(values) else values
    edges = [np.searchsorted(values, marks), np.searchsorted(values, marks, "right")]
    bins, start = [], 0
    for cut, stop in pairwise(np.unique(np.r_[0, *edges, len(values)]).tolist()):
        # A few odd values are passed over: in one mean with many equal ones, they would show.
        if values[cut] == values[stop - 1] and enough_patients(patients[cut:stop]):
            start = cut
        if enough_patients(patients[start:stop]):
            bins.append((start, stop))
            start = stop
    return bins

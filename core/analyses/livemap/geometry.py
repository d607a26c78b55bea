"""The Mahalanobis distance to a reference, over whichever features were measured."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

SOFTENING = 3.0
"""Deviations count in full up to about this many SD, and logarithmically beyond."""
_CATCHING_UP = 2.0
"""The slope just past a usual range. Above 1, it meets the plain gap with no jump at the edge."""
_ROWS_AT_ONCE = 1024
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class Geometry:
    centre: np.ndarray
    spread: np.ndarray
    correlation: np.ndarray
    harmful: np.ndarray
    usual: np.ndarray
    """Two rows: the ends of the range that is no deviation. It holds the centre."""

    def __post_init__(self) -> None:
        size = len(self.centre)
        parts = self.centre, self.spread, self.harmful, self.correlation, self.usual
        if [part.shape for part in parts] != [*[(size,)] * 3, (size, size), (2, size)]:
            raise ValueError("the parts of the geometry differ in size")
        if not (np.isfinite(self.centre).all() and (self.spread > 0).all()):
            raise ValueError("a feature has no centre or no spread")
        # `terms` needs the more rounds, the nearer this is to zero.
        if not np.linalg.eigvalsh(self.correlation)[0] > _TOLERANCE:
            raise ValueError("the correlations are impossible")

    @classmethod
    def fit(
        cls,
        states: np.ndarray,
        patients: np.ndarray,
        least_spread: np.ndarray,
        harmful: np.ndarray,
        shrinkage: float,
        usual: np.ndarray,
    ) -> Geometry:
        """From reference states with NaN where not measured. Each patient weighs one.

        `usual` holds the clinical ranges, with NaN for a feature that has none.
        """
        weight = np.isfinite(states) * patient_weights(patients)[:, None]
        weight /= np.maximum(weight.sum(axis=0), 1e-12)
        centre = np.nansum(states * weight, axis=0)
        spread = np.sqrt(np.nansum((states - centre) ** 2 * weight, axis=0))
        spread = np.maximum(spread, least_spread)
        # Gaps count as zeros, which keeps the matrix positive and damps pairs seldom seen together.
        scaled = np.nan_to_num(soften((states - centre) / spread)) * np.sqrt(weight)
        size = states.shape[1]
        shrinkage = max(shrinkage, size / (size + len(np.unique(patients))))
        correlation = (1 - shrinkage) * (scaled.T @ scaled)
        np.fill_diagonal(correlation, 1)
        usual = np.array([np.fmin(usual[0], centre), np.fmax(usual[1], centre)])
        return cls(centre, spread, correlation, harmful, usual)

    def deviations(self, states: np.ndarray) -> np.ndarray:
        """In softened SD of the reference. A usual or a better value is no deviation."""
        gaps = states - self.centre
        for at in np.flatnonzero(np.ptp(self.usual, axis=0)):
            # Past the usual range it grows faster, until it is the whole gap to the centre.
            most = _CATCHING_UP * np.abs(states[:, at] - states[:, at].clip(*self.usual[:, at]))
            gaps[:, at] = gaps[:, at].clip(-most, most)
        deviation = soften(gaps / self.spread)
        deviation[deviation * self.harmful < 0] = 0
        return deviation

    def changes(self, states: np.ndarray, earlier: np.ndarray) -> np.ndarray:
        return soften((states - earlier) / self.spread)

    def terms(self, deviations: np.ndarray) -> np.ndarray:
        """Each feature's term of the squared distance, divided by the number of features measured.

        It is the distance of the nearest state that deviates at least as much in every feature.
        The plain distance can fall when a value worsens as another had led one to expect; this one
        cannot. A feature that is missing sets no bound, which marginalises it out.
        """
        least, most = np.linalg.eigvalsh(self.correlation)[[0, -1]]
        # Projected gradient ascent on the dual. The count of rounds depends on no row, so that a
        # stay's distance is the same in any company.
        step, rate = 2 / (least + most), max((most - least) / (most + least), _TOLERANCE)
        rounds = math.ceil(math.log(_TOLERANCE, rate))
        carried = np.eye(len(self.centre)) - step * self.correlation
        measured = np.isfinite(deviations)
        terms = np.ascontiguousarray(np.where(measured, deviations, 0))
        for first in range(0, len(terms), _ROWS_AT_ONCE):
            rows = terms[first : first + _ROWS_AT_ONCE]
            weights = pull = step * rows
            for _ in range(rounds):
                weights = weights @ carried
                weights += pull
                weights *= weights * rows > 0
            rows *= weights
        return np.abs(terms) / np.maximum(measured.sum(axis=1, keepdims=True), 1)

    def length(self, deviations: np.ndarray) -> np.ndarray:
        return np.sqrt(self.terms(deviations).sum(axis=1))


def soften(deviation: np.ndarray) -> np.ndarray:
    return SOFTENING * np.arcsinh(deviation / SOFTENING)


def patient_weights(patients: np.ndarray) -> np.ndarray:
    """For rows with these patient numbers: weights that sum to one for each patient."""
    return 1 / np.bincount(patients)[patients]

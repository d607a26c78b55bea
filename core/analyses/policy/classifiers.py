"""The paper's support vector machines and the boosted models, for death and length of stay."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ...features.scaling import Scaler, varying_columns
from ...stats.calibration import Calibration
from ...stats.logistic import sigmoid
from ...stats.ranking import enough_of_each

if TYPE_CHECKING:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
    from sklearn.svm import SVC

FEWEST_OF_A_CLASS = 10
MOST_SVM_STAYS = 4000
"""A support vector machine's cost grows with the square of its stays."""
_CALIBRATION_EVERY = 5
_MISSING_FLAG = np.float32(0.3)
"""In SDs: small, so that which tests were ordered does not outweigh what they showed."""
_LANDMARKS = 1200
_GAMMA = 0.7
"""The kernel's, over the total variance: a little wider than an SVC's default of 1."""
_DAYS_THAT_MATTER = (2, 25)
"""Stays are clipped to this, since differences far from the thresholds only add noise."""
_TREES = {
    "max_iter": 200,
    "learning_rate": 0.05,
    "max_leaf_nodes": 10,
    "min_samples_leaf": 25,
    "max_features": 0.1,
    "max_bins": 32,
    "l2_regularization": 20,
    "early_stopping": False,
}


def learnable(outcome: np.ndarray) -> bool:
    return enough_of_each(outcome, FEWEST_OF_A_CLASS)


def _kernel_inputs(scaler: Scaler, values: np.ndarray) -> np.ndarray:
    """Scaled values, then a flag for each that is missing, since the scaler fills it in."""
    return np.c_[scaler(values), np.isnan(values[:, scaler.columns]) * _MISSING_FLAG]


@dataclass(frozen=True, eq=False)
class CalibratedSvm:
    """An RBF support vector machine, calibrated on a fifth of the stays that it never saw."""

    scaler: Scaler
    svm: SVC
    calibration: Calibration

    @classmethod
    def fit(cls, values: np.ndarray, outcome: np.ndarray) -> CalibratedSvm | None:
        from sklearn.svm import SVC

        rows = np.flatnonzero(np.isfinite(outcome))[:MOST_SVM_STAYS]
        if not learnable(outcome[rows]) or not len((scaler := Scaler.robust(values[rows])).columns):
            return None
        spared = rows[np.argsort(outcome[rows], kind="stable")][::_CALIBRATION_EVERY]
        rows = np.setdiff1d(rows, spared)
        svm = SVC(class_weight="balanced").fit(_kernel_inputs(scaler, values[rows]), outcome[rows])
        scores = svm.decision_function(_kernel_inputs(scaler, values[spared]))
        return cls(scaler, svm, Calibration.fit(scores, outcome[spared]))

    def score(self, values: np.ndarray) -> np.ndarray:
        return self.svm.decision_function(_kernel_inputs(self.scaler, values))

    def probability(self, values: np.ndarray) -> np.ndarray:
        return sigmoid(self.calibration.log_odds(self.score(values)))


@dataclass(frozen=True, eq=False)
class BoostedDeath:
    columns: np.ndarray
    trees: HistGradientBoostingClassifier

    @classmethod
    def fit(cls, values: np.ndarray, died: np.ndarray, seed: int) -> BoostedDeath | None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        values, died = values[np.isfinite(died)], died[np.isfinite(died)]
        if not learnable(died) or not len(columns := varying_columns(values)):
            return None
        trees = HistGradientBoostingClassifier(**_TREES, random_state=seed)
        return cls(columns, trees.fit(values[:, columns], died))

    def probability(self, values: np.ndarray) -> np.ndarray:
        return self.trees.predict_proba(values[:, self.columns])[:, 1]


@dataclass(frozen=True, eq=False)
class BoostedStay:
    """Boosted trees for the log of the stay's days, averaged with a kernel ridge regression.

    One regression learns more than a classifier for each threshold would, and the kernel adds
    the smooth effects that trees fit poorly: about 0.008 of AUROC for stays over 8 and 12 days.
    """

    scaler: Scaler
    trees: HistGradientBoostingRegressor
    ridge: NystroemRidge
    days: np.ndarray

    @classmethod
    def fit(cls, values: np.ndarray, days: np.ndarray, seed: int) -> BoostedStay | None:
        from sklearn.ensemble import HistGradientBoostingRegressor

        values, days = values[np.isfinite(days)], days[np.isfinite(days)]
        if len(days) < 2 * FEWEST_OF_A_CLASS or not len((scaler := Scaler.robust(values)).columns):
            return None
        target, scaled = np.log(days.clip(*_DAYS_THAT_MATTER)), _kernel_inputs(scaler, values)
        trees = HistGradientBoostingRegressor(**_TREES, random_state=seed)
        trees.fit(values[:, scaler.columns], target)
        return cls(scaler, trees, NystroemRidge.fit(scaled, target), days)

    def score(self, values: np.ndarray) -> np.ndarray:
        smooth = self.ridge.predict(_kernel_inputs(self.scaler, values))
        return (self.trees.predict(values[:, self.scaler.columns]) + smooth) / 2

    def calibration(self, threshold: float) -> Calibration | None:
        longer = (self.days > threshold) * 1.0
        return Calibration.fit(self.ridge.leave_one_out, longer) if learnable(longer) else None


@dataclass(frozen=True, eq=False)
class NystroemRidge:
    """RBF kernel ridge regression on a subset of landmark rows (Williams and Seeger, 2001)."""

    landmarks: np.ndarray
    gamma: float
    weights: np.ndarray
    intercept: float
    leave_one_out: np.ndarray
    """The prediction for each training row without it, which calibrates the chances."""

    @classmethod
    def fit(cls, values: np.ndarray, target: np.ndarray) -> NystroemRidge:
        """The rows must come in random order, since the first are the landmarks."""
        from scipy.linalg import cho_solve, cholesky, solve_triangular

        landmarks, gamma = values[:_LANDMARKS], _GAMMA / max(values.var(axis=0).sum(), 1e-6)
        near, level = _rbf(values, landmarks, gamma), target.mean()
        penalty = _rbf(landmarks, landmarks, gamma) + 1e-6 * np.eye(len(landmarks))
        root = cholesky(near.T @ near + penalty, lower=True)
        weights = cho_solve((root, True), near.T @ (target - level))
        leverage = (solve_triangular(root, near.T, lower=True) ** 2).sum(axis=0)
        leave_one_out = target - (target - level - near @ weights) / (1 - leverage)
        return cls(landmarks, gamma, weights, level, leave_one_out)

    def predict(self, values: np.ndarray) -> np.ndarray:
        return _rbf(values, self.landmarks, self.gamma) @ self.weights + self.intercept


def _rbf(values: np.ndarray, landmarks: np.ndarray, gamma: float) -> np.ndarray:
    from sklearn.metrics.pairwise import rbf_kernel

    return rbf_kernel(values.astype(float), landmarks.astype(float), gamma)

"""The paper's support vector machines and the boosted models, for death and length of stay.

An exact kernel would keep training rows, so both kernels are approximated by features.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...features.scaling import Scaler
from ...stats.boosted_trees import BoostedTrees
from ...stats.calibration import Calibration
from ...stats.ranking import enough_of_each

FEWEST_OF_A_CLASS = 10
MOST_SVM_STAYS = 4000
_WAVES = 500
_SVM = {"loss": "hinge", "class_weight": "balanced", "tol": 0.01, "max_iter": 100_000}
_CALIBRATION_EVERY = 5
_MISSING_FLAG = np.float32(0.3)
"""In SDs: small, so that which tests were ordered does not outweigh what they showed."""
_GRID = 16
"""Steps to an SD. Trees split on this grid, since they would else split at a patient's value."""
_GAMMA = 0.7
"""The kernel's, over the total variance: a little wider than an SVC's default of 1."""
_PENALTY = 0.5
_MOST_AXES, _STAYS_AN_AXIS = 32, 50
"""With more axes for its stays, one of them would point at a single patient."""
_DAYS_THAT_MATTER = (2, 25)
"""Stays are clipped to this, since differences far from the thresholds only add noise."""
_TREES = {
    "max_iter": 200,
    "learning_rate": 0.05,
    "max_leaf_nodes": 10,
    "max_depth": 6,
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


def _tree_inputs(scaler: Scaler, values: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(values[:, scaler.columns]), np.nan, np.rint(scaler(values) * _GRID))


def _waves(inputs: np.ndarray, frequencies: np.ndarray) -> np.ndarray:
    """Random Fourier features, whose products are near the RBF kernel (Rahimi and Recht, 2007)."""
    angles = inputs.astype(float) @ frequencies
    return np.c_[np.cos(angles), np.sin(angles)] / np.sqrt(frequencies.shape[1])


@dataclass(frozen=True, eq=False)
class CalibratedSvm:
    """An RBF support vector machine, calibrated on a fifth of the stays that it never saw."""

    scaler: Scaler
    frequencies: np.ndarray
    weights: np.ndarray
    intercept: float
    calibration: Calibration

    @classmethod
    def fit(cls, values: np.ndarray, outcome: np.ndarray, seed: int) -> CalibratedSvm | None:
        from sklearn.svm import LinearSVC

        rows = np.flatnonzero(np.isfinite(outcome))[:MOST_SVM_STAYS]
        if not learnable(outcome[rows]) or not len((scaler := Scaler.robust(values[rows])).columns):
            return None
        spared = rows[np.argsort(outcome[rows], kind="stable")][::_CALIBRATION_EVERY]
        rows, inputs = np.setdiff1d(rows, spared), _kernel_inputs(scaler, values)
        gamma = 1 / max(inputs.shape[1] * inputs[rows].var(), 1e-6)  # an SVC's default
        shape = inputs.shape[1], _WAVES // 2
        frequencies = np.random.default_rng(seed).normal(0, np.sqrt(2 * gamma), shape)
        svm = LinearSVC(**_SVM, random_state=seed)
        (weights,) = svm.fit(_waves(inputs[rows], frequencies), outcome[rows]).coef_
        scores = _waves(inputs[spared], frequencies) @ weights + svm.intercept_
        calibration = Calibration.fit(scores, outcome[spared])
        return cls(scaler, frequencies, weights, svm.intercept_.item(), calibration)

    def score(self, values: np.ndarray) -> np.ndarray:
        waves = _waves(_kernel_inputs(self.scaler, values), self.frequencies)
        return waves @ self.weights + self.intercept


@dataclass(frozen=True, eq=False)
class BoostedDeath:
    scaler: Scaler
    trees: BoostedTrees

    @classmethod
    def fit(cls, values: np.ndarray, died: np.ndarray, seed: int) -> BoostedDeath | None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        values, died = values[np.isfinite(died)], died[np.isfinite(died)]
        if not learnable(died) or not len((scaler := Scaler.robust(values)).columns):
            return None
        trees = HistGradientBoostingClassifier(**_TREES, random_state=seed)
        return cls(scaler, BoostedTrees.of(trees.fit(_tree_inputs(scaler, values), died)))

    def log_odds(self, values: np.ndarray) -> np.ndarray:
        return self.trees(_tree_inputs(self.scaler, values))


@dataclass(frozen=True, eq=False)
class BoostedStay:
    """Boosted trees for the log of the stay's days, averaged with a kernel ridge regression.

    One regression learns more than a classifier for each threshold would, and the kernel adds
    the smooth effects that trees fit poorly.
    """

    scaler: Scaler
    trees: BoostedTrees
    ridge: KernelRidge
    longer_than: dict[int, Calibration]
    """By days, from the score to log odds. Days that too few passed, or did not, are missing."""

    @classmethod
    def fit(
        cls, values: np.ndarray, days: np.ndarray, thresholds: Iterable[int], seed: int
    ) -> BoostedStay | None:
        from sklearn.ensemble import HistGradientBoostingRegressor

        values, days = values[np.isfinite(days)], days[np.isfinite(days)]
        longer = {over: (days > over) * 1.0 for over in thresholds if learnable(days > over)}
        if not longer or not len((scaler := Scaler.robust(values)).columns):
            return None
        target = np.log(days.clip(*_DAYS_THAT_MATTER))
        trees = HistGradientBoostingRegressor(**_TREES, random_state=seed)
        trees.fit(_tree_inputs(scaler, values), target)
        ridge, unseen = KernelRidge.fit(_kernel_inputs(scaler, values), target)
        lines = {over: Calibration.fit(unseen, outcome) for over, outcome in longer.items()}
        return cls(scaler, BoostedTrees.of(trees), ridge, lines)

    def score(self, values: np.ndarray) -> np.ndarray:
        smooth = self.ridge(_kernel_inputs(self.scaler, values))
        return (self.trees(_tree_inputs(self.scaler, values)) + smooth) / 2


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """Ridge regression with an RBF kernel so wide that its first Taylor terms stand for it."""

    gamma: float
    axes: np.ndarray
    """The principal axes, by (input, axis), along which the terms of second order are kept."""
    weights: np.ndarray
    intercept: float

    @classmethod
    def fit(cls, inputs: np.ndarray, target: np.ndarray) -> tuple[KernelRidge, np.ndarray]:
        """With the prediction for each row from all the others."""
        gamma, level = _GAMMA / max(float(inputs.var(axis=0).sum()), 1e-6), float(target.mean())
        _, every_axis = np.linalg.eigh(np.cov(inputs.T))
        axes = every_axis[:, ::-1][:, : min(_MOST_AXES, len(inputs) // _STAYS_AN_AXIS)].copy()
        terms = _taylor_terms(inputs, gamma, axes)
        influence = np.linalg.solve(terms.T @ terms + _PENALTY * np.eye(terms.shape[1]), terms.T)
        weights, leverage = influence @ (target - level), np.einsum("ij,ji->i", terms, influence)
        unseen = target - (target - level - terms @ weights) / (1 - leverage)
        return cls(gamma, axes, weights, level), unseen

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        return _taylor_terms(inputs, self.gamma, self.axes) @ self.weights + self.intercept


def _taylor_terms(inputs: np.ndarray, gamma: float, axes: np.ndarray) -> np.ndarray:
    linear = np.sqrt(2 * gamma) * inputs.astype(float)
    along, (one, other) = linear @ axes, np.triu_indices(axes.shape[1])
    products = along[:, one] * along[:, other] / np.sqrt(1 + (one == other))
    terms = np.c_[np.ones(len(inputs)), linear, products]
    return terms * np.exp(-np.square(linear).sum(axis=1, keepdims=True) / 2)

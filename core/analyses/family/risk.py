"""The risk axis, and the expected SOFA change: models on all features, fitted once a fold."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...progress import Progress, quiet
from ...stats.calibration import Calibration
from ...stats.logistic import ridge_logistic, sigmoid
from ...stats.splits import FOLDS
from ..settings import SEEDS
from .cross_fitting import fold_shares
from .network import Network
from .trees import Trees, rows_to_learn_from

DEATHS_FOR_ENSEMBLE = 60
"""With fewer, trees and the network only add noise to the additive model."""
_LATE_HOUR = 24
_DEATH_DAYS = (10, 30, 90, 365)
_LONG_STAY_DAYS = 14
"""The usual mark of chronic critical illness."""
_SEVERITY_SHARE = 0.38
"""On the Lund samples a third and a half cross-validate alike, 0.02 of AUROC above none."""
_SEVERE_POINTS = 10
"""Of SOFA. More counts no further, so that a few extreme samples do not lead the fit."""


@dataclass(frozen=True, eq=False)
class Inputs:
    """What the models see of some rows."""

    scores: np.ndarray
    """Scaled features, NaN where missing."""
    design: np.ndarray
    """The same with gaps filled, then missing indicators, then hinges for U-shaped risks."""
    straight: int
    """How many columns of the design come before the hinges."""
    hours: np.ndarray
    patients: np.ndarray
    folds: np.ndarray


@dataclass(frozen=True, eq=False)
class Additive:
    """Ridge logistic models for early and late hours, blended by the hour."""

    slopes: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(cls, inputs: Inputs, target: np.ndarray, penalty: float) -> Additive:
        rows = np.flatnonzero(np.isfinite(target))
        # Each period also learns a little from the other, in case it has few rows of its own.
        periods = _periods(inputs.hours[rows]) + 0.03
        weights = (inputs.folds[rows, None] != np.arange(FOLDS))[:, None] * periods[:, :, None]
        design = inputs.design[rows].astype("float32")
        fits = weights.reshape(len(rows), -1)
        return cls(*ridge_logistic(design, target[rows], penalty, fits, tolerance=1e-5))

    def log_odds(self, inputs: Inputs) -> np.ndarray:
        each = (inputs.design @ self.slopes + self.intercepts).reshape(-1, 2, FOLDS)
        return np.einsum("rpf,rp,rf->r", each, _periods(inputs.hours), fold_shares(inputs.folds))


@dataclass(frozen=True, eq=False)
class Risk:
    """The calibrated mean of its models' scores, each divided by its spread."""

    additive: Additive
    trees: tuple[Trees, ...] = ()
    networks: tuple[Network, ...] = ()
    spreads: tuple[float, ...] = (1.0,)
    calibration: Calibration | None = None

    @classmethod
    def fit(
        cls,
        inputs: Inputs,
        target: np.ndarray,
        died: np.ndarray,
        penalty: float,
        ensemble: bool,
        seed: int,
        progress: Progress = quiet,
    ) -> Risk:
        """Learns the graded `target`, and is then calibrated on `died`."""
        known = np.isfinite(died)
        trees, networks = [], []
        for fold in range(FOLDS if ensemble else 0):
            progress(fold / FOLDS, f"Learning the risk axis, fold {fold + 1} of {FOLDS}")
            rows = np.flatnonzero(known & (inputs.folds != fold))
            own_seed = (seed + fold) % SEEDS
            drawn = rows[rows_to_learn_from(inputs.patients[rows], inputs.hours[rows], own_seed)]
            trees.append(Trees.fit(inputs.scores[drawn], target[drawn], own_seed))
            straight = inputs.design[rows, : inputs.straight]
            networks.append(Network.fit(straight, target[rows], own_seed))
        additive = Additive.fit(inputs, np.where(known, target, np.nan), penalty)
        risk = cls(additive, tuple(trees), tuple(networks))
        scores = risk._base_scores(inputs)[known]
        spreads = np.maximum(scores.std(axis=0), 1e-6)
        line = Calibration.fit((scores / spreads).mean(axis=1), died[known])
        return replace(risk, spreads=tuple(spreads.tolist()), calibration=line)

    def log_odds(self, inputs: Inputs) -> np.ndarray:
        assert self.calibration
        return self.calibration.log_odds((self._base_scores(inputs) / self.spreads).mean(axis=1))

    def _base_scores(self, inputs: Inputs) -> np.ndarray:
        scores = np.zeros((len(inputs.folds), 3 if self.trees else 1))
        scores[:, 0] = self.additive.log_odds(inputs)
        if not self.trees:
            return scores
        straight = inputs.design[:, : inputs.straight]
        for share, trees, network in zip(
            fold_shares(inputs.folds).T, self.trees, self.networks, strict=True
        ):
            rows = slice(None) if share.all() else np.flatnonzero(share)
            if share.any():
                scores[rows, 1] += share[rows] * trees.log_rate(inputs.scores[rows])
                scores[rows, 2] += share[rows] * network.log_rate(straight[rows])
        return scores


@dataclass(frozen=True, eq=False)
class ExpectedChange:
    """The SOFA change, learnt as a share of its usual range so that it stays within it."""

    additive: Additive
    low: float
    high: float

    @classmethod
    def fit(cls, inputs: Inputs, change: np.ndarray, penalty: float) -> ExpectedChange:
        low, high = np.nanmean(change) + np.array([-1, 1]) * (3 * np.nanstd(change) + 0.5)
        return cls(
            Additive.fit(inputs, ((change - low) / (high - low)).clip(0, 1), penalty), low, high
        )

    def points(self, inputs: Inputs) -> np.ndarray:
        return self.low + (self.high - self.low) * sigmoid(self.additive.log_odds(inputs))


def graded_target(outcomes: pd.DataFrame, labels: pd.DataFrame, samples: bool) -> np.ndarray:
    """Death from 0 to 1, graded by how soon it came and how ill the survivors were.

    Deaths are few, and near misses show the same signs, so this ranks deaths better than learning
    from deaths alone. The parts weigh the same, since unequal weights cross-validate no better:
    a fifth for death by the horizon, and a fifth for death by each of four days. A survivor's long
    stay adds a fifth. A sample's grade is blended with its SOFA.
    """
    died, death_day = outcomes.died.to_numpy(), np.where(outcomes.dead, outcomes.days, np.inf)
    signs = [died, *(death_day <= day for day in _DEATH_DAYS)]
    target = np.mean(signs, axis=0)
    if not samples:
        return target + (~died & (labels.stay_days > _LONG_STAY_DAYS).to_numpy()) / len(signs)
    organs = (
        labels.filter(regex="^sofa_(?!change)").select_dtypes("number").sum(axis=1, min_count=1)
    )
    points = labels.get("sofa_change", organs).fillna(organs)
    if not points.notna().any():
        return target
    severity = (points.fillna(points.mean()).to_numpy(float) / _SEVERE_POINTS).clip(0, 1)
    return (1 - _SEVERITY_SHARE) * target + _SEVERITY_SHARE * severity


def _periods(hours: np.ndarray) -> np.ndarray:
    late = np.clip(hours / _LATE_HOUR, 0, 1) ** 2
    return np.column_stack([1 - late, late])

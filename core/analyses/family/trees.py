"""Gradient-boosted trees for the risk axis."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ...features.case_mix import FEWEST_PATIENTS
from ...stats.boosted_trees import BoostedTrees

_MOST_ROWS = 11_000
_MOST_ROWS_A_PATIENT = 6
_MOST_COLUMNS = 140
_LEVELS_A_UNIT = 5
"""Scores are rounded to these, so that no threshold is a patient's own value."""
_MISSING = -99.0
"""Below every level."""


@dataclass(frozen=True, eq=False)
class Trees:
    columns: np.ndarray
    booster: BoostedTrees

    @classmethod
    def fit(cls, scores: np.ndarray, target: np.ndarray, seed: int) -> Trees:
        """From the rows that `rows_to_learn_from` drew, so that each leaf has enough patients."""
        from sklearn.ensemble import HistGradientBoostingRegressor

        columns = _screened_columns(scores, target, np.random.default_rng(seed))
        booster = HistGradientBoostingRegressor(
            loss="poisson",
            max_iter=int(np.clip(len(scores) / 35, 50, 150)),
            learning_rate=0.06,
            max_depth=4,
            min_samples_leaf=FEWEST_PATIENTS * _MOST_ROWS_A_PATIENT,
            max_features=0.2,
            max_bins=32,
            l2_regularization=10,
            early_stopping=False,
            random_state=seed,
        )
        # On a busy machine OpenMP's threads wait for each other far longer than such trees take.
        with threadpool_limits(1, "openmp"):
            return cls(columns, BoostedTrees.of(booster.fit(_levels(scores[:, columns]), target)))

    def log_rate(self, scores: np.ndarray) -> np.ndarray:
        return self.booster(_levels(scores[:, self.columns]))


def rows_to_learn_from(patients: np.ndarray, hours: np.ndarray, seed: int) -> np.ndarray:
    """Neighbouring early hours of a stay say much the same, so fewer of them are drawn."""
    chance = np.random.default_rng(seed).exponential(size=len(hours))
    order = np.argsort(chance / (1 + hours.clip(0, 48) / 10))
    turn = pd.Series(order).groupby(patients[order]).cumcount().to_numpy()
    return order[turn < _MOST_ROWS_A_PATIENT][:_MOST_ROWS]


def _screened_columns(
    scores: np.ndarray, target: np.ndarray, generator: np.random.Generator
) -> np.ndarray:
    """Columns that go with the target, straight or U-shaped. Chance makes the folds differ."""
    filled, centred = np.nan_to_num(scores), target - target.mean()
    strength = sum(
        (centred @ form / (form.std(axis=0) + 1e-9)) ** 2 for form in (filled, np.abs(filled))
    )
    return np.sort(
        np.argsort(-strength * generator.exponential(size=scores.shape[1]))[:_MOST_COLUMNS]
    )


def _levels(scores: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(scores), _MISSING, np.rint(scores * _LEVELS_A_UNIT))

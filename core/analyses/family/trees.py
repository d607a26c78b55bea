"""Gradient-boosted trees for the risk axis."""

from __future__ import annotations

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from threadpoolctl import ThreadpoolController

if TYPE_CHECKING:
    from sklearn.ensemble import HistGradientBoostingRegressor

_MOST_ROWS = 11_000
_MOST_COLUMNS = 140
_MISSING = -9.0
"""Below every scaled value."""


@dataclass(frozen=True, eq=False)
class Trees:
    columns: np.ndarray
    booster: HistGradientBoostingRegressor

    @classmethod
    def fit(cls, scores: np.ndarray, target: np.ndarray, hours: np.ndarray, seed: int) -> Trees:
        from sklearn.ensemble import HistGradientBoostingRegressor

        generator = np.random.default_rng(seed)
        # Neighbouring early hours of a stay say much the same, so fewer of them are drawn.
        priority = generator.exponential(size=len(hours)) / (1 + hours.clip(0, 48) / 10)
        rows = np.argsort(priority)[:_MOST_ROWS]
        columns = _screened_columns(scores[rows], target[rows], generator)
        booster = HistGradientBoostingRegressor(
            loss="poisson",
            max_iter=int(np.clip(len(rows) / 70, 50, 150)),
            learning_rate=0.06,
            max_depth=4,
            min_samples_leaf=40,
            max_features=0.2,
            max_bins=32,
            l2_regularization=10,
            early_stopping=False,
            random_state=seed,
        )
        with _one_thread():
            return cls(columns, booster.fit(_marked(scores[np.ix_(rows, columns)]), target[rows]))

    def log_rate(self, scores: np.ndarray) -> np.ndarray:
        with _one_thread():
            return np.log(self.booster.predict(_marked(scores[:, self.columns])))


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


def _marked(scores: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(np.where(np.isnan(scores), _MISSING, scores))


def _one_thread() -> AbstractContextManager:
    """On a busy machine OpenMP's threads wait for each other far longer than such trees take."""
    return _thread_pools().limit(limits=1, user_api="openmp")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()

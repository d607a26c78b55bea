"""The mean absolute error of predicting SOFA from subsets of features, on rows held out."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from ....stats.splits import Fold

Fitness = Callable[[np.ndarray], np.ndarray]
"""From a row of column numbers for each individual to an error for each."""

RIDGE = 1.0
"""Keeps the equations solvable when two features are copies of each other."""
TREES = 30
_CELLS_AT_ONCE = 1 << 18


class LinearFitness:
    """Ridge regression for a whole population, from each fold's cross-products."""

    def __init__(self, values: np.ndarray, target: np.ndarray, folds: Sequence[Fold]) -> None:
        self._width = values.shape[1]
        products, moments, self._held = [], [], []
        for fold in folds:
            centre, level = values[fold.train].mean(axis=0), target[fold.train].mean()
            centred = values[fold.train] - centre
            products.append((centred.T @ centred + RIDGE * np.eye(self._width)).ravel())
            moments.append(centred.T @ (target[fold.train] - level))
            held = np.ascontiguousarray((values[fold.test] - centre).T, "float32")
            self._held.append((held, (target[fold.test] - level).astype("float32")))
        self._products, self._moments = np.array(products), np.array(moments)

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        step = max(1, _CELLS_AT_ONCE // subsets.shape[1] ** 2)
        parts = [self._errors(subsets[at : at + step]) for at in range(0, len(subsets), step)]
        return np.concatenate(parts)

    def _errors(self, subsets: np.ndarray) -> np.ndarray:
        cells = subsets[:, :, None] * self._width + subsets[:, None, :]
        solved = np.linalg.solve(
            self._products.take(cells, axis=1), self._moments.take(subsets, axis=1)[..., None]
        )
        used = np.bincount(subsets.ravel(), minlength=self._width) > 0
        place = (np.cumsum(used) - 1)[subsets]
        weights = np.zeros((len(self._held), len(subsets), used.sum()), "float32")
        weights[:, np.arange(len(subsets))[:, None], place] = solved[..., 0]
        total = np.zeros(len(subsets))
        for weight, (values, target) in zip(weights, self._held, strict=True):
            total += np.abs(weight @ values[used] - target).mean(axis=1)
        return total / len(self._held)


class ForestFitness:
    """A random forest for each individual and fold: thousands of times slower."""

    def __init__(self, values: np.ndarray, target: np.ndarray, folds: Sequence[Fold]) -> None:
        self._values, self._target, self._folds = values, target, folds

    def __call__(self, subsets: np.ndarray) -> np.ndarray:
        return np.array([self._error(self._values[:, subset]) for subset in subsets])

    def _error(self, values: np.ndarray) -> float:
        errors = [
            np.abs(residuals("forest", values, self._target, fold.train, fold.test)).mean()
            for fold in self._folds
        ]
        return float(np.mean(errors))


def residuals(
    estimator: str, values: np.ndarray, target: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Of the rows `test`, by an estimator fitted on the rows `train`."""
    from sklearn.ensemble import RandomForestRegressor
    from sklearn.linear_model import Ridge

    forest = RandomForestRegressor(
        TREES, max_features=1 / 3, min_samples_leaf=3, max_samples=0.6, random_state=0
    )
    model = Ridge(RIDGE) if estimator == "linear" else forest
    return model.fit(values[train], target[train]).predict(values[test]) - target[test]

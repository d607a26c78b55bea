"""The paper's nine rivals, given the same inputs and the same target as the ensemble."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING

import numpy as np

from ...progress import Progress

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


def rival_predictions(
    inputs: np.ndarray, change: np.ndarray, new_inputs: np.ndarray, seed: int, progress: Progress
) -> dict[str, np.ndarray]:
    """Each rival's predicted change. The classifiers give the mean over their classes."""
    from sklearn.base import is_classifier
    from sklearn.exceptions import ConvergenceWarning

    inputs, new_inputs = inputs.astype("float32"), new_inputs.astype("float32")
    rivals, predictions = _rivals(seed), {}
    for number, (name, rival) in enumerate(rivals.items()):
        progress(number / len(rivals), f"Rival: {name.lower()}")
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            if not is_classifier(rival):
                predictions[name] = rival.fit(inputs, change).predict(new_inputs)
            elif np.ptp(change) == 0:
                predictions[name] = np.full(len(new_inputs), change[0])
            else:
                rival.fit(inputs, change.round().astype(int))
                predictions[name] = rival.predict_proba(new_inputs) @ rival.classes_
    voters = ("Logistic regression", "Decision tree", "Linear regression")
    predictions["Soft voting"] = np.mean([predictions[name] for name in voters], axis=0)
    return predictions


def _rivals(seed: int) -> dict[str, BaseEstimator]:
    """The paper gives no settings. Trees are pruned, since unpruned ones lose to anything."""
    from sklearn.ensemble import AdaBoostRegressor, GradientBoostingRegressor, RandomForestRegressor
    from sklearn.linear_model import LinearRegression, LogisticRegression
    from sklearn.neural_network import MLPRegressor
    from sklearn.tree import DecisionTreeRegressor

    perceptron = MLPRegressor(
        hidden_layer_sizes=(32,),
        alpha=2.0,
        learning_rate_init=0.003,
        early_stopping=True,
        n_iter_no_change=2,
        max_iter=15,
        random_state=seed,
    )
    return {
        "Logistic regression": LogisticRegression(C=0.1, max_iter=50),
        "Linear regression": LinearRegression(),
        "Decision tree": DecisionTreeRegressor(min_samples_leaf=100, random_state=seed),
        "One perceptron": perceptron,
        "Random forest": RandomForestRegressor(
            40, min_samples_leaf=15, max_features=0.2, max_samples=0.4, random_state=seed
        ),
        "AdaBoost of 5 linear regressions": AdaBoostRegressor(
            LinearRegression(), n_estimators=5, random_state=seed
        ),
        "Gradient boosting": GradientBoostingRegressor(
            subsample=0.3, max_features=0.2, min_samples_leaf=20, random_state=seed
        ),
        "AdaBoost of 3 perceptrons": AdaBoostRegressor(
            perceptron, n_estimators=3, random_state=seed
        ),
    }

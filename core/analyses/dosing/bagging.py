"""Training: each perceptron sees a bootstrap sample of patients, and is judged on the others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ...progress import Progress, quiet
from .ensemble import Ensemble

if TYPE_CHECKING:
    from sklearn.neural_network import MLPRegressor

MEMBERS = 5
HIDDEN_UNITS = 48
_RIDGE_PENALTY = 800.0
_WEIGHT_DECAY = 0.5
_BATCH = 256
_ROWS_A_CHECK = 8000
_MOST_CHECKS = 60
_PATIENCE = 6
_RATE = 0.002


@dataclass(frozen=True, eq=False)
class Bagged:
    ensemble: Ensemble
    out_of_bag: np.ndarray
    """Each row's prediction by the members that never saw its patient."""


def bag(
    inputs: np.ndarray,
    targets: np.ndarray,
    patients: np.ndarray,
    seed: int,
    progress: Progress = quiet,
) -> Bagged:
    """`targets` has a column for each output."""
    random = np.random.default_rng(seed)
    patient, distinct = pd.factorize(patients, sort=True)
    group = random.permutation(len(distinct)) % MEMBERS
    scale = np.maximum(targets.std(axis=0), 1e-6)
    arrays, unseen = [], []
    for member in range(MEMBERS):
        progress(member / MEMBERS, f"Training perceptron {member + 1} of {MEMBERS}")
        # Each member leaves out its own fifth, so that no patient is seen by all five.
        pool = np.flatnonzero(group != member)
        draws = np.bincount(random.choice(pool, len(distinct)), minlength=len(distinct))[patient]
        rows, held_out = np.repeat(np.arange(len(patient)), draws), np.flatnonzero(draws == 0)
        direct, bias = ridge(inputs[rows], targets[rows])
        rest = (targets - inputs @ direct - bias) / scale
        network = _perceptron(
            inputs.astype("float32"), rest.astype("float32"), rows, held_out, random
        )
        (hidden, output), (hidden_bias, output_bias) = network.coefs_, network.intercepts_
        arrays.append((hidden, hidden_bias, output * scale, direct, bias + output_bias * scale))
        unseen.append(draws == 0)
    ensemble = Ensemble(*(np.array(layer, float) for layer in zip(*arrays, strict=True)))
    weights = (np.array(unseen) / np.sum(unseen, axis=0))[:, :, None]
    return Bagged(ensemble, (ensemble.members(inputs) * weights).sum(axis=0))


def ridge(inputs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Weights by (input, output), and each output's intercept."""
    from sklearn.linear_model import Ridge

    fitted = Ridge(_RIDGE_PENALTY).fit(inputs, targets)
    return np.atleast_2d(fitted.coef_).T, np.atleast_1d(fitted.intercept_)


def _perceptron(
    inputs: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    held_out: np.ndarray,
    random: np.random.Generator,
) -> MLPRegressor:
    """Stops early by held-out patients; scikit-learn's own rule would split a patient's rows."""
    from sklearn.neural_network import MLPRegressor

    network = MLPRegressor(
        hidden_layer_sizes=(HIDDEN_UNITS,),
        alpha=_WEIGHT_DECAY,
        batch_size=_BATCH,
        learning_rate_init=_RATE,
        shuffle=False,
        random_state=int(random.integers(2**31)),
    )
    wanted = targets[:, 0] if targets.shape[1] == 1 else targets
    held_out = random.permutation(held_out)[:_ROWS_A_CHECK]
    judged, truth = inputs[held_out], wanted[held_out]

    def learn(count: int) -> None:
        sample = random.choice(rows, count)
        network.partial_fit(inputs[sample], wanted[sample])

    learn(_BATCH)
    # From a silent output the member starts as its linear path, and only ever improves on it.
    network.coefs_[-1][:], network.intercepts_[-1][:] = 0, 0
    least, waited = np.inf, 0
    for _ in range(_MOST_CHECKS):
        error = np.mean((network.predict(judged) - truth) ** 2)
        waited = 0 if error < least else waited + 1
        if not waited:
            least, best = (
                error,
                [[a.copy() for a in part] for part in (network.coefs_, network.intercepts_)],
            )
        elif waited == _PATIENCE:
            break
        learn(max(_BATCH, min(len(rows) // 2, _ROWS_A_CHECK)))
    network.coefs_, network.intercepts_ = best
    return network

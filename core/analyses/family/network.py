"""A multilayer perceptron with one hidden layer, for the risk axis."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_BATCH = 256


@dataclass(frozen=True, eq=False)
class Network:
    """The fitted weights alone: a prediction is two products, and needs no library."""

    weights: tuple[np.ndarray, ...]
    biases: tuple[np.ndarray, ...]

    @classmethod
    def fit(cls, values: np.ndarray, target: np.ndarray, seed: int) -> Network:
        """The Poisson loss takes a graded target, which a classifier would not."""
        from sklearn.neural_network import MLPRegressor

        generator = np.random.RandomState(seed)
        mlp = MLPRegressor(
            "poisson", (96,), alpha=1, batch_size=min(_BATCH, len(values)), random_state=generator
        )
        # About eight passes, stopped early on purpose: a stay's rows repeat its one outcome.
        steps = np.clip(len(values) / 35, 150, 1200)
        values, target = values.astype("float32"), target.astype("float32")
        for _ in range(int(steps * _BATCH / len(values)) + 1):
            mlp.partial_fit(values, target)
        return cls(tuple(mlp.coefs_), tuple(mlp.intercepts_))

    def log_rate(self, values: np.ndarray) -> np.ndarray:
        hidden = np.maximum(values @ self.weights[0] + self.biases[0], 0)
        return (hidden @ self.weights[1] + self.biases[1])[:, 0]

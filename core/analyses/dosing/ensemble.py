"""Five fitted perceptrons as plain arrays, so that using them needs no scikit-learn."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

_ROWS_AT_ONCE = 256  # few enough for the hidden sums to stay in the cache


@dataclass(frozen=True, eq=False)
class Ensemble:
    """The first axis is the member. Each has one hidden layer beside a direct linear path."""

    hidden_weights: np.ndarray
    hidden_bias: np.ndarray
    output_weights: np.ndarray
    direct_weights: np.ndarray
    output_bias: np.ndarray

    def members(self, inputs: np.ndarray) -> np.ndarray:
        """Predictions by (member, row, output)."""
        starts = range(0, max(len(inputs), 1), _ROWS_AT_ONCE)
        layers = (self._first_layer(inputs[at : at + _ROWS_AT_ONCE]) for at in starts)
        return np.concatenate([self._finish(*layer) for layer in layers], axis=1)

    def _first_layer(self, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hidden units' sums and the direct path, from the leading inputs that are given."""
        given = inputs.shape[1]
        hidden = inputs @ self.hidden_weights[:, :given] + self.hidden_bias[:, None]
        return hidden, inputs @ self.direct_weights[:, :given] + self.output_bias[:, None]

    def _finish(self, hidden: np.ndarray, direct: np.ndarray) -> np.ndarray:
        return np.maximum(hidden, 0, out=hidden) @ self.output_weights + direct

    def with_last_two(
        self, leading: np.ndarray, rows: np.ndarray, last_two: np.ndarray
    ) -> np.ndarray:
        """As `members`, for many values of the last two inputs on few `rows` of the others."""
        hidden, direct = self._first_layer(leading)
        parts = []
        for start in range(0, max(len(rows), 1), _ROWS_AT_ONCE):
            at, two = rows[start : start + _ROWS_AT_ONCE], last_two[start : start + _ROWS_AT_ONCE]
            sums = two @ self.hidden_weights[:, -2:]
            sums += hidden.take(at, axis=1)
            parts.append(self._finish(sums, direct[:, at] + two @ self.direct_weights[:, -2:]))
        return np.concatenate(parts, axis=1)

"""The few array operations in which the solver spends its time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
from threadpoolctl import ThreadpoolController

CACHED_SCORES = 65_536
"""Scores are made and used in blocks that fit the processor's cache."""
ARGMAX_LANES = 32
"""NumPy's argmax is several times faster on rows whose length is a multiple of this."""
_POOLS = ThreadpoolController().select(user_api="blas")


@contextmanager
def one_thread() -> Iterator[None]:
    """These products are so small that sharing them among threads can take far longer."""
    with _POOLS.limit(limits=1):
        yield


def as_columns(vectors: np.ndarray) -> np.ndarray:
    """Vectors ready for ranking in 32 bits: only their differences, scaled, and padded."""
    gaps = vectors.T - vectors[0][:, None]
    # The padding lies below every vector, so it never wins.
    columns = np.full((len(gaps), len(vectors) + -len(vectors) % ARGMAX_LANES), -2, np.float32)
    columns[:, : len(vectors)] = gaps / (np.abs(gaps).max() or 1)
    return columns


def best_vectors(points: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """For each point, the vector with the highest product."""
    columns, points = as_columns(vectors), points.astype(np.float32, copy=False)
    block = max(1, CACHED_SCORES // columns.shape[1])
    starts = range(0, len(points), block)
    return np.concatenate([(points[at : at + block] @ columns).argmax(axis=1) for at in starts])


def sums_by(labels: np.ndarray, rows: np.ndarray, count: int = 0) -> np.ndarray:
    return np.stack([np.bincount(labels, column, count) for column in rows.T], axis=1)


def totals(rows: np.ndarray) -> np.ndarray:
    """The sum of each row; for short rows a product is far quicker than `sum`."""
    return rows @ np.ones(rows.shape[-1], rows.dtype)


def normalised(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(totals(rows), 1e-30)[..., None]


def evenly_drawn(weights: np.ndarray, count: int, offset: float = 0.5) -> np.ndarray:
    """Indexes in proportion to their weights, with less noise than independent draws."""
    total = np.cumsum(weights)
    return np.searchsorted(total, (np.arange(count) + offset) / count * total[-1])


def fixed_point(
    onward: Callable[[np.ndarray], np.ndarray], gain: np.ndarray, guess: np.ndarray, share: float
) -> np.ndarray:
    """Solve x = gain + onward(x) by GMRES, until the residual is `share` of the gain.

    Repeating the step would take hundreds of rounds where this takes a dozen.
    """
    enough = share * np.linalg.norm(gain)
    for size in (10, 14, 30, 60, 120, 240):
        residual = gain + onward(guess) - guess
        length = np.linalg.norm(residual)
        if length <= enough:
            break
        basis = np.zeros((size + 1, guess.size))
        images = np.zeros((size + 1, size))
        basis[0] = residual.ravel() / length
        for at in range(size):
            image = basis[at] - onward(basis[at].reshape(guess.shape)).ravel()
            images[: at + 1, at] = along = basis[: at + 1] @ image
            image -= along @ basis[: at + 1]
            images[at + 1, at] = rest = (image @ image) ** 0.5
            if rest < 1e-7:
                break
            basis[at + 1] = image / rest
        mix = np.linalg.lstsq(images[: at + 2, : at + 1], length * np.eye(at + 2)[0])[0]
        guess = guess + (mix @ basis[: at + 1]).reshape(guess.shape)
    return guess

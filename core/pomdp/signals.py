"""Observations merged into fewer signals. A plan that hears only the signals is still a plan."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .arrays import (
    CACHED_SCORES,
    as_columns,
    best_vectors,
    normalised,
    sums_by,
    totals,
)

REGIONS, MOST_WITHOUT_REGIONS = 32, 512
GOLDEN_RATIO = (1 + 5**0.5) / 2
FAINT = 1e-5
"""Every state keeps this much belief, so that a plan also answers what it does not expect."""


@dataclass(frozen=True, eq=False)
class Signals:
    likelihood: np.ndarray
    """(signal, state)"""
    shape: np.ndarray
    """The same in 32 bits, each row summing to 1, for ranking."""

    @classmethod
    def of(cls, likelihood: np.ndarray) -> Signals:
        # The floor keeps out subnormal numbers, which would slow every product.
        shape = np.add(likelihood, 1e-20, dtype=np.float32, order="C")
        shape /= totals(shape)[:, None]
        return cls(likelihood, shape)

    def __len__(self) -> int:
        return len(self.likelihood)

    def merged(self, labels: np.ndarray) -> Signals:
        sums = sums_by(labels, self.likelihood)
        return Signals.of(sums.compress(totals(sums) > 0, axis=0))

    def alike(self, prior: np.ndarray, count: int) -> Signals:
        """About `count` signals, each of which joins some that lead to like posteriors."""
        if len(self) <= count:
            return self
        weights = (self.likelihood @ prior) ** 0.6
        roots = self.shape * prior.astype(np.float32)
        roots /= totals(roots)[:, None]
        np.sqrt(roots, out=roots)
        centres = _most_due(weights, count)
        if count <= MOST_WITHOUT_REGIONS:
            return self.merged(best_vectors(roots, roots[centres]))
        # Searching only within a signal's own region saves most of the comparisons.
        region = best_vectors(roots, roots[_most_due(weights, REGIONS)])
        labels = region + len(self)
        for number in set(region[centres].tolist()):
            inside, own = np.flatnonzero(region == number), centres[region[centres] == number]
            labels[inside] = own[(roots.take(inside, axis=0) @ roots[own].T).argmax(axis=1)]
        return self.merged(labels)

    def successors(self, ahead: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """(belief, signal): the best vector after each signal. This is the point-based backup."""
        columns = as_columns(vectors)
        weighted = (normalised(ahead) + FAINT).astype(np.float32)[:, :, None] * columns
        block = max(1, CACHED_SCORES // columns.shape[1])
        chosen = np.empty((len(ahead), len(self)), np.intp)
        beliefs = max(1, block // len(self))
        for at in range(0, len(ahead), beliefs):
            for first in range(0, len(self), block):
                scores = self.shape[first : first + block] @ weighted[at : at + beliefs]
                chosen[at : at + beliefs, first : first + block] = scores.argmax(axis=2)
        return chosen

    def futures(self, successors: np.ndarray, vectors: np.ndarray) -> np.ndarray:
        """(belief, next state): the worth of going on with those vectors."""
        return np.einsum("bzs,zs->bs", vectors.take(successors, axis=0), self.likelihood)

    def links(self, successors: np.ndarray, vectors: int) -> np.ndarray:
        """(next state, belief, vector): the chance of going on with each vector."""
        beliefs = len(successors)
        cells = (successors + vectors * np.arange(beliefs)[:, None]).ravel()
        links = np.empty((self.likelihood.shape[1], beliefs * vectors))
        for state, chances in enumerate(self.likelihood.T):
            links[state] = np.bincount(cells, np.tile(chances, beliefs), beliefs * vectors)
        return links.reshape(-1, beliefs, vectors)


def _most_due(weights: np.ndarray, count: int) -> np.ndarray:
    """Distinct indexes, each about as likely as its weight, spread evenly over the range."""
    luck = (np.arange(1, len(weights) + 1) * GOLDEN_RATIO) % 1
    return np.argpartition(-weights / luck, count)[:count]

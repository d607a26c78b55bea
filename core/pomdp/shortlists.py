"""A large backup that tries, for like beliefs and signals, only the vectors that tend to win."""

import numpy as np

from .arrays import as_columns, best_vectors, evenly_drawn, normalised, totals
from .signals import FAINT, Signals

FEWEST_PAIRS, FEWEST_VECTORS = 60_000, 64
"""Below these, trying every vector is as quick."""
BELIEFS_A_GROUP, SIGNAL_GROUPS = 24, 16
SHORTLIST_SCALE = 1.9
"""A shortlist is this many times the square root of the number of vectors."""
BELIEFS_A_VOTE = 24


def best_links(signals: Signals, ahead: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """(next state, belief, vector): the chance of going on with each vector."""
    if len(vectors) < FEWEST_VECTORS or len(ahead) * len(signals) < FEWEST_PAIRS:
        return signals.links(signals.successors(ahead, vectors), len(vectors))
    beliefs = (normalised(ahead) + FAINT).astype(np.float32)
    rows = _groups(beliefs, max(1, round(len(beliefs) / BELIEFS_A_GROUP)))
    columns = _groups(signals.shape * beliefs.mean(axis=0), SIGNAL_GROUPS)
    length = round(SHORTLIST_SCALE * len(vectors) ** 0.5)
    shortlists = np.argsort(-_votes(signals, beliefs, vectors, rows, columns))[..., :length]
    gaps = as_columns(vectors).T[: len(vectors)]
    regions = {column: np.flatnonzero(columns == column) for column in set(columns.tolist())}
    parts = {
        column: (signals.shape[inside].T.copy(), signals.likelihood[inside].astype(np.float32))
        for column, inside in regions.items()
    }
    links = np.empty((ahead.shape[1], len(beliefs), len(vectors)))
    for row in set(rows.tolist()):
        weighted = gaps[:, None] * beliefs[rows == row]
        sums = np.zeros(weighted.shape, np.float32)
        for column, (shape, likelihood) in parts.items():
            shortlist = shortlists[row, column]
            sums[shortlist] += _block_links(weighted.take(shortlist, axis=0), shape, likelihood)
        links[:, rows == row] = sums.T
    links /= totals(links)[..., None]
    return links


def _block_links(weighted: np.ndarray, shape: np.ndarray, likelihood: np.ndarray) -> np.ndarray:
    """(vector, belief, state): the summed likelihood of the signals that each vector wins."""
    scores = (weighted.reshape(-1, len(shape)) @ shape).reshape(len(weighted), -1)
    best = scores == scores.max(axis=0)
    np.copyto(scores, best)
    if np.count_nonzero(best) > best.shape[1]:
        # Tied vectors share the signal, as if by the toss of a coin.
        scores /= scores.sum(axis=0)
    return (scores.reshape(-1, len(likelihood)) @ likelihood).reshape(weighted.shape)


def _groups(points: np.ndarray, count: int) -> np.ndarray:
    """A few rounds of k-means, by the Hellinger distance."""
    shares = normalised(points)
    roots = np.sqrt(shares)
    centres = roots[evenly_drawn(np.ones(len(roots)), count)]
    for _ in range(3):
        labels = (roots @ centres.T).argmax(axis=1)
        members = (np.arange(count)[:, None] == labels).astype(np.float32)
        centres = np.sqrt(normalised(members @ shares))
    return labels


def _votes(
    signals: Signals,
    beliefs: np.ndarray,
    vectors: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
) -> np.ndarray:
    """(belief group, signal group, vector): how often each vector wins among sampled pairs."""
    signal = np.repeat(np.arange(len(signals)), max(2, len(beliefs) // BELIEFS_A_VOTE))
    belief = np.random.default_rng(0).integers(len(beliefs), size=len(signal))
    posteriors = signals.shape.take(signal, axis=0) * beliefs.take(belief, axis=0)
    block = rows[belief] * SIGNAL_GROUPS + columns[signal]
    cells = block * len(vectors) + best_vectors(posteriors, vectors)
    shape = (rows.max() + 1, SIGNAL_GROUPS, len(vectors))
    votes = np.bincount(cells, totals(posteriors), np.prod(shape)).reshape(shape)
    # A vector that wins beside a block, in both directions, may well win inside it.
    by_signal, by_belief = votes.sum(axis=0), votes.sum(axis=1, keepdims=True)
    return votes + 0.01 * np.sqrt(by_signal * by_belief) + 0.001 * by_signal

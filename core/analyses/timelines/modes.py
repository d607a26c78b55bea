"""k-modes on arrays. Patterns are rows of levels, and distance is the count of unlike columns."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .fuzzy import LEVELS

_BITS = 3
_LABEL_BITS = 8
_MOST_ROUNDS = 100
_STARTING_SAMPLE = 1500
_CANDIDATES = 100
_JUDGING_SAMPLE = 5000
_CELLS_AT_ONCE = 32_768  # few enough to stay in the cache


@dataclass(frozen=True)
class Partition:
    modes: np.ndarray
    labels: np.ndarray
    distance: np.ndarray
    """Unlike columns between each pattern and its mode."""
    counts: np.ndarray
    """Patterns by cluster, column and level."""

    @property
    def cost(self) -> int:
        return int(self.distance.sum())


def packed(levels: np.ndarray) -> np.ndarray:
    """(word, bit of the level, row), so that one machine word compares 64 columns."""
    rows, columns = levels.shape
    padded = np.zeros((_BITS, rows, 8 * max(1, -(-columns // 64))), "uint8")
    for bit in range(_BITS):
        padded[bit, :, : -(-columns // 8)] = np.packbits(levels & (1 << bit), axis=1)
    return np.ascontiguousarray(padded.view("uint64").transpose(2, 0, 1))


def distances(patterns: np.ndarray, modes: np.ndarray) -> np.ndarray:
    """(mode, pattern), for `packed` patterns."""
    found = np.zeros((len(modes), patterns.shape[2]), "int16")
    step = max(1, _CELLS_AT_ONCE // max(1, patterns.shape[2]))
    for planes, mode_planes in zip(patterns, packed(modes), strict=True):
        for at in range(0, len(modes), step):
            first, second, third = mode_planes[:, at : at + step, None]
            unlike = planes[0] ^ first
            unlike |= planes[1] ^ second
            unlike |= planes[2] ^ third
            found[at : at + step] += np.bitwise_count(unlike)
    return found


def nearest(apart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pattern's nearest mode (the first, in a tie) and its distance."""
    # A running minimum of distance and label in one number is ten times as fast as argmin.
    best = np.full(apart.shape[1], np.iinfo("int32").max, "int32")
    for label, row in enumerate(apart):
        np.minimum(best, (row.astype("int32") << _LABEL_BITS) | label, out=best)
    return best & ((1 << _LABEL_BITS) - 1), best >> _LABEL_BITS


def distinct(levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct patterns, in an order of their own, and each row's place among them."""
    keys = packed(levels).reshape(-1, len(levels))
    order = np.lexsort(keys)
    opens = np.append(True, (np.diff(keys[:, order]) != 0).any(axis=0))
    place = np.empty(len(levels), "int64")
    place[order] = np.cumsum(opens) - 1
    return levels[order[opens]], place


def level_counts(levels: np.ndarray, labels: np.ndarray, clusters: int) -> np.ndarray:
    """Rows by cluster, column and level."""
    counts = np.zeros((clusters, levels.shape[1], LEVELS), "int64")
    first_cells = np.arange(0, counts.size, LEVELS).reshape(counts.shape[:2])
    step = _CELLS_AT_ONCE // max(1, levels.shape[1])
    for at in range(0, len(levels), step):
        cells = first_cells[labels[at : at + step]] + levels[at : at + step]
        counts += np.bincount(cells.ravel(), minlength=counts.size).reshape(counts.shape)
    return counts


def some_rows(rows: int, at_most: int, generator: np.random.Generator) -> np.ndarray:
    return np.sort(generator.choice(rows, min(rows, at_most), replace=False))


class KModes:
    """Clusters rows of levels. `path` wants them distinct."""

    def __init__(self, patterns: np.ndarray, seed: int = 0) -> None:
        self._patterns, self._packed = patterns, packed(patterns)
        self._generator = np.random.default_rng(seed)

    def path(self, largest: int) -> Iterator[Partition]:
        """A partition for each k from 1, or up to one cluster a pattern; the cost never rises.

        Each is the better of two starts: Cao's modes, and the partition before it with one more.
        """
        largest = min(largest, len(self._patterns))
        starts = self._cao_modes(largest)
        best = fresh = self.refine(starts[:1])
        yield best
        for k in range(2, largest + 1):
            grown = self.refine(np.vstack([best.modes, self._next_mode(best, starts)]), best)
            fresh = self.refine(starts[:k], fresh)
            best = min(grown, fresh, key=lambda partition: partition.cost)
            yield best

    def refine(self, modes: np.ndarray, like: Partition | None = None) -> Partition:
        """Assign and re-centre until nothing moves. A partition `like` it saves counting."""
        modes, k = modes.copy(), len(modes)
        apart = distances(self._packed, modes)
        if like is None:
            labels = nearest(apart)[0]
            counts = level_counts(self._patterns, labels, k)
        else:
            labels, counts = (
                like.labels,
                np.pad(like.counts, [(0, k - len(like.modes)), (0, 0), (0, 0)]),
            )
        for round_ in range(_MOST_ROUNDS + 1):
            before, (labels, distance) = labels, nearest(apart)
            moved = np.flatnonzero(labels != before)
            movers = self._patterns[moved]
            counts += level_counts(movers, labels[moved], k) - level_counts(
                movers, before[moved], k
            )
            # A mode keeps its level in a tie, so every change lowers the cost and the loop ends.
            centred = (
                (2 * counts + (modes[..., None] == np.arange(LEVELS))).argmax(2).astype("uint8")
            )
            for empty in np.flatnonzero(counts.sum(axis=(1, 2)) == 0)[: int(distance.any())]:
                centred[empty] = self._patterns[distance.argmax()]
            changed = (centred != modes).any(axis=1)
            if not changed.any() or round_ == _MOST_ROUNDS:
                break
            modes, apart[changed] = centred, distances(self._packed, centred[changed])
        return Partition(modes, labels, distance, counts)

    def _cao_modes(self, k: int) -> np.ndarray:
        from kmodes.util.dissim import matching_dissim
        from kmodes.util.init_methods import init_cao

        sample = self._patterns[some_rows(len(self._patterns), _STARTING_SAMPLE, self._generator)]
        return init_cao(
            sample, k, lambda rows, mode: matching_dissim(rows, mode.astype("uint8"))
        ).astype("uint8")

    def _next_mode(self, present: Partition, starts: np.ndarray) -> np.ndarray:
        """The candidate that would draw most from the present modes, judged on a sample."""
        rows = len(self._patterns)
        drawn = self._patterns[some_rows(rows, _CANDIDATES, self._generator)]
        candidates = np.vstack([starts, drawn, _variants(present)])
        sample = np.ascontiguousarray(
            self._packed[..., some_rows(rows, _JUDGING_SAMPLE, self._generator)]
        )
        now = distances(sample, present.modes).min(axis=0)
        return candidates[np.minimum(distances(sample, candidates), now).sum(axis=1).argmin()]


def _variants(partition: Partition) -> np.ndarray:
    """Each mode with its most contested column given to the runner-up level."""
    rivals = np.where(partition.modes[..., None] == np.arange(LEVELS), -1, partition.counts)
    column, level = np.divmod(rivals.reshape(len(rivals), -1).argmax(axis=1), LEVELS)
    variants = partition.modes.copy()
    variants[np.arange(len(variants)), column] = level
    return variants

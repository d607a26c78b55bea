"""How far the clusters can be trusted: against k-means, and over resampled patients."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...stats.estimate import Estimate
from .association import crossed
from .clustering import partitions
from .learning import Learned
from .modes import distances, distinct, level_counts, nearest, packed, some_rows

RESAMPLES = 12
_MOST_PATTERNS = 20_000
_SILHOUETTE_PATTERNS = 1500


@dataclass(frozen=True, eq=False)
class KMeansComparison:
    patterns: int
    agreement: float
    """The adjusted Rand index: 1 for the same partition, 0 for chance."""
    fits: pd.DataFrame
    """For each method: unlike columns and squared error a pattern, and silhouette."""
    shared: np.ndarray
    """Patterns by k-modes cluster and k-means cluster."""


@dataclass(frozen=True, eq=False)
class Stability:
    agreement: Estimate
    """The median adjusted Rand index of the refits, with the lowest and the highest."""
    overlap: np.ndarray
    """For each cluster, its mean Jaccard overlap with the most alike cluster of a refit."""
    refits: int = RESAMPLES


def compare_with_kmeans(learned: Learned, seed: int) -> KMeansComparison:
    """k-means takes the levels as numbers, and so takes absent for lower than very low."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import adjusted_rand_score

    generator, k = np.random.default_rng(seed), learned.clustering.k
    patterns = learned.patterns[some_rows(len(learned.patterns), _MOST_PATTERNS, generator)]
    by_modes = learned.clustering.assign(patterns) - 1
    by_means = KMeans(k, n_init=3, random_state=seed).fit_predict(patterns.astype("float32"))
    judged = some_rows(len(patterns), _SILHOUETTE_PATTERNS, generator)
    apart = distances(packed(patterns[judged]), patterns[judged])
    fits = [
        {
            "method": name,
            **_fit_of(patterns, labels, k),
            "silhouette": _silhouette(apart, labels[judged]),
        }
        for name, labels in (("k-modes", by_modes), ("k-means", by_means))
    ]
    shared = crossed(by_modes, by_means, (k, k))
    agreement = adjusted_rand_score(by_modes, by_means)
    return KMeansComparison(len(patterns), agreement, pd.DataFrame(fits), shared)


def stability(learned: Learned, patient_of_hour: np.ndarray, seed: int) -> Stability:
    """Refits the modes on resampled patients, with the same limits and the same k."""
    from sklearn.metrics import adjusted_rand_score

    generator, k = np.random.default_rng(seed), learned.clustering.k
    records = learned.records[some_rows(len(learned.records), 2 * _MOST_PATTERNS, generator)]
    levels, own = learned.levels[records], learned.clusters[records] - 1
    patients, patient = np.unique(patient_of_hour[records], return_inverse=True)
    if len(patients) < 2:
        return Stability(Estimate.bare(n=len(patients)), np.full(k, np.nan))
    agreements, overlaps, judged = [], [], packed(levels)
    for repeat in range(RESAMPLES):
        drawn = np.isin(patient, generator.integers(len(patients), size=len(patients)))
        *_, refit = partitions(distinct(levels[drawn])[0], levels[drawn], k, seed + 1 + repeat)
        theirs = nearest(distances(judged, refit.modes))[0]
        shared = crossed(own, theirs, (k, k))
        either = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
        agreements.append(adjusted_rand_score(own, theirs))
        overlaps.append((shared / np.maximum(either, 1)).max(axis=1))
    middle, low, high = map(float, np.percentile(agreements, [50, 0, 100]))
    return Stability(Estimate(middle, low, high, len(patients)), np.mean(overlaps, axis=0))


def _fit_of(patterns: np.ndarray, labels: np.ndarray, k: int) -> dict[str, float]:
    counts, level = level_counts(patterns, labels, k), np.arange(6)
    sizes = np.maximum(counts.sum(axis=2), 1)
    squares = counts @ level**2 - (counts @ level) ** 2 / sizes
    return {
        "unlike_columns": (patterns.size - counts.max(axis=2).sum()) / len(patterns),
        "squared_error": squares.sum() / len(patterns),
    }


def _silhouette(apart: np.ndarray, labels: np.ndarray) -> float:
    from sklearn.metrics import silhouette_score

    if not 1 < len(set(labels)) < len(labels):
        return np.nan
    return float(silhouette_score(apart.astype("float32"), labels, metric="precomputed"))

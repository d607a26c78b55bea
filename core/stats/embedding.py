"""Two-dimensional pictures of some points, by PCA or UMAP, and the placing of new points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import AtlasError

FEWEST_POINTS = 10
MOST_POINTS = 4000
"""UMAP compares all pairs below 4,096 points; above that it must compile a second search."""
PLACING_NEIGHBOURS = 5
_UMAP_NEIGHBOURS, _UMAP_MIN_DISTANCE = 15, 0.3


@dataclass(frozen=True, eq=False)
class Projection:
    """The first two principal components, as plain arrays."""

    centre: np.ndarray
    axes: np.ndarray
    """A column for each component, with its largest loading positive."""
    explained: tuple[float, float]
    """Each one's share of the variance."""

    def place(self, points: np.ndarray) -> np.ndarray:
        return (points - self.centre) @ self.axes


@dataclass(frozen=True, eq=False)
class Embedding:
    """Plain arrays, so that using a fitted map never imports umap, which compiles for a minute."""

    points: np.ndarray
    positions: np.ndarray

    def place(self, points: np.ndarray) -> np.ndarray:
        """Each point among its nearest fitted points, which is where UMAP's `transform` starts.

        A fitted point keeps its place, and no point's place depends on the others given.
        """
        from scipy.spatial import KDTree

        distance, nearest = KDTree(self.points).query(points, PLACING_NEIGHBOURS)
        around = self.positions[nearest]
        # Neighbours on another island count for little, or the point would land in the sea.
        apart = np.linalg.norm(around - around[:, :1], axis=2)
        weight = 1 / ((distance**2 + 1e-12) * (1 + apart**2))
        return np.einsum("pn,pnd->pd", weight / weight.sum(axis=1, keepdims=True), around)


def fit_pca(points: np.ndarray) -> Projection:
    """Fit on the rows of `points`. A component that too few rows or columns cannot give is zero."""
    from sklearn.decomposition import PCA

    count = min(2, *points.shape)
    with np.errstate(invalid="ignore"):  # equal points have no variance to share out
        found = PCA(count, svd_solver="covariance_eigh").fit(points)
    first, second = np.pad(np.nan_to_num(found.explained_variance_ratio_), (0, 2 - count))
    axes = np.pad(found.components_.T, ((0, 0), (0, 2 - count)))
    return Projection(found.mean_, axes, (float(first), float(second)))


def fit_umap(points: np.ndarray, seed: int = 0) -> Embedding:
    """Fit on the rows of `points`, or on a sample of them. Slow: call it in a background job."""
    if len(points) < FEWEST_POINTS:
        raise AtlasError(f"A UMAP needs at least {FEWEST_POINTS} patients. Use the PCA view.")
    from umap import UMAP

    chosen = np.sort(np.random.default_rng(seed).permutation(len(points))[:MOST_POINTS])
    fitted = np.asarray(points[chosen], float)
    reducer = UMAP(
        n_neighbors=min(_UMAP_NEIGHBOURS, len(fitted) - 1),
        min_dist=_UMAP_MIN_DISTANCE,
        random_state=seed,
        n_jobs=1,
        compatibility_layout=True,
    )
    return Embedding(fitted, np.asarray(reducer.fit_transform(fitted), float))

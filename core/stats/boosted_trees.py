"""Gradient-boosted trees as plain arrays, which a model file can hold."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

_STEPS_AT_ONCE = 30_000
"""Rows times trees: few enough to stay in the processor's cache."""


@dataclass(frozen=True, eq=False)
class BoostedTrees:
    """One row a tree, filled out to one depth. Split i leads to 2i + 1 or, above it, to 2i + 2."""

    columns: np.ndarray
    thresholds: np.ndarray
    missing_is_above: np.ndarray
    leaves: np.ndarray
    baseline: float

    def __post_init__(self) -> None:
        trees, leaves = self.leaves.shape
        shapes = {self.columns.shape, self.thresholds.shape, self.missing_is_above.shape}
        if leaves.bit_count() != 1 or shapes != {(trees, leaves - 1)} or (self.columns < 0).any():
            raise ValueError("the trees' splits do not match their leaves")

    @classmethod
    def of(
        cls, booster: HistGradientBoostingClassifier | HistGradientBoostingRegressor
    ) -> BoostedTrees:
        """From a fitted one with shallow trees, one output and no categorical column."""
        trees = [tree for (tree,) in booster._predictors]  # there is no public way to them
        depth, levels = max(tree.get_max_depth() for tree in trees), []
        for tree in trees:
            level = [tree.nodes[:1]]
            for _ in range(depth):
                above = level[-1]
                below = tree.nodes[np.column_stack([above["left"], above["right"]]).ravel()]
                level.append(np.where(above["is_leaf"].repeat(2), above.repeat(2), below))
            levels.append(np.concatenate(level))
        splits, leaves = np.hsplit(np.array(levels), [2**depth - 1])
        return cls(
            splits["feature_idx"].astype("int32"),
            splits["num_threshold"].copy(),
            splits["missing_go_to_left"] == 0,
            leaves["value"].copy(),
            booster._baseline_prediction.item(),
        )

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """The raw score of each row: log odds, or a log rate under the Poisson loss."""
        trees, splits = self.columns.shape
        first = np.arange(trees) * splits
        # Each value is laid out twice, with a gap as the lowest and as the highest of all.
        sources = (2 * self.columns.astype(np.intp) + self.missing_is_above).ravel()
        thresholds = np.nan_to_num(self.thresholds).ravel()
        scores, step = np.empty(len(values)), max(1, _STEPS_AT_ONCE // trees)
        for start in range(0, len(values), step):
            block = values[start : start + step, :, None]
            both = np.where(np.isnan(block), [-np.inf, np.inf], block)
            rows = np.arange(len(both))[:, None] * both[0].size
            node = np.zeros((len(both), trees), np.intp)
            for _ in range(splits.bit_length()):
                at = first + node
                node += node + 1 + (both.take(rows + sources.take(at)) > thresholds.take(at))
            reached = self.leaves.take(np.arange(trees) * (splits + 1) + node - splits)
            scores[start : start + step] = reached.sum(axis=1)
        return self.baseline + scores

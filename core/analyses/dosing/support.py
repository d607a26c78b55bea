"""Which doses similar patients received.

Similar means in the same leaf of a tree that predicts, from the state, both the coming doses and
how the patient fares. So the groups are alike in how ill they are and in how they get treated.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...features.small_counts import masked_counts
from .grid import FLUID, LEVELS, VASOPRESSOR, fluid_scale, vasopressor_scale
from .steps import Steps

_SMALLEST_GROUP = 120
_MOST_GROUPS = 150
_RAREST_SHARE = 0.02
# How near a given dose must be to count, on each dose's own scale.
_FLUID_NEARNESS, _VASOPRESSOR_NEARNESS = 0.35, 0.25


@dataclass(frozen=True, eq=False)
class Support:
    feature: np.ndarray
    threshold: np.ndarray
    children: np.ndarray
    group_of_node: np.ndarray
    """-1 for a node that is no leaf."""
    patients: np.ndarray
    """In each group."""
    received: np.ndarray
    """Patients who received about that dose, by (group, fluid, vasopressor)."""

    def __post_init__(self) -> None:
        splits = np.flatnonzero(self.group_of_node < 0)
        if (self.children[splits] <= splits[:, None]).any():
            raise ValueError("the tree of similar patients has a cycle")
        if self.received.shape != (len(self.patients), LEVELS, LEVELS):
            raise ValueError("the counts do not match the grid of doses")

    @classmethod
    def among(cls, steps: Steps, inputs: np.ndarray, seed: int) -> Support:
        from sklearn.tree import DecisionTreeRegressor

        fluid, rate = fluid_scale(steps.fluid), vasopressor_scale(steps.vasopressor)
        alike_in = np.column_stack([fluid, rate, steps.outcomes[:, 1:]])
        alike_in = alike_in / np.maximum(alike_in.std(axis=0), 1e-6) * [1, 2, 1, 1]
        tree = DecisionTreeRegressor(
            min_samples_leaf=_SMALLEST_GROUP,
            max_leaf_nodes=_MOST_GROUPS,
            random_state=seed,
        ).fit(inputs, alike_in)
        leaves, group = np.unique(tree.apply(inputs), return_inverse=True)
        group_of_node = np.full(tree.tree_.node_count, -1)
        group_of_node[leaves] = np.arange(len(leaves))

        near_fluid = np.abs(fluid[:, None] - fluid_scale(FLUID.levels)) <= _FLUID_NEARNESS
        near_rate = (
            np.abs(rate[:, None] - vasopressor_scale(VASOPRESSOR.levels)) <= _VASOPRESSOR_NEARNESS
        )
        received = np.zeros((len(leaves), len(FLUID.levels), len(VASOPRESSOR.levels)), "uint16")
        patients = np.zeros(len(leaves), int)
        pair = group * (steps.patient.max() + 1) + steps.patient
        order = np.argsort(pair)
        for rows in np.split(order, np.flatnonzero(np.diff(pair[order])) + 1):
            levels = np.flatnonzero(near_rate[rows].any(axis=0))
            received[group[rows[0]]][:, levels] += near_fluid[rows].T @ near_rate[rows][:, levels]
            patients[group[rows[0]]] += 1
        nodes = tree.tree_
        return cls(
            nodes.feature.copy(),
            nodes.threshold.copy(),
            np.column_stack([nodes.children_left, nodes.children_right]),
            group_of_node,
            patients,
            received,
        )

    def group(self, inputs: np.ndarray) -> np.ndarray:
        node = np.zeros(len(inputs), int)
        while len(moving := np.flatnonzero(self.group_of_node[node] < 0)):
            at = node[moving]
            # The tree was grown on 32-bit copies.
            beyond = inputs[moving, self.feature[at]].astype("float32") > self.threshold[at]
            node[moving] = self.children[at, beyond.astype(int)]
        return self.group_of_node[node]

    def needed(self, fewest: int) -> np.ndarray:
        """How many of each group's patients make a dose supported."""
        return np.maximum(fewest, np.ceil(_RAREST_SHARE * self.patients)).astype(int)

    def masked(self, fewest: int) -> Support:
        """With no count under ten. It supports the same doses."""
        received = masked_counts(self.received, self.needed(fewest)[:, None, None])
        return replace(self, patients=masked_counts(self.patients, fewest), received=received)

    def supports(
        self, group: np.ndarray, fluid: np.ndarray, rate: np.ndarray, fewest: int
    ) -> np.ndarray:
        """The doses are level numbers, and none off the grid is supported."""
        inside = (
            (fluid >= 0)
            & (fluid < len(FLUID.levels))
            & (rate >= 0)
            & (rate < len(VASOPRESSOR.levels))
        )
        count = self.received[group, fluid * inside, rate * inside]
        return inside & (count >= self.needed(fewest)[group])

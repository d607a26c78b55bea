"""The part of a POMDP in which choices matter."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .model import Pomdp

MOST_POLICIES = 1000
"""Only rounding among tied actions could make policy iteration try so many."""


@dataclass(frozen=True, eq=False)
class Problem:
    """A model without its final states, whose worth is folded into the rewards.

    How likely a final state is never changes which action is best, so beliefs that differ only
    in that become one belief, and far fewer points cover them.
    """

    step: np.ndarray
    """(action, state, next state), already discounted."""
    observation: np.ndarray
    channel: np.ndarray
    reward: np.ndarray
    start: np.ndarray
    discount: float
    open_states: np.ndarray
    final_values: np.ndarray
    """Of every state of the whole model; 0 for the open ones."""

    @classmethod
    def of(cls, model: Pomdp) -> Problem:
        stays_put = (np.diagonal(model.transition, axis1=1, axis2=2) == 1).all(axis=0)
        final = stays_put & (np.ptp(model.reward, axis=0) == 0)
        if not model.start[~final].any():
            final[:] = False
        kept = np.flatnonzero(~final)
        values = np.where(final, model.reward[0] / (1 - model.discount), 0)
        step = model.discount * model.transition[:, kept]
        return cls(
            np.ascontiguousarray(step[:, :, kept]),
            model.observation.take(kept, axis=1),
            model.channel,
            model.reward[:, kept] + step @ values,
            model.start[kept],
            model.discount,
            kept,
            values,
        )

    def widened(self, vectors: np.ndarray) -> np.ndarray:
        """Value vectors over every state of the whole model."""
        whole = np.tile(self.final_values, (len(vectors), 1))
        whole[:, self.open_states] = vectors
        return whole

    def ahead(self, beliefs: np.ndarray, actions: np.ndarray) -> np.ndarray:
        """Each belief one discounted step on, before anything is observed."""
        return (beliefs[:, None] @ self.step[actions])[:, 0]

    def vectors(self, actions: np.ndarray, futures: np.ndarray) -> np.ndarray:
        """The worth in each state of taking an action, given the worth of each next state."""
        return self.reward[actions] + (self.step[actions] @ futures[:, :, None])[:, :, 0]

    def mdp_values(self, reward: np.ndarray) -> np.ndarray:
        """(action, state) values if the state could be seen, by policy iteration."""
        actions = reward.argmax(axis=0)
        tried: set[bytes] = set()
        while actions.tobytes() not in tried and len(tried) < MOST_POLICIES:
            tried.add(actions.tobytes())
            values = self.values_under(actions, reward)
            actions = values.argmax(axis=0)
        return values

    def values_under(self, actions: np.ndarray, reward: np.ndarray) -> np.ndarray:
        """(action, state) values when each later state gets its action from `actions`."""
        paid = reward[actions, np.arange(len(actions))]
        return reward + self.step @ np.linalg.solve(self._leaving(actions), paid)

    def occupancy(self, actions: np.ndarray) -> np.ndarray:
        """The discounted number of steps spent in each state under those actions."""
        return np.maximum(np.linalg.solve(self._leaving(actions).T, self.start), 0)

    def _leaving(self, actions: np.ndarray) -> np.ndarray:
        return np.eye(len(actions)) - self.step[actions, np.arange(len(actions))]

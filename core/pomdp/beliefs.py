"""Reachable beliefs, sampled as Perseus samples them."""

from __future__ import annotations

import numpy as np
from numpy.random import Generator

from .arrays import evenly_drawn, normalised
from .controller import Controller
from .problem import Problem

WALK_STEPS = 8


class Sampler:
    """Draws observations of given states."""

    def __init__(self, observation: np.ndarray, generator: Generator) -> None:
        self.observation, self.generator = observation, generator
        # One running total over all rows, each of which sums to 1, lets one search serve them all.
        self._totals = np.cumsum(observation)

    def posteriors(self, ahead: np.ndarray, channels: np.ndarray, states: np.ndarray) -> np.ndarray:
        _, count, observations = self.observation.shape
        place = channels * count + states + self.generator.uniform(1e-9, 1 - 1e-9, len(states))
        seen = np.searchsorted(self._totals, place) % observations
        return normalised(ahead * self.observation[channels, :, seen])

    def states(self, chances: np.ndarray) -> np.ndarray:
        totals = np.cumsum(chances, axis=1)
        return (totals < self.generator.random((len(totals), 1)) * totals[:, -1:]).sum(axis=1)


def visited(problem: Problem, controller: Controller, sampler: Sampler, count: int) -> np.ndarray:
    """Beliefs as often as the controller meets them, each weighing its share of the time."""
    ahead = controller.ahead(problem)
    drawn = evenly_drawn(ahead.ravel(), count, sampler.generator.random())
    plans, states = np.divmod(drawn, ahead.shape[1])
    found = sampler.posteriors(ahead[plans], controller.channels[plans], states)
    return found * ahead.sum() / count


def random_walks(problem: Problem, beliefs: np.ndarray, sampler: Sampler) -> np.ndarray:
    """Where random actions lead from there, which the present policy may never find."""
    found = []
    for _ in range(WALK_STEPS):
        actions = sampler.generator.integers(len(problem.step), size=len(beliefs))
        ahead = problem.ahead(beliefs, actions)
        beliefs = sampler.posteriors(ahead, problem.channel[actions], sampler.states(ahead))
        found.append(beliefs)
    return np.concatenate(found)

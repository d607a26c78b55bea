"""Simulation of a solved policy, to check the value that it claims."""

import numpy as np

from .beliefs import Sampler
from .model import Pomdp
from .solver import Solution

NEGLIGIBLE = 1e-5
"""Runs stop once the discount has shrunk a reward to this share."""


def simulated_value(
    model: Pomdp, solution: Solution, runs: int = 2000, seed: int = 0
) -> tuple[float, float]:
    """The mean discounted reward and its standard error.

    A step earns the reward that the belief expects, which has the same mean and less noise.

    Parameters
    ----------
    model, solution
        A model, and what `solve` made of it.
    runs, seed
        How many episodes to simulate from the start belief, and with which random numbers.
    """
    sampler = Sampler(model.observation, np.random.default_rng(seed))
    beliefs = np.tile(model.start, (runs, 1))
    earned = np.zeros(runs)
    for step in range(int(np.log(NEGLIGIBLE) / np.log(model.discount)) + 1):
        actions = solution.act(beliefs)
        earned += model.discount**step * np.einsum("rs,rs->r", beliefs, model.reward[actions])
        ahead = (beliefs[:, None] @ model.transition[actions])[:, 0]
        beliefs = sampler.posteriors(ahead, model.channel[actions], sampler.states(ahead))
    return float(earned.mean()), float(earned.std(ddof=1) / np.sqrt(runs))

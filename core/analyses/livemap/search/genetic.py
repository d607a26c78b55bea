"""A genetic algorithm over subsets of one size, which breeds a whole generation at once."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .fitness import Fitness

TOURNAMENT_SIZE = 3
CROSSOVER_RATE = 0.7
MUTATION_RATE = 0.3
FINALISTS = 5


@dataclass(frozen=True, eq=False)
class Run:
    finalists: np.ndarray
    """The best distinct subsets of the last generation, best first."""
    best_errors: np.ndarray
    mean_errors: np.ndarray
    """One for each generation, beginning with the random one."""

    @property
    def best(self) -> np.ndarray:
        return self.finalists[0]


def evolve(
    fitness: Fitness,
    width: int,
    size: int,
    population: int,
    generations: int,
    random: np.random.Generator,
    watch: Callable[[float], None] = lambda share: None,
) -> Run:
    """Search for the `size` of `width` columns with the least error."""
    known: dict[bytes, float] = {}

    def errors_of(subsets: np.ndarray) -> np.ndarray:
        keys = [subset.tobytes() for subset in subsets]
        if new := {key: at for at, key in enumerate(keys) if key not in known}:
            known.update(zip(new, fitness(subsets[list(new.values())]).tolist(), strict=True))
        return np.array([known[key] for key in keys])

    subsets = np.sort(random.random((population, width)).argsort(axis=1)[:, :size], axis=1)
    errors = errors_of(subsets)
    history = [(errors.min(), errors.mean())]
    for generation in range(generations):
        watch(generation / generations)
        champion = subsets[errors.argmin()]
        subsets = _breed(subsets, errors, width, random)
        subsets[0] = champion
        errors = errors_of(subsets)
        history.append((errors.min(), errors.mean()))
    distinct, first = np.unique(subsets, axis=0, return_index=True)
    best, mean = np.array(history).T
    return Run(distinct[np.argsort(errors[first], kind="stable")[:FINALISTS]], best, mean)


def _breed(
    subsets: np.ndarray, errors: np.ndarray, width: int, random: np.random.Generator
) -> np.ndarray:
    population, size = subsets.shape
    rivals = random.integers(population, size=(2, population, TOURNAMENT_SIZE))
    mother, father = np.take_along_axis(rivals, errors[rivals].argmin(axis=2)[..., None], 2)[..., 0]
    father = np.where(random.random(population) < CROSSOVER_RATE, father, mother)
    # A child has what both parents have, and fills up by lot from what only one has.
    claim, child = random.random((population, width), "float32"), np.arange(population)[:, None]
    claim[child, subsets[mother]] += 1
    claim[child, subsets[father]] += 1
    mutant = np.flatnonzero(random.random(population) < MUTATION_RATE)
    claim[mutant, subsets[mother[mutant], random.integers(size, size=len(mutant))]] = -1
    claim[mutant, random.integers(width, size=len(mutant))] = 4
    return np.sort(np.argpartition(claim, width - size, axis=1)[:, width - size :], axis=1)

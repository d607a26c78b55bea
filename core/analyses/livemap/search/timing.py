"""How long a search will take, before it starts."""

from __future__ import annotations

import math
import time

import numpy as np

from .candidates import Candidates
from .fitness import Fitness
from .genetic import FINALISTS
from .problem import SearchProblem
from .settings import SearchSettings

_NEW_SHARE = 0.5
"""About this share of a generation's children has not been judged before."""


def expected_seconds(candidates: Candidates, settings: SearchSettings) -> float:
    """Roughly how long the search will take here, from timing a few individuals of middle size."""
    problem, seconds = SearchProblem(candidates, settings), 0.0
    judged = settings.population * (1 + _NEW_SHARE * settings.generations)
    for columns in problem.groups.values():
        sizes = problem.sizes(columns)
        size = sizes[2 * len(sizes) // 3]
        subset = np.arange(size)[None]
        forest = _seconds_each(problem.fitness("forest", columns), subset)
        linear = _seconds_each(problem.fitness("linear", columns), subset.repeat(80, axis=0))
        runs = [*sizes, *[size] * (settings.repeats + 1)]
        individuals = sum(min(judged, math.comb(len(columns), one)) for one in runs)
        seconds += individuals * (forest if settings.estimator == "forest" else linear)
        seconds += forest * (1.25 * len(sizes) + FINALISTS)
    return seconds


def _seconds_each(fitness: Fitness, subsets: np.ndarray) -> float:
    import sklearn.ensemble  # noqa: F401 (so that its import is not timed)

    start = time.perf_counter()
    fitness(subsets)
    return (time.perf_counter() - start) / len(subsets)

"""A point-based solver of the Perseus family.

Rounds of backups at sampled beliefs alternate with evaluating the controller that they define.
The rounds hear a few merged signals; one last evaluation hears nearly everything.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import default_rng

from .arrays import best_vectors, one_thread
from .beliefs import WALK_STEPS, Sampler, random_walks, visited
from .controller import Controller, evaluated
from .improvement import improved, least_served
from .model import Pomdp
from .problem import Problem
from .signals import Signals

SIZES = (16, 48, 96, 240)
"""Vectors in each round. The last is for models that still gain much from the one before."""
MUCH, LITTLE = 2e-3, 1e-4
"""Gains, as shares of the value."""
COARSE_SIGNALS, QUICK_SIGNALS, FINE_SIGNALS = 160, 700, 2150
_FAINT = 1e-4
BELIEFS_A_VECTOR = 20
PLANS_A_VECTOR = 1.1
MOST_ROUNDS, PATIENCE = 60, 5


@dataclass(frozen=True, eq=False)
class Solution:
    """Taking the action of the best vector at every belief earns at least `value`."""

    alpha: np.ndarray
    """(vector, state)"""
    actions: np.ndarray
    futures: np.ndarray
    """(plan, next state): what each of the policy's plans is worth once an action is taken."""
    value: float
    upper_bound: float
    """What could be earned if every state after the first were seen; see also `informed_bound`."""

    def act(self, beliefs: np.ndarray) -> np.ndarray:
        return self.actions[(beliefs @ self.alpha.T).argmax(axis=-1)]


@one_thread()
def solve(model: Pomdp, seed: int = 0, quick: bool = False) -> Solution:
    """Solve from cold. The answer depends on the model and the seed alone, never on the clock.

    Parameters
    ----------
    model
        From `Pomdp.of` or `read_model`.
    seed
        For the sampling of beliefs.
    quick
        Give up some value, a percent on the hardest models, to keep up with a slider.

    Returns
    -------
    The alpha vectors, their actions, and bounds on the value at the start belief.

    Examples
    --------
    >>> solution = solve(read_model("tiger.pomdp"))
    >>> round(solution.value, 2)
    19.37
    """
    # Freeing one large block makes glibc keep later ones, rather than fault their pages in anew.
    np.empty(2_000_000)
    problem = Problem.of(model)
    seen = problem.mdp_values(problem.reward)
    prior = problem.occupancy(seen.argmax(axis=0))
    raw = [Signals.of(shown.T) for shown in problem.observation]
    fine = [heard.alike(prior + _FAINT, QUICK_SIGNALS if quick else FINE_SIGNALS) for heard in raw]
    search = _Search(problem, fine, prior, seed)
    first = _qmdp_controller(problem, seen, prior)
    found = (
        search.until_converged(first) if search.must_explore else search.in_few_rounds(first, quick)
    )
    controller = evaluated(problem, found, fine, exactly=True)
    vectors, actions = _with_opening(problem, controller, raw)
    alpha = problem.widened(vectors)
    value = float((alpha @ model.start).max())
    bound = max(value, float((problem.widened(seen) @ model.start).max()))
    return Solution(alpha, actions, problem.widened(controller.futures), value, bound)


class _Search:
    def __init__(self, problem: Problem, fine: list[Signals], prior: np.ndarray, seed: int) -> None:
        self.problem, self.fine = problem, fine
        self.coarse = [heard.alike(prior + _FAINT, COARSE_SIGNALS) for heard in fine]
        self.sampler = Sampler(problem.observation, default_rng(seed))
        # Rich observations after any action spread the beliefs widely by themselves.
        self.must_explore = len(fine) > 1 or len(fine[0]) <= COARSE_SIGNALS

    def in_few_rounds(self, controller: Controller, quick: bool) -> Controller:
        """A few growing rounds, each of which trusts the last evaluation."""
        problem = self.problem
        controller = evaluated(problem, self.grown(controller, SIZES[0]), self.coarse)
        controller = self.grown(controller, SIZES[1])
        if quick:
            return controller
        controller = evaluated(problem, controller, self.coarse)
        self.coarse = [_tuned(problem, controller, self.coarse[0], self.fine[0])]
        larger = self.grown(controller, SIZES[2])
        if larger.gain_over(controller) <= MUCH * abs(controller.value(problem.start)):
            return larger
        return self.grown(evaluated(problem, larger, self.coarse), SIZES[3])

    def until_converged(self, controller: Controller) -> Controller:
        """Rounds until none helps. Closing a controller can harm it, so both versions go on."""
        problem, start, stale = self.problem, self.problem.start, 0
        best = controller = evaluated(problem, self.grown(controller, SIZES[0]), self.coarse)
        chosen = controller
        for _ in range(MOST_ROUNDS):
            larger = self.grown(controller, SIZES[2])
            closed = evaluated(problem, larger, self.coarse)
            gain = max(closed.value(start) - best.value(start), larger.gain_over(controller) / 10)
            if closed.value(start) > best.value(start):
                best, chosen = closed, larger
            stale = 0 if gain > LITTLE * abs(best.value(start)) else stale + 1
            if stale == PATIENCE:
                break
            controller = larger.beside(closed)
        return chosen

    def grown(self, controller: Controller, size: int) -> Controller:
        problem, sampler, count = self.problem, self.sampler, BELIEFS_A_VECTOR * size
        beliefs = np.r_[problem.start[None], visited(problem, controller, sampler, count)]
        if self.must_explore:
            others = random_walks(problem, beliefs[:: 2 * WALK_STEPS], sampler)
            beliefs = np.r_[beliefs, others * 0.01 / count]
        new = max(size // 4, int(PLANS_A_VECTOR * size) - len(controller.futures))
        some = beliefs if self.must_explore else beliefs[::4]
        points = least_served(problem, controller, some, new, sampler.generator)
        dice = sampler.generator if self.must_explore else None
        return improved(problem, controller, self.coarse, beliefs, points, size, dice)


def _qmdp_controller(problem: Problem, seen: np.ndarray, prior: np.ndarray) -> Controller:
    """Where the search begins: values as if the states were seen, and one blind plan."""
    action = (seen @ prior).argmax()
    actions = np.arange(len(seen))
    visits = np.outer(actions == action, prior)
    return Controller(seen, actions, 0 * actions, visits, seen[[action]], problem.channel[[action]])


def _tuned(problem: Problem, controller: Controller, coarse: Signals, fine: Signals) -> Signals:
    """Move each fine signal to the coarse one whose successors serve it best."""
    ahead = controller.ahead(problem)
    following = controller.vectors.take(coarse.successors(ahead, controller.vectors), axis=0)
    return fine.merged(best_vectors(fine.shape, np.einsum("ps,pzs->zs", ahead, following)))


def _with_opening(
    problem: Problem, controller: Controller, raw: Sequence[Signals]
) -> tuple[np.ndarray, np.ndarray]:
    """The vectors and their actions, and one for the start that hears every observation."""
    vectors, actions = controller.vectors, controller.actions
    action = actions[[(vectors @ problem.start).argmax()]]
    heard = raw[problem.channel[action[0]]]
    successors = heard.successors(problem.ahead(problem.start[None], action), vectors)
    opening = problem.vectors(action, heard.futures(successors, vectors))
    return np.r_[opening, vectors], np.r_[action, actions]

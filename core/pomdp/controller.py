"""A finite-state controller: a policy whose value can be computed exactly."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .arrays import fixed_point
from .problem import Problem
from .shortlists import best_links
from .signals import Signals

ROUGH, EXACT = 3e-3, 1e-8
OCCUPANCY_STEPS = 6


@dataclass(frozen=True, eq=False)
class Controller:
    """Each vector takes an action and then follows a plan, which names a vector for each signal.

    Actions of one channel share their plans, so one backup serves them all.
    """

    vectors: np.ndarray
    actions: np.ndarray
    plans: np.ndarray
    visits: np.ndarray
    """(vector, state): the discounted time spent there."""
    futures: np.ndarray
    """(plan, next state): the worth of following a plan."""
    channels: np.ndarray
    """Of each plan."""

    def value(self, belief: np.ndarray) -> float:
        return float((self.vectors @ belief).max())

    def gain_over(self, other: Controller) -> float:
        """How much more this one expects, summed over the beliefs that it visits."""
        before = (self.visits @ other.vectors.T).max(axis=1)
        return float((self.visits * self.vectors).sum() - before.sum())

    def beside(self, other: Controller) -> Controller:
        """The vectors and plans of both, each with half the visits."""
        return Controller(
            np.r_[self.vectors, other.vectors],
            np.r_[self.actions, other.actions],
            np.r_[self.plans, other.plans + len(self.futures)],
            np.r_[self.visits, other.visits] / 2,
            np.r_[self.futures, other.futures],
            np.r_[self.channels, other.channels],
        )

    def by_plan(self, rows: np.ndarray) -> np.ndarray:
        """Sums of rows that come one for each vector."""
        return (np.arange(len(self.futures))[:, None] == self.plans) @ rows

    def ahead(self, problem: Problem) -> np.ndarray:
        """(plan, next state): the beliefs that each plan has to answer."""
        return self.by_plan(problem.ahead(self.visits, self.actions))


def evaluated(
    problem: Problem, controller: Controller, signals: Sequence[Signals], exactly: bool = False
) -> Controller:
    """Point every plan at the best vectors, and find what the closed controller is worth."""
    links = _links(problem, controller, signals).astype(
        float if exactly else np.float32, copy=False
    )
    step = problem.step[controller.actions]

    def futures(vectors: np.ndarray) -> np.ndarray:
        return (links @ vectors.T.astype(links.dtype)[:, :, None])[:, :, 0].T

    def onward(vectors: np.ndarray) -> np.ndarray:
        return (step @ futures(vectors)[controller.plans][:, :, None])[:, :, 0]

    reward = problem.reward[controller.actions]
    share = (EXACT if exactly else ROUGH) * min(1, 20 * (1 - problem.discount))
    vectors = fixed_point(onward, reward, controller.vectors, share)
    if exactly:
        # Whatever error is left comes off the claim, which makes it a true lower bound.
        excess = (vectors - reward - onward(vectors)).max(initial=0)
        vectors = vectors - excess / (1 - problem.discount)
    controller = replace(controller, vectors=vectors, futures=futures(vectors).astype(float))
    return (
        controller if exactly else replace(controller, visits=_visits(problem, controller, links))
    )


def _links(problem: Problem, controller: Controller, signals: Sequence[Signals]) -> np.ndarray:
    ahead, vectors = controller.ahead(problem), controller.vectors
    if len(signals) == 1:
        return best_links(signals[0], ahead, vectors)
    links = np.empty((len(problem.start), len(ahead), len(vectors)))
    for channel in set(controller.channels.tolist()):
        own, heard = controller.channels == channel, signals[channel]
        links[:, own] = best_links(heard, ahead[own], vectors)
    return links


def _visits(problem: Problem, controller: Controller, links: np.ndarray) -> np.ndarray:
    """The last round's visits, moved on a few steps. They need only place the next beliefs."""
    first = np.zeros_like(controller.visits)
    first[(controller.vectors @ problem.start).argmax()] = problem.start
    step = problem.step[controller.actions]
    owner = controller.by_plan(np.eye(len(first)))
    visits = controller.visits
    for _ in range(OCCUPANCY_STEPS):
        ahead = owner @ (visits[:, None] @ step)[:, 0]
        visits = first + (ahead.T.astype(links.dtype)[:, None] @ links)[:, 0].T
    return visits + 1e-6 * controller.visits

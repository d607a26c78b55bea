"""One point-based backup: new plans at new beliefs, then the best action and plan for each."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from .arrays import as_columns, best_vectors, normalised, sums_by
from .controller import Controller
from .problem import Problem
from .signals import Signals

FEWEST_ACTIONS_TRIED = 4
CANDIDATES = 512
OPENINGS = 4
"""The start gets a plan for each of its best few actions, since a plan flatters its own."""


def improved(
    problem: Problem,
    controller: Controller,
    signals: Sequence[Signals],
    beliefs: np.ndarray,
    points: np.ndarray,
    size: int,
    dice: Generator | None,
) -> Controller:
    """At most `size` vectors that serve `beliefs`, the first of which is the start.

    The plans on offer are the controller's own and a new one for each point and channel.
    With `dice`, half of the new ones follow a random action rather than the most promising.
    """
    points = np.r_[np.tile(problem.start, (OPENINGS, 1)), points]
    futures = np.r_[controller.futures, *_backups(problem, controller, signals, points, dice)]
    channels = np.r_[controller.channels, np.repeat(np.arange(len(signals)), len(points))]
    sources = np.r_[controller.by_plan(controller.visits), np.tile(points, (len(signals), 1))]
    actions, plans, vectors = _candidates(problem, futures, channels, sources)
    directions = normalised(beliefs)
    kept = np.flatnonzero(np.bincount(best_vectors(directions, vectors)))
    while len(kept) > size:
        kept = np.delete(kept, _least_missed(beliefs, vectors[kept], len(kept) - size))
    visits = sums_by(best_vectors(directions, vectors[kept]), beliefs, len(kept))
    used, plan_of = np.unique(plans[kept], return_inverse=True)
    return Controller(vectors[kept], actions[kept], plan_of, visits, futures[used], channels[used])


def least_served(
    problem: Problem, controller: Controller, beliefs: np.ndarray, count: int, generator: Generator
) -> np.ndarray:
    """Some of the beliefs, by preference those far from any that has a plan."""
    directions = normalised(beliefs)
    actions = controller.actions[best_vectors(directions, controller.vectors)]
    roots = np.sqrt(normalised(problem.ahead(directions, actions)))
    distance = 1 + 1e-6 - (np.sqrt(normalised(controller.ahead(problem))) @ roots.T).max(axis=0)
    return directions[np.argsort(-distance / generator.exponential(size=len(distance)))[:count]]


def _least_missed(beliefs: np.ndarray, vectors: np.ndarray, most: int) -> list[int]:
    """Up to `most` vectors that the beliefs can best do without."""
    count, rows = len(vectors), np.arange(len(beliefs))
    scores = beliefs.astype(np.float32) @ as_columns(vectors)
    best = scores.argmax(axis=1)
    first = scores[rows, best]
    scores[rows, best] = -np.inf
    second = scores.argmax(axis=1)
    loss = np.bincount(best, first - scores[rows, second], count)
    loss[best[0]] = np.inf
    lanes = scores.shape[1]
    pairs = np.bincount(best * lanes + second, minlength=lanes**2)
    understudy = pairs.reshape(lanes, lanes).argmax(axis=1).tolist()
    # Either of two twins would hardly be missed, but both together would.
    dropped: list[int] = []
    needed = set()
    for vector in np.argsort(loss)[: most + (count - most) // 3].tolist():
        if vector not in needed and understudy[vector] not in dropped:
            dropped.append(vector)
            needed.add(understudy[vector])
    return dropped[:most]


def _backups(
    problem: Problem,
    controller: Controller,
    signals: Sequence[Signals],
    points: np.ndarray,
    dice: Generator | None,
) -> list[np.ndarray]:
    vectors = controller.vectors
    ahead = points @ problem.step
    nearest = vectors[best_vectors(points, vectors)]
    promise = problem.reward @ points.T + np.einsum("aps,ps->ap", ahead, nearest)
    if dice:
        promise[:, OPENINGS::2] = dice.random(promise[:, OPENINGS::2].shape)
    places = np.zeros(len(points), int)
    places[:OPENINGS] = np.arange(OPENINGS)
    futures = []
    for channel, heard in enumerate(signals):
        own = np.flatnonzero(problem.channel == channel)
        order = np.argsort(-promise[own], axis=0, kind="stable")
        action = own[order[places % len(own), np.arange(len(points))]]
        successors = heard.successors(ahead[action, np.arange(len(points))], vectors)
        futures.append(heard.futures(successors, vectors))
    return futures


def _candidates(
    problem: Problem, futures: np.ndarray, channels: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each plan after the few actions that do best where the plan was made."""
    vectors = problem.reward[:, None] + futures @ problem.step.transpose(0, 2, 1)
    fitting = problem.channel[:, None] == channels
    worth = np.where(fitting, np.einsum("aps,ps->ap", vectors, sources), -np.inf)
    tried = max(FEWEST_ACTIONS_TRIED, CANDIDATES // len(futures))
    actions = np.argsort(-worth, axis=0, kind="stable")[:tried].ravel()
    plans = np.arange(len(actions)) % len(futures)
    actions, plans = actions[fitting[actions, plans]], plans[fitting[actions, plans]]
    return actions, plans, vectors[actions, plans]

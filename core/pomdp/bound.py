"""Values that no policy can exceed."""

import numpy as np

from .arrays import CACHED_SCORES, normalised, one_thread
from .model import Pomdp
from .problem import Problem
from .signals import Signals

ROUGH_SIGNALS = 256
MOST_ROUNDS = 12
MOST_PRODUCTS = 3e9
"""A sweep that would need more multiplications is left out, and the bound stays looser."""
MOST_POINTS = 200
MOST_COMPARISONS = 1e6
SAWTOOTH_SWEEPS = 500


@one_thread()
def informed_bound(model: Pomdp) -> float:
    """Hauskrecht's fast informed bound at the start, looking one step ahead.

    Small models get a sawtooth bound over their nearest beliefs on top of it.
    """
    problem = Problem.of(model)
    raw = [Signals.of(shown.T) for shown in problem.observation]
    values = _informed_values(problem, raw)
    ahead = problem.start @ problem.step
    later = [_heard(ahead[[a]], raw[c], values)[0] for a, c in enumerate(problem.channel)]
    bound = min((problem.reward @ problem.start + later).max(), _sawtooth(problem, values))
    rounding = 1e-10 * np.abs(values).max()
    return float(bound + problem.final_values @ model.start + rounding)


def _informed_values(problem: Problem, raw: list[Signals]) -> np.ndarray:
    """(action, state) values for one who learns each state a step late."""
    seen = problem.mdp_values(problem.reward)
    if seen.size**2 * len(raw[0]) > MOST_PRODUCTS:
        return seen
    rough = [heard.alike(np.ones(len(problem.start)), ROUGH_SIGNALS) for heard in raw]
    guess = seen
    for _ in range(MOST_ROUNDS):
        change = problem.values_under(guess.argmax(axis=0), _sweep(problem, rough, guess) - guess)
        guess = guess + change
        if np.abs(change).max() <= 1e-4 * np.abs(seen).max():
            break
    # Whatever the guess, this correction lifts it to the fixed point or above.
    return np.minimum(seen, guess + problem.mdp_values(_sweep(problem, raw, guess) - guess))


def _sweep(problem: Problem, signals: list[Signals], values: np.ndarray) -> np.ndarray:
    steps = zip(problem.step, problem.channel, strict=True)
    return problem.reward + [_heard(step, signals[channel], values) for step, channel in steps]


def _heard(ahead: np.ndarray, signals: Signals, values: np.ndarray) -> np.ndarray:
    """For each belief, the sum over signals of the best action's value."""
    weighted = (values[:, None] * ahead).reshape(-1, ahead.shape[1])
    block = max(64, CACHED_SCORES // len(weighted))
    total = np.zeros(len(ahead))
    for at in range(0, len(signals), block):
        scores = weighted @ signals.likelihood[at : at + block].T
        total += scores.reshape(len(values), len(ahead), -1).max(axis=0).sum(axis=1)
    return total


def _sawtooth(problem: Problem, values: np.ndarray) -> float:
    """Value iteration over a few beliefs, with an upper interpolation between them."""
    actions, states = values.shape
    branches = actions * problem.observation.shape[2]
    room = min(MOST_POINTS, int(np.sqrt(MOST_COMPARISONS / (branches * states))))
    if room < 2 * states:
        return np.inf
    points = _nearest_beliefs(problem, room)
    after = _after(problem, points).reshape(-1, states)
    with np.errstate(divide="ignore", invalid="ignore"):
        # How much of each point fits inside each posterior.
        fits = np.where(points > 0, after[:, None] / points, np.inf).min(axis=2)
    informed = (after @ values.T).max(axis=1)
    upper = (points @ values.T).max(axis=1)
    for _ in range(SAWTOOTH_SWEEPS):
        corners = upper[:states]
        below = (fits * (upper - points @ corners)).min(axis=1)
        later = np.minimum(informed, after @ corners + below).reshape(len(points), actions, -1)
        lowered = np.minimum(upper, (points @ problem.reward.T + later.sum(axis=2)).max(axis=1))
        settled = (upper - lowered).max() <= 1e-8 * np.abs(upper).max()
        upper = lowered
        if settled:
            break
    return float(upper[states] * problem.start.sum())


def _after(problem: Problem, beliefs: np.ndarray) -> np.ndarray:
    """(belief, action, observation, state): posteriors, weighted by their discounted chance."""
    shown = problem.observation[problem.channel]
    return np.einsum("bs,ast,atz->bazt", beliefs, problem.step, shown)


def _nearest_beliefs(problem: Problem, room: int) -> np.ndarray:
    """The corners, the start, and then what the start leads to, breadth first."""
    states = len(problem.start)
    points = [*np.eye(states), normalised(problem.start)]
    known = {point.round(6).tobytes() for point in points}
    at = states
    while at < len(points) < room:
        after = _after(problem, points[at][None]).reshape(-1, states)
        for posterior in normalised(after[after.sum(axis=1) > 1e-12]):
            if posterior.round(6).tobytes() not in known:
                known.add(posterior.round(6).tobytes())
                points.append(posterior)
        at += 1
    return np.array(points[:room])

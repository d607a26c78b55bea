"""A POMDP as a handful of checked arrays."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import AtlasError

MOST_STATES = 256
MOST_ACTIONS = 256
MOST_NUMBERS = 10_000_000
"""In any one array."""
LARGEST_REWARD = 1e15
HIGHEST_DISCOUNT = 0.99999
"""Nearer to 1, rounding errors outgrow the differences between actions."""
SUM_TOLERANCE = 1e-5
"""Wide enough for probabilities that were stored in 32 bits."""


@dataclass(frozen=True, eq=False)
class Pomdp:
    """Build one with `Pomdp.of`.

    A step pays the reward of the present state, moves, and then shows an observation of the
    state it has reached.
    """

    transition: np.ndarray
    """(action, state, next state)"""
    observation: np.ndarray
    """(channel, state, observation): actions that show the same things share a channel."""
    channel: np.ndarray
    """Each action's channel."""
    reward: np.ndarray
    """(action, state)"""
    start: np.ndarray
    discount: float
    state_names: tuple[str, ...] = ()
    action_names: tuple[str, ...] = ()

    @classmethod
    def of(
        cls,
        transition: ArrayLike,
        observation: ArrayLike,
        reward: ArrayLike,
        start: ArrayLike,
        discount: ArrayLike,
    ) -> Pomdp:
        """Check the arrays, and raise `AtlasError` on the first that is wrong.

        Parameters
        ----------
        transition
            (action, state, next state)
        observation
            (state, observation), or (action, state, observation)
        reward
            (state), or (action, state)
        start
            The belief before the first step.
        discount
            Between 0 and 1, both excluded.
        """
        moves = _numbers("transition", transition)
        if moves.ndim != 3 or moves.shape[1] != moves.shape[2]:
            raise _wrong_shape("transition", moves, "(action, state, next state)")
        actions, states, _ = moves.shape
        check_size(states, actions)
        shown, paid = _numbers("observation", observation), _numbers("reward", reward)
        first = _numbers("start", start)
        if shown.shape[:-1] not in ((states,), (actions, states)):
            wanted = f"({states}, observations) or ({actions}, {states}, observations)"
            raise _wrong_shape("observation", shown, wanted)
        if paid.shape not in ((states,), (actions, states)):
            raise _wrong_shape("reward", paid, f"({states},) or ({actions}, {states})")
        if first.shape != (states,):
            raise _wrong_shape("start", first, f"({states},)")
        if np.abs(paid).max() > LARGEST_REWARD:
            raise AtlasError(f"A reward lies beyond ±{LARGEST_REWARD:g}. Scale the rewards down.")
        return cls(
            _probabilities("transition", moves),
            *_channels(_probabilities("observation", shown), actions),
            np.broadcast_to(paid, (actions, states)),
            _probabilities("start", first),
            checked_discount(discount),
        )


def check_size(states: int, actions: int) -> None:
    if states > MOST_STATES or actions > MOST_ACTIONS:
        raise AtlasError(
            f"The model has {states} states and {actions} actions. "
            f"The solver takes at most {MOST_STATES} and {MOST_ACTIONS}."
        )


def checked_discount(discount: ArrayLike) -> float:
    given = _numbers("discount", discount)
    if given.size != 1:
        raise _wrong_shape("discount", given, "one number")
    value = given.item()
    if not 0 < value < 1:
        raise AtlasError(f"The discount is {value:g}. It must lie between 0 and 1, both excluded.")
    if value > HIGHEST_DISCOUNT:
        raise AtlasError(f"The discount is too near 1. The solver takes up to {HIGHEST_DISCOUNT}.")
    return value


def _numbers(name: str, given: ArrayLike) -> np.ndarray:
    values = np.asarray(given)
    if values.dtype.kind not in "biuf":
        raise AtlasError(f"The {name} is not a number: it must hold real numbers only.")
    if not 0 < values.size <= MOST_NUMBERS:
        raise AtlasError(f"The {name} holds {values.size:,} numbers; give 1 to {MOST_NUMBERS:,}.")
    values = values.astype(float)
    if not np.isfinite(values).all():
        raise AtlasError(f"{_first(name, ~np.isfinite(values))} is not a finite number.")
    return values


def _probabilities(name: str, values: np.ndarray) -> np.ndarray:
    if (values < 0).any():
        raise AtlasError(f"{_first(name, values < 0)} is a negative probability.")
    totals = values.sum(axis=-1)
    wrong = np.abs(totals - 1) > SUM_TOLERANCE
    if wrong.any():
        raise AtlasError(
            f"The probabilities of {_first(name, wrong)} sum to {totals[wrong][0]:.6g}. "
            "They must sum to 1."
        )
    return values / totals[..., None]


def _channels(observation: np.ndarray, actions: int) -> tuple[np.ndarray, np.ndarray]:
    if observation.ndim == 2:
        return observation[None], np.zeros(actions, int)
    first_with: dict[bytes, int] = {}
    twins = [first_with.setdefault(shown.tobytes(), at) for at, shown in enumerate(observation)]
    distinct, channel = np.unique(twins, return_inverse=True)
    return observation[distinct], channel


def _first(name: str, wrong: np.ndarray) -> str:
    return f"{name}{np.argwhere(wrong)[0].tolist()}" if wrong.ndim else name


def _wrong_shape(name: str, values: np.ndarray, wanted: str) -> AtlasError:
    return AtlasError(f"The {name} has the shape {values.shape}. It must be {wanted}.")

"""A solved scenario: every action's value at any belief, and the evidence for putting one first."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...pomdp import Pomdp, Solution, solve
from .dynamics import WELL_SUPPORTED, Dynamics
from .regimens import NONE
from .scenario import Scenario
from .states import IN_ICU, INFECTED
from .transitions import SIZE

CANNOT_RANK = "The evidence cannot rank the actions"
NO_CHOICE = -1
TIED = "a tie"
STANDS_OUT = 0.8
"""The share of resamples in which an action must come first."""
_ROWS_AT_ONCE = 1024
_ROUNDING = 1e-7
"""Of the largest possible value: actions nearer than this are tied."""


def _reward(dynamics: Dynamics, scenario: Scenario) -> np.ndarray:
    parts = map(dynamics.framing.regimens.parts, dynamics.offered)
    costs = [sum(map(scenario.cost, drugs)) for drugs in parts]
    return np.array(scenario.rewards) - np.outer(costs, IN_ICU)


def _pomdp(dynamics: Dynamics, scenario: Scenario) -> Pomdp:
    regimens, offered = dynamics.framing.regimens, dynamics.offered
    model = Pomdp.of(
        dynamics.transition[offered],
        dynamics.observation,
        _reward(dynamics, scenario),
        dynamics.start,
        scenario.discount,
    )
    return replace(
        model,
        state_names=dynamics.framing.state_names,
        action_names=tuple(np.array(regimens.names)[offered].tolist()),
    )


@dataclass(frozen=True, eq=False)
class Policy:
    """A solved scenario, from `Model.solved`.

    Arrays with a column an action have one for each of `dynamics.offered`.
    """

    dynamics: Dynamics
    scenario: Scenario
    solution: Solution

    @classmethod
    def solved(cls, dynamics: Dynamics, scenario: Scenario) -> Policy:
        return cls(dynamics, scenario, solve(_pomdp(dynamics, scenario), quick=True))

    @cached_property
    def reward(self) -> np.ndarray:
        return _reward(self.dynamics, self.scenario)

    def pomdp(self) -> Pomdp:
        """The model that was solved, with the names of its states and actions."""
        return _pomdp(self.dynamics, self.scenario)

    def choose(
        self, beliefs: np.ndarray, suspected: np.ndarray, with_stability: bool = True
    ) -> pd.DataFrame:
        """The first action at each belief, whether or not the evidence lets it be named.

        Parameters
        ----------
        beliefs
            (row, state)
        suspected
            For each row, whether infection is suspected, which keeps "none" from leading.
        with_stability
            Resample the patients, which takes most of the time.

        Returns
        -------
        `action` (a number, or NO_CHOICE), `value`, `support`, `stability`, `tied`, `stands_out`.
        """
        return pd.DataFrame(self._chosen(beliefs, suspected, with_stability))

    def _chosen(
        self, beliefs: np.ndarray, suspected: np.ndarray, with_stability: bool = True
    ) -> dict[str, np.ndarray]:
        """Arrays, since each step in pandas would hold up a slider."""
        parts = []
        for at in range(0, max(1, len(beliefs)), _ROWS_AT_ONCE):
            some = beliefs[at : at + _ROWS_AT_ONCE]
            allowed = self._allowed(some, suspected[at : at + _ROWS_AT_ONCE])
            values, futures = self._values(some)
            leader, tied = self._leader(np.where(allowed, values, -np.inf))
            best = np.arange(len(some)), leader
            firsts = self._firsts(some, futures, allowed) if with_stability else values * np.nan
            found = [self.dynamics.offered[best[1]], values[best], self._support(some)[best]]
            parts.append(np.where(allowed[best], [*found, firsts[best], tied], np.nan))
        action, value, support, stability, tied = np.concatenate(parts, axis=1)
        action = np.nan_to_num(action, nan=NO_CHOICE).astype(int)
        columns = {"action": action, "value": value, "support": support, "stability": stability}
        sure = (stability >= STANDS_OUT) & (support >= WELL_SUPPORTED) & self.dynamics.can_rank
        # Records cannot show whether to treat at all, so "none" never stands out.
        stands_out = sure & (action != NONE) & (tied == 0)
        return columns | {"tied": tied == 1, "stands_out": stands_out}

    def advise(
        self, beliefs: np.ndarray, suspected: np.ndarray, unwell: np.ndarray
    ) -> pd.DataFrame:
        """The first action at each belief, named only where the evidence allows.

        Parameters
        ----------
        beliefs, suspected
            As for `choose`.
        unwell
            For each row, whether the patient is too ill for "none" to be named.

        Returns
        -------
        `action`, `value`, `support`, `stability`, `stands_out` and whether it is `untreated`.
        Where `why_unranked` gives a reason, the first four are empty.
        """
        chosen = self._chosen(beliefs, suspected)
        action = chosen["action"]
        reasons = {
            "too few patients in this state had any of them": action == NO_CHOICE,
            "differences are within chance": np.full(len(action), not self.dynamics.can_rank),
            "the first are tied": chosen.pop("tied"),
            "records cannot show whether to treat": (action == NONE) & unwell,
        }
        why = np.select(list(reasons.values()), list(reasons), "")
        for name in ("value", "support", "stability"):
            chosen[name][why != ""] = np.nan
        chosen["action"] = self.dynamics.framing.action_names(
            np.where(why == "", action, NO_CHOICE)
        )
        return pd.DataFrame(chosen | {"why_unranked": why, "untreated": action == NONE})

    def ranked(self, belief: np.ndarray, suspected: bool) -> pd.DataFrame:
        """Every offered action at one belief, best first, and those that may not lead last.

        Parameters
        ----------
        belief, suspected
            One row of what `choose` takes.

        Returns
        -------
        `action`, its `name`, whether it is `untreated`, its `value`, `support` and `stability`,
        whether it is `allowed` to lead, and its `rank`, which tied actions share. `behind` is the
        value lost against the first, with a 95% interval over resampled patients.
        """
        beliefs = belief[None]
        allowed = self._allowed(beliefs, np.array([suspected]))
        (values,), futures = self._values(beliefs)
        order = np.lexsort((-values, ~allowed[0]))
        (draws,) = self._resampled_values(beliefs, futures)
        low, high = np.percentile(draws[:, order[:1]] - draws, [2.5, 97.5], axis=0)
        columns = {
            "action": self.dynamics.offered,
            "name": self.dynamics.framing.action_names(self.dynamics.offered),
            "untreated": self.dynamics.offered == NONE,
            "value": values,
            "behind": values[order[0]] - values,
            "behind_low": low,
            "behind_high": high,
            "support": self._support(beliefs)[0],
            "stability": self._firsts(beliefs, futures, allowed)[0],
            "allowed": allowed[0],
            "rank": 1 + (allowed & (values > values[:, None] + self._tie)).sum(axis=1),
        }
        return pd.DataFrame({name: column[order] for name, column in columns.items()})

    def ranked_beside(self, other: Policy, belief: np.ndarray, suspected: bool) -> pd.DataFrame:
        """`ranked`, with the rank that each action `had` under another scenario."""
        own, before = self.ranked(belief, suspected), other.ranked(belief, suspected)
        return own.assign(had=own.action.map(before.set_index("action")["rank"]))

    @cached_property
    def by_state(self) -> pd.DataFrame:
        """The policy map: what `choose` gives if each `state` were certain, by its number.

        Its `action` is a name here: empty for no choice, and "a tie" for a tie.
        """
        framing = self.dynamics.framing
        chosen = self._chosen(np.eye(SIZE)[IN_ICU], INFECTED[IN_ICU])
        chosen["action"] = np.where(chosen["tied"], TIED, framing.action_names(chosen["action"]))
        states = np.array(framing.state_names)[IN_ICU]
        return pd.DataFrame({"state": states, **chosen}, np.flatnonzero(IN_ICU))

    @cached_property
    def _tie(self) -> float:
        return _ROUNDING * float(np.abs(self.reward).max()) / (1 - self.scenario.discount)

    def _leader(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Along the last axis: the place of the highest value, and whether another ties with it."""
        level = values >= values.max(axis=-1, keepdims=True) - self._tie
        return values.argmax(axis=-1), level.sum(axis=-1) > 1

    def _support(self, beliefs: np.ndarray) -> np.ndarray:
        return beliefs @ self.dynamics.patients[self.dynamics.offered].T

    def _allowed(self, beliefs: np.ndarray, suspected: np.ndarray) -> np.ndarray:
        allowed = self._support(beliefs) >= self.dynamics.fewest_patients - 1e-9
        allowed[suspected | (beliefs @ INFECTED >= 0.5), NONE] = False
        return allowed

    def _values(self, beliefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Values, and for each belief the worth of each next state under its best action."""
        futures = self.solution.futures
        ahead = self.scenario.discount * beliefs @ self.dynamics.transition[self.dynamics.offered]
        values = np.empty((len(ahead), len(beliefs)))
        plans = np.empty(values.shape, int)
        for action, moved in enumerate(ahead):
            plans[action] = (moved @ futures.T).argmax(axis=1)
            values[action] = np.einsum("bs,bs->b", moved, futures[plans[action]])
        values += self.reward @ beliefs.T
        return values.T, futures[plans[values.argmax(axis=0), np.arange(len(beliefs))]]

    def _resampled_values(self, beliefs: np.ndarray, futures: np.ndarray) -> np.ndarray:
        """(belief, resample, action), less a constant: the next step resampled, the rest held."""
        resampled = self.dynamics.resampled
        spread = futures - futures.mean(axis=1, keepdims=True)
        pairs = self.scenario.discount * beliefs[:, :, None] * spread[:, None]
        later = pairs.reshape(-1, SIZE**2) @ resampled.reshape(-1, SIZE**2).T
        return later.reshape(-1, *resampled.shape[:2]) + (beliefs @ self.reward.T)[:, None]

    def _firsts(self, beliefs: np.ndarray, futures: np.ndarray, allowed: np.ndarray) -> np.ndarray:
        """The share of resamples in which each action comes first alone; none without a rival."""
        draws = self._resampled_values(beliefs, futures)
        draws += np.where(allowed, 0, -np.inf)[:, None]
        leader, tied = self._leader(draws)
        places = leader + allowed.shape[1] * np.arange(len(beliefs))[:, None]
        wins = np.bincount(places[~tied], minlength=allowed.size).reshape(allowed.shape)
        contested = allowed & (allowed.sum(axis=1, keepdims=True) > 1)
        return np.where(contested, wins / draws.shape[1], np.nan)

"""What other policies would have earned, estimated from what the clinicians did.

A policy here picks which antibiotic, at the first few reviews at which the clinicians gave any.
Whether to treat follows signs of infection that no record holds, so that choice stays theirs.
A stay is scored by how and when it ended, because the infection labels depend on the treatment.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import ClassVar

import numpy as np
import pandas as pd

from ...stats.estimate import Z_95, Estimate
from .policy import NO_CHOICE
from .regimens import NONE
from .scenario import Scenario
from .signs import PROVEN
from .states import DEATH, LEFT_ALIVE, UNKNOWN

_LEAST_PROPENSITY = 0.02
"""Caps one step's importance weight at 50."""
_MOST_PROPENSITY_ROWS = 20_000
_RIDGE = 10.0
_PRIOR_STAYS = 10


class Candidate(StrEnum):
    """Who picks the antibiotic."""

    LEARNED = "learned"
    CONSTANT = "constant"
    RANDOM = "random"
    CLINICIANS = "clinicians"


class Estimator(StrEnum):
    DOUBLY_ROBUST = "doubly robust"
    WEIGHTED = "weighted importance sampling"


class Outcome(StrEnum):
    """What a stay is scored by: the discounted reward of its ending, or leaving alive."""

    VALUE = "value"
    SURVIVAL = "survival"


@dataclass(frozen=True)
class PolicyValue:
    """One off-policy estimate."""

    FEWEST_EFFECTIVE_STAYS: ClassVar[int] = 30
    """Under this, the normal interval of a weighted mean is not to be trusted."""

    policy: Candidate
    estimator: Estimator
    outcome: Outcome
    estimate: Estimate
    gain: Estimate
    """Over the clinicians."""
    effective_stays: float
    """The effective sample size among the stays in which the policy had a choice."""

    @property
    def trusted(self) -> bool:
        return self.effective_stays >= self.FEWEST_EFFECTIVE_STAYS


def doubly_robust(
    values: tuple[PolicyValue, ...], policy: Candidate, outcome: Outcome
) -> PolicyValue | None:
    """The estimate that verdicts rest on."""
    wanted = (policy, Estimator.DOUBLY_ROBUST, outcome)
    return next((v for v in values if (v.policy, v.estimator, v.outcome) == wanted), None)


def stay_outcomes(steps: pd.DataFrame, scenario: Scenario) -> pd.DataFrame:
    """For each row, its stay's survival and discounted final reward."""
    final = np.array(scenario.rewards)[np.where(steps.ending == DEATH, DEATH, LEFT_ALIVE)]
    value = scenario.discount ** steps.reviews.to_numpy() * final / (1 - scenario.discount)
    return pd.DataFrame(
        {Outcome.VALUE: value, Outcome.SURVIVAL: (steps.ending == LEFT_ALIVE).to_numpy(float)}
    )


def off_policy_values(
    steps: pd.DataFrame,
    picks: Mapping[Candidate, np.ndarray],
    actions: int,
    scenario: Scenario,
    reviews: int,
) -> tuple[PolicyValue, ...]:
    """`picks` holds, for each policy, one action a step or else one share an action."""
    used = ((steps.review < reviews) & (steps.ending != UNKNOWN)).to_numpy()
    steps = steps[used].reset_index(drop=True)
    if steps.patient.nunique() < 2:
        return ()
    records = _Records(steps, actions, stay_outcomes(steps, scenario))
    found = records.values(Candidate.CLINICIANS, records.taken, np.ones(len(steps)))
    propensity = _propensity(records.features, steps.action.to_numpy(), records.treated)
    for name, pick in picks.items():
        if pick.dtype.kind == "f":
            free, wanted = records.treated, pick
        else:
            free, wanted = records.treated & (pick[used] != NO_CHOICE), np.eye(actions)[pick[used]]
        target = np.where(free[:, None], wanted, records.taken)
        ratio = np.where(free, (target * records.taken).sum(axis=1) / propensity, 1)
        found += records.values(name, target, ratio)
    return tuple(found)


class _Records:
    """The followed reviews of the stays whose ending is known."""

    def __init__(self, steps: pd.DataFrame, actions: int, outcomes: pd.DataFrame) -> None:
        self.review = steps.review.to_numpy()
        self.first = np.flatnonzero(self.review == 0)
        self.patient = pd.factorize(steps.patient.to_numpy()[self.first])[0]
        self.treated = ((steps.action != NONE) & ~steps.comfort).to_numpy()
        self.taken = np.eye(actions)[steps.action.to_numpy()]
        self.features = _features(steps, actions)
        self.outcomes = outcomes[list(Outcome)].to_numpy()

    def values(self, policy: Candidate, target: np.ndarray, ratio: np.ndarray) -> list[PolicyValue]:
        weight = np.multiply.reduceat(ratio, self.first)
        chose = weight[np.logical_or.reduceat(self.treated, self.first)]
        effective = float(chose.sum() ** 2 / max(chose @ chose, 1e-12))
        observed = self.outcomes[self.first]
        robust = self._doubly_robust(target, ratio)
        share = weight / max(weight.mean(), 1e-12)
        weighted = share @ observed / len(share) if weight.any() else np.full(2, np.nan)
        found = []
        for column, outcome in enumerate(Outcome):
            seen, mean = observed[:, column], weighted[column]
            spread = _spread(seen, share, effective)
            for estimator, worth in (
                (Estimator.DOUBLY_ROBUST, robust[:, column]),
                (Estimator.WEIGHTED, mean + share * (seen - mean)),
            ):
                alone = self._mean(worth, spread * float(np.linalg.norm(share)))
                if outcome is Outcome.SURVIVAL:
                    value, low, high = np.clip([alone.value, alone.low, alone.high], 0, 1).tolist()
                    alone = Estimate(value, low, high, alone.n)
                gain = self._mean(worth - seen, spread * float(np.linalg.norm(share - 1)))
                found.append(PolicyValue(policy, estimator, outcome, alone, gain, effective))
        return found

    def _doubly_robust(self, target: np.ndarray, ratio: np.ndarray) -> np.ndarray:
        """Fitted Q from the last review back, each step corrected by its weighted error."""
        worth, fitted = self.outcomes.copy(), self.outcomes.copy()
        goes_on = np.append(self.review[1:] > 0, False)
        for review in range(self.review.max(), -1, -1):
            rows = np.flatnonzero(self.review == review)
            later = rows + goes_on[rows]
            worth[rows], fitted[rows] = worth[later], fitted[later]
            rows = rows[self.treated[rows]]
            if len(rows):
                design = np.c_[self.features[rows], self.taken[rows]]
                centre, level = design.mean(axis=0), fitted[rows].mean(axis=0)
                design -= centre
                gram = design.T @ design + _RIDGE * np.eye(len(centre))
                slopes = np.linalg.solve(gram, design.T @ (fitted[rows] - level))
                expected = level + design @ slopes
                change = (target[rows] - self.taken[rows]) @ slopes[-target.shape[1] :]
                fitted[rows] = expected + change
                worth[rows] = fitted[rows] + ratio[rows, None] * (worth[rows] - expected)
        return worth[self.first]

    def _mean(self, worth: np.ndarray, expected: float) -> Estimate:
        """The error seen, by patient, but raised halfway to what the weights lead one to expect.

        A few heavy stays that all went well would otherwise make it look small.
        """
        mean = worth.mean()
        by_patient = np.bincount(self.patient, worth - mean)
        seen = by_patient @ by_patient
        margin = Z_95 * np.sqrt(max(seen, (seen + expected**2) / 2)) / len(worth)
        return Estimate(float(mean), float(mean - margin), float(mean + margin), len(by_patient))


def _spread(outcome: np.ndarray, weight: np.ndarray, effective: float) -> float:
    """The outcome's standard deviation under the policy, from tempered weights."""
    if not weight.any():
        return float(outcome.std())
    own = np.cov(outcome, aweights=np.sqrt(weight), ddof=0)
    return float(np.average([own, outcome.var()], weights=[effective, _PRIOR_STAYS]) ** 0.5)


def _features(steps: pd.DataFrame, actions: int) -> np.ndarray:
    """What was known at each review, in columns of like size."""
    previous, resistant = steps.previous.to_numpy(), steps.resistant_to.to_numpy()
    drugs = np.arange((actions - 1).bit_length() - 1)
    failing = (previous != NONE) & (previous & ~resistant == 0)
    columns = [
        steps.low_pressure,
        steps.sofa.fillna(0) / 4,
        np.log(steps.lactate.fillna(1.5).clip(0.5)),
        steps.age.fillna(65) / 15,
        steps.review == 0,
        failing,
        np.eye(6)[steps.presentation.to_numpy()],
        np.eye(PROVEN + 1)[steps.workup.to_numpy()],
        # Most regimens are simply continued, an effect too large to shrink like the others.
        3 * np.eye(actions)[previous] * ~failing[:, None],
        resistant[:, None] >> drugs & 1,
        steps.susceptible_to.to_numpy()[:, None] >> drugs & 1,
    ]
    return np.column_stack(columns).astype(float)


def _propensity(features: np.ndarray, action: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The chance that the clinicians would pick the antibiotics they did, given that they treat."""
    from sklearn.linear_model import LogisticRegression

    chance, rows = np.ones(len(action)), np.flatnonzero(chosen)
    if len(np.unique(action[rows])) > 1:
        centred = features[rows] - features[rows].mean(axis=0)
        some = slice(None, None, len(rows) // _MOST_PROPENSITY_ROWS + 1)
        model = LogisticRegression(C=0.3, max_iter=500).fit(centred[some], action[rows][some])
        own = model.classes_ == action[rows, None]
        chance[rows] = (model.predict_proba(centred) * own).sum(axis=1)
    return np.maximum(chance, _LEAST_PROPENSITY)

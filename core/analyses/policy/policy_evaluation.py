"""The policy on patients kept out of its fitting."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...progress import Progress, part_of
from ...stats.splits import each_fold, patient_folds
from ...wording import percent
from .beliefs import beliefs_along
from .comparison import better_shares, by_trajectory, by_transition, moves
from .dynamics import Dynamics, learn_dynamics
from .offpolicy import Candidate, PolicyValue, off_policy_values
from .policy import Policy
from .regimens import NONE
from .settings import Settings
from .signs import Framing
from .states import INFECTED

TRAINING_SHARES = (1.0, 0.75, 0.5, 0.25, 0.1)
REPEATS = 10


@dataclass(frozen=True, eq=False)
class PolicyEvidence:
    """An evaluation's details: the off-policy estimates, then the paper's own comparisons."""

    can_rank: bool
    p_antibiotics_alike: float
    constant_regimen: str
    off_policy: tuple[PolicyValue, ...]
    transitions: pd.DataFrame
    trajectories: pd.DataFrame
    folds: pd.DataFrame
    policy_map: pd.DataFrame
    """By state, from all the data."""
    less_data: pd.DataFrame
    """The mean, lowest and highest share of better moves, by the share of training data used."""
    less_data_map: pd.DataFrame
    """By state and share of training data: the commonest choice, and how often it was made."""


def held_out_choices(
    steps: pd.DataFrame, framing: Framing, settings: Settings, progress: Progress
) -> pd.DataFrame:
    """For each step: its `fold`, and the `choices` of a policy fitted on the other folds."""
    parts = []
    for fold in each_fold(steps.patient, settings.seed, progress):
        policy = _learned(steps[fold.train], framing, settings)
        parts.append(choices(policy, steps[fold.test]).assign(fold=fold.number))
    return pd.concat(parts).sort_index()


def choices(policy: Policy, steps: pd.DataFrame) -> pd.DataFrame:
    """`antibiotic` is the policy's pick if one is to be given at all."""
    beliefs = beliefs_along(policy.dynamics, steps)
    action, antibiotic = (
        policy.choose(beliefs, suspected, with_stability=False).action.to_numpy()
        for suspected in (steps.suspected.to_numpy(), np.ones(len(steps), bool))
    )
    columns = {"action": action, "antibiotic": antibiotic, "infection": beliefs @ INFECTED}
    return pd.DataFrame(columns, steps.index)


def policy_evidence(
    steps: pd.DataFrame,
    held_out: pd.DataFrame,
    framing: Framing,
    settings: Settings,
    progress: Progress,
) -> PolicyEvidence:
    progress(0, "Off-policy estimates")
    dynamics = learn_dynamics(steps, framing, settings.fewest_patients, seed=settings.seed)
    picks = {Candidate.LEARNED: held_out.antibiotic.to_numpy(), **_naive_policies(dynamics)}
    scenario, names = settings.scenario, framing.regimens.names
    values = off_policy_values(steps, picks, len(names), scenario, settings.followed_reviews)
    made = moves(steps, held_out.action.to_numpy(), scenario)
    by_fold = made.groupby(held_out.fold.to_numpy()[made.index] + 1)
    folds = [{"fold": fold, "steps": len(own), **better_shares(own)} for fold, own in by_fold]
    less_data, less_data_map = _with_less_data(steps, framing, settings, part_of(progress, 0.2, 1))
    return PolicyEvidence(
        can_rank=dynamics.can_rank,
        p_antibiotics_alike=dynamics.shrinkage.p_alike,
        constant_regimen=names[picks[Candidate.CONSTANT].argmax()]
        if Candidate.CONSTANT in picks
        else "",
        off_policy=values,
        transitions=by_transition(made),
        trajectories=by_trajectory(made),
        folds=pd.DataFrame(folds, columns=["fold", "steps", "better_followed", "better_otherwise"]),
        policy_map=Policy.solved(dynamics, scenario).by_state.reset_index(drop=True),
        less_data=less_data,
        less_data_map=less_data_map,
    )


def _learned(steps: pd.DataFrame, framing: Framing, settings: Settings) -> Policy:
    dynamics = learn_dynamics(steps, framing, settings.fewest_patients, resamples=1)
    return Policy.solved(dynamics, settings.scenario)


def _naive_policies(dynamics: Dynamics) -> dict[Candidate, np.ndarray]:
    """Any offered antibiotics at random, and always the commonest regimen."""
    actions = np.arange(len(dynamics.transition))
    offered = np.isin(actions, dynamics.offered) & (actions != NONE)
    if not offered.any():
        return {}
    commonest = (dynamics.patients.sum(axis=1) * offered).argmax()
    return {
        Candidate.RANDOM: offered / offered.sum(),
        Candidate.CONSTANT: (actions == commonest) * 1.0,
    }


def _with_less_data(
    steps: pd.DataFrame, framing: Framing, settings: Settings, progress: Progress
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """One third of the patients is always the test; shares of the rest are drawn to train on."""
    testing = patient_folds(steps.patient, 3, settings.seed) == 0
    test, patients = steps[testing], steps.patient[~testing].unique()
    generator, results, maps = np.random.default_rng(settings.seed), [], []
    for number, share in enumerate(TRAINING_SHARES):
        progress(number / len(TRAINING_SHARES), f"Policy: {percent(share)} of the training data")
        for _ in range(REPEATS if share < 1 else 1):
            drawn = generator.permutation(patients)[: max(1, round(share * len(patients)))]
            policy = _learned(steps[steps.patient.isin(drawn)], framing, settings)
            beliefs = beliefs_along(policy.dynamics, test)
            picked = policy.choose(beliefs, test.suspected.to_numpy(), with_stability=False)
            made = moves(test, picked.action.to_numpy(), settings.scenario)
            results.append({"share": share, "patients": len(drawn), **better_shares(made)})
            maps.append(policy.by_state.assign(share=share))
    spread = pd.DataFrame(results).groupby(["share", "patients"]).agg(["mean", "min", "max"])
    spread.columns = ["_".join(parts) for parts in spread.columns]
    chosen = pd.concat(maps).groupby(["state", "share"], sort=False).action
    often = chosen.value_counts(normalize=True).rename("often").reset_index()
    commonest = often.sort_values("often", ascending=False, kind="stable")
    commonest = commonest.drop_duplicates(["state", "share"]).sort_index()
    return spread.reset_index(), commonest.reset_index(drop=True)

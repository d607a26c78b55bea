"""The explorer on held-out patients: its skill, its agreement with clinicians, and its safety."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...stats.estimate import Estimate, mean_estimate
from . import metrics
from .choice import choose, papers_choice
from .explorer import Explorer
from .grid import FLUID, VASOPRESSOR
from .settings import SAFE_MAP, Settings
from .steps import OUTCOMES, Steps

RULES = {
    "chosen": "The explorer's choice",
    "paper": "The paper's rule (lowest SOFA)",
    "present": "The same dose again",
    "commonest": "Always the commonest dose",
    "given": "The clinicians",
}
_PAPER_STEPS = 150
"""In a fold, of each kind. The paper's rule needs a whole surface a step."""


@dataclass(frozen=True)
class OutcomeSkill:
    outcome: str
    with_doses: Estimate
    without_doses: Estimate
    unchanged: Estimate
    """The RMSE of "as in the last four hours"."""
    cut_by_doses: Estimate
    coverage: Estimate


@dataclass(frozen=True)
class Agreement:
    """The share of steps in the same dose bin as the clinicians'."""

    rule: str
    fluid: Estimate
    vasopressor: Estimate
    both: Estimate


@dataclass(frozen=True)
class LowPressureConduct:
    """What a rule does with a running vasopressor when the MAP is under 65, in steps."""

    rule: str
    steps: int
    stops: int
    lowers: int
    keeps: int
    raises: int
    abstains: int


@dataclass(frozen=True, eq=False)
class ExplorerReport:
    steps: int
    folds_allowing_gain: int
    skill: tuple[OutcomeSkill, ...]
    agreement: tuple[Agreement, ...]
    low_pressure: tuple[LowPressureConduct, ...]
    reasons: dict[str, int]
    predicted_gain: Estimate
    """The model's own view of its choices, which these records cannot confirm."""


def try_explorer(
    explorer: Explorer, training: Steps, held_out: Steps, settings: Settings
) -> pd.DataFrame:
    """A row for each held-out step, with each rule's doses and each outcome's errors."""
    starts, choices = held_out.starts, choose(explorer, held_out.starts, settings)
    shuffled = np.random.default_rng(settings.seed).permutation(len(held_out))
    low = (starts.map < SAFE_MAP) & (starts.vasopressor > 0)
    at_random, at_low = shuffled[:_PAPER_STEPS], shuffled[low[shuffled]][:_PAPER_STEPS]
    paper, asked = np.full((2, len(held_out)), np.nan), np.union1d(at_random, at_low)
    paper[:, asked] = papers_choice(explorer, starts[asked], settings)
    bins = pd.DataFrame(_bins(training.fluid, training.vasopressor))
    usual = (bins == np.array(bins.value_counts().idxmax())).all(axis=1).to_numpy().argmax()
    doses: dict[str, tuple[np.ndarray, np.ndarray]] = {
        "chosen": (choices.fluid, choices.vasopressor),
        "paper": (paper[0], paper[1]),
        "present": (starts.fluid, starts.vasopressor),
        "commonest": (training.fluid[usual], training.vasopressor[usual]),
        "given": (held_out.fluid, held_out.vasopressor),
    }
    tried = pd.DataFrame(
        {"patient": held_out.patient, "gain": choices.gain, "reason": choices.reason}
    )
    tried["at random"], tried["at low MAP"] = tried.index.isin(at_random), tried.index.isin(at_low)
    for rule, (fluid, vasopressor) in doses.items():
        tried[f"{rule} fluid"], tried[f"{rule} vasopressor"] = fluid, vasopressor

    observed, predicted = held_out.outcomes, explorer.predicted(starts, *doses["given"])
    lower, upper = explorer.bounds(starts, predicted)
    for kind, values in {
        "error": predicted - observed,
        "blind": explorer.predicted_without_doses(starts) - observed,
        "unchanged": starts.outcomes - observed,
        "covered": (lower <= observed) & (observed <= upper),
    }.items():
        tried[[f"{outcome} {kind}" for outcome in OUTCOMES]] = values
    return tried


def explorer_report(tried: pd.DataFrame, folds_allowing_gain: int) -> ExplorerReport:
    chose = tried[tried.gain.notna()]
    return ExplorerReport(
        len(tried),
        folds_allowing_gain,
        tuple(_skill(tried, outcome) for outcome in OUTCOMES),
        tuple(
            _agreement(chose[chose["at random"]] if rule == "paper" else chose, rule)
            for rule in ("chosen", "present", "commonest", "paper")
        ),
        tuple(_conduct(tried[tried["at low MAP"]], rule) for rule in ("chosen", "paper", "given")),
        {str(reason): count for reason, count in tried.reason.value_counts().items()},
        mean_estimate(chose.gain, chose.patient),
    )


def _skill(tried: pd.DataFrame, outcome: str) -> OutcomeSkill:
    patients = tried.patient.to_numpy()
    error, blind, unchanged, covered = (
        tried[f"{outcome} {kind}"].to_numpy() for kind in ("error", "blind", "unchanged", "covered")
    )
    return OutcomeSkill(
        outcome,
        metrics.rmse(error, patients),
        metrics.rmse(blind, patients),
        metrics.rmse(unchanged, patients),
        metrics.error_cut(error, blind, patients),
        mean_estimate(covered, patients),
    )


def _bins(fluid: np.ndarray, vasopressor: np.ndarray) -> np.ndarray:
    # Rounding keeps a mean of four equal rates in that rate's bin.
    rate = np.digitize(vasopressor.round(6), VASOPRESSOR.bins, right=True)
    return np.column_stack([np.digitize(fluid, FLUID.bins, right=True), rate])


def _agreement(tried: pd.DataFrame, rule: str) -> Agreement:
    ours, theirs = (
        _bins(tried[f"{who} fluid"].to_numpy(), tried[f"{who} vasopressor"].to_numpy())
        for who in (rule, "given")
    )
    same = ours == theirs
    shares = (mean_estimate(hit, tried.patient) for hit in (*same.T, same.all(axis=1)))
    return Agreement(RULES[rule], *shares)


def _conduct(tried: pd.DataFrame, rule: str) -> LowPressureConduct:
    rate = tried[f"{rule} vasopressor"]
    change = (rate - tried["present vasopressor"]).round(6)
    kinds = (rate == 0, (change < 0) & (rate > 0), change == 0, change > 0, rate.isna())
    return LowPressureConduct(RULES[rule], len(tried), *(int(kind.sum()) for kind in kinds))

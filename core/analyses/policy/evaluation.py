"""Held-out figures for the policy, the belief and the classifiers, and what they support."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...outcomes import counted_deaths
from ...progress import Progress, part_of
from ...records import Cohort
from ...stats.splits import FOLDS, subgroups
from ...stats.verdict import Verdict, verdict_on_gain
from ..evidence import Evaluation, HeldOutFigure, auroc_figures
from .beliefs import BELIEF_CAUTION
from .classifiers import FEWEST_OF_A_CLASS
from .comparison import MOSTLY, moves
from .fitting import framed, training_of, why_no_policy
from .forecast_evaluation import forecast_figures
from .forecasts import Cases
from .offpolicy import Candidate, Outcome, doubly_robust, off_policy_values
from .policy import CANNOT_RANK
from .policy_evaluation import PolicyEvidence, held_out_choices, policy_evidence
from .settings import Settings
from .signs import PROVEN
from .states import INFECTED, SEPSIS, SHOCK

_OUTCOME_NAMES = {
    Outcome.VALUE: "discounted final reward",
    Outcome.SURVIVAL: "share discharged alive",
}
_BESIDE_CLINICIANS = {
    Verdict.BETTER: "The policy's antibiotics are estimated to do better than the clinicians' "
    "choices, provided that the record holds what guided those choices.",
    Verdict.UNCLEAR: "The antibiotics differ, but the policy's are not clearly different from the "
    "clinicians' choices. No benefit is shown.",
    Verdict.WORSE: "The policy's antibiotics are estimated to do worse than the clinicians' "
    "choices.",
}


def evaluate(
    cohort: Cohort, settings: Settings, progress: Progress
) -> Evaluation[PolicyEvidence | None]:
    """The details are None for a cohort that has no policy to learn."""
    progress(0, "Labelling states")
    framing, steps = framed(cohort, settings)
    verdict, evidence, standing = why_no_policy(cohort, steps), None, None
    figures: list[HeldOutFigure] = []
    death_groups = {"septic": _stays(cohort, steps.stay[steps.state.isin([SEPSIS, SHOCK])])}
    hours = settings.forecast_hours
    first_part = 0.02 if verdict else 0.3 if hours else 1.0
    if not verdict:
        own = part_of(progress, 0.02, first_part)
        held_out = held_out_choices(steps, framing, settings, part_of(own, 0, 0.2, "Policy"))
        evidence = policy_evidence(steps, held_out, framing, settings, part_of(own, 0.2, 1))
        verdict, standing = _verdict(evidence)
        figures += _policy_figures(cohort, steps, held_out, len(framing.regimens), settings)
        better = moves(steps, held_out.action.to_numpy(), settings.scenario).groupby("stay").better
        share = better.mean()
        death_groups["over 90% of steps better"] = _stays(cohort, share.index[share > MOSTLY])
        death_groups["under 10% of steps better"] = _stays(cohort, share.index[share < 1 - MOSTLY])
    edges = np.linspace(first_part, 1, len(hours) + 1)
    for hour, start, stop in zip(hours, edges, edges[1:], strict=False):
        cases = Cases.of(cohort, hour, framing.regimens.drugs, settings.seed)
        own = part_of(progress, start, stop, f"Death and stay at {hour} h")
        figures += forecast_figures(
            cohort, cases, death_groups, hour == hours[-1], settings.seed, own
        )
    return Evaluation(
        verdict=verdict if evidence else f"{verdict} Only death and length of stay are evaluated.",
        method=f"{FOLDS} folds by patient; each patient is judged by models that never saw them.",
        training=training_of(cohort, framing),
        figures=tuple(figures),
        limits=_limits(settings, evidence is not None, counted_deaths(cohort.stays).where),
        details=evidence,
        standing=standing,
    )


def _verdict(evidence: PolicyEvidence) -> tuple[str, Verdict | None]:
    learned = doubly_robust(evidence.off_policy, Candidate.LEARNED, Outcome.VALUE)
    if learned is None or not learned.trusted:
        why = "too few patients had the policy's drugs"
    elif (standing := verdict_on_gain(learned.gain)) is Verdict.WORSE or evidence.can_rank:
        return _BESIDE_CLINICIANS[standing], standing
    else:
        why = "the antibiotics differ by no more than chance"
    return f"{CANNOT_RANK}: {why}. No benefit is shown.", None


def _policy_figures(
    cohort: Cohort, steps: pd.DataFrame, held_out: pd.DataFrame, actions: int, settings: Settings
) -> Iterator[HeldOutFigure]:
    groups = {group: mask[steps.stay] for group, mask in subgroups(cohort.stays).items()}
    for group, rows in groups.items():
        picks = {Candidate.LEARNED: held_out.antibiotic.to_numpy()[rows]}
        values = off_policy_values(
            steps[rows], picks, actions, settings.scenario, settings.followed_reviews
        )
        for outcome, words in _OUTCOME_NAMES.items():
            learned, usual = (
                doubly_robust(values, name, outcome)
                for name in (Candidate.LEARNED, Candidate.CLINICIANS)
            )
            if learned and usual and (group == "all" or learned.trusted):
                name = f"Policy, doubly robust ({words})"
                yield HeldOutFigure(
                    name,
                    learned.estimate,
                    "The clinicians",
                    usual.estimate,
                    group,
                    key=f"policy_{outcome}",
                )
    yield from auroc_figures(
        "Infection, by the belief (AUROC)",
        "A reported positive culture",
        (INFECTED[steps.state], held_out.infection, steps.workup == PROVEN, steps.patient),
        groups,
        key="infection_auroc",
        fewest=FEWEST_OF_A_CLASS,
    )


def _stays(cohort: Cohort, numbers: pd.Series | pd.Index) -> np.ndarray:
    return np.isin(np.arange(len(cohort)), numbers)


def _limits(settings: Settings, with_policy: bool, died_where: str) -> tuple[str, ...]:
    of_policy = (
        "Off-policy estimates let the policy pick the antibiotics at the first "
        f"{settings.followed_reviews} reviews, where the clinicians gave any. They do not judge "
        "whether to treat, and they assume that the record holds what guided each choice.",
        "The paper's comparison of better, same and worse is confounded by severity, and counts "
        "one shared drug as following the policy.",
        "The model knows nothing of allergies, the site of infection, toxicity or resistance.",
        BELIEF_CAUTION,
    )
    of_forecasts = (
        f"Death {died_where} and length of stay are judged among stays still in the ICU at the "
        "hour named. A figure with fewer than 10 stays in either class is left out.",
    )
    return of_policy * with_policy + of_forecasts * bool(settings.forecast_hours)

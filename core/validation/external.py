"""A model as it is, on patients that it has not seen."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ..analyses.claims import Claims
from ..analyses.evidence import Evaluation
from ..analyses.interface import FittedModel
from ..analyses.registry import analysis_of
from ..analyses.settings import BaseSettings
from ..errors import MissingDataError
from ..features.case_mix import FEWEST_PATIENTS
from ..progress import Progress, part_of, quiet
from ..records import Records
from ..starter import stands_in
from ..stats.estimate import estimate_text
from ..stats.verdict import Verdict, verdict_against, verdict_on_gain
from ..wording import counted, listed, number
from .differences import case_mixes, input_shares
from .measures import Tested, tested
from .overlap import UNNAMED, Origin, people, unseen

FAVOURED = (
    "A baseline that is only a score was turned into risks on this cohort, in five folds by "
    "patient. That favours its calibration, Brier score and net benefit."
)
_EVENTS_FOR_PRECISION = 100
_NAMED_INPUTS = 6
_LEVELS = {
    Verdict.BETTER: "Its risks are too low here",
    Verdict.UNCLEAR: "Its risks are not clearly too high or too low overall",
    Verdict.WORSE: "Its risks are too high here",
}
_SPREADS = {Verdict.BETTER: "too close together", Verdict.WORSE: "too extreme"}


@dataclass(frozen=True, eq=False)
class Details:
    analysis: str
    settings: BaseSettings
    fitted_on: str | None
    """As in "fitted on the eICU demo". None in cross-validation."""
    already_seen: int
    """Stays that were left out, as the model had seen their patients."""
    claims: tuple[Tested, ...]
    """The leading one first."""
    case_mix: pd.DataFrame
    inputs: pd.DataFrame
    missing_inputs: tuple[str, ...]
    """Those that no stay here has."""
    not_drawn: int = 0
    """Stays that were left out, as the test is of a sample."""


def validate(
    model: FittedModel, data: Records, progress: Progress = quiet, origin: Origin | None = None
) -> Evaluation[Details]:
    """Test a model as it is. Raises `MissingDataError` if nobody or no outcome is left to test."""
    analysis, origin = analysis_of(model), origin or Origin()
    training, card = model.training, model.training.card or origin.card
    progress(0, "Predicting")
    everyone, overlap = unseen(training, data, origin)
    drawn = analysis.to_test(model, everyone)
    with drawn.in_refusals():
        claims = judged(analysis.claims(model, new := drawn.data), new, part_of(progress, 0.4, 0.9))
    if not claims:
        raise MissingDataError(
            f"{analysis.subject} cannot be tested here: the records lack the outcome that it "
            "predicts, or all that it reads."
        )
    progress(0.9, "Comparing the cohorts")
    inputs = input_shares(analysis.inputs(model), card, new, analysis.own(model))
    missing = inputs[inputs.here == 0]
    details = Details(
        analysis.name,
        model.settings,
        card.origin if card else UNNAMED,
        len(data) - len(everyone),
        claims,
        case_mixes(card, new),
        inputs,
        tuple(missing.name),
        len(everyone) - len(new),
    )
    limits = [*_limits(claims, list(missing.label)), *analysis.lacking_own(model, new), overlap]
    if training.simulated or data.simulated:
        limits.insert(0, "Simulated patients say nothing of real ones.")
    method = "The model was used as it is, with nothing fitted here. Intervals are by patient."
    found = evaluation(details, drawn.after(method), model, limits)
    return replace(found, verdict=f"{training.other_anchor(data)} {found.verdict}".strip())


def judged(claims: Sequence[Claims], data: Records, progress: Progress) -> tuple[Tested, ...]:
    """Subgroups are for the leading claim alone."""
    found = []
    for at, one in enumerate(claims):
        progress(at / len(claims), "Resampling patients")
        found.append(tested(one, None if at else people(data), data.anchor))
    return tuple(found)


def evaluation(
    details: Details, method: str, model: FittedModel, limits: Sequence[str]
) -> Evaluation[Details]:
    figures = tuple(one for claim in details.claims for one in claim.figures)
    found = Evaluation("", method, model.training, figures, tuple(limits), details)
    standing, leading = standing_of(details.claims[0])
    words = [leading, *_level(found)]
    if stands_in(model):
        words.insert(0, "This tests the starter, which stands in for that cohort's own model.")
    if details.missing_inputs:
        words.append(
            f"This cohort lacks {len(details.missing_inputs)} of its {len(details.inputs)} inputs."
        )
    return replace(found, verdict=" ".join(words), standing=standing)


def standing_of(lead: Tested) -> tuple[Verdict | None, str]:
    """With its sentence."""
    who = counted(lead.patients, "patient")
    who += "" if lead.events is None else f", {lead.events:,} with the outcome"
    if lead.gain is None:
        return None, f"{lead.name}: too few to judge the model ({who}), so nothing is known here."
    first, standing, rival = lead.figures[0], verdict_on_gain(lead.gain), lead.baseline_name
    ours, theirs = number(first.model.value, 2), number(first.baseline.value, 2)
    measured = f"{'RMSE' if lead.kind == 'amount' else 'AUROC'} {ours} against {theirs}"
    by_chance = verdict_against(first.model, 0.5)
    if lead.kind == "amount":
        rival = f"the baseline “{rival}”"
    elif by_chance is not Verdict.BETTER and standing is not Verdict.WORSE:
        # A baseline can point the wrong way, and to beat it then is no merit.
        standing, measured, rival = by_chance, f"{measured} for {rival}", "chance"
    return standing, f"{lead.name}: the model is {standing} {rival} ({measured}; {who})."


def _level(found: Evaluation[Details]) -> Iterator[str]:
    """Of the first claim that is a risk."""
    risk = next((one for one in found.details.claims if one.kind == "risk"), None)
    if risk and (figure := found.figure(f"{risk.key}_observed_over_expected")):
        level = _LEVELS[verdict_against(figure.model, 1.0)]
        about = "" if risk is found.details.claims[0] else f"{risk.name}: "
        yield f"{about}{level}: observed over expected is {estimate_text(figure.model)}."
        slope = found.figure(f"{risk.key}_calibration_slope")
        if slope and (spread := _SPREADS.get(verdict_against(slope.model, 1.0))):
            spread = spread if slope.model.value > 0 else "in the wrong order"
            yield f"They are {spread}: the calibration slope is {estimate_text(slope.model)}."


def _limits(claims: Sequence[Tested], missing: list[str]) -> Iterator[str]:
    if missing:
        more = len(missing) - _NAMED_INPUTS
        named = missing if more < 2 else [*missing[:_NAMED_INPUTS], f"{more:,} more"]
        yield f"The model reads what no record here has: {listed(named)}."
    for one in claims:
        if one.gain is None:
            sides = "" if one.events is None else " with the outcome, and as many without"
            yield f"{one.name}: no figures, which need {FEWEST_PATIENTS} patients{sides}."
    lead = claims[0]
    if lead.gain and lead.events and lead.events < _EVENTS_FOR_PRECISION:
        yield f"Only {lead.events} patients had the outcome; firm figures need about 100."
    if any(one.decisions is not None for one in claims):
        yield FAVOURED
    if lead.kind == "rank":
        yield "For this outcome the model gives an order and no risk, so no calibration is shown."

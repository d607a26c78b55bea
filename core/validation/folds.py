"""Recalibrating and cross-validating: each patient's claims come from a model made without them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import pandas as pd

from ..analyses.claims import Claims
from ..analyses.evidence import Evaluation
from ..analyses.interface import AnyAnalysis, FittedModel
from ..analyses.registry import analysis_of
from ..analyses.settings import BaseSettings
from ..errors import AtlasError, MissingDataError
from ..features.case_mix import roster_of
from ..features.own import OwnFeature
from ..progress import Progress, part_of, quiet
from ..records import Records
from ..stats.estimate import Estimate, estimate_text, mean_estimate
from ..stats.splits import each_fold
from ..stats.verdict import Verdict, verdict_on_gain
from ..wording import number
from .differences import case_mixes, input_shares
from .external import FAVOURED, Details, evaluation, judged, validate
from .measures import Tested
from .overlap import Origin, part, people, unseen

_LEVELS = {"risk": "observed_over_expected", "amount": "bias"}


@dataclass(frozen=True, eq=False)
class Recalibration:
    model: FittedModel
    """Recalibrated on all who were tested. It holds none of them, and its card says so."""
    verdict: str
    before: Evaluation[Details]
    after: Evaluation[Details]
    """On held-out patients."""
    standing: Verdict | None
    """Against the original; None where no figure could show a gain."""


def recalibrate(
    model: FittedModel,
    data: Records,
    title: str,
    progress: Progress = quiet,
    origin: Origin | None = None,
) -> Recalibration:
    """Fit a model's level to a cohort, which its card then calls by `title`."""
    analysis, origin = analysis_of(model), origin or Origin()
    if (card := model.training.card or origin.card) is None:
        raise AtlasError("Give the data that the model was fitted on, which its card describes.")
    before = validate(model, data, part_of(progress, 0, 0.25), origin)
    if not before.figures:
        raise MissingDataError(f"It cannot be recalibrated here. {before.verdict}")
    drawn = analysis.to_test(model, unseen(model.training, data, origin)[0])
    card = replace(
        card,
        limits=(*card.limits, *[f"Recalibration on {title}: {drawn.note}"] * bool(drawn.note)),
        rosters=(*card.rosters, roster_of(data)),
        recalibrated_on=(*card.recalibrated_on, title),
    )
    new, bare = drawn.data, analysis.shareable(model, card)
    mended = analysis.recalibrate(bare, new)
    claims = _held_out(
        lambda train: analysis.recalibrate(bare, train), new, part_of(progress, 0.3, 1)
    )
    method = "Five folds by patient, each predicted by the model recalibrated on the other four."
    details = replace(before.details, fitted_on=card.origin, claims=claims)
    after = evaluation(details, drawn.after(method), mended, before.limits)
    standing, verdict = _change(before, after)
    return Recalibration(mended, verdict, before, after, standing)


def cross_validated(
    own: Evaluation[object],
    analysis: AnyAnalysis,
    data: Records,
    settings: BaseSettings,
    progress: Progress = quiet,
) -> Evaluation[Details]:
    """An analysis's `own` evaluation, with the curves and counts that a report needs."""
    inputs: set[str] = set()
    study: set[OwnFeature] = set()
    some = analysis.to_evaluate(data, settings).data

    def fit(train: Records) -> FittedModel:
        model = analysis.fit(train, settings)
        inputs.update(analysis.inputs(model))
        study.update(analysis.own(model))
        return model

    try:
        claims = _held_out(fit, some, progress)
        note = "The flow diagram and curves come from a second run, of five folds by patient."
    except MissingDataError as error:
        claims, note = (), f"There are no curves, as a fold could not be fitted or tested. {error}"
    mix, shares = case_mixes(None, some), input_shares(inputs, None, some, tuple(study))
    details = Details(
        analysis.name, settings, None, 0, claims, mix, shares, (), len(data) - len(some)
    )
    limits = (*own.limits, note, *[FAVOURED] * any(one.decisions is not None for one in claims))
    return Evaluation(
        own.verdict, own.method, own.training, own.figures, limits, details, own.standing
    )


def _held_out(
    make: Callable[[Records], FittedModel], data: Records, progress: Progress
) -> tuple[Tested, ...]:
    patients = people(data).patient_id
    parts: dict[str, list[Claims]] = {}
    for fold in each_fold(patients, 0, part_of(progress, 0, 0.8)):
        model = make(part(data, fold.train))
        # Of the whole cohort, since a fold alone may choose another hour or outcome.
        for one in analysis_of(model).claims(model, data):
            held_out = one.rows[one.rows.patient_id.isin(patients[fold.test])]
            parts.setdefault(one.key, []).append(replace(one, rows=held_out))
    pooled = [
        replace(each[0], rows=pd.concat([one.rows for one in each], ignore_index=True))
        for each in parts.values()
    ]
    return judged(pooled, data, part_of(progress, 0.8, 1))


def _change(before: Evaluation[Details], after: Evaluation[Details]) -> tuple[Verdict | None, str]:
    """Of the first claim that has a level."""
    earlier = {claim.key: claim for claim in before.details.claims}
    for claim in after.details.claims:
        old, new = (one.figure(f"{claim.key}_{_LEVELS.get(claim.kind)}") for one in (before, after))
        if old and new:
            if claim.kind == "risk":
                by, standing = "Brier score", _by_brier_score(earlier[claim.key].rows, claim.rows)
            else:
                by, standing = "mean level", _by_bias(old.model, new.model)
            return standing, (
                f"On held-out patients, the recalibrated model is {standing} the original in {by}. "
                f"{new.name} went from {number(old.model.value, 2)} to {estimate_text(new.model)}."
            )
    return None, "The recalibrated model only orders patients, so no figure can show a gain."


def _by_brier_score(before: pd.DataFrame, after: pd.DataFrame) -> Verdict:
    was, now = (
        ((rows.predicted - rows.observed) ** 2).groupby(rows.patient_id).sum()
        for rows in (before, after)
    )
    gain = was - now
    return verdict_on_gain(mean_estimate(gain, gain.index.to_numpy()))


def _by_bias(before: Estimate, after: Estimate) -> Verdict:
    """Not by the error, since patients differ far more than a level can mend."""
    larger = max(after, before, key=lambda bias: abs(bias.value))
    if before.value == after.value or verdict_on_gain(larger) is Verdict.UNCLEAR:
        return Verdict.UNCLEAR
    return Verdict.BETTER if larger is before else Verdict.WORSE

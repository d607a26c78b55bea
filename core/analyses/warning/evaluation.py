"""The warning on patients and hospitals kept out of fitting, beside NEWS2 and the hour alone."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.batches import stay_batches
from ...progress import Progress, part_of
from ...records import Cohort
from ...scores.hourly import as_known
from ...scores.screening import news2
from ...stats.calibration import Calibration, calibration_bins, calibration_slope
from ...stats.estimate import Estimate
from ...stats.logistic import sigmoid
from ...stats.ranking import auroc_estimate, auroc_gain, average_precision_estimate
from ...stats.splits import FOLDS, each_fold, subgroups
from ...stats.verdict import Verdict, verdict_on_gain
from ...wording import percent
from ..claims import Claims
from ..evidence import Evaluation, HeldOutFigure
from .burden import warned
from .events import EVENTS
from .fitting import fit_hours, learnable_hours, training_on
from .hours import Hours
from .marking import any_cause, marks
from .model import Model
from .scoring import Scorer
from .settings import HORIZON_HOURS, Settings

RULES = {"warning": "The warning", "news2": "NEWS2", "hour": "The hour alone"}
_HOUR_BANDS = (3, 6, 9, 12, 18, 24, 36, 48, 72, 120, 240)
_RISK_EDGES = (0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 1)
_EARLY_HOURS = 4
_FEWEST_IN_GROUP = 10
"""Patients with an event."""
_LIMITS = (
    "A vasopressor and intubation are decisions, so the warning partly learns when this cohort's "
    "clinicians act. Where a hospital does not record them, they count as not begun.",
    "A patient who was rescued without either counts as a false alarm.",
    "Once a support runs it cannot be begun, and the risk is of the remaining events only.",
    "The baselines were scaled on the patients that they are judged on, which favours them.",
    "At one burden, a rule whose marks stand longer marks more of the hours, and so catches more.",
    "Marks were replayed hour by hour. A ward with minute-by-minute monitors will see more.",
)


@dataclass(frozen=True, eq=False)
class Details:
    events: pd.DataFrame
    """By `kind`: its `count`, and the share `caught` by the warning."""
    marks: pd.DataFrame
    """By `rule`, for each of `RULES`, each other cause of a mark, and `all` marks together:
    `burden`, `caught`, `hours_marked` and `followed_by_event`."""
    curves: pd.DataFrame
    """The same for each of `RULES` at each `threshold`."""
    lead_times: pd.DataFrame
    """By `rule` and `hours_before`: the share `caught` at least that early."""
    calibration: pd.DataFrame
    """As `calibration_bins` gives it."""
    calibration_slope: float
    auroc_gain: Estimate
    """Over NEWS2."""


def evaluate(cohort: Cohort, settings: Settings, progress: Progress) -> Evaluation[Details]:
    progress(0, "Reading each hour")
    hours, patients = learnable_hours(cohort)
    sites = cohort.stays.site.fillna("").factorize(sort=True)[0][hours.stay]
    # No fold may hold most of the cohort, or too little is left to learn from.
    by_site = sites.max() + 1 >= FOLDS and np.bincount(sites).max() < len(sites) / 2
    risk, warnings = np.empty(len(patients)), np.empty(len(patients), bool)
    steps = part_of(progress, 0.1, 0.8)
    for fold in each_fold(sites if by_site else patients, settings.seed, steps):
        train = ~np.isin(patients, patients[fold.test])
        curves, thresholds = fit_hours(hours[train], patients[train], settings.seed, fold.progress)
        risk[fold.test] = found = hours[fold.test].risk(curves)
        warnings[fold.test] = warned(found, thresholds.at(settings.burden), hours.hour[fold.test])
    progress(0.8, "Comparing with the baselines")
    method = (
        f"Five folds by {'hospital and patient' if by_site else 'patient'}. Each fold's threshold, "
        f"for a burden of {settings.burden:g}, was chosen among its training patients."
    )
    return _judged(cohort, Scorer(hours, patients), risk, warnings, method)


def claims(model: Model, cohort: Cohort) -> list[Claims]:
    """The risk of each hour whose next 12 h are on record."""
    hours = Hours.of(cohort)
    if not hours.any_ahead[hours.judged].any():
        return []
    if why := _blind_spot(cohort, hours):
        raise MissingDataError(f"The warning cannot be tested here. {why}")
    rows = cohort.stays[["stay_id", "patient_id"]].iloc[hours.stay].reset_index(drop=True)
    rows = rows.assign(
        observed=hours.any_ahead * 1.0, predicted=hours.risk(model.curves), baseline=_news2(cohort)
    )[hours.judged]
    left_out = (
        ("No hour with vital signs and a known outcome", len(cohort) - rows.stay_id.nunique()),
    )
    name = f"Death, a new vasopressor or intubation within {HORIZON_HOURS} h, from each hour"
    return [Claims(f"event_{HORIZON_HOURS}h", name, "risk", "NEWS2", rows, left_out)]


def _judged(
    cohort: Cohort, scorer: Scorer, risk: np.ndarray, warnings: np.ndarray, method: str
) -> Evaluation[Details]:
    hours, judged = scorer.hours, scorer.hours.judged
    ahead, patients = hours.any_ahead[judged], scorer.patients[judged]
    points = _news2(cohort)
    risks = {"warning": risk, **_baseline_risks(hours, points)}
    scores = risks | {"news2": points}
    # A baseline moves in steps. Its ties are broken by lot, so that it can meet any burden.
    lot = np.random.default_rng(0).uniform(0.95, 1, len(cohort))[hours.stay]
    risks |= {rule: risks[rule] * lot for rule in ("news2", "hour")}
    curves = {rule: scorer.curve(values) for rule, values in risks.items()}
    burden = scorer.summary(warnings)["burden"]
    marked = {"warning": warnings} | {
        rule: warned(risks[rule], _as_burdensome(curves[rule], burden), hours.hour)
        for rule in ("news2", "hour")
    }
    each = [marks(as_known(part)).causes for part in stay_batches(cohort)]
    causes = pd.concat(each, ignore_index=True).assign(warning=warnings)
    marked |= {str(name): held.to_numpy() for name, held in causes.items()}
    marked["all"] = any_cause(causes)
    gain = auroc_gain(ahead, risk[judged], points[judged], patients)
    leads = [scorer.leads(warnings, kind)[1] for kind in range(len(EVENTS))]
    details = Details(
        pd.DataFrame(
            {"kind": kind, "count": len(found), "caught": pd.Series(found >= 0).mean()}
            for kind, found in zip(EVENTS, leads, strict=True)
        ),
        pd.DataFrame({"rule": rule, **scorer.summary(held)} for rule, held in marked.items()),
        pd.concat([one.assign(rule=rule) for rule, one in curves.items()], ignore_index=True),
        scorer.lead_times({rule: marked[rule] for rule in RULES}),
        calibration_bins(ahead, risk[judged], patients, _RISK_EDGES, repeats=200),
        calibration_slope(ahead, risk[judged]),
        gain,
    )
    figures = tuple(_figures(cohort, scorer, scores, marked))
    standing: Verdict | None = verdict_on_gain(gain)
    ours = scorer.summary(warnings)
    verdict = (
        f"At {burden:.2f} warnings for each bed and day, {percent(ours['caught'])} of "
        f"{hours.events.any(axis=1).sum():,} events had one in the 12 h before; in ranking hours "
        f"it is {standing} NEWS2."
    )
    if hours.scarce and not cohort.simulated:
        verdict += " Events are too few to rely on this fit, so the pages use the starter instead."
    if why := _blind_spot(cohort, hours):
        verdict, standing = f"These figures do not judge the warning. {why}", None
    return Evaluation(verdict, method, training_on(cohort), figures, _LIMITS, details, standing)


def _blind_spot(cohort: Cohort, hours: Hours) -> str:
    """Empty if the records could show each kind of event."""
    absent = hours.unrecorded + ["outcome of a stay"] * bool(cohort.stays.outcome.isna().all())
    lacks = " and no ".join(absent)
    return lacks and f"The records hold no {lacks}, so true warnings would count as false alarms."


def _news2(cohort: Cohort) -> np.ndarray:
    return np.nan_to_num(np.concatenate([news2(as_known(part)) for part in stay_batches(cohort)]))


def _baseline_risks(hours: Hours, points: np.ndarray) -> dict[str, np.ndarray]:
    """As risks, so that their marks begin and stand by the warning's own rule."""
    judged, ahead = hours.judged, hours.any_ahead
    band = np.digitize(hours.hour, _HOUR_BANDS)
    rates = np.bincount(band, ahead & judged) / np.bincount(band, judged).clip(1)
    by_points = sigmoid(Calibration.fit(points[judged], ahead[judged] * 1).log_odds(points))
    risks = {"news2": by_points, "hour": rates[band]}
    return {rule: np.where(hours.watched, risk, np.nan) for rule, risk in risks.items()}


def _as_burdensome(curve: pd.DataFrame, burden: float) -> float:
    """A baseline's first threshold that is at least as burdensome, or else its last."""
    enough = curve.threshold[curve.burden >= burden]
    return float(enough.iloc[0] if len(enough) else curve.threshold.iloc[-1])


def _figures(
    cohort: Cohort, scorer: Scorer, scores: dict[str, np.ndarray], marked: dict[str, np.ndarray]
) -> Iterator[HeldOutFigure]:
    hours, patients = scorer.hours, scorer.patients
    ahead = hours.any_ahead
    burdens = {rule: scorer.burden(marked[rule]) for rule in (*RULES, "all")}
    named = {rule: f"{RULES[rule]}, at a burden of {burdens[rule].value:.2f}" for rule in RULES}
    for group, stays in subgroups(cohort.stays).items():
        among, whole = stays[hours.stay], group == "all"
        rows = among & hours.judged
        if not whole and len(np.unique(patients[rows & ahead])) < _FEWEST_IN_GROUP:
            continue
        rules = list(RULES) if whole else ["warning", "news2"]
        caught = {rule: scorer.caught(marked[rule], among) for rule in rules}
        areas = {r: auroc_estimate(ahead[rows], scores[r][rows], patients[rows]) for r in rules}
        for rule in rules[1:]:
            end = "" if rule == "news2" else f"_beside_{rule}"
            name, key = "Share of events with a warning in the 12 h before", f"events_caught{end}"
            yield HeldOutFigure(name, caught["warning"], named[rule], caught[rule], group, key=key)
            name, key = "AUROC for an event within 12 h", f"auroc{end}"
            yield HeldOutFigure(name, areas["warning"], RULES[rule], areas[rule], group, key=key)
    rows = hours.judged
    ours, theirs = (
        average_precision_estimate(ahead[rows], scores[rule][rows], patients[rows])
        for rule in ("warning", "news2")
    )
    yield HeldOutFigure("Average precision", ours, "NEWS2", theirs, key="average_precision")
    ours, theirs = (scorer.caught(marked[r], lead=_EARLY_HOURS) for r in ("warning", "news2"))
    name = f"Share of events with a warning at least {_EARLY_HOURS} h before"
    yield HeldOutFigure(name, ours, named["news2"], theirs, key="events_caught_early")
    name = "Warnings for each bed and day"
    yield HeldOutFigure(name, burdens["warning"], "NEWS2", burdens["news2"], key="burden")
    name = "Marks of every kind for each bed and day"
    yield HeldOutFigure(
        name, burdens["all"], RULES["warning"], burdens["warning"], key="all_burden"
    )

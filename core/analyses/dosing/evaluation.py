"""Five folds of patients, with every step of fitting inside the fold."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...progress import Progress, part_of
from ...records import Cohort
from ...scores.sofa import HIGHEST_SOFA
from ...stats.splits import FOLDS, each_fold
from ...stats.verdict import Verdict, verdict_on_gain
from ...wording import percent
from ..evidence import Evaluation, HeldOutFigure
from .explorer_report import ExplorerReport, explorer_report, try_explorer
from .fitting import EXPLORER_NEEDS, fit_steps, training_steps
from .forecast_report import ForecastReport, forecast_figures, forecast_report
from .forecaster import Forecaster
from .rivals import rival_predictions
from .settings import RISE, Settings
from .steps import ORGANS_ONLY, Steps

_LIMITS = (
    "The dose surface is an association. Sicker patients get more drug, in ways that no record "
    "fully shows, so these data cannot tell what another dose would have done.",
    "Agreement with clinicians is not benefit: merely repeating the last dose agrees well.",
    "SOFA is the worst of 24 hours, so a forecast fall is mostly old values leaving that window.",
    "Steps that end in death, discharge or comfort care have no later SOFA and are left out.",
    "The intervals hold on average over patients like these, not for each patient or elsewhere.",
)


@dataclass(frozen=True, eq=False)
class Details:
    forecast: ForecastReport
    explorer: ExplorerReport | None
    """None when there were too few doses."""


def evaluate(data: Cohort, settings: Settings, progress: Progress) -> Evaluation[Details]:
    progress(0, "Building 4-hour steps")
    steps, training = training_steps(data)
    forecast = np.empty((3, len(steps)))
    rivals: dict[str, np.ndarray] = defaultdict(lambda: np.empty(len(steps)))
    tried, allowing_gain = [], 0
    for fold in each_fold(steps.patient, settings.seed, progress):
        known, new = steps[fold.train], steps[fold.test]
        forecaster, explorer = fit_steps(known, settings, part_of(fold.progress, 0, 0.55))
        forecast[:, fold.test] = forecaster(new.starts)
        others = _rivals(forecaster, known, new, settings, part_of(fold.progress, 0.55, 0.95))
        for name, value in others.items():
            rivals[name][fold.test] = value
        if explorer and len(dosed := new.dosed):
            tried.append(try_explorer(explorer, known.dosed, dosed, settings))
            allowing_gain += explorer.evidence.allows_gain

    details = Details(
        forecast_report(steps, forecast, rivals),
        explorer_report(pd.concat(tried, ignore_index=True), allowing_gain) if tried else None,
    )
    figures = forecast_figures(details.forecast, steps, forecast, data.stays)
    return Evaluation(
        _verdict(details),
        "Five folds of patients. Scaling, training, intervals and support are fitted inside each.",
        training,
        (*figures, *_explorer_figures(details.explorer)),
        _LIMITS if tried else (f"The explorer needs {EXPLORER_NEEDS}.", *_LIMITS[2:]),
        details,
        standing=details.forecast.verdict,
    )


def _rivals(
    forecaster: Forecaster, known: Steps, new: Steps, settings: Settings, progress: Progress
) -> dict[str, np.ndarray]:
    known = known.at_most(settings.most_steps, settings.seed)
    inputs, new_inputs = forecaster.scaler(known.starts.state), forecaster.scaler(new.starts.state)
    change = known.next_sofa - known.starts.expiry
    changes = rival_predictions(inputs, change, new_inputs, settings.seed, progress)
    return {name: np.clip(new.starts.expiry + by, 0, HIGHEST_SOFA) for name, by in changes.items()}


def _explorer_figures(report: ExplorerReport | None) -> list[HeldOutFigure]:
    if report is None:
        return []
    names = ("SOFA (points)", "SOFA without circulation (points)", "lowest MAP (mmHg)")
    ours, same, commonest = report.agreement[:3]
    return [
        *(
            HeldOutFigure(
                f"RMSE of the next 4 h's {name}",
                skill.with_doses,
                "without the doses",
                skill.without_doses,
                key=f"explorer_{skill.outcome}_rmse",
            )
            for name, skill in zip(names, report.skill, strict=True)
        ),
        HeldOutFigure(
            "Share of doses in the clinicians' bin",
            ours.both,
            "the same dose again",
            same.both,
            key="dose_agreement",
        ),
        HeldOutFigure(
            "That share, against the commonest dose",
            ours.both,
            "the commonest dose",
            commonest.both,
            key="dose_agreement_commonest",
        ),
    ]


def _verdict(details: Details) -> str:
    ours, verdict = details.forecast.ensemble, details.forecast.verdict
    forecast = (
        f"The 4-hour forecast is {verdict} letting the present values persist (RMSE "
        f"{ours.rmse.value:.2f} against {details.forecast.baseline.rmse.value:.2f})"
    )
    if ours.rises_foreseen.n:
        forecast += f", and foresees {percent(ours.rises_foreseen.value)} of rises of {RISE} points"
    explorer = details.explorer
    if explorer is None:
        return f"{forecast}; there are too few doses for the explorer."
    if (
        explorer.folds_allowing_gain <= FOLDS / 2
        or verdict_on_gain(explorer.skill[ORGANS_ONLY].cut_by_doses) is not Verdict.BETTER
    ):
        return f"{forecast}; the records show no gain from choosing other doses."
    return (
        f"{forecast}; the explorer's doses go with a predicted SOFA "
        f"{explorer.predicted_gain.value:.2f} points lower, which is an association only."
    )

"""Death and length of stay on patients kept out of fitting, beside the SOFA at that hour."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from ...progress import Progress
from ...records import Cohort
from ...stats.logistic import sigmoid
from ...stats.splits import each_fold, subgroups
from ...stats.verdict import Verdict, verdict_against
from ..evidence import Evaluation, HeldOutFigure, auroc_figures
from .classifiers import FEWEST_OF_A_CLASS, CalibratedSvm
from .forecasts import CLASS_DAYS, COLUMNS, TARGETS, Cases, Forecast, target_title

_ENDLESS = 10**9
_SHORTEST = "stay_of_0_to_3_days"
STAY_CLASSES = dict(
    zip(
        (_SHORTEST, "stay_of_3_to_6_days", "stay_of_6_to_12_days", "stay_of_over_12_days"),
        pairwise((-1, *CLASS_DAYS, _ENDLESS)),
        strict=True,
    )
)
MODELS = {"": "boosted", "_svm": "paper's SVM"}


def forecast_figures(
    cohort: Cohort,
    cases: Cases,
    death_groups: dict[str, np.ndarray],
    with_classes: bool,
    seed: int,
    progress: Progress,
) -> Iterator[HeldOutFigure]:
    """`death_groups` are further masks over the cohort's stays, for which death is reported."""
    patients = cohort.stays.patient_id.to_numpy()[cases.stay]
    if not len(patients):
        return
    classes = _classes(cases.days) if with_classes else {}
    columns = [*COLUMNS, *(name + model for name in classes for model in MODELS)]
    scores = pd.DataFrame(np.nan, range(len(patients)), columns)
    for fold in each_fold(patients, seed, progress):
        training, test = cases[fold.train], cases[fold.test].inputs
        forecast = Forecast.fit(training, seed)
        scores.loc[fold.test, list(COLUMNS)] = forecast.probabilities(test).to_numpy()
        # An SVM is judged by its own score, as in the paper, not by its calibrated chance.
        for target, svm in forecast.svms.items():
            scores.loc[fold.test, f"{target}_svm"] = svm.score(test.for_svm(target))
        stay_score = forecast.stay.score(test.everything) if forecast.stay else None
        for name, outcome in classes.items():
            if of_class := CalibratedSvm.fit(training.inputs.paper, outcome[fold.train], seed):
                scores.loc[fold.test, f"{name}_svm"] = of_class.score(test.paper)
            scores.loc[fold.test, name] = _class_chance(forecast, stay_score, name, training.days)

    sofa = cases.inputs.everything[:, cases.names.index("sofa:now")]
    outcomes = {target: cases.outcome(target) for target in TARGETS} | classes
    everyone = subgroups(cohort.stays)
    for target, outcome in outcomes.items():
        groups = {"all": everyone["all"]} if target in classes else everyone
        groups = groups | (death_groups if target == "death" else {})
        for suffix, model in MODELS.items():
            score = scores[target + suffix].to_numpy()
            yield from auroc_figures(
                f"{target_title(target)}, from {cases.hour} h, {model} (AUROC)",
                "SOFA at that hour",
                (outcome, score, -sofa if target == _SHORTEST else sofa, patients),
                {group: mask[cases.stay] & np.isfinite(score) for group, mask in groups.items()},
                key=_key(target + suffix, cases.hour),
                fewest=FEWEST_OF_A_CLASS,
            )


def worse_than_sofa(evaluation: Evaluation[object], hour: int) -> list[str]:
    """The `COLUMNS` whose forecast at that hour ranked held-out patients worse than SOFA did."""
    return [
        column
        for column in COLUMNS
        if (figure := evaluation.figure(_key(column, hour)))
        and verdict_against(figure.model, figure.baseline) is Verdict.WORSE
    ]


def _key(column: str, hour: int) -> str:
    return f"{column}_auroc_{hour}h"


def _classes(days: np.ndarray) -> dict[str, np.ndarray]:
    return {
        name: np.where(np.isnan(days), np.nan, (days > low) & (days <= high))
        for name, (low, high) in STAY_CLASSES.items()
    }


def _class_chance(
    forecast: Forecast, score: np.ndarray | None, name: str, days: np.ndarray
) -> np.ndarray | float:
    """The chance of passing the class's lower edge, less that of passing its upper one."""
    if forecast.stay is None or score is None:
        return np.nan
    chances = []
    for edge in STAY_CLASSES[name]:
        line = forecast.stay.longer_than.get(edge)
        chances.append(
            sigmoid(line.log_odds(score)) if line else (days[np.isfinite(days)] > edge).mean()
        )
    return chances[0] - chances[1]

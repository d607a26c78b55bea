"""Fitting the curves, and finding each threshold's burden on patients that they did not see."""

from dataclasses import replace

import numpy as np

from ...concepts.variables import label_of
from ...errors import MissingDataError
from ...features.batches import Limit
from ...progress import Progress, part_of
from ...records import Cohort, Stays
from ...stats.splits import each_fold
from ..evidence import Training
from .burden import Thresholds
from .curves import Curves, risk_of_any
from .hours import Hours
from .model import Model
from .settings import HORIZON_HOURS, Settings
from .signs import CORE_VITALS, FEWEST_VITALS, SIGNS

LIMIT = Limit(8000)
"""More would move the curves no further."""
_FEWEST_PATIENTS = 10
"""With an event."""
_RULE = "Every hour with vital signs, outside comfort care, whose next 12 h are on record."


def lacks(cohort: Stays) -> list[str]:
    if len(cohort.variables & set(CORE_VITALS)) < FEWEST_VITALS:
        return [f"at least two of these: {', '.join(map(label_of, CORE_VITALS))}"]
    return []


def fit(cohort: Cohort, settings: Settings, progress: Progress) -> Model:
    progress(0, "Reading each hour")
    hours, patients = learnable_hours(cohort)
    curves, thresholds = fit_hours(hours, patients, settings.seed, part_of(progress, 0.4, 1))
    names = tuple(sign.name for sign in SIGNS)
    return Model(settings, training_on(cohort), names, curves, thresholds, hours.scarce)


def recalibrate(model: Model, cohort: Cohort) -> Model:
    """Shift the log odds until as many events are expected as happened, and set the thresholds.

    One shift serves all kinds of event, since a ward has too few deaths for one of their own.
    """
    from scipy.optimize import brentq

    hours, patients = learnable_hours(cohort)
    curves, judged = model.curves, hours.judged
    log_odds, shares = curves.log_odds(hours.severities[judged]), hours.shares[judged]
    observed = hours.any_ahead[judged].mean()
    shift = brentq(lambda by: risk_of_any(log_odds + by, shares).mean() - observed, -40, 40)
    curves = replace(curves, intercepts=curves.intercepts + shift)
    thresholds = Thresholds.of(hours.risk(curves), hours.hour, patients, hours.days.sum())
    return replace(model, curves=curves, thresholds=thresholds)


def training_on(cohort: Cohort) -> Training:
    return Training.on(cohort, _RULE)


def learnable_hours(cohort: Cohort) -> tuple[Hours, np.ndarray]:
    """With a number for each row's patient. Refuses a cohort that has too few events."""
    hours = Hours.of(cohort)
    patients = cohort.stays.patient_id.factorize(sort=True)[0][hours.stay]
    found = len(np.unique(patients[hours.judged & hours.any_ahead]))
    if found < _FEWEST_PATIENTS:
        raise MissingDataError(
            f"The warning needs at least {_FEWEST_PATIENTS} patients who die, or begin a "
            f"vasopressor or ventilation, after their first 6 h and within {HORIZON_HOURS} h of "
            f"some vital signs. This cohort has {found}."
        )
    return hours, patients


def fit_hours(
    hours: Hours, patients: np.ndarray, seed: int, progress: Progress
) -> tuple[Curves, Thresholds]:
    held_out = np.empty(len(patients))
    for fold in each_fold(patients, seed, progress):
        held_out[fold.test] = hours[fold.test].risk(hours.fit_curves(fold.train, seed))
    thresholds = Thresholds.of(held_out, hours.hour, patients, hours.days.sum())
    return hours.fit_curves(hours.judged, seed), thresholds

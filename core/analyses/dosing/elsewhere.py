"""The forecast on other records: what it reads, what it claims, and what of it may leave."""

from dataclasses import replace

import numpy as np

from ...errors import MissingDataError
from ...features.case_mix import FEWEST_PATIENTS
from ...records import Cohort
from ..claims import Claims
from .forecast_report import PERSISTING
from .model import Model
from .settings import STEP_HOURS
from .steps import steps_of

_INPUTS = (
    *("heart_rate", "resp_rate", "spo2", "map", "gcs", "urine", "iv_fluid", "norepinephrine"),
    *("pao2", "fio2", "ventilation", "platelets", "bilirubin", "creatinine", "lactate"),
)
_LEVELLING_ROUNDS = 3
"""A forecast is held within SOFA's range, so one shift does not remove all of the mean error."""


def inputs(_model: Model) -> tuple[str, ...]:
    return _INPUTS


def claims(model: Model, cohort: Cohort) -> list[Claims]:
    """The forecast beside the fair baseline. The explorer's doses claim nothing to be checked."""
    if not len(steps := steps_of(cohort)):
        return []
    rows = cohort.stays[["stay_id", "patient_id"]].take(steps.stay).reset_index(drop=True)
    rows = rows.assign(
        observed=steps.next_sofa,
        predicted=model.forecaster(steps.starts)[0],
        baseline=steps.starts.persisting,
    )
    lacking = len(cohort) - rows.stay_id.nunique()
    reasons = ((f"No hour has a SOFA then and {STEP_HOURS} hours on", lacking),) if lacking else ()
    name = f"SOFA {STEP_HOURS} hours on"
    return [Claims("next_sofa", name, "amount", PERSISTING, rows, reasons, "points")]


def recalibrate(model: Model, data: Cohort) -> Model:
    """The forecast moves by its mean error. Its intervals and the explorer stay as they are."""
    steps, forecaster = steps_of(data), model.forecaster
    if len(np.unique(steps.patient)) < FEWEST_PATIENTS:
        raise MissingDataError(
            f"Recalibrating needs {FEWEST_PATIENTS} patients with a SOFA {STEP_HOURS} hours on."
        )
    for _ in range(_LEVELLING_ROUNDS):
        error = np.mean(steps.next_sofa - forecaster(steps.starts)[0])
        bias = forecaster.ensemble.output_bias + float(error)
        forecaster = replace(forecaster, ensemble=replace(forecaster.ensemble, output_bias=bias))
    return replace(model, forecaster=forecaster)


def shareable(model: Model) -> Model:
    if model.explorer is None:
        return model
    support = model.explorer.support.masked(model.settings.support_patients)
    return replace(model, explorer=replace(model.explorer, support=support))

"""Fitting the forecast and, where there are doses, the explorer."""

from __future__ import annotations

import numpy as np

from ...errors import MissingDataError
from ...features.batches import Limit
from ...progress import Progress, part_of
from ...records import Cohort, Stays
from ..evidence import Training
from .explorer import Explorer
from .forecaster import Forecaster
from .model import Model
from .settings import FEWEST_PATIENTS, FEWEST_STEPS, Settings
from .steps import Steps, steps_of

_MOST_PATIENTS = 3000
_STEPS_A_PATIENT = 15
"""About what a stay of two or three days gives the explorer."""
_FEWEST_ON_VASOPRESSOR = 5
EXPLORER_NEEDS = (
    f"IV fluid volumes and MAP for at least {FEWEST_PATIENTS} patients and {FEWEST_STEPS} steps, "
    f"and vasopressor rates that can be put per kilogram for at least {_FEWEST_ON_VASOPRESSOR} "
    "of them"
)
_SOFA_INPUTS = {"map", "platelets", "bilirubin", "creatinine", "pao2", "gcs", "gcs_motor", "urine"}


def lacks(data: Stays) -> list[str]:
    needs = []
    if not data.variables & _SOFA_INPUTS:
        needs.append("a measurement that SOFA scores, such as MAP, platelets or creatinine")
    if data.stays.patient_id.nunique() < FEWEST_PATIENTS:
        needs.append(f"enough patients (at least {FEWEST_PATIENTS})")
    return needs


def fit(data: Cohort, settings: Settings, progress: Progress) -> Model:
    progress(0, "Building 4-hour steps")
    steps, training = training_steps(data)
    return Model(settings, training, *fit_steps(steps, settings, part_of(progress, 0.15, 1)))


def training_steps(cohort: Cohort) -> tuple[Steps, Training]:
    steps = steps_of(cohort)
    if not _enough(steps):
        raise MissingDataError(
            f"The SOFA forecast needs {FEWEST_STEPS} hours, from {FEWEST_PATIENTS} patients, that "
            f"have a SOFA both then and 4 hours later. There are {len(steps):,}, from "
            f"{len(np.unique(steps.patient)):,}."
        )
    rule = "It learns from hours with a SOFA then and 4 hours later, outside comfort care."
    return steps, Training.on(cohort, rule, cohort.stays.take(np.unique(steps.stay)))


def limit(settings: Settings) -> Limit:
    """The hourly table of more stays would only be thrown away by `most_steps`."""
    return Limit(max(_MOST_PATIENTS, settings.most_steps // _STEPS_A_PATIENT))


def fit_steps(
    steps: Steps, settings: Settings, progress: Progress
) -> tuple[Forecaster, Explorer | None]:
    dosed = steps.dosed.at_most(settings.most_steps, settings.seed)
    on_vasopressor = np.unique(dosed.patient[dosed.vasopressor > 0])
    explorable = _enough(dosed) and len(on_vasopressor) >= _FEWEST_ON_VASOPRESSOR
    split = 0.3 if explorable else 1
    some = steps.at_most(settings.most_steps, settings.seed)
    forecaster = Forecaster.trained(
        some, settings.seed, part_of(progress, 0, split, "Training the forecast")
    )
    if not explorable:
        return forecaster, None
    return forecaster, Explorer.trained(
        dosed, settings, part_of(progress, split, 1, "Training the explorer")
    )


def _enough(steps: Steps) -> bool:
    return len(steps) >= FEWEST_STEPS and len(np.unique(steps.patient)) >= FEWEST_PATIENTS

"""From a cohort to a model."""

from __future__ import annotations

from functools import partial

import pandas as pd

from ...features.batches import Limit
from ...features.case_mix import FEWEST_PATIENTS
from ...outcomes import recorded_places
from ...progress import Progress
from ...records import Cohort, Stays
from ...scores.antibiotic_readings import ANTIBIOTIC_VARIABLES
from ..evidence import Training
from ..sampling import Named
from .beliefs import beliefs_along
from .dynamics import Dynamics, learn_dynamics, patients_by
from .forecasts import Cases, Forecast
from .infection import infection_rule
from .model import Model, Overview
from .neighbours import Neighbours
from .policy import Policy
from .regimens import NONE, Regimens, drugs_by_use, stays_given
from .settings import INFECTION_RULES, Settings
from .signs import VITAL_EDGES, Framing
from .steps import decision_steps
from .transitions import SIZE, cells

LIMIT = Limit(10_000)


def lacks(cohort: Stays) -> list[str]:
    """Without antibiotics there is no policy, but death and length of stay are still predicted."""
    outcomes = bool(recorded_places(cohort.stays)) or cohort.stays.stay_days.notna().any()
    treated = bool(ANTIBIOTIC_VARIABLES & cohort.variables)
    needs = {
        f"at least {FEWEST_PATIENTS} patients": cohort.stays.patient_id.nunique()
        >= FEWEST_PATIENTS,
        "temperature, breathing rate, white cells or blood pressure": bool(
            cohort.variables & set(VITAL_EDGES)
        ),
        "antibiotics, or else deaths or lengths of stay": treated or outcomes,
    }
    return [need for need, met in needs.items() if not met]


def named(settings: Settings) -> Named:
    return {drug: partial(stays_given, drug) for drug in settings.drugs}


def fit(cohort: Cohort, settings: Settings, progress: Progress) -> Model:
    progress(0, "Labelling states")
    framing, steps = framed(cohort, settings)
    progress(0.15, "Estimating transitions")
    dynamics = learn_dynamics(steps, framing, settings.fewest_patients, seed=settings.seed)
    no_policy = why_no_policy(cohort, steps)
    forecasts = []
    for number, hour in enumerate(settings.forecast_hours):
        progress(0.2 + 0.8 * number / len(settings.forecast_hours), f"Death and stay at {hour} h")
        cases = Cases.of(cohort, hour, framing.regimens.drugs, settings.seed)
        forecasts.append(Forecast.fit(cases, settings.seed))
    return Model(
        settings=settings,
        training=training_of(cohort, framing),
        dynamics=dynamics,
        solution=None if no_policy else Policy.solved(dynamics, settings.scenario).solution,
        no_policy=no_policy,
        forecasts=tuple(forecast for forecast in forecasts if forecast.learned_any),
        private=_overview(cohort, steps, dynamics),
    )


def _overview(cohort: Cohort, steps: pd.DataFrame, dynamics: Dynamics) -> Overview:
    decided = steps[steps.decided]
    return Overview(
        Neighbours.of(cohort, steps, beliefs_along(dynamics, steps)),
        tuple(drugs_by_use(cohort)),
        patients_by(decided, cells(decided) // SIZE, dynamics.patients.shape),
        patients_by(decided, cells(decided), dynamics.transition.shape),
    )


def framed(cohort: Cohort, settings: Settings) -> tuple[Framing, pd.DataFrame]:
    """How these settings cut the cohort into states and actions, and the steps that result."""
    rule = infection_rule(cohort, settings.infection)
    framing = Framing(Regimens.of(cohort, settings.drugs), rule, settings.step_hours)
    return framing, decision_steps(cohort, framing)


def why_no_policy(cohort: Cohort, steps: pd.DataFrame) -> str:
    if not ANTIBIOTIC_VARIABLES & cohort.variables:
        return "This cohort records no antibiotics, so there is no policy to learn."
    if not (steps.decided & (steps.action != NONE)).any():
        return "No step on an antibiotic has a known next state, so there is no policy to learn."
    return ""


def training_of(cohort: Cohort, framing: Framing) -> Training:
    rule = (
        f"A review every {framing.step_hours} h, outside comfort care; infection means "
        f"{INFECTION_RULES[framing.infection_rule]}."
    )
    return Training.on(cohort, rule)

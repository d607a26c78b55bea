"""Every feature of a patient's state: its label, unit, organ, harmful direction and values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..concepts.variables import VARIABLES, Variable
from ..scores.covering import pick
from ..scores.hourly import Hourly
from ..scores.parts import still_holding
from ..scores.sofa import DERIVED, ORGANS, sofa, sofa_inputs
from ..scores.treatment import fluid_balance, norepinephrine_equivalent
from ..scores.urine import urine_rates

Values = Callable[[Hourly], np.ndarray]

OTHER = "other"
"""The organ of a feature that belongs to none of SOFA's six."""
GCS_PARTS = ("gcs_eye", "gcs_verbal", "gcs_motor")
_ORDINAL = (*GCS_PARTS, "rass")
_HARMFUL_WHEN_LOW = {
    *("gcs", "pf_ratio", "urine_24h", "spo2", "sao2", "pao2"),
    *("platelets", "albumin", "hematocrit", "hemoglobin"),
}
_HARMFUL_WHEN_HIGH = {
    *("fio2", "peep", "oxygen_flow", "lactate", "creatinine", "bun", "inr", "ptt", "bands"),
    *("bilirubin", "bilirubin_direct", "ast", "alt", "alp", "crp", "procalcitonin"),
    *("troponin_i", "troponin_t"),
}
_NO_RANGE = (np.nan, np.nan)
_ANY = (-np.inf, np.inf)
_SUPPORTS = {"dialysis": "renal", "sedated": "cns", "ecmo": "respiration"}


@dataclass(frozen=True)
class Feature:
    name: str
    label: str
    organ: str
    values: Values
    """One a row, NaN where not measured. A discrete feature gives a number for each level."""
    unit: str = ""
    """The standard one."""
    variable: str | None = None
    """The concept that converts it to SI units, if there is one."""
    harmful: int = 0
    """1 when only high values are ill, -1 when only low ones are, 0 when both are."""
    discrete: bool = False
    levels: tuple[str, ...] = ()
    log_shift: float | None = None
    """Skewed values are taken as log(value + shift)."""
    treatment: bool = False
    assumed: bool = False
    """Silence in the record reads as "none", so a value is no sign that anyone looked."""
    usual: tuple[float, float] = _NO_RANGE
    """A value within it is never called high or low."""
    decimals: int = 0
    """For printing one that has no `variable`."""


def yes_or_no(name: str, label: str, organ: str, values: Values) -> Feature:
    """A feature that is 1 when something harmful holds."""
    levels = ("no", "yes")
    return Feature(
        name, label, organ, values, "", None, 1, True, levels, assumed=True, usual=(0, 0)
    )


def ventilated(hourly: Hourly) -> np.ndarray:
    return hourly.state("ventilation").isin(["invasive", "noninvasive"])


def _harmful(name: str) -> int:
    return (name in _HARMFUL_WHEN_HIGH) - (name in _HARMFUL_WHEN_LOW)


def _measured(variable: Variable) -> Feature:
    name, ordinal = variable.name, variable.name in _ORDINAL
    return Feature(
        name,
        variable.label,
        variable.organ or OTHER,
        lambda hourly: hourly.last(name),
        variable.unit,
        name,
        -1 if name in GCS_PARTS else _harmful(name),
        discrete=ordinal,
        # One step of the last reported digit, so that a result of zero has a logarithm.
        log_shift=10.0**-variable.decimals if variable.skewed else None,
        treatment=variable.group == "support",
        usual=variable.normal or _NO_RANGE,
    )


def _sofa_input(name: str, organ: str, usual_from: float, shift: float | None = None) -> Feature:
    label, unit = DERIVED.get(name, ("GCS", ""))
    return Feature(
        name,
        label,
        organ,
        lambda hourly: sofa_inputs(hourly)[name].to_numpy(),
        unit,
        harmful=_harmful(name),
        log_shift=shift,
        usual=(usual_from, np.inf),
    )


def _score(name: str, label: str, organ: str) -> Feature:
    return Feature(
        name, label, organ, lambda hourly: sofa(hourly)[name].to_numpy(), "points", harmful=1
    )


def _ratio(name: str, label: str, organ: str, above: str, below: str) -> Feature:
    def values(hourly: Hourly) -> np.ndarray:
        return hourly.last(above) / np.maximum(hourly.last(below), 0.01)

    return Feature(name, label, organ, values, harmful=1)


def _support(name: str, organ: str) -> Feature:
    found = yes_or_no(name, VARIABLES[name].label, organ, lambda hourly: hourly.was(name, "yes"))
    return replace(found, treatment=True)


def _recent_urine(hourly: Hourly) -> np.ndarray:
    rates = urine_rates(hourly, 6)
    return pick(rates.value, still_holding(hourly, rates, 6))


def _hours_in_unit(hourly: Hourly) -> np.ndarray:
    """Whatever the anchor: the hours since an onset would tell of one that is not yet known."""
    return (hourly.clock - hourly.from_admission.origin[hourly.stay]).clip(0)


def _of_stay(values: Callable[[pd.DataFrame], pd.Series]) -> Values:
    return lambda hourly: values(hourly.cohort.stays).to_numpy(float)[hourly.stay]


_AGE = _of_stay(lambda stays: stays.age)
_MALE = _of_stay(lambda stays: stays.sex.map({"female": 0.0, "male": 1.0}))

MEASUREMENTS = {
    name: _measured(variable)
    for name, variable in VARIABLES.items()
    if variable.kind == "measurement"
}
"""The latest reading of each variable that still holds."""

_DERIVED = (
    _sofa_input("gcs", "cns", 15),
    replace(_sofa_input("pf_ratio", "respiration", 400), variable="pao2"),
    _sofa_input("urine_24h", "renal", 800, shift=200),
    Feature(
        "vasopressor",
        "Vasopressor",
        "cardiovascular",
        norepinephrine_equivalent,
        VARIABLES["norepinephrine"].unit,
        "norepinephrine",
        harmful=1,
        log_shift=0.05,
        treatment=True,
        assumed=True,
    ),
    Feature(
        "ventilation",
        "Kind of breathing support",
        "respiration",
        lambda hourly: hourly.state("ventilation").codes + 1,
        harmful=1,
        discrete=True,
        levels=("not recorded", *VARIABLES["ventilation"].states),
        treatment=True,
        assumed=True,
    ),
    replace(yes_or_no("ventilated", "Ventilated", "respiration", ventilated), treatment=True),
    *(_support(name, organ) for name, organ in _SUPPORTS.items()),
    Feature("age", "Age", OTHER, _AGE, "years", harmful=1, assumed=True, usual=_ANY),
    replace(yes_or_no("sex", "Sex", OTHER, _MALE), levels=("female", "male"), usual=_ANY),
    Feature("male", "Male", OTHER, _MALE, discrete=True),
    Feature("hour", "Time since admission", OTHER, _hours_in_unit, "h"),
    Feature("fluid_balance", "Fluid balance", OTHER, fluid_balance, "mL"),
    # 30 mL/h is about KDIGO's 0.5 mL/kg/h, and needs no weight.
    Feature(
        "urine_6h", "Urine over 6 h", "renal", _recent_urine, "mL/h", None, -1, usual=(30, np.inf)
    ),
    _ratio("shock_index", "Shock index", "cardiovascular", "heart_rate", "sbp"),
    _ratio("bun_creatinine", "BUN/creatinine", "renal", "bun", "creatinine"),
    _score("sofa", "SOFA", OTHER),
    *(_score(f"sofa_{organ}", f"SOFA {organ}", organ) for organ in ORGANS),
)

FEATURES = MEASUREMENTS | {feature.name: feature for feature in _DERIVED}
"""`gcs` here is the one that SOFA reads, which allows for sedation and a tube."""

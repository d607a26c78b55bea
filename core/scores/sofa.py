"""SOFA (1996) for every hour, and the reading that decided each organ."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..concepts.bands import ORGANS, sum_assessed
from .consciousness import coma_scores, gcs_part, holding_gcs
from .covering import pick
from .hourly import Hourly, cached_on_cohort
from .infusions import drug_parts
from .oxygenation import gas_ratios, holding_gas, ratio_part
from .parts import Part, banded_part, still_holding, worst_of
from .treatment import on_vasopressor
from .urine import daily_urine

WINDOW_HOURS = 24
HIGHEST_SOFA = 24
DERIVED = {"pf_ratio": ("PaO2/FiO2", "mmHg"), "urine_24h": ("Urine", "mL/day")}
"""The label and unit of the deciding variables that the dictionary lacks."""

_SCORED_DRUGS = ("norepinephrine", "epinephrine", "dopamine", "dobutamine", "unnamed_vasopressor")
_UNCOUNTED_DRUGS = ("phenylephrine", "vasopressin", "angiotensin")


@cached_on_cohort
def sofa(hourly: Hourly, window_hours: int = WINDOW_HOURS) -> pd.DataFrame:
    """The total and its organs, NaN where not assessed, and what qualifies the total."""
    parts = {organ: organ_parts(hourly, organ, window_hours) for organ in ORGANS}
    scores = {organ: worst_of(parts[organ]) for organ in ORGANS}
    assessed = np.sum([~np.isnan(score) for score in scores.values()], axis=0)
    at_least = assessed < len(ORGANS)
    for part in parts["cardiovascular"]:
        at_least |= part.at_least & (scores["cardiovascular"] < 4)
    if hourly.convention.unassessed_is_zero:
        scores = {organ: np.nan_to_num(score) for organ, score in scores.items()}
    columns = {
        "sofa": sum_assessed(scores.values()),
        **{f"sofa_{organ}": score for organ, score in scores.items()},
        "organs_assessed": assessed,
        "sofa_at_least": at_least,
        "uncounted_vasopressor": on_vasopressor(hourly, _UNCOUNTED_DRUGS),
    }
    return pd.DataFrame(columns, copy=False)


@cached_on_cohort
def sofa_inputs(hourly: Hourly) -> pd.DataFrame:
    """The latest GCS, PaO2/FiO2 and daily urine as SOFA reads them, while they hold."""
    urine = daily_urine(hourly)
    columns = {
        "gcs": pick(coma_scores(hourly, False).value, holding_gcs(hourly, False)),
        "pf_ratio": pick(gas_ratios(hourly).value, holding_gas(hourly)),
        "urine_24h": pick(urine.value, still_holding(hourly, urine, WINDOW_HOURS)),
    }
    return pd.DataFrame(columns, copy=False)


def organ_parts(hourly: Hourly, organ: str, hours: int) -> list[Part]:
    match organ:
        case "respiration":
            return [ratio_part(hourly, "sofa", "pf_ratio", hourly.convention.ventilated, hours)]
        case "coagulation":
            return [banded_part(hourly, "sofa", "platelets", hours)]
        case "liver":
            return [banded_part(hourly, "sofa", "bilirubin", hours)]
        case "cardiovascular":
            drugs = [part for drug in _SCORED_DRUGS for part in drug_parts(hourly, drug, hours)]
            return [_pressure_part(hourly, hours), *drugs]
        case "cns":
            return [gcs_part(hourly, "sofa", hours)]
        case "renal":
            urine = banded_part(hourly, "sofa", "urine_24h", hours, daily_urine(hourly))
            return [banded_part(hourly, "sofa", "creatinine", hours), urine]
    raise KeyError(organ)


def _pressure_part(hourly: Hourly, hours: int) -> Part:
    if not hourly.convention.averages_simultaneous_pressures:
        return banded_part(hourly, "sofa", "map", hours)
    pressures = hourly.numbers("map")
    moment = np.cumsum(np.diff(pressures.key, prepend=-1) != 0) - 1
    mean = np.bincount(moment, pressures.value) / np.bincount(moment)
    return banded_part(hourly, "sofa", "map", hours, replace(pressures, value=mean[moment]))

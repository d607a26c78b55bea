"""What is known of a patient at each hour, as the perceptrons' inputs."""

import numpy as np

from ...concepts.bands import points, sum_assessed, worsens_upwards
from ...concepts.variables import VARIABLES
from ...features.catalogue import FEATURES
from ...scores.covering import pick
from ...scores.critical import DEFAULT_LIMITS, Limits, critical_count, critical_sides
from ...scores.hourly import Hourly, cached_on_cohort, over_whole_stay
from ...scores.parts import banded_part, still_holding
from ...scores.sofa import ORGANS, WINDOW_HOURS, sofa
from ...scores.treatment import fluid_balance, on_vasopressor
from ...scores.urine import urine_rates
from .grid import fluid_scale, vasopressor_scale
from .settings import STEP_HOURS

WIDEST_Z = 5
"""Inputs are held within so many SD, since a perceptron extrapolates without bound."""
CREDIBLE_MAP = 40, 120
"""mmHg. A line being flushed or zeroed reads far outside this range."""
_STAYING_HOURS = WINDOW_HOURS - STEP_HOURS
_LATEST = ("heart_rate", "resp_rate", "spo2", "fio2", "lactate", "creatinine", "platelets")
_LABS = {"coagulation": "platelets", "liver": "bilirubin", "renal": "creatinine"}


def organ_scores(hourly: Hourly, hours: int) -> dict[str, np.ndarray]:
    scores = sofa(hourly) if hours == WINDOW_HOURS else sofa(hourly, hours)
    return {organ: scores[f"sofa_{organ}"].to_numpy() for organ in ORGANS}


@cached_on_cohort
def step_scores(hourly: Hourly) -> dict[str, np.ndarray]:
    """Each organ's worst in the last four hours alone, with their urine scaled to a day."""
    creatinine = banded_part(hourly, "sofa", "creatinine", STEP_HOURS).score
    urine = points("sofa", "urine_24h", 24 * _urine_rate(hourly, STEP_HOURS))
    return organ_scores(hourly, STEP_HOURS) | {"renal": np.fmax(creatinine, urine)}


@cached_on_cohort
def staying_scores(hourly: Hourly) -> dict[str, np.ndarray]:
    """Each organ four hours on if nothing new is recorded: what stays in the 24 h window."""
    scores = organ_scores(hourly, _STAYING_HOURS)
    for organ, name in (
        ("respiration", "pao2"),
        ("coagulation", "platelets"),
        ("liver", "bilirubin"),
    ):
        expires = hourly.age(name) + STEP_HOURS > VARIABLES[name].holds
        scores[organ] = np.where(expires, np.nan, scores[organ])
    return scores


def expiry_baseline(hourly: Hourly) -> np.ndarray:
    return np.nan_to_num(sum_assessed(staying_scores(hourly).values()))


def persisting_baseline(hourly: Hourly) -> np.ndarray:
    """SOFA four hours on if the present values persist while the window rolls."""
    return sofa(hourly, _STAYING_HOURS).sofa.to_numpy()


def present_doses(hourly: Hourly) -> tuple[np.ndarray, np.ndarray]:
    """The last four hours' fluid, NaN until any is recorded, and the vasopressor running now."""
    fluid = np.nan_to_num(hourly.total("iv_fluid", STEP_HOURS))
    recorded = hourly.count("iv_fluid", None) > 0
    return np.where(recorded, fluid, np.nan), FEATURES["vasopressor"].values(hourly)


def present_map(hourly: Hourly) -> np.ndarray:
    """The latest MAP, or a lower one within the hour."""
    return np.fmin(hourly.last("map"), hourly.lowest("map", 1))


def map_dipped(hourly: Hourly, limits: Limits) -> np.ndarray:
    """The MAP was critical within the hour, though its latest value is not."""
    limit = next((limit for limit in limits if limit.variable == "map"), None)
    if limit is None:
        return np.zeros(len(hourly), bool)
    recovered = critical_sides(hourly, limits)["map"].to_numpy() == 0
    return (present_map(hourly) < limit.below) & recovered


def critical_hours(hourly: Hourly, limits: Limits = DEFAULT_LIMITS) -> np.ndarray:
    return (critical_count(hourly, limits) > 0) | map_dipped(hourly, limits)


@over_whole_stay
def state(hourly: Hourly) -> np.ndarray:
    """By (row, input). NaN is missing, and every cohort has the same inputs."""
    columns = _organ_columns(hourly) | _rise_columns(hourly)
    columns |= _bedside_columns(hourly) | _treatment_columns(hourly)
    return np.stack(list(columns.values()), axis=1, dtype="float32")


def _organ_columns(hourly: Hourly) -> dict[str, np.ndarray]:
    now, staying = organ_scores(hourly, WINDOW_HOURS), staying_scores(hourly)
    recent = step_scores(hourly)
    columns = {}
    for organ in ORGANS:
        score, stays, latest = (np.nan_to_num(s[organ]) for s in (now, staying, recent))
        columns[f"{organ} staying"] = stays
        columns[f"{organ} leaving"] = score - stays
        columns[f"{organ} returning"] = np.where(score > stays, np.maximum(score - latest, 0), 0)
        columns[f"{organ} recent"] = latest
        columns[f"{organ} unassessed"] = np.isnan(staying[organ])
    return columns


def _rise_columns(hourly: Hourly) -> dict[str, np.ndarray]:
    """Points that the next measurement would add, if it bore out what the bedside shows now."""
    staying = staying_scores(hourly)

    def rise(organ: str, *scores: np.ndarray) -> np.ndarray:
        return np.maximum(np.nan_to_num(scores) - np.nan_to_num(staying[organ]), 0).mean(axis=0)

    columns = {}
    for organ, name in _LABS.items():
        worse = 1 if worsens_upwards("sofa", name) else -1
        drifted = (hourly.last(name) * np.exp(worse * drift) for drift in (0.05, 0.15, 0.3))
        columns[f"{name} rise"] = rise(organ, *(points("sofa", name, v) for v in drifted))

    # Staff set the FiO2 for a PaO2 of about 95, so it foretells the ratio of the next gas.
    tubed, ratio = hourly.state("ventilation") == "invasive", 95 / hourly.last("fio2")
    lungs = rise("respiration", points("sofa", "pf_ratio_supported", ratio)) * tubed
    columns |= {"gas rise": lungs, "first gas rise": lungs * np.exp(-hourly.hour / 6)}

    pressure = np.fmin(hourly.mean("map", STEP_HOURS), hourly.last("map"))
    dips = (points("sofa", "map", pressure - fall) for fall in (2, 5, 8, 11, 15))
    columns["map rise"] = rise("cardiovascular", *dips)
    awake = hourly.state("sedated") != "yes"
    columns["motor rise"] = rise("cns", np.minimum(6 - hourly.last("gcs_motor"), 4)) * awake
    columns["first gcs"] = np.isnan(staying["cns"]) * np.exp(-hourly.hour / 6)

    # Urine starts to count once most of a day is collected.
    counts = hourly.hour >= _STAYING_HOURS - 2
    day = hourly.total("urine", _STAYING_HOURS) + STEP_HOURS * _urine_rate(hourly, STEP_HOURS)
    days = (points("sofa", "urine_24h", day * error) for error in (0.9, 1, 1.1))
    columns["urine rise"] = rise("renal", *days) * counts
    for hours in (12, _STAYING_HOURS - 2):
        day = 24 * _urine_rate(hourly, hours)
        columns[f"urine rise {hours} h"] = rise("renal", points("sofa", "urine_24h", day)) * counts
    return columns


def _bedside_columns(hourly: Hourly) -> dict[str, np.ndarray]:
    local = (hourly.cohort.stays.clock == "local").to_numpy()[hourly.stay]
    day_angle = np.where(local, 2 * np.pi * (hourly.clock % 24) / 24, np.nan)
    columns = {name: _latest(hourly, name) for name in _LATEST}
    columns |= {f"{name} age": np.fmin(hourly.age(name), 30) for name in ("pao2", *_LABS.values())}
    return columns | {
        "map": hourly.last("map").clip(*CREDIBLE_MAP),
        "map lowest": hourly.lowest("map", STEP_HOURS).clip(*CREDIBLE_MAP),
        "map mean": hourly.mean("map", STEP_HOURS).clip(*CREDIBLE_MAP),
        "gcs": FEATURES["gcs"].values(hourly),
        "pf ratio": np.log(FEATURES["pf_ratio"].values(hourly)),
        "urine 4 h": np.log(10 + _urine_rate(hourly, STEP_HOURS)),
        "urine 12 h": np.log(10 + _urine_rate(hourly, 12)),
        "hours in": np.log1p(np.minimum(hourly.hour, 240)),
        "just admitted": np.exp(-hourly.hour / 3),
        "day sine": np.sin(day_angle),
        "day cosine": np.cos(day_angle),
    }


def _treatment_columns(hourly: Hourly) -> dict[str, np.ndarray]:
    fluid, vasopressor = present_doses(hourly)
    return {
        "ventilated": np.asarray(hourly.state("ventilation") == "invasive"),
        "sedated": np.asarray(hourly.state("sedated") == "yes"),
        "on vasopressor": on_vasopressor(hourly),
        "vasopressor": vasopressor_scale(vasopressor),
        "fluid": fluid_scale(fluid),
        "fluid 12 h": fluid_scale(hourly.total("iv_fluid", 12)),
        "fluid 24 h": fluid_scale(hourly.total("iv_fluid", 24)),
        "balance": np.arcsinh(fluid_balance(hourly, 24) / 1000),
    }


def _latest(hourly: Hourly, name: str) -> np.ndarray:
    value = FEATURES[name].values(hourly)
    return np.log(value + 0.1) if FEATURES[name].log_shift else value


@cached_on_cohort
def _urine_rate(hourly: Hourly, hours: int) -> np.ndarray:
    """mL/h over about that many hours, up to a record of the last four."""
    rates = urine_rates(hourly, hours)
    return pick(rates.value, still_holding(hourly, rates, STEP_HOURS))

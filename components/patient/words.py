"""A stay in a clinician's words."""

import math

import pandas as pd

from core.bedside.changes import SUPPORTS
from core.bedside.first_look import FirstLook
from core.bedside.listing import age_and_sex
from core.bedside.rates import Rate
from core.bedside.record import clock_time, is_bare_date, stay_day
from core.bedside.scores import Gas, Organ
from core.concepts.variables import VARIABLES
from core.records import ADMISSION
from core.scores.hourly import Hourly
from core.scores.sofa import ORGANS
from core.wording import decimals_for

from ..numbers import duration, measurement, number, unit_text

VENTILATION = {
    "invasive": "invasive ventilation",
    "noninvasive": "non-invasive ventilation",
    "high_flow": "high-flow oxygen",
    "oxygen": "oxygen",
    "none": "not ventilated",
}
_HIGH_DOSE = 0.1  # pumps set to it are charted a hair above, which scores a point more


def in_sentence(label: str) -> str:
    """`heart rate`, but `MAP` and `SpO2`."""
    return label if any(map(str.isupper, label[1:])) else label.lower()


def when(hourly: Hourly, hour: float) -> str:
    """`3 Mar 14:20`, or `hour 12` where the source has no clock."""
    time = clock_time(hourly, hour)
    if time is None:
        earlier = f"{duration(-hour)} before {hourly.cohort.anchor}"
        return f"hour {math.ceil(hour)}" if hour > -1 else earlier
    return f"{time.day} {time:%b} {time_of_day(hourly, hour)}"


def time_of_day(hourly: Hourly, hour: float) -> str:
    """As `when`, for a time within the last day."""
    time = clock_time(hourly, hour)
    return when(hourly, hour) if time is None else f"{time:%H:%M} {zone(hourly)}".strip()


def zone(hourly: Hourly) -> str:
    return "UTC" if hourly.cohort.stays.clock.iloc[0] == "utc" else ""


def when_dated(hourly: Hourly, hour: float) -> str:
    """As `when`, for a culture or an order, which may have only a date."""
    time = clock_time(hourly, hour)
    return f"{time.day} {time:%b}" if time and is_bare_date(hourly, hour) else when(hourly, hour)


def cursor_words(hourly: Hourly, hour: int, moment: float) -> str:
    clock = "" if clock_time(hourly, hour) is None else f" · {when(hourly, moment)}"
    anchor = "" if hourly.cohort.anchor == ADMISSION else f" since {hourly.cohort.anchor}"
    return f"hour {hour} · day {stay_day(hourly, hour)}{anchor}{clock}"


def ago(hours: float) -> str:
    return "now" if hours < 1 / 60 else f"{duration(hours)} ago"


def description(hourly: Hourly, blinded: bool, ending: bool = True) -> str:
    stay = hourly.cohort.stays.iloc[0]
    place = [stay.ward, f"bed {stay.bed}" if pd.notna(stay.bed) else None]
    time = f"{stay.admitted:%d %b %Y %H:%M} {zone(hourly)}".strip()
    admitted = None if stay.clock == "none" else f"admitted {time}"
    diagnosis = None if blinded else stay.diagnosis
    parts = [age_and_sex(stay.age, stay.sex), *place, diagnosis, admitted, _ending(stay) * ending]
    return " · ".join(part for part in parts if isinstance(part, str) and part)


def _ending(stay: pd.Series) -> str:
    after = f" after {duration(stay.stay_days * 24)}" if pd.notna(stay.stay_days) else ""
    if stay.outcome == "died":
        return f"died in the ICU{after}"
    left = f"left the ICU{after}" if stay.outcome == "discharged" else ""
    return ", ".join(filter(None, [left, "died in hospital" if stay.hospital_death == 1 else ""]))


def digits(name: str, value: float, si: bool, comparator: int = 0) -> str:
    """A reading without its unit. One with no number is the verbal score of a tube."""
    return "tube" if math.isnan(value) else measurement(name, value, si, comparator).split(" ")[0]


def range_mark(name: str, value: float) -> str:
    low, high = VARIABLES[name].normal or (-math.inf, math.inf)
    return " ↓" if value < low else " ↑" if value > high else ""


def score_text(points: float, at_least: bool) -> str:
    return "≥ " * (at_least and not math.isnan(points)) + number(points)


def sofa_words(scores: pd.Series) -> str:
    """Of one hour's row of `sofa`: `7`, or `at least 7, 5 of 6 organs`."""
    if math.isnan(scores.sofa):
        return "not assessed"
    assessed = sum(not math.isnan(scores[f"sofa_{organ}"]) for organ in ORGANS)
    organs = f", {assessed} of 6 organs" if assessed < len(ORGANS) else ""
    return f"{'at least ' if scores.sofa_at_least else ''}{scores.sofa:.0f}{organs}"


def life_support(look: FirstLook) -> list[str]:
    """What keeps the patient alive, the gravest first."""
    given = [drug_words(drug) for drug in look.infusions]
    given += [VENTILATION["invasive"]] * (look.ventilation == "invasive")
    machines = [state for state in look.states if state in SUPPORTS and state != "sedated"]
    return given + [in_sentence(VARIABLES[state].label) for state in machines]


def drug_words(drug: str) -> str:
    return drug.replace("_", " ")


def rate_words(rate: Rate, unit: bool = True) -> str:
    if math.isnan(rate.value):
        return "dose unknown"
    decimals = 3 if rate.value < 0.1 else 2 if rate.value < 10 else 0
    if rate.value < 0.01:  # angiotensin runs at 0.00125
        decimals = decimals_for(rate.value)
    return f"{round(rate.value, decimals):g}" + f" {unit_text(rate.unit)}" * unit


def deciding_value(organ: Organ, si: bool) -> str:
    if math.isnan(organ.value):
        return organ.note if math.isnan(organ.score) else f"{organ.label}, dose not recorded"
    variable = VARIABLES.get(organ.variable)
    if variable is not None and variable.kind == "measurement":
        value = measurement(organ.variable, organ.value, si, organ.comparator)
    elif organ.variable == "pf_ratio":
        value = measurement(organ.variable, organ.value, si)
    else:
        rounded = round(organ.value, 3 if variable else 0)
        hides_band = rounded == _HIGH_DOSE and round(organ.value, 6) > _HIGH_DOSE
        value = f"{'just over ' if hides_band else ''}{rounded:,g} {unit_text(organ.unit)}"
    return f"{organ.label} {value}"


def gas_words(gas: Gas, si: bool) -> str:
    support = VENTILATION[gas.support] if gas.support else "no support recorded"
    return f"PaO2 {measurement('pao2', gas.pao2, si)} on FiO2 {gas.fio2:.0%}, {support} then"

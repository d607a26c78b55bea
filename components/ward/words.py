"""A bed's facts in the few words that fit on a tile."""

import math
import re
from collections.abc import Collection
from typing import NamedTuple

from core.concepts.variables import VARIABLES
from core.features.catalogue import FEATURES
from core.scores.treatment import VASOPRESSOR_TREND_HOURS
from core.ward.beds import MONITOR_VITALS, Bed
from core.ward.care import Care, Vasopressors
from core.ward.trend import TREND_HOURS

from ..numbers import duration, measurement, number, shown_unit

_SHORT_NAME = 4
SHORT_LABELS = {
    "heart_rate": "HR",
    "map": "MAP",
    "sbp": "SBP",
    "spo2": "SpO₂",
    "resp_rate": "RR",
    "temperature": "Temp",
    "potassium": "K",
    "sodium": "Na",
    "glucose": "Gluc",
    "lactate": "Lact",
    "hemoglobin": "Hb",
    "platelets": "Plt",
    "urine_6h": "Urine/h",
}
_UNSHADED = {"map": (65, 120), "heart_rate": (50, 110), "temperature": (35.5, 38.2)}
"""Wider than normal, or half of an ICU's values would be shaded. Model-labelled."""
_TRENDS = {1.0: ("▲", "higher than"), 0.0: ("", "much the same as"), -1.0: ("▼", "lower than")}
_LEAST_FOR_A_COUNTED_PRESSOR = 2
_VENTILATION = {
    "invasive": ("Vent", "Invasive ventilation"),
    "noninvasive": ("NIV", "Non-invasive ventilation"),
    "high_flow": ("HFNO", "High-flow oxygen"),
    "oxygen": ("O₂", "Oxygen"),
}


class Phrase(NamedTuple):
    text: str
    meaning: str
    tone: str = ""


def change(points: float) -> Phrase:
    """An arrow as well as a colour. Empty when steady, or when there is nothing to compare."""
    if math.isnan(points) or not points:
        return Phrase("", "")
    arrow, word, tone = ("▲", "up", "worse") if points > 0 else ("▼", "down", "better")
    size = number(abs(points))
    return Phrase(f"{arrow}{size}", f"{word} {size} in {TREND_HOURS} h", tone)


def uncounted(bed: Bed, organ: str) -> str:
    """SOFA gives no points for phenylephrine or vasopressin, and a bare 0 would read as well."""
    points, given = bed.organs[organ], bed.care.vasopressors or bed.care.inotropes
    if organ != "cardiovascular" or points >= _LEAST_FOR_A_COUNTED_PRESSOR:
        return ""
    return ", and on a drug that SOFA does not count" if given else ""


def value(bed: Bed, name: str) -> Phrase:
    """Its tone says whether it is critical, outside the usual range, or old."""
    feature, amount, old = FEATURES[name], bed.values[name], overdue(bed, name)
    text = _digits(name, amount)
    if math.isnan(amount):
        return Phrase(text, f"{feature.label}: no recent value", "bed-absent")
    low, high = _UNSHADED.get(name, feature.usual)
    tone, state = "", ""
    if any(one.variable == name for one in bed.critical):
        tone, state = "bed-value-critical", ", critical"
    elif (amount < low and feature.harmful <= 0) or (amount > high and feature.harmful >= 0):
        tone, state = "bed-value-abnormal", ", low" if amount < low else ", high"
    meaning = f"{feature.label}: {text} {shown_unit(name)[0]}{state}"
    if old:
        return Phrase(text, f"{meaning}, measured {old} ago", f"{tone} bed-overdue")
    return Phrase(text, meaning, tone)


def reading(name: str, amount: float, verb: str = "") -> str:
    """`MAP 52`. It has a unit only where hospitals differ: a glucose of 25 is low, or high."""
    label = SHORT_LABELS.get(name) or VARIABLES[name].label
    if shown_unit(name, si=True)[1] != 1:
        return f"{label}{verb} {measurement(name, amount, si=False)}"
    return f"{label}{verb} {_digits(name, amount)}"


def critical(bed: Bed, among: Collection[str] | None = None) -> list[Phrase]:
    """Each with its age, once that is old."""
    found = []
    for one in bed.critical:
        if among is not None and one.variable not in among:
            continue
        variable, old = VARIABLES[one.variable], overdue(bed, one.variable)
        text, full = reading(one.variable, one.value), measurement(one.variable, one.value, False)
        meaning = f"{variable.label} is critically {'low' if one.low else 'high'}: {full}"
        aged = Phrase(f"{text} ({old})", f"{meaning}, {old} ago", "bed-overdue")
        found.append(aged if old else Phrase(text, meaning))
    if bed.unrousable and (among is None or "acvpu" in among):
        found.append(Phrase("Unrousable", "Responds only to pain, or not at all, with no sedation"))
    return found


def short_labels(variables: tuple[str, ...]) -> str:
    return ", ".join(SHORT_LABELS.get(name, VARIABLES[name].label) for name in variables)


def overdue(bed: Bed, *shown: str) -> str:
    """Their age, or nothing while they are fresh."""
    seconds = bed.overdue(*shown)
    return "" if seconds is None else duration(seconds / 3600)


def supports(care: Care) -> list[Phrase]:
    found = [Phrase("Comfort care", "Comfort care")] if care.comfort else []
    found += [_vasopressors(care.vasopressors)] if care.vasopressors else []
    found += [Phrase("Inotrope", _labels(care.inotropes), "bed-vital")] if care.inotropes else []
    if care.ventilation in _VENTILATION:
        tone = "bed-vital" if care.ventilated else ""
        found.append(Phrase(*_VENTILATION[care.ventilation], tone))
    found += [Phrase("RRT", "Dialysis")] if care.dialysis else []
    found += [Phrase("ECMO", "ECMO", "bed-vital")] if care.ecmo else []
    found += [Phrase("MCS", "Mechanical circulatory support", "bed-vital")] if care.pump else []
    if care.antibiotics:
        courses = ", ".join(f"{drug} day {day}" for drug, day in care.antibiotics.items())
        found.append(Phrase(f"Abx d{max(care.antibiotics.values())}", courses))
    if care.resistant:
        found.append(Phrase("Resistant", "An organism resists the present antibiotics", "worse"))
    return found


def age(bed: Bed) -> Phrase:
    """A new laboratory result must not make old vital signs look fresh."""
    if bed.age_seconds is None:
        return Phrase("no data", "Nothing has been measured yet")
    if not bed.old and (vitals := overdue(bed, *MONITOR_VITALS)):
        return Phrase(f"vitals {vitals}", f"Vital signs last measured {vitals} ago", "caution")
    if bed.age_seconds < 60:
        return Phrase("just now", "Measured within the last minute")
    text = duration(bed.age_seconds / 3600)
    return Phrase(f"{text} ago", f"Last measured {text} ago")


def bed_name(name: str) -> tuple[str, str]:
    """A long name as its lead, which may be cut, and its end, which tells it from the others."""
    if len(name) <= _SHORT_NAME:
        return "", name
    # From the last number on, as in MICU-East-01 or Room 12 window; or else the last word.
    found = re.search(r"\d+\D*$", name) or re.search(r"\w*$", name)
    cut = found.start() if found and found[0] else 0
    return name[:cut], name[cut:]


def _vasopressors(given: Vasopressors) -> Phrase:
    drugs = _labels(given.drugs)
    if math.isnan(given.dose):
        return Phrase("Pressor", f"{drugs}, at a dose that cannot be worked out", "bed-vital")
    dose = number(given.dose, 2) if given.dose >= 0.005 else "<0.01"
    arrow, course = _TRENDS.get(given.trend, ("", ""))
    meaning = f"{drugs}: {dose} {shown_unit('vasopressor')[0]} as norepinephrine"
    meaning += f", {course} {VASOPRESSOR_TREND_HOURS} h ago" if course else ""
    return Phrase(f"Pressor {dose}{arrow}", meaning, "bed-vital" + " bed-rising" * (arrow == "▲"))


def _digits(name: str, amount: float) -> str:
    return number(amount, VARIABLES[name].decimals if name in VARIABLES else 0)


def _labels(drugs: Collection[str]) -> str:
    return ", ".join(VARIABLES[drug].label for drug in drugs)

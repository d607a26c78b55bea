"""A bed's facts in the few words that fit on a tile."""

import math
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from core.concepts.units import display_unit
from core.concepts.variables import VARIABLES
from core.ward.beds import SHOWN_VITALS, Bed, Care
from core.ward.deterioration import TREND_HOURS, Reason

from ..livemap.words import basis
from ..numbers import duration, measurement, number
from ..theme import ORGAN_LABELS

_STEADY_DISTANCE = 0.15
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
}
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


def change(amount: float, decimals: int) -> Phrase:
    """An arrow as well as a colour. Empty when the two moments cannot be compared."""
    if math.isnan(amount):
        return Phrase("", "")
    if abs(amount) < _STEADY_DISTANCE:
        return Phrase("", f"steady over {TREND_HOURS} h")
    arrow, word, tone = ("▲", "up", "worse") if amount > 0 else ("▼", "down", "better")
    size = number(abs(amount), decimals)
    return Phrase(f"{arrow}{size}", f"{word} {size} in {TREND_HOURS} h", tone)


def reason(one: Reason) -> str:
    match one.kind:
        case "sofa":
            organs = ", ".join(ORGAN_LABELS[organ].lower() for organ in one.organs)
            return f"SOFA +{one.rise:.0f} in {TREND_HOURS} h: {organs}"
        case "distance":
            return f"Distance +{one.rise:.1f} in {TREND_HOURS} h"
        case "vasopressor":
            return "Vasopressor started"
    return "Newly ventilated"


def critical(bed: Bed) -> list[Phrase]:
    """Each with its age, once that is old."""
    found = []
    for one in bed.critical:
        variable, old = VARIABLES[one.variable], overdue(bed, one.variable)
        label = SHORT_LABELS.get(one.variable, variable.label)
        text = f"{label} {number(one.value, variable.decimals)}"
        value = measurement(one.variable, one.value, si=False)
        if display_unit(one.variable, si=True)[1] != 1:  # a glucose of 25 is low, or high
            text = f"{label} {value}"
        meaning = f"{variable.label} is critically {'low' if one.low else 'high'}: {value}"
        aged = Phrase(f"{text} ({old})", f"{meaning}, {old} ago", "bed-overdue")
        found.append(aged if old else Phrase(text, meaning))
    if bed.unrousable:
        found.append(Phrase("Unrousable", "Responds only to pain, or not at all, with no sedation"))
    return found


def unread(bed: Bed) -> str:
    return ", ".join(SHORT_LABELS.get(name, VARIABLES[name].label) for name in bed.unread)


def overdue(bed: Bed, *shown: str) -> str:
    """Their age, or nothing while they are fresh."""
    seconds = bed.overdue(*shown)
    return "" if seconds is None else duration(seconds / 3600)


def driver(bed: Bed) -> Phrase:
    if bed.trail is None:
        return Phrase("", "")
    rests_on = basis(bed.on_map("measured"), bed.on_map("features"), bed.on_map("unused"))
    leading = bed.on_map("driver") if isinstance(bed.on_map("driver"), str) else ""
    if math.isnan(bed.on_map("distance")):
        return Phrase(leading or "Too few measurements", rests_on, "quiet")
    if bed.on_map("distance") > bed.on_map("healthy_edge"):
        return Phrase(leading, f"What threatens most; {rests_on}")
    # The distance averages many features, so one failing organ can lie inside the zone.
    failing = any(points >= 2 for points in bed.organs.values())
    unwell = failing or bed.trend.reasons or bed.care.ventilation == "noninvasive"
    unsure = bed.unread or bed.overdue(*SHOWN_VITALS) or isinstance(bed.on_map("unused"), str)
    return Phrase(leading if unwell or unsure else "In the reference zone", rests_on, "quiet")


def supports(care: Care) -> list[Phrase]:
    found = [Phrase("Comfort care", "Comfort care")] if care.comfort else []
    if care.ventilation in _VENTILATION:
        found.append(Phrase(*_VENTILATION[care.ventilation]))
    if care.vasopressor is not None and math.isnan(care.vasopressor):
        found.append(Phrase("Pressor", "A vasopressor, at a dose that cannot be worked out"))
    elif care.vasopressor is not None:
        dose = number(care.vasopressor, 2)
        found.append(Phrase(f"NE {dose}", f"Vasopressors, as norepinephrine: {dose} µg/kg/min"))
    found += [Phrase("RRT", "Dialysis")] if care.dialysis else []
    found += [Phrase("ECMO", "ECMO")] if care.ecmo else []
    found += [Phrase("MCS", "Mechanical circulatory support")] if care.pump else []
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
    if not bed.old and (vitals := overdue(bed, *SHOWN_VITALS)):
        return Phrase(f"vitals {vitals}", f"Vital signs last measured {vitals} ago", "caution")
    if bed.age_seconds < 60:
        return Phrase("just now", "Measured within the last minute")
    text = duration(bed.age_seconds / 3600)
    return Phrase(f"{text} ago", f"Last measured {text} ago")


def family(row: Mapping[str, Any] | None) -> Phrase:
    if row is None:
        return Phrase("", "")
    from core.analyses.family import HORIZON_WORDS  # loaded by now, since its model is

    from ..family.words import estimate_words, outcome_sentence

    if not (estimate := estimate_words(row)):
        return Phrase("", "")
    text, note = f"Death {HORIZON_WORDS[row['horizon']]}: {estimate}", row.get("note")
    if isinstance(note, str) and note:
        return Phrase(f"*{text}", f"{outcome_sentence(row)} {note}")
    return Phrase(text, outcome_sentence(row))


def bed_name(name: str) -> tuple[str, str]:
    """A long name as its lead, which may be cut, and its end, which tells it from the others."""
    if len(name) <= _SHORT_NAME:
        return "", name
    # From the last number on, as in MICU-East-01 or Room 12 window; or else the last word.
    found = re.search(r"\d+\D*$", name) or re.search(r"\w*$", name)
    cut = found.start() if found and found[0] else 0
    return name[:cut], name[cut:]

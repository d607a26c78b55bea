"""The warning in a clinician's words, for the ward and the patient page alike."""

import math

from core.analyses.warning import EVENTS, HORIZON_HOURS, Explanation, Reason
from core.concepts.variables import label_of
from core.wording import listed

from ..numbers import measurement, number, percent

_OWN_LABELS = {
    "heart_rate": "pulse",
    "resp_rate": "breathing",
    "sbp": "systolic",
    "dbp": "diastolic",
    "pf_ratio": "PaO2/FiO2",
}
_NOT_VARIABLES = {
    "shock_index": "shock index {:.1f}",
    "urine_6h": "urine {:.0f} mL/h over 6 h",
    "urine_24h": "urine {:.0f} mL in 24 h",
    "vasopressor": "vasopressor {:.2f} µg/kg/min",
    "on_vasopressor": "on a vasopressor",
}
_BREATHING_SUPPORTS = ("on oxygen", "high-flow oxygen", "non-invasive ventilation", "ventilated")
LEAST_ALARMING_RISK = 0.2
"""Anything less reads as "probably well", so it is never shown beside a reason for concern.

The model leaves out the supports that already run, and can miss what one deadly value means.
"""
HIGHEST_EXACT_RISK = 0.4
"""The signs add up without limit, so that higher risks have proved too high."""


def reason_value(reason: Reason, si: bool = False) -> str:
    """Short enough for a tile: `MAP 52 mmHg`, or `pulse 140 /min within 6 h`."""
    name, value = reason.subject, reason.value
    if name == "breathing_support":
        return _BREATHING_SUPPORTS[int(value) - 1]
    if name == "vasopressor" and value < 0.005:  # a trace stands for a rate that is not known
        name = "on_vasopressor"
    if name in _NOT_VARIABLES:
        return _NOT_VARIABLES[name].format(value)
    shown = percent(value) if name == "fio2" else measurement(name, value, si)
    past = f" within {number(reason.within_hours)} h" if reason.within_hours else ""
    return f"{_label(name)} {shown}{past}"


def reason_text(reason: Reason, si: bool = False) -> str:
    """`low blood pressure (MAP 52 mmHg)`, or `fast pulse (138 /min)`."""
    value = reason_value(reason, si)
    if not any(map(str.isdigit, value)):
        return f"being {value}" if value.startswith(("on ", "ventilated")) else value
    label, _, rest = value.partition(" ")
    return f"{reason.words} ({rest if reason.words.endswith(label) else value})"


def reasons_text(explanation: Explanation, si: bool = False) -> str:
    return listed([reason_text(one, si) for one in explanation.reasons])


def risk_sentence(
    risk: float, explanation: Explanation, si: bool = False, warned: bool = True
) -> str:
    """The risk, what it is of, what raises it and what it could not read."""
    if math.isnan(risk):
        return "The risk is not known: too few vital signs are recent."
    events = listed([EVENTS[kind] for kind in explanation.events], "or")
    of, reasons = f"risk of {events} within {HORIZON_HOURS} h", reasons_text(explanation, si)
    if warned and risk < LEAST_ALARMING_RISK:
        return f"Raised {of}" + f", from {reasons}" * bool(reasons) + "."
    share = (
        f"{percent(HIGHEST_EXACT_RISK)} or higher" if risk > HIGHEST_EXACT_RISK else percent(risk)
    )
    sentences = [f"{share} {of}" + f", raised by {reasons}" * bool(reasons)]
    if len(explanation.events) < len(EVENTS):
        sentences += ["A support that runs, or has only just stopped, is not counted as a risk"]
    if explanation.scarce:
        kinds = listed([EVENTS[kind] for kind in explanation.scarce])
        sentences += [f"The model saw few cases of {kinds}, so it may be far too low"]
    if explanation.unmeasured:
        lacked = listed([_label(name) for name in explanation.unmeasured], "or")
        sentences += [f"With no recent {lacked}, it may be too low"]
    return ". ".join(sentences) + "."


def _label(name: str) -> str:
    label = _OWN_LABELS.get(name) or label_of(name)
    return label.lower() if label[1:].islower() and not label[-1].isdigit() else label

"""Why a measure of the bundle stands as it does, in words that hold no date and no identifier."""

from typing import Any

import pandas as pd

from ..wording import capital, number

_NOT_ELIGIBLE = {
    "antibiotic_1h": "No hypotension, vasopressor or lactate of 4 mmol/L or more at time zero",
    "cultures_first": "No first dose of a course on record in this episode",
    "lactate_repeated": "No lactate over 2 mmol/L on record from 6 h before time zero to 3 h after",
    "fluids_3h": (
        "No hypotension or lactate of 4 mmol/L or more on record from 6 h before time zero "
        "to 3 h after"
    ),
}
_LEFT_OUT = {
    "no_time_zero": "Two SIRS criteria and a failing organ have not been seen within 6 h",
    "comfort_care": "Comfort care by 6 h after time zero",
}
CAUSES = {
    "no antibiotics": "The source records no antibiotics",
    "no blood cultures": "The source records no blood cultures",
    "no lactate": "The source records no lactate",
    "no IV fluids": "The source records no IV fluids",
    "no weight": "No weight is on record",
    "untimed fluid": "Fluid from before admission or theatre has no time, and may make up 30 mL/kg",
    "no time of day": "The antibiotic's order has a date, but no time of day",
    "died": "The patient died before the deadline",
    "left": "The patient left before the deadline",
    "record ends": "The record ends before the deadline",
    "before admission": "The deadline passed before admission, and the record does not cover that",
}
"""Why a measure cannot be judged."""
_KINDS = {"cultures_first": "blood culture", "lactate_3h": "lactate", "fluids_3h": "timed fluid"}


def reason(row: Any) -> str:
    """One or two sentences for a row of `bundle_measures`, as `itertuples` gives it."""
    if row.status in _LEFT_OUT:
        return f"{_LEFT_OUT[row.status]}."
    if row.status == "not_eligible":
        return f"{_NOT_ELIGIBLE[row.key]}."
    if row.cause == "untimed fluid":
        return f"{capital(_shown(row))}."
    if row.status == "cannot_be_judged":
        return f"{CAUSES[row.cause]}."
    said = f"{capital(_shown(row))}."
    if row.partly_unseen:
        kind = _KINDS.get(row.key, "antibiotic for sepsis")
        said += f" The window opens before admission, and the record has no {kind} from then."
    return said


def span(time: pd.Timedelta) -> str:
    """`3 h 20 min`. It is rounded up, so that a little late never reads as on time."""
    hours, minutes = divmod(int(-(-abs(time.total_seconds()) // 60)), 60)
    return " ".join(f"{n} {unit}" for n, unit in ((hours, "h"), (minutes, "min")) if n) or "0 min"


def _shown(row: Any) -> str:
    done = pd.notna(row.done) and _from(row.time_zero, row.done)
    dose = f"{row.drug} {'ordered' if row.ordered else 'given'}"
    no_doses = "; no dose is on record for it" if row.ordered else ""
    if row.date_only:
        day = "before" if row.status == "met" else "after"
        return f"{dose} on a day {day} that of the deadline, with no time of day{no_doses}"
    lactate = f"lactate {number(row.value, 1)} mmol/L"
    match row.key:
        case "cultures_first":
            first = f"{dose} {_from(row.time_zero, row.deadline)}"
            if row.status == "met":
                return f"{first}, with blood drawn {span(row.deadline - row.done)} before it"
            late = f"; one was drawn {span(row.done - row.deadline)} after it" if done else ""
            return f"{first}, with no blood culture in the 24 h before{late}"
        case "lactate_3h":
            return f"{lactate}, drawn {done}" if done else "no lactate since 6 h before time zero"
        case "lactate_repeated":
            first = f"{lactate} {_from(row.time_zero, row.opens - pd.Timedelta(seconds=1))}"
            return f"{first}; the next was drawn {done}" if done else f"{first}, and none since"
        case "fluids_3h":
            given = f"{number(row.value // 1)} mL on record in the window"
            if row.untimed > 0:
                given += f", and {number(row.untimed)} mL from outside the unit, with no time"
            return f"{given}; 30 mL/kg is {number(row.target)} mL"
    none = "no antibiotic for sepsis since 24 h before time zero"
    return f"{dose} {done}{no_doses}" if done else none


def _from(origin: pd.Timestamp, time: pd.Timestamp) -> str:
    if time == origin:
        return "at time zero"
    return f"{span(time - origin)} {'after' if time > origin else 'before'} time zero"

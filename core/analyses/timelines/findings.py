"""What to say at handover. It goes by clinical ranges, never by the fuzzy levels."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...concepts.variables import VARIABLES
from ...scores.antibiotic_readings import antibiotic_readings
from ...scores.critical import DEFAULT_LIMITS, Limits, critical_at
from ...scores.hourly import Hourly
from ...scores.readings import HOUR, NEVER
from ...scores.sofa import sofa_inputs
from ...scores.treatment import norepinephrine_equivalent, on_vasopressor
from .marks import outside_range
from .parameters import ANY_DRUG, Values, monitoring_values, therapy_values

_DAILY_URINE = "urine_24h"
_OLIGURIA_ML = 500  # in a day: 3 points of SOFA
_FIRST = (
    "heart_rate", "map", "lactate", "resp_rate", "spo2", "temperature", "gcs", _DAILY_URINE,
    "fio2", "ph", "creatinine", "potassium", "platelets", "bilirubin", "wbc",
)  # fmt: skip
_TOLD_BY = {
    "sbp": "map",
    "dbp": "map",
    "hematocrit": "hemoglobin",
    "sao2": "spo2",
    "base_excess": "bicarbonate",
}


@dataclass(frozen=True)
class Finding:
    name: str
    """Of a variable, or of the feature `urine_24h`."""
    high: bool
    value: float
    comparator: int = 0
    age_hours: float = 0.0
    critical: bool = False

    @property
    def pressing(self) -> bool:
        return self.critical or self.name in _FIRST


@dataclass(frozen=True)
class Handover:
    therapy_day: int
    """0 when no antibiotic is running."""
    drug_days: dict[str, int]
    last_given: tuple[str, float] | None
    """The latest antibiotic and the hours since, which matter between doses 48 hours apart."""
    vasopressor: float | None
    """As norepinephrine, in mcg/kg/min; NaN when one runs at an unknown dose."""
    ventilated: bool
    sedated: bool
    findings: tuple[Finding, ...]
    """What is out of range, the critical and then the most pressing first."""
    measured: int
    """How many parameters with a range had a value."""
    awaited: bool
    """Whether a sample taken by then was reported only later."""


def handover(hourly: Hourly, row: int, limits: Limits = DEFAULT_LIMITS) -> Handover:
    """Gather what to say of a patient at one hour. It needs no model.

    Parameters
    ----------
    hourly
        The `as_known` view of a cohort.
    row
        One of its rows. For a cohort of one stay, that is the hour.
    limits
        What counts as a critical value, where a ward has its own.

    Returns
    -------
    The therapy, the supports and the values that are out of range.
    """
    days = {name: int(day[row]) for name, day in therapy_values(hourly).items() if day[row] > 0}
    overall = days.pop(ANY_DRUG, 0)
    values = {
        name: v
        for name, v in monitoring_values(hourly).items()
        if VARIABLES[name].normal and not np.isnan(v[row])
    }
    dose = float(norepinephrine_equivalent(hourly)[row])
    running = on_vasopressor(hourly)[row] and dose != 0
    longest_first = dict(sorted(days.items(), key=lambda item: -item[1]))
    return Handover(
        overall,
        longest_first,
        _last_given(hourly, row),
        dose if running else None,
        hourly.state("ventilation")[row] == "invasive",
        hourly.state("sedated")[row] == "yes",
        _findings(hourly, values, row, limits),
        len(values),
        _awaited(hourly, row),
    )


def _last_given(hourly: Hourly, row: int) -> tuple[str, float] | None:
    doses, now = antibiotic_readings(hourly), hourly.now[row]
    given = np.where(doses.end == NEVER, doses.time, doses.end)
    if (at := hourly.largest(doses, given, None)[row]) < 0:
        return None
    return hourly.words()[doses.text[at]], max(now - given[at], 0) / HOUR


def _awaited(hourly: Hourly, row: int) -> bool:
    names = [
        name
        for name in hourly.cohort.variables
        if hourly.cohort.own.variable(name).group in ("gas", "lab")
    ]
    return any(
        (
            (r.stay == hourly.stay[row])
            & (r.time <= hourly.now[row])
            & (r.seen > hourly.clock[row])
        ).any()
        for r in map(hourly.readings, names)
    )


def _findings(hourly: Hourly, values: Values, row: int, limits: Limits) -> tuple[Finding, ...]:
    sides = {name: outside_range(name, column[row]) for name, column in values.items()}
    critical = [
        replace(_finding(hourly, worst.variable, not worst.low, worst.value, row), critical=True)
        for worst in critical_at(hourly, row, limits)
    ]
    told = {finding.name for finding in critical}
    found = [
        _finding(hourly, name, side > 0, float(values[name][row]), row)
        for name, side in sides.items()
        if side and name not in told and side != sides.get(_TOLD_BY.get(name, ""))
    ]
    if (urine := sofa_inputs(hourly).urine_24h[row]) < _OLIGURIA_ML:
        found.append(Finding(_DAILY_URINE, False, float(urine)))
    order = {name: place for place, name in enumerate(_FIRST)}
    return *critical, *sorted(found, key=lambda finding: order.get(finding.name, len(order)))


def _finding(hourly: Hourly, name: str, high: bool, value: float, row: int) -> Finding:
    if name == "gcs":  # as SOFA reads it, which may be from before sedation
        return Finding(name, high, value)
    readings = hourly.numbers(name)
    comparator = readings.comparator[hourly.largest(readings, None, None)[row]]
    return Finding(name, high, value, int(comparator), float(hourly.age(name)[row]))

"""The phrases of a cluster's name, each with what must be so for it to be true of a patient."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ...concepts.variables import VARIABLES
from ...features.own import OwnFeatures
from .parameters import PARAMETERS, Values, group_of, label_of

VASOPRESSOR, LIFE_SUPPORT = "on a vasopressor", "on life support"
"""Columns that are 1 while that is so, and otherwise absent."""
SAID_ONCE = {
    "sbp": "map",
    "dbp": "map",
    "hematocrit": "hemoglobin",
    "bun": "creatinine",
    "alt": "ast",
    "rass": "gcs",
    "base_excess": "bicarbonate",
}
"""Parameters that move together, of which a name has room for one."""

_SPOKEN = {
    "heart_rate": "pulse",
    "resp_rate": "breathing",
    "norepinephrine": "vasopressor dose",
    "urine": "urine",
    "iv_fluid": "IV fluid",
}
_SPEEDS = {"high": "fast", "higher": "faster", "low": "slow", "lower": "slower"}


@dataclass(frozen=True)
class Bound:
    """A column's value lies from `low` to `high`, both included."""

    name: str
    low: float = -math.inf
    high: float = math.inf
    may_be_absent: bool = False

    @classmethod
    def absent(cls, name: str) -> Bound:
        return cls(name, low=math.inf, may_be_absent=True)

    def holds(self, values: Values, rows: np.ndarray) -> np.ndarray:
        if self.name not in values:
            return np.full(len(rows), self.may_be_absent)
        value = values[self.name][rows]
        return (value >= self.low) & (value <= self.high) | (np.isnan(value) & self.may_be_absent)


@dataclass(frozen=True)
class Mark:
    words: str
    bounds: tuple[Bound, ...] = ()

    def holds(self, values: Values, rows: np.ndarray) -> np.ndarray:
        every = np.ones(len(rows), bool)
        for bound in self.bounds:
            every &= bound.holds(values, rows)
        return every


Marks = tuple[Mark, ...]
Sides = frozenset[tuple[str, int]]
"""Columns, each with -1 for low or 1 for high."""


def spoken(name: str, own: OwnFeatures = ()) -> str:
    """A parameter as it stands within a sentence: `pulse`, `lactate`, `MAP`."""
    label = _SPOKEN.get(name) or label_of(name, own)
    first = label.split()[0]
    return label[0].lower() + label[1:] if first[1:].islower() else label


def usual_range(name: str) -> tuple[float, float]:
    return (VARIABLES[name].normal if name in VARIABLES else None) or (-math.inf, math.inf)


def outside_range(name: str, value: float) -> int:
    """1 above the usual adult range, -1 below it, else 0."""
    low, high = usual_range(name)
    return int(round(value, 6) > high) - int(round(value, 6) < low)


def level_mark(name: str, above: bool, cohort_median: float | None, own: OwnFeatures = ()) -> Mark:
    """`high` or `low`, by the usual range; or, given the cohort's median, `higher` or `lower`.

    Neither is true of a value that is out of range the other way, nor if that of a parameter
    which moves with it is.
    """
    low, high = usual_range(name)
    if cohort_median is None:
        word, edge = ("high", high + 1e-6) if above else ("low", low - 1e-6)
    else:
        word = "higher" if above else "lower"
        edge = max(cohort_median, low) if above else min(cohort_median, high)
    kin = [
        other for other in PARAMETERS if SAID_ONCE.get(other, other) == SAID_ONCE.get(name, name)
    ]
    if above:
        bounds = [Bound(other, low=usual_range(other)[0], may_be_absent=True) for other in kin]
    else:
        bounds = [Bound(other, high=usual_range(other)[1], may_be_absent=True) for other in kin]
    level = Bound(name, low=edge) if above else Bound(name, high=edge)
    said = _SPEEDS[word] if name in ("heart_rate", "resp_rate") else word
    return Mark(f"{said} {spoken(name, own)}", (level, *bounds))


def presence_mark(name: str, present: bool, with_its_group: bool, own: OwnFeatures = ()) -> Mark:
    bounds = (Bound(name) if present else Bound.absent(name),)
    if name == "norepinephrine" and present:
        return Mark("on vasopressors", (Bound(VASOPRESSOR),))
    if name == "norepinephrine":
        return Mark("no vasopressor dose", (Bound.absent(VASOPRESSOR),))
    if name == "peep" and present:
        return Mark("on PEEP", (Bound(name, low=1),))
    groups = {"lab": "labs", "gas": "gases", "vital": "vitals"}
    if with_its_group and (group := groups.get(group_of(name))):
        return Mark(f"{group} measured" if present else f"few {group}", bounds)
    return Mark(f"{spoken(name, own)} {'' if present else 'not '}recorded", bounds)

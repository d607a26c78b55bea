"""What threatens a patient, read from the record alone, so that no map can overrule it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...concepts.bands import points
from ...concepts.variables import VARIABLES
from ...scores.consciousness import unrousable
from ...scores.critical import Limits, critical_sides
from ...scores.hourly import Hourly
from ...scores.treatment import INOTROPES, on_vasopressor
from .features import feature

_PAST_THE_EDGE = 0.02
_ORDER_KEPT = 0.05
_STEP = 0.1
"""In units of distance: enough to see on the map, and too little to outrank a very ill patient."""
_QUICKER_THAN_SHOCK = {
    "low": {"map", "sbp", "heart_rate", "resp_rate", "spo2", "glucose", "ph"},
    "high": {"heart_rate", "potassium"},
}
_ORGAN_SIGNS = ("pf_ratio", "gcs", "urine_24h", "creatinine", "platelets", "bilirubin")


@dataclass(frozen=True, eq=False)
class Threat:
    label: str
    system: str
    present: np.ndarray
    """One a row."""
    features: tuple[str, ...] = ()
    """A map weighs it if it has one of these."""
    side: str = ""

    @property
    def words(self) -> str:
        return f"{self.label} {self.side}".strip()


def lifted(
    distance: np.ndarray, edge: float | np.ndarray, endangered: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """The endangered lie beyond the edge, in their old order, and further for each step."""
    known = np.nan_to_num(distance)
    beyond = np.maximum(known, edge + _PAST_THE_EDGE + _ORDER_KEPT * known) + _STEP * steps
    return np.where(endangered, beyond, distance)


def threats(hourly: Hourly, limits: Limits) -> list[Threat]:
    """Critical values, supports and organs at 3 or 4 SOFA points: the gravest first."""
    urgent: list[Threat] = []
    slower: list[Threat] = []
    for name, sides in critical_sides(hourly, limits).items():
        for sign, side in ((-1, "low"), (1, "high")):
            rank = urgent if name in _QUICKER_THAN_SHOCK[side] else slower
            rank.append(_of_feature(str(name), sides.to_numpy() == sign, side))
    pump, invasive = "mechanical_support", hourly.state("ventilation") == "invasive"
    high_dose = points("sofa", "norepinephrine", feature("vasopressor").values(hourly)) == 4
    return [
        *urgent,
        _of_feature("ecmo", hourly.state("ecmo") == "yes"),
        Threat(VARIABLES[pump].label, "cardiovascular", hourly.state(pump) == "yes"),
        _of_feature("vasopressor", high_dose),
        *slower,
        Threat("Unrousable", "cns", unrousable(hourly)),
        _of_feature("vasopressor", on_vasopressor(hourly)),
        *_failing_organs(hourly),
        Threat("Ventilated", "respiration", invasive, ("ventilated", "ventilation")),
        Threat("Inotrope", "cardiovascular", on_vasopressor(hourly, INOTROPES)),
        _of_feature("dialysis", hourly.was("dialysis", "yes")),
    ]


def _failing_organs(hourly: Hourly) -> list[Threat]:
    """By the latest values, since SOFA itself keeps the worst of a day."""
    scores = {
        name: points("sofa", name.replace("ratio", "ratio_supported"), feature(name).values(hourly))
        for name in _ORGAN_SIGNS
    }
    scores["gcs"][hourly.state("sedated") == "yes"] = 0
    return [
        _of_feature(name, score == level, "high" if feature(name).harmful > 0 else "low")
        for level in (4, 3)
        for name, score in scores.items()
    ]


def _of_feature(name: str, present: np.ndarray, side: str = "") -> Threat:
    return Threat(feature(name).label, feature(name).organ, present, (name,), side)

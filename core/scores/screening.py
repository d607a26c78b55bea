"""SIRS, qSOFA and NEWS2, from the latest values that still hold."""

import numpy as np

from ..concepts.bands import THRESHOLDS, points, sum_assessed
from .consciousness import not_alert
from .covering import pick
from .hourly import Hourly, cached_on_cohort
from .readings import HOUR

SIRS_CRITERIA = (("temperature",), ("heart_rate",), ("resp_rate", "paco2"), ("wbc", "bands"))
_ROOM_AIR = 0.215


@cached_on_cohort
def sirs(hourly: Hourly) -> np.ndarray:
    return sum_assessed(
        np.fmax.reduce([_points(hourly, "sirs", name) for name in either])
        for either in SIRS_CRITERIA
    )


@cached_on_cohort
def qsofa(hourly: Hourly) -> np.ndarray:
    return sum_assessed(_points(hourly, "qsofa", name) for name in THRESHOLDS["qsofa"])


@cached_on_cohort
def news2(hourly: Hourly) -> np.ndarray:
    return sum_assessed(_points(hourly, "news2", name) for name in THRESHOLDS["news2"])


def _points(hourly: Hourly, score: str, name: str) -> np.ndarray:
    if name == "not_alert":
        return points(score, name, not_alert(hourly))
    if name == "on_oxygen":
        return points(score, name, oxygen_given(hourly))
    return points(score, name, hourly.for_banding(name))


@cached_on_cohort
def oxygen_given(hourly: Hourly) -> np.ndarray:
    """Above zero on oxygen. "Not ventilated" gives way to an FiO2 or a flow charted since."""
    support = hourly.state("ventilation")
    began = pick(hourly.readings("ventilation").time * 1.0, hourly.in_force("ventilation"))
    age = (hourly.now - began) / HOUR
    fio2, flow = (
        np.where(hourly.age(name) > age, np.nan, hourly.last(name))
        for name in ("fio2", "oxygen_flow")
    )
    implied = np.fmax(fio2 - _ROOM_AIR, flow)
    return np.where(support.isna(), implied, (support != "none") | (implied > 0))

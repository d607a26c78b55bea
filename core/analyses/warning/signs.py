"""What the warning reads: signs of illness, each rising as the patient's state gets worse.

A test's sign is 0 for a usual result and for none, so that asking for it says nothing by itself. No
sign reads the clock, a culture, an antibiotic or a limit of care. None is a change over time,
since a change reads as better when the earlier value was worse.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...features.catalogue import FEATURES
from ...scores.consciousness import holding_acvpu
from ...scores.covering import cover_sum, pick
from ...scores.hourly import Hourly, cached_on_cohort
from ...scores.recent import quarterly
from ...scores.treatment import least_norepinephrine_equivalent, on_vasopressor

FEWEST_VITALS = 2
CORE_VITALS = ("heart_rate", "map", "resp_rate", "spo2")
_GCS_OF_ACVPU = {"alert": 15.0, "confused": 14.0, "voice": 13.0, "pain": 8.0, "unresponsive": 3.0}
"""The median GCS at each level of AVPU (Kelly et al., Ann Emerg Med 2004)."""
_BREATHING_SUPPORTS = ("none", "oxygen", "high_flow", "noninvasive", "invasive")
_CALM_PULSE = 80
_STAND_INS = {"sbp": ("map", 1.45), "dbp": ("map", 0.8), "gcs_motor": ("gcs", 0.4)}
"""What a sign reads while it has no value, and by what factor. Signs that go together share their
weight, so without this a record with MAP alone would get a small part of its risk."""
_TYPICAL = {"heart_rate": 88, "map": 78, "resp_rate": 21, "spo2": 95, "age": 65}
"""Of a patient in intensive care. Everyone has these, so a missing one is not read as perfect."""


@dataclass(frozen=True)
class Sign:
    subject: str
    """A feature of the catalogue, or one of `_DERIVED`."""
    words: str
    """What a clinician calls it. Signs with the same words are given as one reason."""
    usual: float
    extreme: float
    summary: str = "now"
    """Or `mean` or `worst`, over `hours`."""
    hours: int = 0

    @property
    def name(self) -> str:
        side = "high" if self.extreme > self.usual else "low"
        return f"{self.subject}:{side}:{self.summary}{self.hours or ''}"

    def severity(self, values: np.ndarray) -> np.ndarray:
        """From 0 at the usual value to 1 at the extreme one."""
        return ((values - self.usual) / (self.extreme - self.usual)).clip(0, 1)


def _watched(subject: str, words: str, usual: float, extreme: float) -> list[Sign]:
    """A vital sign now, and over the last hours."""
    summaries = (("now", 0), ("mean", 3), ("mean", 12), ("worst", 6))
    return [Sign(subject, words, usual, extreme, *summary) for summary in summaries]


SIGNS = (
    *_watched("map", "low blood pressure", 90, 40),
    *_watched("sbp", "low blood pressure", 130, 60),
    Sign("dbp", "low blood pressure", 65, 25),
    Sign("shock_index", "pulse high for the pressure", 0.6, 1.8),
    *_watched("heart_rate", "fast pulse", 80, 160),
    Sign("heart_rate", "slow pulse", 60, 30),
    *_watched("resp_rate", "fast breathing", 18, 45),
    Sign("resp_rate", "slow breathing", 12, 4),
    *_watched("spo2", "low oxygen saturation", 97, 75),
    Sign("temperature", "fever", 37.5, 41),
    Sign("temperature", "fever", 37.5, 41, "worst", 6),
    Sign("temperature", "low temperature", 36.5, 33),
    Sign("temperature", "low temperature", 36.5, 33, "worst", 6),
    Sign("gcs", "reduced consciousness", 15, 3),
    Sign("gcs_motor", "reduced consciousness", 6, 1),
    Sign("rass", "reduced consciousness", 0, -5),
    Sign("fio2", "need for oxygen", 0.21, 1),
    Sign("oxygen_flow", "need for oxygen", 0, 15),
    Sign("pf_ratio", "poor oxygenation", 400, 60),
    Sign("peep", "breathing support", 5, 16),
    Sign("breathing_support", "breathing support", 0, len(_BREATHING_SUPPORTS) - 1),
    Sign("vasopressor", "need for a vasopressor", 0, 1),
    Sign("on_vasopressor", "need for a vasopressor", 0, 1),
    Sign("urine_6h", "little urine", 50, 0),
    Sign("urine_24h", "little urine", 1000, 0),
    Sign("lactate", "raised lactate", 2, 12),
    Sign("ph", "acidosis", 7.35, 6.95),
    Sign("bicarbonate", "acidosis", 22, 8),
    Sign("paco2", "raised CO2", 45, 90),
    Sign("creatinine", "poor kidney function", 1.2, 6),
    Sign("bun", "poor kidney function", 20, 120),
    Sign("phosphate", "raised phosphate", 4.5, 10),
    Sign("bilirubin", "liver injury", 1.2, 15),
    Sign("ast", "liver injury", 50, 1500),
    Sign("inr", "poor clotting", 1.2, 5),
    Sign("platelets", "low platelets", 150, 10),
    Sign("wbc", "raised white cells", 12, 40),
    Sign("wbc", "low white cells", 4, 0),
    Sign("hemoglobin", "anaemia", 10, 5),
    Sign("albumin", "low albumin", 3.5, 1.5),
    Sign("potassium", "raised potassium", 5, 7.5),
    Sign("sodium", "raised sodium", 145, 165),
    Sign("sodium", "low sodium", 135, 115),
    Sign("glucose", "raised glucose", 180, 600),
    Sign("glucose", "low glucose", 70, 30),
    Sign("age", "age", 40, 90),
)
"""The usual and extreme values are model-labelled, in standard units."""


@cached_on_cohort
def severities(hourly: Hourly) -> np.ndarray:
    """One row an hour and one column a sign, from 0 to 1."""
    return np.array([_severity(hourly, sign) for sign in SIGNS], "float32").T


@cached_on_cohort
def measured_severities(hourly: Hourly) -> np.ndarray:
    """As `severities`, but NaN where a sign has no value of its own."""
    return np.array([_measured(hourly, sign) for sign in SIGNS], "float32").T


def assessable(hourly: Hourly) -> np.ndarray:
    """With too few vital signs that still hold, a low risk would only mean that nobody looked."""
    return np.isfinite([hourly.last(name) for name in CORE_VITALS]).sum(axis=0) >= FEWEST_VITALS


@cached_on_cohort
def present_value(hourly: Hourly, subject: str) -> np.ndarray:
    values = _DERIVED[subject] if subject in _DERIVED else FEATURES[subject].values
    return np.asarray(values(hourly), float)


@cached_on_cohort
def worst_value(hourly: Hourly, sign: Sign) -> np.ndarray:
    """Within the sign's hours."""
    readings = quarterly(hourly, sign.subject)
    badness = readings.value * np.sign(sign.extreme - sign.usual)
    return pick(readings.value, hourly.largest(readings, badness, sign.hours))


def _severity(hourly: Hourly, sign: Sign) -> np.ndarray:
    found = _measured(hourly, sign)
    if sign.subject in _STAND_INS and np.isnan(found).any():
        other, factor = _STAND_INS[sign.subject]
        scaled = replace(
            sign, subject=other, usual=sign.usual / factor, extreme=sign.extreme / factor
        )
        return np.where(np.isnan(found), _severity(hourly, scaled), found)
    typical = sign.severity(np.array(_TYPICAL.get(sign.subject, sign.usual)))
    return np.where(np.isnan(found), typical, found)


@cached_on_cohort
def _measured(hourly: Hourly, sign: Sign) -> np.ndarray:
    """NaN where the sign has no value."""
    latest = sign.severity(present_value(hourly, sign.subject))
    if sign.summary == "now":
        return latest
    if sign.summary == "worst":
        return sign.severity(worst_value(hourly, sign))
    # Of the severities and not the values, or a pulse of 30 would offset one of 150.
    readings = quarterly(hourly, sign.subject)
    window = hourly.reach(readings, readings.hour + sign.hours - 1)
    total = cover_sum(len(hourly), *window, sign.severity(readings.value))
    count = cover_sum(len(hourly), *window, np.ones(len(readings)))
    return np.where(count > 0, total / count.clip(1), latest)


def _consciousness(hourly: Hourly) -> np.ndarray:
    gcs, levels = FEATURES["gcs"].values(hourly), hourly.readings("acvpu")
    if not len(levels):
        return gcs
    as_gcs = np.array([_GCS_OF_ACVPU[hourly.words()[code]] for code in levels.text])
    return np.fmin(gcs, pick(as_gcs, holding_acvpu(hourly)))


def _breathing_support(hourly: Hourly) -> np.ndarray:
    state = hourly.state("ventilation")
    level = pick(np.array([_BREATHING_SUPPORTS.index(s) for s in state.categories]), state.codes, 0)
    return np.maximum(level, (hourly.last("oxygen_flow") > 0) | (hourly.last("fio2") > 0.22))


def _shock_index(hourly: Hourly) -> np.ndarray:
    """A pulse that fails along with the pressure must not lower it."""
    systolic, (other, factor) = hourly.last("sbp"), _STAND_INS["sbp"]
    systolic = np.where(np.isnan(systolic), factor * hourly.last(other), systolic)
    return hourly.last("heart_rate").clip(_CALM_PULSE) / systolic


_DERIVED: dict[str, Callable[[Hourly], np.ndarray]] = {
    "gcs": _consciousness,
    "breathing_support": _breathing_support,
    "vasopressor": lambda hourly: np.nan_to_num(least_norepinephrine_equivalent(hourly)),
    "on_vasopressor": on_vasopressor,
    "shock_index": _shock_index,
}

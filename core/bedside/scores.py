"""What decided each organ's SOFA at one hour, and the scores shown beside it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..scores.consciousness import not_alert
from ..scores.evidence import gas_evidence, sofa_evidence
from ..scores.hourly import Hourly, cached_on_cohort
from ..scores.screening import news2, oxygen_given, qsofa, sirs
from ..scores.sofa import ORGANS
from ..scores.sofa2 import sofa2
from .record import hours_at


@dataclass(frozen=True)
class Score:
    points: float
    at_least: bool


@dataclass(frozen=True)
class Gas:
    pao2: float
    fio2: float
    support: str | None


@dataclass(frozen=True)
class Organ:
    """An organ's score, NaN when not assessed, and the reading that decided it."""

    score: float
    variable: str
    label: str
    value: float
    comparator: int
    unit: str
    hour: float
    held: bool
    note: str


def organs_at(hourly: Hourly, hour: int) -> dict[str, Organ]:
    return {
        organ: Organ(**{name: all_[hour] for name, all_ in organ_evidence(hourly, organ).items()})
        for organ in ORGANS
    }


def gas_at(hourly: Hourly, hour: int) -> Gas | None:
    """The one that decided respiration."""
    gas = _gases(hourly).iloc[hour]
    if pd.isna(gas.pao2):
        return None
    return Gas(gas.pao2, gas.fio2, None if pd.isna(gas.support) else gas.support)


_gases = cached_on_cohort(gas_evidence)


@cached_on_cohort
def organ_evidence(hourly: Hourly, organ: str) -> dict[str, np.ndarray]:
    evidence: pd.DataFrame = sofa_evidence(hourly, organ)
    hours = np.where(evidence.time.isna(), np.nan, hours_at(hourly, evidence.time))
    return {name: evidence[name].to_numpy() for name in evidence.columns if name != "time"} | {
        "hour": hours
    }


def other_scores(hourly: Hourly, hour: int) -> dict[str, Score]:
    """Each says whether it lacks a part."""

    def lacks(*names: str) -> bool:
        return any(np.isnan(hourly.last(name)[hour]) for name in names)

    organs = sofa2(hourly).iloc[hour]
    no_quick = lacks("resp_rate", "sbp") or bool(np.isnan(not_alert(hourly)[hour]))
    no_early = no_quick or lacks("spo2", "heart_rate", "temperature")
    no_early |= bool(np.isnan(oxygen_given(hourly)[hour]))
    no_sirs = lacks("temperature", "heart_rate", "resp_rate", "wbc")
    return {
        "SOFA-2": Score(float(organs.sofa2), bool(organs.isna().any())),
        "NEWS2": Score(float(news2(hourly)[hour]), no_early),
        "qSOFA": Score(float(qsofa(hourly)[hour]), no_quick),
        "SIRS": Score(float(sirs(hourly)[hour]), no_sirs),
    }

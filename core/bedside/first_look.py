"""What an intensivist looks for first, at one hour of one stay."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..concepts.variables import VARIABLES
from ..scores.antibiotics import resistant_organism
from ..scores.evidence import gas_evidence, sofa_evidence
from ..scores.hourly import Hourly, cached_on_cohort
from ..scores.readings import clock_hour
from ..scores.sepsis3 import (
    HOURS_AFTER,
    HOURS_BEFORE,
    sepsis_flags,
    sepsis_onsets,
    suspected_infections,
)
from ..scores.sofa import ORGANS, sofa
from ..scores.treatment import on_vasopressor
from .antibiotics import Basis, Running, basis_at, ordered_only, running
from .balance import Balance, balance_at
from .cultures import Culture, cultures
from .other_scores import Score, other_scores
from .rates import Rate, rate_at
from .record import Reading, hours_at, latest

VASOACTIVE = tuple(name for name, v in VARIABLES.items() if v.group == "vasoactive")
SUPPORTS = ("sedated", "dialysis", "ecmo", "mechanical_support")
LIMITS = ("treatment_limit", "comfort_care")
_TREND_NEEDS = 0.5  # hours between two values; less is one sample measured twice


@dataclass(frozen=True)
class Onset:
    hour: float
    to_culture: float
    """Hours from onset, negative when it came before."""
    to_antibiotic: float
    antibiotic_basis: Basis


@dataclass(frozen=True)
class Suspicion:
    hour: float
    scored: bool
    """The stay has a SOFA in the window around it."""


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


@dataclass(frozen=True)
class FirstLook:
    hour: int
    sofa: float
    at_least: bool
    sofa_change: float
    """Over 24 h, in the organs assessed at both times: a first test is no deterioration."""
    organs: dict[str, Organ]
    gas: Gas | None
    """The one that decided respiration."""
    uncounted_vasopressor: bool
    other_scores: dict[str, Score]
    suspicion: Suspicion | None
    """The latest."""
    onset: Onset | None
    shock: bool
    labelled_onset: float | None
    """By the source's own label, where it has one."""
    lactate: Reading | None
    lactate_before: Reading | None
    balance_24h: Balance
    balance: Balance
    cultures: list[Culture]
    antibiotics: list[Running]
    ordered_only: list[str]
    resistant_organism: str | None
    ventilation: str | None
    infusions: dict[str, Rate]
    past_infusions: list[str]
    """Those of the last 24 h that are no longer on record, whether stopped or just not charted."""
    states: tuple[str, ...]
    """Those of SUPPORTS and LIMITS that are in force."""


def first_look(hourly: Hourly, hour: int) -> FirstLook:
    """`hourly` holds one stay."""
    scores, flags = sofa(hourly).iloc[hour], sepsis_flags(hourly).iloc[hour]
    rates = {drug: rate_at(hourly, drug, hour) for drug in _given(hourly, VASOACTIVE)}
    lactate = latest(hourly, "lactate", hour)
    labelled = hours_at(hourly, hourly.readings("recorded_sepsis").time)
    return FirstLook(
        hour=hour,
        sofa=float(scores.sofa),
        at_least=bool(scores.sofa_at_least),
        sofa_change=_sofa_change(hourly, hour),
        organs={organ: _organ(hourly, organ, hour) for organ in ORGANS},
        gas=_gas(hourly, hour),
        uncounted_vasopressor=bool(scores.uncounted_vasopressor),
        other_scores=other_scores(hourly, hour),
        suspicion=_suspicion(hourly, hour),
        onset=onset(hourly) if flags.sepsis3 else None,
        shock=bool(flags.septic_shock),
        labelled_onset=next((h for h in labelled.tolist() if h <= hour), None),
        lactate=lactate,
        lactate_before=lactate and latest(hourly, "lactate", hour, lactate.age + _TREND_NEEDS),
        balance_24h=balance_at(hourly, hour, 24),
        balance=balance_at(hourly, hour),
        cultures=cultures(hourly, hour),
        antibiotics=running(hourly, hour),
        ordered_only=ordered_only(hourly, hour),
        resistant_organism=_word(resistant_organism(hourly)[hour]),
        ventilation=_word(hourly.state("ventilation")[hour]),
        infusions={drug: rate for drug, rate in rates.items() if rate},
        past_infusions=[
            drug for drug, rate in rates.items() if not rate and _ran(hourly, (drug,), 24)[hour]
        ],
        states=tuple(
            s for s in _given(hourly, SUPPORTS + LIMITS) if hourly.state(s)[hour] == "yes"
        ),
    )


@cached_on_cohort
def onset(hourly: Hourly) -> Onset | None:
    onsets = sepsis_onsets(hourly)
    if onsets.empty:
        return None
    times = onsets[["onset", "culture", "antibiotic"]].to_numpy()[0]
    began, culture, antibiotic = hours_at(hourly, times).tolist()
    basis = basis_at(hourly, int(times[2].astype("int64")))
    return Onset(began, culture - began, antibiotic - began, basis)


def _suspicion(hourly: Hourly, hour: int) -> Suspicion | None:
    found = suspected_infections(hourly)
    known = clock_hour(found.suspected.to_numpy()) if hourly.hindsight else found.seen
    hours = hours_at(hourly, found.suspected[known <= hourly.clock[hour]])
    if not len(hours):
        return None
    around = (hourly.hour >= hours[-1] - HOURS_BEFORE) & (hourly.hour <= hours[-1] + HOURS_AFTER)
    return Suspicion(float(hours[-1]), bool(sofa(hourly).sofa[around].notna().any()))


def _gas(hourly: Hourly, hour: int) -> Gas | None:
    gas = _gases(hourly).iloc[hour]
    return None if pd.isna(gas.pao2) else Gas(gas.pao2, gas.fio2, _word(gas.support))


_gases, _ran = cached_on_cohort(gas_evidence), cached_on_cohort(on_vasopressor)


def _given(hourly: Hourly, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if name in hourly.cohort.variables]


def _word(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _sofa_change(hourly: Hourly, hour: int) -> float:
    if hour < 24:
        return np.nan
    scores = sofa(hourly)
    changes = [np.diff(scores[f"sofa_{organ}"].to_numpy()[[hour - 24, hour]]) for organ in ORGANS]
    return np.nan if np.isnan(changes).all() else float(np.nansum(changes))


@cached_on_cohort
def organ_evidence(hourly: Hourly, organ: str) -> dict[str, np.ndarray]:
    evidence: pd.DataFrame = sofa_evidence(hourly, organ)
    hours = np.where(evidence.time.isna(), np.nan, hours_at(hourly, evidence.time))
    return {name: evidence[name].to_numpy() for name in evidence.columns if name != "time"} | {
        "hour": hours
    }


def _organ(hourly: Hourly, organ: str, hour: int) -> Organ:
    return Organ(**{name: values[hour] for name, values in organ_evidence(hourly, organ).items()})

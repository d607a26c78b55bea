"""What an intensivist looks for first, at one hour of one stay."""

from dataclasses import dataclass

import numpy as np

from ..scores.blood_cover import resistant_organism
from ..scores.definitions import labelled_septic
from ..scores.hourly import Hourly, cached_on_cohort, final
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
from .changes import LIMITS, SUPPORTS, organ_changes
from .cultures import Culture, cultures
from .rates import VASOACTIVE, Rate, rate_at
from .record import Reading, hours_at, known_at_hour, latest, moment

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
class FirstLook:
    hour: int
    moment: float
    """The end of that hour, or the present within a running one."""
    sofa_change: float
    """Over 24 h, in the organs assessed at both times: a first test is no deterioration."""
    organs: dict[str, float]
    """Each one's score, NaN when it was not assessed."""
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
    lactate, changes = latest(hourly, "lactate", hour), organ_changes(hourly, hour)
    labelled = hours_at(hourly, labelled_septic(hourly).time)
    return FirstLook(
        hour=hour,
        moment=moment(hourly, hour),
        sofa_change=sum(now - then for then, now in changes.values()) if changes else np.nan,
        organs={organ: float(scores[f"sofa_{organ}"]) for organ in ORGANS},
        suspicion=_suspicion(hourly, hour),
        onset=_onset_by(hourly, hour) if flags.sepsis3 else None,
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


@cached_on_cohort
def _onset_by(hourly: Hourly, hour: int) -> Onset | None:
    """By all that was known at that hour: the order that first stood for a dose gives way to it."""
    first, stay = onset(hourly), hourly.cohort
    if hourly.hindsight or first == onset(final(stay)):
        return first
    return onset(final(known_at_hour(stay, hour))) or first


def _suspicion(hourly: Hourly, hour: int) -> Suspicion | None:
    found = suspected_infections(hourly)
    known = clock_hour(found.suspected.to_numpy()) if hourly.hindsight else found.seen
    hours = hours_at(hourly, found.suspected[known <= hourly.clock[hour]])
    if not len(hours):
        return None
    whole = hourly.from_admission
    after = whole.clock - hourly.origin[0] - hours[-1]
    around = (after >= -HOURS_BEFORE) & (after <= HOURS_AFTER)
    return Suspicion(float(hours[-1]), bool(sofa(whole).sofa[around].notna().any()))


_ran = cached_on_cohort(on_vasopressor)


def _given(hourly: Hourly, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if name in hourly.cohort.variables]


def _word(value: object) -> str | None:
    return value if isinstance(value, str) else None

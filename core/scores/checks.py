"""Checks that need no model. Each says what the record shows and lacks, and none gives an order."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from ..arrays import stay_time_key
from ..concepts.bands import meets
from ..concepts.organisms import drugs_of
from .antibiotic_courses import cover_by_drug
from .antibiotic_readings import ANTIBIOTIC_VARIABLES, antibiotic_readings
from .antibiotics import DOSE_MAY_BE_LATE, antibiotic_days, treatment_days
from .blood_cover import Isolate, blood_isolates
from .covering import cover_argmax, pick
from .hourly import Hourly, cached_on_cohort
from .organ_failure import FAILING, SHOCK_LACTATE, failing_organs, organ_failing
from .readings import HOUR, NEVER, Readings, clock_hour
from .screening import sirs
from .sepsis3 import diagnostic_cultures, not_cancelled
from .treatment import comfort_care

CHECKS = {
    "untreated_sepsis": "Possible untreated sepsis",
    "culture_not_covered": "Blood culture not covered",
    "cover_unknown": "Cover of blood culture not known",
    "no_culture": "No culture",
    "lactate_not_repeated": "Lactate not repeated",
}
"""The title of each, the most urgent first. `cover_unknown` is the second one's "cannot tell"."""

_NEEDS: dict[str, tuple[Collection[str], tuple[str, ...]]] = {
    "antibiotics": (ANTIBIOTIC_VARIABLES, tuple(n for n in CHECKS if n != "lactate_not_repeated")),
    "cultures": (("blood_culture", "other_culture"), ("no_culture",)),
    "blood cultures": (("blood_culture",), ("culture_not_covered", "cover_unknown")),
    "lactate": (("lactate",), ("lactate_not_repeated",)),
}
"""Each kind of record: the variables that show a source has it, and the checks that need it."""
_FEVER, _HYPOTHERMIA, _TEMPERATURE_WITHIN = 38.3, 35.5, 6
ANTIFUNGALS = drugs_of(["antifungals"])
LACTATE_REPEATED_WITHIN = 6
_DAY = 24 * HOUR


@dataclass(frozen=True)
class Sign:
    """Something that the record shows. A support, or a culture, has no value."""

    name: str
    """A variable, or one of `vasopressor`, `ventilation`, `sirs` and `antibiotic`."""
    value: float = np.nan
    hours_ago: float = np.nan
    comparator: int = 0
    text: str = ""
    """The antibiotic's name."""


@dataclass(frozen=True)
class Finding:
    """A check that holds at one hour of one stay."""

    check: str
    shows: tuple[Sign, ...]
    lacks: str
    """What is not on record, as it reads after "no": "antibiotic running"."""
    isolates: tuple[Isolate, ...] = ()


def cannot_run(recorded: Collection[str]) -> dict[str, str]:
    """The checks that a source with only these variables cannot have, each with what it lacks.

    Examples
    --------
    >>> cannot_run({"antibiotic", "blood_culture"})
    {'lactate_not_repeated': 'lactate'}
    """
    lacked: dict[str, list[str]] = {name: [] for name in CHECKS}
    for kind, (variables, needing) in _NEEDS.items():
        for name in needing if set(variables).isdisjoint(recorded) else ():
            lacked[name].append(kind)
    return {name: " or ".join(kinds) for name, kinds in lacked.items() if kinds}


def checks(hourly: Hourly, recorded: Collection[str] | None = None) -> pd.DataFrame:
    """Whether each of `CHECKS` holds, in each hour. None does under comfort care.

    Parameters
    ----------
    hourly
        The view as known.
    recorded
        The variables that the source carries, for any patient. A live ward gives those of its
        whole feed. By default each stay takes those of its own hospital in the cohort.

    Returns
    -------
    One row an hour, and one column of booleans a check.
    """
    applies = ~comfort_care(hourly)
    held = {name: holds & applies for name, holds in _holding(hourly).items()}
    sites = hourly.cohort.stays.site.fillna("").to_numpy()
    for site in set(sites):
        for name in cannot_run(hourly.cohort.recorded[site] if recorded is None else recorded):
            held[name] &= (sites != site)[hourly.stay]
    return pd.DataFrame(held, copy=False)


def findings(hourly: Hourly, row: int, recorded: Collection[str] | None = None) -> list[Finding]:
    """The checks that hold in one row, the most urgent first, with the facts behind each."""
    held = checks(hourly, recorded).iloc[row]
    return [finding(hourly, row, name) for name in CHECKS if held[name]]


def finding(hourly: Hourly, row: int, check: str) -> Finding:
    """The facts behind a check that holds in that row."""
    if check == "untreated_sepsis":
        shows = (*_signs_of_infection(hourly, row), *_failing(hourly, row))
        days = antibiotic_days(hourly, DOSE_MAY_BE_LATE)
        others = " and ".join(days.columns[days.to_numpy()[row] > 0])
        return Finding(check, shows, "antibiotic running" + (others and f" other than {others}"))
    if check == "no_culture":
        starts, drugs = course_starts(hourly)
        at = _uncultured_start(hourly)[row]
        began = Sign("antibiotic", hours_ago=_age(hourly, row, starts, at), text=drugs[at])
        return Finding(check, (began, *_failing(hourly, row)), "culture from 24 h before it")
    if check == "lactate_not_repeated":
        return Finding(check, (_latest(hourly, row, "lactate"),), "lactate since")
    isolates = tuple(one for one in blood_isolates(hourly)[row] if _isolate_check(one) == check)
    if check == "cover_unknown":
        return Finding(check, (), "antibiotic known to act on it", isolates)
    lacks = "antibiotic that acts on it" if isolates[0].drugs else "antibiotic running"
    return Finding(check, (), lacks, isolates)


@cached_on_cohort
def _holding(hourly: Hourly) -> dict[str, np.ndarray]:
    held = {name: np.zeros(len(hourly), bool) for name in CHECKS}
    failing = organ_failing(hourly)
    treated = _treated(hourly)
    infected = (_feverish(hourly) >= 0) | (_cultured_in_shock(hourly) >= 0)
    held["untreated_sepsis"] = failing & infected & ~treated
    held["no_culture"] = failing & (_uncultured_start(hourly) >= 0)
    lactates = hourly.numbers("lactate")
    raised = meets(lactates.for_banding, *FAILING["lactate"])
    overdue = hourly.age("lactate") > LACTATE_REPEATED_WITHIN
    held["lactate_not_repeated"] = overdue & pick(raised, hourly.latest_number("lactate"), False)
    for row, isolates in blood_isolates(hourly).items():
        for check in filter(None, map(_isolate_check, isolates)):
            held[check][row] = True
    return held


def _treated(hourly: Hourly) -> np.ndarray:
    """An antifungal is often prophylaxis, so it counts only against what has grown in blood."""
    days = treatment_days(hourly)
    treated = np.asarray(days.to_numpy()[:, ~days.columns.isin(ANTIFUNGALS)].any(axis=1))
    for row, isolates in blood_isolates(hourly).items():
        treated[row] |= any(one.covered for one in isolates)
    return treated


def _isolate_check(isolate: Isolate) -> str | None:
    if isolate.covered:
        return None
    return "culture_not_covered" if isolate.uncovered else "cover_unknown"


@cached_on_cohort
def _feverish(hourly: Hourly) -> np.ndarray:
    """With two SIRS criteria, the latest fever or hypothermia of the last 6 h; else -1."""
    readings = hourly.numbers("temperature")
    value = readings.for_banding
    found = np.flatnonzero(meets(value, ">=", _FEVER) | meets(value, "<", _HYPOTHERMIA))
    latest = pick(found, hourly.largest(readings[found], None, _TEMPERATURE_WITHIN + 1), -1)
    recent = hourly.now - pick(readings.time, latest, -NEVER) <= _TEMPERATURE_WITHIN * HOUR
    return np.where(recent & (sirs(hourly) >= 2), latest, -1)


@cached_on_cohort
def blood_drawn(hourly: Hourly) -> Readings:
    return not_cancelled(hourly, hourly.readings("blood_culture"))


@cached_on_cohort
def _cultured_in_shock(hourly: Hourly) -> np.ndarray:
    """With a vasopressor or a lactate of 4, a blood culture of 1 to 24 h ago; else -1."""
    drawn = blood_drawn(hourly)
    at = _aged(hourly, drawn, HOUR, _DAY)
    shocked = meets(hourly.for_banding("lactate"), *SHOCK_LACTATE)
    return np.where(shocked | failing_organs(hourly).vasopressor.to_numpy(), at, -1)


@cached_on_cohort
def course_starts(hourly: Hourly) -> tuple[Readings, list[str]]:
    """The first row of each course, and its drug."""
    given = antibiotic_readings(hourly)
    covers = cover_by_drug(hourly, given).values()
    starts = Readings.merged(given[np.arange(0)], *(c.rows[c.rows.time == c.began] for c in covers))
    return starts, [hourly.words()[code] for code in starts.text]


@cached_on_cohort
def _uncultured_start(hourly: Hourly) -> np.ndarray:
    """The latest course of the last 24 h with no culture from 24 h before it on; else -1."""
    starts = course_starts(hourly)[0]
    at = _aged(hourly, starts, 0, _DAY)
    sent = Readings.merged(blood_drawn(hourly), not_cancelled(hourly, diagnostic_cultures(hourly)))
    last_sent = pick(sent.time, hourly.largest(sent, None, None), -NEVER)
    return np.where(last_sent < pick(starts.time, at, 0) - _DAY, at, -1)


def _aged(hourly: Hourly, readings: Readings, least: int, most: int) -> np.ndarray:
    """For each row, the latest reading that is from `least` to `most` seconds old, or -1."""
    first, last = hourly.reach(readings, clock_hour(readings.time + most))
    # A running hour ends at the present, so the ends are found by the rows' own moments.
    moments = stay_time_key(hourly.stay, hourly.now)
    first = np.maximum(first, np.searchsorted(moments, readings.key + least))
    last = np.minimum(last, np.searchsorted(moments, readings.key + most, side="right") - 1)
    return cover_argmax(len(hourly), first, last)


def _signs_of_infection(hourly: Hourly, row: int) -> list[Sign]:
    signs = []
    if (at := _feverish(hourly)[row]) >= 0:
        signs += [_reading(hourly, row, "temperature", at), Sign("sirs", float(sirs(hourly)[row]))]
    if (at := _cultured_in_shock(hourly)[row]) >= 0:
        signs += [Sign("blood_culture", hours_ago=_age(hourly, row, blood_drawn(hourly), at))]
    return signs


def _failing(hourly: Hourly, row: int) -> list[Sign]:
    signs = failing_organs(hourly)
    names = compress(signs.columns.tolist(), signs.to_numpy()[row])
    return [_latest(hourly, row, name) if name in FAILING else Sign(name) for name in names]


def _latest(hourly: Hourly, row: int, name: str) -> Sign:
    return _reading(hourly, row, name, hourly.latest_number(name)[row])


def _reading(hourly: Hourly, row: int, name: str, at: int) -> Sign:
    readings = hourly.numbers(name)
    age = _age(hourly, row, readings, at)
    return Sign(name, float(readings.value[at]), age, int(readings.comparator[at]))


def _age(hourly: Hourly, row: int, readings: Readings, at: int) -> float:
    return float(hourly.now[row] - readings.time[at]) / HOUR

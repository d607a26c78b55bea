"""What has grown, in blood above all, and whether the antibiotics that run act on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..concepts.organisms import (
    Activity,
    activity,
    explains,
    is_skin_flora,
    organisms_in,
    replaces,
    same_kind,
)
from ..concepts.variables import VARIABLES
from .antibiotics import DOSE_MAY_BE_LATE, ISOLATE_MATTERS_FOR, antibiotic_days, treatment_days
from .hourly import Hourly, cached_on_cohort
from .readings import HOUR, Readings

_RESULTS = {
    "susceptible_to": Activity.SUSCEPTIBLE,
    "intermediate_to": Activity.INTERMEDIATE,
    "resistant_to": Activity.RESISTANT,
}
"""The worst comes last, so that it stands when two tests of a drug disagree."""


@dataclass(frozen=True)
class Isolate:
    """An organism in blood, at one hour."""

    organism: str
    """In the laboratory's words, which may be those of a Gram stain."""
    drawn_hours_ago: float
    drugs: dict[str, Activity]
    """Each systemic antibiotic that is running, and how it stands against the organism."""
    late: frozenset[str] = frozenset()
    """Those of them that count only by the allowance for a late dose."""

    @property
    def covered(self) -> bool:
        return any(one.covers for one in self.drugs.values())

    @property
    def uncovered(self) -> bool:
        """Nothing runs, or it resists all that does. If it is neither, its cover is not known."""
        return all(one.fails for one in self.drugs.values())


@cached_on_cohort
def blood_isolates(hourly: Hourly) -> dict[int, list[Isolate]]:
    """For each row that has any: the growth of the last 14 days, less the likely contaminants.

    An organism that several sets have grown is given once, by its latest set.
    """
    grown, names = _growth(hourly)
    found: dict[int, list[Isolate]] = {}
    if not len(grown):
        return found
    days = antibiotic_days(hourly, DOSE_MAY_BE_LATE)
    drugs, running = days.columns.to_numpy(), days.to_numpy() > 0
    late = running & ~(antibiotic_days(hourly).reindex(columns=drugs).to_numpy() > 0)
    aside = running & ~(treatment_days(hourly).reindex(columns=drugs).to_numpy() > 0)
    first, last = hourly.reach(grown, grown.hour + ISOLATE_MATTERS_FOR)
    for stay in np.unique(grown.stay):
        tests, own = _tests(hourly, stay), np.flatnonzero(grown.stay == stay)
        rows = np.arange(first[own].min(), last[own].max() + 1)
        holds = (first[own] <= rows[:, None]) & (rows[:, None] <= last[own])
        known = np.searchsorted(sorted(test.seen for test in tests), hourly.clock[rows], "right")
        # Little changes from hour to hour, so each state of affairs is judged once.
        states = np.column_stack([holds, known, running[rows], late[rows], aside[rows]])
        changes = np.diff(states, axis=0).any(axis=1)
        for same in np.split(rows, np.flatnonzero(changes) + 1) if len(rows) else ():
            seen = [test for test in tests if test.seen <= hourly.clock[same[0]]]
            held = own[holds[same[0] - rows[0]]]
            samples = [(names[at], int(grown.time[at]), int(grown.detail[at])) for at in held]
            overdue = frozenset(drugs[late[same[0]]])
            for organism, drawn, tested in _isolated(samples, seen):
                stands = {d: activity(organism, d, tested) for d in drugs[running[same[0]]]}
                # A prokinetic's or a prophylactic's dose is too small to count on.
                slight = (drug for drug in drugs[aside[same[0]]] if not stands[drug].fails)
                stands |= dict.fromkeys(slight, Activity.NO_TREATMENT)
                ages = (hourly.now[same] - drawn) / HOUR
                for row, age in zip(same.tolist(), ages.tolist(), strict=True):
                    found.setdefault(row, []).append(Isolate(organism, age, stands, overdue))
    return found


@cached_on_cohort
def resistant_organism(hourly: Hourly, last_only: bool = False) -> pd.Categorical:
    """An organism, of any specimen, that was found to resist a running drug and that none covers.

    For one that is in the blood, the verdict is that of `blood_isolates`. With `last_only`, each
    stay's earlier hours are left empty.
    """
    found = np.full(len(hourly), None, object)
    resisted = hourly.readings("resistant_to")
    if not len(resisted):
        return pd.Categorical(found)
    days, names = antibiotic_days(hourly, DOSE_MAY_BE_LATE), [*hourly.words("detail"), ""]
    drugs, running = days.columns.to_numpy(), days.to_numpy() > 0
    resisted = resisted[hourly.says(resisted.text, days.columns)]
    first, last = hourly.reach(resisted, resisted.hour + ISOLATE_MATTERS_FOR)
    tests = {stay: _tests(hourly, stay) for stay in np.unique(resisted.stay)}
    for at, stay in enumerate(resisted.stay):
        organism, rows = names[resisted.detail[at]], np.arange(first[at], last[at] + 1)
        rows = rows[rows == hourly.last_rows[stay]] if last_only else rows
        own = [test for test in tests[stay] if test.organism == organism.casefold()]
        for row in rows[running[rows, days.columns.get_loc(hourly.words()[resisted.text[at]])]]:
            seen = [test for test in own if test.seen <= hourly.clock[row]]
            in_blood = blood_isolates(hourly).get(row, [])
            if _escapes(organism, seen, drugs[running[row]].tolist(), in_blood):
                found[row] = organism or "The organism grown"
    return pd.Categorical(found)


def _escapes(organism: str, tests: list[_Test], drugs: list[str], in_blood: list[Isolate]) -> bool:
    elsewhere = any(test.of_other_specimen for test in tests)
    unnamed = not organism and not elsewhere
    if alike := [one for one in in_blood if unnamed or same_kind(one.organism, organism)]:
        return any(one.uncovered for one in alike)
    if is_skin_flora(organism) and not elsewhere:
        return False
    tested = {test.drug: test.result for test in tests}
    # A test comes first here, since a drug that does not reach the blood may still treat urine.
    return not any((tested.get(drug) or activity(organism, drug, tested)).covers for drug in drugs)


def _isolated(
    samples: list[tuple[str, int, int]], tests: list[_Test]
) -> Iterator[tuple[str, int, dict[str, Activity]]]:
    """From each growth's organism, time and specimen: each organism, its last time, its tests."""
    organisms = dict.fromkeys(organism for organism, _, _ in samples)
    grown = {organism.casefold() for organism in organisms}
    for organism in organisms:
        sets = {(time, specimen) for one, time, specimen in samples if same_kind(one, organism)}
        if len(sets) > 1 or not is_skin_flora(organism):
            times = [time for one, time, _ in samples if one == organism]
            yield organism, times[-1], _results(tests, organism, times[0], grown)


@dataclass(frozen=True)
class _Test:
    seen: int
    time: int
    organism: str
    drug: str
    result: Activity
    of_other_specimen: bool


def _growth(hourly: Hourly) -> tuple[Readings, list[str]]:
    """A row for each organism, and its name. A stain stands until its sample explains it."""
    rows = hourly.readings("blood_culture")
    rows = rows[(rows.text >= 0) & ~hourly.says(rows.text, VARIABLES["blood_culture"].states)]
    if not len(rows):
        return rows, []
    each = [organisms_in(hourly.words()[code]) for code in rows.text]
    rows = rows[np.repeat(np.arange(len(rows)), [len(found) for found in each])]
    names, until = [name for found in each for name in found], rows.until.copy()
    for vague, exact in zip(*rows.between(rows.stay, rows.time, rows.time), strict=True):
        along = rows.seen[exact] == rows.seen[vague] > rows.hour[vague]
        same_sample = rows.detail[exact] == rows.detail[vague]
        if same_sample and replaces(names[exact], names[vague], along):
            until[vague] = min(until[vague], rows.seen[exact] - 1)
    return replace(rows, until=until), names


def _tests(hourly: Hourly, stay: int) -> list[_Test]:
    drugs, organisms = [*hourly.words(), ""], [*hourly.words("detail"), ""]
    blood, other = (
        set(rows.time[rows.stay == stay].tolist())
        for rows in map(hourly.readings, ("blood_culture", "other_culture"))
    )
    return [
        _Test(seen, time, organisms[detail].casefold(), drugs[text], result, time in other - blood)
        for variable, result in _RESULTS.items()
        for rows in [hourly.readings(variable)[hourly.readings(variable).stay == stay]]
        for seen, time, text, detail in zip(
            rows.seen, rows.time.tolist(), rows.text, rows.detail, strict=True
        )
    ]


def _results(
    tests: list[_Test], organism: str, first_drawn: int, grown: set[str]
) -> dict[str, Activity]:
    """A test that names no organism is of this one, unless it is timed at another specimen.

    The same species from another specimen may be another strain, so only its resistance counts.
    So too for a name that is none of those `grown`, and may be this one spelled otherwise.
    """
    results = {}
    for test in tests:
        if not test.organism:
            counts = test.time >= first_drawn and not test.of_other_specimen
        elif test.organism == organism.casefold():
            counts = test.result.fails or not test.of_other_specimen
        else:
            stained = not test.of_other_specimen and explains(test.organism, organism)
            alike = test.organism not in grown and (stained or same_kind(test.organism, organism))
            counts = alike and test.result.fails
        if counts:
            results[test.drug] = test.result
    return results

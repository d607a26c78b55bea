"""What has grown in a patient's blood, and whether the antibiotics that run act on it."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..concepts.organisms import Activity, activity, is_skin_flora, organisms_in
from ..concepts.variables import VARIABLES
from .antibiotics import DOSE_MAY_BE_LATE, ISOLATE_MATTERS_FOR, antibiotic_days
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
    grown = _growth(hourly)
    if not len(grown):
        return {}
    days = antibiotic_days(hourly, DOSE_MAY_BE_LATE)
    drugs, running = days.columns.to_numpy(), days.to_numpy() > 0
    sets: dict[int, dict[str, list[int]]] = {}
    first, last = hourly.reach(grown, grown.hour + ISOLATE_MATTERS_FOR)
    for at in range(len(grown)):
        for organism in organisms_in(hourly.words()[grown.text[at]]):
            for row in range(first[at], last[at] + 1):
                sets.setdefault(row, {}).setdefault(organism, []).append(at)
    tests = {stay: _tests(hourly, stay) for stay in np.unique(grown.stay)}
    found: dict[int, list[Isolate]] = {}
    for row, organisms in sets.items():
        seen = [test for test in tests[hourly.stay[row]] if test.seen <= hourly.clock[row]]
        for organism, held in organisms.items():
            samples = {(grown.time[at], grown.detail[at]) for at in held}
            if len(samples) < 2 and is_skin_flora(organism):
                continue
            tested = _results(seen, organism, int(grown.time[held[0]]))
            stands = {drug: activity(organism, drug, tested) for drug in drugs[running[row]]}
            age = float(hourly.now[row] - grown.time[held[-1]]) / HOUR
            found.setdefault(row, []).append(Isolate(organism, age, stands))
    return found


@dataclass(frozen=True)
class _Test:
    seen: int
    time: int
    organism: str
    drug: str
    result: Activity
    of_other_specimen: bool


def _growth(hourly: Hourly) -> Readings:
    """A stain stands until something more exact is known of its sample."""
    rows = hourly.readings("blood_culture")
    rows = rows[(rows.text >= 0) & ~hourly.says(rows.text, VARIABLES["blood_culture"].states)]
    words = [hourly.words()[code] for code in rows.text]
    exactness = np.array([2 - w.startswith("Gram") - w.startswith("Gram stain of") for w in words])
    vague, exact = rows.between(rows.stay, rows.time, rows.time)
    replaced = (exactness[exact] > exactness[vague]) & (rows.detail[exact] == rows.detail[vague])
    # A shape that is reported along with a named organism is a further isolate.
    along = (rows.seen[exact] == rows.seen[vague]) & (rows.seen[vague] > rows.hour[vague])
    replaced &= ~(along & (exactness[vague] == 1))
    until = rows.until.copy()
    np.minimum.at(until, vague[replaced], rows.seen[exact[replaced]] - 1)
    return replace(rows, until=until)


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


def _results(tests: list[_Test], organism: str, first_drawn: int) -> dict[str, Activity]:
    """A test that names no organism is of this one, unless it is timed at another specimen.

    The same species from another specimen may be another strain, so only its resistance counts.
    """
    results = {}
    for test in tests:
        own = test.organism == organism.casefold() if test.organism else test.time >= first_drawn
        if own and (not test.of_other_specimen or (test.organism and test.result.fails)):
            results[test.drug] = test.result
    return results

"""The hidden part of a state: infection in hindsight, and what was known of it at the time."""

import numpy as np

from ...concepts.variables import VARIABLES
from ...records import Cohort
from ...scores.antibiotic_readings import antibiotic_readings
from ...scores.antibiotics import antibiotic_days
from ...scores.covering import cover_argmax
from ...scores.hourly import Hourly, final, over_whole_stay
from ...scores.readings import Readings, clock_hour
from ...scores.sepsis3 import diagnostic_cultures, suspected_infections

INFECTION_HOURS = 14 * 24
"""A fixed length, since an infection that ended with its antibiotics would reward stopping them."""
TREATED_HOURS = 4 * 24
_SHARE_ON_DRUGS = 0.8
_SHARE_CULTURED = 0.25


def infection_rule(cohort: Cohort, wanted: str) -> str:
    """Where few treated stays have a culture, it is the record of cultures that is missing."""
    if wanted != "auto":
        return wanted
    hourly = final(cohort)
    treated = np.unique(antibiotic_readings(hourly).stay)
    cultured = np.concatenate([found.stay for found in _cultures(hourly, "treated")])
    enough = np.isin(treated, cultured).sum() >= _SHARE_CULTURED * len(treated)
    return "treated" if enough else "antibiotics"


def infected(cohort: Cohort, rule: str) -> np.ndarray:
    """For each hourly row, looking back: from the time that the culture was drawn."""
    return _infected(final(cohort), rule)


@over_whole_stay
def _infected(hourly: Hourly, rule: str) -> np.ndarray:
    proven = positive_within(hourly, rule, INFECTION_HOURS)
    if rule == "cultures":
        return proven
    if rule == "treated":
        found = suspected_infections(hourly)
        stay, began, dosed = (found[n].to_numpy() for n in ("stay", "suspected", "antibiotic"))
    else:
        doses = antibiotic_readings(hourly)
        stay, began, dosed = doses.stay, doses.time, doses.time
    kept = _went_on(hourly, stay, dosed)
    shift = (hourly.first_rows - hourly.origin)[stay[kept]]
    first = clock_hour(began[kept]) + shift
    last = np.minimum(first + INFECTION_HOURS - 1, hourly.last_rows[stay[kept]])
    first = np.maximum(first, hourly.first_rows[stay[kept]])
    return proven | (cover_argmax(len(hourly), first, last) >= 0)


def cultured_within(hourly: Hourly, hours: int) -> np.ndarray:
    return _within(hourly, _cultures(hourly, "treated"), hours)


def positive_within(hourly: Hourly, rule: str, hours: int) -> np.ndarray:
    """Whether a culture drawn that recently has grown something, as far as this view knows."""
    return _within(hourly, positive_cultures(hourly, rule), hours)


def positive_cultures(hourly: Hourly, rule: str) -> list[Readings]:
    no_organism = VARIABLES["blood_culture"].states
    return [
        found[(found.text >= 0) & ~hourly.says(found.text, no_organism)]
        for found in _cultures(hourly, rule)
    ]


def _cultures(hourly: Hourly, rule: str) -> list[Readings]:
    blood = hourly.readings("blood_culture")
    return [blood] if rule == "cultures" else [blood, diagnostic_cultures(hourly)]


def _within(hourly: Hourly, kinds: list[Readings], hours: int) -> np.ndarray:
    return np.max([hourly.largest(found, None, hours) for found in kinds], axis=0) >= 0


def _went_on(hourly: Hourly, stay: np.ndarray, dosed: np.ndarray) -> np.ndarray:
    """Whether antibiotics ran from each dose for four days, or to the end of the stay."""
    on = (antibiotic_days(hourly) > 0).any(axis="columns").to_numpy()
    so_far = np.append(0, np.cumsum(on))
    row = clock_hour(dosed) + (hourly.first_rows - hourly.origin)[stay]
    first, last = (
        np.clip(at, hourly.first_rows[stay], hourly.last_rows[stay])
        for at in (row, row + TREATED_HOURS - 1)
    )
    return on[last] & (so_far[last + 1] - so_far[first] >= _SHARE_ON_DRUGS * (last - first + 1))

"""Episodes of sepsis, and each one's time zero: when two SIRS criteria and a failing organ met."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import stay_time_key
from ..concepts.bands import points
from .covering import pick
from .hourly import Hourly, cached_on_cohort
from .organ_failure import FAILING, failure_readings
from .readings import HOUR, NEVER, Readings
from .screening import SIRS_CRITERIA
from .sepsis3 import (
    HOURS_AFTER,
    HOURS_BEFORE,
    episodes_of,
    suspected_by_antibiotics,
    suspected_infections,
)

SIGNS_WITHIN = 6 * HOUR
SAME_EPISODE_FOR = 14 * 24 * HOUR
"""The CDC's repeat infection timeframe: until then, further cultures are of the same illness."""


def sepsis_episodes(hourly: Hourly, cultured: np.ndarray) -> pd.DataFrame:
    """One row an episode, in seconds: by Sepsis-3 for the stays `cultured`, else by antibiotics.

    `antibiotic` is the dose that raised the suspicion, and `confirmed` is when all had happened.
    """
    found = episodes_of(hourly, suspected_infections(hourly)).assign(definition="sepsis3")
    found = found[cultured[found.stay]]
    if not cultured.all():
        others = episodes_of(hourly, suspected_by_antibiotics(hourly))
        found = pd.concat([found, others[~cultured[others.stay]]], ignore_index=True)
        found["definition"] = found.definition.fillna("antibiotics_only")
    found = found.sort_values(["stay", "suspected"], kind="stable")
    found["confirmed"] = np.maximum(found.onset, (found.seen - 1) * HOUR + 1)
    stay, suspected = found.stay.to_numpy(), found.suspected.to_numpy()
    left, first = np.ones(len(found), bool), np.zeros(len(found), bool)
    while left.any():
        opened = np.full(len(cultured), NEVER)
        np.minimum.at(opened, stay[left], suspected[left])
        first |= suspected == opened[stay]
        left &= suspected >= opened[stay] + SAME_EPISODE_FOR
    columns = ["stay", "definition", "suspected", "onset", "antibiotic", "confirmed"]
    return found.loc[first, columns].reset_index(drop=True)


def time_zeros(hourly: Hourly, stay: np.ndarray, suspected: np.ndarray) -> np.ndarray:
    """For each suspicion, the first sign in its window that completes the criteria; else NEVER."""
    opens, closes = suspected - HOURS_BEFORE * HOUR, suspected + HOURS_AFTER * HOUR
    sirs, organs = sirs_readings(hourly), organ_readings(hourly)
    signs = Readings.merged(*sirs.values(), *organs.values())
    episode, at = signs.between(stay, opens, closes)
    whose, time = signs.stay[at], signs.time[at]

    def any_seen(*kinds: Readings) -> np.ndarray:
        return seen_by(Readings.merged(*kinds), whose, time) >= 0

    criteria = sum(any_seen(*map(sirs.__getitem__, either)) for either in SIRS_CRITERIA)
    complete = (criteria >= 2) & any_seen(*organs.values())
    first = np.full(len(stay), NEVER)
    np.minimum.at(first, episode[complete], time[complete])
    return first


@cached_on_cohort
def sirs_readings(hourly: Hourly) -> dict[str, Readings]:
    """By variable, the values that meet a SIRS criterion."""
    values = {name: hourly.numbers(name) for either in SIRS_CRITERIA for name in either}
    return {
        name: momentary(rows[points("sirs", name, rows.for_banding) > 0])
        for name, rows in values.items()
    }


def organ_readings(hourly: Hourly) -> dict[str, Readings]:
    signs = failure_readings(hourly)
    return {name: momentary(rows) if name in FAILING else rows for name, rows in signs.items()}


def momentary(readings: Readings) -> Readings:
    return replace(readings, end=readings.time)


def seen_by(signs: Readings, stay: np.ndarray, time: np.ndarray) -> np.ndarray:
    """For each moment, the sign that held last in the 6 h up to it, or -1."""
    ends = stay_time_key(signs.stay, signs.end)
    longest = np.where(ends == np.maximum.accumulate(ends), np.arange(len(ends)), 0)
    begun = np.searchsorted(signs.key, stay_time_key(stay, time), side="right") - 1
    at = pick(np.maximum.accumulate(longest), begun, -1)
    return np.where(pick(ends, at, 0) >= stay_time_key(stay, time - SIGNS_WITHIN), at, -1)

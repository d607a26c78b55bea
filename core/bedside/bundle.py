"""One patient's sepsis bundle at one hour."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..records import Cohort
from ..scores.bundle import bundle_measures, judged
from ..scores.checks import Sign, blood_drawn, checks, course_starts
from ..scores.hourly import Hourly, as_known, final
from ..scores.readings import HOUR
from ..scores.sepsis3 import can_judge_sepsis
from ..scores.time_zero import (
    SAME_EPISODE_FOR,
    organ_readings,
    seen_by,
    sepsis_episodes,
    sirs_readings,
)
from .record import DAY, known_at_hour

POSSIBLE = "possible"
"""The `definition` of an episode that the record does not confirm yet, and no report counts."""


@dataclass(frozen=True)
class Bundle:
    measures: pd.DataFrame
    """The rows of `bundle_measures` for one episode."""
    signs: tuple[Sign, ...]
    """What set its time zero, each with its age then."""


def bundle_at(stay: Cohort, hour: int, recorded: Collection[str]) -> Bundle | None:
    """The latest episode, from what was known when that hour ended.

    Sepsis-3 needs an antibiotic, so by it alone none could ever be due. A blood culture, or the
    check for untreated sepsis, therefore opens a possible episode for a day.
    """
    known = known_at_hour(stay, hour)
    hourly = final(known.from_admission)
    episodes = sepsis_episodes(hourly, np.array([can_judge_sepsis(recorded)]))
    ongoing = (episodes.suspected > hourly.now[-1] - SAME_EPISODE_FOR).any()
    if not ongoing and (doubt := _first_doubt(hourly, recorded)) is not None:
        times = dict.fromkeys(["suspected", "onset", "confirmed"], doubt)
        opened = {"stay": 0, "definition": POSSIBLE, "antibiotic": hourly.now[-1], **times}
        possible = judged(known, pd.DataFrame([opened]), recorded)
        if possible.time_zero.notna().all():
            return _bundle(hourly, possible)
    return _bundle(hourly, judged(known, episodes, recorded)) if len(episodes) else None


def bundle_in_hindsight(stay: Cohort, hour: int, recorded: Collection[str]) -> Bundle | None:
    """By the whole record, as a report judges it: the measures that were decided by that hour."""
    if (key := ("bundle", frozenset(recorded))) not in stay.memo:
        stay.memo[key] = bundle_measures(stay, recorded)
    return _bundle(final(stay.from_admission), stay.memo[key][stay.memo[key].hour <= hour])


def _first_doubt(hourly: Hourly, recorded: Collection[str]) -> int | None:
    """Of the last day. Where no cultures are recorded, a first dose takes their place."""
    signs = blood_drawn(hourly) if can_judge_sepsis(recorded) else course_starts(hourly)[0]
    untreated = checks(as_known(hourly.cohort), recorded).untreated_sepsis.to_numpy()
    times = np.append(signs.time[signs.until >= hourly.clock[-1]], hourly.now[untreated])
    return min(times[times >= hourly.now[-1] - DAY * HOUR], default=None)


def _bundle(hourly: Hourly, measures: pd.DataFrame) -> Bundle | None:
    if measures.empty:
        return None
    measures, signs = measures[measures.episode == measures.episode.max()], []
    zero = measures.time_zero.dropna().to_numpy().view("int64")[:1]
    for name, rows in (sirs_readings(hourly) | organ_readings(hourly)).items():
        for at in seen_by(rows, np.zeros(len(zero), int), zero):
            if at >= 0:
                age = max(int(zero[0] - rows.end[at]), 0) / HOUR
                signs.append(Sign(name, float(rows.value[at]), age, int(rows.comparator[at])))
    return Bundle(measures, tuple(signs))

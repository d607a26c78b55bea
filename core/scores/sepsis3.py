"""Suspected infection, the onset of sepsis, and septic shock (Singer et al., 2016)."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from ..concepts.bands import points
from ..records import TIME
from .antibiotic_courses import second_doses
from .antibiotic_readings import ANTIBIOTIC_VARIABLES, antibiotic_readings
from .hourly import Hourly, cached_on_cohort, over_whole_stay
from .readings import HOUR, NEVER, Readings, clock_hour
from .sofa import sofa
from .treatment import NOREPINEPHRINE_PER_UNIT, on_vasopressor

ANTIBIOTIC_WITHIN = 72 * HOUR  # after a culture
_CULTURE_WITHIN = 24 * HOUR  # after an antibiotic
HOURS_BEFORE, HOURS_AFTER = 48, 24
_SOFA_CRITERION = 2
ROUTINE_SPECIMEN = re.compile(
    "(mrsa|vre|cre) screen|staph aureus swab|surveillance|infection control|serolog|immunolog",
    re.IGNORECASE,
)
"""Taken from everyone, or no culture at all, so no sign that anyone suspected an infection."""
SEPSIS3_NEEDS = (ANTIBIOTIC_VARIABLES, frozenset({"blood_culture", "other_culture"}))
SHOCK_NEEDS = (frozenset({"lactate"}), frozenset(NOREPINEPHRINE_PER_UNIT))


def can_judge_sepsis(recorded: Collection[str]) -> bool:
    """Without antibiotics and cultures no stay can meet Sepsis-3, which is not the same as none."""
    return not any(kind.isdisjoint(recorded) for kind in SEPSIS3_NEEDS)


def diagnostic_cultures(hourly: Hourly) -> Readings:
    """Cultures other than blood, less the swabs that are taken as a routine."""
    others = hourly.readings("other_culture")
    if hourly.convention.counts_screening_swabs:
        return others
    routine = set(filter(ROUTINE_SPECIMEN.search, hourly.words("detail")))
    return others[~hourly.says(others.detail, routine, "detail")]


@cached_on_cohort
def suspected_infections(hourly: Hourly) -> pd.DataFrame:
    """One row for each stay and time of suspicion. Times are in seconds, `seen` is a clock hour."""
    sent = hourly.readings("blood_culture"), diagnostic_cultures(hourly)
    cultures = Readings.merged(*(not_cancelled(hourly, rows) for rows in sent))
    doses = antibiotic_readings(hourly)
    dose, culture = cultures.between(
        doses.stay, doses.time - ANTIBIOTIC_WITHIN, doses.time + _CULTURE_WITHIN
    )
    seen = np.maximum(doses.seen[dose], cultures.seen[culture])
    counted = seen <= np.minimum(doses.until[dose], cultures.until[culture])
    dose, culture = dose[counted], culture[counted]
    if hourly.convention.pairs_first_culture_only:
        dose, earliest = np.unique(dose, return_index=True)
        culture = culture[earliest]
    pairs = {
        "stay": doses.stay[dose],
        "suspected": np.minimum(doses.time[dose], cultures.time[culture]),
        "seen": np.maximum(doses.seen[dose], cultures.seen[culture]),
        "antibiotic": doses.time[dose],
        "culture": cultures.time[culture],
    }
    order = np.lexsort(list(pairs.values())[::-1])
    stay, suspected = pairs["stay"][order], pairs["suspected"][order]
    first = order[(np.diff(stay, prepend=-1) != 0) | (np.diff(suspected, prepend=-1) != 0)]
    return pd.DataFrame({name: column[first] for name, column in pairs.items()}, copy=False)


@cached_on_cohort
def suspected_by_antibiotics(hourly: Hourly) -> pd.DataFrame:
    """As `suspected_infections`, but from the first of two doses of a new antibiotic alone."""
    found = second_doses(hourly, antibiotic_readings(hourly)).rename(columns={"began": "suspected"})
    found = found.sort_values(["stay", "suspected", "seen"]).drop_duplicates(["stay", "suspected"])
    return found.assign(antibiotic=found.suspected).reset_index(drop=True)


@cached_on_cohort
def sepsis_onsets(hourly: Hourly) -> pd.DataFrame:
    """One row for each stay with sepsis: its first episode.

    `onset` is when both suspicion and the SOFA criterion held. `hour` is the row that covers it
    or, as known, the first row by which the culture and the antibiotic had both happened too.
    Before the cohort's anchor it is negative, and `row` is then the stay's first.
    """
    whole = hourly.from_admission
    episodes = episodes_of(whole, suspected_infections(whole))
    episodes = episodes.sort_values(["row", "onset"], kind="stable").drop_duplicates("stay")
    stay = episodes.stay.to_numpy()
    hour = whole.clock[episodes.row] - hourly.origin[stay]
    times = ("onset", "suspected", "culture", "antibiotic")
    columns = {
        "stay_id": hourly.cohort.stays.stay_id.array.take(stay),
        "hour": hour,
        **{name: episodes[name].to_numpy().view(TIME) for name in times},
        "sofa": episodes.sofa.to_numpy(),
        "baseline": episodes.baseline.to_numpy(),
        "row": np.minimum(hourly.first_rows[stay] + hour.clip(0), hourly.last_rows[stay]),
    }
    return pd.DataFrame(columns)


@cached_on_cohort
@over_whole_stay
def sepsis_flags(hourly: Hourly) -> pd.DataFrame:
    """`suspected_infection` and `sepsis3` hold from their first hour on; shock comes and goes."""
    suspicions = suspected_infections(hourly)
    suspected = _from_row_on(hourly, _row_of_suspicion(hourly, suspicions))
    sepsis = _from_row_on(hourly, sepsis_onsets(hourly).row.to_numpy())
    shock = sepsis & in_shock(hourly)
    return pd.DataFrame(
        {"suspected_infection": suspected, "sepsis3": sepsis, "septic_shock": shock}
    )


def in_shock(hourly: Hourly) -> np.ndarray:
    """On a vasopressor with a raised lactate, whatever the cause."""
    raised = points("septic_shock", "lactate", hourly.for_banding("lactate")) > 0
    return raised & on_vasopressor(hourly)


def not_cancelled(hourly: Hourly, cultures: Readings) -> Readings:
    """A specimen that awaits its result counts only until its test is known to be cancelled."""
    if hourly.convention.counts_cancelled_cultures:
        return cultures
    is_cancelled = hourly.says(cultures.text, ["cancelled"])
    cancelled, others = cultures[is_cancelled], cultures[~is_cancelled]
    test, row = others.between(cancelled.stay, cancelled.time, cancelled.time)
    awaited = hourly.says(others.text[row], ["pending"]) | (others.text[row] < 0)
    same = awaited & (others.detail[row] == cancelled.detail[test])
    until = others.until.copy()
    np.minimum.at(until, row[same], cancelled.seen[test[same]] - 1)
    return replace(others, until=until)


def _from_row_on(hourly: Hourly, rows: np.ndarray) -> np.ndarray:
    rows = rows[rows < NEVER]
    first = np.full(len(hourly.cohort), NEVER)
    np.minimum.at(first, hourly.stay[rows], rows)
    return np.arange(len(hourly)) >= first[hourly.stay]


def _row_of_suspicion(hourly: Hourly, suspicions: pd.DataFrame) -> np.ndarray:
    """NEVER for one that became known only after the stay's last hour."""
    stay, suspected, seen = (suspicions[name].to_numpy() for name in ("stay", "suspected", "seen"))
    clock = clock_hour(suspected) if hourly.hindsight else seen
    row = hourly.first_rows[stay] + (clock - hourly.origin[stay]).clip(0)
    return np.where(row <= hourly.last_rows[stay], row, NEVER)


def _sofa_around(hourly: Hourly, suspicions: pd.DataFrame) -> tuple[np.ndarray, ...]:
    """For each suspicion and hour of its window: the row, whether the stay has it, and SOFA."""
    stay, suspected = suspicions.stay.to_numpy(), suspicions.suspected.to_numpy()
    origin = hourly.origin[stay, None]
    clock = clock_hour(suspected[:, None]) + np.arange(-HOURS_BEFORE, HOURS_AFTER + 1)
    rows = hourly.first_rows[stay, None] + clock - origin
    inside = (clock >= origin) & (rows <= hourly.last_rows[stay, None])
    inside &= clock * HOUR <= suspected[:, None] + HOURS_AFTER * HOUR
    return rows, inside, np.where(inside, _acute_sofa(hourly)[np.where(inside, rows, 0)], np.nan)


def unscored(hourly: Hourly, suspicions: pd.DataFrame) -> np.ndarray:
    """For each stay, whether an infection was suspected during it with no SOFA for that time."""
    _, inside, total = _sofa_around(hourly, suspicions)
    blank = inside.any(axis=1) & np.isnan(total).all(axis=1)
    return np.bincount(suspicions.stay[blank], minlength=len(hourly.cohort)) > 0


def episodes_of(hourly: Hourly, suspicions: pd.DataFrame) -> pd.DataFrame:
    """The suspicions that meet the SOFA criterion, each with the row from which it does."""
    suspected = suspicions.suspected.to_numpy()
    rows, _, total = _sofa_around(hourly, suspicions)
    baseline = np.zeros_like(total)
    if hourly.convention.sepsis_needs_rise:
        # Only a window that opens within the stay shows how the patient was before.
        baseline = np.where(np.isnan(total[:, :1]), 0, np.fmin.accumulate(total, axis=1))
    met = total - baseline >= _SOFA_CRITERION
    at = np.arange(len(met)), met.argmax(axis=1)
    episodes = suspicions.assign(
        row=np.maximum(rows[at], _row_of_suspicion(hourly, suspicions)),
        onset=np.maximum(suspected, hourly.now[np.where(met[at], rows[at], 0)]),
        sofa=total[at],
        baseline=baseline[at],
    )
    return episodes[met[at] & (episodes.row < NEVER)]


def _acute_sofa(hourly: Hourly) -> np.ndarray:
    """Kidneys that had failed before the stay are no sign of sepsis."""
    scores = sofa(hourly)
    if not hourly.convention.sepsis_needs_rise:
        return scores.sofa.to_numpy()
    chronic = (hourly.cohort.stays.chronic_dialysis == 1).to_numpy()[hourly.stay]
    return scores.sofa.to_numpy() - chronic * np.nan_to_num(scores.sofa_renal.to_numpy())

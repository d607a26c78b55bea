"""The CDC's Adult Sepsis Event (Hospital Toolkit for Adult Sepsis Surveillance, 2018).

It counts in calendar days, which here are the whole days of a time in seconds.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from ..arrays import stay_time_key
from .antibiotic_readings import antibiotic_readings
from .hourly import Hourly, cached_on_cohort
from .infusions import infusions
from .readings import HOUR, NEVER, Readings
from .sepsis3 import not_cancelled

_DAY = 24 * HOUR
_WINDOW_DAYS = 2  # on each side of the blood culture's day
_ANTIBIOTIC_DAYS = 4
_COMMUNITY_ONSET_DAYS = 2  # with the day of admission as the first
_VASOPRESSORS = (
    *("norepinephrine", "dopamine", "epinephrine", "phenylephrine", "vasopressin"),
    "unnamed_vasopressor",
)


@cached_on_cohort
def sepsis_events(hourly: Hourly) -> pd.DataFrame:
    """One row for each blood culture that makes an event, or may yet: `stay`, `suspected`, `onset`.

    It is `open` where the record stops while its antibiotics may yet reach four days.
    """
    cultures = not_cancelled(hourly, hourly.readings("blood_culture"))
    cultures = cultures[(cultures.until == NEVER) & ~hourly.says(cultures.text, ["cancelled"])]
    cultures = Readings.moments(cultures)
    treated, is_open = _presumed_infection(hourly, cultures)
    suspected = np.minimum(cultures.time, treated)
    failed = _first_dysfunction(hourly, cultures, suspected)
    events = {"stay": cultures.stay, "suspected": suspected, "onset": np.minimum(suspected, failed)}
    return pd.DataFrame(events | {"open": is_open})[(treated < NEVER) & (failed < NEVER)]


def _presumed_infection(hourly: Hourly, cultures: Readings) -> tuple[np.ndarray, np.ndarray]:
    """For each culture, when its qualifying antibiotics began, or NEVER; and whether it is open."""
    doses = antibiotic_readings(hourly)
    doses = replace(doses, end=np.where(doses.end == NEVER, doses.time, doses.end))
    courses, course_of_dose = _courses(hourly, doses, skipped_days=1)
    reached = _last_day_in_a_row(courses)
    stopped = _care_stopped(hourly, courses)
    enough = reached >= np.minimum(courses.time // _DAY + _ANTIBIOTIC_DAYS, stopped // _DAY) - 1
    running = (stopped == NEVER) & (reached >= _record_ends(hourly, courses) // _DAY - 1)

    # A new drug must be injected within the window. One with no recorded route may have been.
    culture, dose = _in_window(cultures, doses)
    is_new = courses.time[course_of_dose[dose]] >= _window_opens(cultures)[culture]
    injected = is_new & ~hourly.says(doses.detail[dose], ["oral", "rectal"], "detail")
    has_injection = np.bincount(culture[injected], minlength=len(cultures)) > 0
    met, may_be = (_first_in_window(cultures, courses[which]) for which in (enough, running))
    return np.where(has_injection, np.where(met < NEVER, met, may_be), NEVER), met == NEVER


def _last_day_in_a_row(courses: Readings) -> np.ndarray:
    """How far each course, with the new drugs that follow it without a gap, carries treatment."""
    reached = courses.end // _DAY
    for _ in range(_ANTIBIOTIC_DAYS - 1):
        until = np.minimum(reached + 2, courses.time // _DAY + _ANTIBIOTIC_DAYS) * _DAY - 1
        first, following = courses.between(courses.stay, courses.time, until)
        np.maximum.at(reached, first, courses.end[following] // _DAY)
    return reached


def _care_stopped(hourly: Hourly, courses: Readings) -> np.ndarray:
    """The death that ended each course's stay, or the turn to comfort care; else NEVER."""
    stays = hourly.cohort.stays
    died = stays.ended.where(stays.outcome == "died")
    stopped = np.where(died.isna(), NEVER, died.to_numpy().view("int64"))[courses.stay]
    comfort = hourly.readings("comfort_care")
    comfort = comfort[hourly.says(comfort.text, ["yes"])]
    course, turn = comfort.between(courses.stay, courses.time, stopped)
    np.minimum.at(stopped, course, comfort.time[turn])
    return stopped


def _first_dysfunction(hourly: Hourly, cultures: Readings, suspected: np.ndarray) -> np.ndarray:
    """For each culture, the first sign of a newly failing organ in its window, or NEVER."""
    supports = [*(infusions(hourly, drug) for drug in _VASOPRESSORS), _ventilated(hourly)]
    starts = [_courses(hourly, periods, skipped_days=0)[0] for periods in supports]
    lactate = _exact(hourly, "lactate")
    times = [_first_in_window(cultures, signs) for signs in (*starts, lactate[lactate.value >= 2])]
    days_in = suspected // _DAY - hourly.began[cultures.stay] // _DAY
    from_community = days_in < _COMMUNITY_ONSET_DAYS
    labs = ("creatinine", "bilirubin", "platelets")
    times += [_first_worsened(hourly, lab, cultures, from_community) for lab in labs]
    return np.min(times, axis=0)


def _first_worsened(
    hourly: Hourly, lab: str, cultures: Readings, from_community: np.ndarray
) -> np.ndarray:
    """The baseline is the best value of the stay, or of the window for an onset in hospital."""
    results = _exact(hourly, lab)
    culture, result = _in_window(cultures, results)
    best, value = np.fmax if lab == "platelets" else np.fmin, results.value[result]
    of_stay, of_window = np.full(len(hourly.cohort), np.nan), np.full(len(cultures), np.nan)
    best.at(of_stay, results.stay, results.value)
    best.at(of_window, culture, value)
    baseline = np.where(from_community, of_stay[cultures.stay], of_window)[culture]
    if lab == "platelets":
        worse = (value < 100) & (baseline >= 100) & (value <= baseline / 2)
    elif lab == "bilirubin":
        worse = (value >= 2) & (value >= 2 * baseline)
    else:
        on_dialysis = (hourly.cohort.stays.chronic_dialysis == 1).to_numpy()
        worse = (value >= 2 * baseline) & ~on_dialysis[results.stay[result]]
    return _earliest(cultures, culture[worse], results.time[result[worse]])


def _exact(hourly: Hourly, lab: str) -> Readings:
    results = hourly.numbers(lab)
    return results.valued(results.for_banding)


def _ventilated(hourly: Hourly) -> Readings:
    """A row with no end holds until the next."""
    rows = hourly.readings("ventilation")
    following = np.where(np.diff(rows.stay, append=-1) == 0, np.roll(rows.time, -1), NEVER)
    rows = replace(rows, end=np.where(rows.end == NEVER, following, rows.end))
    return rows[hourly.says(rows.text, ["invasive"])]


def _courses(hourly: Hourly, periods: Readings, skipped_days: int) -> tuple[Readings, np.ndarray]:
    """Periods of one `text` joined across so many days without it; and each period's course."""
    # A period that ends at midnight does not touch the next day.
    end = np.minimum(periods.end - 1, _record_ends(hourly, periods)).clip(periods.time)
    order = np.lexsort((periods.time, periods.text, periods.stay))
    rows = replace(periods, end=end)[order]
    drug = np.cumsum((np.diff(rows.stay, prepend=-1) != 0) | (np.diff(rows.text, prepend=-2) != 0))
    covered = np.maximum.accumulate(stay_time_key(drug, rows.end // _DAY))
    opens = stay_time_key(drug, rows.time // _DAY) > np.append(0, covered[:-1]) + skipped_days + 1
    first = np.flatnonzero(opens)
    courses = replace(rows[first], end=np.maximum.reduceat(rows.end, first))
    by_time = np.argsort(courses.key, kind="stable")
    return courses[by_time], np.argsort(by_time)[np.cumsum(opens) - 1][np.argsort(order)]


def _record_ends(hourly: Hourly, rows: Readings) -> np.ndarray:
    return hourly.now[hourly.last_rows[rows.stay]]


def _window_opens(cultures: Readings) -> np.ndarray:
    return (cultures.time // _DAY - _WINDOW_DAYS) * _DAY


def _in_window(cultures: Readings, rows: Readings) -> tuple[np.ndarray, np.ndarray]:
    opens = _window_opens(cultures)
    return rows.between(cultures.stay, opens, opens + (2 * _WINDOW_DAYS + 1) * _DAY - 1)


def _first_in_window(cultures: Readings, rows: Readings) -> np.ndarray:
    culture, row = _in_window(cultures, rows)
    return _earliest(cultures, culture, rows.time[row])


def _earliest(cultures: Readings, culture: np.ndarray, times: np.ndarray) -> np.ndarray:
    first = np.full(len(cultures), NEVER)
    np.minimum.at(first, culture, times)
    return first

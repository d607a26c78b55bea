"""Whether antibacterials were narrowed or stopped within 72 h of a culture's result."""

from pathlib import Path

import numpy as np
import pandas as pd

from ..concepts.organisms import drugs_of, exactness
from ..concepts.variables import read_data_file
from ..records import Cohort
from ..scores.antibiotic_courses import cover_by_drug
from ..scores.antibiotic_readings import antibiotic_readings
from ..scores.hourly import final
from ..scores.readings import HOUR, NEVER
from ..wording import capital, listed
from .isolates import culture_rows, susceptibility_rows
from .therapy import time_in_unit

NARROWED = "narrowed_72h"
WITHIN = 72 * HOUR
_SPECTRUM = read_data_file(Path(__file__).with_name("spectrum.toml"))
RANKS = {drug: at for at, names in enumerate(_SPECTRUM.values(), 1) for drug in drugs_of(names)}
LEFT_SOONER = "The patient left the unit, or died, too soon after the result"
UNTIMED = "The time at which the result was reported is not recorded"


def narrowings(cohort: Cohort) -> pd.DataFrame:
    """A verdict on each stay's first result under antibacterials, at `time`; `shown` 72 h on."""
    admitted, left = time_in_unit(cohort)
    results, courses = _results(cohort), _courses(cohort)
    results = results[results.known.between(admitted[results.stay], left[results.stay])]
    running = results.merge(courses, on="stay")
    running = running[running.known.between(running.began, running.covered)]
    chosen = running.sort_values(["untimed", "known"]).drop_duplicates("stay")[results.columns]
    during = chosen.merge(courses, on="stay")
    before = _regimens(during[during.known.between(during.began, during.covered)])
    deadline = during.known + WITHIN
    goes_on = (during.began <= deadline) & (during.stopped > deadline)
    # Where the record ends before the next dose was overdue, the drug may have been stopped or not.
    unsure = (during.began <= deadline) & (during.covered >= left[during.stay])
    least, most = _regimens(during[goes_on]), _regimens(during[goes_on | unsure])
    ended, rows = cohort.stays.ended.notna().to_numpy(), []
    for stay, known, untimed in zip(chosen.stay, chosen.known, chosen.untimed, strict=True):
        verdict, other = (_compared(before[stay], after.get(stay, [])) for after in (least, most))
        if untimed:
            verdict = "cannot_be_judged", UNTIMED
        elif left[stay] < known + WITHIN or verdict[0] != other[0]:
            verdict = ("cannot_be_judged", LEFT_SOONER) if ended[stay] else ("due", "")
        rows.append((stay, known, *verdict))
    found = pd.DataFrame(rows, columns=["stay", "time", "status", "reason"])
    found = found.astype({"stay": "int64", "time": "int64", "status": "str", "reason": "str"})
    return found.assign(shown=found.time + WITHIN)


def _compared(before: list[str], after: list[str]) -> tuple[str, str]:
    """Narrowed is fewer drugs or a lower highest rank, while the other has not risen."""
    was, now = ((len(one), max(map(RANKS.__getitem__, one), default=0)) for one in (before, after))
    if now != was and now[0] <= was[0] and now[1] <= was[1]:
        return "met", ""
    later = "the same" if after == before else listed(after)
    return "missed", f"{capital(listed(before))} at the culture's result, and {later} 72 h later."


def _regimens(courses: pd.DataFrame) -> dict[int, list[str]]:
    found: dict[int, list[str]] = {}
    for stay, drug in sorted(set(zip(courses.stay, courses.drug, strict=True))):
        found.setdefault(stay, []).append(drug)
    return found


def _results(cohort: Cohort) -> pd.DataFrame:
    """When each sample's last word came: no growth, a name, or that one's susceptibilities."""
    rows, tests = culture_rows(cohort), susceptibility_rows(cohort)
    rows = rows[~rows.screening & ~rows.text.isin(["", "pending", "cancelled"])]
    rows = rows.assign(grew=rows.text != "negative")[rows.text.map(exactness) == 2]
    samples = rows.groupby(["stay", "time", "detail"], as_index=False)[["known", "grew"]].max()
    tested = tests.groupby(["stay", "time"]).known.max().rename("tested")
    samples = samples.join(tested, on=["stay", "time"])
    known = np.fmax(samples.known, samples.tested.where(samples.grew)).astype("int64")
    return samples[["stay"]].assign(known=known, untimed=known == samples.time)


def _courses(cohort: Cohort) -> pd.DataFrame:
    """When each `began`, was `stopped` by its last dose, and until when that dose `covered`."""
    hourly, columns = final(cohort), ["stay", "began", "stopped", "covered"]
    parts = [pd.DataFrame(columns=columns, dtype="int64").assign(drug="")]
    for drug, cover in cover_by_drug(hourly, antibiotic_readings(hourly)).items():
        rows, covered = cover.rows, cover.last_hour * HOUR
        stopped = np.where(rows.end == NEVER, rows.time, rows.end)
        own = pd.DataFrame(np.c_[rows.stay, cover.began, stopped, covered], columns=columns)
        parts.append(own.groupby(columns[:2], as_index=False).max().assign(drug=drug))
    courses = pd.concat(parts, ignore_index=True)
    return courses[courses.drug.isin(list(RANKS))]

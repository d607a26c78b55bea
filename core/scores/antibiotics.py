"""The antibiotics that run at each hour, and whether what grew resists them."""

import numpy as np
import pandas as pd

from ..records import spans
from .antibiotic_courses import cover_by_drug
from .antibiotic_readings import antibiotic_readings, systemic_doses
from .covering import cover_argmax, pick
from .hourly import Hourly, cached_on_cohort
from .readings import HOUR, NEVER, clock_hour

ISOLATE_MATTERS_FOR = 14 * 24
DOSE_MAY_BE_LATE = 4
"""Hours. A daily dose is often given, or charted, a little late, and that is no lapse in cover."""
_LONGEST_DOSE = 4 * HOUR
"""An extended infusion. A row that ends within this tells when a dose had run in."""


@cached_on_cohort
def antibiotic_days(hourly: Hourly, late_hours: int = 0) -> pd.DataFrame:
    """A column for each systemic drug: the day of its running course, or 0.

    With `late_hours`, a dose runs for that much longer, and so does one whose row ends when it
    has run in. An order still stops at its end.
    """
    days = {}
    for drug, cover in cover_by_drug(hourly, antibiotic_readings(hourly)).items():
        last = cover.last_hour + late_hours * (cover.rows.end == NEVER)
        if late_hours and (brief := cover.rows.end - cover.rows.time <= _LONGEST_DOSE).any():
            brief &= np.isin(cover.rows.key, systemic_doses(hourly).key)
            a_day_on = clock_hour(cover.rows.time) + 24 + late_hours
            last = np.where(brief, np.maximum(last, a_day_on), last)
        running = cover_argmax(len(hourly), *hourly.reach(cover.rows, last))
        day = (hourly.now - pick(cover.began, running, 0)).clip(0) // (24 * HOUR) + 1
        days[drug] = np.where(running >= 0, day, 0).astype("int16")
    return pd.DataFrame(days, index=pd.RangeIndex(len(hourly)), copy=False)


def resistant_to_all(hourly: Hourly) -> np.ndarray:
    return ~resistant_organism(hourly).isna()


@cached_on_cohort
def resistant_organism(hourly: Hourly) -> pd.Categorical:
    """An organism that resists a present antibiotic, and is known to yield to none of them."""
    organisms = pd.Index([*hourly.words("detail"), "The organism grown"], dtype="str").unique()
    resists, yields = (
        _tests_of_present_drugs(hourly, v) for v in ("resistant_to", "susceptible_to")
    )
    row, organism = np.divmod(np.setdiff1d(resists, yields), len(hourly.words("detail")) + 1)
    codes = np.full(len(hourly), -1)
    codes[row] = np.minimum(organism, len(organisms) - 1)
    return pd.Categorical.from_codes(codes, organisms)


def _tests_of_present_drugs(hourly: Hourly, result: str) -> np.ndarray:
    """One number for each row and organism that has this result for a drug given in that row."""
    tests, days = hourly.readings(result), antibiotic_days(hourly)
    tests = tests[hourly.says(tests.text, days.columns)]
    first, last = hourly.reach(tests, tests.hour + ISOLATE_MATTERS_FOR)
    counts = np.maximum(last - first + 1, 0)
    rows, test = spans(first, counts), np.repeat(np.arange(len(tests)), counts)
    column = days.columns.get_indexer(pd.Index(hourly.words()))[tests.text[test]]
    given = days.to_numpy()[rows, column] > 0
    kinds = len(hourly.words("detail")) + 1
    return (rows * kinds + tests.detail[test].astype("int64") % kinds)[given]

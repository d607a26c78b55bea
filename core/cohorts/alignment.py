"""Stays laid side by side with the onset of sepsis as hour 0."""

import numpy as np
import pandas as pd

from ..records import Cohort
from ..scores.hourly import Hourly, final
from ..scores.sofa import sofa
from ..scores.treatment import NOREPINEPHRINE_PER_UNIT, norepinephrine_equivalent

HOURS = np.arange(-24, 73)
FEWEST_STAYS = 5
"""Below this an hour gets no median."""
PRESSORS = "norepinephrine_equivalent"
MEASURES = (
    "sofa",
    "lactate",
    "map",
    "heart_rate",
    "resp_rate",
    "temperature",
    PRESSORS,
    "creatinine",
    "bilirubin",
    "platelets",
    "wbc",
)
LABEL = "recorded_sepsis"


def labelled_onsets(cohort: Cohort) -> np.ndarray:
    """The hour at which the source's own label puts each stay's onset; NaN for none."""
    hourly = final(cohort.from_admission)
    clock = np.where(hourly.state(LABEL) == "yes", hourly.clock, np.nan)
    return np.fmin.reduceat(clock, hourly.first_rows) - final(cohort).origin


def aligned(cohort: Cohort, onsets: np.ndarray, recorded: set[str]) -> dict[str, np.ndarray]:
    """For each measure, a row a stay and a column for each of HOURS; NaN outside the stay."""
    hourly = final(cohort.from_admission)
    onsets = onsets + final(cohort).origin - hourly.origin
    first, last = hourly.first_rows[:, None], hourly.last_rows[:, None]
    rows = first + onsets.astype("int64")[:, None] + HOURS
    inside = (rows >= first) & (rows <= last)
    has_pressors = bool(recorded & NOREPINEPHRINE_PER_UNIT.keys())
    return {
        name: np.where(inside, _values(hourly, name)[rows.clip(first, last)], np.nan).astype("f4")
        for name in (*MEASURES, *cohort.own.variables)
        if name in ("sofa", *recorded) or (name == PRESSORS and has_pressors)
    }


def course(values: np.ndarray) -> pd.DataFrame:
    """The quartiles at each hour, and the number of stays behind them."""
    count = np.count_nonzero(~np.isnan(values), axis=0)
    quartiles = np.full((3, len(HOURS)), np.nan)
    if (enough := count >= FEWEST_STAYS).any():
        quartiles[:, enough] = np.nanpercentile(values[:, enough], [25, 50, 75], axis=0)
    low, median, high = quartiles
    return pd.DataFrame({"hour": HOURS, "low": low, "median": median, "high": high, "n": count})


def _values(hourly: Hourly, name: str) -> np.ndarray:
    if name == "sofa":
        return sofa(hourly).sofa.to_numpy()
    return norepinephrine_equivalent(hourly) if name == PRESSORS else hourly.last(name)

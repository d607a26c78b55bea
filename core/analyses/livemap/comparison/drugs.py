"""What the comparison's form needs from a cohort's events, found in one pass."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....features.batches import stay_batches
from ....progress import Progress, quiet
from ....records import Stays
from ....scores.antibiotics import antibiotic_days
from ....scores.hourly import final
from ..monitoring import measured_drugs


@dataclass(frozen=True, eq=False)
class Drugs:
    first_day: pd.DataFrame
    """Each antibiotic that runs on day 1: `drug`, and `stay`, a row of the cohort's stays."""
    measured: tuple[str, ...]
    """Those whose levels were measured in anyone, in order of name."""

    @classmethod
    def none(cls) -> Drugs:
        return cls(pd.DataFrame({"stay": [], "drug": []}), ())


def drugs_in(cohort: Stays, progress: Progress = quiet) -> Drugs:
    """Find the antibiotics that can define a group, and the drugs that can have a target."""
    parts, measured, done = [], set[str](), 0
    for part in stay_batches(cohort):
        progress(done / len(cohort), "Reading the drugs")
        hourly = final(part)
        days, first_day = antibiotic_days(hourly), np.flatnonzero(hourly.hour <= 24)
        row, drug = np.nonzero(days.iloc[first_day].to_numpy())
        stay, names = hourly.stay[first_day[row]] + done, days.columns[drug].astype("str")
        parts.append(pd.DataFrame({"stay": stay, "drug": names}).drop_duplicates())
        measured.update(measured_drugs(part))
        done += len(part)
    return Drugs(pd.concat(parts, ignore_index=True), tuple(sorted(measured)))

"""Which death counts, and from when. Every table, model and evaluation asks here."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from .records import ADMISSION, Stays

Place = Literal["hospital", "icu"]
_NAMES: dict[Place, tuple[str, str]] = {
    "hospital": ("hospital death", "in hospital"),
    "icu": ("ICU death", "in the ICU"),
}


@dataclass(frozen=True, eq=False)
class Deaths:
    place: Place
    died: np.ndarray
    """For each stay 1 or 0, and NaN where it is not known."""

    @property
    def name(self) -> str:
        """As in "AUROC for hospital death"."""
        return _NAMES[self.place][0]

    @property
    def where(self) -> str:
        """As in "died in the ICU"."""
        return _NAMES[self.place][1]


def days_from_anchor(cohort: Stays) -> pd.DataFrame:
    """The stays, with their survival, follow-up and stay counted from the cohort's anchor."""
    if cohort.anchor == ADMISSION:
        return cohort.stays
    return cohort.stays.assign(**days_after(cohort.stays, cohort.starts))


def days_after(stays: pd.DataFrame, starts: pd.Series) -> pd.DataFrame:
    """A death that is dated by its day alone may seem to precede the start, and counts as at it."""
    passed = (starts - stays.admitted).dt.total_seconds() / 86_400
    return stays[["survival_days", "followed_days", "stay_days"]].sub(passed, axis=0).clip(lower=0)


def counted_deaths(stays: pd.DataFrame) -> Deaths:
    """Hospital deaths where the cohort records them, else deaths in the unit."""
    return deaths_in(stays, next(iter(recorded_places(stays)), "icu"))


def deaths_in(stays: pd.DataFrame, place: Place) -> Deaths:
    column = "hospital_death" if place == "hospital" else "outcome"
    if column not in stays:
        return Deaths(place, np.full(len(stays), np.nan))
    if place == "hospital":
        return Deaths(place, stays[column].to_numpy(float))
    endings = [stays[column].isin([word]) for word in ("died", "discharged")]
    return Deaths(place, np.select(endings, [1.0, 0.0], np.nan))


def recorded_places(stays: pd.DataFrame) -> list[Place]:
    """Those whose outcome is known for survivors too, the hospital first.

    A death in the unit is always a known hospital death. Where most who left the unit alive have
    no hospital outcome, the stays that have one are therefore mostly the dead.
    """
    in_hospital, in_unit = (deaths_in(stays, place).died for place in _NAMES)
    left_alive = in_unit == 0
    if left_alive.any():
        traced = np.isfinite(in_hospital[left_alive]).mean() > 0.5
        return ["hospital", "icu"] if traced else ["icu"]
    return ["hospital"] if (in_hospital == 0).any() else []

"""One stay's urine output, as a round asks for it."""

from dataclasses import dataclass

import numpy as np

from ..features.catalogue import FEATURES
from ..scores.covering import pick
from ..scores.hourly import Hourly, cached_on_cohort
from ..scores.infusions import weight
from ..scores.parts import still_holding
from ..scores.urine import daily_urine

URINE_HOURS = 6
OLIGURIA = 0.5
"""In mL/kg/h, over those hours (KDIGO)."""


@dataclass(frozen=True)
class Urine:
    """Numbers are NaN where too little is charted, or nothing lately."""

    rate: float
    """In mL/h, over the last `URINE_HOURS` that are charted."""
    per_kg: float
    daily: float


def urine_at(hourly: Hourly, hour: int) -> Urine:
    days, rate = daily_urine(hourly), hourly_urine(hourly)[hour]
    daily = pick(days.value, still_holding(hourly, days, URINE_HOURS))[hour]
    return Urine(float(rate), float(rate / weight(hourly)[hour]), float(daily))


@cached_on_cohort
def hourly_urine(hourly: Hourly) -> np.ndarray:
    """`Urine.rate` at each hour, as the ward's tile has it."""
    return FEATURES["urine_6h"].values(hourly)

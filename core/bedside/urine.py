"""One stay's urine output, as a round asks for it."""

from dataclasses import dataclass

import numpy as np

from ..scores.covering import pick
from ..scores.hourly import Hourly, cached_on_cohort
from ..scores.infusions import weight
from ..scores.parts import still_holding
from ..scores.readings import Readings
from ..scores.urine import daily_urine, urine_rates
from .record import hours_at, moment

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
    age: float
    """Hours since the record that ends them."""


def urine_at(hourly: Hourly, hour: int) -> Urine:
    rates, held = _held(hourly, daily=False)
    days, held_day = _held(hourly, daily=True)
    rate, daily = (float(pick(r.value, at)[hour]) for r, at in ((rates, held), (days, held_day)))
    taken = float(hours_at(hourly, rates.time[held[hour]])) if held[hour] >= 0 else np.nan
    return Urine(rate, float(rate / weight(hourly)[hour]), daily, moment(hourly, hour) - taken)


def hourly_urine(hourly: Hourly) -> np.ndarray:
    """`Urine.rate` at each hour."""
    rates, held = _held(hourly, daily=False)
    return pick(rates.value, held)


@cached_on_cohort
def _held(hourly: Hourly, daily: bool) -> tuple[Readings, np.ndarray]:
    readings = daily_urine(hourly) if daily else urine_rates(hourly, URINE_HOURS)
    return readings, still_holding(hourly, readings, URINE_HOURS)

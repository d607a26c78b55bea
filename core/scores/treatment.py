"""Vasopressors, fluids and limits of care, hour by hour."""

import numpy as np

from ..concepts.bands import sum_assessed
from ..concepts.variables import INTAKES, OUTPUTS
from .hourly import Hourly, cached_on_cohort, over_whole_stay
from .infusions import infusions, ran_within, rate_at

NOREPINEPHRINE_PER_UNIT = {
    "norepinephrine": 1.0,
    "epinephrine": 1.0,
    "phenylephrine": 0.1,
    "dopamine": 0.01,
    "vasopressin": 2.5,
    "angiotensin": 10.0,
    "unnamed_vasopressor": 1.0,
}
"""Goradia et al., J Crit Care 2021, for rates in standard units."""
INOTROPES = ("dobutamine", "milrinone")
VASOPRESSOR_TREND_HOURS = 2
_STEADY_SHARE, _STEADY_RATE = 0.2, 0.02
"""A nurse's titration about one dose stays within these, in mcg/kg/min of norepinephrine."""


@cached_on_cohort
def drug_rate(hourly: Hourly, drug: str) -> np.ndarray:
    """The rate as each hour ends: 0 when stopped, NaN when it runs at an unknown rate."""
    return rate_at(hourly, infusions(hourly, drug), np.arange(len(hourly)), hourly.now)


def norepinephrine_equivalent(hourly: Hourly) -> np.ndarray:
    """All vasopressors as one rate in mcg/kg/min as each hour ends; NaN if any rate is unknown."""
    return _equivalents(hourly).sum(axis=0)


def least_norepinephrine_equivalent(hourly: Hourly) -> np.ndarray:
    """The same, but a further drug at an unknown rate does not hide the rates that are known."""
    rates = _equivalents(hourly)
    known = np.nansum(rates, axis=0)
    return np.where(known > 0, known, rates.sum(axis=0))


def _equivalents(hourly: Hourly) -> np.ndarray:
    return np.array([drug_rate(hourly, d) * worth for d, worth in NOREPINEPHRINE_PER_UNIT.items()])


@over_whole_stay
def vasopressor_trend(hourly: Hourly) -> np.ndarray:
    """1 where the dose is higher than 2 h before, -1 lower, 0 steady, and NaN if unknown."""
    dose = norepinephrine_equivalent(hourly)
    back = VASOPRESSOR_TREND_HOURS
    before = np.where(hourly.hour >= back, np.roll(dose, back), np.nan)
    # In a stay's first hours, by the hour before: what ran before admission is not on record.
    before = np.where(hourly.hour == 1, np.roll(dose, 1), before)
    steady = np.abs(dose - before) < np.fmax(_STEADY_SHARE * before, _STEADY_RATE) - 1e-9
    return np.where(steady & (before > 0), 0, np.sign(dose - before))


def on_vasopressor(
    hourly: Hourly, drugs: tuple[str, ...] = tuple(NOREPINEPHRINE_PER_UNIT), hours: int = 1
) -> np.ndarray:
    """Whether any of the drugs ran at some time in the last `hours`."""
    return np.any([ran_within(hourly, infusions(hourly, d), hours) >= 0 for d in drugs], axis=0)


def comfort_care(hourly: Hourly) -> np.ndarray:
    return hourly.was("comfort_care", "yes")


def fluid_balance(hourly: Hourly, hours: int | None = None) -> np.ndarray:
    """Intake less output in mL, since admission by default. It needs records of both."""
    intake = sum_assessed(hourly.total(name, hours) for name in INTAKES)
    output = sum_assessed(hourly.total(name, hours) for name in OUTPUTS)
    if "fluid_removed" in hourly.cohort.variables:
        # Some sources have what dialysis removed, and no chart of any other output.
        output[hourly.count("urine", None) + hourly.count("other_output", None) == 0] = np.nan
    return intake - output

"""Critical values and life support: what no model may overrule."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from .. import concepts
from ..concepts.bands import meets
from ..concepts.variables import VARIABLES, read_data_file
from .consciousness import unrousable
from .covering import pick
from .hourly import Hourly, cached_on_cohort
from .readings import HOUR
from .sofa import sofa_inputs
from .treatment import on_vasopressor


@dataclass(frozen=True)
class Limit:
    variable: str
    below: float = -math.inf
    at_or_above: float = math.inf


Limits = tuple[Limit, ...]
"""From the most urgent variable to the least."""

DEFAULT_LIMITS: Limits = tuple(
    Limit(name, **bounds)
    for name, bounds in read_data_file(Path(concepts.__file__).with_name("critical.toml")).items()
)


@dataclass(frozen=True)
class CriticalValue:
    variable: str
    value: float
    low: bool


@cached_on_cohort
def critical_sides(hourly: Hourly, limits: Limits = DEFAULT_LIMITS) -> pd.DataFrame:
    """A column a variable: -1 where its value is critically low, 1 where high, and else 0."""
    sides = {limit.variable: _judged(hourly, limit)[0] for limit in limits}
    return pd.DataFrame(sides, index=pd.RangeIndex(len(hourly)), copy=False)


def critical_at(hourly: Hourly, row: int, limits: Limits = DEFAULT_LIMITS) -> list[CriticalValue]:
    """The most urgent first."""
    judged = ((limit.variable, *_judged(hourly, limit)) for limit in limits)
    return [
        CriticalValue(name, float(values[row]), bool(sides[row] < 0))
        for name, sides, values in judged
        if sides[row]
    ]


@cached_on_cohort
def critical_count(hourly: Hourly, limits: Limits = DEFAULT_LIMITS) -> np.ndarray:
    """How many values are critical. A patient who cannot be roused has one."""
    return np.count_nonzero(critical_sides(hourly, limits).to_numpy(), axis=1) + unrousable(hourly)


def on_life_support(hourly: Hourly) -> np.ndarray:
    """A vasopressor within the hour, invasive ventilation, ECMO or a circulatory pump."""
    pumped = (hourly.state("ecmo") == "yes") | (hourly.state("mechanical_support") == "yes")
    return on_vasopressor(hourly) | (hourly.state("ventilation") == "invasive") | pumped


def endangered(hourly: Hourly, limits: Limits = DEFAULT_LIMITS) -> np.ndarray:
    """The hours with a critical value or life support, of which nothing may say "all is well"."""
    return (critical_count(hourly, limits) > 0) | on_life_support(hourly)


@cached_on_cohort
def _judged(hourly: Hourly, limit: Limit) -> tuple[np.ndarray, np.ndarray]:
    """Each row's side, and its value where that is critical."""
    name = limit.variable
    if name == "gcs":
        gcs = np.where(hourly.state("sedated") == "yes", np.nan, sofa_inputs(hourly).gcs)
        return sides_of(gcs, limit), gcs
    readings = hourly.numbers(name)
    sides = sides_of(readings.for_banding, limit)
    # A cuff and a line may disagree at one moment. The worse counts, as it does for SOFA.
    found = np.flatnonzero(sides)
    found = found[np.lexsort((sides[found] * readings.value[found], readings.key[found]))]
    if not len(found):
        return np.zeros(len(hourly), "int8"), np.broadcast_to(np.nan, len(hourly))
    latest = pick(found, hourly.largest(readings[found], None, None), -1)
    age = (hourly.now - pick(readings.time * 1.0, latest)) / HOUR
    latest[~(age <= np.minimum(hourly.age(name), VARIABLES[name].holds))] = -1
    return pick(sides, latest, 0), pick(readings.value, latest)


def critical_values(hourly: Hourly, limit: Limit) -> np.ndarray:
    """Each row's value, for the rows in which it is critical."""
    return _judged(hourly, limit)[1]


def worsening_step(variable: str) -> float:
    """A quarter of its normal range: 10 mmHg of MAP, or 0.4 mmol/L of potassium."""
    low, high = VARIABLES[variable].normal or (0, 0)
    return (high - low) / 4 or 1


def sides_of(values: np.ndarray, limit: Limit) -> np.ndarray:
    return meets(values, ">=", limit.at_or_above).astype("int8") - meets(values, "<", limit.below)

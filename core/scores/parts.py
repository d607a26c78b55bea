"""One variable's share in an organ's score: its worst in the window, and which reading that was."""

from dataclasses import dataclass

import numpy as np

from ..concepts.bands import THRESHOLDS, points, worsens_upwards
from ..concepts.variables import VARIABLES
from ..records import IN_SI_UNITS
from .covering import cover_argmax, pick
from .hourly import Hourly
from .readings import HOUR, Readings


@dataclass(frozen=True)
class Part:
    """`score`, `deciding`, `held` and `at_least` have one entry for each hourly row."""

    variable: str
    readings: Readings
    score: np.ndarray
    deciding: np.ndarray
    """A position in `readings`, or -1."""
    held: np.ndarray | bool = False
    """The window was empty, so an older reading stands in."""
    at_least: np.ndarray | bool = False
    value: np.ndarray | None = None
    """The deciding value, when it is not the reading's own."""


def worst_part(
    hourly: Hourly,
    variable: str,
    readings: Readings,
    earned: np.ndarray,
    severity: np.ndarray,
    hours: int,
    stand_in: np.ndarray | None = None,
) -> Part:
    """`stand_in` names, for each row, the reading that counts if the window is empty."""
    deciding = hourly.largest(readings, severity, hours)
    held: np.ndarray | bool = False
    if stand_in is not None and hourly.convention.holds_last_value:
        held = (deciding < 0) & (stand_in >= 0)
        deciding = np.where(held, stand_in, deciding)
    return Part(variable, readings, pick(earned, deciding), deciding, held)


def banded_part(
    hourly: Hourly,
    score: str,
    variable: str,
    hours: int,
    readings: Readings | None = None,
    stand_in: np.ndarray | None = None,
) -> Part:
    """The part of a variable with one set of bands. By default its own readings, which hold."""
    if readings is None:
        readings = hourly.numbers(variable)
        stand_in = still_holding(hourly, readings, VARIABLES[variable].holds)
    values = readings.for_banding
    earned = points_of(hourly, score, variable, readings)
    severity = ranked(earned, values if worsens_upwards(score, variable) else -values)
    return worst_part(hourly, variable, readings, earned, severity, hours, stand_in)


def points_of(
    hourly: Hourly, score: str, bands: str, readings: Readings, measured: str | None = None
) -> np.ndarray:
    """The published SI limits are no exact conversions, so a value recorded in SI takes those.

    `measured` is the variable whose unit the bands have, when they bear another name.
    """
    values = readings.for_banding
    earned = points(score, bands, values)
    if hourly.convention.uses_si_limits and f"{bands}_si" in THRESHOLDS[score]:
        variable = VARIABLES[measured or bands]
        in_si = hourly.says(readings.detail, [IN_SI_UNITS], "detail")
        per_si_unit = variable.units[variable.si or ""]
        earned[in_si] = points(score, f"{bands}_si", values[in_si] / per_si_unit)
    return earned


def ranked(earned: np.ndarray, badness: np.ndarray) -> np.ndarray:
    """Orders readings by their points, and those with equal points by their value."""
    return earned * 1e4 + badness


def still_holding(hourly: Hourly, readings: Readings, hours: float) -> np.ndarray:
    """For each row, the latest reading that is at most `hours` old, or -1."""
    expiry = (readings.time + int(hours * HOUR)) // HOUR
    return cover_argmax(len(hourly), *hourly.reach(readings, expiry))


def worst_of(parts: list[Part]) -> np.ndarray:
    return np.fmax.reduce([part.score for part in parts])

"""The ten states, from best to worst, and the rules that tell them apart."""

import numpy as np

from ...scores.critical import endangered
from ...scores.hourly import Hourly, cached_on_cohort
from ...scores.screening import SIRS_CRITERIA, sirs
from ...scores.treatment import on_vasopressor

PAPER_REWARDS = {
    "Left alive": 100_000.0,
    "No SIRS": 50_000.0,
    "Probable SIRS": 5_000.0,
    "SIRS": -50.0,
    "Infection": -10_000.0,
    "Infection, probable SIRS": -12_500.0,
    "Probable septic shock": -15_000.0,
    "Sepsis": -40_000.0,
    "Septic shock": -60_000.0,
    "Death": -100_000.0,
}
STATES = tuple(PAPER_REWARDS)
LEFT_ALIVE, NO_SIRS, PROBABLE_SIRS, SIRS, INFECTION = range(5)
INFECTION_PROBABLE_SIRS, PROBABLE_SHOCK, SEPSIS, SHOCK, DEATH = range(5, 10)
UNKNOWN = -1
IN_ICU = np.isin(np.arange(len(STATES)), (LEFT_ALIVE, DEATH), invert=True)
INFECTED = IN_ICU & (np.arange(len(STATES)) >= INFECTION)

STATE_OF = np.array(
    [
        (NO_SIRS, INFECTION),
        (PROBABLE_SIRS, INFECTION_PROBABLE_SIRS),
        (SIRS, SEPSIS),
        (NO_SIRS, INFECTION),
        (PROBABLE_SIRS, PROBABLE_SHOCK),
        (SIRS, SHOCK),
    ]
)
"""By `presentation`, without and with infection."""

_LOW_PRESSURE = {"sbp": 90, "map": 70}
_LASTING_HOURS = (2, 6)


def state_names(infection_rule: str) -> tuple[str, ...]:
    """Only a positive blood culture earns the paper's word, bacteremia."""
    if infection_rule != "cultures":
        return STATES
    return tuple(name.replace("Infection", "Bacteremia") for name in STATES)


@cached_on_cohort
def presentation(hourly: Hourly) -> np.ndarray:
    """0 without SIRS, 1 with too few vitals to tell, 2 with SIRS; 3 more in lasting hypotension."""
    met = np.nan_to_num(sirs(hourly))
    unmeasured = sum(
        np.all([np.isnan(hourly.last(name)) for name in either], axis=0) * 1
        for either in SIRS_CRITERIA
    )
    level = np.where(met >= 2, 2, met + unmeasured >= 2)
    return (level + 3 * _lasting_hypotension(hourly)).astype("int8")


def unwell(hourly: Hourly) -> np.ndarray:
    """SIRS that is met or not ruled out, lasting hypotension, a critical value or life support."""
    return (presentation(hourly) > 0) | endangered(hourly)


def low_pressure(hourly: Hourly) -> np.ndarray:
    """A vasopressor, or a low pressure at the latest reading, however brief."""
    low = [hourly.last(name) < limit for name, limit in _LOW_PRESSURE.items()]
    return np.any([on_vasopressor(hourly), *low], axis=0)


def _lasting_hypotension(hourly: Hourly) -> np.ndarray:
    """A vasopressor, or two or more readings in a window that are all low."""
    lasting = on_vasopressor(hourly)
    for name, limit in _LOW_PRESSURE.items():
        for hours in _LASTING_HOURS:
            low = hourly.highest(name, hours) < limit
            lasting = lasting | (low & (hourly.count(name, hours) >= 2))
    return lasting

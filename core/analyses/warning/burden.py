"""From a risk to a warning, and from the burden that a ward will bear to its threshold."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...features.case_mix import FEWEST_PATIENTS
from ...scores.spells import hours_since, onsets
from .settings import EPISODE_HOURS

_STANDS_ABOVE = 0.55
"""A warning stands until the risk is under this share of the threshold, or it would flicker."""
_MOST_HOURS = {0.2: 0.25, 0.4: 0.5}
"""By burden, the share of hours that may be marked. A bed that is always marked has few episodes,
and tells nobody anything."""
_LEVELS = 70


def warned(risk: np.ndarray, threshold: float, hour: np.ndarray) -> np.ndarray:
    """The rows in which a warning stands. An hour without a risk ends one."""
    fallen = ~(risk >= threshold * _STANDS_ABOVE)
    return hours_since(risk >= threshold, hour) < hours_since(fallen, hour)


def episodes(marked: np.ndarray, hour: np.ndarray) -> np.ndarray:
    """The first row of each episode."""
    return onsets(marked, hour, EPISODE_HOURS)


def trial_thresholds(risk: np.ndarray, hour: np.ndarray) -> list[float]:
    """From one that nobody reaches, down to the last that marks at most half of all hours."""
    most = max(_MOST_HOURS.values())
    shares = np.geomspace(1e-3, most, _LEVELS)
    # Three digits, so that a threshold is no patient's own risk.
    levels = {float(f"{level:.3g}") for level in np.nanquantile(risk, 1 - shares)}
    falling = sorted(levels | {1.0}, reverse=True)
    return [level for level in falling if warned(risk, level, hour).mean() <= most]


@dataclass(frozen=True, eq=False)
class Thresholds:
    """Falling thresholds, and the burden of each on patients kept out of fitting."""

    levels: np.ndarray
    burdens: np.ndarray
    hours_marked: np.ndarray

    def __post_init__(self) -> None:
        alike = self.levels.shape == self.burdens.shape == self.hours_marked.shape
        if not (alike and len(self.levels) and (np.diff(self.levels) < 0).all()):
            raise ValueError("the thresholds do not fall, or lack their burdens")

    @classmethod
    def of(
        cls, risk: np.ndarray, hour: np.ndarray, patients: np.ndarray, bed_days: float
    ) -> Thresholds:
        """Less any that only a few patients reach, which would tell of them."""
        peaks = np.sort(pd.Series(risk).groupby(patients).max().dropna())
        levels = np.array(trial_thresholds(risk, hour))
        levels = levels[(levels == 1) | (levels <= peaks[-FEWEST_PATIENTS:][0])]
        each = (warned(risk, level, hour) for level in levels)
        counts, shares = np.array([(episodes(one, hour).sum(), one.mean()) for one in each]).T
        # Episodes merge as a threshold falls, which must not pass for a lighter burden.
        return cls(levels, np.maximum.accumulate(counts) / bed_days, shares)

    def at(self, burden: float) -> float:
        """The lowest that keeps within the burden."""
        most_hours = np.interp(burden, list(_MOST_HOURS), list(_MOST_HOURS.values()))
        by_hours = np.interp(most_hours, self.hours_marked, self.levels)
        return float(max(np.interp(burden, self.burdens, self.levels), by_hours))

    def burden_of(self, level: float) -> float:
        return float(np.interp(level, self.levels[::-1], self.burdens[::-1]))

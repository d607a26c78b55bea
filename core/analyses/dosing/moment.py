"""One hour of one stay, under any doses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...records import Cohort
from ...scores.hourly import as_known
from .explorer import Explorer, Surface, possible
from .grid import FLUID, LEVELS, VASOPRESSOR, Doses
from .model import Model
from .steps import OUTCOMES, Starts, starts


@dataclass(frozen=True, eq=False)
class Moment:
    """What the explorer predicts from one hour: its `surface`, and any doses off the grid."""

    explorer: Explorer
    start: Starts
    surface: Surface

    @classmethod
    def of(cls, model: Model, stay: Cohort, hour: int) -> Moment | None:
        """Predict all 10,000 pairs of doses for one stay, from what was known at `hour`.

        Parameters
        ----------
        model
            From `fit`.
        stay
            A cohort of one stay.
        hour
            Since admission or the anchor.

        Returns
        -------
        None when the explorer has nothing to say of that hour, or must not reassure.
        """
        start = starts(as_known(stay))[hour : hour + 1]
        if model.explorer is None or not start.explorable.any() or start.critical.any():
            return None
        return cls(model.explorer, start, model.explorer.surface(start, model.settings))

    def under(self, fluid: np.ndarray, vasopressor: np.ndarray) -> pd.DataFrame:
        """For each pair of doses: its support, and each outcome with its prediction interval
        (`_low`, `_high`) and the range of the five perceptrons (`_least`, `_most`)."""
        members = self.explorer.members(self.start, np.zeros(len(fluid), int), fluid, vasopressor)
        mean = possible(members.mean(axis=0))
        low, high = self.explorer.bounds(self.start, mean)
        least, most = possible(members.min(axis=0)), possible(members.max(axis=0))
        parts = {"": mean, "_low": low, "_high": high, "_least": least, "_most": most}
        levels = np.array([FLUID.nearest_level(fluid), VASOPRESSOR.nearest_level(vasopressor)])
        inside = (levels < LEVELS).all(axis=0)
        received = self.surface.received[tuple(levels * inside)] * inside
        return pd.DataFrame(
            {
                "fluid": fluid,
                "vasopressor": vasopressor,
                "received": received,
                "supported": received >= self.surface.needed,
                **{
                    outcome + suffix: values[:, at]
                    for at, outcome in enumerate(OUTCOMES)
                    for suffix, values in parts.items()
                },
            }
        )

    def compared(self, doses: dict[str, Doses]) -> pd.DataFrame:
        """`under`, with a row for each named pair."""
        return self.under(*np.array(list(doses.values()), float).T).set_axis(list(doses))

    def slices(self, through: Doses) -> dict[str, pd.DataFrame]:
        """Each dose across its hundred levels, with the other held."""
        return {
            "fluid": self.under(FLUID.levels, np.full(LEVELS, through[1])),
            "vasopressor": self.under(np.full(LEVELS, through[0]), VASOPRESSOR.levels),
        }

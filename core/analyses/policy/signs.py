"""What could be seen of a patient at an hour."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...scores.covering import cover_argmax
from ...scores.hourly import Hourly
from .infection import INFECTION_HOURS, cultured_within, positive_cultures, positive_within
from .regimens import NONE, Regimens
from .states import presentation, state_names

VITAL_EDGES = {
    "temperature": (36, 37, 38.01, 39),
    "resp_rate": (12, 16, 20.01, 28),
    "wbc": (4, 8, 12.01, 18),
    "map": (60, 70, 80, 95),
    "sbp": (90, 105, 120, 140),
}
"""Five bins each. Some edges are those of SIRS and shock, so that a bin lies on one side."""
BINS = 5
UNMEASURED = BINS
PROVEN = 4
"""The highest `workup`. Below it, 2 stands for a culture and 1 for an antibiotic."""
_AWAITED_HOURS = 72


@dataclass(frozen=True)
class Framing:
    """How records are cut into states and actions. A model keeps it for every later stay."""

    regimens: Regimens
    infection_rule: str
    step_hours: int

    @property
    def state_names(self) -> tuple[str, ...]:
        return state_names(self.infection_rule)

    def action_names(self, actions: np.ndarray) -> np.ndarray:
        """Empty for a negative number, which stands for no action at all."""
        return np.where(actions < 0, "", np.array(self.regimens.names)[actions])


def review_rows(hourly: Hourly, framing: Framing) -> np.ndarray:
    return np.flatnonzero(hourly.hour % framing.step_hours == 0)


def signs_at(hourly: Hourly, rows: np.ndarray, framing: Framing) -> pd.DataFrame:
    """`stay`, `hour`, each vital's bin, and what was known of infection and treatment."""
    previous = framing.regimens.before(hourly, framing.step_hours)[rows]
    cultured = cultured_within(hourly, INFECTION_HOURS)[rows]
    proven = positive_within(hourly, framing.infection_rule, INFECTION_HOURS)[rows]
    awaited = cultured_within(hourly, _AWAITED_HOURS)[rows]
    treated = previous != NONE
    columns = {
        "stay": hourly.stay[rows],
        "hour": hourly.hour[rows],
        **{name: _bins(hourly.last(name)[rows], edges) for name, edges in VITAL_EDGES.items()},
        "newly_positive": _newly_positive(hourly, framing)[rows],
        "presentation": presentation(hourly)[rows],
        "workup": np.where(proven, PROVEN, 2 * cultured + treated),
        "suspected": proven | awaited | (cultured & treated),
        "previous": previous,
    }
    return pd.DataFrame(columns, copy=False)


def _bins(values: np.ndarray, edges: tuple[float, ...]) -> np.ndarray:
    return np.where(np.isnan(values), UNMEASURED, np.digitize(values, edges)).astype("int8")


def _newly_positive(hourly: Hourly, framing: Framing) -> np.ndarray:
    """A result is news once: counting it at every step would count one finding many times."""
    reported = np.zeros(len(hourly), bool)
    for found in positive_cultures(hourly, framing.infection_rule):
        reach = hourly.reach(found, found.seen + framing.step_hours - 1)
        reported |= cover_argmax(len(hourly), *reach) >= 0
    return reported

"""One stay's fluid balance, and why it cannot be right."""

from dataclasses import dataclass

import numpy as np

from ..concepts.variables import INTAKES, OUTPUTS
from ..scores.hourly import Hourly, cached_on_cohort
from ..scores.treatment import fluid_balance
from .record import in_whole_stay, runs

_DAY = 24
_CHARTED_WITHIN = 6  # hours after a session of dialysis
_MOST_IN_A_DAY, _MOST_IN_ALL = 15_000, 30_000


@dataclass(frozen=True)
class Balance:
    volume: float
    """In mL; NaN without both intake and output."""
    doubt: str


def balance_at(hourly: Hourly, hour: int, hours: int | None = None) -> Balance:
    """Over the last `hours`, or since admission."""
    hourly, hour = in_whole_stay(hourly, hour)
    volume = float(volumes(hourly, hours)[hour])
    first = 0 if hours is None else max(hour - hours + 1, 0)
    whole_days = slice(max(_DAY, first + _DAY - 1), hour + 1)
    doubts = {
        "dialysis ran with no removal recorded": _unrecorded_removal(hourly, first, hour),
        "a day has no intake recorded": _silent(hourly, INTAKES)[whole_days].any(),
        "a day has no output recorded": _silent(hourly, OUTPUTS)[whole_days].any(),
        "so large a sum suggests missing or mistyped volumes": abs(volume)
        > (_MOST_IN_ALL if hours is None else _MOST_IN_A_DAY),
    }
    return Balance(volume, next((doubt for doubt, holds in doubts.items() if holds), ""))


volumes = cached_on_cohort(fluid_balance)


@cached_on_cohort
def _silent(hourly: Hourly, names: tuple[str, ...]) -> np.ndarray:
    return np.sum([hourly.count(name, _DAY) for name in names], axis=0) == 0


def _unrecorded_removal(hourly: Hourly, first: int, hour: int) -> bool:
    dialysed, charted = _dialysis(hourly)
    sessions = runs(hourly.hour[: hour + 1], dialysed[: hour + 1])
    return any(
        not charted[int(start) + 1 : min(int(end) + _CHARTED_WITHIN, hour) + 1].any()
        for start, end, _ in sessions
        if end >= first
    )


@cached_on_cohort
def _dialysis(hourly: Hourly) -> tuple[np.ndarray, np.ndarray]:
    return hourly.was("dialysis", "yes"), hourly.count("fluid_removed", 1) > 0

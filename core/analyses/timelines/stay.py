"""One stay's timeline: both ribbons, every parameter's level, and the shifts with what moved."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...records import Cohort
from ...scores.critical import DEFAULT_LIMITS, Limits
from ...scores.hourly import Hourly, as_known, cached_on_cohort
from .kinds import NO_CLUSTER
from .model import Model
from .prediction import Ribbon, ribbons
from .shifts import find_shifts

_SIZE_OF_ABSENCE = 0.15
"""A value that comes or goes ranks with a move of this share of its range."""


@dataclass(frozen=True)
class Move:
    """A parameter whose level changed towards the new cluster's. NaN is absent."""

    name: str
    before: float
    after: float


@dataclass(frozen=True)
class Shift:
    hour: int
    confirmed: int
    """The first hour at which it could be known to have lasted."""
    left: int
    entered: int
    moves: tuple[Move, ...]
    """The largest first."""


@dataclass(frozen=True, eq=False)
class Timeline:
    """Row numbers are hours."""

    model: Model
    hourly: Hourly
    monitoring: Ribbon
    therapy: Ribbon | None
    shifts: tuple[Shift, ...]

    @property
    def stay_id(self) -> str:
        return str(self.hourly.cohort.stays.stay_id[0])

    @property
    def ribbons(self) -> list[Ribbon]:
        return [self.monitoring, self.therapy] if self.therapy else [self.monitoring]

    def latest_shift(self, hour: int) -> Shift | None:
        """As known at that hour."""
        return next((shift for shift in reversed(self.shifts) if shift.confirmed <= hour), None)

    def last_measured_hour(self) -> int:
        measured = np.flatnonzero(self.monitoring.clusters != NO_CLUSTER)
        return int(measured[-1]) if len(measured) else len(self.hourly) - 1


def timeline(model: Model, stay: Cohort, limits: Limits = DEFAULT_LIMITS) -> Timeline:
    """Follow one stay through a model's clusters, hour by hour.

    Parameters
    ----------
    model
        From `fit`.
    stay
        A cohort of one stay. The result is cached with it.
    limits
        What counts as a critical value, where a ward has its own.

    Returns
    -------
    Both ribbons and the lasting shifts. Each hour rests on what was known by then.
    """
    return _timeline(as_known(stay), model, limits)


@cached_on_cohort
def _timeline(hourly: Hourly, model: Model, limits: Limits) -> Timeline:
    monitoring, therapy = ribbons(model, hourly)
    monitoring = replace(monitoring, limits=limits)
    found = find_shifts(hourly.stay, monitoring.clusters, model.settings.lasting_hours)
    hours = np.column_stack([found.before, found.began, found.confirmed]).tolist()
    shifts = tuple(_shift(model, monitoring, *at) for at in hours)
    return Timeline(model, hourly, monitoring, therapy, shifts)


def _shift(model: Model, ribbon: Ribbon, before: int, began: int, confirmed: int) -> Shift:
    left, entered = int(ribbon.clusters[before]), int(ribbon.clusters[began])
    old, new = model.monitoring.modes[[left - 1, entered - 1]]
    was, now = ribbon.levels[[before, began]].astype(int)
    pull = ((now == new) * 1 - (now == old)) - ((was == new) * 1 - (was == old))
    sets = model.monitoring.sets
    names = [name for name, towards in zip(sets, pull, strict=True) if towards > 0]
    moves = [Move(name, *ribbon.values[name][[before, began]].tolist()) for name in names]

    def size(move: Move) -> float:
        share = abs(move.after - move.before) / (sets[move.name].high - sets[move.name].low)
        return float(np.nan_to_num(share, nan=_SIZE_OF_ABSENCE))

    return Shift(began, confirmed, left, entered, tuple(sorted(moves, key=size, reverse=True)))

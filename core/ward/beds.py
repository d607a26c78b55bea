"""What a ward screen says about each bed, read from a batch of stays at once."""

from __future__ import annotations

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..analyses import livemap, warning
from ..bedside.record import stay_day
from ..concepts.variables import of_kind
from ..features.catalogue import FEATURES
from ..records import Cohort
from ..scores.ages import old_after
from ..scores.consciousness import unrousable
from ..scores.critical import DEFAULT_LIMITS, CriticalValue, Limits, critical_at
from ..scores.hourly import Hourly, as_known
from ..scores.readings import HOUR
from ..scores.sepsis3 import sepsis_flags
from ..scores.sofa import ORGANS, sofa
from .acknowledgements import Acknowledgement
from .attention import Attention, read_attention
from .care import Care, read_care
from .persons import Holder
from .trend import TREND_HOURS, sofa_changes

MONITOR_VITALS = ("map", "heart_rate", "spo2")
SHOWN_VALUES = (*MONITOR_VITALS, "temperature", "lactate", "urine_6h")
MAP_COLUMNS = (
    "hour",
    "distance",
    "angle",
    "healthy_edge",
    "driver",
    "driver_organ",
    "measured",
    "features",
    "unused",
    "threatened",
)
_SOURCES = {
    "respiration": ("pao2",),
    "coagulation": ("platelets",),
    "liver": ("bilirubin",),
    "cardiovascular": ("map",),
    "cns": ("gcs", "gcs_motor"),
    "renal": ("creatinine", "urine"),
    "gcs": ("gcs", "gcs_motor"),
    "urine_6h": ("urine",),
}
"""The measurements behind what a tile shows, where that is not itself one."""
_MEASUREMENTS = of_kind("measurement")


@dataclass(frozen=True, eq=False)
class TileModels:
    """Either is None while it is absent."""

    live_map: livemap.Model | None = None
    warning: warning.Model | None = None


@dataclass(frozen=True, eq=False)
class Bed:
    """Numbers are NaN where nothing is known. Times are seconds on the stay's own clock."""

    stay_id: str
    now: int
    hour: int = 0
    day: int = 1
    measured_at: int | None = None
    sofa: float = math.nan
    sofa_at_least: bool = False
    sofa_change: float = math.nan
    organs: Mapping[str, float] = field(default_factory=lambda: dict.fromkeys(ORGANS, math.nan))
    sepsis: str | None = None
    """Either "sepsis" or "shock", once the criteria of Sepsis-3 have been met."""
    values: Mapping[str, float] = field(default_factory=dict)
    """The latest of each of `SHOWN_VALUES`, or the critical one of two at the same moment."""
    critical: tuple[CriticalValue, ...] = ()
    """The most urgent first."""
    unrousable: bool = False
    times: Mapping[str, float] = field(default_factory=dict)
    """When each of the measurements behind the tile was last made."""
    care: Care = field(default_factory=Care)
    attention: Attention = field(default_factory=Attention)
    trail: Mapping[str, list[Any]] | None = None
    """The live map's last rows, by column; None when no live map serves the ward."""
    failed: bool = False
    # What follows is added by whoever knows the ward.
    key: str = ""
    """Stands for the stay on a screen that must not name it."""
    label: str | None = None
    holder: Holder | None = None
    """Set for a fed stay. It is no name: those are given out by `server.data.persons` alone."""
    shared: bool = False
    """Another stay lies in the same bed."""
    dated_ahead: bool = False
    """Some of its rows are dated later than now, and wait for their time."""
    unread: tuple[str, ...] = ()
    """The variables whose latest result the feed rejected."""
    flagged: tuple[str, ...] = ()
    """The sender's names for the results that it calls critical, and that were not read."""
    alarming: tuple[str, ...] = ()
    """The variables with no critical limit here whose latest result the sender calls critical."""
    gap: bool = False
    """It came within the last day from a location whose rows are not stored."""
    present: float = 0
    old_minutes: float = math.inf
    acknowledged: Acknowledgement | None = None

    def aged(self, present: float, old_minutes: float) -> Bed:
        return replace(self, present=present, old_minutes=old_minutes)

    @property
    def age_seconds(self) -> float | None:
        """Of the newest measurement."""
        return None if self.measured_at is None else max(self.present - self.measured_at, 0)

    @property
    def old(self) -> bool:
        age = self.age_seconds
        return self.present > self.now if age is None else age > self.old_minutes * 60

    def overdue(self, *shown: str) -> float | None:
        """The age in seconds of these values or organs, if even their newest measurement is old."""
        names = [name for one in shown for name in _SOURCES.get(one, (one,)) if name in self.times]
        ages = {name: self.present - self.times[name] for name in names}
        hours = self.old_minutes / 60
        fresh = any(age <= old_after(name, hours) * HOUR for name, age in ages.items())
        return None if fresh else min(ages.values(), default=None)

    @property
    def marks(self) -> Mapping[str, float]:
        return self.attention.marks

    @property
    def is_critical(self) -> bool:
        return bool(self.critical or self.unrousable)

    @property
    def is_on_map(self) -> bool:
        return not math.isnan(self.on_map("distance"))

    def on_map(self, column: str) -> Any:
        return self.trail[column][-1] if self.trail else math.nan


def read_beds(
    cohort: Cohort,
    models: TileModels,
    limits: Limits = DEFAULT_LIMITS,
    recorded: Collection[str] | None = None,
) -> list[Bed]:
    """Each stay at its last hour, from what was known then. `recorded` is as for `checks`."""
    hourly, live_map = as_known(cohort), models.live_map
    placed = None if live_map is None else livemap.place(live_map, cohort, limits=limits)
    last = hourly.last_rows
    scores = sofa(hourly).take(last).to_dict("records")
    flags = sepsis_flags(hourly).take(last).to_dict("records")
    values = {name: FEATURES[name].values(hourly)[last].tolist() for name in SHOWN_VALUES}
    measured_at, care, change = _last_measured(cohort), read_care(hourly), sofa_changes(hourly)
    critical = [tuple(critical_at(hourly, row, limits)) for row in last]
    attention = list(read_attention(hourly, critical, models.warning, limits, recorded))
    times = _times(hourly, {one.variable for found in critical for one in found})
    unroused = unrousable(hourly)[last].tolist()
    trails = [None] * len(cohort) if placed is None else _trails(hourly, placed)
    return [
        Bed(
            stay_id,
            now=int(hourly.now[row]),
            hour=int(hourly.hour[row]),
            day=stay_day(hourly, row),
            measured_at=measured_at.get(at),
            sofa=scores[at]["sofa"],
            sofa_at_least=scores[at]["sofa_at_least"],
            sofa_change=float(change[at]),
            organs={organ: scores[at][f"sofa_{organ}"] for organ in ORGANS},
            sepsis=_sepsis(flags[at]),
            values={name: column[at] for name, column in values.items()}
            | {one.variable: one.value for one in critical[at] if one.variable in values},
            critical=critical[at],
            unrousable=unroused[at],
            times=times[at],
            care=care[at],
            attention=attention[at],
            trail=trails[at],
        )
        for at, (stay_id, row) in enumerate(zip(cohort.stays.stay_id, last, strict=True))
    ]


def _sepsis(flags: Mapping[Any, Any]) -> str | None:
    return "shock" if flags["septic_shock"] == 1 else "sepsis" if flags["sepsis3"] == 1 else None


def _last_measured(cohort: Cohort) -> dict[int, int]:
    """A drug order or a transfer does not make a bed's data fresh."""
    events = cohort.events
    rows = np.flatnonzero(events.variable.isin(_MEASUREMENTS))
    stay = events.stay_id.array.codes[rows]
    last = np.diff(stay, append=-1) != 0
    seconds = events.time.to_numpy().view("int64")[rows[last]]
    return dict(zip(stay[last].tolist(), seconds.tolist(), strict=True))


def _times(hourly: Hourly, critical: set[str]) -> list[dict[str, float]]:
    shown = (*SHOWN_VALUES, *ORGANS, *critical)
    names, last = {name for one in shown for name in _SOURCES.get(one, (one,))}, hourly.last_rows
    times = {name: (hourly.now - hourly.age(name) * HOUR)[last].tolist() for name in names}
    return [
        {name: when[at] for name, when in times.items() if not math.isnan(when[at])}
        for at in range(len(last))
    ]


def _trails(hourly: Hourly, placed: pd.DataFrame) -> list[Any]:
    columns = {name: placed[name].to_numpy() for name in MAP_COLUMNS}
    starts = np.maximum(hourly.first_rows, hourly.last_rows - TREND_HOURS)
    return [
        {name: values[start : last + 1].tolist() for name, values in columns.items()}
        for start, last in zip(starts, hourly.last_rows, strict=True)
    ]

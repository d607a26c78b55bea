"""What a ward screen says about each bed, read from a batch of stays at once."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..analyses import livemap
from ..concepts.variables import VARIABLES, of_kind
from ..records import Cohort
from ..scores.antibiotics import antibiotic_days, resistant_to_all
from ..scores.consciousness import unrousable
from ..scores.critical import DEFAULT_LIMITS, CriticalValue, Limits, critical_at
from ..scores.hourly import Hourly, as_known
from ..scores.readings import HOUR
from ..scores.sepsis3 import sepsis_flags
from ..scores.sofa import ORGANS, sofa
from ..scores.treatment import comfort_care, norepinephrine_equivalent, on_vasopressor
from .acknowledgements import Acknowledgement
from .deterioration import TREND_HOURS, Trend, trends
from .outlook import Outlook

SHOWN_VITALS = ("heart_rate", "map", "spo2")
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
}
"""The measurements behind what a tile shows, where that is not itself one."""
_MEASUREMENTS = of_kind("measurement")


@dataclass(frozen=True)
class Care:
    ventilation: str | None = None
    vasopressor: float | None = None
    """As norepinephrine, in mcg/kg/min; NaN when one runs at an unknown dose."""
    dialysis: bool = False
    ecmo: bool = False
    pump: bool = False
    antibiotics: Mapping[str, int] = field(default_factory=dict)
    """The day of each running course."""
    resistant: bool = False
    comfort: bool = False


@dataclass(frozen=True, eq=False)
class Bed:
    """Numbers are NaN where nothing is known. Times are seconds on the stay's own clock."""

    stay_id: str
    now: int
    hour: int = 0
    measured_at: int | None = None
    sofa: float = math.nan
    sofa_at_least: bool = False
    organs: Mapping[str, float] = field(default_factory=lambda: dict.fromkeys(ORGANS, math.nan))
    sepsis: str | None = None
    """Either "sepsis" or "shock", once the criteria of Sepsis-3 have been met."""
    vitals: Mapping[str, float] = field(default_factory=dict)
    critical: tuple[CriticalValue, ...] = ()
    """The most urgent first."""
    unrousable: bool = False
    times: Mapping[str, float] = field(default_factory=dict)
    """When each of the measurements behind the tile was last made."""
    care: Care = Care()
    trend: Trend = field(default_factory=Trend)
    trail: Mapping[str, list[Any]] | None = None
    """The live map's last rows, by column; None when no live map serves the ward."""
    failed: bool = False
    # What follows is added by whoever knows the ward.
    key: str = ""
    """Stands for the stay on a screen that must not name it."""
    label: str | None = None
    shared: bool = False
    """Another stay lies in the same bed."""
    dated_ahead: bool = False
    """Some of its rows are dated later than now, and wait for their time."""
    unread: tuple[str, ...] = ()
    """The variables whose latest result the feed rejected."""
    present: float = 0
    old_minutes: float = math.inf
    outlook: Outlook = field(default_factory=Outlook)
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
        """The age in seconds of these values or organs, if even their newest measurement is old.

        A vital is old after `old_minutes`, and a value that holds longer is given that much longer.
        """
        names = [name for one in shown for name in _SOURCES.get(one, (one,)) if name in self.times]
        ages = {name: self.present - self.times[name] for name in names}
        a_held_hour = self.old_minutes * 60 / VARIABLES["map"].holds
        fresh = any(age <= a_held_hour * VARIABLES[name].holds for name, age in ages.items())
        return None if fresh else min(ages.values(), default=None)

    def on_map(self, column: str) -> Any:
        return self.trail[column][-1] if self.trail else math.nan


def read_beds(
    cohort: Cohort, live_map: livemap.Model | None, limits: Limits = DEFAULT_LIMITS
) -> list[Bed]:
    """Each stay at its last hour, from what was known then."""
    hourly = as_known(cohort)
    placed = None if live_map is None else livemap.place(live_map, cohort, limits=limits)
    last = hourly.last_rows
    scores = sofa(hourly).take(last).to_dict("records")
    flags = sepsis_flags(hourly).take(last).to_dict("records")
    vitals = {name: hourly.last(name)[last].tolist() for name in SHOWN_VITALS}
    measured_at, care, trend = _last_measured(cohort), _care(hourly), trends(hourly, placed)
    critical = [tuple(critical_at(hourly, row, limits)) for row in last]
    times = _times(hourly, {one.variable for found in critical for one in found})
    unroused = unrousable(hourly)[last].tolist()
    trails = [None] * len(cohort) if placed is None else _trails(hourly, placed)
    return [
        Bed(
            stay_id,
            now=int(hourly.now[row]),
            hour=int(hourly.hour[row]),
            measured_at=measured_at.get(at),
            sofa=scores[at]["sofa"],
            sofa_at_least=scores[at]["sofa_at_least"],
            organs={organ: scores[at][f"sofa_{organ}"] for organ in ORGANS},
            sepsis=_sepsis(flags[at]),
            vitals={name: values[at] for name, values in vitals.items()},
            critical=critical[at],
            unrousable=unroused[at],
            times=times[at],
            care=care[at],
            trend=trend[at],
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
    shown = (*SHOWN_VITALS, *ORGANS, *critical)
    names, last = {name for one in shown for name in _SOURCES.get(one, (one,))}, hourly.last_rows
    times = {name: (hourly.now - hourly.age(name) * HOUR)[last].tolist() for name in names}
    return [
        {name: when[at] for name, when in times.items() if not math.isnan(when[at])}
        for at in range(len(last))
    ]


def _care(hourly: Hourly) -> list[Care]:
    ventilation, dose = hourly.state("ventilation"), norepinephrine_equivalent(hourly)
    running = on_vasopressor(hourly) & (dose != 0)
    machines = ("dialysis", "ecmo", "mechanical_support")
    dialysis, ecmo, pump = (hourly.state(name) == "yes" for name in machines)
    days = {str(drug): day.to_numpy() for drug, day in antibiotic_days(hourly).items()}
    resistant, comfort = resistant_to_all(hourly), comfort_care(hourly)
    return [
        Care(
            None if pd.isna(ventilation[row]) else str(ventilation[row]),
            float(dose[row]) if running[row] else None,
            bool(dialysis[row]),
            bool(ecmo[row]),
            bool(pump[row]),
            {drug: int(day[row]) for drug, day in days.items() if day[row]},
            bool(resistant[row]),
            bool(comfort[row]),
        )
        for row in hourly.last_rows
    ]


def _trails(hourly: Hourly, placed: pd.DataFrame) -> list[Any]:
    columns = {name: placed[name].to_numpy() for name in MAP_COLUMNS}
    starts = np.maximum(hourly.first_rows, hourly.last_rows - TREND_HOURS)
    return [
        {name: values[start : last + 1].tolist() for name, values in columns.items()}
        for start, last in zip(starts, hourly.last_rows, strict=True)
    ]

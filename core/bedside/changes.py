"""What changed in the 24 h up to one hour of one stay."""

from dataclasses import dataclass, replace

import numpy as np

from ..concepts.variables import VARIABLES
from ..scores.critical import Limits, critical_at, critical_sides, sides_of
from ..scores.hourly import Hourly, cached_on_cohort
from ..scores.sofa import ORGANS, sofa
from ..scores.treatment import on_vasopressor
from .antibiotics import courses, late_or_stopped, ordered_only, running
from .rates import VASOACTIVE, rate_at
from .record import DAY, Reading, hours_at, in_whole_stay, latest, moment, of_last_day

SUPPORTS = ("sedated", "dialysis", "ecmo", "mechanical_support")
LIMITS = ("treatment_limit", "comfort_care")
_NOTABLE = {
    "creatinine": (0.3, 0.15),
    "ph": (0.08, 0),
    "hemoglobin": (1.5, 0),
    "platelets": (15, 0.25),
    "potassium": (0.8, 0),
    "sodium": (6, 0),
    "bilirubin": (0.5, 0.25),
    "inr": (0.4, 0.2),
    "wbc": (1, 0.3),
    "crp": (30, 0.3),
}
"""A move is named when it reaches both this size, in standard units, and this share.

They are model-labelled, but for the 0.3 mg/dL of creatinine, which is KDIGO's.
"""


@dataclass(frozen=True)
class Switch:
    """The latest start or end of a treatment."""

    name: str
    """A variable, a state of `ventilation`, or an antibiotic."""
    began: bool
    hour: float
    """For a support, the hour by whose end it had happened."""
    again: bool = False


@dataclass(frozen=True)
class Spell:
    """The worst of a variable's critical values on one side of its range."""

    variable: str
    value: float
    comparator: int
    hour: float
    readings: int = 1


@dataclass(frozen=True)
class Move:
    before: Reading
    now: Reading

    @property
    def worse(self) -> bool:
        """Farther from the usual range."""
        return _beyond(self.now) > _beyond(self.before)


def organ_changes(hourly: Hourly, hour: int) -> dict[str, tuple[float, float]]:
    """Each score 24 h ago and now, if assessed at both times: a first test is no deterioration."""
    hourly, hour = in_whole_stay(hourly, hour)
    if hour < DAY:
        return {}
    scores = sofa(hourly)
    pairs = {organ: scores[f"sofa_{organ}"].to_numpy()[[hour - DAY, hour]] for organ in ORGANS}
    return {organ: (two[0], two[1]) for organ, two in pairs.items() if not np.isnan(two).any()}


def support_switches(hourly: Hourly, hour: int) -> list[Switch]:
    """What a patient arrived with counts as begun at the hour of admission."""
    whole, row = in_whole_stay(hourly, hour)
    return [replace(one, hour=one.hour + hour - row) for one in _support_switches(whole, row)]


def _support_switches(hourly: Hourly, hour: int) -> list[Switch]:
    found, first = [], max(hour - DAY, 0)
    for name, given in _supports(hourly).items():
        on = given[first : hour + 1]
        if name in VASOACTIVE and on[-1] and not rate_at(hourly, name, hour):
            found.append(Switch(name, False, hour))  # within this very hour
        elif len(turns := np.flatnonzero(np.diff(on, prepend=on[0] and hour >= DAY))):
            at, began = int(turns[-1]), bool(on[-1])
            ran_into = not began and name in VASOACTIVE  # a drug's last hour is the one it ended in
            found.append(Switch(name, began, first + at - ran_into, began and bool(on[:at].any())))
    return sorted(found, key=lambda one: (not one.began, -one.hour))


def antibiotic_switches(hourly: Hourly, hour: int) -> list[Switch]:
    """A course ends when its last dose or order no longer counts, which is after it was stopped."""
    now, given = moment(hourly, hour), {one.drug for one in running(hourly, hour)}
    found, awaited = {}, {*late_or_stopped(hourly, hour), *ordered_only(hourly, hour)}
    for course in courses(hourly):
        if course.local_route or course.start > now or course.drug in awaited:
            continue
        if course.drug not in given and course.end > now - DAY:
            found[course.drug] = Switch(course.drug, False, course.end)
        elif course.drug in given and course.began > now - DAY:
            found[course.drug] = Switch(course.drug, True, course.began)
    return list(found.values())


def critical_spells(hourly: Hourly, hour: int, limits: Limits) -> list[Spell]:
    """Those that the present critical values do not tell of, the most urgent variable first."""
    present = {(one.variable, one.value) for one in critical_at(hourly, hour, limits)}
    found = []
    for limit in limits:
        name = limit.variable
        if name == "gcs":
            found += _coma(hourly, hour, limits)
            continue
        readings = of_last_day(hourly, name, hour)
        sides = sides_of(readings.for_banding, limit)
        for side in np.unique(sides[sides != 0]):
            bad = readings[sides == side]
            at = len(bad) - 1 - np.argmax(side * bad.value[::-1])
            taken = float(hours_at(hourly, bad.time[at]))
            found.append(Spell(name, bad.value[at], int(bad.comparator[at]), taken, len(bad)))
    return [one for one in found if (one.variable, one.value) not in present]


def result_moves(hourly: Hourly, hour: int) -> list[Move]:
    """Each new result against the last from before these 24 h, or else the first within them."""
    found = []
    for name, (size, share) in _NOTABLE.items():
        new, now = of_last_day(hourly, name, hour), latest(hourly, name, hour)
        if now is None or not len(new):
            continue
        before = latest(hourly, name, hour, older=DAY)
        if before is None or before.age - now.age > VARIABLES[name].holds:
            before = latest(hourly, name, hour, older=(hourly.now[hour] - new.time[0]) / 3600)
        if before is None or not (_beyond(before) or _beyond(now)):
            continue
        if round(abs(now.value - before.value), 6) >= max(size, share * before.value):
            found.append(Move(before, now))
    return found


def _beyond(reading: Reading) -> float:
    low, high = VARIABLES[reading.variable].normal or (-np.inf, np.inf)
    return max(low - reading.value, reading.value - high, 0)


def _coma(hourly: Hourly, hour: int, limits: Limits) -> list[Spell]:
    """By the hours, since whether a GCS counts depends on the sedation at the time."""
    whole, last = in_whole_stay(hourly, hour)
    first = max(last - DAY + 1, 0)
    rows = first + np.flatnonzero(critical_sides(whole, limits).gcs.to_numpy()[first : last + 1])
    spells = [
        Spell("gcs", one.value, 0, row + hour - last)
        for row in rows.tolist()
        for one in critical_at(whole, row, limits)
        if one.variable == "gcs"
    ]
    return sorted(spells, key=lambda one: (one.value, -one.hour))[:1]


@cached_on_cohort
def _supports(hourly: Hourly) -> dict[str, np.ndarray]:
    held = hourly.cohort.variables
    breathing = hourly.state("ventilation")
    return {
        **{drug: on_vasopressor(hourly, (drug,)) for drug in VASOACTIVE if drug in held},
        **{way: np.asarray(breathing == way) for way in ("invasive", "noninvasive", "high_flow")},
        **{
            name: np.asarray(hourly.state(name) == "yes")
            for name in SUPPORTS + LIMITS
            if name in held
        },
    }

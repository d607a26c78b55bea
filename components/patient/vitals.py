"""The row of vital signs, urine and lactate: each now, and over 24 h."""

import math
from dataclasses import dataclass

import numpy as np

from core.bedside.record import DAY, hours_at, in_whole_stay, latest, of_last_day
from core.bedside.threats import threats
from core.bedside.urine import OLIGURIA, URINE_HOURS, hourly_urine, urine_at
from core.concepts.variables import VARIABLES

from ..numbers import MISSING, measurement, number, shown_decimals, shown_unit
from .bedside import Bedside
from .words import ago, digits, range_mark

VITALS = ("heart_rate", "map", "resp_rate", "spo2", "temperature")
_SHORT = {"resp_rate": "Breathing", "temperature": "Temp."}
_STEADY_LACTATE = 0.1  # mmol/L: the last digit of a result
_CLEARING = 0.1  # the share by which it should fall (Jones 2010)
_USUAL_URINE = 30, 150


@dataclass(frozen=True)
class Spark:
    """A small line, in a box 100 wide and 100 high."""

    path: str
    usual: tuple[int, int]
    """The top of the usual range, and its height."""


@dataclass(frozen=True)
class Vital:
    label: str
    value: str
    unit: str = ""
    age: str = ""
    note: str = ""
    tone: str = ""
    spark: Spark | None = None


def vitals(bedside: Bedside) -> list[Vital]:
    cells = [_vital(bedside, name) for name in (*VITALS, "lactate")]
    return [*cells[:-1], _urine(bedside), cells[-1]]


def _vital(bedside: Bedside, name: str) -> Vital:
    hourly, hour, si, present = bedside.hourly, bedside.hour, bedside.si, bedside.present
    variable, reading = VARIABLES[name], latest(hourly, name, hour)
    label, (unit, factor) = _SHORT.get(name, variable.label), shown_unit(name, si)
    if reading is None:
        return Vital(label, MISSING, note="not measured", tone="old")
    day, age = of_last_day(hourly, name, hour), present.age(reading)
    hours = hours_at(hourly, day.time) - bedside.look.moment
    spark = _spark(hours, day.value, variable.normal or (0, 1), variable.holds)
    # Of a cuff and a line that disagree, the critical one is shown.
    threat = next((t for t in threats(hourly, hour, bedside.limits) if t.variable == name), None)
    shown = threat or reading
    if age > variable.holds and not threat:
        last = measurement(name, reading.value, si, reading.comparator)
        return Vital(label, MISSING, "", ago(age), f"last {last}", "old", spark)
    note = ""
    if name == "lactate":
        note = _lactate_trend(bedside)
    elif len(day) > 1:
        ends = (
            number(end * factor, shown_decimals(name, si)) for end in np.sort(day.value)[[0, -1]]
        )
        note = f"24 h: {'–'.join(dict.fromkeys(ends))}"
    value = digits(name, shown.value, si, shown.comparator) + range_mark(name, shown.value)
    tone = "critical" if threat else "old" if present.finds_old(reading) else ""
    return Vital(label, value, unit, ago(age), note, tone, spark)


def _lactate_trend(bedside: Bedside) -> str:
    now, before = bedside.look.lactate, bedside.look.lactate_before
    if now is None or before is None:
        return "no earlier value"
    was = f"was {digits('lactate', before.value, bedside.si, before.comparator)}"
    was += f", {ago(bedside.present.age(before))}"
    if before.age - now.age > VARIABLES["lactate"].holds or now.comparator or before.comparator:
        return was
    change = round(now.value - before.value, 6)
    if abs(change) <= _STEADY_LACTATE:
        return f"steady; {was}"
    fall = "falling" if -change >= _CLEARING * before.value else "barely falling"
    return f"{'rising' if change > 0 else fall}; {was}"


def _urine(bedside: Bedside) -> Vital:
    hourly, hour, label = bedside.hourly, bedside.hour, f"Urine, {URINE_HOURS} h"
    urine, last = urine_at(hourly, hour), latest(hourly, "urine", hour)
    whole, row = in_whole_stay(hourly, hour)
    rates = hourly_urine(whole)[max(row - DAY, 0) : row + 1]
    spark = _spark(np.arange(1 - len(rates), 1.0), rates, _USUAL_URINE, 1)
    daily = [f"{number(urine.daily)} mL/day"] * (not math.isnan(urine.daily))
    if last is None:
        return Vital(label, MISSING, note="not charted", tone="old")
    if math.isnan(urine.rate):
        note = "; ".join([f"last {number(last.value)} mL", *daily])
        return Vital(label, MISSING, "", ago(bedside.present.age(last)), note, "old", spark)
    per_kg = [f"{number(urine.per_kg, 2)} mL/kg/h"] * (not math.isnan(urine.per_kg))
    low = urine.per_kg < OLIGURIA if per_kg else urine.rate < _USUAL_URINE[0]
    age = bedside.present.age(last)
    value, tone = number(urine.rate) + " ↓" * low, "old" * (age > URINE_HOURS)
    return Vital(label, value, "mL/h", ago(age), "; ".join(per_kg + daily), tone, spark)


def _spark(
    hours: np.ndarray, values: np.ndarray, usual: tuple[float, float], holds: float
) -> Spark | None:
    """`hours` run from -24 to 0. The usual range sets the least scale, so noise looks small."""
    hours, values = hours[~np.isnan(values)], values[~np.isnan(values)]
    if not len(values):
        return None
    low, high = min(values.min(), usual[0]), max(values.max(), usual[1])
    bottom, top, *ys = (
        np.interp([*usual, *values], [low, high], [94, 6]).round().astype(int).tolist()
    )
    xs, breaks = 98 + hours * 96 / DAY, np.diff(hours, prepend=-np.inf) > holds
    # Each line begins with a dash, so that a lone value shows.
    steps = (
        f"M{x - 2:.1f} {y}h2" if new else f"L{x:.1f} {y}"
        for x, y, new in zip(xs, ys, breaks, strict=True)
    )
    return Spark("".join(steps), (top, bottom - top))

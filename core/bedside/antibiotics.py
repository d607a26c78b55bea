"""One stay's antibiotic courses. The chart's bars and the box above it both read these."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ..scores.antibiotic_courses import Cover, cover_by_drug
from ..scores.antibiotic_readings import antibiotic_readings, reaches_blood, systemic_rows
from ..scores.antibiotics import DOSE_MAY_BE_LATE, antibiotic_days
from ..scores.hourly import Hourly, cached_on_cohort
from ..scores.readings import HOUR, NEVER, Readings
from .record import hours_at, moment

Basis = Literal["dose", "infusion", "order", "period"]
"""A period has an end but is not named an order, and so may be either."""


@dataclass(frozen=True)
class Course:
    """An unbroken stretch of one drug, in hours."""

    drug: str
    local_route: str
    """Empty for a systemic course; else the route that keeps it from the blood."""
    began: float
    """Before `start` when the course had a short break."""
    start: float
    end: float


@dataclass(frozen=True)
class Running:
    drug: str
    local_route: str
    day: int
    basis: Basis
    dose_age: float
    """Hours since the last dose, or NaN."""
    by_levels: bool
    """That dose is over a day old, and a level has been measured since."""


@cached_on_cohort
def courses(hourly: Hourly) -> list[Course]:
    """The systemic ones first, each kind in the order of their starts."""
    found = [
        course
        for route, rows in _rows_by_route(hourly).items()
        for drug, cover in cover_by_drug(hourly, rows).items()
        for course in _stretches(hourly, drug, route, cover)
    ]
    return sorted(found, key=lambda course: (course.local_route, course.start))


def systemic_courses(hourly: Hourly) -> pd.DataFrame:
    found = [(c.drug, c.start, c.end) for c in courses(hourly) if not c.local_route]
    return pd.DataFrame(found, columns=["drug", "start", "end"])


def running(hourly: Hourly, hour: int) -> list[Running]:
    """The newest first."""
    now = moment(hourly, hour)
    present = [course for course in courses(hourly) if course.start <= now and hour <= course.end]
    return [_described(hourly, course, hour) for course in sorted(present, key=lambda c: -c.began)]


def late_or_stopped(hourly: Hourly, hour: int) -> list[str]:
    """Systemic drugs whose next dose is overdue, but still within what the checks allow for."""
    days = antibiotic_days(hourly, DOSE_MAY_BE_LATE).iloc[hour]
    given = {one.drug for one in running(hourly, hour) if not one.local_route}
    return sorted(set(days.index[days > 0]) - given)


def ordered_only(hourly: Hourly, hour: int) -> list[str]:
    """Systemic drugs with an order in force, and no dose that still runs."""
    orders = systemic_rows(hourly, "antibiotic_order")
    ends = np.where(orders.end == NEVER, orders.time + 24 * HOUR, orders.end)
    in_force = (orders.seen <= hourly.clock[hour]) & (ends > hourly.now[hour])
    given = {one.drug for one in running(hourly, hour) if not one.local_route}
    return sorted({hourly.words()[code] for code in orders.text[in_force]} - given)


def basis_at(hourly: Hourly, seconds: int, drug: str | None = None) -> Basis:
    """What kind of row began at that time."""

    def begun(variable: str) -> Readings:
        rows = hourly.readings(variable)
        at = rows.time == seconds
        return rows[at if drug is None else at & hourly.says(rows.text, [drug])]

    if (begun("drug_rate").value > 0).any():
        return "infusion"
    ends = begun("antibiotic").end
    return "order" if not len(ends) else "dose" if (ends == NEVER).any() else "period"


@cached_on_cohort
def _rows_by_route(hourly: Hourly) -> dict[str, Readings]:
    local = Readings.stacked(hourly.readings("antibiotic"), hourly.readings("antibiotic_order"))
    local = local[~reaches_blood(hourly, local)]
    # Only a drug that is never absorbed can be local with no route.
    routes = np.array([*hourly.words("detail"), "oral"])[local.detail]
    return {"": antibiotic_readings(hourly)} | {
        route: local[routes == route] for route in np.unique(routes).tolist()
    }


def _stretches(hourly: Hourly, drug: str, route: str, cover: Cover) -> list[Course]:
    starts = hours_at(hourly, cover.rows.noticed)
    ends = np.minimum(cover.last_hour - hourly.origin[0], len(hourly) - 1)
    reached = np.maximum.accumulate(ends)
    new = np.append(True, (starts[1:] > reached[:-1]) | (np.diff(cover.began) != 0))
    first = np.flatnonzero(new)
    spans = hours_at(hourly, cover.began[first]), starts[first], np.maximum.reduceat(ends, first)
    return [Course(drug, route, *map(float, span)) for span in zip(*spans, strict=True)]


def _described(hourly: Hourly, course: Course, hour: int) -> Running:
    def latest(rows: Readings) -> int:
        known = hourly.says(rows.text, [course.drug]) & (rows.seen <= hourly.clock[hour])
        return int(rows.time[known].max(initial=-NEVER))

    last = latest(_rows_by_route(hourly)[course.local_route])
    basis = basis_at(hourly, last, course.drug)
    age = (hourly.now[hour] - last) / HOUR if basis == "dose" else np.nan
    by_levels = bool(age > 24) and latest(hourly.numbers("drug_level")) > last
    day = int((moment(hourly, hour) - course.began) // 24) + 1
    return Running(course.drug, course.local_route, day, basis, float(age), by_levels)

"""The rows of the patient's chart: what each draws, and what it reads at the cursor."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd

from core.bedside.antibiotics import courses, running
from core.bedside.balance import balance_at, volumes
from core.bedside.changes import LIMITS, SUPPORTS
from core.bedside.cultures import cultures
from core.bedside.doubts import doubtful
from core.bedside.rates import VASOACTIVE, rate_at
from core.bedside.record import Reading, latest, runs, series
from core.bedside.scores import organ_evidence
from core.bedside.urine import URINE_HOURS, hourly_urine
from core.concepts.own import Own
from core.concepts.units import display_unit
from core.concepts.variables import VARIABLES
from core.scores.blood_cover import resistant_organism
from core.scores.hourly import Hourly, cached_on_cohort
from core.scores.sofa import ORGANS, sofa
from core.scores.treatment import norepinephrine_equivalent, on_vasopressor
from core.wording import capital, decimals_for

from ..numbers import MISSING, number, shown_decimals, unit_text
from ..theme import (
    ACCENT,
    CATEGORIES,
    FAINT,
    GRID,
    ORGAN_COLOURS,
    ORGAN_LABELS,
    WORSE,
    translucent,
)
from .panel import Line, Strip, Track
from .study import own_digits
from .vitals import VITALS
from .words import VENTILATION, ago, digits, range_mark, rate_words

CHARTED = [*VITALS, "lactate", "creatinine", "platelets", "bilirubin", "wbc"]
_MOST_OWN_CHARTED = 6
_VENTILATION_DEPTH = {"invasive": 0.6, "noninvasive": 0.42, "high_flow": 0.28, "oxygen": 0.14}
_SHORT_VENTILATION = {"invasive": "invasive", "noninvasive": "NIV", "high_flow": "high flow"}


@dataclass(frozen=True)
class Span:
    """A stretch of time; with no length, a point."""

    start: float
    end: float
    label: str
    colour: str
    text: str = ""
    """Written on it where there is room; for a point, its symbol."""


@dataclass(frozen=True)
class Lane:
    """A tall row with a track's lines, a thin one with spans, or a heading with neither."""

    title: str
    read: Callable[[int], tuple[str, str]] | None = None
    """The value at an hour, and a note on it."""
    track: Track | None = None
    spans: Sequence[Span] = ()
    measured: Callable[[int], Reading | None] | None = None
    """For a measurement: the reading that holds at an hour, whose age is then shown."""

    def within(self, window: tuple[float, float]) -> list[Span]:
        return [span for span in self.spans if span.end >= window[0] and span.start <= window[1]]


def charted_at_first(own: Own) -> list[str]:
    return [*CHARTED, *list(own.variables)[:_MOST_OWN_CHARTED]]


@cached_on_cohort
def organ_lanes(hourly: Hourly) -> list[Lane]:
    """A score of 0 is a grey bar, and an organ not assessed has none."""

    def lane(organ: str) -> Lane:
        scores = sofa(hourly)[f"sofa_{organ}"].to_numpy()
        labels = np.where(np.isnan(scores), "", np.nan_to_num(scores).astype(int).astype(str))
        spans = [
            Span(start, end, score, _depth(ORGAN_COLOURS[organ], int(score)), score)
            for start, end, score in runs(hourly.hour, labels)
        ]

        def read(hour: int) -> tuple[str, str]:
            if not labels[hour]:
                return "", "not assessed"
            hidden = organ == "cns" and "sedation" in organ_evidence(hourly, organ)["note"][hour]
            return labels[hour], " pre-sedation" * hidden

        return Lane(ORGAN_LABELS[organ], read, spans=spans)

    return _section("Organs", [lane(organ) for organ in ORGANS])


def analysis_lanes(tracks: Iterable[Track]) -> list[Lane]:
    lanes = []
    for track in tracks:
        lanes += [track_lane(track)] if track.lines else [*map(_strip_lane, track.strips)]
    return _section("Analyses", lanes)


def record_lanes(
    hourly: Hourly, names: tuple[str, ...], si: bool, window: tuple[float, float]
) -> list[Lane]:
    """The named measurements, and the care that has something in the window."""
    infection, support = (
        [lane for lane in lanes if lane.track or lane.within(window)]
        for lanes in (_culture_lanes(hourly) + _antibiotic_lanes(hourly), _support_lanes(hourly))
    )
    measured = {name: _measurement_lane(hourly, name, si) for name in names}
    group = {name: hourly.cohort.own.variable(name).group for name in names}
    vitals, own = ([measured.pop(n) for n in names if group[n] == one] for one in ("vital", "own"))
    return [
        *_section("Vitals", [*vitals, _urine_lane(hourly)]),
        *_section("Support", support),
        *_section("Infection", infection),
        *_section("Results", list(measured.values())),
        *_section("The study's own", own),
    ]


def track_lane(track: Track) -> Lane:
    def read(hour: int) -> tuple[str, str]:
        values = {line.name: _value_at(line, hour) for line in track.lines if not line.dashed}
        known = {name: value for name, value in values.items() if not math.isnan(value)}
        if not known:
            return MISSING, ""
        name = max(known, key=known.__getitem__)
        line = next(line for line in track.lines if line.name == name)
        at = _last_by(line, hour)
        note = name if len(values) > 1 else ""
        if line.measured:
            note = ago(hour - np.asarray(line.hours)[at])
        elif line.low is not None and line.high is not None and not note:
            ends = (number(np.asarray(end)[at], track.decimals) for end in (line.low, line.high))
            note = "–".join(ends)
        return number(known[name], track.decimals), note

    return Lane(track.title, read, track)


def _last_by(line: Line, hour: int) -> int:
    return int(np.searchsorted(np.asarray(line.hours), hour, side="right")) - 1


def _value_at(line: Line, hour: int) -> float:
    at = _last_by(line, hour)
    return float(np.asarray(line.values, dtype=float)[at]) if at >= 0 else math.nan


def _section(title: str, lanes: list[Lane]) -> list[Lane]:
    return [Lane(title), *lanes] if lanes else []


def _depth(colour: str, score: int) -> str:
    return translucent(colour, 0.06 + 0.16 * score) if score else GRID


def _strip_lane(strip: Strip) -> Lane:
    labels = pd.Series(np.asarray(strip.labels, dtype=object)).fillna("").to_numpy(str)
    stretches = runs(np.asarray(strip.hours), labels)
    colours = dict(zip(dict.fromkeys(labels), cycle(CATEGORIES))) | dict(strip.colours)
    spans = [Span(a, b, label, _washed(colours[label]), label) for a, b, label in stretches]
    return Lane(strip.name, _read_spans(spans), spans=spans)


def _washed(colour: str) -> str:
    return translucent(colour, 0.45) if colour.startswith("#") else colour


def _read_spans(spans: Sequence[Span]) -> Callable[[int], tuple[str, str]]:
    return lambda hour: ("", next((s.text for s in spans if s.start < hour <= s.end), ""))


@cached_on_cohort
def _urine_lane(hourly: Hourly) -> Lane:
    title, rates = f"Urine, {URINE_HOURS} h mean", hourly_urine(hourly)
    if np.isnan(rates).all():
        return Lane(title, lambda _: ("", "not known"))
    return track_lane(Track(title, "mL/h", (Line(title, hourly.hour, rates),), decimals=0))


@cached_on_cohort
def _measurement_lane(hourly: Hourly, name: str, si: bool) -> Lane:
    variable, own = hourly.cohort.own.variable(name), name not in VARIABLES
    hours, values = series(hourly, name)
    unit, factor = (variable.unit, 1.0) if own else display_unit(name, si)
    decimals = decimals_for(*values) if own else shown_decimals(name, si)

    def read(hour: int) -> tuple[str, str]:
        reading = latest(hourly, name, hour)
        if reading is None or not reading.holds:
            return "", "not measured" if reading is None else "no recent value"
        if own:
            return own_digits(reading), ""
        shown = digits(name, reading.value, si, reading.comparator)
        doubt = "doubtful" * doubtful(hourly, name, reading.value)
        return shown + range_mark(name, reading.value), doubt

    if not len(hours):
        return Lane(variable.label, read)
    normal = variable.normal and (variable.normal[0] * factor, variable.normal[1] * factor)
    vital = variable.group == "vital"
    line = Line(variable.label, hours, values * factor, measured=not vital)
    track = Track(
        variable.label, unit_text(unit), (line,), normal=normal, decimals=decimals, spiky=vital
    )
    return Lane(variable.label, read, track, measured=partial(latest, hourly, name))


@cached_on_cohort
def _culture_lanes(hourly: Hourly) -> list[Lane]:
    points = [
        Span(
            culture.hour,
            culture.hour,
            f"{culture.specimen}: {culture.printed}",
            *((WORSE, "diamond") if culture.grew else (FAINT, "circle-open")),
        )
        for culture in reversed(cultures(hourly))
    ]
    return [Lane("Cultures (◆ = growth)", lambda _: ("", ""), spans=points)] if points else []


@cached_on_cohort
def _antibiotic_lanes(hourly: Hourly) -> list[Lane]:
    def lane(drug: str, route: str) -> Lane:
        def read(hour: int) -> tuple[str, str]:
            for one in running(hourly, hour):
                if (one.drug, one.local_route) == (drug, route):
                    return "", f"day {one.day}" + ", ordered" * (one.basis == "order")
            return "", ""

        label, colour = ("not systemic", FAINT) if route else ("running", translucent(ACCENT, 0.5))
        spans = [
            Span(course.start, course.end, label, colour)
            for course in courses(hourly)
            if (course.drug, course.local_route) == (drug, route)
        ]
        return Lane(capital(drug) + (route and f" ({route})"), read, spans=spans)

    kinds = dict.fromkeys((course.drug, course.local_route) for course in courses(hourly))
    lanes = [lane(*kind) for kind in kinds]
    organisms = resistant_organism(hourly)
    if not organisms.isna().all():
        colours = dict.fromkeys(organisms.categories, WORSE)
        lanes.append(_strip_lane(Strip("Resisted by", hourly.hour, organisms, colours)))
    return lanes


@cached_on_cohort
def _support_lanes(hourly: Hourly) -> list[Lane]:
    lanes = [_ventilation_lane(hourly)]
    lanes += [_state_lane(hourly, state) for state in SUPPORTS + LIMITS]
    lanes += [_drug_lane(hourly, drug) for drug in VASOACTIVE if drug in hourly.cohort.variables]
    if np.nansum(dose := norepinephrine_equivalent(hourly)) > 0:
        line = Line("Norepinephrine equivalent", hourly.hour, dose, colour=WORSE)
        lanes.append(track_lane(Track("Norepi. equivalent", "µg/kg/min", (line,), decimals=2)))
    if not np.isnan(litres := volumes(hourly, None) / 1000).all():
        lanes.append(_balance_lane(hourly, litres))
    return lanes


def _balance_lane(hourly: Hourly, litres: np.ndarray) -> Lane:
    def read(hour: int) -> tuple[str, str]:
        return number(litres[hour], 1), "not reliable" if balance_at(hourly, hour).doubt else ""

    line = Line("Fluid balance", hourly.hour, litres, colour=ACCENT)
    return Lane("Fluid balance", read, Track("Fluid balance", "L", (line,)))


def _ventilation_lane(hourly: Hourly) -> Lane:
    states = pd.Series(hourly.state("ventilation"), dtype=object).fillna("").to_numpy(str)
    spans = [
        Span(
            start,
            end,
            VENTILATION[state],
            translucent(ORGAN_COLOURS["respiration"], _VENTILATION_DEPTH.get(state, 0.04)),
            _SHORT_VENTILATION.get(state, VENTILATION[state]),
        )
        for start, end, state in runs(hourly.hour, states)
    ]
    return Lane("Ventilation", _read_spans(spans), spans=spans)


def _state_lane(hourly: Hourly, name: str) -> Lane:
    on = hourly.was(name, "yes")
    words = np.select([hourly.state(name) == "yes", on], ["yes", "just stopped"], "")
    spans = [Span(*run, FAINT) for run in runs(hourly.hour, np.where(on, "yes", ""))]
    return Lane(VARIABLES[name].label, lambda hour: ("", str(words[hour])), spans=spans)


def _drug_lane(hourly: Hourly, drug: str) -> Lane:
    given = on_vasopressor(hourly, (drug,))
    stretches = runs(hourly.hour, np.where(given, "running", ""))

    def read(hour: int) -> tuple[str, str]:
        rate = rate_at(hourly, drug, hour)
        return "", rate_words(rate) if rate else "just stopped" * bool(given[hour])

    spans = [Span(*run, translucent(WORSE, 0.5)) for run in stretches]
    return Lane(VARIABLES[drug].label, read, spans=spans)

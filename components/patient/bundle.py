"""The sepsis bundle on the patient page: time zero, and each measure as done, due or missed."""

from collections import Counter
from dataclasses import replace
from typing import Any

import pandas as pd
from dash import html

from core.bedside.bundle import POSSIBLE, Bundle, bundle_at, bundle_in_hindsight
from core.bedside.record import DAY, hours_at
from core.scores.bundle import MEASURES, STATUSES
from core.scores.bundle_reasons import reason, span
from core.wording import listed

from ..frame import Content, tag
from .bedside import Bedside
from .check_words import sign_text
from .words import ago, when

_WORDS = STATUSES | {"met": "Done"}
_TONES = {"met": "better", "missed": "worse", "due": "caution"}
_DEFINITIONS = {
    POSSIBLE: "Sepsis is not confirmed on record, so the unit's report does not count this.",
    "antibiotics_only": "The source records no cultures, so the episode rests on antibiotics.",
}


def bundle_panel(bedside: Bedside, hindsight: bool) -> Content:
    """With `hindsight` it adds what the whole record judges otherwise, as the report does."""
    asked = (bedside.hourly.cohort, bedside.hour, bedside.recorded)
    then = bundle_at(*asked)
    later = _changed(bundle_in_hindsight(*asked), then) if hindsight else None
    shown = [
        _episode(bedside, bundle, title)
        for bundle, title in (
            (then, "Sepsis bundle"),
            (later, "Sepsis bundle, with what came later"),
        )
        if bundle
    ]
    return html.Section(shown, className="panel bundle") if shown else None


def _changed(later: Bundle | None, then: Bundle | None) -> Bundle | None:
    if not later or not then:
        return later
    rows = later.measures
    said = {(row.key, row.status, row.time_zero) for row in then.measures.itertuples()}
    differs = [(row.key, row.status, row.time_zero) not in said for row in rows.itertuples()]
    return replace(later, measures=rows[differs]) if any(differs) else None


def _episode(bedside: Bedside, bundle: Bundle, title: str) -> html.Details | html.P:
    rows: list[Any] = list(bundle.measures.itertuples())
    first, heading = (
        rows[0],
        html.Strong(f"{title}{', if this is sepsis' * (rows[0].definition == POSSIBLE)}"),
    )
    if first.status in ("no_time_zero", "comfort_care"):
        return html.P([heading, f" {STATUSES[first.status]}. {reason(first)}"])
    signs = [
        sign_text(replace(sign, hours_ago=0), bedside.si)
        + f" ({span(pd.Timedelta(hours=sign.hours_ago).round('s'))} before)" * (sign.hours_ago > 0)
        for sign in bundle.signs
    ]
    counts = Counter(row.status for row in rows)
    tally = [
        tag(f"{counts[s]} {_WORDS[s].lower()}", tone) for s, tone in _TONES.items() if counts[s]
    ]
    zero = (
        f" Time zero {_when(bedside, first.time_zero)}, {ago(-_ahead(bedside, first.time_zero))} "
    )
    basis = f"Set by {listed(signs)}. {_DEFINITIONS.get(first.definition, '')}"
    return html.Details(
        [
            html.Summary([heading, zero, *tally]),
            html.Ul([_measure(bedside, row) for row in rows]),
            html.P(basis, className="note"),
        ],
        open=bool(bedside.hour - bundle.measures.hour.max() < DAY),
    )


def _measure(bedside: Bedside, row: Any) -> html.Li:
    verdict = _WORDS[row.status]
    if row.status == "due":
        left = _ahead(bedside, row.deadline)
        minutes = pd.Timedelta(hours=left).round("s").floor("min")
        remaining = f"{span(minutes)} left" if left > 0 else "past, with no recent data"
        verdict += f" by {_when(bedside, row.deadline)}: {remaining}"
    return html.Li(
        [
            html.Strong(MEASURES[row.key].label),
            tag(verdict, _TONES.get(row.status, "plain")),
            html.Span(reason(row)),
        ],
        className=None if row.status in _TONES else "absent",
    )


def _ahead(bedside: Bedside, time: pd.Timestamp) -> float:
    """Hours from the present, which on a ward may be later than the record's end."""
    return _hour(bedside, time) - bedside.look.moment - bedside.present.lag


def _when(bedside: Bedside, time: pd.Timestamp) -> str:
    return when(bedside.hourly, _hour(bedside, time))


def _hour(bedside: Bedside, time: pd.Timestamp) -> float:
    return float(hours_at(bedside.hourly, time.to_datetime64()))

"""A study's own variables and facts on the patient page."""

from collections.abc import Collection
from typing import Any

import pandas as pd
from dash import html

from core.bedside.record import Reading, hours_at, latest
from core.concepts.own import HOLDS, OwnFact
from core.concepts.printing import with_unit
from core.scores.hourly import Hourly
from core.wording import decimals_for, number

from ..frame import card
from ..numbers import duration
from .words import when


def own_digits(reading: Reading) -> str:
    return ("", ">", "<")[reading.comparator] + number(reading.value, decimals_for(reading.value))


def study_card(
    hourly: Hourly, hour: int, charted: Collection[str], blinded: bool
) -> html.Section | None:
    """The facts, and each variable that still holds and is not on the chart."""
    own, cells = hourly.cohort.own, []
    facts = [
        _cell(one.label, _fact_words(hourly, one)) for one in own.facts.values() if not blinded
    ]
    for name, variable in own.variables.items():
        if name not in charted and (reading := latest(hourly, name, hour)) and reading.holds:
            value = with_unit(own_digits(reading), variable.unit)
            cells.append(_cell(variable.label, value, duration(reading.age)))
    if not facts and not cells:
        return None
    note = f"A measured value is shown with its age, for {HOLDS} h." * bool(cells)
    if blinded and own.facts:
        note += " The study's facts are hidden, since they may tell what came later."
    return card(
        "The study's own data", html.Ul(facts + cells, className="results"), note=note or None
    )


def _cell(label: str, value: str, age: str = "") -> html.Li:
    more: dict[str, Any] = {"data-name": label, "data-age": age}
    return html.Li(value, title=f"{label}: {value}", **more)


def _fact_words(hourly: Hourly, fact: OwnFact) -> str:
    value = hourly.cohort.stays[fact.name].iloc[0]
    if pd.isna(value):
        return "not recorded"
    if fact.kind == "time":
        return when(hourly, float(hours_at(hourly, value.to_datetime64())))
    if fact.kind == "number":
        return with_unit(number(value, decimals_for(value)), fact.unit)
    return value

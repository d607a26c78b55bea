"""The patient page's side column: scores and results at the cursor's hour."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from dash import html

from core.bedside.doubts import doubtful
from core.bedside.rates import VASOACTIVE
from core.bedside.record import Present, latest, moment
from core.bedside.scores import Organ, gas_at, organs_at, other_scores
from core.concepts.variables import VARIABLES
from core.scores.hourly import Hourly
from core.scores.sofa import sofa
from core.wording import capital

from ..frame import card, stat
from ..numbers import duration, measurement, number
from ..theme import ORGAN_LABELS
from .words import ago, deciding_value, gas_words, range_mark, score_text, sofa_words, when

_LISTED_GROUPS = ("neuro", "gas", "support", "lab", "body")


class Result(NamedTuple):
    name: str
    label: str
    value: str
    age: str
    old: bool
    abnormal: bool


def scores_card(hourly: Hourly, hour: int, si: bool, lag: float) -> html.Section:
    found, row = organs_at(hourly, hour), sofa(hourly).iloc[hour]
    organs = [_organ(hourly, hour, name, organ, si, lag) for name, organ in found.items()]
    others = [
        stat(name, score_text(score.points, score.at_least))
        for name, score in other_scores(hourly, hour).items()
    ]
    uncounted = "SOFA does not count phenylephrine, vasopressin or angiotensin, one of which runs. "
    return card(
        f"SOFA {sofa_words(row)}",
        *organs,
        html.Div(others, className="other-scores"),
        note=f"{uncounted * bool(row.uncounted_vasopressor)}Organs show their worst of 24 h. "
        "≥ marks a score with a part not measured.",
    )


def _organ(
    hourly: Hourly, hour: int, name: str, organ: Organ, si: bool, lag: float
) -> html.Details:
    assessed = not math.isnan(organ.score)
    pips = {"--colour": f"var(--organ-{name})", "--score": organ.score if assessed else 0}
    summary: list[html.Span | html.Small] = [
        html.Span(ORGAN_LABELS[name]),
        html.Span(number(organ.score), className="pips", style=pips),
        html.Span(deciding_value(organ, si), className="" if assessed else "absent"),
    ]
    if assessed:
        basis = "The last value, held" if organ.held else "The worst of the last 24 h"
        age = ago(moment(hourly, hour) - organ.hour + lag)
        # A rate counts for as long as it runs, and may have been set more than a day ago.
        taken = f"{'from' if organ.variable in VASOACTIVE else 'at'} {when(hourly, organ.hour)}"
        why = f"{basis}: {deciding_value(organ, si)} {taken} ({age})."
        gas = gas_at(hourly, hour) if name == "respiration" else None
        if notes := "; ".join(filter(None, [gas_words(gas, si) if gas else "", organ.note])):
            summary.append(html.Small(f"{capital(notes)} ({age})", className="note"))
    else:
        why = f"{capital(organ.note)}. This is not a score of 0, and the total may be higher."
    return html.Details(
        [html.Summary(summary), html.P(why, className="note")],
        className="organ" if assessed else "organ unassessed",
    )


def results_card(
    hourly: Hourly,
    hour: int,
    charted: Collection[str],
    si: bool,
    present: Present,
    doubted: Mapping[str, float],
) -> html.Section | None:
    """Whatever else still holds at this hour, and the values that the import `doubted`."""
    cells = []
    for one in results(hourly, hour, charted, si, present):
        # One element a result, with the rest drawn by CSS: each costs the browser time.
        more: dict = {"data-name": one.label, "data-age": one.age}
        cells.append(html.Li(one.value, className="old" if one.old else None, **more))
    if not cells and not doubted:
        return None
    note = "With each value's age; old ones are grey. ↑ and ↓: outside the usual adult range."
    for name, number_given in doubted.items():
        value = measurement(name, number_given, si)
        note += f" {VARIABLES[name].label} {value} is doubtful, and was left out."
    return card("Other results", html.Ul(cells, className="results"), note=note)


def results(
    hourly: Hourly, hour: int, elsewhere: Collection[str], si: bool, present: Present
) -> list[Result]:
    """Every result that still holds, but those shown `elsewhere`."""
    found = []
    for name, variable in VARIABLES.items():
        listed = variable.kind == "measurement" and variable.group in _LISTED_GROUPS
        if not listed or name in elsewhere or name not in hourly.cohort.variables:
            continue
        if (reading := latest(hourly, name, hour)) and reading.holds:
            tube, mark = math.isnan(reading.value), range_mark(name, reading.value)
            value = "tube" if tube else measurement(name, reading.value, si, reading.comparator)
            value += mark + ", doubtful" * doubtful(hourly, name, reading.value)
            age, old = duration(present.age(reading)), present.finds_old(reading)
            found.append(Result(name, variable.label, value, age, old, bool(mark)))
    return found

"""One patient on the Policy page: the stay over time, similar patients, and the forecasts."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from core.analyses.interface import Evaluation
from core.analyses.policy import DEATH, IN_ICU, LEFT_ALIVE, StayTrack
from core.concepts.units import display_unit
from core.concepts.variables import VARIABLES
from core.scores.antibiotics import antibiotic_days

from ..graph import Figure, Trace, figure, plain
from ..numbers import unit_text
from ..patient.threats import critical_sentence
from ..patient_links import patient_link
from ..states import empty
from ..table import column, table
from ..theme import ACCENT, INK, MUTED
from .words import STATE_COLOURS

_VITAL_ROWS = {
    "Temperature": ("temperature",),
    "Breathing": ("resp_rate",),
    "White cells": ("wbc",),
    "SBP, MAP": ("sbp", "map"),
}
_TITLE = {"xref": "paper", "x": 0, "xanchor": "right", "xshift": -42, "align": "right"} | {
    "yref": "paper",
    "yanchor": "middle",
    "showarrow": False,
}
_SYMBOLS = {LEFT_ALIVE: "circle", DEATH: "x"}


def course_figure(track: StayTrack, hour: int, si: bool) -> Figure:
    hourly, hours = track.hourly, np.arange(len(track.beliefs))
    names = track.model.dynamics.framing.state_names
    belief: list[Trace] = [
        {"x": hours, "y": track.beliefs[:, state], "name": names[state], "stackgroup": "belief"}
        | {"line": {"width": 0, "shape": "hvh"}, "fillcolor": STATE_COLOURS[state]}
        | {"hovertemplate": "%{y:.0%}"}
        for state in np.flatnonzero(IN_ICU & (track.beliefs.max(axis=0) >= 0.005))
    ]
    rows: list[tuple[float, dict[str, Any], list[Trace]]] = [
        (2.2, {"name": "Belief", "range": [0, 1], "tickformat": ".0%"}, belief),
        (0.5, {"type": "category", "showgrid": False}, [_hindsight(track, hours)]),
    ]
    if len((days := antibiotic_days(hourly)).columns):
        courses = [
            {
                "x": hours,
                "y": [plain(drug) if day else None for day in days[drug]],
                "name": plain(drug),
            }
            | {"mode": "lines", "line": {"color": ACCENT, "width": 7}, "showlegend": False}
            | {"hoverinfo": "y"}
            for drug in days
        ]
        rows.append((0.3 * len(courses) + 0.2, {"type": "category"}, courses))
    for title, variables in _VITAL_ROWS.items():
        unit, factor = display_unit(variables[0], si)
        lines = [
            {"x": hours, "y": hourly.last(name) * factor, "name": VARIABLES[name].label}
            | {"mode": "lines", "line": {"color": colour, "width": 1.3}, "showlegend": False}
            | {"hovertemplate": f"%{{y:.{VARIABLES[name].decimals}f}} {unit_text(unit)}"}
            for name, colour in zip(variables[::-1], (INK, MUTED), strict=False)
        ]
        rows.append((1.4, {"name": f"{title}<br>{unit_text(unit)}", "nticks": 4}, lines))
    return _stacked(rows, hour)


def _hindsight(track: StayTrack, hours: np.ndarray) -> Trace:
    count = len(STATE_COLOURS)
    scale = [[(s + edge) / count, c] for s, c in enumerate(STATE_COLOURS) for edge in (0, 1)]
    return {
        "type": "heatmap",
        "name": "State in hindsight",
        "x": hours,
        "y": ["State in hindsight"],
        "z": [track.hindsight.tolist()],
        "text": [np.array(track.model.dynamics.framing.state_names)[track.hindsight].tolist()],
        "hovertemplate": "%{text}",
        **{"colorscale": scale, "zmin": -0.5, "zmax": count - 0.5, "showscale": False},
    }


def _stacked(rows: list[tuple[float, dict[str, Any], list[Trace]]], hour: int) -> Figure:
    """Rows of those relative heights on one time axis, with a cursor."""
    tops = 1 - np.cumsum([0, *(height for height, *_ in rows)]) / sum(row[0] for row in rows)
    traces, axes, titles = [], {}, []
    for at, (_, axis, drawn) in enumerate(rows):
        suffix = str(at + 1) if at else ""
        domain = [max(0, tops[at + 1] + 0.015), tops[at]]
        if title := axis.pop("name", None):
            titles.append({**_TITLE, "text": title, "y": sum(domain) / 2})
        axes[f"yaxis{suffix}"] = {**axis, "domain": domain, "fixedrange": True}
        traces += [trace | {"yaxis": f"y{suffix}"} for trace in drawn]
    cursor = {"type": "line", "x0": hour, "x1": hour, "yref": "paper", "y0": 0, "y1": 1}
    return figure(
        traces,
        xaxis={"title": {"text": "Hours from admission"}, "anchor": f"y{len(rows)}"},
        shapes=[{**cursor, "line": {"color": INK, "width": 1.5, "dash": "dot"}}],
        annotations=titles,
        margin={"l": 130},
        hovermode="x",
        showlegend=True,
        legend={"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
        **axes,
    )


def similar_figure(track: StayTrack, similar: pd.DataFrame, hour: int) -> Figure:
    dynamics = track.model.dynamics
    step, names = dynamics.framing.step_hours, dynamics.framing.state_names
    given = [f", then {plain(name)}" for name in dynamics.framing.regimens.names] + [""]
    own = track.beliefs[: hour + 1 : step].argmax(axis=1)
    patient = {"stay_id": None, "review": np.arange(len(own)), "state": own, "action": -1}
    steps = pd.concat([pd.DataFrame(patient), similar], ignore_index=True)
    steps["label"] = steps.stay_id.map(plain, na_action="ignore").fillna("This patient")
    traces = [
        {
            "name": names[state],
            "x": part.review.to_numpy() * step / 24,
            "y": part.label.tolist(),
            "customdata": [[s, r * step] for s, r in zip(part.stay_id, part.review, strict=True)],
            "hovertext": [f"{names[state]}{given[action]}" for action in part.action],
            "hoverinfo": "text+y",
            "mode": "markers",
            "marker": {
                "color": STATE_COLOURS[state],
                "size": 10,
                "symbol": _SYMBOLS.get(state, "square"),
            },
        }
        for state in sorted(set(steps.state))
        for part in [steps[steps.state == state]]
    ]
    order = {"categoryorder": "array", "categoryarray": steps.label.unique()[::-1].tolist()}
    return figure(
        traces,
        xaxis={"title": {"text": "Days from admission"}},
        legend={"font": {"size": 11}, "itemwidth": 30},
        yaxis={"type": "category", "dtick": 1, **order},
    )


def similar_summary(cohort: str, similar: pd.DataFrame) -> list[Any]:
    last = similar.groupby("stay_id", sort=False).state.last()
    if not len(last):
        return ["No other patient stayed this long."]
    lived, died = (last == LEFT_ALIVE).sum(), (last == DEATH).sum()
    ended = (
        f"{lived} left the ICU alive and {died} died there"
        if lived + died
        else "no ending is known"
    )
    links = [part for stay_id in last.index for part in (" ", patient_link(cohort, stay_id))]
    return [f"Of these {len(last)}, {ended}. Open:", *links]


def forecast_view(track: StayTrack, hour: int, evaluation: Evaluation | None, si: bool) -> Any:
    forecasts, found = track.model.forecasts, track.forecast(hour, evaluation)
    if found is None and forecasts:
        return empty(f"The first forecast is made at hour {min(forecasts[0].made_at)}")
    if found is None:
        return empty("This cohort has too few deaths and long stays to learn from")
    made, chances = found.made_by, found.chances
    shown = [
        column("outcome", "Outcome", flex=2, minWidth=140),
        column("boosted", "Boosted model", 0, percent=True),
        column("svm", "Paper's SVM", 0, percent=True),
    ]
    note = (
        f"From what was known at hour {found.made_at}; learned from {made.stays:,} "
        f"stays with {made.deaths:,} deaths. The models may have learned this patient's own "
        "outcome, so judge them by the Evaluation view. A dash means too few cases to learn from"
        + (", or a model found worse than SOFA." if found.withheld else ".")
    )
    critical = critical_sentence(track.hourly, hour, si)
    warning = html.Strong(critical, className="critical"), " The chances below may miss this."
    return [
        html.P(warning) if critical else None,
        table("policy-forecast-grid", chances, shown, label="Predicted death and length of stay"),
        html.P(note, className="note"),
    ]

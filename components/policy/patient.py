"""One patient on the Policy page: the stay over time, similar patients, and the forecasts."""

import numpy as np
import pandas as pd
from dash import html

from core.analyses.evidence import Evaluation
from core.analyses.policy import DEATH, IN_ICU, LEFT_ALIVE, StayTrack
from core.concepts.variables import VARIABLES
from core.scores.antibiotics import antibiotic_days
from core.wording import since

from ..downloads import STAY
from ..frame import Child
from ..graph import Figure, Trace, axis, figure, plain, vertical
from ..numbers import shown_decimals, shown_unit, titled
from ..patient.threats import critical_sentence
from ..patient_links import patient_link
from ..states import empty
from ..table import column, table
from ..theme import ACCENT, INK, MUTED
from .words import STATE_COLOURS, belief_percent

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

_Lane = tuple[float, dict[str, object], list[Trace]]
"""Its relative height, its y axis and its traces."""


def stay_figure(track: StayTrack, hour: int, si: bool, about: str = "") -> Figure:
    """The belief, the state in hindsight, the antibiotics and the vitals, on one time axis."""
    hours, names = np.arange(len(track.beliefs)), track.model.dynamics.framing.state_names
    states = np.flatnonzero(IN_ICU & (track.beliefs.max(axis=0) >= 0.005))
    belief: list[Trace] = [
        {"x": hours, "y": track.beliefs[:, state], "name": names[state], "stackgroup": "belief"}
        | {"line": {"width": 0, "shape": "hvh"}, "fillcolor": STATE_COLOURS[state]}
        | {"text": list(map(belief_percent, track.beliefs[:, state])), "hovertemplate": "%{text}"}
        for state in states
    ]
    lanes: list[_Lane] = [
        (2.2, {"name": "Belief", "range": [0, 1], "tickformat": ".0%"}, belief),
        (0.5, {"type": "category", "showgrid": False}, [_hindsight(track, hours)]),
    ]
    numbers = {
        since(track.model.training.anchor): hours,
        **{f"Belief in {names[state]} (%)": 100 * track.beliefs[:, state] for state in states},
        "State in hindsight": np.array(names)[track.hindsight],
    }
    days = antibiotic_days(track.hourly)
    if given := {str(drug): day > 0 for drug, day in days.items() if day.any()}:
        bars = [
            {"x": hours, "y": [plain(drug) if now else None for now in on], "name": plain(drug)}
            | {"mode": "lines", "line": {"color": ACCENT, "width": 7}, "showlegend": False}
            | {"hoverinfo": "y"}
            for drug, on in given.items()
        ]
        lanes.append((0.3 * len(bars) + 0.2, {"type": "category"}, bars))
        numbers |= {f"On {drug}": np.where(on, "yes", "no") for drug, on in given.items()}
    for title, variables in _VITAL_ROWS.items():
        unit, factor = shown_unit(variables[0], si)
        values = {name: track.hourly.last(name) * factor for name in variables}
        lines = [
            {"x": hours, "y": values[name], "name": VARIABLES[name].label}
            | {"mode": "lines", "line": {"color": colour, "width": 1.3}, "showlegend": False}
            | {"hovertemplate": f"%{{y:.{shown_decimals(name, si)}f}} {unit}"}
            for name, colour in zip(variables[::-1], (INK, MUTED), strict=False)
        ]
        lanes.append((1.4, {"name": f"{title}<br>{unit}", "nticks": 4}, lines))
        numbers |= {titled(name, si): shown for name, shown in values.items()}
    return _stacked(lanes, hour, pd.DataFrame({STAY: track.stay_id, **numbers}), about)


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


def _stacked(lanes: list[_Lane], hour: int, numbers: pd.DataFrame, about: str) -> Figure:
    """With a cursor at the hour."""
    tops = 1 - np.cumsum([0, *(height for height, *_ in lanes)]) / sum(lane[0] for lane in lanes)
    traces, axes, titles = [], {}, []
    for at, (_, scale, drawn) in enumerate(lanes):
        suffix = str(at + 1) if at else ""
        domain = [max(0, tops[at + 1] + 0.015), tops[at]]
        if title := scale.pop("name", None):
            titles.append({**_TITLE, "text": title, "y": sum(domain) / 2})
        axes[f"yaxis{suffix}"] = {**scale, "domain": domain, "fixedrange": True}
        traces += [trace | {"yaxis": f"y{suffix}"} for trace in drawn]
    return figure(
        traces,
        table=numbers,
        about=about,
        xaxis=axis(plain(numbers.columns[0]), anchor=f"y{len(lanes)}"),
        shapes=[vertical(hour, INK, "dot", 1.5)],
        annotations=titles,
        margin={"l": 130},
        hovermode="x",
        showlegend=True,
        legend={"traceorder": "normal", "itemclick": False, "itemdoubleclick": False},
        **axes,
    )


def similar_figure(track: StayTrack, similar: pd.DataFrame, hour: int, about: str = "") -> Figure:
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
    days = since(track.model.training.anchor, "Days")
    order = {"categoryorder": "array", "categoryarray": steps.label.unique()[::-1].tolist()}
    numbers = {
        STAY: steps.stay_id.fillna(track.stay_id),
        "Patient": np.where(
            steps.stay_id.isna(), "this one, by the belief", "similar, in hindsight"
        ),
        days: steps.review * step / 24,
        "State": np.array(names)[steps.state],
        "Then given": dynamics.framing.action_names(steps.action.to_numpy()),
    }
    return figure(
        traces,
        table=pd.DataFrame(numbers),
        about=about,
        xaxis=axis(plain(days)),
        legend={"font": {"size": 11}, "itemwidth": 30},
        yaxis={"type": "category", "dtick": 1, **order},
    )


def similar_summary(cohort: str, similar: pd.DataFrame) -> list[Child]:
    last = similar.groupby("stay_id", sort=False).state.last()
    if not len(last):
        return ["No other patient stayed this long."]
    lived, died = (last == LEFT_ALIVE).sum(), (last == DEATH).sum()
    ended = (
        f"{lived} left the ICU alive and {died} died there"
        if lived + died
        else "no ending is known"
    )
    words: list[Child] = [f"Of these {len(last)}, {ended}. Open:"]
    for stay_id in last.index:
        words += " ", patient_link(cohort, stay_id)
    return words


def forecast_view(
    track: StayTrack, hour: int, evaluation: Evaluation[object] | None, si: bool
) -> list[Child]:
    forecasts, found = track.model.forecasts, track.forecast(hour, evaluation)
    if found is None and forecasts:
        return [empty(f"The first forecast is made at hour {min(forecasts[0].made_at)}")]
    if found is None and not track.model.settings.forecast_hours:
        return [empty("This model was fitted without forecasts")]
    if found is None:
        return [empty("This cohort has too few deaths and long stays to learn from")]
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

"""What the map's evaluation says about patients with equal SOFA."""

import pandas as pd
from dash import html
from dash.development.base_component import Component

from core.analyses.evidence import Evaluation
from core.analyses.livemap import Details
from core.stats.estimate import wilson_bounds

from ..graph import Figure, axis, error_bars, figure, graph, percent_columns
from ..theme import ACCENT, WORSE

_FEWEST_STAYS = 5
_HALVES = (
    ("near", "Nearer half", -0.12, {"color": ACCENT, "symbol": "circle", "size": 8}),
    ("far", "Farther half", 0.12, {"color": WORSE, "symbol": "diamond", "size": 8}),
)


def outcome_check(evaluation: Evaluation[Details]) -> list[Component]:
    details = evaluation.details
    halves = details.by_sofa[details.by_sofa.far_stays >= _FEWEST_STAYS]
    parts: list[Component] = [html.P(evaluation.verdict)]
    if len(halves):
        shown = _deaths(details, halves)
        parts += [graph("map-halves", shown, label="Deaths by distance at equal SOFA", height=260)]
    return [*parts, html.P(evaluation.method, className="note")]


def _deaths(details: Details, halves: pd.DataFrame) -> Figure:
    total, share = f"SOFA at hour {details.hour} (points)", f"Share with {details.outcome}"
    traces, tables = [], []
    for half, name, shift, marker in _HALVES:
        deaths, stays = halves[f"{half}_deaths"].to_numpy(), halves[f"{half}_stays"].to_numpy()
        low, high = wilson_bounds(deaths, stays)
        traces.append(
            {
                "name": name,
                "x": halves.sofa.to_numpy() + shift,
                "y": deaths / stays,
                "error_y": error_bars(deaths / stays, low, high),
                "mode": "markers",
                "marker": marker,
                "hovertext": [f"{d} of {n} died" for d, n in zip(deaths, stays, strict=True)],
                "hoverinfo": "text",
            }
        )
        counts = {"Distance": name, total: halves.sofa, "Stays": stays, "Deaths": deaths}
        tables.append(pd.DataFrame(counts | percent_columns(share, deaths / stays, low, high)))
    return figure(
        traces,
        table=pd.concat(tables),
        xaxis=axis(total, dtick=1),
        yaxis=axis(share, tickformat=".0%"),
    )

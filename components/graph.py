"""The one graph wrapper. Figures are plain dicts, which cost nothing to build."""

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any

import numpy as np
import pandas as pd
from dash import dcc, html

from .downloads import ComponentId, download_button, image_button, packed
from .theme import ACCENT, MUTED, TEMPLATE, translucent

Figure = dict[str, Any]
Trace = dict[str, Any]
CI_LOW, CI_HIGH = "95% CI low", "95% CI high"
"""The headers of an interval in a figure's table."""

CONFIG: Any = {
    "showSendToCloud": False,  # the button would upload patients' data to Plotly Cloud
    "displaylogo": False,
    "modeBarButtons": [["zoom2d", "pan2d", "resetScale2d"]],
    "showTips": False,
}


BLANK: Figure = {
    "data": [],
    "layout": {"template": TEMPLATE, "xaxis": {"visible": False}, "yaxis": {"visible": False}},
}


def figure(
    traces: Iterable[Trace] = (),
    *,
    table: pd.DataFrame | None,
    about: str = "",
    **layout: Any,
) -> Figure:
    """A figure, with the numbers that it shows.

    Parameters
    ----------
    traces
        Give arrays as NumPy arrays: lists are walked item by item when they are sent.
    table
        What its download holds: one row an observation, in words and not codes, under headers
        that name their units. Stay ids go under "Stay". None where nothing is downloaded.
    about
        Whom or when it shows, such as "Stay 12, hour 8", for a saved image and the file names.
    **layout
        Plotly's.
    """
    data = list(traces)
    if any(trace.get("type", "").endswith("gl") for trace in data):
        raise ValueError("WebGL traces need `unsafe-eval`, which the content policy forbids")
    # Beside the layout and not in it, which plotly would copy at every drawing.
    ours = {"table": "" if table is None else packed(table), "about": about}
    return {"data": data, "layout": {"template": TEMPLATE, **layout}, **ours}


def graph(
    id: ComponentId,
    shown: Figure | None = None,
    *,
    label: str,
    height: int | str = 320,
    tools: bool = True,
    window: str | None = None,
) -> html.Figure:
    """`label` says what it shows: to a screen reader, as a saved image's title and in file names.

    A zoom of its x axis is kept in the address under the name `window`.
    """
    plot = dcc.Graph(
        id=id,
        figure=shown or BLANK,
        config=CONFIG if tools else {**CONFIG, "displayModeBar": False},
        responsive=True,
        style={"height": height},
    )
    described: dict[str, Any] = {"aria-label": label, "data-window": window}
    parts = [plot, image_button(label) if tools else None, download_button(label)]
    return html.Figure(parts, className="graph", **described)


def axis(title: str, **more: object) -> dict[str, object]:
    """`more` takes any of plotly's axis options."""
    return {"title": {"text": title}, **more}


def segment(
    x: tuple[float, float],
    y: tuple[float, float],
    colour: str = MUTED,
    dash: str = "solid",
    width: float = 1,
) -> dict[str, object]:
    """A straight line among a figure's `shapes`."""
    ends = {"x0": x[0], "x1": x[1], "y0": y[0], "y1": y[1]}
    return {"type": "line", **ends, "line": {"color": colour, "dash": dash, "width": width}}


def vertical(
    x: float, colour: str = MUTED, dash: str = "solid", width: float = 1, on: str = "x"
) -> dict[str, object]:
    """A line over the figure's whole height, at that value of the axis `on`."""
    return segment((x, x), (0, 1), colour, dash, width) | {"xref": on, "yref": "paper"}


def horizontal(y: float, colour: str, dash: str, on: str = "y") -> dict[str, object]:
    """A line across the figure's whole width, at that value of the axis `on`."""
    return segment((0, 1), (y, y), colour, dash) | {"xref": "paper", "yref": on}


def percent_columns(title: str, value: Any, low: Any, high: Any) -> dict[str, Any]:
    """A share and its interval, as columns of a figure's table."""
    shares = {title: value, CI_LOW: low, CI_HIGH: high}
    return {f"{header} (%)": 100 * share for header, share in shares.items()}


def band(x: Any, low: Any, high: Any, colour: str = ACCENT, name: str = "", **more: Any) -> list:
    """Two traces for each unbroken stretch of an interval. Put them before its line."""
    edge = {"mode": "lines", "hoverinfo": "skip", "showlegend": False, **more}
    edge["line"] = {"width": 0, **more.get("line", {})}
    fill = {"fill": "tonexty", "fillcolor": translucent(colour, 0.18)}
    x, low, high = np.asarray(x), np.asarray(low, float), np.asarray(high, float)
    known = np.flatnonzero(~np.isnan(low + high))
    # Across a gap, plotly would join the edges of different stretches.
    return [
        {**edge, **look, "x": x[stretch], "y": y[stretch], "name": f"{name} {side}".strip()}
        for stretch in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
        for side, y, look in (("low", low, {}), ("high", high, fill))
    ]


def error_bars(value: Any, low: Any, high: Any) -> Mapping[str, Any]:
    """An interval on each point, as a trace's `error_x` or `error_y`."""
    value = np.asarray(value, dtype=float)
    above, below = np.asarray(high) - value, value - np.asarray(low)
    return {"array": above, "arrayminus": below, "thickness": 1.2, "width": 3}


def plain(text: object) -> str:
    """Text from the data, made safe for plotly, which reads tags and `%{...}` in its labels."""
    return escape(str(text), quote=False).replace("%{", "&#37;{")

"""A chart of the core, as a page's figure."""

from typing import Any

import pandas as pd

from core.exhibits import COLOURS, Chart, Series

from .graph import CI_HIGH, CI_LOW, Figure, Trace, axis, band, error_bars, figure
from .theme import MUTED

_DASHES = ("solid", "dash", "dot", "dashdot")
_COUNTS_SHARE = 0.15
"""Of the height, for the numbers at risk."""


def chart_figure(chart: Chart) -> Figure:
    traces = [trace for series in chart.series for trace in _traces(series)]
    headers = {
        "x": chart.x_title,
        "y": chart.y_title,
        "low": CI_LOW,
        "high": CI_HIGH,
        "n": "Patients",
    }
    rows = pd.concat({one.name: one.points for one in chart.series}, names=["Line"]).droplevel(1)
    layout: dict[str, Any] = {
        "xaxis": axis(chart.x_title, range=chart.x_range, hoverformat=".3~r"),
        "yaxis": axis(chart.y_title, range=chart.y_range, hoverformat=".3~r"),
        "legend": {"traceorder": "normal"},
    }
    if (counts := chart.at_risk) is not None:
        cells = counts.stack()
        names, x = map(list, zip(*cells.index, strict=True))
        text = {"text": [f"{count:,}" for count in cells], "mode": "text", "cliponaxis": False}
        traces.append(
            {"x": x, "y": names, "yaxis": "y2", "showlegend": False, "hoverinfo": "skip", **text}
        )
        layout["xaxis"]["tickvals"] = list(counts.columns)
        layout["yaxis"]["domain"] = [_COUNTS_SHARE + 0.22, 1]
        place = {"domain": [0, _COUNTS_SHARE], "range": [len(counts) - 0.5, -0.5]}
        layout["yaxis2"] = {**place, "showgrid": False, "ticklabelstandoff": 20, "anchor": "free"}
        title = {"text": counts.index.name, "showarrow": False, "font": {"color": MUTED}}
        where = {"xref": "paper", "x": 0, "yref": "paper", "y": _COUNTS_SHARE, "yanchor": "bottom"}
        layout["annotations"] = [title | where]
    return figure(traces, table=rows[list(headers)].rename(columns=headers), **layout)


def _traces(series: Series) -> list[Trace]:
    points, colour = series.line, COLOURS[series.look]
    line = {
        "name": series.name,
        "x": points.x.to_numpy(),
        "y": points.y.to_numpy(),
        "mode": "lines+markers" if series.dots else "lines",
        "line": {"color": colour, "dash": _DASHES[series.look]},
    }
    if series.dots:
        return [line | {"error_y": error_bars(points.y, points.low, points.high)}]
    shaded = band(points.x, points.low, points.high, colour, series.name) if "low" in points else []
    return [*shaded, line]

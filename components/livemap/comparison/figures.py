"""The comparison's figures. Each group keeps one colour, one symbol and one kind of line."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from core.analyses.livemap import Comparison, DrugTarget, Exits

from ...graph import Figure, Trace, band, error_bars, figure, plain
from ...theme import ACCENT, BETTER, CAUTION, INK, MUTED, translucent

_LOOKS = ((CAUTION, "square", "dash"), (ACCENT, "circle", "solid"))


def chance(found: Comparison) -> Figure:
    days, name = found.win_probability_by_day, plain(found.design.groups[1].name)
    line = {"x": days.day.to_numpy(), "y": days.value.to_numpy(), "line": {"color": INK}}
    level = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": 0.5, "y1": 0.5}
    return _by_day(
        [*band(days.day, days.low, days.high, MUTED, "Share"), {"name": "Share", **line}],
        f"Pairs in which {name} is ahead",
        {"tickformat": ".0%", "range": [0, 1]},
        shapes=[{**level, "line": {"color": MUTED, "width": 1, "dash": "dot"}}],
        showlegend=False,
    )


def median_distance(found: Comparison) -> Figure:
    """An estimate that falls among the dead is drawn on a top line named for them."""
    values = found.by_day[["median", "median_low", "median_high"]]
    finite = values.to_numpy()[np.isfinite(values.to_numpy())]
    top = 1.15 * max(found.healthy_edge, finite.max(initial=0))
    days = found.by_day.assign(**values.clip(upper=top))
    dead = {"text": "dead", "x": 0, "xref": "paper", "y": top, "showarrow": False, "yshift": 8}
    return _by_day(
        _with_intervals(found, days, "median"),
        "Median distance",
        shapes=[_healthy_edge(found)],
        annotations=[dead] if np.isinf(values.to_numpy()).any() else [],
    )


def summed_distance(found: Comparison) -> Figure:
    traces = _with_intervals(found, found.by_day, "total")
    return _by_day(traces, "Sum of distances", {"rangemode": "tozero"})


def trajectories(found: Comparison) -> Figure:
    traces = []
    for rows, look in _groups(found, found.trajectories):
        for at, (stay_id, stay) in enumerate(rows.groupby("stay_id")):
            days, distance = stay.hour.to_numpy() / 24, stay.distance.to_numpy().round(2)
            ending = np.zeros(len(stay))
            ending[-1] = 10 if stay.died.iloc[0] else 0
            traces.append(
                look
                | {
                    "x": days.round(2),
                    "y": distance,
                    "line": {"color": look["line"]["color"], "width": 1},
                    "marker": {"color": look["line"]["color"], "symbol": "x", "size": ending},
                    "legendgroup": look["name"],
                    "showlegend": at == 0,
                    "customdata": [stay_id] * len(stay),
                    "hovertemplate": f"{plain(stay_id)}: %{{y}}<extra></extra>",
                }
            )
    return _by_day(traces, "Distance", shapes=[_healthy_edge(found)])


def scatter(found: Comparison, view: str, titles: tuple[str, str]) -> Figure:
    traces = [
        look
        | {
            "x": rows[f"{view}_x"].to_numpy(),
            "y": rows[f"{view}_y"].to_numpy(),
            "mode": "markers",
            "opacity": 0.75,
            "customdata": rows.stay_id.tolist(),
            "hovertext": [plain(stay_id) for stay_id in rows.stay_id],
            "hoverinfo": "text",
        }
        for rows, look in _groups(found, found.balance.points)
    ]
    return figure(traces, xaxis=_axis(titles[0]), yaxis=_axis(titles[1]))


def pairwise(found: Comparison) -> Figure:
    traces = [
        {
            "type": "box",
            "name": look["name"],
            "y": rows.mean_distance.to_numpy(),
            "marker": look["marker"] | {"size": 4},
        }
        for rows, look in _groups(found, found.balance.points)
    ]
    return figure(
        traces,
        xaxis={"type": "category"},
        yaxis=_axis("Mean distance to all others (SD)"),
        showlegend=False,
    )


def exit_curves(found: Comparison, exits: Exits, title: str) -> Figure:
    shares = exits.counts.cumsum(axis=1) / np.array(found.sizes)[:, None]
    traces = [
        _look(found, number)
        | {
            "x": np.arange(shares.shape[1] + 1),
            "y": np.r_[0, shares[number]],
            "hovertext": [f"{count} of {size}" for count in (0, *exits.counts[number].cumsum())],
            "hoverinfo": "text+name",
        }
        for number, size in enumerate(found.sizes)
    ]
    return _by_day(traces, title, {"tickformat": ".0%", "rangemode": "tozero"})


def last_sofa(found: Comparison) -> Figure:
    traces = _quartiles(found, found.last_sofa.by_day)
    return _by_day(traces, "Last SOFA (points)", {"rangemode": "tozero"})


def levels(found: Comparison, target: DrugTarget) -> Figure:
    window = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    window |= {"y0": 1 - target.margin, "y1": 1 + target.margin}
    look = {"fillcolor": translucent(BETTER, 0.15), "line": {"width": 0}}
    axis = {"rangemode": "tozero", "ticksuffix": "×"}
    return _by_day(
        _quartiles(found, target.by_day), "Level over its target", axis, shapes=[window | look]
    )


def _quartiles(found: Comparison, days: pd.DataFrame) -> list[Trace]:
    return [
        look
        | {
            "x": rows.day.to_numpy() + shift,
            "y": rows["median"].to_numpy(),
            "mode": "markers",
            "error_y": error_bars(rows["median"], rows.low, rows.high),
            "hovertext": [f"n = {count}" for count in rows.n],
            "hoverinfo": "y+text",
        }
        for shift, (rows, look) in zip((-0.1, 0.1), _groups(found, days), strict=True)
    ]


def _look(found: Comparison, number: int) -> Trace:
    colour, symbol, dash = _LOOKS[number]
    return {
        "name": plain(found.design.groups[number].name),
        "mode": "lines+markers",
        "line": {"color": colour, "dash": dash},
        "marker": {"color": colour, "symbol": symbol, "size": 6},
    }


def _groups(found: Comparison, table: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, Trace]]:
    return ((table[table.group == number], _look(found, number)) for number in (0, 1))


def _with_intervals(found: Comparison, days: pd.DataFrame, column: str) -> list[Trace]:
    traces = []
    for rows, look in _groups(found, days):
        low, high = rows[f"{column}_low"], rows[f"{column}_high"]
        traces += band(rows.day, low, high, look["line"]["color"], look["name"])
        traces.append(look | {"x": rows.day.to_numpy(), "y": rows[column].to_numpy()})
    return traces


def _healthy_edge(found: Comparison) -> dict[str, Any]:
    return {
        "type": "line",
        "xref": "paper",
        "x0": 0,
        "x1": 1,
        "y0": found.healthy_edge,
        "y1": found.healthy_edge,
        "line": {"color": translucent(BETTER, 0.8), "width": 1, "dash": "dot"},
    }


def _axis(title: str) -> dict[str, Any]:
    return {"title": {"text": title}}


def _by_day(traces: list[Trace], title: str, yaxis: dict | None = None, **layout: Any) -> Figure:
    days = max((np.max(trace["x"], initial=0) for trace in traces), default=0)
    xaxis = _axis("Days from admission") | {"dtick": 1 if days < 15 else 2}
    layout.setdefault("legend", {"traceorder": "normal"})
    return figure(traces, xaxis=xaxis, yaxis=_axis(title) | (yaxis or {}), **layout)

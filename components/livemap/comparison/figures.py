"""The comparison's figures. Each group keeps one colour, one symbol and one kind of line."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from core.analyses.livemap import Comparison, Course, DrugTarget, Exits
from core.wording import since

from ...downloads import STAY
from ...graph import (
    CI_HIGH,
    CI_LOW,
    Figure,
    Trace,
    axis,
    band,
    error_bars,
    figure,
    horizontal,
    plain,
)
from ...theme import ACCENT, BETTER, CAUTION, INK, MUTED, translucent

_LOOKS = ((CAUTION, "square", "dash"), (ACCENT, "circle", "solid"))


def labelled(found: Comparison, rows: pd.DataFrame, **headers: str) -> pd.DataFrame:
    """Those columns under those headers, after the name of each row's group if it has one."""
    table = rows[list(headers)].rename(columns=headers)
    if "group" in rows:
        names = {number: group.name for number, group in enumerate(found.design.groups)}
        table.insert(0, "Group", rows.group.map(names))
    return table


def win_probability(found: Comparison) -> Figure:
    days = found.win_probability_by_day
    title = f"Pairs in which {found.design.groups[1].name} is ahead"
    headers = {"value": f"{title} (%)", "low": f"{CI_LOW} (%)", "high": f"{CI_HIGH} (%)"}
    in_percent = days.assign(**100 * days[list(headers)])
    line = {"x": days.day.to_numpy(), "y": days.value.to_numpy(), "line": {"color": INK}}
    return _by_day(
        found,
        [*band(days.day, days.low, days.high, MUTED, "Share"), {"name": "Share", **line}],
        labelled(found, in_percent, day="Day", **headers, n="Patients"),
        plain(title),
        {"tickformat": ".0%", "range": [0, 1]},
        shapes=[horizontal(0.5, MUTED, "dot")],
        showlegend=False,
    )


def median_distance(found: Comparison) -> Figure:
    """An estimate that falls among the dead is drawn on a top line named for them."""
    headers = {"median": "Median distance", "median_low": CI_LOW, "median_high": CI_HIGH}
    values = found.by_day[list(headers)]
    finite = values.to_numpy()[np.isfinite(values.to_numpy())]
    top = 1.15 * max(found.healthy_edge, finite.max(initial=0))
    days = found.by_day.assign(**values.clip(upper=top))
    dead = {"text": "dead", "x": 0, "xref": "paper", "y": top, "showarrow": False, "yshift": 8}
    return _by_day(
        found,
        _with_intervals(found, days, "median"),
        labelled(found, found.by_day, day="Day", **headers).replace(np.inf, "dead"),
        headers["median"],
        shapes=[_healthy_edge(found)],
        annotations=[dead] if np.isinf(values.to_numpy()).any() else [],
    )


def summed_distance(found: Comparison) -> Figure:
    title, days = "Sum of distances", found.by_day
    headers = {"total": title, "total_low": CI_LOW, "total_high": CI_HIGH, "summed": "Patients"}
    table = labelled(found, days, day="Day", **headers)
    return _by_day(
        found, _with_intervals(found, days, "total"), table, title, {"rangemode": "tozero"}
    )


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
                    "customdata": [[stay_id, hour] for hour in stay.hour],
                    "hovertemplate": f"{plain(stay_id)}: %{{y}}<extra></extra>",
                }
            )
    shown = found.trajectories.assign(died=np.where(found.trajectories.died, "yes", "no"))
    died = f"Died by day {found.outcome.days}"
    table = labelled(found, shown, stay_id=STAY, hour="Hour", distance="Distance", died=died)
    return _by_day(found, traces, table, "Distance", shapes=[_healthy_edge(found)])


def scatter(found: Comparison, view: str, titles: tuple[str, str]) -> Figure:
    traces = [
        look
        | {
            "x": rows[f"{view}_x"].to_numpy(),
            "y": rows[f"{view}_y"].to_numpy(),
            "mode": "markers",
            "opacity": 0.75,
            "customdata": [[stay_id, 24] for stay_id in rows.stay_id],
            "hovertext": [plain(stay_id) for stay_id in rows.stay_id],
            "hoverinfo": "text",
        }
        for rows, look in _groups(found, found.balance.points)
    ]
    axes = {f"{view}_x": titles[0], f"{view}_y": titles[1]}
    table = labelled(found, found.balance.points, stay_id=STAY, **axes)
    return figure(traces, table=table, xaxis=axis(titles[0]), yaxis=axis(titles[1]))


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
    title = "Mean distance to all others (SD)"
    return figure(
        traces,
        table=labelled(found, found.balance.points, stay_id=STAY, mean_distance=title),
        xaxis={"type": "category"},
        yaxis=axis(title),
        showlegend=False,
    )


def exit_curves(found: Comparison, exits: Exits, title: str) -> Figure:
    so_far = np.pad(exits.counts.cumsum(axis=1), ((0, 0), (1, 0)))
    group, day = np.indices(so_far.shape).reshape(2, -1)
    count, size = so_far.ravel(), np.array(found.sizes)[group]
    days = pd.DataFrame({"group": group, "day": day, "n": count, "of": size, "share": count / size})
    traces = [
        look
        | {
            "x": rows.day.to_numpy(),
            "y": rows.share.to_numpy(),
            "hovertext": [f"{n} of {size}" for n, size in zip(rows.n, rows.of, strict=True)],
            "hoverinfo": "text+name",
        }
        for rows, look in _groups(found, days)
    ]
    table = labelled(
        found,
        days.assign(share=100 * days.share),
        day="Day",
        share=f"{title} (%)",
        n="Patients",
        of="Out of",
    )
    return _by_day(found, traces, table, title, {"tickformat": ".0%", "rangemode": "tozero"})


def last_sofa(found: Comparison) -> Figure:
    return _quartiles(found, found.last_sofa.by_day, "Last SOFA (points)", "Patients")


def levels(found: Comparison, target: DrugTarget) -> Figure:
    shown = _quartiles(found, target.by_day, "Level over its target (×)", "Levels")
    window = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    window |= {"y0": 1 - target.margin, "y1": 1 + target.margin}
    look = {"fillcolor": translucent(BETTER, 0.15), "line": {"width": 0}}
    shown["layout"]["shapes"] = [window | look]
    return shown


def course(found: Comparison, one: Course) -> Figure:
    shown = _quartiles(found, one.by_day, one.variable.title, "Patients")
    if 0 < 10 * one.by_day.low.min() < one.by_day.high.max():
        shown["layout"]["yaxis"] |= {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
    return shown


def _quartiles(found: Comparison, days: pd.DataFrame, title: str, counted: str) -> Figure:
    traces = [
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
    headers = {"median": f"{title}: median", "low": "Lower quartile", "high": "Upper quartile"}
    table = labelled(found, days, day="Day", **headers, n=counted)
    return _by_day(found, traces, table, plain(title), {"rangemode": "tozero"})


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


def _healthy_edge(found: Comparison) -> dict[str, object]:
    return horizontal(found.healthy_edge, translucent(BETTER, 0.8), "dot")


def _by_day(
    found: Comparison,
    traces: list[Trace],
    table: pd.DataFrame,
    title: str,
    yaxis: Trace | None = None,
    **layout: Any,
) -> Figure:
    days = max((np.max(trace["x"], initial=0) for trace in traces), default=0)
    xaxis = axis(since(plain(found.training.anchor), "Days"), dtick=1 if days < 15 else 2)
    layout.setdefault("legend", {"traceorder": "normal"})
    return figure(traces, table=table, xaxis=xaxis, yaxis=axis(title) | (yaxis or {}), **layout)

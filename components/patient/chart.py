"""The lanes as figures on one time axis, with their names and readings in HTML beside them."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from dash import html

from core.bedside.doubts import spikes
from core.bedside.first_look import onset
from core.bedside.record import Present, hours_at
from core.records import ADMISSION
from core.scores.hourly import Hourly
from core.scores.sofa import ORGANS, sofa

from ..graph import Figure, Trace, band, figure, plain
from ..numbers import number
from ..theme import BETTER, GRID, INK, MUTED, ORGAN_COLOURS, ORGAN_LABELS, translucent
from .chart_tables import lanes_table, sofa_table
from .lanes import Lane
from .panel import Line, Track
from .ticks import ticks
from .words import ago

Window = tuple[float, float]
_THIN, _TALL, _GAP = 19, 46, 5
_TICK_ROOM = 34  # the same as --tick-room in assets/patient.css
_LETTERS_ACROSS = 85  # on a tablet; on a phone, assets/patient.css hides them
_MOST_MARKS = 150


def lane_height(lane: Lane) -> int:
    return _TALL if lane.track else _THIN


def sofa_figure(hourly: Hourly, overlay: Sequence[Line], window: Window) -> Figure:
    scores, hours = sofa(hourly), np.append(-1, hourly.hour)

    def steps(column: str) -> dict[str, Any]:
        values = scores[column].to_numpy()
        return {"x": hours, "y": np.append(values[0], values), "mode": "lines"}

    traces = [
        {
            **steps(f"sofa_{organ}"),
            "name": ORGAN_LABELS[organ],
            "stackgroup": "organs",
            "line": {"width": 0, "shape": "vh"},
            "fillcolor": translucent(ORGAN_COLOURS[organ], 0.7),
            "hoverinfo": "skip",
        }
        for organ in reversed(ORGANS)
    ]
    total = {"name": "SOFA", "line": {"color": INK, "width": 1.4, "shape": "vh"}}
    traces.append({**steps("sofa"), **total, "hovertemplate": _hover("SOFA", 0, "")})
    for line in overlay:
        traces += _line_traces(line, Track("SOFA"), window)
    top = max(10, np.nanmax([0, *scores.sofa]) + 3)
    layout = _layout(hourly, window)
    if (began := onset(hourly)) and window[0] <= began.hour <= window[1]:
        label = {"text": "sepsis onset", "font": {"size": 11, "color": MUTED}, "showarrow": False}
        place = {"x": began.hour, "xanchor": "left", "y": 1, "yref": "paper", "yanchor": "top"}
        layout["annotations"] = [label | place]
    step = 4 if top < 18 else 8
    return figure(
        traces,
        table=sofa_table(hourly, overlay, window),
        about=_about(hourly),
        yaxis=_value_axis((0, top), tickvals=np.arange(step, top - 1, step)),
        **layout,
    )


def lanes_figure(hourly: Hourly, lanes: Sequence[Lane], window: Window) -> Figure:
    """Thin lanes that follow each other share a subplot, since each subplot takes time to draw."""
    groups: list[list[Lane]] = []
    for tall, some in groupby(lanes, lambda lane: lane.track is not None):
        group = list(some)
        groups += [[lane] for lane in group] if tall else [group]
    layout, traces = _layout(hourly, window), []
    total = remaining = sum(map(lane_height, lanes))
    count, layout["annotations"] = 0, []
    for group in groups:
        top, remaining = remaining, remaining - sum(map(lane_height, group))
        track, gap = group[0].track, _GAP if group[0].track else 0
        drawn, axis = _lines(track, window) if track else _spans(group, window)
        if not drawn:
            continue
        count += 1
        suffix = "" if count == 1 else count
        axis["domain"] = [(remaining + gap) / total, (top - gap) / total]
        layout[f"yaxis{suffix}"] = axis
        traces += [trace | {"yaxis": f"y{suffix}"} for trace in drawn]
        if track and track.normal:
            layout["shapes"].append(_normal_range(track.normal, f"y{suffix}"))
        if track and track.spiky:
            layout["annotations"] += _off_scale(
                drawn[0], track, axis["range"], window, f"y{suffix}"
            )
    table = lanes_table(lanes, window)
    return figure(traces, table=table, about=_about(hourly), barmode="overlay", **layout)


def lane_labels(lanes: Sequence[Lane], hour: int, present: Present) -> list[html.Div]:
    """Each row's name at its left and its reading at its right; the figure lies between."""
    rows = []
    for lane in lanes:
        value, note = lane.read(hour) if lane.read else ("", "")
        old = False
        if value and lane.measured and (reading := lane.measured(hour)):
            note, old = (
                ", ".join(filter(None, [note, ago(present.age(reading))])),
                present.finds_old(reading),
            )
        kind = "heading" if lane.read is None else "tall" if lane.track else "thin"
        unit: dict[str, Any] = {"data-unit": lane.track.unit if lane.track else ""}
        noted: dict[str, Any] = {"data-note": note}
        cells = [
            html.Span(lane.title, title=lane.title, **unit),
            html.Span(value, title=note, className="old" if old else None, **noted),
        ]
        style = {"--height": f"{lane_height(lane)}px"}
        rows.append(html.Div(cells, className=f"lane {kind}", style=style))
    return rows


def _about(hourly: Hourly) -> str:
    return f"Stay {hourly.cohort.stays.stay_id.iloc[0]}"


def _layout(hourly: Hourly, window: Window) -> dict[str, Any]:
    began = onset(hourly)
    dotted = {"type": "line", "yref": "paper", "y0": 0, "y1": 1}
    dotted["line"] = {"color": MUTED, "width": 1, "dash": "dot"}
    shapes = [dotted | {"x0": began.hour, "x1": began.hour}] if began else []
    if hourly.cohort.anchor != ADMISSION and window[0] < (
        zero := hours_at(hourly, hourly.began)[0]
    ):
        shade = {"type": "rect", "line": {"width": 0}, "fillcolor": translucent(MUTED, 0.12)}
        shapes.append(dotted | shade | {"x0": window[0], "x1": zero})
    return {
        "margin": {"l": _TICK_ROOM, "r": 0, "t": 0, "b": 0, "autoexpand": False},
        "xaxis": {
            "type": "linear",
            "range": window,
            "tickvals": list(ticks(hourly, window)),
            "fixedrange": True,
            "automargin": False,
            "showticklabels": False,
        },
        "shapes": shapes,
        "showlegend": False,
        "dragmode": False,
    }


def _value_axis(limits: Sequence[float], **more: Any) -> dict[str, Any]:
    plain_axis = {"type": "linear", "fixedrange": True, "automargin": False, "showgrid": False}
    return {**plain_axis, "range": limits, "tickfont": {"size": 10}, **more}


def _normal_range(normal: tuple[float, float], axis: str) -> dict[str, Any]:
    across = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below"}
    look = {"line": {"width": 0}, "fillcolor": translucent(BETTER, 0.09)}
    return {**across, **look, "yref": axis, "y0": normal[0], "y1": normal[1]}


def _hover(name: str, decimals: int, unit: str) -> str:
    return f"{plain(name)} %{{y:,.{decimals}f}} {plain(unit)}<br>hour %{{x:.1~f}}<extra></extra>"


def _line_traces(line: Line, track: Track, window: Window) -> list[Trace]:
    hours = np.asarray(line.hours, dtype=float)
    first, stop = np.searchsorted(hours, window)
    part = slice(max(first - 1, 0), stop + 1)
    hours, values = hours[part].round(3), np.asarray(line.values, dtype=float)[part]
    present = np.pad(~np.isnan(values), 1)
    alone = (present[1:-1] & ~present[:-2] & ~present[2:]).any()
    marked = (line.measured or alone) and len(hours) <= _MOST_MARKS
    trace = {
        "x": hours,
        "y": values,
        "name": plain(f"{line.name} ({track.unit})" if track.unit else line.name),
        "mode": "lines+markers" if marked else "lines",
        "line": {"color": line.colour, "width": 1.2, "dash": "dot" if line.dashed else "solid"},
        "marker": {"size": 4.5 if line.measured else 2.5, "color": line.colour},
        "hovertemplate": _hover(line.name, track.decimals, track.unit),
    }
    if line.low is None or line.high is None:
        return [trace]
    low, high = np.asarray(line.low)[part], np.asarray(line.high)[part]
    return [*band(hours, low, high, line.colour, plain(line.name)), trace]


def _lines(track: Track, window: Window) -> tuple[list[Trace], dict[str, Any]]:
    traces = [trace for line in track.lines for trace in _line_traces(line, track, window)]
    values = np.concatenate([trace["y"] for trace in traces]).astype(float)
    if track.spiky and track.normal:
        values = values[~spikes(values, track.normal)]
    values = values[np.isfinite(values)]
    if not len(values):
        return [], {}
    low, high = track.limits or (values.min(), values.max())
    ticks = sorted({round(float(low), track.decimals), round(float(high), track.decimals)})
    if track.normal and not track.limits:
        # Reach the usual range, so that a value far from it looks far.
        low, high = min(low, track.normal[1]), max(high, track.normal[0])
    margin = 0.12 * (high - low) or 0.1 * abs(high) or 1
    if ticks[-1] - ticks[0] < 0.4 * (high - low):
        ticks = ticks[-1:]
    axis = _value_axis((low - margin, high + margin), tickvals=ticks, tickformat=",~f")
    return traces, axis | {"zeroline": low < 0 < high and not track.normal, "zerolinecolor": GRID}


def _off_scale(
    trace: Trace, track: Track, limits: Window, window: Window, axis: str
) -> list[dict[str, Any]]:
    """Writes the farthest readings that the lane has no room for at its edge: they may be true."""
    hours, values = trace["x"], trace["y"]
    beyond = np.fmax(limits[0] - values, values - limits[1])
    beyond[(hours < window[0]) | (hours > window[1])] = 0
    named: list[int] = []
    for at in sorted(np.flatnonzero(beyond > 0).tolist(), key=lambda at: -beyond[at]):
        if all(abs(hours[at] - hours[other]) > (window[1] - window[0]) / 14 for other in named):
            named.append(at)
    look = {"showarrow": False, "font": {"size": 10, "color": MUTED}, "yref": axis, "borderpad": 0}
    return [
        look
        | {"x": hours[at], "y": limits[high], "yanchor": "top" if high else "bottom"}
        | {"text": "▼▲"[high] + number(values[at], track.decimals)}
        | {"xanchor": "left" if hours[at] < np.mean(window) else "right"}
        for at in named
        for high in [int(values[at] > limits[1])]
    ]


def _spans(lanes: Sequence[Lane], window: Window) -> tuple[list[Trace], dict[str, Any]]:
    traces = []
    for row, lane in enumerate(lanes):
        spans = lane.within(window)
        if not spans:
            continue
        starts, ends = np.clip([(span.start, span.end) for span in spans], *window).T.copy()
        colours, texts = [span.colour for span in spans], [plain(span.text) for span in spans]
        trace: Trace = {
            "name": plain(lane.title),
            "y": np.full(len(spans), row),
            "hovertext": [plain(f"{lane.title}: {span.label}") for span in spans],
            "hoverinfo": "text",
        }
        if spans[0].start == spans[0].end:
            marker = {"color": colours, "symbol": texts, "size": 9, "line": {"width": 0}}
            traces.append(trace | {"x": starts, "mode": "markers", "marker": marker})
            continue
        inside = {"textposition": "inside", "insidetextanchor": "middle", "textangle": 0}
        inside["constraintext"] = "none"
        bars = {
            "type": "bar",
            "orientation": "h",
            "base": starts,
            "x": ends - starts,
            "width": 0.84,
        }
        room = (ends - starts) / (window[1] - window[0]) * _LETTERS_ACROSS
        texts = [text * bool(len(text) + 1 < fits) for text, fits in zip(texts, room, strict=True)]
        look = {"marker": {"color": colours}, "text": texts, "textfont": {"size": 10, "color": INK}}
        traces.append(trace | bars | inside | look)
    return traces, _value_axis((len(lanes) - 0.5, -0.5), visible=False)

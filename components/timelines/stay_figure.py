"""A whole stay in one picture: two ribbons above the fuzzy levels, on one time axis."""

from collections.abc import Sequence

import numpy as np

from core.analyses.timelines import ANY_DRUG, NO_CLUSTER, Kind, Ribbon, Timeline
from core.bedside.antibiotics import systemic_courses
from core.scores.hourly import Hourly, cached_on_cohort
from core.wording import since

from ..graph import Figure, Trace, axis, figure, plain
from ..numbers import number
from ..theme import FAINT, INK, MUTED, translucent
from .colours import LABEL_INK, LEVEL_COLOURS, PICKED_OUT, cluster_colour, stepped
from .stay_table import stay_table
from .words import hourly_labels, in_units, level_ranges, printing, shift_words

MOST_HOURS = 21 * 24
_ROW, _LANE, _RIBBON, _GAP, _MARGINS = 15, 12, 26, 9, 74  # in pixels
_CODES_ACROSS = 24  # as many as fit side by side on a tablet


class _Rows:
    """Hands out heights from the top down, so that everything shares one pair of axes."""

    def __init__(self) -> None:
        self.bottom = 0.0
        self.ticks: dict[float, str] = {}

    def take(self, labels: Sequence[str], height: float, gap: float = _GAP) -> np.ndarray:
        edges = self.bottom + gap + height * np.arange(len(labels) + 1)
        self.ticks |= dict(zip((edges[:-1] + height / 2).tolist(), labels, strict=True))
        self.bottom = edges[-1]
        return edges


def shown_hours(timeline: Timeline, hour: int) -> np.ndarray:
    """All of them, or the three weeks of a longer stay that hold the hour."""
    count = len(timeline.hourly)
    first = max(0, min(hour - hour % MOST_HOURS, count - MOST_HOURS))
    return np.arange(first, min(count, first + MOST_HOURS))


def stay_figure(timeline: Timeline, hour: int, si: bool) -> Figure:
    """Its height is in its layout."""
    drawn = _part(timeline.hourly, timeline, hour // MOST_HOURS, si)
    layout = drawn["layout"]
    cursor = _upright(hour, 0, layout["height"] - _MARGINS, color=INK, width=2)
    return drawn | {"layout": layout | {"shapes": [*layout["shapes"], cursor]}}


@cached_on_cohort
def _part(_stay: Hourly, timeline: Timeline, part: int, si: bool) -> Figure:
    """All but the chosen hour, so that moving it draws nothing anew."""
    model, hours, rows, traces = (
        timeline.model,
        shown_hours(timeline, part * MOST_HOURS),
        _Rows(),
        [],
    )
    shifts = [shift for shift in timeline.shifts if hours[0] <= shift.hour <= hours[-1]]
    marks = rows.take(["Lasting shifts"], _ROW, 0).mean()
    monitoring = timeline.monitoring
    traces += _ribbon(monitoring, hours, rows, 0) + _membership(monitoring, hours, rows)
    if timeline.therapy:
        traces += _ribbon(timeline.therapy, hours, rows, _GAP)
        traces += _antibiotics(timeline, timeline.therapy, hours, rows)
    present = monitoring.present(hours)
    for sets, gap in ((model.monitoring.sets, _GAP), (model.monitoring.other_sets, 2 * _GAP)):
        if names := [name for name in sets if name in present]:
            traces.append(_levels(names, monitoring, hours, rows, si, gap))
    traces.append(
        {
            "name": "Shifts",
            "x": [shift.hour - 0.5 for shift in shifts],
            "y": [marks] * len(shifts),
            "hovertext": [
                f"Hour {s.hour}, "
                + plain(shift_words(model.monitoring, s, si))
                .replace(": ", ":<br>")
                .replace(", ", "<br>")
                for s in shifts
            ],
            "hoverinfo": "text",
            "mode": "markers",
            "marker": {"symbol": "triangle-down", "size": 11, "color": INK},
        }
    )
    lines = [
        _upright(shift.hour - 0.5, marks, rows.bottom, color=MUTED, width=1, dash="dot")
        for shift in shifts
    ]
    return figure(
        traces,
        table=stay_table(timeline, hours, si),
        about=f"Stay {timeline.stay_id}",
        height=rows.bottom + _MARGINS,
        showlegend=False,
        margin={"l": 150, "r": 12, "t": 24, "b": _MARGINS - 24},
        shapes=lines,
        xaxis=axis(
            since(plain(timeline.hourly.cohort.anchor)),
            range=[hours[0] - 0.5, hours[-1] + 0.5],
            tickformat="d",
            **{"dtick": 1} if len(hours) <= _CODES_ACROSS else {},
            showgrid=False,
            ticks="outside",
        ),
        yaxis={
            "range": [rows.bottom + 2, 0],
            "tickvals": list(rows.ticks),
            "ticktext": list(rows.ticks.values()),
            "tickfont": {"size": 11},
            "showgrid": False,
            "fixedrange": True,
        },
        meta=[hours[0], hours[-1]],
        uirevision=f"{timeline.stay_id} {hours[0]}",
    )


def _upright(x: float, top: float, bottom: float, **line: object) -> dict[str, object]:
    return {"type": "line", "x0": x, "x1": x, "y0": top, "y1": bottom, "line": line}


def _cells(name: str, hours: np.ndarray, edges: np.ndarray, z: np.ndarray, **more: object) -> Trace:
    x = np.append(hours, hours[-1] + 1) - 0.5
    cells = {"type": "heatmap", "name": name, "x": x, "y": edges, "z": z}
    return {**cells, "hoverongaps": False, "ygap": 1, **more}


def _ribbon(ribbon: Ribbon, hours: np.ndarray, rows: _Rows, gap: float) -> list[Trace]:
    """Each run of hours carries its code. If one has no room for it, each cluster gets a lane."""
    kind, clusters = ribbon.clustering.kind, ribbon.clusters[hours]
    title = f"{kind.capitalize()} cluster"
    edges = rows.take([f"<b>{title}</b>"], _RIBBON, gap)
    labels = [plain(label) for label in hourly_labels(ribbon)[hours]]
    degree = [f"<br>to a degree of {d:.2f}" if d > 0 else "" for d in ribbon.membership[hours]]
    first = np.flatnonzero(np.diff(clusters, prepend=-1))
    length, named = np.diff(first, append=len(hours)), clusters[first] != NO_CLUSTER
    roomy = named & (length * _CODES_ACROSS >= len(hours))
    traces: list[Trace] = [
        _cells(
            title,
            hours,
            edges,
            clusters[None],
            text=[np.char.add(labels, degree).tolist()],
            hovertemplate="Hour %{x:.0f}, %{text}<extra></extra>",
            **stepped([cluster_colour(n) for n in range(ribbon.clustering.k + 1)]),
        ),
        {
            "name": f"{title} codes",
            "x": (hours[first] + (length - 1) / 2)[roomy],
            "y": np.full(roomy.sum(), edges.mean()),
            "text": [kind.code(cluster) for cluster in clusters[first][roomy]],
            "mode": "text",
            "textfont": {"color": LABEL_INK, "size": 11},
            "hoverinfo": "skip",
        },
    ]
    if (named & ~roomy).any():
        visited = np.unique(clusters[first][named])
        edges = rows.take([kind.code(cluster) for cluster in visited], _LANE, 2)
        inside = (clusters == visited[:, None]).astype("int8")
        colours = stepped([cluster_colour(NO_CLUSTER), PICKED_OUT])
        traces.append(_cells(f"{title} lanes", hours, edges, inside, hoverinfo="none", **colours))
    return traces


def _membership(ribbon: Ribbon, hours: np.ndarray, rows: _Rows) -> list[Trace]:
    top, bottom = rows.take(["Degree in it, 0 to 1"], _RIBBON - 6, 2)
    degree = np.nan_to_num(ribbon.membership[hours])
    x = np.repeat(np.append(hours, hours[-1] + 1) - 0.5, 2)
    y = np.concatenate([[bottom], np.repeat(bottom - degree * (bottom - top), 2), [bottom]])
    area = {"fill": "toself", "fillcolor": translucent(FAINT, 0.7), "line": {"width": 0}}
    return [{"name": "Degree", "x": x, "y": y, "mode": "lines", "hoverinfo": "skip", **area}]


def _antibiotics(timeline: Timeline, ribbon: Ribbon, hours: np.ndarray, rows: _Rows) -> list[Trace]:
    given = systemic_courses(timeline.hourly)
    names = [name for name in dict.fromkeys([ANY_DRUG, *given.drug]) if name in ribbon.values]
    if not names:
        return []
    edges = rows.take([plain(name.capitalize()[:30]) for name in names], _ROW, 2)
    levels, text = [], []
    for name in names:
        sets = ribbon.clustering.sets_of(name)
        ranges = level_ranges(sets, lambda days: number(days, 1), "days")
        levels.append(sets.levels(ribbon.values[name][hours]))
        text.append(_hover_lines(plain(name.capitalize()), Kind.THERAPY, ranges, levels[-1]))
    middle = (edges[:-1] + _ROW / 2)[[names.index(drug) for drug in given.drug]]
    gaps = np.full(len(given), np.nan)
    return [
        _cells(
            "Days of therapy",
            hours,
            edges,
            np.where(levels, levels, np.nan),
            text=text,
            customdata=[ribbon.values[name][hours].tolist() for name in names],
            hovertemplate="Hour %{x:.0f}, day %{customdata}<br>%{text}<extra></extra>",
            **stepped(LEVEL_COLOURS[Kind.THERAPY], 1),
        ),
        {
            "name": "Courses",
            # A row covers the hour before it, and is drawn around its own number.
            "x": np.column_stack([given.start + 0.5, given.end + 0.5, gaps]).ravel(),
            "y": np.column_stack([middle, middle, gaps]).ravel(),
            "mode": "lines+markers",
            "line": {"color": INK, "width": 1.5},
            "marker": {"color": INK, "size": 5},
            "hoverinfo": "skip",
        },
    ]


def _levels(
    names: Sequence[str], ribbon: Ribbon, hours: np.ndarray, rows: _Rows, si: bool, gap: float
) -> Trace:
    clustering, levels, text, values = ribbon.clustering, [], [], []
    for name in names:
        sets, column = clustering.sets_of(name), ribbon.values[name][hours]
        unit, factor, decimals = printing(clustering, name, si)
        ranges = level_ranges(sets, in_units(clustering, name, si), plain(unit))
        levels.append(sets.levels(column))
        label = f"{plain(unit)}<br>{plain(clustering.label(name))}"
        text.append(_hover_lines(label, Kind.MONITORING, ranges, levels[-1]))
        values.append((column * factor).round(decimals).tolist())
    return _cells(
        "Levels",
        hours,
        rows.take([plain(clustering.label(name)) for name in names], _ROW, gap),
        np.where(levels, levels, np.nan),
        text=text,
        customdata=values,
        hovertemplate="Hour %{x:.0f}: <b>%{customdata}</b> %{text}<extra></extra>",
        **stepped(LEVEL_COLOURS[Kind.MONITORING], 1),
    )


def _hover_lines(label: str, kind: Kind, ranges: Sequence[str], levels: np.ndarray) -> list[str]:
    words = kind.level_words
    lines = [f"{label}: {word} ({span})" for word, span in zip(words[1:], ranges, strict=True)]
    return np.array(["", *lines], dtype=object)[levels].tolist()

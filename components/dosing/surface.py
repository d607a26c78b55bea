"""The dose surface and its slices."""

from typing import Any

import numpy as np
import pandas as pd

from core.analyses.dosing import FLUID, SAFE_MAP, VASOPRESSOR, Doses, Moment, Surface

from ..graph import Figure, Trace, axis, band, figure, horizontal, vertical
from ..theme import ACCENT, FAINT, INK, MUTED, SURFACE, WORSE, translucent
from .words import DOSE_AXES, DOSE_NAMES, OUTCOME_NAMES, OUTCOME_UNITS

Reach = dict[str, tuple[float, float]]
"""The range of each dose's axis."""

_MARKS: dict[str, dict[str, Any]] = {
    "present": {"symbol": "square-open", "size": 17, "color": INK, "line": {"width": 1.5}},
    "given": {"symbol": "circle", "size": 12, "color": INK, "line": {"width": 1, "color": SURFACE}},
    "chosen": {
        "symbol": "star",
        "size": 17,
        "color": ACCENT,
        "line": {"width": 1, "color": SURFACE},
    },
    "yours": {"symbol": "circle-open", "size": 27, "color": ACCENT, "line": {"width": 2.5}},
}
_PARTS = {
    "": "",
    "_low": ": 90% interval from",
    "_high": ": 90% interval to",
    "_least": ": lowest perceptron",
    "_most": ": highest perceptron",
}
_COLOURS = [[0, "#fdf0d0"], [0.5, "#f0ad4e"], [1, "#c44e00"]]
_GREYS = [[0, "rgba(140,148,158,0.1)"], [1, "rgba(140,148,158,0.34)"]]
# The colours span at least this much, so that a flat surface looks flat.
_LEAST_SPAN = {"points": 0.5, "mmHg": 6.0}


def reach(surface: Surface, marks: dict[str, Doses], whole: bool) -> Reach:
    """The whole grid, or enough of it for the supported doses and the marks."""
    fluids, rates = np.nonzero(surface.supported)
    marked = np.array(list(marks.values()))
    axes = {
        "fluid": (FLUID.levels, FLUID.spacing, fluids, marked[:, 0], 1200),
        "vasopressor": (VASOPRESSOR.levels, VASOPRESSOR.spacing, rates, marked[:, 1], 0.2),
    }
    ranges = {}
    for dose, (levels, spacing, supported, wanted, least) in axes.items():
        near = max(least, 1.25 * levels[supported].max(initial=0), 1.15 * wanted.max())
        top = max(levels[-1] if whole else min(near, levels[-1]), wanted.max())
        ranges[dose] = (-spacing / 2, float(top) + spacing / 2)
    return ranges


def surface_figure(
    moment: Moment, outcome: str, marks: dict[str, Doses], ranges: Reach, about: str
) -> Figure:
    surface = moment.surface
    unit, supported = OUTCOME_UNITS[outcome], surface.supported.T
    values = surface.of(outcome).T.round(2)
    shown = values[supported] if supported.any() else values
    middle, half = (shown.max() + shown.min()) / 2, max(np.ptp(shown), _LEAST_SPAN[unit]) / 2
    middle = max(middle, half)  # no score is below zero
    grid = {"x": FLUID.levels, "y": VASOPRESSOR.levels}
    cells = {**grid, "type": "heatmap", "hoverongaps": False, "reversescale": outcome == "map"}
    hover = f"%{{x}} mL, %{{y:.2f}} µg/kg/min<br>{OUTCOME_NAMES[outcome]} %{{z:.2f}} {unit}"
    traces: list[Trace] = [
        {
            **cells,
            "name": "Unsupported",
            "z": np.where(supported, np.nan, values),
            "colorscale": _GREYS,
            "showscale": False,
            "hovertemplate": f"{hover}<br>Too few similar patients received this<extra></extra>",
        },
        {
            **cells,
            "name": "Supported",
            "z": np.where(supported, values, np.nan),
            "zmin": middle - half,
            "zmax": middle + half,
            "colorscale": _COLOURS,
            "colorbar": {
                "title": {"text": _title(outcome), "side": "right"},
                "thickness": 12,
                "outlinewidth": 0,
            },
            "hovertemplate": f"{hover}<extra></extra>",
        },
    ]
    pressure = surface.of("map").T.round(2)
    # Where the MAP falls with the vasopressor, the line would mark the wrong side as safe.
    if (
        moment.explorer.evidence.vasopressor_raises_map
        and pressure.min() < SAFE_MAP < pressure.max()
    ):
        edge = {"coloring": "none", "start": SAFE_MAP, "end": SAFE_MAP, "size": 1}
        line = {"color": INK, "width": 1.5, "dash": "dash"}
        named = {"name": "Predicted MAP 65", "showlegend": True, "hoverinfo": "skip"}
        traces.append(
            {**grid, **named, "type": "contour", "z": pressure, "contours": edge, "line": line}
        )
    traces += [_mark(name, doses) for name, doses in marks.items()]
    x, y = (axis(DOSE_AXES[d], range=ranges[d], showgrid=False) for d in DOSE_AXES)
    return figure(
        traces,
        table=_surface_table(surface, outcome, marks, ranges),
        about=about,
        xaxis=x,
        yaxis=y,
        legend={"itemsizing": "constant", "y": 1.02},
    )


def _surface_table(
    surface: Surface, outcome: str, marks: dict[str, Doses], ranges: Reach
) -> pd.DataFrame:
    """The cells in view. A mark is named in the cell nearest to it."""
    fluid, rate = np.meshgrid(FLUID.levels, VASOPRESSOR.levels, indexing="ij")
    shown = (fluid <= ranges["fluid"][1]) & (rate <= ranges["vasopressor"][1])
    marked = np.full(fluid.shape, "", object)
    for name, doses in marks.items():
        cell = (
            FLUID.nearest_level(np.array(doses[0])),
            VASOPRESSOR.nearest_level(np.array(doses[1])),
        )
        if max(cell) < len(marked):
            marked[cell] = f"{marked[cell]}; {DOSE_NAMES[name]}".lstrip("; ")
    numbers = {
        DOSE_AXES["fluid"]: fluid,
        DOSE_AXES["vasopressor"]: rate,
        **{_title(name): surface.of(name).round(2) for name in (outcome, "map")},
        "Supported": np.where(surface.supported, "yes", "no"),
        "Nearest to": marked,
    }
    return pd.DataFrame({header: cells[shown] for header, cells in numbers.items()})


def slices_figure(
    slices: dict[str, pd.DataFrame], outcome: str, yours: Doses, ranges: Reach, about: str
) -> Figure:
    """A column a dose: a SOFA above, and the MAP below."""
    outcomes = ("sofa_without_circulation" if outcome == "map" else outcome, "map")
    slices = {dose: cut[cut[dose] <= ranges[dose][1]] for dose, cut in slices.items()}
    traces: list[Trace] = []
    shapes = [horizontal(SAFE_MAP, WORSE, "dash", on="y2")]
    layout: dict[str, Any] = {}
    for (dose, cut), suffix, domain, at in zip(
        slices.items(), ("", "2"), ([0, 0.48], [0.52, 1]), yours, strict=True
    ):
        layout[f"xaxis{suffix}"] = axis(
            DOSE_AXES[dose], range=ranges[dose], anchor="y2", domain=domain
        )
        shapes.append(vertical(at, ACCENT, "dash", on=f"x{suffix}"))
        for name, row in zip(outcomes, ("y", "y2"), strict=True):
            drawn = _slice(cut, dose, name, not traces)
            traces += [trace | {"xaxis": f"x{suffix}", "yaxis": row} for trace in drawn]
    for name, key, domain in zip(
        outcomes, ("yaxis", "yaxis2"), ([0.54, 1], [0, 0.46]), strict=True
    ):
        title = _title(name).replace(" without ", " without<br>")
        layout[key] = axis(title, domain=domain)
    table = _slices_table(slices, outcomes)
    legend = {"traceorder": "normal"}
    layout["margin"] = {"b": 64}  # on a tablet the buttons would hide the right-hand unit
    return figure(traces, table=table, about=about, shapes=shapes, legend=legend, **layout)


def _slices_table(slices: dict[str, pd.DataFrame], outcomes: tuple[str, str]) -> pd.DataFrame:
    rows = pd.concat(slices, names=["varied"]).reset_index("varied").reset_index(drop=True)
    numbers = {
        "Dose that varies": rows.varied,
        **{title: rows[dose] for dose, title in DOSE_AXES.items()},
        "Supported": rows.supported.map({True: "yes", False: "no"}),
        **{
            _title(name) + words: rows[name + suffix].round(2)
            for name in outcomes
            for suffix, words in _PARTS.items()
        },
    }
    return pd.DataFrame(numbers)


def _title(outcome: str) -> str:
    return f"{OUTCOME_NAMES[outcome]} ({OUTCOME_UNITS[outcome]})"


def _slice(cut: pd.DataFrame, dose: str, outcome: str, in_legend: bool) -> list[Trace]:
    x, value = cut[dose].to_numpy(), cut[outcome].to_numpy().round(2)
    wide = band(
        x, cut[f"{outcome}_low"].round(2), cut[f"{outcome}_high"].round(2), FAINT, "90% interval"
    )
    narrow = band(
        x, cut[f"{outcome}_least"].round(2), cut[f"{outcome}_most"].round(2), ACCENT, "Perceptrons"
    )
    wide[1] |= {
        "name": "90% interval",
        "showlegend": in_legend,
        "fillcolor": translucent(FAINT, 0.25),
    }
    narrow[1] |= {"name": "The five perceptrons", "showlegend": in_legend}
    hover = f"%{{x}}: %{{y:.2f}} {OUTCOME_UNITS[outcome]}<extra></extra>"
    line = {"x": x, "mode": "lines", "showlegend": in_legend, "hovertemplate": hover}
    supported = {
        "y": np.where(cut.supported, value, np.nan),
        "mode": "lines+markers",
        "marker": {"size": 3},
    }
    return [
        *wide,
        *narrow,
        {
            **line,
            "name": "Unsupported",
            "y": value,
            "line": {"color": MUTED, "width": 1, "dash": "dot"},
        },
        {**line, **supported, "name": "Supported", "line": {"color": INK, "width": 2.5}},
    ]


def _mark(name: str, doses: Doses) -> Trace:
    return {
        "x": [doses[0]],
        "y": [doses[1]],
        "name": DOSE_NAMES[name],
        "mode": "markers",
        "marker": _MARKS[name],
        "cliponaxis": False,
        "hovertemplate": f"{DOSE_NAMES[name]}: %{{x:.0f}} mL, %{{y:.2f}} µg/kg/min<extra></extra>",
    }

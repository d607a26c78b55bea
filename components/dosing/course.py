"""Given and chosen doses through a stay."""

from typing import Any

import numpy as np
import pandas as pd

from core.analyses.dosing import SAFE_MAP, STEP_HOURS
from core.wording import since

from ..graph import Figure, Trace, axis, band, figure, horizontal, plain
from ..theme import ACCENT, FAINT, INK, WORSE, translucent
from .words import DOSE_AXES

_MAP = "MAP<br>(mmHg)"
_GAP = 0.05


def course_figure(
    hours: pd.DataFrame, hour: int, with_doses: bool, about: str, anchor: str
) -> Figure:
    """The doses are those of the 4-hour steps that pass through `hour`."""
    rows = {"SOFA<br>(points)": _sofa(hours)}
    steps = hours[hours.hour % STEP_HOURS == hour % STEP_HOURS]
    if with_doses:
        pressure = _series("MAP", hours.hour, hours["map"], 0) | {"showlegend": False}
        rows |= {
            _MAP: [pressure],
            "Fluid<br>(mL in 4 h)": _doses(steps, "fluid", 0),
            "Vasopressor<br>(µg/kg/min)": _doses(steps, "vasopressor", 2),
        }
    traces: list[Trace] = []
    layout: dict[str, Any] = {}
    height = (1 + _GAP) / len(rows)
    for number, (title, drawn) in enumerate(rows.items()):
        suffix, top = str(number + 1) if number else "", 1 - number * height
        traces += [trace | {"yaxis": f"y{suffix}"} for trace in drawn]
        layout[f"yaxis{suffix}"] = axis(
            title,
            domain=[max(top - height + _GAP, 0), top],
            rangemode="normal" if title == _MAP else "nonnegative",
            fixedrange=True,
        )
    step = {"type": "rect", "x0": hour, "x1": hour + STEP_HOURS, "yref": "paper", "y0": 0, "y1": 1}
    shapes: list[dict[str, Any]] = [
        step | {"fillcolor": translucent(ACCENT, 0.14), "line": {"width": 0}}
    ]
    if with_doses:
        shapes.append(horizontal(SAFE_MAP, WORSE, "dash", on="y2"))
    return figure(
        traces,
        table=_table(hours, steps if with_doses else None),
        about=about,
        xaxis=axis(since(plain(anchor)), anchor=f"y{suffix}"),
        shapes=shapes,
        hovermode="x",
        legend={"traceorder": "normal"},
        **layout,
    )


def _table(hours: pd.DataFrame, steps: pd.DataFrame | None) -> pd.DataFrame:
    numbers = {
        "Hour": hours.hour,
        "SOFA as known (points)": hours.sofa,
        "SOFA forecast for 4 h later (points)": hours.next_sofa,
        "90% interval from (points)": hours.next_sofa_low,
        "90% interval to (points)": hours.next_sofa_high,
    }
    if steps is not None:
        numbers["MAP (mmHg)"] = hours["map"]
        for dose, title in DOSE_AXES.items():
            numbers[f"Given: {title}"] = steps[f"given_{dose}"]
            numbers[f"Explorer's choice: {title}"] = steps[dose]
    return pd.DataFrame(numbers)


def _sofa(hours: pd.DataFrame) -> list[Trace]:
    later = hours.hour + STEP_HOURS
    known = hours.next_sofa.notna()
    expected = _series("Forecast, made 4 h before", later, hours.next_sofa, 1)
    return [
        *band(
            later[known], hours.next_sofa_low[known], hours.next_sofa_high[known], name="Forecast"
        ),
        expected | {"line": {"color": ACCENT, "width": 1.2, "dash": "dot"}},
        _series("SOFA as known", hours.hour, hours.sofa, 0),
    ]


def _doses(steps: pd.DataFrame, dose: str, decimals: int) -> list[Trace]:
    def both(name: str, values: pd.Series) -> Trace:
        trace = _series(name, steps.hour + STEP_HOURS / 2, values, decimals)
        place = {"customdata": steps.hour.tolist(), "legendgroup": name}
        return trace | place | {"showlegend": dose == "fluid"}

    bars = {"type": "bar", "width": STEP_HOURS * 0.9, "marker": {"color": FAINT}}
    stars = {"mode": "markers", "marker": {"symbol": "star", "size": 9, "color": ACCENT}}
    return [
        both("Given", steps[f"given_{dose}"]) | bars,
        both("Explorer's choice", steps[dose]) | stars | {"cliponaxis": False},
    ]


def _series(name: str, x: pd.Series, y: pd.Series, decimals: int) -> Trace:
    return {
        "name": name,
        "x": np.asarray(x),
        "y": np.asarray(y),
        "mode": "lines",
        "line": {"color": INK, "width": 1.4},
        "hovertemplate": f"{name}: %{{y:.{decimals}f}}<extra></extra>",
    }

"""One variable in a family: its spread now, and its course over the stay."""

import numpy as np
import pandas as pd

from core.analyses.family import Family

from ..graph import Figure, Trace, band, figure, plain
from ..theme import ACCENT, FAINT, INK, MUTED, translucent
from .words import quartiles, shown_as

MEMBERS_TRACED = 15
_MOST_CATEGORIES = 12
_FEWEST_FOR_A_BAND = 5
_HOURS_AHEAD = 72


def spread_view(family: Family, variable: str, si: bool) -> tuple[Figure, str]:
    """The figure, and a line that says what it rests on."""
    members, everyone = family.spread(variable)
    title, factor = _title(family, variable, si)
    known = f"Known for {members.count()} of {len(members)} members."
    if everyone.dtype.kind != "f" or everyone.nunique() <= 2:
        return _shares(members, everyone, title), known
    members, everyone = members.dropna() * factor, everyone.dropna() * factor
    traces = [_box("All patients", everyone, MUTED), _box("Family", members, ACCENT)]
    dots = {"mode": "markers", "hovertemplate": "%{text}: %{y:.3~f}<extra></extra>"}
    traces.append(
        {
            **dots,
            "name": "Members",
            "x": 1 + np.linspace(-0.2, 0.2, len(members)),
            "y": members.to_numpy(),
            "text": [plain(name) for name in members.index],
            "marker": {"color": translucent(ACCENT, 0.5), "size": 5},
        }
    )
    own = family.own_values(variable).iloc[family.hour : family.hour + 1] * factor
    star = {"symbol": "star", "color": INK, "size": 14}
    traces.append(
        {
            **dots,
            "name": "This patient",
            "x": [2],
            "y": own.to_numpy(),
            "text": ["This patient"],
            "marker": star,
        }
    )
    names = ["All patients", "Family", "This patient"][: 2 + own.count()]
    axis = {
        "tickvals": list(range(len(names))),
        "ticktext": names,
        "range": [-0.5, len(names) - 0.5],
        "showgrid": False,
    }
    middle = f"Median {quartiles(*members.quantile([0.25, 0.5, 0.75]))}. " if len(members) else ""
    shown = figure(traces, xaxis=axis, yaxis={"title": {"text": title}}, showlegend=False)
    return shown, f"{middle}{known} Boxes are quartiles, and whiskers the 5th to 95th percentile."


def trajectory_figure(family: Family, variable: str, si: bool) -> Figure:
    """For a variable that has no course, such as the outcome, it shows SOFA."""
    if not variable.startswith("value/"):
        variable = default_variable(family.model.variables())
    title, factor = _title(family, variable, si)
    courses = family.trajectories(variable) * factor
    courses = courses.loc[:, courses.columns <= max(family.hour, family.peers.hour) + _HOURS_AHEAD]
    hours = courses.columns.to_numpy()
    middle = courses.loc[:, courses.count() >= _FEWEST_FOR_A_BAND].quantile([0.25, 0.5, 0.75])
    traces = band(middle.columns, middle.iloc[0], middle.iloc[2], name="Family quartile")
    died = family.peers.members.died.to_numpy()[family.places]
    for number, (name, values) in enumerate(courses.head(MEMBERS_TRACED).iterrows()):
        traces.append(
            {
                "name": plain(name) + (", died" if died[number] else ""),
                "x": hours,
                "y": values.to_numpy(),
                "customdata": [[name, family.peers.hour]] * len(hours),
                "mode": "lines",
                "line": {"color": FAINT, "width": 1, "dash": "dot" if died[number] else "solid"},
                "showlegend": False,
            }
        )
    own = family.own_values(variable).iloc[: family.hour + 1].to_numpy() * factor
    traces += [
        {
            "name": "Family median",
            "x": middle.columns.to_numpy(),
            "y": middle.iloc[1].to_numpy(),
            "mode": "lines",
            "line": {"color": ACCENT, "width": 2.5},
        },
        {
            "name": "This patient so far",
            "x": np.arange(len(own)),
            "y": own,
            "mode": "lines" if len(own) > 1 else "markers",
            "line": {"color": INK, "width": 3},
        },
    ]
    now = {"type": "line", "x0": family.hour, "x1": family.hour, "yref": "paper", "y0": 0, "y1": 1}
    return figure(
        traces,
        xaxis={"title": {"text": "Hours since admission"}},
        yaxis={"title": {"text": title}},
        shapes=[{**now, "line": {"color": MUTED, "width": 1, "dash": "dash"}}],
        legend={"traceorder": "normal"},
    )


def default_variable(choices: dict[str, str]) -> str:
    preferred = [key for key in ("value/sofa:now", "label/sofa_change") if key in choices]
    return preferred[0] if preferred else next(key for key in choices if key.startswith("value/"))


def _title(family: Family, variable: str, si: bool) -> tuple[str, float]:
    source, _, name = variable.partition("/")
    title, factor = (
        shown_as(family.model, name, si)
        if source == "value"
        else (family.model.variables()[variable], 1)
    )
    return plain(title), factor


def _box(name: str, values: pd.Series, colour: str) -> Trace:
    marks = ("lowerfence", "q1", "median", "q3", "upperfence")
    levels = values.quantile([0.05, 0.25, 0.5, 0.75, 0.95]).to_numpy()
    return {
        "type": "box",
        "name": name,
        "x": [int(name == "Family")],
        **{mark: [level] for mark, level in zip(marks, levels, strict=True)},
        "width": 0.55,
        "line": {"color": colour, "width": 1.5},
        "fillcolor": translucent(colour, 0.1),
    }


def _shares(members: pd.Series, everyone: pd.Series, title: str) -> Figure:
    common = everyone.value_counts().index[:_MOST_CATEGORIES].sort_values()
    names = [
        plain({1: "yes", 0: "no"}.get(value, value) if set(common) <= {0, 1} else value)
        for value in common
    ]
    traces = [
        {
            "type": "bar",
            "name": name,
            "x": names,
            "y": values.value_counts(normalize=True).reindex(common, fill_value=0).to_numpy(),
            "marker": {"color": colour},
        }
        for name, values, colour in (("All patients", everyone, FAINT), ("Family", members, ACCENT))
    ]
    return figure(
        traces,
        xaxis={"title": {"text": title}, "type": "category"},
        yaxis={"title": {"text": "Share"}, "tickformat": ".0%"},
    )

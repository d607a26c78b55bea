"""One variable in a family: its spread now, and its course over the stay."""

import numpy as np
import pandas as pd

from core.analyses.family import Family, Model
from core.wording import since

from ..graph import Figure, Trace, axis, band, figure, plain, vertical
from ..theme import ACCENT, FAINT, INK, MUTED, translucent
from .words import id_header, quartiles, shown_as, whose

MEMBERS_TRACED = 15
_MOST_CATEGORIES = 12
_FEWEST_FOR_A_BAND = 5
_HOURS_AHEAD = 72
_SHARE_HEADERS = ["All patients (%)", "Family (%)"]
_BOX = {
    0.05: "5th percentile",
    0.25: "lower quartile",
    0.5: "median",
    0.75: "upper quartile",
    0.95: "95th percentile",
}


def spread_view(family: Family, variable: str, si: bool) -> tuple[Figure, str]:
    """The figure, and a line that says what it rests on."""
    members, everyone = family.spread(variable)
    title, factor = _title(family, variable, si)
    known = f"Known for {members.count()} of {len(members)} members."
    if everyone.dtype.kind != "f" or everyone.nunique() <= 2:
        return _shares(members, everyone, title, whose(family)), known
    members, everyone = members.dropna() * factor, everyone.dropna() * factor
    own = family.own_values(variable).iloc[family.hour : family.hour + 1].dropna() * factor
    boxes = {"All patients": everyone.quantile(list(_BOX)), "Family": members.quantile(list(_BOX))}
    dots = {"mode": "markers", "hovertemplate": "%{text}: %{y:.3~f}<extra></extra>"}
    traces = [
        _box(0, "All patients", boxes["All patients"], MUTED),
        _box(1, "Family", boxes["Family"], ACCENT),
        {
            **dots,
            "name": "Members",
            "x": 1 + np.linspace(-0.2, 0.2, len(members)),
            "y": members.to_numpy(),
            "text": [plain(name) for name in members.index],
            "marker": {"color": translucent(ACCENT, 0.5), "size": 5},
        },
        {
            **dots,
            "name": "This patient",
            "x": [2],
            "y": own.to_numpy(),
            "text": ["This patient"],
            "marker": {"symbol": "star", "color": INK, "size": 14},
        },
    ]
    rows = [("This patient", family.summary.id, value) for value in own]
    rows += [
        (f"{who}, {words}", "", box[at]) for who, box in boxes.items() for at, words in _BOX.items()
    ]
    rows += [("Member", name, value) for name, value in members.items()]
    names = ["All patients", "Family", "This patient"][: 2 + len(own)]
    shown = figure(
        traces,
        table=pd.DataFrame(rows, columns=["Series", id_header(family.model), _header(title)]),
        about=whose(family),
        xaxis={
            "tickvals": list(range(len(names))),
            "ticktext": names,
            "range": [-0.5, len(names) - 0.5],
            "showgrid": False,
        },
        yaxis=axis(plain(title)),
        showlegend=False,
    )
    middle = f"Median {quartiles(*boxes['Family'].iloc[1:4])}. " if len(members) else ""
    return shown, f"{middle}{known} Boxes are quartiles, and whiskers the 5th to 95th percentile."


def trajectory_figure(family: Family, variable: str, si: bool) -> Figure:
    """For a variable that has no course, such as the outcome, it shows SOFA."""
    if not variable.startswith("value/"):
        variable = default_variable(family.model)
    title, factor = _title(family, variable, si)
    courses = family.trajectories(variable) * factor
    hours = family.model.hours
    clock = since(family.model.training.anchor)
    hours = hours[hours <= max(family.hour, family.peers.hour) + _HOURS_AHEAD]
    courses = courses.iloc[:, : len(hours)]
    middle = courses.loc[:, courses.count() >= _FEWEST_FOR_A_BAND].quantile([0.25, 0.5, 0.75])
    traces = band(middle.columns, middle.iloc[0], middle.iloc[2], name="Family quartile")
    died = family.peers.members.died.to_numpy()[family.places]
    own = family.own_values(variable).iloc[: family.hour + 1] * factor
    lines = [("This patient", family.summary.id, own)]
    lines += [(f"Family {_BOX[at]}", "", middle.loc[at]) for at in middle.index]
    for number, (name, values) in enumerate(courses.head(MEMBERS_TRACED).iterrows()):
        lines.append(("Member who died" if died[number] else "Member", name, values))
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
            "y": own.to_numpy(),
            "mode": "lines" if len(own) > 1 else "markers",
            "line": {"color": INK, "width": 3},
        },
    ]
    rows = [(*who, *point) for *who, values in lines for point in values.dropna().items()]
    return figure(
        traces,
        table=pd.DataFrame(rows, columns=["Series", id_header(family.model), clock, title]),
        about=whose(family),
        xaxis=axis(plain(clock)),
        yaxis=axis(plain(title)),
        shapes=[vertical(family.hour, dash="dash")],
        legend={"traceorder": "normal"},
    )


def default_variable(model: Model) -> str:
    choices = model.variables()
    preferred = [key for key in ("value/sofa:now", "label/sofa_change") if key in choices]
    return preferred[0] if preferred else next(key for key in choices if key.startswith("value/"))


def _title(family: Family, variable: str, si: bool) -> tuple[str, float]:
    source, _, name = variable.partition("/")
    if source == "value":
        return shown_as(family.model, name, si)
    return family.model.variables()[variable], 1


def _header(title: str) -> str:
    """A sample table's column may have any name, also that of a column beside it."""
    return f"{title}, value" if title in ("Series", "Sample", *_SHARE_HEADERS) else title


def _box(place: int, name: str, levels: pd.Series, colour: str) -> Trace:
    marks = ("lowerfence", "q1", "median", "q3", "upperfence")
    return {
        "type": "box",
        "name": name,
        "x": [place],
        **{mark: [level] for mark, level in zip(marks, levels, strict=True)},
        "width": 0.55,
        "line": {"color": colour, "width": 1.5},
        "fillcolor": translucent(colour, 0.1),
    }


def _shares(members: pd.Series, everyone: pd.Series, title: str, about: str) -> Figure:
    common = everyone.value_counts().index[:_MOST_CATEGORIES].sort_values()
    names = [("no", "yes")[int(value)] if set(common) <= {0, 1} else value for value in common]
    shares = [
        values.value_counts(normalize=True).reindex(common, fill_value=0).to_numpy()
        for values in (everyone, members)
    ]
    bars = {"type": "bar", "x": [plain(name) for name in names]}
    traces = [
        {**bars, "name": "All patients", "y": shares[0], "marker": {"color": FAINT}},
        {**bars, "name": "Family", "y": shares[1], "marker": {"color": ACCENT}},
    ]
    rows = pd.Index(names, name=_header(title))
    return figure(
        traces,
        table=pd.DataFrame(100 * np.column_stack(shares), rows, _SHARE_HEADERS),
        about=about,
        xaxis=axis(plain(title), type="category"),
        yaxis=axis("Share", tickformat=".0%"),
    )

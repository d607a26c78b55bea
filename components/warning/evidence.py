"""The warning's figures on the Validation page."""

import pandas as pd
from dash import html

from core.analyses.warning import EVENTS, HORIZON_HOURS, RULES, Details
from core.scores.checks import CHECKS

from ..frame import Child, columns
from ..graph import CI_HIGH, CI_LOW, Figure, Trace, axis, error_bars, figure, graph
from ..numbers import number, percent
from ..table import column, table
from ..theme import ACCENT, CAUTION, FAINT, INK, MUTED

_LINES = {
    "warning": {"color": ACCENT, "width": 2.5},
    "news2": {"color": CAUTION, "dash": "dash"},
    "hour": {"color": MUTED, "dash": "dot"},
}
_MARKS = RULES | CHECKS | {"critical": "A new critical value", "all": "All marks together"}
_MARK_ORDER = ["all", "warning", "critical", *CHECKS, "news2", "hour"]
_BURDEN, _CAUGHT = "Episodes for each bed and day", "Events caught (%)"
_HOURS, _FOLLOWED = "Hours marked (%)", "Marked hours before an event (%)"
_LEAD = "Lead of at least (h)"


def evidence(details: Details) -> list[Child]:
    charts = [
        ("caught", "Events caught against burden", caught_against_burden(details)),
        ("lead", "How early the warnings came", lead_times(details)),
        ("calibration", "Risk given against events seen", calibration(details)),
    ]
    drawn = [
        html.Div([html.H3(label), graph(f"validation-warning-{name}", shown, label=label)])
        for name, label, shown in charts
    ]
    kinds = ", ".join(
        f"{percent(caught)} of {count:,} for {EVENTS[kind]}"
        for kind, count, caught in details.events.itertuples(index=False)
        if count
    )
    slope = number(details.calibration_slope, 2)
    note = (
        f"The dot is the burden as set. An event is caught by a mark in the {HORIZON_HOURS} h "
        f"before it. The warning caught {kinds}. "
        f"The calibration slope is {slope}, where 1 is right."
    )
    return [
        columns(*drawn),
        html.P(note, className="note"),
        html.H3("What marks a bed"),
        _marks(details),
    ]


def caught_against_burden(details: Details) -> Figure:
    rows = _in_words(details.curves)
    chosen = _in_words(details.marks[details.marks.rule == "warning"])
    point = {
        "x": chosen[_BURDEN].to_numpy(),
        "y": chosen[_CAUGHT].to_numpy(),
        "mode": "markers",
        "name": "As set",
        "showlegend": False,
        "marker": {"color": INK, "size": 9},
    }
    return figure(
        [*_by_rule(rows, _BURDEN), point],
        table=rows,
        xaxis=axis(_BURDEN, rangemode="tozero", hoverformat=".2f"),
        yaxis=_share_axis(),
    )


def lead_times(details: Details) -> Figure:
    found = details.lead_times
    rows = pd.DataFrame(
        {"Rule": found.rule.map(RULES), _LEAD: found.hours_before, _CAUGHT: 100 * found.caught}
    )
    return figure(_by_rule(rows, _LEAD), table=rows, xaxis=axis(_LEAD), yaxis=_share_axis())


def calibration(details: Details) -> Figure:
    bins = details.calibration
    given, seen, low, high = 100 * bins[["predicted", "observed", "low", "high"]].to_numpy().T
    x, y = "Risk given (%)", "Hours followed by an event (%)"
    top = 1.05 * max(given.max(), high.max())
    traces: list[Trace] = [
        {
            "x": [0, top],
            "y": [0, top],
            "mode": "lines",
            "name": "Comes true",
            "line": {"color": FAINT},
        },
        {
            "x": given,
            "y": seen,
            "error_y": error_bars(seen, low, high),
            "mode": "markers",
            "name": "Held out, with 95% CI",
            "marker": {"color": ACCENT, "size": 8},
        },
    ]
    rows = {x: given, y: seen, f"{CI_LOW} (%)": low, f"{CI_HIGH} (%)": high, "Patients": bins.n}
    axes = {"range": [0, top], "hoverformat": ".1f"}
    return figure(
        traces,
        table=pd.DataFrame(rows),
        xaxis=axis(x, **axes),
        yaxis=axis(y, **axes),
    )


def _marks(details: Details) -> html.Div:
    rows = _in_words(details.marks.sort_values("rule", key=lambda r: r.map(_MARK_ORDER.index)))
    shown = [
        column("Rule", "Mark", flex=2),
        column(_BURDEN, _BURDEN, 3),
        *(column(name, name, 1) for name in (_CAUGHT, _HOURS, _FOLLOWED)),
    ]
    label = "What marks a bed"
    return table("validation-warning-marks", rows, shown, label=label, visible_rows=len(rows))


def _in_words(found: pd.DataFrame) -> pd.DataFrame:
    shares = {_CAUGHT: found.caught, _HOURS: found.hours_marked, _FOLLOWED: found.followed_by_event}
    percents = {name: 100 * share for name, share in shares.items()}
    return pd.DataFrame({"Rule": found.rule.map(_MARKS), _BURDEN: found.burden, **percents})


def _by_rule(rows: pd.DataFrame, x: str) -> list[Trace]:
    return [
        {
            "x": own[x].to_numpy(),
            "y": own[_CAUGHT].to_numpy(),
            "mode": "lines",
            "name": name,
            "line": _LINES[rule],
        }
        for rule, name in RULES.items()
        for own in [rows[rows.Rule == name]]
    ]


def _share_axis() -> dict[str, object]:
    return axis(_CAUGHT, range=[0, 100], hoverformat=".0f")

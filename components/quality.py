"""The unit's report on its page."""

from typing import Any

import pandas as pd
from dash import html

from core.exhibits import Exhibit
from core.quality import Figure, Report, exhibits
from core.quality.calendar import month_name
from core.quality.sums import FEWEST_ISOLATES
from core.scores.bundle import MEASURES
from core.wording import capital, counted

from .frame import Child, card, columns
from .graph import CI_HIGH, CI_LOW, axis, error_bars, figure, graph, horizontal
from .table import WRAPS, column, table
from .theme import ACCENT, MUTED
from .url import href

MOST_CASES = 2000
_DRAWN = {"suppressContentVisibilityAuto": True}
"""Or a grid below the screen's edge has no cells, for a screen reader or a search of the page."""
_WIDTHS = {"Figure": 4, "Left out, or in doubt": 6, "Species (patients)": 4, "Drug": 4, "Ward": 4}


def overview(report: Report) -> list[Child]:
    """The figures, each with its run chart or, where there are no months, its rule alone."""
    charts = [_figure_card(one.key, one) for one in report.figures.values()]
    wards = exhibits.by_ward(report)
    return [
        html.P(report.no_months, className="notice") if report.no_months else None,
        _table_card(exhibits.summary(report)),
        html.Div(charts, className="quality-charts"),
        _table_card(wards) if wards else None,
    ]


def antibiotics(report: Report, drug: str | None) -> list[Child]:
    """That drug's use and activity by month, and then the tables of all drugs."""
    chosen = [one for one in _charted(report) if one.key == drug]
    charts = [_figure_card(f"drug-{at}", one) for at, one in enumerate(chosen) if one.by_month]
    tables = map(_table_card, (exhibits.drugs(report), exhibits.antibiogram(report)))
    return [html.Div(charts, className="quality-charts"), columns(*tables, widths=(2, 3))]


def drug_choices(report: Report) -> dict[str, str]:
    """Those that `antibiotics` has a chart of."""
    return {key: capital(key) for key in sorted({one.key for one in _charted(report)})}


def _charted(report: Report) -> list[Figure]:
    tested = [one for figures in report.antibiogram.values() for one in figures]
    return report.drugs + [one for one in tested if one.whole.total >= FEWEST_ISOLATES]


def missed_cases(report: Report, key: str | None, cohort: str | None, si: bool) -> list[Child]:
    """Of one measure or all. Without a `cohort` they are the feed's."""
    cases = report.cases[report.cases.key == key] if key else report.cases
    note = f"{counted(len(cases), 'case')}. A stay opens the patient at that hour."
    if len(cases) > MOST_CASES:
        note += f" These are the latest {MOST_CASES:,}: choose a measure, a ward or fewer months."
    if cases.empty:
        return [html.P("No case was missed among those that can be judged.", className="note")]
    cases = cases.head(MOST_CASES)
    where = [{"cohort": cohort} if cohort else {"ward": ward} for ward in cases.ward]
    shared = {"record": "final", "units": "si" if si else None}
    rows = cases.assign(
        address=[
            href("/patient", **place, stay=case.stay_id, hour=case.hour, **shared)
            + "#patient-bundle" * (case.key in MEASURES)
            for place, case in zip(where, cases.itertuples(), strict=True)
        ],
        measure=[report.figures[one].title for one in cases.key],
        month=cases.month.astype("str"),
    )
    shown = [
        column("stay_id", "Stay", cellRenderer="AddressLink", flex=1.5),
        column("hour", "Hour", 0, flex=0.5),
        *([] if report.no_months else [column("month", "Month")]),
        *([column("ward", "Ward", flex=2, **WRAPS)] if cases.ward.nunique() > 1 else []),
        column("measure", "Measure", flex=2.5, minWidth=170, **WRAPS),
        column("reason", "Reason", flex=6, minWidth=320, **WRAPS),
    ]
    listing = table("quality-cases", rows, shown, label="Missed cases", dashGridOptions=_DRAWN)
    return [listing, html.P(note, className="note")]


def _table_card(exhibit: Exhibit) -> html.Section:
    rows, body = exhibit.content, None
    if isinstance(rows, pd.DataFrame):
        widths = {name: _WIDTHS.get(name, 2.5) for name in rows.columns}
        shown = [column(n, n, flex=w, minWidth=int(42 * w), **WRAPS) for n, w in widths.items()]
        body = table(
            f"quality-{exhibit.key}", rows, shown, label=exhibit.title, dashGridOptions=_DRAWN
        )
    return card(exhibit.title, body, note=exhibit.note)


def _figure_card(name: str, found: Figure) -> html.Section:
    counts = f" · {found.whole.counts}" if found.whole.total else ""
    value = html.P([html.Strong(found.text), counts], className="quality-value")
    shown = run_figure(found)
    chart = graph(f"quality-run-{name}", shown, label=found.title, height=200) if shown else None
    return card(found.title, value, chart, note=found.note or None)


def run_figure(found: Figure) -> dict[str, Any] | None:
    if (chart := exhibits.run_chart(found)) is None:
        return None
    points, median = (series.points for series in chart.series)
    trace = {
        "x": points.x.to_numpy(),
        "y": points.y.to_numpy(),
        "error_y": error_bars(points.y, points.low, points.high),
        "text": list(points.month.map(month_name) + ": " + points.text + "<br>" + points.counts),
        "hoverinfo": "text",
        "mode": "lines+markers",
        "line": {"color": ACCENT},
        "cliponaxis": False,
    }
    headers = {
        "month": "Month",
        "counts": "Count",
        "y": chart.y_title,
        "low": CI_LOW,
        "high": CI_HIGH,
    }
    labels = chart.x_labels or {}
    return figure(
        [trace],
        table=exhibits.monthly(found)[list(headers)].rename(columns=headers),
        xaxis={"range": chart.x_range, "tickvals": list(labels), "ticktext": list(labels.values())},
        yaxis=axis(chart.y_title, range=chart.y_range),
        shapes=[horizontal(median.y.iloc[0], MUTED, "dot")],
        showlegend=False,
    )

"""One model's evidence: what it was fitted on, how it did on other patients, and its limits."""

import pandas as pd
from dash import dcc, html

from core.analyses import warning
from core.analyses.evidence import Evaluation
from core.exhibits import Chart, Exhibit
from core.validation import Details, Recalibration, exhibits

from .charts import chart_figure
from .frame import Child, card, columns
from .graph import graph
from .table import WRAPS, column, table
from .warning.evidence import evidence

GROUPINGS = {"all": "Everyone", "sex": "By sex", "age": "By age", "site": "By site"}
_THIN_GROUPS = "A group with too few patients or events for a figure is left out."
_WIDTHS = {"Figure": 3, "Group": 1, "Patients": 1, "SMD": 1, "Characteristic": 3, "Input": 3}


def evidence_card(
    analysis: str, title: str, found: Evaluation, grouping: str, *more: Child
) -> html.Section:
    basis = [
        html.H3("Training data"),
        html.P(found.training.summary),
        html.H3("How patients were held out"),
        html.P(found.method),
        html.H3("Limits"),
        html.Ul([html.Li(limit) for limit in found.limits]),
    ]
    result = [html.P(html.Strong(found.verdict)), _figures(analysis, title, found, grouping)]
    if grouping != "all":
        result.append(html.P(_THIN_GROUPS, className="note"))
    summary = columns(html.Div([*result, *more]), html.Div(basis, className="note"), widths=(5, 2))
    # The warning has no page of its own to draw its figures on.
    drawn = isinstance(found.details, warning.Details) and grouping == "all"
    return card(title, summary, *(evidence(found.details) if drawn else ()))


def absent_card(title: str, reason: str) -> html.Section:
    return card(title, note=reason)


def detail_cards(details: Details) -> list[html.Div]:
    """The curves of each claim in a row, and then how the cohorts differ."""
    rows = [list(exhibits.charts(claim)) for claim in details.claims]
    rows.append([exhibits.case_mix_table(details), exhibits.input_table(details)])
    return [columns(*map(_exhibit, row)) for row in rows if row]


def recalibration_card(found: Recalibration) -> html.Section:
    link = dcc.Link("Models", href="/data/models")
    words = html.P([f"{found.verdict} The new model was kept under ", link, "."])
    return _exhibit(exhibits.recalibration_table(found), words)


def _exhibit(exhibit: Exhibit, *first: Child) -> html.Section:
    id, content, title = f"validation-{exhibit.key}", exhibit.content, exhibit.title
    body: Child = None
    if isinstance(content, Chart):
        body = graph(id, chart_figure(content), label=title, height=400)
    elif isinstance(content, pd.DataFrame):
        body = _table(id, title, content, 12)
    return card(title, *first, body, note=exhibit.note)


def _figures(analysis: str, title: str, found: Evaluation, grouping: str) -> html.Div | html.P:
    chosen = [figure for figure in found.figures if figure.group.partition(":")[0] == grouping]
    if not chosen:
        which = "" if grouping == "all" else f" {GROUPINGS[grouping].lower()}"
        return html.P(f"No figures{which} in this cohort.", className="note")
    rows = exhibits.figure_table(chosen, "Held out")
    return _table(f"validation-{analysis}", title, rows, len(rows))


def _table(id: str, title: str, rows: pd.DataFrame, visible: int) -> html.Div:
    shown = [
        column(name, name, 0 if name == "Patients" else None, flex=_WIDTHS.get(name, 2), **WRAPS)
        for name in rows.columns
    ]
    return table(id, rows, shown, label=title, visible_rows=visible)

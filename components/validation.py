"""One model's evidence: what it was fitted on, how it did on other patients, and its limits."""

import math
from typing import Any

import pandas as pd
from dash import html

from core.analyses import warning
from core.analyses.interface import Evaluation, HeldOutFigure
from core.stats.estimate import Estimate

from .frame import card, columns, training_note
from .numbers import estimate_text
from .table import column, table
from .warning.evidence import evidence

GROUPINGS = {"all": "Everyone", "sex": "By sex", "age": "By age", "site": "By site"}
_THIN_GROUPS = "A group with too few patients or events for a figure is left out."


def evidence_card(analysis: str, title: str, found: Evaluation, grouping: str) -> html.Section:
    basis = [
        html.H3("Training data"),
        html.P(training_note(found.training)),
        html.H3("How patients were held out"),
        html.P(found.method),
        html.H3("Limits"),
        html.Ul([html.Li(limit) for limit in found.limits]),
    ]
    result = [html.P(html.Strong(found.verdict)), _figures(analysis, title, found, grouping)]
    if grouping != "all":
        result.append(html.P(_THIN_GROUPS, className="note"))
    summary = columns(html.Div(result), html.Div(basis, className="note"), widths=(5, 2))
    # The warning has no page of its own to draw its figures on.
    drawn = isinstance(found.details, warning.Details) and grouping == "all"
    return card(title, summary, *(evidence(found.details) if drawn else ()))


def absent_card(title: str, reason: str) -> html.Section:
    return card(title, note=reason)


def _figures(analysis: str, title: str, found: Evaluation, grouping: str) -> html.Div | html.P:
    chosen = [figure for figure in found.figures if figure.group.partition(":")[0] == grouping]
    if not chosen:
        return html.P(f"No figures {GROUPINGS[grouping].lower()} in this cohort.", className="note")
    chosen.sort(key=lambda figure: [other.name for other in found.figures].index(figure.name))
    wraps: dict[str, Any] = {
        "wrapText": True,
        "autoHeight": True,
        "cellStyle": {"lineHeight": "1.4", "padding": 6},
    }
    shown = [
        column("figure", "Figure", flex=3, **wraps),
        *([column("group", "Group", **wraps)] if grouping != "all" else []),
        column("model", "Held out (95% CI)", flex=2, **wraps),
        column("baseline", "Baseline (95% CI)", flex=2, **wraps),
        column("baseline_name", "The baseline is", flex=2, **wraps),
        column("patients", "Patients", 0, **wraps),
    ]
    rows = pd.DataFrame(map(_row, chosen))
    return table(f"validation-{analysis}", rows, shown, label=title, visible_rows=len(rows))


def _row(figure: HeldOutFigure) -> dict[str, object]:
    decimals = _decimals(figure.model)
    return {
        "figure": figure.name,
        "group": figure.group.rpartition(": ")[2],
        "model": estimate_text(figure.model, decimals),
        "baseline": estimate_text(figure.baseline, decimals),
        "baseline_name": figure.baseline_name,
        "patients": figure.model.n,
    }


def _decimals(found: Estimate) -> int:
    """About three digits, whatever the figure's scale."""
    size = abs(found.value) if math.isfinite(found.value) else 0
    return 3 - sum(size >= limit for limit in (1, 10, 100))

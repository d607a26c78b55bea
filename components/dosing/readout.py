"""What the explorer predicts for the doses that are marked."""

import pandas as pd
from dash import html

from core.analyses.dosing import SAFE_MAP, Surface

from ..frame import stat, tag
from ..numbers import number
from .words import DOSE_NAMES, OUTCOME_NAMES, rate_text


def readout(compared: pd.DataFrame, surface: Surface) -> list[html.Div | html.Table]:
    """`compared` comes from `Moment.compared`, with a row named "yours"."""
    yours = compared.T["yours"]
    stats = [_stat(yours, outcome) for outcome in OUTCOME_NAMES]
    had = f"{yours.received} of {surface.similar_patients} similar patients received about this"
    marks = [tag(had, "plain") if yours.supported else tag(f"Unsupported: {had}", "caution")]
    if yours["map"] < SAFE_MAP:
        marks.append(tag("Predicted MAP under 65", "worse"))
    return [
        html.Div(stats, className="stats"),
        html.Div(marks, className="dosing-tags"),
        _comparison(compared),
    ]


def _stat(yours: pd.Series, outcome: str) -> html.Div:
    decimals, unit = (0, " mmHg") if outcome == "map" else (1, "")
    value, low, high = (number(yours[outcome + end], decimals) for end in ("", "_low", "_high"))
    return stat(OUTCOME_NAMES[outcome], value + unit, f"90%: {low} to {high}")


def _comparison(compared: pd.DataFrame) -> html.Table:
    head = (
        "Doses",
        "Fluid (mL)",
        "Vasopressor (µg/kg/min)",
        "SOFA without circulation",
        "Lowest MAP",
        "Patients",
    )
    rows = [
        html.Tr(
            [
                html.Th(DOSE_NAMES[str(name)], scope="row"),
                html.Td(number(row.fluid)),
                html.Td(rate_text(row.vasopressor)),
                html.Td(number(row.sofa_without_circulation, 2)),
                html.Td(number(row["map"], 1)),
                html.Td(f"{row.received}" if row.supported else f"only {row.received}"),
            ]
        )
        for name, row in compared.iterrows()
    ]
    header = html.Thead(html.Tr([html.Th(title, scope="col") for title in head]))
    return html.Table([header, html.Tbody(rows)], className="dosing-doses")

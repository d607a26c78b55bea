"""The controls of a filter, and how they stand in the address."""

from typing import Any

import orjson
import pandas as pd
from dash import dcc, html

from components.controls import number_box
from components.frame import field
from components.url import View
from core.cohorts.filters import SEPSIS_GROUPS, Criteria

RANGES = {"age": "Age (years)", "days": "Length of stay (days)", "sofa": "First-day SOFA (points)"}
CONTROLS = [
    "sepsis",
    "wards",
    "first",
    *(f"{name}_{end}" for name in RANGES for end in ("from", "to")),
]
"""Each has the id `filter-NAME`, and NAME in the address."""


def criteria_fields(view: View, summary: pd.DataFrame, judged: bool) -> list[Any]:
    options: Any = [
        {"value": value, "label": label, "disabled": value != "any" and not judged}
        for value, label in SEPSIS_GROUPS.items()
    ]
    sepsis = view.choice("sepsis", SEPSIS_GROUPS if judged else (), "any")
    hint = None if judged else "Sepsis-3 cannot be judged without antibiotics and cultures."
    wards = sorted(summary.ward.dropna().unique())
    chosen = [ward for ward in wards if ward in view.json("wards", [])]
    first = ["yes"] if view.json("first", []) else []
    return [
        field("Sepsis", dcc.RadioItems(options, sepsis, id="filter-sepsis", inline=True), hint),
        *(_range(view, name, label) for name, label in RANGES.items()),
        field(
            "Wards", dcc.Dropdown(wards, chosen, id="filter-wards", multi=True, placeholder="All")
        ),
        field(
            "Patients",
            dcc.Checklist({"yes": "Only each one's first stay"}, first, id="filter-first"),
        ),
    ]


def criteria_of(*values: Any) -> Criteria:
    """From the values of CONTROLS."""
    given = dict(zip(CONTROLS, values, strict=True))
    age, days, sofa = ((given[f"{name}_from"], given[f"{name}_to"]) for name in RANGES)
    wards = tuple(given["wards"] or ())
    return Criteria(given["sepsis"], age, sofa, days, wards, bool(given["first"]))


def criteria_query(stored: dict[str, Any]) -> dict[str, Any]:
    """The address's parameters for criteria that were saved with a cohort."""
    lists = {"wards": stored["wards"], "first": ["yes"] * stored["first_stay_only"]}
    ends = {
        f"{name}_{end}": stored[name][n] for name in RANGES for n, end in enumerate(("from", "to"))
    }
    return {"sepsis": stored["sepsis"], **ends} | {
        name: orjson.dumps(items).decode() for name, items in lists.items() if items
    }


def _range(view: View, name: str, label: str) -> html.Div:
    def box(end: str) -> html.Label:
        key = f"{name}_{end}"
        typed = number_box(f"filter-{key}", view.number(key, None), optional=True)
        return html.Label([end.capitalize(), typed], className="range")

    return field(label, html.Div([box("from"), box("to")], className="range"))

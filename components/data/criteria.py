"""The controls of a filter, and how they stand in the address."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
from dash import dcc, html

from components.controls import listed, menu, number_box
from components.frame import field
from components.url import View
from core.cohorts.criteria import (
    OPEN,
    SEPSIS_GROUPS,
    Condition,
    Criteria,
    conditions,
    criteria_from,
    range_of,
    range_text,
)
from core.cohorts.filters import words_in
from core.concepts.own import Own
from core.errors import AtlasError
from core.scores.anchoring import anchor_named, anchors_of
from core.scores.definitions import DEFINITIONS, SEPSIS3
from core.wording import capital

RANGES = {
    "onset": "Onset (hours after admission)",
    "admitted": "Admitted",
    "age": "Age (years)",
    "days": "Length of stay (days)",
    "sofa": "First-day SOFA (points)",
}
_ENDS = ("from", "to")
_SEVERAL = {"multi": True, "clearable": True}  # or the last choice could not be taken back
CONTROLS = [
    *("sepsis", "definition", "sites", "wards", "diagnosis", "first", "anchor"),
    *(f"{name}_{end}" for name in RANGES for end in _ENDS),
]
"""Each has the id `filter-NAME`, and NAME in the address."""
WHERE = "filter-where"
"""The store of the further conditions, and the `type` in the id of each one's controls."""


def criteria_fields(view: View, summary: pd.DataFrame, own: Own) -> list[Any]:
    """What a cohort records for nobody stays out of sight, unless the address asks for it."""
    definition = view.choice("definition", DEFINITIONS, SEPSIS3)
    labels = {key: one.label for key, one in DEFINITIONS.items()}
    options, sepsis = sepsis_choices(definition, view.choice("sepsis", SEPSIS_GROUPS, "any"))
    diagnosis = dcc.Input(view.text("diagnosis", ""), id="filter-diagnosis", debounce=True)
    first = ["yes"] if view.json("first", []) else []
    dated = _shown(summary, "admitted", "time") or any(view.text(f"admitted_{e}") for e in _ENDS)
    offered = {
        name: one.label
        for name, one in conditions(own).items()
        if name not in summary or _shown(summary, name, one.kind)
    }
    where = {name: asked for name, asked in view.json("where", {}).items() if name in offered}
    further = menu("filter-facts", offered, list(where), **_SEVERAL, placeholder="None")
    return [
        field("Definition", menu("filter-definition", labels, definition, searchable=False)),
        field("Sepsis", dcc.RadioItems(options, sepsis, id="filter-sepsis", inline=True)),
        _range(view, "onset"),
        html.Div(_range(view, "admitted"), hidden=not dated),
        *(_range(view, name) for name in ("age", "days", "sofa")),
        _several(view, "sites", "Sites", summary.site),
        _several(view, "wards", "Wards", summary.ward),
        html.Div(
            field("Diagnosis contains", diagnosis, "Put a semicolon between alternatives."),
            hidden=not (_shown(summary, "diagnosis") or view.text("diagnosis")),
        ),
        field(
            "Patients",
            dcc.Checklist({"yes": "Only each one's first stay"}, first, id="filter-first"),
        ),
        field("Other facts", further),
        html.Div(condition_fields(where, summary, own), id="filter-conditions", className="stack"),
        _anchor(view, own),
        dcc.Store(WHERE, data=where or None),
    ]


def sepsis_choices(definition: str, chosen: str) -> tuple[Any, str]:
    """The options, and the one that stays chosen. Only Sepsis-3 defines septic shock."""
    groups = {k: v for k, v in SEPSIS_GROUPS.items() if k != "shock" or definition == SEPSIS3}
    return listed(groups), chosen if chosen in groups else "sepsis"


def condition_fields(where: Mapping[str, Any], summary: pd.DataFrame, own: Own) -> list[html.Div]:
    known = conditions(own)
    return [
        _condition(name, known[name], asked if isinstance(asked, list) else [], summary)
        for name, asked in where.items()
        if name in known
    ]


def where_of(ids: list[dict[str, str]], values: list[Any]) -> dict[str, list[str]]:
    """From the controls of `condition_fields`."""
    said = {(id["name"], id["part"]): value for id, value in zip(ids, values, strict=True)}
    where = {}
    for name in dict.fromkeys(id["name"] for id in ids):
        ends = range_text((said.get((name, "from")), said.get((name, "to"))))
        where[name] = said.get((name, "words")) or [ends] * (ends != range_text(OPEN))
    return where


def criteria_of(where: dict[str, list[str]] | None, *values: Any) -> Criteria:
    """From the data of WHERE, and the values of CONTROLS."""
    given = dict(zip(CONTROLS, values, strict=True))
    given |= {name: [given.pop(f"{name}_{end}") for end in _ENDS] for name in RANGES}
    given["diagnosis"] = list(filter(None, map(str.strip, (given["diagnosis"] or "").split(";"))))
    return criteria_from(first_stay_only=bool(given.pop("first")), where=where, **given)


def criteria_query(stored: dict[str, Any]) -> dict[str, Any]:
    """The address's parameters for criteria that were saved with a cohort, by any release."""
    criteria = criteria_from(**stored)
    said = {
        "sepsis": criteria.sepsis,
        "definition": criteria.definition,
        "sites": list(criteria.sites),
        "wards": list(criteria.wards),
        "diagnosis": "; ".join(criteria.diagnosis),
        "first": ["yes"] * criteria.first_stay_only,
        "where": dict(criteria.where),
        "anchor": criteria.anchor,
    }
    ends = {
        f"{name}_{end}": getattr(criteria, name)[n]
        for name in RANGES
        for n, end in enumerate(_ENDS)
    }
    return {name: value for name, value in said.items() if value} | ends


def _anchor(view: View, own: Own) -> html.Div:
    anchors, chosen = {anchor: capital(anchor) for anchor in anchors_of(own)}, None
    with suppress(AtlasError):
        chosen = anchor_named(view.text("anchor", ""), own)
    choice = menu("filter-anchor", anchors, chosen, clearable=True, placeholder="As they do now")
    return field("Count the hours from", choice, "In the saved cohort. Earlier values stay known.")


def _shown(summary: pd.DataFrame, name: str, kind: str = "text") -> bool:
    return bool((summary[name].notna() & ((summary.clock != "none") | (kind != "time"))).any())


def _several(view: View, name: str, label: str, column: pd.Series) -> html.Div:
    words = sorted(column.dropna().unique())
    chosen = [word for word in words if word in view.json(name, [])]
    choice = menu(f"filter-{name}", words, chosen, **_SEVERAL, placeholder="All")
    return html.Div(field(label, choice), hidden=not words)


def _range(view: View, name: str) -> html.Div:
    is_date, keys = name == "admitted", [f"{name}_{end}" for end in _ENDS]
    values = [view.text(key) if is_date else view.number(key, None) for key in keys]
    return _boxes(RANGES[name], [f"filter-{key}" for key in keys], values, is_date)


def _condition(name: str, one: Condition, asked: list[Any], summary: pd.DataFrame) -> html.Div:
    ids = {part: {"type": WHERE, "name": name, "part": part} for part in ("words", *_ENDS)}
    if one.kind in ("text", "flag"):
        words = sorted(words_in(summary[name], one.kind).dropna().unique())
        chosen = [word for word in words if word in asked]
        return field(one.label, menu(ids["words"], words, chosen, **_SEVERAL, placeholder="All"))
    ends = OPEN
    with suppress(AtlasError, IndexError):
        ends = range_of(asked[0], one.kind, name)
    label = f"{one.label} ({one.unit})" if one.unit else one.label
    return _boxes(label, [ids[end] for end in _ENDS], list(ends), one.kind == "time")


def _boxes(label: str, ids: list[Any], values: list[Any], is_date: bool) -> html.Div:
    def box(id: Any, value: Any) -> dcc.Input:
        if is_date:
            return dcc.Input(value, id=id, placeholder="YYYY-MM-DD", debounce=True)
        return number_box(id, value, optional=True)

    boxes = [
        html.Label([end.capitalize(), box(id, value)], className="range")
        for end, id, value in zip(_ENDS, ids, values, strict=True)
    ]
    return field(label, html.Div(boxes, className="range"))

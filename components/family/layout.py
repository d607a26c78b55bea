"""The fixed parts of the Families page."""

from enum import StrEnum

from dash import dcc, html

from core.analyses.family import HORIZON_WORDS, Settings

from ..frame import button, card, columns, field
from ..graph import graph
from ..url import View
from .variable import MEMBERS_TRACED


class Id(StrEnum):
    TAB = "families-tab"
    SOURCE = "families-source"
    PATIENT = "families-patient"
    HOUR = "families-hour"
    COLOUR = "families-colour"
    PROJECTION = "families-projection"
    VARIABLE = "families-variable"
    GROUP = "families-group"
    PANEL = "families-panel"
    APPLY = "families-apply"
    MODEL = "families-model"
    DRAWN = "families-drawn"
    FITTING = "families-fitting"
    FITTED = "families-fitted"
    MAPPING = "families-mapping"
    EVALUATING = "families-evaluating"
    ANSWER = "families-answer"
    MAP = "families-map"
    MAP_NOTE = "families-map-note"
    OUTCOME = "families-outcome"
    SURVIVAL = "families-survival"
    SURVIVAL_NOTE = "families-survival-note"
    AXES = "families-axes"
    TRAITS = "families-traits"
    TRAJECTORIES = "families-trajectories"
    SPREAD = "families-spread"
    SPREAD_NOTE = "families-spread-note"
    MEMBERS = "families-member-list"
    SUBPHENOTYPES = "families-subphenotypes"
    PANELS = "families-panel-view"
    TIMING = "families-timing"
    TIMING_ANSWER = "families-timing-answer"
    TIMING_OUTCOMES = "families-timing-outcomes"
    CALIBRATION = "families-calibration-view"


TABS = {
    "map": "Map",
    "subphenotypes": "Subphenotypes",
    "panels": "Panels",
    "timing": "Early and late deaths",
    "calibration": "Calibration",
}
PROJECTIONS = {"umap": "UMAP", "pca": "PCA"}
NUMBER_SETTINGS = {
    "family_share": "Family, as a share of the database",
    "least_size": "Least family size",
    "greatest_size": "Greatest family size",
    "risk_weight": "Weight of the risk axis",
    "panel_size": "Measurements in a panel",
    "subphenotypes": "Subphenotypes",
}
SETTINGS = ("horizon", "axes", *NUMBER_SETTINGS)


def setting_id(name: str) -> str:
    return f"families-set-{name.replace('_', '-')}"


def pane_id(tab: str) -> str:
    return f"families-pane-{tab}"


def panes(
    view: View, stays: bool, sources: list[str], mapping: html.Div, evaluating: html.Div
) -> list[html.Div]:
    """`mapping` and `evaluating` are the widgets of those jobs."""
    timing = graph(Id.TIMING, label="Early against late deaths", height=520)
    content = {
        "map": _map_pane(view, stays, sources, mapping),
        "subphenotypes": [
            _toolbar(_choice("Show", Id.GROUP, view.text("group"))),
            html.Div(id=Id.SUBPHENOTYPES, className="stack"),
        ],
        "panels": [
            _toolbar(_choice("Panel", Id.PANEL, view.text("panel"))),
            html.Div(id=Id.PANELS, className="stack"),
        ],
        "timing": [
            html.P(id=Id.TIMING_ANSWER, className="answer"),
            columns(
                card(
                    "Each patient's family",
                    timing,
                    note=(
                        "Families without a death are left out. With few deaths the share is "
                        "rough. Click a point to see that family."
                    ),
                ),
                card("What became of the patients themselves", html.Div(id=Id.TIMING_OUTCOMES)),
            ),
        ],
        "calibration": [
            html.Div(evaluating, id=Id.EVALUATING, hidden=True),
            html.Div(id=Id.CALIBRATION, className="stack"),
        ],
    }
    shown = view.choice("tab", TABS, "map")
    return [
        html.Div(parts, id=pane_id(tab), className="stack", hidden=tab != shown)
        for tab, parts in content.items()
    ]


def settings_fields(kept: Settings, may_change: bool) -> list:
    horizons = {"auto": "The longest that is known"} | {
        name: f"Death {words}" for name, words in HORIZON_WORDS.items()
    }
    locked = not may_change
    fields = [
        field(
            "Horizon",
            dcc.Dropdown(
                horizons, kept.horizon, id=setting_id("horizon"), clearable=False, disabled=locked
            ),
        ),
        field(
            "Axes",
            dcc.Dropdown(
                list(kept.axes),
                list(kept.axes),
                id=setting_id("axes"),
                multi=True,
                placeholder="Every label",
                disabled=locked,
            ),
        ),
    ]
    for name, label in NUMBER_SETTINGS.items():
        box = dcc.Input(getattr(kept, name), type="number", id=setting_id(name), disabled=locked)
        fields.append(field(label, box, Settings.declared()[name].allowed))
    note = (
        "The patient page and the ward then use this model too."
        if may_change
        else "A researcher can change these."
    )
    return [
        *fields,
        button("Fit with these settings", Id.APPLY, primary=True, disabled=locked),
        html.P(note, className="note"),
    ]


def _map_pane(view: View, stays: bool, sources: list[str], mapping: html.Div) -> list:
    source = dcc.Dropdown(
        sources, view.choice("from", sources, view.cohort), id=Id.SOURCE, clearable=False
    )
    hour = dcc.Slider(
        0, 10_000, 1, value=int(view.number("hour", 24, 0, 10_000)), id=Id.HOUR, marks=None
    )
    projection = dcc.RadioItems(
        PROJECTIONS, view.choice("map", PROJECTIONS, "umap"), id=Id.PROJECTION, inline=True
    )
    trajectories = card(
        "Their course against this patient's",
        graph(Id.TRAJECTORIES, label="Trajectories", height=300),
        note=(
            f"Thin lines: the {MEMBERS_TRACED} nearest, dotted if they died. The band is the "
            "quartiles of members still in the unit."
        ),
        hidden=not stays,
    )
    spread = card(
        "Spread in the family",
        graph(Id.SPREAD, label="Spread in the family", height=300),
        html.P(id=Id.SPREAD_NOTE, className="note"),
    )
    return [
        _toolbar(
            _choice("Patient" if stays else "Sample", Id.PATIENT, view.text("stay")),
            html.Div(field("From the cohort", source), hidden=len(sources) < 2),
            html.Div(field("Hour of the stay", hour), hidden=not stays, className="family-hour"),
            _choice("Colour by", Id.COLOUR, view.text("colour")),
            field("Map", projection),
        ),
        html.P(id=Id.ANSWER, className="answer"),
        columns(
            card(
                "Mortality map",
                graph(Id.MAP, label="Mortality map", height=520),
                html.P(id=Id.MAP_NOTE, className="note"),
                html.Div(mapping, id=Id.MAPPING, hidden=True),
            ),
            card(
                "What became of them",
                html.Div(id=Id.OUTCOME, className="stats"),
                graph(Id.SURVIVAL, label="The family's survival", height=380),
                html.P(id=Id.SURVIVAL_NOTE, className="note"),
            ),
            card(
                "Why they are alike",
                graph(Id.AXES, label="The family on each axis", height=300),
                html.Div(id=Id.TRAITS),
            ),
            widths=(5, 3.4, 4),
        ),
        _toolbar(_choice("Variable", Id.VARIABLE, view.text("variable"))),
        columns(trajectories, spread, widths=(2, 1) if stays else (1,)),
        card(
            "Members, nearest first",
            html.Div(id=Id.MEMBERS),
            note="Organ columns are SOFA points"
            + (" at the hour of comparison." if stays else "."),
        ),
    ]


def _toolbar(*fields: html.Div) -> html.Div:
    return html.Div(list(fields), className="family-toolbar")


def _choice(label: str, id: Id, value: str | None) -> html.Div:
    """Its options come with the model."""
    return field(label, dcc.Dropdown([value] if value else [], value, id=id, clearable=False))

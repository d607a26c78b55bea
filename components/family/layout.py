"""The fixed parts of the Families page."""

from collections.abc import Mapping
from enum import StrEnum

from dash import html

from ..controls import menu
from ..frame import Child, card, columns, field
from ..graph import graph
from ..states import empty
from .variable import MEMBERS_TRACED


class Id(StrEnum):
    SOURCE = "families-source"
    PATIENT = "families-patient"
    COLOUR = "families-colour"
    PROJECTION = "families-projection"
    VARIABLE = "families-variable"
    GROUP = "families-group"
    PANEL = "families-panel"
    MAPPED = "families-mapped"
    MAPPING = "families-mapping"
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


TABS = {
    "map": "Map",
    "subphenotypes": "Subphenotypes",
    "panels": "Panels",
    "timing": "Early and late deaths",
    "calibration": "Calibration",
}
PROJECTIONS = {"pca": "PCA", "umap": "UMAP"}


def toolbar(*fields: Child) -> html.Div:
    return html.Div(list(fields), className="family-toolbar")


def choice(label: str, id: Id, options: Mapping[str, str], asked: str | None) -> html.Div:
    """It opens on the first option unless it has the one asked for."""
    return field(label, menu(id, options, asked if asked in options else next(iter(options), None)))


def family_cards(umap_job: html.Div) -> html.Div:
    mapped = [
        graph(Id.MAP, label="Mortality map", height=520),
        html.P(id=Id.MAP_NOTE, className="note"),
    ]
    waiting = html.P("It takes about a minute, and goes on if you look at the PCA meanwhile.")
    return columns(
        card(
            "Mortality map",
            html.Div(mapped, id=Id.MAPPED),
            html.Div(
                empty("The UMAP is not drawn yet", waiting, umap_job), Id.MAPPING, hidden=True
            ),
        ),
        card(
            "What became of them",
            html.Div(id=Id.OUTCOME, className="stats"),
            graph(Id.SURVIVAL, label="The family's survival", height=380, window="days"),
            html.P(id=Id.SURVIVAL_NOTE, className="note"),
        ),
        card(
            "Why they are alike",
            graph(Id.AXES, label="The family on each axis", height=300),
            html.Div(id=Id.TRAITS),
        ),
        widths=(5, 3.4, 4),
    )


def variable_cards(stays: bool) -> list[Child]:
    trajectories = card(
        "Their course against this patient's",
        graph(Id.TRAJECTORIES, label="The family's course", height=300, window="window"),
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
    organs = "Organ columns are SOFA points" + (" at the hour of comparison." if stays else ".")
    return [
        columns(trajectories, spread, widths=(2, 1) if stays else (1,)),
        card("Members, nearest first", html.Div(id=Id.MEMBERS), note=organs),
    ]


def timing_pane() -> list[Child]:
    families = card(
        "Each patient's family",
        graph(Id.TIMING, label="Early against late deaths", height=520),
        note=(
            "Families without a death are left out. With few deaths the share is rough. Click a "
            "point to see that family."
        ),
    )
    themselves = card("What became of the patients themselves", html.Div(id=Id.TIMING_OUTCOMES))
    return [html.P(id=Id.TIMING_ANSWER, className="answer"), columns(families, themselves)]

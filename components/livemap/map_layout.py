"""The Live map page's controls and places."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum

from dash import dcc, html
from dash.development.base_component import Component

from core.analyses.livemap import Positions

from ..controls import menu, switch
from ..frame import button, card, field
from ..graph import Figure, graph
from ..navigation import page_link
from ..patient_links import patient_picker
from ..states import empty
from .words import reference_note

VIEWS = {"radial": "Radial", "pca": "PCA", "umap": "UMAP"}
TOTALS = range(25)
METHOD = (
    "The radius is a patient's Mahalanobis distance from the states of patients at SOFA 1. A "
    "distance of 1 is as far as two of those patients lie from each other. The reference zone "
    "holds 90% of their states, judged on patients kept out of the fit. It weighs all the latest "
    "values together, so one failing organ can lie inside it; its mark is then coloured. A "
    "critical value, a vasopressor or invasive ventilation always puts a patient outside.",
    "The sector is the system that threatens the patient most. A trail shows how the distance "
    "changed, and stays beside its mark when another system takes the lead. Features that were not "
    "measured are left out, and are not taken as normal. Each hour uses only what was known then.",
    "PCA and UMAP bend distances: use them to see groups, and the radial map to see how ill.",
)


class Id(StrEnum):
    VIEW = "map-view"
    SOFA = "map-sofa"
    ANSWER = "map-answer"
    GRAPH = "map-graph"
    NO_UMAP = "map-no-umap"
    PLAY = "map-play"
    CLOCK = "map-clock"
    DRAWN_HOUR = "map-drawn"
    FIRST = "map-a"
    SECOND = "map-b"
    SUGGEST = "map-suggest"
    MATCH = "map-match"
    CLICK = "map-click"
    PAIR_WORDS = "map-pair-words"
    PAIR_TABLE = "map-pair-table"
    PAIR_GRAPH = "map-pair-graph"


def controls(cohort: str, view: str, sofa: int | None, may_search: bool) -> list[Component | None]:
    return [
        field("View", switch(Id.VIEW, VIEWS, view)),
        field("Only SOFA", menu(Id.SOFA, TOTALS, sofa, clearable=True, placeholder="Any")),
        page_link("Choose features", "/map/features", cohort) if may_search else None,
    ]


def basis(placed: Positions) -> str:
    model, stays = placed.model, len(placed.stay_ids)
    words = f"{replace(model.training, rule='').summary}{reference_note(model)}"
    if placed.is_sample:
        words += (
            f" The map places and counts a random sample: {stays:,} of the cohort's "
            f"{placed.in_unit[0]:,} stays. Pairs are found in it. Any stay can be chosen as A or B."
        )
    if stays > placed.sampled:
        words += (
            f" A random {placed.sampled:,} stays are points, and in the download; the radial map "
            f"shades {'the whole sample' if placed.is_sample else 'all'}."
        )
    return words


def map_card(
    placed: Positions, shown: Figure, hour: int, slider: Component, fit_umap: Component, drawn: bool
) -> html.Section:
    """`shown` is of that `hour`. Unless it is `drawn`, the UMAP's job stands above it."""
    no_umap = empty("A UMAP takes about a minute to fit", fit_umap)
    height = "max(440px, 100vh - 300px)"
    parts = [
        html.Div([button("Play", Id.PLAY, primary=True), slider], className="map-time"),
        html.Div(no_umap, id=Id.NO_UMAP, hidden=drawn),
        graph(Id.GRAPH, shown, label="The cohort on the live map", height=height),
        html.P(basis(placed), id="map-basis", className="note"),
        dcc.Store(Id.DRAWN_HOUR, data=hour),
        dcc.Interval(Id.CLOCK, interval=400, disabled=True),
    ]
    return html.Section(parts, className="panel")


def side_cards(
    pair: Sequence[str | None],
    words: str,
    table: html.Table | None,
    shown: Figure,
    check: Component,
) -> html.Div:
    pickers = [
        field(f"Patient {letter}", patient_picker(name.value, stay_id, clearable=True))
        for letter, name, stay_id in zip("AB", (Id.FIRST, Id.SECOND), pair, strict=True)
    ]
    clicks = {"open": "Opens the patient", Id.FIRST.value: "Picks A", Id.SECOND.value: "Picks B"}
    actions = [
        button("Find an unlike pair", Id.SUGGEST),
        button("Match A's SOFA", Id.MATCH),
        field("A click on the map", switch(Id.CLICK, clicks, "open")),
    ]
    two = card(
        "Two patients, one SOFA",
        html.Div(pickers, className="map-pickers"),
        html.Div(actions, className="form-row map-form"),
        html.P(words, id=Id.PAIR_WORDS),
        html.Div(table, id=Id.PAIR_TABLE),
        graph(Id.PAIR_GRAPH, shown, label="Where the two patients differ most", height=340),
    )
    return html.Div([two, card("Does distance add to SOFA?", check)], className="stack")

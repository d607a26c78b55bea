"""The Families page's first tab: one patient's family, on the map and in detail."""

import time
from dataclasses import replace

from dash import Input, Output, html, no_update, set_props

from components.controls import listed, switch
from components.family import headline, likeness
from components.family.layout import PROJECTIONS, Id, choice, family_cards, toolbar, variable_cards
from components.family.mortality_map import colourings, map_figure
from components.family.survival import family_survival, survival_note
from components.family.variable import default_variable, spread_view, trajectory_figure
from components.frame import Child, Content, field
from components.graph import BLANK, Figure
from components.patient_links import open_patient_on_click
from core.stats.embedding import fit_pca
from pages.families_look import PAGE, Families

UMAP = PAGE.job("umap", Families.umap_task)
open_patient_on_click(Id.TRAJECTORIES)


def map_pane(look: Families) -> list[Child]:
    model, homes = look.model, {name: name for name in look.homes()}
    who = "Patient" if model.of_stays else "Sample"
    # A mere visit spends no minute of the server's time on a UMAP.
    projection = look.projection or ("umap" if look.umap_task().result() else "pca")
    variables = model.variables()
    variable = look.variable if look.variable in variables else default_variable(model)
    return [
        toolbar(
            choice(who, Id.PATIENT, look.patient_choices(), look.stay_id),
            html.Div(choice("From the cohort", Id.SOURCE, homes, look.home), hidden=len(homes) < 2),
            PAGE.hour_control(look) if model.of_stays else None,
            choice("Colour by", Id.COLOUR, colourings(model), look.colour),
            field("Map", switch(Id.PROJECTION, PROJECTIONS, projection)),
        ),
        html.P(id=Id.ANSWER, className="answer"),
        family_cards(UMAP.layout("Draw the UMAP")),
        toolbar(choice("Variable", Id.VARIABLE, variables, variable)),
        *variable_cards(model.of_stays),
    ]


@PAGE.callback(
    Output(Id.PATIENT, "options"),
    Output(Id.PATIENT, "value"),
    Output(Id.SOURCE, "value"),
    Output(PAGE.tab_id, "value"),
    on=[
        "source",
        Input(Id.PATIENT, "search_value"),
        Input(Id.MAP, "clickData"),
        Input(Id.TIMING, "clickData"),
    ],
    prevent_initial_call=True,
)
def choose_patient(look: Families) -> tuple[object, ...]:
    """The options come with the value, because a dropdown drops a value that it does not list."""
    from_timing = look.clicked(Id.TIMING)
    if point := from_timing or look.clicked(Id.MAP):
        name, new = point["customdata"]
        chosen = replace(look, asked_stay=name, source=look.home if new else look.cohort)
    elif look.fired("source"):
        chosen = replace(look, asked_stay=None)
    else:
        return listed(look.patient_choices(look.causes.get(Id.PATIENT) or "")), *[no_update] * 3
    if from_timing and look.model.of_stays:
        set_props(PAGE.hour_id, {"value": look.opening_hour()})
    tab = "map" if from_timing else no_update
    return listed(chosen.patient_choices()), chosen.stay_id, chosen.home, tab


@PAGE.callback(
    Output(Id.ANSWER, "children"),
    Output(Id.OUTCOME, "children"),
    Output(Id.SURVIVAL, "figure"),
    Output(Id.SURVIVAL_NOTE, "children"),
    Output(Id.AXES, "figure"),
    Output(Id.TRAITS, "children"),
    Output(Id.MEMBERS, "children"),
    on=["stay", "hour"],
    tab="map",
)
def show_family(look: Families) -> tuple[Content, Content, Figure, str, Figure, Content, Content]:
    family, worse, timed = look.family, look.found_worse(), bool(look.model.horizon.name)
    origin = headline.mixed_origin(look.model.training, look.record.simulated)
    return (
        [origin, *headline.answer(family, look.home, worse)],
        headline.outcome_stats(family, worse),
        family_survival(family) if timed else BLANK,
        survival_note(look.model) if timed else "The labels hold no survival.",
        likeness.axes_figure(family),
        likeness.traits_table(family, look.si),
        likeness.members_table(family, look.cohort),
    )


@PAGE.callback(
    Output(Id.MAP, "figure"),
    Output(Id.MAP_NOTE, "children"),
    Output(Id.MAPPED, "hidden"),
    Output(Id.MAPPING, "hidden"),
    on=["stay", "hour", "colour", "projection", UMAP.done],
    tab="map",
)
def show_map(look: Families) -> tuple[Figure, str, bool, bool]:
    """A UMAP that is not ready shows as its job: no other picture may pass for it."""
    points = look.model.peers_at().points
    projection = look.umap_task().result() if look.projection == "umap" else fit_pca(points)
    if projection is None:
        if look.fired("projection"):
            set_props(f"{UMAP.name}-start", {"n_clicks": time.time()})
        return BLANK, "", True, False
    family = look.family
    drawn, new = look.database(family.peers.hour), look.newcomers(family.peers.hour)
    shown = map_figure(family, drawn, new, projection, look.colour)
    return shown, headline.map_note(family, drawn, new), False, True


@PAGE.callback(
    Output(Id.SPREAD, "figure"),
    Output(Id.SPREAD_NOTE, "children"),
    Output(Id.TRAJECTORIES, "figure"),
    on=["stay", "hour", "variable"],
    tab="map",
)
def show_variable(look: Families) -> tuple[Figure, str, Figure]:
    family, variable = look.family, look.variable
    course = trajectory_figure(family, variable, look.si) if look.model.of_stays else BLANK
    return *spread_view(family, variable, look.si), course

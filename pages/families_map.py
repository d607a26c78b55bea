"""The Families page's first tab: one patient's family, on the map and in detail."""

from typing import Any

from dash import Input, Output, State, ctx, no_update
from dash.exceptions import PreventUpdate

from components.family import headline, likeness
from components.family.layout import Id
from components.family.mortality_map import map_figure
from components.family.survival import family_survival, survival_note
from components.family.variable import spread_view, trajectory_figure
from components.url import COHORT, SI
from core import models
from core.analyses.family import map_newcomers
from core.stats.embedding import fit_pca
from core.validation import found_worse
from pages.families_shared import (
    COLOUR,
    DRAWN,
    FROM,
    HOUR,
    MODEL,
    PATIENT,
    PROJECTION,
    ROLE,
    SOURCE,
    VARIABLE,
    family_of,
    mapped,
    patient_choices,
    ready_model,
    result_key,
)
from server import data
from server.registry import callback


@callback(
    Output(Id.PATIENT, "options"),
    Output(Id.PATIENT, "value"),
    Output(Id.SOURCE, "value"),
    Output(Id.TAB, "value"),
    MODEL,
    SOURCE,
    Input(Id.PATIENT, "search_value"),
    Input(Id.MAP, "clickData"),
    Input(Id.TIMING, "clickData"),
    State(Id.PATIENT, "value"),
    COHORT,
    role=ROLE,
)
def choose_patient(
    _ready: Any,
    source: str,
    search: str | None,
    on_map: Any,
    on_timing: Any,
    chosen: str | None,
    cohort: str,
) -> tuple:
    """The options come with the value, because a dropdown drops a value that it does not list."""
    name, home, clicked = chosen, source, ctx.triggered_id in (Id.MAP, Id.TIMING)
    if clicked:
        name, new = (on_map if ctx.triggered_id == Id.MAP else on_timing)["points"][0]["customdata"]
        home = source if new else cohort
    elif not chosen or ctx.triggered_id == Id.SOURCE:
        first = next(iter(patient_choices(source, "", None)))
        name = ready_model(cohort).example_id() if source == cohort else first
    choices = patient_choices(home, search or "", name)
    return (
        [{"value": key, "label": label} for key, label in choices.items()],
        no_update if (name, home) == (chosen, source) and ctx.triggered_id != Id.SOURCE else name,
        no_update if home == source else home,
        "map" if clicked else no_update,
    )


@callback(
    Output(Id.ANSWER, "children"),
    Output(Id.OUTCOME, "children"),
    Output(Id.SURVIVAL, "figure"),
    Output(Id.SURVIVAL_NOTE, "children"),
    Output(Id.AXES, "figure"),
    Output(Id.TRAITS, "children"),
    Output(Id.MEMBERS, "children"),
    Output(Id.HOUR, "max"),
    Output(Id.HOUR, "value"),
    MODEL,
    PATIENT,
    HOUR,
    FROM,
    COHORT,
    SI,
    role=ROLE,
)
def show_family(_ready: Any, name: str, hour: int, source: str, cohort: str, si: bool) -> tuple:
    family = family_of(cohort, source, name, hour)
    model, last = family.model, len(family.placement.rows) - 1
    timed, worse = bool(model.horizon.name), found_worse(data.workspace(), "family", cohort)
    return (
        headline.answer(family, source, worse),
        headline.outcome_stats(family, worse),
        family_survival(family) if timed else no_update,
        survival_note(model) if timed else "The labels hold no survival.",
        likeness.axes_figure(family),
        likeness.traits_table(family, si),
        likeness.members_table(family, cohort),
        max(last, 1),
        no_update if hour == family.hour else family.hour,
    )


@callback(
    Output(Id.MAP, "figure"),
    Output(Id.MAP_NOTE, "children"),
    MODEL,
    DRAWN,
    PATIENT,
    HOUR,
    COLOUR,
    PROJECTION,
    FROM,
    COHORT,
    role=ROLE,
)
def show_map(
    _ready: Any,
    _done: Any,
    name: str,
    hour: int,
    colouring: str,
    projection: str,
    source: str,
    cohort: str,
) -> tuple:
    family, workspace = family_of(cohort, source, name, hour), data.workspace()
    model, drawn, new = family.model, mapped(cohort, family.model, family.peers.hour), None
    if source != cohort:
        key = result_key(
            "newcomers", model, workspace.cohorts.manifest(cohort).fingerprint, family.peers.hour
        )
        new = models.remembered(
            workspace,
            source,
            key,
            lambda: map_newcomers(model, data.dataset(source), family.peers.hour),
        )
    umap = (
        models.recalled(workspace, cohort, result_key("umap", model))
        if projection == "umap"
        else None
    )
    waiting = projection == "umap" and umap is None
    return (
        map_figure(family, drawn, new, umap or fit_pca(model.peers_at().points), colouring),
        headline.map_note(family, len(drawn.rows), len(new.rows) if new else 0, waiting),
    )


@callback(
    Output(Id.SPREAD, "figure"),
    Output(Id.SPREAD_NOTE, "children"),
    Output(Id.TRAJECTORIES, "figure"),
    MODEL,
    PATIENT,
    HOUR,
    VARIABLE,
    FROM,
    COHORT,
    SI,
    role=ROLE,
)
def show_variable(
    _ready: Any, name: str, hour: int, variable: str, source: str, cohort: str, si: bool
) -> tuple:
    family = family_of(cohort, source, name, hour)
    if variable not in family.model.variables():
        raise PreventUpdate
    stays = family.model.space.kind == "stays"
    return *spread_view(family, variable, si), trajectory_figure(
        family, variable, si
    ) if stays else no_update

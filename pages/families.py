"""The patients most like this one, and what became of them."""

import time
from dataclasses import replace
from typing import Any

from dash import Input, Output, State, clientside_callback, ctx, dcc, html, no_update

from components.family import layout as parts
from components.family import outcomes
from components.family.layout import SETTINGS, TABS, Id
from components.family.mortality_map import colourings, timing_figure
from components.family.panels import named_panels, panel_view
from components.family.subphenotypes import subphenotype_view
from components.family.variable import default_variable
from components.family.words import METHOD
from components.frame import field, page_frame
from components.patient_links import open_patient_on_click
from components.states import empty, lacks_data
from components.url import COHORT, SI, View, keep_in_url
from core import models
from core.models import lacking
from core.progress import Progress
from core.stats.embedding import fit_umap
from pages.families_shared import (
    COLOUR,
    DRAWN,
    EVALUATE,
    FIT,
    GROUP,
    HOUR,
    MODEL,
    PANEL,
    PATIENT,
    PROJECTION,
    ROLE,
    SOURCE,
    TAB,
    UMAP,
    VARIABLE,
    mapped,
    ready_model,
    record_of,
    result_key,
)
from server import data
from server.jobs import job
from server.registry import callback, page


@page("/families", "Families", role=ROLE)
def layout(view: View) -> html.Div:
    workspace = data.workspace()
    unfitted = models.ready(workspace, "family", view.cohort) is None
    if unfitted and (needs := lacking(workspace, view.cohort)["family"]):
        return page_frame("Families", lacks_data(view.cohort, needs))
    kinds = {name: workspace.cohorts.manifest(name).kind for name in workspace.cohorts.names()}
    sources = [name for name, kind in kinds.items() if kind == kinds[view.cohort]]
    if view.text("stay"):
        record_of(view.choice("from", sources, view.cohort), view.text("stay"))  # fails if unknown
    fitting = empty("Fitting the families", FIT.layout("Fit", start_now=unfitted))
    evaluating = empty(
        "This cohort has not been evaluated yet",
        html.P(
            "Every step is fitted again without each fold of patients. It takes up to a few "
            "minutes."
        ),
        EVALUATE.layout("Evaluate"),
    )
    mapping = UMAP.layout("Draw the UMAP", primary=False)
    panes = parts.panes(view, kinds[view.cohort] == "stays", sources, mapping, evaluating)
    content = [
        html.Div(fitting, id=Id.FITTING, hidden=not unfitted),
        html.Div(panes, id=Id.FITTED, hidden=unfitted),
    ]
    return page_frame(
        "Families",
        html.Div(
            [*content, dcc.Store(Id.MODEL), dcc.Store(Id.DRAWN)], className="family-page stack"
        ),
        controls=field(
            "View", dcc.RadioItems(TABS, view.choice("tab", TABS, "map"), id=Id.TAB, inline=True)
        ),
        settings=parts.settings_fields(
            models.kept_settings(workspace, "family", view.cohort), data.may("researcher")
        ),
        method=[html.P(paragraph) for paragraph in METHOD],
    )


keep_in_url(
    tab=TAB,
    stay=PATIENT,
    hour=HOUR,
    colour=COLOUR,
    map=PROJECTION,
    variable=VARIABLE,
    group=GROUP,
    panel=PANEL,
    **{"from": SOURCE},
)
open_patient_on_click(Id.TRAJECTORIES)
clientside_callback(
    f"tab => {list(TABS)}.map(name => name !== tab)",
    [Output(parts.pane_id(tab), "hidden") for tab in TABS],
    TAB,
)
clientside_callback(
    "clicks => clicks ? [Date.now(), false] : [dash_clientside.no_update, "
    "dash_clientside.no_update]",
    FIT.start,
    Output(Id.FITTING, "hidden", allow_duplicate=True),
    Input(Id.APPLY, "n_clicks"),
    prevent_initial_call=True,
)

# Dash holds back every callback that listens to a running job, and the map must stay alive.
clientside_callback(
    f"done => {{ dash_clientside.set_props('{Id.DRAWN}', {{data: done}}); }}",
    UMAP.done,
    prevent_initial_call=True,
)


@job(FIT, COHORT, *(State(parts.setting_id(name), "value") for name in SETTINGS), role=ROLE)
def fit(progress: Progress, cohort: str, *values: Any) -> None:
    workspace = data.workspace()
    kept = models.kept_settings(workspace, "family", cohort)
    wanted = replace(kept, **dict(zip(SETTINGS, values, strict=True)))
    if wanted == kept:
        models.fitted(workspace, "family", cohort, progress=progress)
        return
    data.require("researcher")
    models.fitted(workspace, "family", cohort, wanted, progress)
    models.keep_settings(workspace, "family", cohort, wanted)
    data.record("changed the family settings", cohort)


@job(UMAP, COHORT, role=ROLE)
def draw_umap(progress: Progress, cohort: str) -> None:
    progress(0.2, "Drawing the UMAP, which takes about a minute")
    model = ready_model(cohort)
    models.remembered(
        data.workspace(),
        cohort,
        result_key("umap", model),
        lambda: fit_umap(model.peers_at().points, seed=model.settings.seed),
    )


@job(EVALUATE, COHORT, role=ROLE)
def evaluate(progress: Progress, cohort: str) -> None:
    models.evaluated(data.workspace(), "family", cohort, progress=progress)


@callback(
    Output(Id.MODEL, "data"),
    Output(Id.FITTING, "hidden"),
    Output(Id.FITTED, "hidden"),
    Output(parts.setting_id("axes"), "options"),
    [
        Output(id, part)
        for id in (Id.COLOUR, Id.VARIABLE, Id.GROUP, Id.PANEL)
        for part in ("options", "value")
    ],
    FIT.done,
    [State(id, "value") for id in (Id.COLOUR, Id.VARIABLE, Id.GROUP, Id.PANEL)],
    COHORT,
    role=ROLE,
)
def offer_choices(done: Any, *states: Any) -> list:
    *chosen, cohort = states
    model = ready_model(cohort)
    names = model.subphenotypes.names if model.subphenotypes else {}
    groups = {"all": "All subphenotypes"} | {str(n): f"Within {name}" for n, name in names.items()}
    offered = (
        colourings(model),
        model.variables(),
        groups,
        {name: name for name in named_panels(model)},
    )
    defaults = (None, default_variable(model), None, None)
    outputs: list[Any] = [
        {"at": time.time(), "fresh": bool(done)},
        True,
        False,
        list(model.space.possible_axes),
    ]
    for options, value, default in zip(offered, chosen, defaults, strict=True):
        listed = [{"value": key, "label": label} for key, label in options.items()]
        outputs += [listed, value if value in options else default or next(iter(options), None)]
    return outputs


@callback(Output(Id.MAPPING, "hidden"), UMAP.start, MODEL, DRAWN, PROJECTION, COHORT, role=ROLE)
def start_umap(model: dict, _drawn: Any, projection: str, cohort: str) -> tuple:
    """It follows a fit, or the switch. A mere visit spends no minute of the server's time."""
    key = result_key("umap", ready_model(cohort))
    if projection != "umap" or models.recalled(data.workspace(), cohort, key) is not None:
        return True, no_update
    asked = ctx.triggered_id == Id.PROJECTION or (ctx.triggered_id == Id.MODEL and model["fresh"])
    return False, time.time() if asked else no_update


@callback(Output(Id.SUBPHENOTYPES, "children"), MODEL, TAB, GROUP, COHORT, SI, role=ROLE)
def show_subphenotypes(_ready: Any, tab: str, group: str | None, cohort: str, si: bool) -> list:
    model = ready_model(cohort, tab == "subphenotypes")
    numbers = {str(n): n for n in model.subphenotypes.names} if model.subphenotypes else {}
    return subphenotype_view(model, numbers.get(group or ""), si)


@callback(Output(Id.PANELS, "children"), MODEL, TAB, PANEL, COHORT, role=ROLE)
def show_panels(_ready: Any, tab: str, panel: str | None, cohort: str) -> list:
    return panel_view(ready_model(cohort, tab == "panels"), panel)


@callback(
    Output(Id.TIMING_ANSWER, "children"),
    Output(Id.TIMING, "figure"),
    Output(Id.TIMING_OUTCOMES, "children"),
    MODEL,
    TAB,
    COHORT,
    role=ROLE,
)
def show_timing(_ready: Any, tab: str, cohort: str) -> tuple:
    model = ready_model(cohort, tab == "timing")
    drawn = mapped(cohort, model).rows
    return (
        outcomes.timing_sentence(model, drawn),
        timing_figure(model, drawn),
        outcomes.timing_outcomes(model, drawn),
    )


@callback(
    Output(Id.CALIBRATION, "children"),
    Output(Id.EVALUATING, "hidden"),
    MODEL,
    TAB,
    EVALUATE.done,
    COHORT,
    role=ROLE,
)
def show_calibration(_ready: Any, tab: str, _done: Any, cohort: str) -> tuple:
    stays = ready_model(cohort, tab == "calibration").space.kind == "stays"
    found = models.ready_evaluation(data.workspace(), "family", cohort)
    return (outcomes.calibration_view(found, stays), True) if found else (None, False)

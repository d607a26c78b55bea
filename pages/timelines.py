"""Timelines: a stay as two ribbons and a heat map, and the clusters of the cohort."""

import time
from typing import Any

from dash import Input, Output, State, clientside_callback, ctx, html, no_update

from components.controls import menu
from components.frame import page_frame, training_note
from components.graph import Figure, graph
from components.job import JobWidget
from components.patient_links import open_patient_on_click, picker_id
from components.states import lacks_data
from components.timelines.cluster_figures import STACKED_HEIGHT, stacked_figure
from components.timelines.clusters_view import cluster_card, cohort_answer, flows_card, profile_card
from components.timelines.fitting_figures import sets_figure
from components.timelines.fitting_view import elbow_card, kmeans_card, parameter_options
from components.timelines.ids import Id
from components.timelines.layout import (
    handover_part,
    settings_in,
    settings_of,
    stay_aside,
    timelines_page,
)
from components.timelines.stay_figure import stay_figure
from components.timelines.tables_view import tables_answer, tables_view
from components.url import COHORT, SI, View, keep_in_url
from core.analyses import timelines
from core.analyses.timelines import Kind, rename, timeline
from core.errors import AtlasError
from core.models import fitted, keep_settings, kept_settings, ready
from core.progress import Progress
from server import data
from server.jobs import job
from server.registry import callback, page

FIT = JobWidget(Id.FIT)
STAY = Input(picker_id(Id.PICKER), "value")
HOUR, VIEW, KIND = (Input(id, "value") for id in (Id.HOUR, Id.VIEW, Id.KIND))
SETTINGS = {
    "km": Input(Id.MONITORING_K, "value"),
    "kt": Input(Id.THERAPY_K, "value"),
    "labs": Input(Id.LABS, "value"),
    "lasting": Input(Id.LASTING, "value"),
}
SETTINGS_NOW = [State(setting.component_id, "value") for setting in SETTINGS.values()]


@page("/timelines", "Timelines", role="clinician")
def layout(view: View) -> html.Div:
    settings = settings_in(view, kept_settings(data.workspace(), "timelines", view.cohort))
    model = ready(data.workspace(), "timelines", view.cohort, settings)
    if model is None and (needs := timelines.lacks(data.dataset(view.cohort))):
        return page_frame("Timelines", lacks_data(view.cohort, needs))
    # Named here, since a stay that a callback chose would be drawn twice.
    stay_id = view.text("stay") or (model.overview.example_stay if model else None)
    return timelines_page(view, settings, FIT, model is not None, stay_id, data.may("researcher"))


keep_in_url(
    view=VIEW, set=KIND, stay=STAY, hour=HOUR, parameter=Input(Id.CHOSEN, "data"), **SETTINGS
)
open_patient_on_click(Id.STACKED)
clientside_callback("name => name", Output(Id.CHOSEN, "data"), Input(Id.PARAMETER, "value"))


@job(FIT, COHORT, *SETTINGS_NOW, role="clinician")
def fit(progress: Progress, cohort: str, *chosen: Any) -> None:
    fitted(data.workspace(), "timelines", cohort, _settings(cohort, chosen), progress)


@callback(
    output={
        "unfitted": Output(Id.UNFITTED, "hidden"),
        "patient": Output(Id.PATIENT, "hidden"),
        "kinds": Output(Id.KIND_FIELD, "hidden"),
        "answer": Output(Id.ANSWER, "children"),
        "cohort": Output(Id.COHORT, "children"),
        "basis": Output(Id.BASIS, "children"),
    },
    inputs=[
        VIEW,
        KIND,
        list(SETTINGS.values()),
        [FIT.done, Input(Id.RENAMED, "data")],
        State(Id.CHOSEN, "data"),
        COHORT,
        SI,
    ],
    role="clinician",
)
def show_view(
    view: str, kind: Kind, chosen: list, _done: Any, parameter: str | None, cohort: str, si: bool
) -> dict[str, Any]:
    model = _model(cohort, chosen)
    shown: dict[str, Any] = {
        "unfitted": model is not None,
        "patient": True,
        "kinds": True,
        "cohort": None,
        "answer": None,
    }
    if model is None:
        return shown | {
            "answer": "The clusters are not yet fitted with these settings.",
            "basis": None,
        }
    shown["basis"] = " ".join([training_note(model.training), *model.notes])
    if view == "patient":
        return shown | {"patient": False}
    if view == "tables":
        return shown | {"cohort": tables_view(model, si), "answer": tables_answer(model)}
    clustering, overview = model.clusters_of(kind := Kind(kind))
    if view == "clusters":
        data.summary(cohort)  # the stacked ribbons name stays, which the audit trail must show
        shown["cohort"] = [
            cluster_card(model, kind, data.may("researcher")),
            profile_card(model, kind, si),
            graph(
                Id.STACKED,
                stacked_figure(clustering, overview, model.overview.stacked_stays, 0),
                label="Stays as ribbons",
                height=STACKED_HEIGHT,
            ),
            flows_card(model, kind),
        ]
    else:
        options = parameter_options(clustering, si)
        shown["cohort"] = [
            menu(Id.PARAMETER, options, parameter if parameter in options else next(iter(options))),
            graph(Id.SETS, label="Fuzzy sets"),
            elbow_card(clustering, overview),
            kmeans_card(clustering, overview),
        ]
    return shown | {
        "kinds": model.therapy is None,
        "answer": cohort_answer(model, kind),
    }


@callback(
    output={
        "stay": Output(picker_id(Id.PICKER), "value"),
        "hour": Output(Id.HOUR, "value"),
        "last": Output(Id.HOUR, "max"),
        "handover": Output(Id.HANDOVER, "children"),
        "figure": Output(Id.STAY, "figure"),
        "style": Output(Id.STAY, "style"),
        "aside": Output(Id.ASIDE, "children"),
    },
    inputs=[
        STAY,
        HOUR,
        Input(Id.STAY, "clickData"),
        Input(Id.PATIENT, "hidden"),
        SETTINGS_NOW,
        COHORT,
        SI,
    ],
    role="clinician",
)
def show_stay(
    stay_id: str | None,
    hour: int | None,
    click: dict | None,
    hidden: bool,
    chosen: list,
    cohort: str,
    si: bool,
) -> Any:
    if hidden or (model := _model(cohort, chosen)) is None:
        return no_update
    shown = stay_id or model.overview.example_stay
    found = timeline(model, data.stay(cohort, shown))
    asked: float | None = None if ctx.triggered_id == picker_id(Id.PICKER) else hour
    if ctx.triggered_id == Id.STAY and click:
        asked = click["points"][0]["x"] + 0.5
    at = (
        found.last_measured_hour()
        if asked is None
        else int(min(max(asked, 0), len(found.hourly) - 1))
    )
    figure = stay_figure(found, at, si)
    return {
        "stay": no_update if shown == stay_id else shown,
        "hour": no_update if at == hour else at,
        "last": max(len(found.hourly) - 1, 1),
        "handover": handover_part(found, at, cohort, si),
        "figure": figure,
        "style": {"height": figure["layout"].pop("height")},
        "aside": stay_aside(found, at, si),
    }


@callback(
    Output(Id.SETS, "figure"),
    Input(Id.PARAMETER, "value"),
    State(Id.KIND, "value"),
    COHORT,
    SI,
    *SETTINGS_NOW,
    role="clinician",
)
def show_sets(name: str, kind: Kind, cohort: str, si: bool, *chosen: Any) -> Figure | Any:
    if (model := _model(cohort, chosen)) is None:
        return no_update
    clustering, overview = model.clusters_of(Kind(kind))
    if name not in clustering.all_sets:
        return no_update
    return sets_figure(clustering, overview, name, si)


@callback(
    Output(Id.KEPT, "children"),
    Input(Id.KEEP, "n_clicks"),
    COHORT,
    *SETTINGS_NOW,
    role="researcher",
    prevent_initial_call=True,
)
def keep(_clicks: int, cohort: str, *chosen: Any) -> str:
    if (model := _model(cohort, chosen)) is None:
        raise AtlasError("Fit with these settings first.")
    keep_settings(data.workspace(), "timelines", cohort, model.settings)
    data.record("changed the timelines settings", cohort)
    return f"Kept: {model.monitoring.k} monitoring clusters."


@callback(
    Output(Id.RENAMED, "data"),
    Input(Id.RENAME, "n_clicks"),
    State(Id.TO_RENAME, "value"),
    State(Id.NEW_NAME, "value"),
    State(Id.KIND, "value"),
    COHORT,
    *SETTINGS_NOW,
    role="researcher",
    prevent_initial_call=True,
)
def rename_cluster(
    clicks: int | None, choice: str, name: str | None, kind: Kind, cohort: str, *chosen: Any
) -> Any:
    if not clicks:
        return no_update
    model, (key, _, number) = _model(cohort, chosen), choice.partition(" ")
    if model is None or (clustering := model.clusters_of(Kind(kind))[0]).key != key:
        raise AtlasError("These clusters have been fitted anew. Reload the page.")
    rename(data.workspace().saved, clustering, int(number), name or "")
    data.record(
        f"renamed the cluster {clustering.kind.code(int(number))} to {name or 'its own name'}",
        cohort,
    )
    return time.time()


def _settings(cohort: str, chosen: Any) -> timelines.Settings:
    return settings_of(kept_settings(data.workspace(), "timelines", cohort), *chosen)


def _model(cohort: str, chosen: Any) -> timelines.Model | None:
    return ready(data.workspace(), "timelines", cohort, _settings(cohort, chosen))

"""Timelines: a stay as two ribbons and a heat map, and the clusters of the cohort."""

import time
from dataclasses import dataclass

from dash import Input, Output, clientside_callback, html

from components.controls import listed, switch
from components.frame import Content, field
from components.timelines import clusters_view, fitting_view, stay_view, tables_view
from components.timelines.cluster_figures import stacked_figure
from components.timelines.fitting_figures import sets_figure
from components.timelines.ids import Id
from components.timelines.stay_figure import stay_figure
from components.timelines.words import METHOD
from components.url import COHORT
from core.analyses import timelines
from core.analyses.timelines import NO_CLUSTER, Kind, Model, Settings, Timeline
from pages.frame import AnalysisPage, ModelLook, Parts, control
from server import data

TABS = {
    "patient": "Patient",
    "clusters": "Clusters",
    "fitting": "Sets and elbow",
    "tables": "Tables",
}
KINDS = {kind.value: kind.capitalize() for kind in Kind}


@dataclass(frozen=True)
class Timelines(ModelLook[Settings, Model]):
    chosen_set: str = control(Id.KIND, Kind.MONITORING.value, among=KINDS, url="set")
    cluster: int = control(Id.PICKED, NO_CLUSTER, low=0)
    parameter: str = control(Id.PARAMETER, "")
    to_rename: int = control(Id.TO_RENAME, NO_CLUSTER, url=False)
    new_name: str = control(Id.NEW_NAME, "", url=False)

    @property
    def kind(self) -> Kind:
        return Kind(self.chosen_set) if self.model.therapy else Kind.MONITORING

    @property
    def timeline(self) -> Timeline:
        return timelines.timeline(self.model, self.stay)

    def opening_stay(self) -> str:
        return self.model.overview.example_stay

    def opening_hour(self) -> int:
        return self.timeline.last_measured_hour()


def from_earlier_link(query: dict[str, str]) -> dict[str, str]:
    """Links once had short names for the tab and the settings, and 0 for the elbow."""
    renamed = {
        "view": ("tab", {}),
        "km": ("monitoring_clusters", {"0": "none"}),
        "kt": ("therapy_clusters", {"0": "none"}),
        "labs": ("all_labs", {"sepsis": "false", "all": "true"}),
        "lasting": ("lasting_hours", {}),
    }
    for old, (name, values) in renamed.items():
        if value := query.pop(old, ""):
            query.setdefault(name, values.get(value, value))
    return query


PAGE = AnalysisPage(
    timelines.ANALYSIS,
    Timelines,
    "/timelines",
    "Timelines",
    role="clinician",
    tabs=TABS,
    method=METHOD,
    earlier=from_earlier_link,
)
PAGE.move_hour_on_click(Id.STAY)
clientside_callback(
    "(at, cohort) => { atlas.openPatient(cohort, at?.points[0].customdata, at?.points[0].x); }",
    Input(Id.STACKED, "clickData"),
    COHORT,
    prevent_initial_call=True,
)
clientside_callback(
    "tab => !['clusters', 'fitting'].includes(tab)",
    Output(Id.KIND_FIELD, "hidden"),
    Input(PAGE.tab_id, "value"),
)
# A long stay is drawn in parts, and a zoom into one part would show nothing of another.
clientside_callback(
    """({ layout: { meta: drawn } }) => {
        const [from, to] = new URLSearchParams(location.search).get("window")?.split(",") ?? [];
        if (drawn && (+to < drawn[0] || +from > drawn[1])) atlas.remember(["window"], []);
    }""",
    Input(Id.STAY, "figure"),
    prevent_initial_call=True,
)


@PAGE.layout
def layout(look: Timelines) -> Parts:
    model = look.model
    sets = field("Set", switch(Id.KIND, KINDS, look.chosen_set)) if model.therapy else None
    basis = " ".join([model.training.summary, *model.notes])
    return Parts(
        controls=[html.Div(sets, id=Id.KIND_FIELD, hidden=True)],
        panes={
            "patient": stay_view.stay_pane([PAGE.picker(look), PAGE.hour_control(look)]),
            "clusters": clusters_view.clusters_pane(look.cluster, data.may("researcher")),
            "fitting": fitting_view.fitting_pane(look.parameter),
            "tables": [html.Div(id=Id.TABLES_PART, className="stack pane")],
        },
        foot=[html.P(basis, id=Id.BASIS, className="note")],
    )


@PAGE.callback(
    Output(Id.HANDOVER, "children"),
    Output(Id.STAY, "figure"),
    Output(Id.STAY, "style"),
    Output(Id.ASIDE, "children"),
    on=["stay", "hour"],
    tab="patient",
)
def show_stay(look: Timelines) -> tuple[object, ...]:
    found, hour = look.timeline, look.hour
    figure = stay_figure(found, hour, look.si)
    return (
        stay_view.handover_part(found, hour, look.cohort, look.si),
        figure,
        {"height": figure["layout"].pop("height")},
        stay_view.stay_aside(found, hour, look.si),
    )


@PAGE.callback(
    Output(Id.CLUSTERS_ANSWER, "children"),
    Output(Id.CLUSTERS_PART, "children"),
    Output(Id.PROFILE_PART, "children"),
    Output(Id.FLOWS_PART, "children"),
    Output(Id.TO_RENAME, "options"),
    on=["chosen_set", Input(Id.RENAMED, "data")],
    tab="clusters",
)
def show_clusters(look: Timelines) -> tuple[object, ...]:
    model, kind = look.model, look.kind
    return (
        clusters_view.cohort_answer(model, kind),
        clusters_view.cluster_card(model, kind),
        clusters_view.profile_card(model, kind, look.si),
        clusters_view.flows_card(model, kind),
        listed(dict(enumerate(model.clusters_of(kind)[0].codes, 1))),
    )


@PAGE.callback(
    Output(Id.STACKED, "figure"),
    Output(Id.PICKED, "options"),
    Output(Id.PICKED, "value"),
    on=["chosen_set", "cluster", Input(Id.RENAMED, "data")],
    tab="clusters",
)
def show_ribbons(look: Timelines) -> tuple[object, ...]:
    clustering, overview = look.model.clusters_of(look.kind)
    options = clusters_view.pick_options(clustering)
    picked = look.cluster if look.cluster in options else NO_CLUSTER
    data.summary(look.cohort)  # the ribbons name stays, which the audit trail must show
    stays = look.model.overview.stacked_stays
    shown = stacked_figure(clustering, overview, stays, picked, look.model.training.anchor)
    return shown, listed(options), picked


@PAGE.callback(
    Output(Id.RENAMED, "data"),
    Output(Id.NEW_NAME, "value"),
    on=[Input(Id.RENAME, "n_clicks")],
    role="researcher",
    prevent_initial_call=True,
)
def rename_cluster(look: Timelines) -> tuple[float, str]:
    clustering, _ = look.model.clusters_of(look.kind)
    timelines.rename(data.workspace().saved, clustering, look.to_rename, look.new_name)
    code, name = look.kind.code(look.to_rename), look.new_name or "its own name"
    data.record(f"renamed the cluster {code} to {name}", look.cohort)
    return time.time(), ""


@PAGE.callback(
    Output(Id.FITTING_ANSWER, "children"),
    Output(Id.ELBOW_PART, "children"),
    Output(Id.KMEANS_PART, "children"),
    on=["chosen_set"],
    tab="fitting",
)
def show_fitting(look: Timelines) -> tuple[Content, ...]:
    both = look.model.clusters_of(look.kind)
    answer = clusters_view.cohort_answer(look.model, look.kind)
    return answer, fitting_view.elbow_card(*both), fitting_view.kmeans_card(*both)


@PAGE.callback(
    Output(Id.SETS, "figure"),
    Output(Id.PARAMETER, "options"),
    Output(Id.PARAMETER, "value"),
    on=["chosen_set", "parameter"],
    tab="fitting",
)
def show_sets(look: Timelines) -> tuple[object, ...]:
    clustering, overview = look.model.clusters_of(look.kind)
    options = fitting_view.parameter_options(clustering, look.si)
    name = look.parameter if look.parameter in options else next(iter(options))
    return sets_figure(clustering, overview, name, look.si), listed(options), name


@PAGE.callback(Output(Id.TABLES_PART, "children"), tab="tables")
def show_tables(look: Timelines) -> Content:
    answer = html.P(tables_view.tables_answer(look.model), className="answer")
    return [answer, *tables_view.tables_view(look.model, look.si)]

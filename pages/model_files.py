"""Model files: exporting a cohort's model, importing another hospital's, and those kept."""

from io import BytesIO
from typing import Any

from dash import Input, Output, State, clientside_callback, dcc, html
from flask import Response, jsonify, request, send_file

from components.data import model_files as view_of
from components.data.frame import data_page
from components.frame import Child, columns
from components.url import COHORT, View, keep_in_url
from core.analyses.registry import analysis_named, analysis_of
from core.errors import AtlasError
from core.model_files import MOST_BYTES, checked, pack
from core.models import lacking
from core.models.sharing import Export, export_task, keep, kept_model
from core.ward.setup import wards_using
from core.wording import counted, listed
from server import data
from server.jobs import task_job
from server.registry import callback, page, route

PATH = "/data/models"
ANALYSIS = Input("models-analysis", "value")


@page(PATH, "Model files", role="clinician")
def layout(view: View) -> html.Div:
    workspace = data.workspace()
    kept = workspace.models.all()
    content: list[Child] = []
    if data.may("researcher"):
        needs = lacking(workspace, view.cohort) if view.cohort else {}
        possible = [name for name, lacks in needs.items() if not lacks]
        chosen = view.choice("analysis", possible, next(iter(possible), ""))
        content += [
            columns(view_of.export_card(view.cohort, possible, chosen), view_of.import_card())
        ]
    if kept:
        content += [
            view_of.kept_table(kept.values(), wards_using(workspace.saved)),
            html.Div(id="models-about", className="stack text-break"),
            dcc.Store("models-chosen", data=view.choice("model", kept, next(iter(kept)))),
            dcc.Store("models-deleted"),
        ]
    answer = (
        f"This workspace keeps {counted(len(kept), 'model file')}. A model file holds no patient, "
        "so it can go to another hospital."
    )
    return data_page(PATH, view.cohort, *content, answer=answer)


keep_in_url(analysis=ANALYSIS)
keep_in_url(model=Input("models-chosen", "data"))


@task_job(view_of.PREPARE, COHORT, ANALYSIS, role="researcher")
def export_of(cohort: str, analysis: str) -> Export[Any]:
    return export_task(data.workspace(), analysis_named(analysis), cohort)


@callback(
    Output("models-prepared", "children"),
    Output("models-unprepared", "hidden"),
    view_of.PREPARE.done,
    ANALYSIS,
    COHORT,
    role="researcher",
)
def show_export(_done: Any, analysis: str, cohort: str) -> tuple[list[Any], bool]:
    export = export_of(cohort, analysis)
    if not export.is_settled():
        return [], False
    try:
        training = export.run().training
    except AtlasError as refusal:
        return [html.P(str(refusal), className="data-problem")], True
    said = training.card.verdict
    if export.fit.run().training.card:
        said = (
            f"“{cohort}” is too small to fit its own, so the file is the starter, "
            f"fitted on {training.card.origin}."
        )
    link = view_of.download_link(cohort=cohort, analysis=analysis)
    return [html.P(html.Strong(said)), link], True


@route(view_of.FILE, role="researcher")
def download() -> Response:
    asked, workspace = request.args, data.workspace()
    if "id" in asked:
        model = kept_model(workspace, asked["id"])
    elif (export := export_of(asked.get("cohort", ""), asked.get("analysis", ""))).is_settled():
        model = export.run()
    else:
        raise AtlasError("This model has changed. Fit and evaluate it again under Data, Models.")
    name, source = analysis_of(model).name, asked.get("id") or asked["cohort"]
    content = BytesIO(pack(model))
    data.exported(source, f"a {name} model file")
    return send_file(content, "application/zip", True, f"{name}-{source}.zip")


@route(view_of.UPLOAD, role="researcher", methods=["POST"])
def upload() -> Response:
    request.max_content_length = MOST_BYTES + 2**20  # room for the form's own lines
    if len(files := request.files.getlist("file")) != 1:
        raise AtlasError("Send one model file at a time.")
    model = checked(files[0].read(), f"{files[0].filename:.100}")
    id = keep(data.workspace(), model)
    data.record(f"imported a {analysis_of(model).name} model file", id)
    return jsonify(id=id)


clientside_callback(
    "rows => rows?.[0]?.id ?? dash_clientside.no_update",
    Output("models-chosen", "data"),
    Input("models-kept", "selectedRows"),
    prevent_initial_call=True,
)
clientside_callback(
    "(_drawn, id) => ({ids: [id]})",
    Output("models-kept", "selectedRows"),
    Input("models-kept", "id"),
    State("models-chosen", "data"),
)
for store in ("models-imported", "models-deleted"):
    clientside_callback(
        """changed => {
            if (!changed) return;
            const address = new URL(location);
            address.searchParams.set("model", changed.id);
            location.assign(address);
        }""",
        Input(store, "data"),
        prevent_initial_call=True,
    )


@callback(
    Output("models-about", "children"), Input("models-chosen", "data"), COHORT, role="clinician"
)
def show_kept(id: str, cohort: str) -> list[Any]:
    return view_of.about_kept(id, kept_model(data.workspace(), id), cohort, data.may("researcher"))


@callback(
    Output("models-deleted", "data"),
    Input("models-delete", "n_clicks"),
    State("models-chosen", "data"),
    role="researcher",
    prevent_initial_call=True,
)
def delete(clicks: int | None, id: str) -> dict[str, str] | None:
    if not clicks:
        return None
    workspace = data.workspace()
    if wards := wards_using(workspace.saved).get(id):
        raise AtlasError(f"It serves {listed(wards)}. An admin must first choose another there.")
    workspace.models.delete(id)
    data.record("deleted a model file", id)
    return {"id": id}

"""The cohorts: importing one, its report, exporting it and deleting it."""

from itertools import count
from typing import Any
from urllib.parse import quote

from dash import Input, Output, State, clientside_callback, dcc, html
from flask import Response, request

from components.data import report
from components.data.criteria import criteria_query
from components.data.frame import OPEN_NEW_COHORT, data_page
from components.data.import_form import import_card
from components.data.simulate_form import KINDS, SIMULATE, SIZES, simulate_card
from components.frame import card, columns
from components.job import JobWidget
from components.states import failed
from components.url import COHORT, View, href
from core.bedside.models import NOT_FITTED, every_fit, stored_models
from core.cohorts.exports import FORMATS, table_parts
from core.cohorts.uploads import forget_old_uploads
from core.errors import AtlasError
from core.importing import delete_cohort
from core.models import Work, lacking
from core.models.serving import keep_models_of
from core.progress import Progress
from core.store.cohorts import Manifest
from server import data
from server.jobs import job, task_job
from server.registry import callback, page, route

TRY_ALL = JobWidget("data-try")
MEDIA_TYPES = {"csv": "text/csv", "parquet": "application/vnd.apache.parquet"}


@page("/data", "Data", role="clinician")
def layout(view: View) -> html.Div:
    cohorts, may_change = data.workspace().cohorts, data.may("researcher")
    forget_old_uploads(data.workspace())
    manifests = {name: cohorts.manifest(name) for name in cohorts.names()}
    damaged, said = cohorts.damaged(), _choices_to_mend(manifests.get(view.cohort))
    earlier = (said, view.cohort) if said and view.text("mend") else ({}, "")
    importing = import_card(data.may("admin"), *earlier) if may_change else None
    listing: Any = None
    if manifests or damaged:
        listing = report.cohort_list(list(manifests.values()), damaged, view.cohort)
    if may_change:
        listing = columns(listing, simulate_card()) if listing is not None else simulate_card()
    if view.cohort in damaged:
        fault = report.damage(view.cohort, damaged[view.cohort], may_change)
        content = importing, fault, listing, dcc.Store(id="data-deleted")
        return data_page("/data", "", *content, answer=f"“{view.cohort}” is damaged.")
    if view.cohort not in manifests:
        absent = (
            f"No cohort is named “{view.cohort}”." if view.cohort else "There is no cohort yet."
        )
        return data_page("/data", "", importing, listing, answer=absent)
    manifest = manifests[view.cohort]
    return data_page(
        "/data",
        view.cohort,
        importing,
        columns(
            report.overview(manifest, may_change, bool(said)),
            card(
                "What it can feed",
                html.Div(html.P("Looking…", className="note"), id="data-feeds"),
                html.Div(TRY_ALL.layout("Try each", primary=False), id="data-untried", hidden=True),
            ),
        ),
        columns(_account(manifest), report.coverage(manifest))
        if manifest.kind == "stays"
        else _account(manifest),
        listing,
        dcc.Store(id="data-deleted"),
        answer=report.headline(manifest),
    )


def _choices_to_mend(manifest: Manifest | None) -> dict[str, Any]:
    """What was said at its import on this page, if this user may read the same source."""
    said = manifest.details.get("said", {}) if manifest else {}
    return said if "upload" in said.get("source", ()) or data.may("admin") else {}


def _account(manifest: Manifest) -> html.Section:
    if "steps" not in manifest.details:
        return report.left_out(manifest)
    source = manifest.details["source"]
    address = href("/data/filter", cohort=source, **criteria_query(manifest.details["criteria"]))
    return card(
        "Stays excluded at each step",
        report.steps_table("data-steps", manifest.details["steps"]),
        note=dcc.Link(f"See who they are, in “{source}”", address),
    )


@callback(
    Output("data-feeds", "children"),
    Output("data-untried", "hidden"),
    TRY_ALL.done,
    COHORT,
    role="clinician",
)
def show_readiness(_tried: Any, cohort: str) -> tuple[html.Dl | html.Div, bool]:
    try:
        needs = lacking(data.workspace(), cohort)
    except AtlasError as error:
        return failed(str(error)), True
    models, absent = stored_models(data.workspace(), cohort)
    refused = {name: reason for name, reason in absent.items() if reason != NOT_FITTED}
    settled = all(needs[name] or name in refused for name in absent)
    return report.readiness(cohort, needs, models, refused), settled


@task_job(TRY_ALL, COHORT, role="clinician")
def try_each(cohort: str) -> Work:
    return every_fit(data.workspace(), cohort)


@job(SIMULATE, State("simulate-kind", "value"), State("simulate-size", "value"), role="researcher")
def add_simulated(progress: Progress, kind: str, size: int) -> dict[str, str]:
    from core.simulated import store_simulated

    if kind not in KINDS or size not in SIZES:
        raise AtlasError("Choose a kind and a size.")
    taken = data.workspace().cohorts.taken()
    seed = next(n for n in count(1) if f"simulated {kind} {n}" not in taken)
    progress(0.2, "Simulating")
    manifest = store_simulated(data.workspace(), f"simulated {kind} {seed}", kind, size, seed)
    return {"name": manifest.name}


clientside_callback(OPEN_NEW_COHORT, SIMULATE.done, prevent_initial_call=True)


@route("/data/export", role="researcher")
def export() -> Response:
    name, ending = request.args.get("cohort", ""), request.args.get("format", "csv")
    table = request.args.get("table", "hourly")
    if ending not in FORMATS:
        raise AtlasError(f"The format is {' or '.join(FORMATS)}.")
    parts = FORMATS[ending](table_parts(data.workspace(), name, table))
    data.exported(name, f"the {table} table")
    saved_as = f"attachment; filename*=UTF-8''{quote(name)}-{table}.{ending}"
    return Response(parts, mimetype=MEDIA_TYPES[ending], headers={"Content-Disposition": saved_as})


clientside_callback(
    "clicks => Boolean(clicks)",
    Output("data-confirm", "displayed"),
    Input("data-delete", "n_clicks"),
    prevent_initial_call=True,
)


@callback(
    Output("data-deleted", "data"),
    Input("data-confirm", "submit_n_clicks"),
    COHORT,
    role="researcher",
    prevent_initial_call=True,
)
def delete(confirmed: int | None, cohort: str) -> str | None:
    if not confirmed:
        return None
    keep_models_of(data.workspace(), cohort)
    delete_cohort(data.workspace(), cohort)
    data.record("deleted a cohort", cohort)
    return cohort


clientside_callback(
    "gone => { if (gone) location.assign('/data'); }",
    Input("data-deleted", "data"),
    prevent_initial_call=True,
)

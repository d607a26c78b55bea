"""Model files on the Data page: making one, taking one in, and what each says of itself."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

import pandas as pd
from dash import dcc, html

from components.controls import menu
from components.frame import Child, button, card, field
from components.job import JobWidget
from components.table import column, table
from components.upload import choose, upload, upload_status
from components.url import href
from components.validation import evidence_card
from core.analyses.evidence import Evaluation
from core.analyses.interface import FittedModel
from core.analyses.registry import ANALYSES, analysis_of
from core.features.case_mix import FEWEST_PATIENTS
from core.model_files import MOST_BYTES
from core.store.model_shelf import Kept
from core.wording import listed

PREPARE = JobWidget("models-prepare")
FILE, UPLOAD = "/data/models/file", "/data/models/upload"


def export_card(cohort: str, analyses: Sequence[str], chosen: str) -> html.Section:
    """`analyses` are those that the cohort can feed."""
    if not analyses:
        return card("Export", note="There is no cohort here that a model could be fitted on.")
    choice = menu("models-analysis", {one: ANALYSES[one] for one in analyses}, chosen)
    return card(
        f"Export a model of “{cohort}”",
        html.Div(field("Analysis", choice), className="form-row"),
        html.Div(PREPARE.layout("Fit and evaluate it"), id="models-unprepared"),
        html.Div(id="models-prepared"),
        note="The file holds the model, its settings, the cohort's name and case mix, and its "
        f"held-out figures. No figure in it rests on under {FEWEST_PATIENTS} patients.",
    )


def import_card() -> html.Section:
    zone = html.Div(
        [choose("Choose a model file", True), "or drop it here."], className="drop-zone"
    )
    return card(
        "Import",
        upload("models-upload", zone, UPLOAD, "models-imported", MOST_BYTES),
        upload_status(),
        dcc.Store("models-imported"),
        note=f"Up to {MOST_BYTES >> 20} MB. No code in it is run. What it says of itself is its "
        "sender's word, so test it on a cohort of yours before a ward uses it.",
    )


def kept_table(kept: Collection[Kept], wards: Mapping[str, list[str]]) -> html.Section:
    frame = pd.DataFrame(
        {
            "id": one.id,
            "analysis": ANALYSES[one.analysis],
            "title": one.title,
            "added": f"{datetime.fromtimestamp(one.added):%Y-%m-%d %H:%M}",
            "wards": listed(wards.get(one.id, [])),
        }
        for one in kept
    )
    shown = [
        column("analysis", "Analysis", minWidth=150),
        column("title", "Fitted on", flex=2),
        column("added", "Added", minWidth=150),
        column("wards", "Serves"),
        column("id", "Id", minWidth=160),
    ]
    pick = {"rowSelection": {"mode": "singleRow", "enableClickSelection": True}}
    listing = table(
        "models-kept",
        frame,
        shown,
        label="Kept models",
        getRowId="params.data.id",
        dashGridOptions=pick,
    )
    return card("Kept model files", listing, note="Choose one to see what it rests on.")


def download_link(**naming: str) -> html.A:
    return html.A(
        "Download the file", href=href(FILE, **naming), className="btn btn-sm btn-primary"
    )


def about_kept(id: str, model: FittedModel, cohort: str, may_change: bool) -> list[Child]:
    training, name = model.training, analysis_of(model).name
    said = training.card
    assert said  # as every file has one
    actions: list[Child] = []
    if cohort:
        address = href("/validation", cohort=cohort, using=id)
        actions += [dcc.Link(f"Test it on “{cohort}”", address, className="btn btn-sm btn-quiet")]
    if may_change:
        question = "Delete this model file? It cannot be undone."
        actions += [download_link(id=id), button("Delete", "models-delete", confirm=question)]
    earlier = "The figures are of the model before it was recalibrated." * bool(
        said.recalibrated_on
    )
    limits = tuple(filter(None, [earlier, *said.limits, said.notice]))
    held_out = Evaluation(said.verdict, said.method, training, said.figures, limits, None)
    title = f"{ANALYSES[name]}, fitted on {said.origin}"
    return [html.Div(actions, className="form-row"), evidence_card(name, title, held_out, "all")]

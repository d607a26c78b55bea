"""The Data page's import: upload or pick a source, preview it, correct it, and store it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from dash import ALL, Input, Output, State, clientside_callback, ctx, dcc, no_update
from flask import Response, jsonify, request

from components.data.frame import OPEN_NEW_COHORT, replace_question
from components.data.import_form import IMPORT, OPTIONS, SLOTS, STORES, chips, found
from components.data.import_tables import NAMES, WORDS, edited_name, names_table, words_table
from components.data.remedies import for_the_page
from components.url import COHORT
from core.access.roles import RefusedError
from core.cohorts import uploads
from core.errors import AtlasError
from core.importing import import_path
from core.progress import Progress
from core.sources.options import ReadOptions
from core.sources.plain.mapping import COLUMNS, mapping_text, overlaid, read_entries
from core.sources.preview import Preview, preview
from server import data
from server.jobs import job
from server.registry import callback, route

Chosen = dict[str, str] | None
Corrections = list[dict[str, str]]
CHOICES = {
    **{name: (f"import-{name}", "data") for name in STORES},
    **{name: (f"import-{name}", "value") for name in OPTIONS},
}
CORRECTIONS = Output("import-corrections", "data", allow_duplicate=True)


@route("/data/upload", role="researcher", methods=["POST"])
def upload() -> Response:
    request.max_content_length = uploads.LARGEST_UPLOAD + 2**20  # room for the form's own lines
    request.max_form_parts = uploads.MOST_UPLOADED_FILES
    files = [(file.filename or "", file.stream) for file in request.files.getlist("file")]
    if not files:
        raise AtlasError("No file was sent.")
    token = uploads.store_upload(data.workspace(), files)
    return jsonify(upload=token, name=", ".join(name for name, _ in files)[:200])


clientside_callback(
    """(clicks, enters, path) => (clicks || enters) && path?.trim()
        ? {path: path.trim(), name: path.trim(), at: Date.now()} : dash_clientside.no_update""",
    Output("import-source", "data"),
    Input("import-look", "n_clicks"),
    Input("import-path", "n_submit"),
    State("import-path", "value"),
    prevent_initial_call=True,
)
# What was said about one source must not be applied to the next.
clientside_callback(
    """source => [source.name.split(", ")[0].split(/[\\\\/]/).filter(Boolean).pop()?.split(".")[0]
        .replace(/[^\\p{L}\\p{N}_+-]+/gu, " ").trim().slice(0, 60),
        null, null, [], "", "", "", "", ""]""",
    Output("import-name", "value"),
    *(Output(*choice) for name, choice in CHOICES.items() if name != "source"),
    Output("import-status", "children", allow_duplicate=True),
    Input("import-source", "data"),
    prevent_initial_call=True,
)
clientside_callback(OPEN_NEW_COHORT, IMPORT.done, prevent_initial_call=True)


@callback(
    Output("import-steps", "hidden"),
    Output("import-found", "children"),
    Output("import-names", "children"),
    Output("import-unknown", "children"),
    Output("import-said", "children"),
    *(Input(*choice) for choice in CHOICES.values()),
    COHORT,
    role="researcher",
)
def show_preview(*values: Any) -> tuple[Any, ...]:
    *choices, cohort = values
    said = _said(choices)
    if not said["source"]:
        return True, None, None, None, None
    try:
        seen = preview(_path(said["source"]), _options(said), _words_of_last_import(cohort, said))
    except RefusedError:
        raise
    except AtlasError as error:
        seen = Preview("", 0, problem=str(error))
    seen = replace(seen, problem=uploads.without_place(seen.problem, data.workspace()))
    added = {slot: said[slot]["name"] for slot in SLOTS[1:] if said[slot]}
    tables = names_table(seen), words_table(seen)
    return False, found(seen, said["source"]["name"]), *tables, chips(added, said["corrections"])


@callback(
    CORRECTIONS,
    Input(NAMES, "cellValueChanged"),
    State("import-corrections", "data"),
    role="researcher",
    prevent_initial_call=True,
)
def correct_name(changes: list[dict[str, Any]] | None, corrections: Corrections) -> Any:
    return overlaid(corrections, [edited_name(changes[-1], corrections)]) if changes else no_update


@callback(
    CORRECTIONS,
    Input(WORDS, "cellValueChanged"),
    State("import-corrections", "data"),
    role="researcher",
    prevent_initial_call=True,
)
def correct_word(changes: list[dict[str, Any]] | None, corrections: Corrections) -> Any:
    row = changes[-1]["data"] if changes else {}
    if not row.get("means"):
        return no_update
    means = f"{row['variable']}={row['means']}"
    entry = dict.fromkeys(COLUMNS, "") | {"name": row["word"], "means": means}
    return overlaid(corrections, [entry])


@callback(
    Output("import-labels", "data", allow_duplicate=True),
    Output("import-mapping", "data", allow_duplicate=True),
    CORRECTIONS,
    Input({"import-undo": ALL}, "n_clicks"),
    State("import-corrections", "data"),
    role="researcher",
    prevent_initial_call=True,
)
def take_back(clicks: list[int | None], corrections: Corrections) -> tuple[Any, ...]:
    if not any(clicks):
        return (no_update,) * 3
    chosen = ctx.triggered_id["import-undo"]
    kept = [entry for place, entry in enumerate(corrections) if str(place) != chosen]
    return *(None if slot == chosen else no_update for slot in SLOTS[1:]), kept


@callback(
    Output("download", "data", allow_duplicate=True),
    Input("import-save-mapping", "n_clicks"),
    State("import-mapping", "data"),
    State("import-corrections", "data"),
    role="researcher",
    prevent_initial_call=True,
)
def save_mapping(clicks: int | None, mapping: Chosen, corrections: Corrections) -> Any:
    if not clicks:
        return no_update
    with _plain_messages():
        filed = read_entries(ReadOptions(mapping=_path(mapping))) if mapping else []
    entries = overlaid([entry for _, entry in filed], corrections)
    return dcc.send_string(mapping_text(entries), "mapping.csv")


@callback(
    Output("import-replace", "options"),
    Output("import-replace", "value"),
    Input("import-name", "value"),
    role="researcher",
)
def ask_before_replacing(name: str | None) -> tuple[Any, ...]:
    return replace_question(name, data.workspace().cohorts.taken()), []


@job(
    IMPORT,
    State("import-name", "value"),
    State("import-replace", "value"),
    *(State(*choice) for choice in CHOICES.values()),
    role="researcher",
)
def run_import(
    progress: Progress, name: str | None, agreed: list[str], *choices: Any
) -> dict[str, str]:
    name, said = (name or "").strip(), _said(choices)
    if not said["source"]:
        raise AtlasError("Choose a source first.")
    tokens = [said[slot]["upload"] for slot in SLOTS if "upload" in (said[slot] or ())]
    with _plain_messages():
        path, options = _path(said["source"]), replace(_options(said), progress=progress)
        details = {"said": said, "uploads": tokens}
        import_path(data.workspace(), path, name, options, name in agreed, details)
    data.record("imported a cohort", name)
    return {"name": name}


def _said(choices: Sequence[Any]) -> dict[str, Any]:
    return dict(zip(CHOICES, choices, strict=True))


def _words_of_last_import(cohort: str, said: dict[str, Any]) -> dict[str, dict[str, int]]:
    """That import read every row of the source, where a preview reads only the first."""
    cohorts = data.workspace().cohorts
    manifest = cohorts.manifest(cohort) if cohort in cohorts.names() else None
    same = manifest and manifest.details.get("said", {}).get("source") == said["source"]
    return manifest.report.unknown_words if manifest and same else {}


def _path(chosen: dict[str, str]) -> Path:
    if "upload" in chosen:
        return uploads.uploaded(data.workspace(), chosen["upload"])
    data.require("admin")
    return Path(chosen["path"].strip('"')).expanduser()


def _options(said: dict[str, Any]) -> ReadOptions:
    typed: dict[str, Any] = {name: (said[name] or "").strip() or None for name in OPTIONS}
    return ReadOptions(
        labels=_path(said["labels"]) if said["labels"] else None,
        mapping=_path(said["mapping"]) if said["mapping"] else None,
        corrections=said["corrections"],
        date_order=typed.pop("dates"),
        **typed,
    )


@contextmanager
def _plain_messages() -> Iterator[None]:
    try:
        yield
    except AtlasError as error:
        error.args = (for_the_page(uploads.without_place(str(error), data.workspace())),)
        raise

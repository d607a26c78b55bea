"""Choosing a source and its options, and what the user has said about it so far."""

from typing import Any

from dash import dcc, html

from components.frame import button, card, field
from components.job import JobWidget
from components.upload import choose, upload, upload_status
from core.cohorts.uploads import KEPT_HOURS, LARGEST_UPLOAD
from core.sources.budget import LARGEST_EXPANSION
from core.sources.cleaning import LONGEST_STAY_DAYS
from core.sources.preview import FILE_MEANINGS, Preview

from .frame import name_fields
from .import_tables import short_name
from .remedies import for_the_page

IMPORT = JobWidget("import", per_cohort=False)
SLOTS = ("source", "labels", "mapping")
STORES = (*SLOTS, "corrections")
OPTIONS = ("dates", "decimal", "timezone", "encoding")
"""Each store and each option has the id `import-NAME`."""

_LIMITS = (
    f"Limits: {LARGEST_UPLOAD / 1e9:g} GB an upload; an archive may unpack to {LARGEST_EXPANSION} "
    f"times its size; a stay may last {LONGEST_STAY_DAYS} days. Files go only to this server, "
    f"which keeps them for {KEPT_HOURS} h so that an import can be mended."
)
_FORMATS = (
    "Your own export (CSV, TSV, Excel, Parquet), FHIR, HL7, a sample table, or a zip of MIMIC, "
    "eICU, CLIF or a PhysioNet challenge."
)


def import_card(from_server: bool, said: dict[str, Any], name: str = "") -> html.Section:
    """`said` holds the choices of an earlier import, to go on from."""
    zone = html.Div(
        [choose("Choose files", True), f"or drop them here. {_FORMATS}"], className="drop-zone"
    )
    path = [
        field("Or a file or folder on the server", dcc.Input(id="import-path", autoComplete="off")),
        button("Look", "import-look"),
    ]
    steps = [
        html.Div(id="import-found", role="status"),
        html.Div(_options(said), className="form-row"),
        html.Div(id="import-names"),
        html.Div(id="import-unknown"),
        html.Div(id="import-said", className="chips"),
        html.Div(name_fields("import", name), className="form-row"),
    ]
    return card(
        "Import",
        html.Div(
            [_upload("source", zone), html.Div(path, className="form-row", hidden=not from_server)],
            className="import-sources",
        ),
        upload_status(),
        html.Div(steps, id="import-steps", className="import-steps", hidden=True),
        IMPORT.layout("Import"),  # apart from the steps, so that it shows after a reload too
        # A store that is given None announces a change as it is drawn.
        *(
            dcc.Store(f"import-{slot}", **{"data": said[slot]} if said.get(slot) else {})
            for slot in SLOTS
        ),
        dcc.Store("import-corrections", data=said.get("corrections", [])),
        note=_LIMITS,
    )


def found(preview: Preview, source: str) -> list[Any]:
    warnings = [html.P(for_the_page(preview.problem), className="data-problem")]
    if not preview.title:
        return warnings
    files = f"{preview.files:,} files" if preview.files > 1 else "one file"
    what: list[Any] = [html.Strong(preview.title), f", in {files}: {source}."]
    if len(preview.tables) > 1:
        sizes = (f"{short_name(name)} ({rows:,})" for name, rows in preview.tables.items())
        what.append(f" Rows{' seen so far' * preview.partial}: {', '.join(sizes)}.")
    if unknown := sum(not name.means for name in preview.names):
        what.append(f" Not understood: {unknown} of {len(preview.names)} names.")
    doubts = [html.P(for_the_page(note), className="data-problem") for note in preview.notes]
    return [html.P(what), *warnings * bool(preview.problem), *doubts]


def chips(files: dict[str, str], corrections: list[dict[str, str]]) -> list[html.Span]:
    """Each added file and each correction, with a button that takes it back."""
    texts = {slot: f"The {slot}: {name}" for slot, name in files.items()}
    texts |= {str(place): _correction_words(entry) for place, entry in enumerate(corrections)}
    return [
        html.Span([text, html.Button("×", id={"import-undo": key}, **_named(f"Remove: {text}"))])
        for key, text in texts.items()
    ]


def _named(label: str) -> dict[str, Any]:
    return {"aria-label": label, "title": label}


def _correction_words(entry: dict[str, str]) -> str:
    meaning, _, word = entry["means"].partition("=")
    label, unit = FILE_MEANINGS.get(meaning, meaning), entry["concentration"] or entry["unit"]
    return f"{entry['name']} → {label}" + (f": {word}" if word else f" ({unit})" if unit else "")


def _options(said: dict[str, Any]) -> list[Any]:
    def choice(name: str, choices: dict[str, str]) -> dcc.RadioItems:
        options = {"": "As the file shows", **choices}
        return dcc.RadioItems(options, said.get(name) or "", id=f"import-{name}", inline=True)

    def typed(name: str) -> dcc.Input:
        hint = "Only if asked for"
        return dcc.Input(said.get(name) or "", id=f"import-{name}", placeholder=hint, debounce=True)

    return [
        field("Dates", choice("dates", {"dmy": "Day first", "mdy": "Month first"})),
        field("Decimals", choice("decimal", {"point": "Point", "comma": "Comma"})),
        field("Time zone", typed("timezone")),
        field("Encoding", typed("encoding")),
        _upload("labels", choose("Add a sample table's labels")),
        _upload("mapping", choose("Add a mapping file")),
        button("Save corrections as a mapping", "import-save-mapping"),
    ]


def _upload(slot: str, look: Any) -> html.Label:
    store, several = f"import-{slot}", slot == "source"
    return upload(f"upload-{slot}", look, "/data/upload", store, LARGEST_UPLOAD, several)

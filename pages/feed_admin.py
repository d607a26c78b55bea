"""What the feed sends, which of its locations are wards, and what its own codes mean."""

from typing import Any

from dash import Input, Output, State, ctx, dcc, html, no_update
from dash.exceptions import PreventUpdate
from flask import Response, jsonify, request

from components.data.import_tables import edited_name
from components.feed.mapping import CODES, UNMAP, WORDS, mapping_rows, mapping_tables, trial, worded
from components.feed.traffic import COLUMNS, ago, headline, listings, traffic_table
from components.frame import button, card, columns, field, page_frame
from components.table import rows
from components.upload import choose, upload, upload_status
from components.url import View
from core.cohorts import uploads
from core.errors import AtlasError
from core.sources.options import ReadOptions
from core.sources.plain.mapping import (
    Entry,
    Mapping,
    correction,
    mapping_text,
    overlaid,
    read_entries,
)
from core.ward import backlog
from core.ward.desk import held, traffic
from core.ward.desk.choices import choose_wards, chosen_wards, feed_mapping
from core.ward.desk.desk import LOST, Desk
from core.ward.unknowns import (
    COMMON_PATIENTS,
    apply,
    changed,
    is_removal,
    outcomes,
    replacing,
    unknowns,
)
from core.wording import counted, listed
from pages.ward_actions import ON_A_PRESS
from server import data
from server.registry import callback, page, route

LARGEST_MAPPING = 2 * 10**6
UPLOAD = "/admin/feed/mapping"
CHANGES = Output("feed-changes", "data", allow_duplicate=True)
_WHOSE = (
    "Until you choose, every location is a ward. After that, nothing is stored of patients "
    f"elsewhere. Their rows are held in the server's memory for {held.HELD_HOURS} h, in case their "
    "transfer comes late, and a restart loses them. Rows of a patient with no place yet wait as "
    "long on disk, with no name. Stays that are stored already and lie "
    "elsewhere are ended and leave the screen. Their rows and names remain until you delete the "
    "ended stays under Wards."
)
_ASK = "Change whose rows are stored? Patients outside the ticked locations leave every screen."
_WAIT = (
    f"Rows wait for {backlog.WAITING_DAYS} days: up to {backlog.MOST_OF_ONE:,} of a code or word, "
    f"and {backlog.MOST_WAITING:,} in all. Click a meaning to set, change or remove it. "
    "Type a unit or a number where there is no list, or “ignore”."
)


@page("/admin/feed", "Feed", role="admin", cohort=False)
def layout(_view: View) -> html.Div:
    desk = _desk()
    found, (codes, words, unlisted) = listings(desk), _mapping([])
    tables = {name: traffic_table(name, listing) for name, listing in found.items()}
    places = dcc.Checklist(_locations(), _ticked(), id="feed-wards", inline=True)
    choice = [
        field("One not yet seen", dcc.Input(id="feed-other-ward", autoComplete="off")),
        button("Store only these", "feed-choose", confirm=_ASK),
    ]
    files = [
        button("Look again", "feed-look"),
        button("Download the mapping", "feed-download"),
        upload(
            "feed-upload", choose("Replace it from a file"), UPLOAD, "feed-changes", LARGEST_MAPPING
        ),
        html.P(id="feed-said", role="status"),
    ]
    return page_frame(
        "Feed",
        card(
            "Senders",
            tables["senders"],
            note=f"Rates are of the last {traffic.RATE_MINUTES} minutes.",
        ),
        card(
            "Which locations are wards",
            field("Locations that the feed has named", places),
            html.Div(choice, className="form-row"),
            html.P(_wards_state(), id="feed-wards-state", role="status"),
            note=_WHOSE,
        ),
        card(
            "Codes, words and units",
            html.Div(files, className="feed-actions"),
            upload_status(),
            *mapping_tables(codes, words),
            html.P([html.Span(unlisted, id="feed-withheld"), _WAIT], className="note"),
            html.Div(id="feed-trial"),
        ),
        columns(card("Kinds of row", tables["kinds"]), card("Rejections", tables["rejections"])),
        dcc.Store("feed-changes", data=[]),
        dcc.Store("feed-chosen", data=_ticked()),
        dcc.Interval("feed-poll", 3000),
        answer=html.Span(headline(found, desk), id="feed-answer"),
        controls=dcc.Link("Wards and their models", href="/admin/wards"),
    )


@callback(
    Output("feed-answer", "children"),
    Output("feed-wards", "options"),
    Output("feed-wards-state", "children"),
    *(Output(f"feed-{name}", "rowData") for name in COLUMNS),
    Input("feed-poll", "n_intervals"),
    **ON_A_PRESS,
)
def show_traffic(*_: Any) -> tuple[Any, ...]:
    found = listings(_desk())
    return (
        headline(found, _desk()),
        _locations(),
        _wards_state(),
        *(rows(found[name]) for name in COLUMNS),
    )


@callback(
    Output("feed-wards", "options", allow_duplicate=True),
    Output("feed-wards", "value"),
    Output("feed-chosen", "data"),
    Output("feed-other-ward", "value"),
    Output("feed-wards-state", "children", allow_duplicate=True),
    Input("feed-choose", "n_clicks"),
    State("feed-wards", "value"),
    State("feed-other-ward", "value"),
    State("feed-chosen", "data"),
    **ON_A_PRESS,
)
def change_wards(
    _clicks: int, ticked: list[str], other: str | None, seen: list[str]
) -> tuple[Any, ...]:
    saved, wanted = _desk().saved, list(filter(None, [*ticked, (other or "").strip()]))
    if chosen_wards(saved) not in (seen, sorted(wanted)):  # or a ward would leave unnoticed
        raise AtlasError("The wards were changed since this page was loaded. Reload it first.")
    choose_wards(saved, wanted)
    data.record(f"chose the feed's wards: {', '.join(chosen_wards(saved)) or 'every location'}")
    return _locations(), _ticked(), _ticked(), "", _wards_state()


@callback(
    Output(CODES, "rowData"),
    Output(WORDS, "rowData"),
    Output("feed-withheld", "children"),
    Output("feed-trial", "children"),
    Input("feed-changes", "data"),
    Input("feed-look", "n_clicks"),
    **ON_A_PRESS,
)
def show_mapping(changes: list[Entry], _clicks: int | None) -> tuple[Any, ...]:
    tried = changes and trial(changes, list(outcomes(_desk(), data.wards().backlog, changes)))
    return *_mapping(changes), tried or None


@callback(
    CHANGES,
    Input(CODES, "cellValueChanged"),
    Input(WORDS, "cellValueChanged"),
    State("feed-changes", "data"),
    **ON_A_PRESS,
)
def edit(codes: list[dict], words: list[dict], changes: list[Entry]) -> list[Entry]:
    edits = codes if ctx.triggered_id == CODES else words
    if not edits:
        raise PreventUpdate
    row, entries = edits[-1]["data"], feed_mapping(_desk().saved).entries
    means = "" if row["means"] == UNMAP else (row["means"] or "").strip()
    if ctx.triggered_id == WORDS:
        entry = correction(row["word"], f"{row['variable']}={means}", "", False)
    elif row["means"] == UNMAP:
        entry = {"name": row["name"], "means": ""}
    else:
        entry = edited_name(edits[-1], changed(entries, changes))
    return replacing(entries, changed(entries, overlaid(changes, [entry])))


@callback(
    CHANGES,
    Output("feed-said", "children"),
    Input("feed-apply", "n_clicks"),
    Input("feed-discard", "n_clicks"),
    State("feed-changes", "data"),
    **ON_A_PRESS,
)
def settle(applies: int | None, discards: int | None, changes: list[Entry]) -> tuple[Any, ...]:
    if not applies:
        return ([], "") if discards else (no_update, no_update)
    desk = _desk()
    apply(desk, changes)
    for one in changes:
        name = f"the feed's “{one['name']}”"
        data.record(f"unmapped {name}" if is_removal(one) else f"mapped {name} to {worded(one)}")
    data.wards().backlog.release(feed_mapping(desk.saved))
    return [], f"Applied {counted(len(changes), 'change')}."


@callback(
    Output("download", "data", allow_duplicate=True),
    Input("feed-download", "n_clicks"),
    **ON_A_PRESS,
)
def download(clicks: int | None) -> Any:
    if not clicks:
        raise PreventUpdate
    return dcc.send_string(mapping_text(feed_mapping(_desk().saved).entries), "mapping.csv")


@route(UPLOAD, role="admin", methods=["POST"])
def changes_in_file() -> Response:
    request.max_content_length = LARGEST_MAPPING + 2**16  # room for the form's own lines
    file, workspace = request.files["file"], data.workspace()
    path = uploads.uploaded(
        workspace, uploads.store_upload(workspace, [(file.filename or "", file.stream)])
    )
    try:
        options = ReadOptions(mapping=path)
        Mapping.of(options)
        entries = [entry for _, entry in read_entries(options)]
    except AtlasError as error:
        raise AtlasError(uploads.without_place(str(error), workspace)) from None
    finally:
        path.unlink()
    if not (changes := replacing(feed_mapping(workspace.saved).entries, entries)):
        raise AtlasError("That file says just what the feed's mapping says now.")
    return jsonify(changes)


def _desk() -> Desk:
    data.require("admin")
    return data.wards().intake.desk


def _mapping(changes: list[Entry]) -> tuple[Any, ...]:
    """The rows of the two tables, and what they leave out."""
    desk = _desk()
    kept, (found, withheld) = feed_mapping(desk.saved), unknowns(desk)
    said = _lost(backlog.UNMAPPED, "waited too long, or were too many")
    if withheld:
        said += (
            f"Not listed: {counted(withheld, 'row')} whose text could hold a name. Such a text "
            f"shows once it has come for {COMMON_PATIENTS} patients. "
        )
    return *mapping_rows(found, changed(kept.entries, changes), kept, desk.clock()), said


def _locations() -> list[dict[str, str]]:
    desk = _desk()
    return [
        {"value": name, "label": name, "title": f"Last named: {ago(last, desk.clock())}"}
        for name, last in traffic.locations(desk, data.fed_wards()).items()
    ]


def _ticked() -> list[str]:
    return chosen_wards(_desk().saved)


def _wards_state() -> str:
    if not (chosen := _ticked()):
        return "Now every location is a ward."
    rows_held = counted(_desk().locations.held.size, "row")
    said = f"Now only these are stored: {', '.join(chosen)}. Tick none to store all again. "
    if unseen := [name for name, last in traffic.locations(_desk(), []).items() if last is None]:
        said += f"The feed has not named {listed(unseen, 'or')}: check the spelling. "
    lost = _lost(backlog.ELSEWHERE, "were let go")
    return f"{said}This server holds {rows_held} of patients elsewhere. {lost}"


def _lost(why: str, words: str) -> str:
    desk = _desk()
    return "".join(
        f"Rows that {words}: {one.total:,}, the last {ago(one.last, desk.clock())}. "
        for one in desk.tallies.of(LOST)
        if one.label == why
    )

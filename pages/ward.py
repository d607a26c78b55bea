"""The ward screen, its kiosk form, and the two routes that keep them live."""

import hashlib
import threading
from typing import Any

import orjson
from dash import Input, clientside_callback, html
from flask import Response, abort, request

from components import notices
from components.url import View
from components.ward import screen, search
from components.ward.layout import build, ward_frame
from core.access.roles import NO_WARD
from core.ward.board import ORDERS, Board
from core.ward.persons import Person
from core.ward.replay import SECONDS_AN_HOUR, STAND_IN
from server import data
from server.registry import page, route

ORIGINS = {
    "simulated": "Simulated data: none of these patients is real. "
    f"An hour passes every {SECONDS_AN_HOUR} seconds.",
    "replayed": "Replay of recorded stays, not live patients. They were kept out of the models "
    f"that score them. An hour passes every {SECONDS_AN_HOUR} seconds.",
}


@page("/", "Ward", role="screen", cohort=False)
def layout(view: View) -> html.Div:
    return _frame(view, kiosk=not data.may("clinician"))


@page("/kiosk", "Ward", role="screen", cohort=False, menu=False)
def kiosk_layout(view: View) -> html.Div:
    return _frame(view, kiosk=True)


clientside_callback(
    "click => { const link = click.points[0].customdata; if (link) atlas.go(link); }",
    Input("ward-map", "clickData"),
    prevent_initial_call=True,
)


@route("/api/wards/screen", role="screen")
def ward_screen() -> Response:
    """The whole screen, or only its state when `shown` names what it would send."""
    asked, wards = request.args, data.wards()
    names = [name for name, origin in wards.names().items() if _may_see(name, origin)]
    last = asked.get("last") if asked.get("last") in names else None
    ward = asked.get("ward") or last or data.identity().ward or next(iter(names), None)
    board = _opened(ward or NO_WARD)
    # The simulated ward gives way to the feed, and so does the empty page before any ward.
    stay = board.ward if ward and ward != STAND_IN else None
    kiosk = bool(asked.get("kiosk")) or not data.may("clinician")
    order = asked["order"] if asked.get("order") in ORDERS else ORDERS[0]
    audience = screen.Audience(kiosk, order, wall=asked.get("wall") == "true")
    others = [] if kiosk else [*dict.fromkeys([*names, board.ward])]
    version, content = _content(board, audience, others, {} if kiosk else data.persons(board))
    state, notice = notices.notice(wards.status(board.ward))
    answer = {"build": build(), "version": version, "state": state, "notice": notice}
    news = {"stay": stay, "content": None if asked.get("shown") == version else content}
    return Response(orjson.dumps(answer | news), mimetype="application/json")


@route("/api/wards/acknowledge", role="clinician", methods=("POST",))
def acknowledge() -> tuple[str, int]:
    match request.get_json():
        case {"ward": str(ward), "key": str(key), "seen": dict(seen)} if all(
            type(level) in (int, float) for level in seen.values()
        ):
            _opened(ward)
            stay_id = data.wards().acknowledge(ward, key, seen, data.identity().name)
            data.record("acknowledged a deterioration", ward, [stay_id])
            return "", 204
    abort(400, "Send the ward, the bed's key and the reasons seen.")


@route("/api/wards/find", role="clinician", methods=("POST",))
def find() -> str:
    """Among the present patients of every ward. By POST, since an address is logged and kept."""
    match request.get_json():
        case {"text": str(text)} if len(text) <= search.LONGEST:
            wards, matches = data.wards(), []
            for board in map(wards.board, wards.fed_names()):
                if there := search.matches(text, board, data.persons(board)):
                    data.found(board.ward, [one.bed.stay_id for one in there])
                    matches += there
            return search.listed(matches)
    abort(400, f"Send a text of up to {search.LONGEST} characters.")


def _frame(view: View, kiosk: bool) -> html.Div:
    return ward_frame(view.text("ward", ""), view.choice("order", ORDERS, ORDERS[0]), kiosk)


def _may_see(ward: str, origin: str) -> bool:
    return data.may_see_ward(ward, origin == "fed")


def _opened(ward: str) -> Board:
    if "\0" in ward:  # PostgreSQL could not audit it
        abort(404)
    board = data.wards().board(ward)
    data.open_ward(board.ward, board.origin == "fed")
    return board


def _content(
    board: Board, audience: screen.Audience, others: list[str], persons: dict[str, Person]
) -> tuple[str, Any]:
    """Drawn once for each board, however many screens show it."""
    key = audience, *others, *persons.items()
    with board.memo.setdefault("drawing", threading.Lock()):
        if key not in board.memo:
            text = orjson.dumps(
                _drawn(board, audience, others, persons), option=orjson.OPT_SERIALIZE_NUMPY
            )
            board.memo[key] = hashlib.sha256(text).hexdigest()[:16], orjson.Fragment(text)
    return board.memo[key]


def _drawn(
    board: Board, audience: screen.Audience, others: list[str], persons: dict[str, Person]
) -> dict[str, Any]:
    return {
        "ward": board.ward,
        "origin": ORIGINS.get(board.origin, ""),
        "heading": screen.heading(board, audience, others),
        "marked": screen.marked(board, audience),
        "blind": screen.blind_spots(board),
        "unplaced": screen.unplaced(board, audience.kiosk),
        "basis": screen.basis(board),
        "tiles": screen.tiles(board, audience, persons),
        "searchable": bool(persons),
        "map": screen.ward_map(board, audience),
    }

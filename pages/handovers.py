"""A whole ward's handovers as one document, a sheet a patient."""

from flask import abort, request

from components.notices import notice
from components.patient.brief import document
from components.patient.story import warning_line
from components.patient.subject import present_sight
from core.ward.board import MOST_SHOWN
from server import data
from server.failures import explain
from server.registry import route

from .patient import on_ward, panels_for
from .shell import preference


@route("/handovers", role="clinician")
def handovers() -> str:
    ward, si = request.args.get("ward", ""), preference(request.args, "units") == "si"
    if not ward or "\0" in ward:  # PostgreSQL could not audit it
        abort(400, "Name a ward: /handovers?ward=NAME.")
    board = data.wards().board(ward)
    data.open_ward(board.ward, board.origin == "fed")
    sheets, absent = {}, {}
    for bed in board.in_order("bed"):
        try:
            subject = on_ward(board.ward, bed.stay_id)
            sight = present_sight(subject, si)
            warning = warning_line(*panels_for(subject, sight, ["warning"]))
            sheets[bed.stay_id] = sight.sheet(warning)
        except Exception as error:  # the others still print, and the first sheet names this one
            absent[f"Bed {bed.label or 'unknown'}, stay {bed.stay_id}"] = explain(error)
    if (more := len(board.beds) - MOST_SHOWN) > 0:
        absent[f"{more} more"] = f"Only the {MOST_SHOWN} with the newest data are printed."
    if not board.beds:  # a dead feed or a misspelt name must not pass for an empty ward
        absent[board.ward] = notice(data.wards().status(board.ward))[1] or "It has no patients."
    if sheets:
        data.exported(board.ward, "handovers", list(sheets))
    return document(f"Handovers of {board.ward}", sheets.values(), absent)

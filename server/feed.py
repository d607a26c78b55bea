"""The routes that a hospital's interface engine and its monitoring use."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from flask import abort, jsonify, request
from werkzeug import Response
from werkzeug.exceptions import RequestEntityTooLarge, ServiceUnavailable, TooManyRequests

from core.access.roles import PUBLIC, Identity
from core.export import csv_text
from core.scores.table import score_table
from core.sources.budget import TooLargeError
from core.sources.hl7.framing import is_hl7
from core.ward.allowance import TooFastError
from core.ward.gate import NotStoredError, Receipt
from core.ward.intake import MOST_BYTES
from core.ward.present import ward_of
from core.ward.status import Status

from . import data
from .registry import route

_FORMS = {"text/csv": "csv", "text/tab-separated-values": "csv", "application/json": "json"}


@route("/api/events", role="feed", methods=("POST",), token=True)
def events() -> Response:
    if request.mimetype not in _FORMS:
        abort(415, "Send text/csv, or an array of rows as application/json.")
    return jsonify(accept(_FORMS[request.mimetype]).as_json())


@route("/hl7", role="feed", methods=("POST",), token=True)
def hl7() -> Response:
    """As over MLLP, the acknowledgement says whether a message could be read."""
    with _feeding() as (body, sender, units):
        answers = data.wards().messages.accept(body, sender.name, sender.ward, units)
    return Response(answers, 200 if is_hl7(body) else 400, content_type="x-application/hl7-v2+er7")


@route("/api/stays/<path:stay_id>/scores", role="clinician", token=True)
def scores(stay_id: str) -> Response:
    if "\0" in stay_id:  # PostgreSQL cannot even look for it
        abort(404)
    stay = data.wards().final_record(stay_id)
    ward = next(iter(ward_of(stay.stays)), None)
    # Asked first, so that the answer does not tell an outsider which stays exist.
    if not data.may_see_ward(ward or "", fed=True):
        abort(403, "This token may not see that stay.")
    if ward is None:
        abort(404, "The feed has sent no such stay.")
    table = score_table(stay, request.args.get("convention", "bedside"))
    data.exported(ward, "scores", [stay_id])
    return Response(csv_text(table), mimetype="text/csv")


@route("/healthz", role=PUBLIC)
def health() -> tuple[Response, int]:
    whole, wards = data.wards().health()
    status = "stalled" if whole.stalled else "cannot store" if whole.trouble else "ok"
    each = {ward: _feed(one) for ward, one in wards.items()}
    answer = {"up": True, "status": status, **_feed(whole), "wards": each}
    answer |= {"trouble": whole.trouble} if whole.trouble else {}
    return jsonify(answer), 200 if status == "ok" else 503


def _feed(status: Status) -> dict[str, object]:
    age = status.feed_age
    return {
        "feed": "none" if age is None else "silent" if status.silent else "live",
        "feed_age_seconds": None if age is None else round(age, 1),
        **({"rejected": True} if status.rejected else {}),
    }


def accept(form: str) -> Receipt:
    with _feeding() as (body, sender, units):
        return data.wards().intake.accept(body, form, sender.name, sender.ward, units)


@contextmanager
def _feeding() -> Iterator[tuple[bytes, Identity, dict[str, str]]]:
    """The body, its sender and their units. What the intake refuses gets its HTTP status."""
    request.max_content_length, sender = MOST_BYTES, data.identity()
    units = dict(pair.partition("=")[::2] for pair in request.args.getlist("unit"))
    try:
        yield request.get_data(), sender, units
    except RequestEntityTooLarge:
        data.wards().intake.gate.note_refusal(sender.name, sender.ward, "too large")
        abort(413, f"A request may hold {MOST_BYTES >> 20} MB. Nothing was stored.")
    except TooLargeError as error:
        abort(413, str(error))
    except TooFastError as error:
        raise TooManyRequests(str(error), retry_after=math.ceil(error.wait)) from None
    except NotStoredError as error:
        raise ServiceUnavailable(str(error), retry_after=30) from None

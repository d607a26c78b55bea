"""The feed's FHIR routes, which answer as a FHIR server does."""

import orjson
from flask import abort, request
from werkzeug import Response

from core.access.roles import PUBLIC

from .feed import accept
from .guard import current_guard
from .registry import route

_JSON = ("application/fhir+json", "application/json", "application/json+fhir")


@route("/fhir/metadata", role=PUBLIC)
def metadata() -> Response:
    from core.sources.fhir.answers import capabilities

    site = current_guard().network.public_url or request.host_url.rstrip("/")
    return _resource(capabilities(f"{site}/fhir"))


@route("/fhir", role="feed", methods=("POST",), token=True)
def bundle() -> Response:
    from core.sources.fhir.answers import answer_to
    from core.sources.fhir.feed import read_bundle

    if request.mimetype not in _JSON:
        abort(415, "Send a FHIR R4 Bundle as application/fhir+json.")
    faults = accept("fhir").faults
    return _resource(*answer_to(read_bundle(request.get_data()), faults))


@route("/fhir/", role="feed", methods=("POST",), token=True)
def bundle_at_base() -> Response:
    """Some clients end a server's address with a slash."""
    return bundle()


def is_fhir_request() -> bool:
    return request.path.split("/")[1] == "fhir"


def outcome(status: int, message: str) -> Response:
    from core.sources.fhir.answers import failure

    return _resource(failure(status, message), status)


def _resource(resource: object, status: int = 200) -> Response:
    return Response(orjson.dumps(resource), status, content_type=f"{_JSON[0]}; charset=utf-8")

"""What the user and the log are told when something goes wrong."""

from dash import ctx, set_props
from dash.exceptions import DependencyException
from flask import Flask, jsonify, render_template, request
from werkzeug import Response
from werkzeug.exceptions import HTTPException, NotFound

from core.access.roles import RefusedError
from core.errors import AtlasError
from core.faults import log_fault
from core.store.faults import storage_fault

from .fhir import is_fhir_request, outcome

UNEXPECTED = "Something went wrong in Sepsis Atlas. The server's log says where."


def explain(error: BaseException) -> str:
    """A message for the user. An error that nobody foresaw is logged as well."""
    if isinstance(error, AtlasError):
        return str(error)
    if fault := storage_fault(error):
        return fault
    log_fault("answering", error)
    return UNEXPECTED


def show_in_page(error: Exception) -> None:
    """For a callback, whose outputs stay as they were. The header has the browser grey them."""
    if isinstance(error, RefusedError):
        raise error
    ctx.response.set_header("Atlas-Failed", "1")
    set_props("message", {"children": explain(error)})


def answer_failures(server: Flask) -> None:
    @server.errorhandler(Exception)
    def answer(error: Exception) -> tuple[Response | str, int, list[tuple[str, str]]]:
        headers = []
        if isinstance(error, DependencyException):
            error = NotFound("There is no such script.")
        if isinstance(error, HTTPException):
            message, status = error.description, error.code or 500
            headers = [pair for pair in error.get_headers() if pair[0] != "Content-Type"]
        else:
            message = explain(error)
            known = 403 if isinstance(error, RefusedError) else 400
            status = (
                known if isinstance(error, AtlasError) else 503 if storage_fault(error) else 500
            )
        if is_fhir_request():
            return outcome(status, message or ""), status, headers
        if "text/html" in request.headers.get("Accept", ""):
            return render_template("refused.html", message=message), status, headers
        return jsonify(error=message), status, headers

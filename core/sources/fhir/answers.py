"""What a FHIR server says: its capabilities, a response Bundle, and an OperationOutcome."""

from collections import defaultdict
from collections.abc import Iterable
from http import HTTPStatus
from typing import Any

from .asides import ARTEFACT, UNKNOWN_CODES, is_error
from .elements import Resource
from .translation import KINDS

Faults = Iterable[tuple[int, str]]
"""An entry, counted from 1, and a reason."""
_ISSUE_TYPES = {
    400: "invalid",
    401: "login",
    403: "forbidden",
    404: "not-found",
    405: "not-supported",
    413: "too-long",
    415: "not-supported",
    429: "throttled",
    503: "transient",
}


def capabilities(address: str) -> Resource:
    rest = {
        "mode": "server",
        "documentation": "It takes Bundles, and gives no resource back.",
        "security": {"description": "Send a feed token as `Authorization: Bearer TOKEN`."},
        "resource": [{"type": kind} for kind in sorted(KINDS)],
        "interaction": [{"code": "transaction"}, {"code": "batch"}],
    }
    return {
        "resourceType": "CapabilityStatement",
        "status": "active",
        "date": "2027-01-02",  # when this statement last changed
        "kind": "instance",
        "implementation": {"description": "Sepsis Atlas", "url": address},
        "fhirVersion": "4.0.1",
        "format": ["json", "application/fhir+json"],
        "rest": [rest],
    }


def has_failed(kind: object, faults: Faults) -> bool:
    """A transaction is all or nothing. Any other Bundle is taken entry by entry."""
    return kind == "transaction" and any(is_error(reason) for _, reason in faults)


def answer_to(bundle: Resource, faults: Faults) -> tuple[Resource, int]:
    """With the HTTP status."""
    if has_failed(bundle.get("type"), faults):
        errors = [_issue(*fault) for fault in sorted(faults) if is_error(fault[1])]
        whole = failure(400, "The transaction failed, and none of its entries was stored.")
        return _outcome(errors + whole["issue"]), 400
    issues = defaultdict(list)
    for number, reason in faults:
        issues[number].append(_issue(number, reason))
    entries = [
        {"response": _response(entry, issues[number])}
        for number, entry in enumerate(bundle.get("entry", []), 1)
    ]
    kind = "transaction-response" if bundle.get("type") == "transaction" else "batch-response"
    # FHIR's JSON has no empty arrays.
    return {"resourceType": "Bundle", "type": kind} | ({"entry": entries} if entries else {}), 200


def failure(status: int, message: str) -> Resource:
    code = _ISSUE_TYPES.get(status, "exception")
    return _outcome([{"severity": "error", "code": code, "diagnostics": message}])


def _response(entry: Any, issues: list[Resource]) -> Resource:
    if any(issue["severity"] == "error" for issue in issues):
        status = HTTPStatus.BAD_REQUEST
    elif entry.get("request", {}).get("method") == "POST":
        status = HTTPStatus.CREATED
    else:
        status = HTTPStatus.OK
    return {"status": f"{status} {status.phrase}"} | (
        {"outcome": _outcome(issues)} if issues else {}
    )


def _issue(number: int, reason: str) -> Resource:
    aside = "code-invalid" if reason.startswith(UNKNOWN_CODES) else "not-supported"
    aside = "value" if reason.startswith(ARTEFACT) else aside
    severity, code = ("error", "invalid") if is_error(reason) else ("warning", aside)
    place = f"Bundle.entry[{number - 1}]"
    return {"severity": severity, "code": code, "diagnostics": reason, "expression": [place]}


def _outcome(issues: list[Resource]) -> Resource:
    return {"resourceType": "OperationOutcome", "issue": issues}

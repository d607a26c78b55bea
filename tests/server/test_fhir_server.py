"""The FHIR routes, as fhirclient sees them. Its models refuse an answer that breaks R4."""

import json

import pytest
import requests
from fhirclient.models.bundle import Bundle
from fhirclient.models.operationoutcome import OperationOutcome
from fhirclient.server import FHIRServer

from core.ward.intake import MOST_BYTES
from tests.feeding import FedServer, bundle, encounter, observation
from tests.web import bearer, client_of, listening

FHIR = "application/fhir+json"
STAY = encounter(**{"class": {"code": "IMP"}})
LOW, WILD = observation("low", 55, 11), observation("wild", 70, 11, "2823-3", "mmol/L")
UNKNOWN = observation("odd", 3, 11, code="99999-9")
CONDITION = {"resourceType": "Condition", "id": "c", "subject": {"reference": "Patient/p"}}


@pytest.fixture
def site():
    site = FedServer()
    site.client = client_of(site.workspace, wards=site.wards)
    site.token = bearer(site.workspace, "feed")
    return site


@pytest.fixture
def stock(site):
    with listening(site.client.application) as address:
        server = FHIRServer(None, f"{address}/fhir")
        server.prepare()
        server.session.headers.update(site.token)
        yield server


def send(server, kind, *resources):
    entries = [
        {"resource": one, "request": {"method": "PUT", "url": f"{one['resourceType']}/{one['id']}"}}
        for one in resources
    ]
    return Bundle(Bundle(bundle(*entries, type=kind)).create(server))


def told(answer):
    responses = [entry.response for entry in answer.entry]
    return [(one.status, one.outcome and one.outcome.issue[0].severity) for one in responses]


def test_a_batch_is_answered_entry_by_entry(site, stock):
    offered = [one.code for one in stock.capabilityStatement.rest[0].interaction]
    assert (stock.capabilityStatement.fhirVersion, offered) == ("4.0.1", ["transaction", "batch"])
    answer = send(stock, "batch", STAY, WILD, LOW, UNKNOWN)
    fine, bad, warned = ("200 OK", None), ("400 Bad Request", "error"), ("200 OK", "warning")
    assert (answer.type, told(answer)) == ("batch-response", [fine, bad, fine, warned])
    assert site.beds()["A"].sofa == 1


def test_a_transaction_is_all_or_nothing_and_an_unknown_code_does_not_fail_it(site, stock):
    with pytest.raises(requests.HTTPError) as refused:
        send(stock, "transaction", STAY, UNKNOWN, LOW, WILD)
    issue = OperationOutcome(refused.value.response.json()).issue[0]
    assert (issue.expression, "implausible" in issue.diagnostics) == (["Bundle.entry[3]"], True)
    assert (site.wards.journal.head().position, site.workspace.saved.names("feed/fhir")) == (0, [])

    answer = send(stock, "transaction", STAY, UNKNOWN, LOW, CONDITION)
    severities = [severity for _, severity in told(answer)]
    assert (answer.type, severities) == ("transaction-response", [None, "warning"] * 2)
    assert site.beds()["A"].sofa == 1


def test_an_artefact_or_an_unknown_unit_costs_a_transaction_no_other_value(site, stock):
    odd = observation("off", 0, 11, "8867-4", "/min"), observation("k", 7, 11, "2823-3", "zorb")
    answer = send(stock, "transaction", STAY, LOW, *odd)
    assert [severity for _, severity in told(answer)] == [None, None, "warning", "warning"]
    assert (site.beds()["A"].sofa, site.beds()["A"].unread) == (1, ("potassium",))


def test_a_tile_says_which_results_went_with_a_failed_transaction(site):
    site.send_fhir(STAY)
    site.beds()
    high = observation("l", 9, 11, "2524-7", "mmol/L")
    sent = bundle(high, LOW | {"effectiveDateTime": "soon"}, type="transaction")
    assert site.client.post("/fhir", json=sent, headers=site.token).status_code == 400
    assert (site.beds()["A"].unread, site.beds()["A"].measured_at) == (("lactate",), None)
    site.send_fhir(high)
    assert site.beds()["A"].unread == ()


@pytest.mark.parametrize(
    "spoiled",
    [
        LOW | {"valueQuantity": {"value": "low"}},
        LOW | {"effectiveDateTime": "soon"},
        LOW | {"subject": {"reference": "Patient/stranger"}, "encounter": None},
    ],
)
def test_whatever_rejects_an_entry_fails_its_transaction(site, spoiled):
    token = bearer(site.workspace, "feed", "North")
    sent = bundle(STAY, spoiled, type="transaction")
    assert site.client.post("/fhir", json=sent, headers=token).status_code == 400
    assert site.beds() == {}


def test_every_error_is_an_operation_outcome(site):
    def post(body, kind=FHIR, token=site.token, path="/fhir"):
        return site.client.post(path, data=body, content_type=kind, headers=token)

    site.send_fhir(STAY)
    answers = [
        (400, "invalid", post("[]")),
        (401, "login", post("{}", token={"Accept": "text/html"})),
        (403, "forbidden", post("{}", token=bearer(site.workspace, "clinician"))),
        (405, "not-supported", post("{}", path="/fhir/Observation")),
        (413, "too-long", post(" " * (MOST_BYTES + 1))),
        (415, "not-supported", post("<a/>", "application/fhir+xml")),
    ]
    for status, code, answer in answers:
        assert (answer.status_code, answer.mimetype) == (status, FHIR)
        assert OperationOutcome(answer.json).issue[0].code == code
    assert post(json.dumps(bundle())).json == {"resourceType": "Bundle", "type": "batch-response"}

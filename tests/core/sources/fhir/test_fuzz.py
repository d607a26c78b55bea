"""Bundles with any element swapped for any JSON. ATLAS_FUZZ_ROUNDS asks for a longer run."""

import copy
import json
import os
import random
from contextlib import suppress

from core.errors import AtlasError
from core.sources.fhir.answers import answer_to
from tests.core.sources.fhir.resources import (
    AT,
    LATER,
    PATIENT,
    SUBJECT,
    amount,
    bundle,
    coded,
    encounter,
    given,
    observation,
)
from tests.feeding import FedServer

NUMBER = [{"system": "urn:x", "value": "7", "type": coded("MR", "")}]
STRENGTH = {"numerator": amount(4, "mg"), "denominator": amount(50, "mL")}
SOUND = bundle(
    PATIENT | {"identifier": NUMBER, "name": [{"family": "X", "given": ["Y"], "use": "official"}]},
    {"resourceType": "Location", "id": "w", "name": "ICU", "partOf": {"reference": "Location/h"}},
    encounter(identifier=NUMBER, **{"class": {"code": "IMP"}}),
    encounter(id="f", status="finished", location=[{"location": {"reference": "Location/w"}}]),
    {"resourceType": "Specimen", "id": "s", "type": {"text": "blood"}, **SUBJECT},
    observation(specimen={"reference": "Specimen/s"}, issued=LATER, meta={"versionId": "2"}),
    observation(id="v", component=[{"code": coded("8480-6"), "valueString": "90"}]),
    observation(
        id="c", code=coded("600-7"), valueQuantity=None, valueCodeableConcept={"text": "x"}
    ),
    {"resourceType": "Medication", "id": "d", "code": {"text": "Norepinephrine"}}
    | {"ingredient": [{"strength": STRENGTH, "itemCodeableConcept": {"text": "Norepinephrine"}}]},
    given(
        {}, {"rateQuantity": amount(5, "mL/h")}, medicationReference={"reference": "Medication/d"}
    ),
    given("Meropenem", {"dose": amount(1, "g"), "route": {"text": "IV"}}, id="n"),
    given("Vancomycin", {}, resourceType="MedicationRequest", authoredOn=AT)
    | {"dosageInstruction": [{"timing": {"event": [AT, LATER]}}]},
    {"resourceType": "Procedure", "status": "completed", "code": {"text": "Intubation"}, **SUBJECT}
    | {"performedDateTime": AT},
    {"resourceType": "AllergyIntolerance", "id": "a", "patient": SUBJECT["subject"]}
    | {"code": {"text": "Penicillin"}, "clinicalStatus": coded("active", ""), "recordedDate": AT},
    {"request": {"method": "DELETE", "url": "Observation/o/_history/1"}, "fullUrl": "urn:uuid:1"},
).replace(b"transaction", b"batch")
ODD = [None, True, 0, -1, 1e308, 2**63, "", " ", "\0", "é" * 400, "#", "urn:", "a/b?c=|", [], {}]
ODD += [[None], [[]], [{}], "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "2024", "<"]


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def spoiled(chance):
    sent = json.loads(SOUND)
    for _ in range(chance.randint(1, 8)):
        (node, key), (other, its) = chance.choices(list(places(sent)), k=2)
        if chance.random() < 0.15:
            del node[key]
        else:
            node[key] = copy.deepcopy(chance.choice(ODD) if chance.random() < 0.7 else other[its])
    return sent


def test_no_bundle_crashes_the_feed_its_answer_or_the_ward(caplog):
    server = FedServer(hours=400)
    for seed in range(int(os.environ.get("ATLAS_FUZZ_ROUNDS", 80))):
        sent = spoiled(random.Random(seed))
        server.hours += 0.001
        with suppress(AtlasError):
            receipt = server.wards.intake.accept(json.dumps(sent).encode(), "fhir", "engine")
            answer, _ = answer_to(sent, receipt.faults)
            assert len(answer.get("entry", [])) == len(sent.get("entry", []))
        if seed % 20 == 19:
            server.wards.refresh()
    assert server.wards.journal.head().position and not caplog.records

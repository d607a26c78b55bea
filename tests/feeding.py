"""A fed ward with a clock that tests turn by hand."""

import json
from datetime import UTC, datetime

from core.store.workspace import Workspace
from core.ward.service import Wards

START = datetime(2024, 3, 1, 8, tzinfo=UTC).timestamp()


def at(hours, start=START):
    return datetime.fromtimestamp(round(start + hours * 3600), UTC).isoformat()


def row(variable, value, hours=0, stay="A", **more):
    return {"stay_id": stay, "time": at(hours), "variable": variable, "value": value, **more}


def admission(stay="A", bed="1", ward="North", hours=0):
    return [row("ward", ward, hours, stay), row("bed", bed, hours, stay)]


def observation(id, value, hours, code="8478-0", unit="mm[Hg]", **more):
    """A mean arterial pressure, by default."""
    resource = {
        "resourceType": "Observation",
        "id": id,
        "status": "final",
        "code": {"coding": [{"system": "http://loinc.org", "code": code}]},
        "subject": {"reference": "Patient/p"},
        "encounter": {"reference": "Encounter/A"},
        "effectiveDateTime": at(hours),
        "valueQuantity": {"value": value, "system": "http://unitsofmeasure.org", "code": unit},
    }
    return {name: one for name, one in (resource | more).items() if one is not None}


def encounter(id="A", ward="North", bed="1", **more):
    places = [
        {"location": {"display": name}, "physicalType": {"coding": [{"code": kind}]}}
        for name, kind in ((ward, "wa"), (bed, "bd"))
    ]
    resource = {"resourceType": "Encounter", "id": id, "status": "in-progress", "location": places}
    return resource | {"subject": {"reference": "Patient/p"}, "period": {"start": at(0)}} | more


def bundle(*resources, type="batch"):
    entries = [one if "request" in one else {"resource": one} for one in resources]
    return {"resourceType": "Bundle", "type": type, "entry": entries}


class FedServer:
    def __init__(self, workspace=None, hours=12, clock_error=0):
        self.workspace, self.hours = workspace or Workspace(), hours
        self.clock_error = clock_error
        self.wards = Wards(self.workspace, lambda: self.now, lambda: self.hours * 3600)

    @property
    def now(self):
        """As the server's clock has it, which is `clock_error` hours ahead."""
        return START + (self.hours + self.clock_error) * 3600

    def offer(self, *rows, sender="engine", ward=None, form="json", **more):
        """The reasons for which any were rejected."""
        body = json.dumps(bundle(*rows) if form == "fhir" else rows).encode()
        receipt = self.wards.intake.accept(body, form, sender, ward, **more)
        self.wards.refresh()
        return [one["reason"] for one in receipt.rejected]

    def send(self, *rows):
        assert self.offer(*rows) == []

    def send_fhir(self, *resources):
        assert self.offer(*resources, form="fhir") == []

    def beds(self, ward="North"):
        self.wards.refresh()
        return {bed.stay_id: bed for bed in self.wards.board(ward).in_order("bed")}

    def restarted(self, clock_error=0):
        return FedServer(Workspace(self.workspace.path), self.hours, clock_error)

"""A ward's token holds all FHIR resources to its ward."""

import pytest

from core.access.roles import RefusedError
from tests.feeding import at, encounter, observation

pytestmark = pytest.mark.usefixtures("no_models")

OWN = {"subject": {"reference": "Patient/q"}}
IN_B = {"encounter": {"reference": "Encounter/B"}, **OWN}
STRANGER = {"subject": {"reference": "Patient/r"}, "encounter": None}


@pytest.fixture
def south(server):
    server.send_fhir(encounter(), observation("o", 55, 11, meta={"versionId": "1"}))

    def send(*resources):
        return server.offer(*resources, form="fhir", sender="south", ward="South")

    assert send(encounter("B", "South", **OWN)) == []
    return send


@pytest.mark.parametrize(
    "resource",
    [
        observation("p", 80, 12, encounter=None),
        {"resourceType": "Patient", "id": "p", "deceasedDateTime": at(11.5)},
        {"request": {"method": "DELETE", "url": "Observation/o"}},
        {"request": {"method": "DELETE", "url": "Encounter/A"}},
        observation("o", 80, 11, meta={"versionId": "2"}, **IN_B),
    ],
)
def test_nothing_reaches_another_wards_patient(server, south, resource):
    with pytest.raises(RefusedError, match="feeds only the ward 'South'"):
        south(resource)
    assert server.beds()["A"].values["map"] == 55


def test_its_own_patients_are_served_and_strangers_wait_for_their_encounter(server, south):
    assert (
        south(observation("own", 50, 11, encounter=None, **OWN), observation("o", 60, 10, **IN_B))
        == []
    )
    assert south({"request": {"method": "DELETE", "url": "Observation/own"}}) == []
    assert (server.beds("South")["B"].values["map"], server.beds()["A"].values["map"]) == (60, 55)
    assert "send the Encounter first" in south(observation("r", 50, 11, **STRANGER))[0]
    assert south({"resourceType": "Patient", "id": "r", "gender": "male"}) == []


def test_it_cannot_rename_another_wards_location(server, south):
    place = {"resourceType": "Location", "id": "w", "physicalType": {"coding": [{"code": "wa"}]}}
    server.send_fhir(place | {"name": "North"})
    assert south(place | {"name": "South"}) == []
    server.send_fhir(encounter("C", location=[{"location": {"reference": "Location/w"}}]))
    assert list(server.beds()) == ["A", "C"]

from core.store.people import People
from tests.core.sources.fhir.resources import PATIENT, checked, coded, observation
from tests.feeding import FedServer, encounter

NAMES = [{"use": "maiden", "family": "Former"}, {"family": "Planted", "given": ["A", "B"]}]
NUMBERS = [
    {"value": "999-99", "type": coded("SS", "")},
    {"value": "M4711", "type": coded("MR", "")},
]


def allergy(id, code, **more):
    whose = {"resourceType": "AllergyIntolerance", "patient": {"reference": "Patient/p"}}
    return whose | {"id": id, "code": code} | more


def test_who_the_patient_is_goes_to_its_own_table_and_no_other():
    server = FedServer()

    def said():
        people = People(server.workspace.database).all()
        return {(one.text, one.detail) for one in people if not one.retracted}

    server.send_fhir(
        PATIENT | {"name": NAMES, "identifier": NUMBERS},
        encounter(),
        allergy("a", {"text": "Penicillin"}, reaction=[{"manifestation": [{"text": "rash"}]}]),
        allergy("b", coded("294505008", "http://snomed.info/sct")),
    )
    lasting = {("Planted, A B", ""), ("M4711", ""), ("1950-06", "month")}
    assert said() == lasting | {("Penicillin", "rash"), ("code 294505008", "")}
    elsewhere = str([server.workspace.saved.all("feed/fhir"), server.wards.journal.between(0, 99)])
    assert not any(word in elsewhere for word in ("Planted", "M4711", "999-99", "Penicillin"))

    server.send_fhir(
        allergy("a", {"text": "Penicillin"}, verificationStatus=coded("refuted", "")),
        {"request": {"method": "DELETE", "url": "AllergyIntolerance/b"}},
    )
    assert said() == lasting


def test_an_observation_cannot_rename_a_patient():
    [batch] = checked(observation(code={"text": "Name"}, valueQuantity=None, valueString="Kin"))
    assert (batch.rows, "Kin" in str(batch.faults)) == ([], False)


def test_an_unknown_code_comes_with_its_text():
    [batch] = checked(observation(code=coded("99999-9", display="Mood")))
    assert batch.faults == [(1, "unknown variable: Mood, LOINC 99999-9")]

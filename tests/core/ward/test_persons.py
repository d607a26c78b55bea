"""Whose name a bed gets, and when it is forgotten."""

from datetime import UTC, datetime

import pytest

from core.access.roles import RefusedError
from core.sources.options import ReadOptions
from core.sources.plain.feed import check_rows
from core.ward.archive import keep_ended_stays
from core.ward.desk.held import Source
from core.ward.namesakes import alike_names, answers_to
from core.ward.persons import Person, persons
from tests.feeding import admission, at, encounter, row
from tests.messaging import admit, message

pytestmark = pytest.mark.usefixtures("no_models")

NOBODY = Person()


def shown(server, ward="North"):
    holders = {stay: bed.holder for stay, bed in server.beds(ward).items()}
    return persons(server.wards.journal.people, holders)


def of(patient, *rows):
    return [one | {"patient_id": patient} for one in rows]


def about(server, patient, *rows, ward=None):
    """Rows that name no stay, as HL7 and FHIR give them."""
    loose = [one | {"stay_id": None, "patient_id": patient} for one in rows]
    now = datetime.fromtimestamp(server.now, UTC)
    batch = check_rows(loose, now, ReadOptions(), list(range(len(loose))))
    assert server.wards.intake.gate.store(batch, Source("engine", ward, ())).rejected == []


def table(server, *lines):
    receipt = server.wards.intake.accept("\n".join(lines).encode(), "csv", "engine")
    return [one["reason"] for one in receipt.rejected]


def everything(server):
    return " ".join(one.text for one in server.wards.journal.people.all())


@pytest.mark.parametrize(
    "lines",
    [
        [
            "stay_id,time,ward,Name,MRN,patient_id,DOB,Allergies,hr",
            "A,{},North,Ash,007,p,1950-03-14,Latex,80",
        ],
        [
            "stay_id,time,ward,Surname,Hospital number,patient_id,Birthday,Drug allergies",
            "A,{},North,Ash,007,p,1950-03-14,Latex",
        ],
        [
            "stay_id,name,ward,admitted,record_number,born,allergy",
            "A,Ash,North,{},007,1950-03-14,Latex",
        ],
        [
            "stay_id,time,variable,value,ward,name,record_number,born,allergy",
            "A,{},hr,80,North,Ash,007,1950-03-14,Latex",
        ],
        [
            "stay_id,time,name,value",
            "A,{},ward,North",
            "A,,name,Ash",
            "A,,record_number,007",
            "A,,born,1950-03-14",
            "A,,allergy,Latex",
        ],
    ],
)
def test_rows_and_columns_say_who_the_patient_is(server, lines):
    assert table(server, *(line.format(at(1)) for line in lines)) == []
    assert shown(server) == {"A": Person("Ash", "007", "1950-03-14", ("Latex",))}
    assert server.wards.final_record("A").stays.age.tolist() == [73]


def test_a_name_column_that_labels_variables_names_nobody(server):
    server.send(*admission())
    assert table(server, "stay_id,time,name,value", f"A,{at(1)},Heart rate,80") == []
    assert table(server, "stay_id,time,variable,name,value", f"A,{at(2)},hr,Heart rate,90") == []
    assert "unknown" in server.offer(row("Lab name", "Central"))[0]
    assert shown(server) == {"A": NOBODY}
    assert server.wards.final_record("A").events.value.tolist() == [80, 90]


def test_a_late_or_resent_name_does_not_undo_a_change(server):
    server.send(*admission(), row("name", "Unknown, Alpha", 0))
    server.send(row("name", "Ash, Ida", 2))
    server.send(row("name", "Unknown, Alpha", 0), row("name", "Unknown, Beta", 1))
    server.send(row("name", "Unknown, Gamma") | {"time": None})
    assert shown(server)["A"].name == "Ash, Ida"


def test_an_allergy_stands_until_it_is_removed(server):
    def after(*rows):
        server.send(*rows)
        return shown(server)["A"][3:5]

    assert after(*admission()) == ((), "")
    assert after(row("allergy", "NKDA")) == ((), "no known drug allergies")
    assert after(row("allergy", "Latex", 1, detail="rash")) == (("Latex (rash)",), "")
    assert after(row("allergy", "none", 2)) == (("Latex (rash)",), "")
    whole_list = row("allergy", "all earlier", 3, status="retracted"), row("allergy", "Egg", 3)
    assert after(*whole_list, row("allergy", "Latex", 1)) == (("Egg",), "")
    table(server, "stay_id,time,hr,allergy,status", f"A,{at(4)},80,Egg,retracted")
    assert after() == (("Egg",), "")
    assert after(row("allergy", "egg", 5, status="retracted"), row("allergy", "Egg", 3)) == ((), "")


def test_an_allergy_in_a_faulty_row_never_leaves_the_patient_with_none(server):
    server.send(*admission(), row("allergy", "NKA"))
    faulty = row("allergy", "Egg", 99), row("allergy", "Nut") | {"time": "soon"}
    assert len(server.offer(*faulty, row("allergy", "x" * 400), row("allergy", "n/a"))) == 3
    assert shown(server)["A"].allergies == ("Egg", "Nut", "x" * 300)


def test_hl7_loses_no_allergy_and_a_late_message_no_date_of_birth(server):
    def after(kind, sent, *segments, born=b"19500601"):
        raw = message(kind, *segments, id=str(sent), sent=sent).replace(b"19500601", born)
        server.wards.messages.queue(raw)
        return shown(server)["A"]

    server.wards.messages.queue(admit())
    after("ADT^A60", 1, "IAM|1|DA|^Penicillin||anaphylaxis|A|7")
    assert after("ADT^A08", 2, "AL1|1|DA|^NKA").allergies == ("Penicillin (anaphylaxis)",)
    assert after("ADT^A08", 3, "AL1|1|DA|^Penicillin").allergies == ("Penicillin (anaphylaxis)",)
    after("ADT^A08", 4, "AL1|1|DA||SV")
    assert after("ADT^A60", 5, "IAM|1|||||D|7").allergies == ("unnamed substance",)
    after("ADT^A08", 6, "AL1|1|DA|^Unknown")
    assert after("RAS^O17", 7, "AL1|1|DA|^Egg").allergies == ("Egg", "unnamed substance")
    after("ADT^A08", 9, born=b"19400101")
    assert after("ADT^A08", 8).born == "1940-01-01"
    assert server.wards.final_record("A").stays.age.tolist() == [84]


def test_a_stay_with_two_record_numbers_is_unclear_until_one_is_retracted(server):
    server.send(*admission(), row("record_number", "007"), row("allergy", "NKA"))
    server.send(row("record_number", "008", 1), row("name", "Birch", 1))
    assert shown(server) == {"A": Person(unclear=True)}
    server.send(row("record_number", "007", 2, status="retracted"))
    assert shown(server)["A"][:2] == ("Birch", "008")


def test_a_fhir_allergy_that_is_corrected_to_another_patient_leaves_the_first(server):
    def version(patient, hours):
        said = {"patient": {"reference": f"Patient/{patient}"}, "meta": {"lastUpdated": at(hours)}}
        return said | {"resourceType": "AllergyIntolerance", "id": "a", "code": {"text": "NKA"}}

    server.send_fhir(encounter(), encounter("B", subject={"reference": "Patient/q"}))
    for sent in (version("p", 1), version("q", 2), version("p", 1)):
        server.send_fhir(sent)
    with pytest.raises(RefusedError):
        server.offer(version("r", 3), form="fhir", ward="South")
    assert shown(server) == {"A": NOBODY, "B": Person(no_allergies="no known allergies")}


@pytest.mark.parametrize("deleted", [False, True])
def test_a_stay_id_that_is_used_again_inherits_nobody(server, deleted):
    first = [row("name", "Ash", 0), row("allergy", "NKA", 0), row("born", "1950-03-14")]
    server.send(*admission(), *first, row("outcome", "discharged", 5, record_number="007"))
    if deleted:
        keep_ended_stays(server.workspace, "kept", remove=True, now=server.now)
    server.send(row("admitted", at(5), 5), row("map", 70, 6))
    server.send(*first, row("name", "Ash") | {"time": None})
    assert shown(server) == {"A": NOBODY}
    server.send(row("name", "Birch", 7))
    assert shown(server) == {"A": Person("Birch")}


def test_another_name_with_no_discharge_takes_on_no_allergy_as_its_own(server):
    for stay, allergy in (("A", "Egg"), ("B", "NKA"), ("C", "Egg")):
        first = row("admitted", at(0)), row("name", "Ash"), row("allergy", allergy, 1)
        rows = [one | {"stay_id": stay} for one in (*admission(), *first, row("name", "Birch", 5))]
        server.send(*(of("p", *rows) if stay == "C" else rows))
    assert {stay: one[3:5] for stay, one in shown(server).items()} == {
        "A": (("Egg (recorded under an earlier name)",), ""),
        "B": ((), ""),
        "C": (("Egg",), ""),
    }
    server.send(row("admitted", at(5), 5), row("allergy", "Nut", 6))
    assert shown(server)["A"] == Person(unclear=True)
    server.send(row("outcome", "discharged", 4))
    assert shown(server)["A"][:4] == ("Birch", "", "", ("Nut",))


def test_deleting_an_episode_forgets_its_patient_and_no_other(server):
    server.send(*of("p", *admission(), row("allergy", "Egg"), row("outcome", "died", 5)))
    server.send(*of("b", row("admitted", at(6), 6), row("map", 70, 7), row("allergy", "Nut", 7)))
    about(server, "p", row("name", "Ash", 8))
    about(server, "b", row("name", "Birch"))
    assert shown(server) == {"A": Person("Birch", allergies=("Nut",))}
    keep_ended_stays(server.workspace, "kept", remove=True, now=server.now)
    assert sorted(everything(server).split()) == ["Birch", "Nut"]


def test_a_stay_of_two_patients_is_unclear_until_they_are_merged(either_database, server):
    server.send(*of("temp", *admission()))
    about(server, "temp", row("name", "Alpha", 3), row("allergy", "Egg"))
    about(server, "p", row("name", "Ash"), row("allergy", "all earlier", 2, status="retracted"))
    server.send(*of("p", row("map", 70, 1)))
    assert shown(server) == {"A": Person(unclear=True)}
    about(server, "temp", row("merged_into", "p", 4))
    assert shown(server) == {"A": Person("Ash", allergies=("Egg",))}
    about(server, "p", row("merged_into", "temp", 5))
    assert shown(server)["A"].name == "Alpha"
    server.send(row("outcome", "discharged", 6))
    keep_ended_stays(server.workspace, "kept", remove=True, now=server.now)
    assert server.wards.journal.people.all() == []


def test_a_wards_token_cannot_rename_another_wards_patient(server):
    server.send(*of("p", *admission(), row("name", "Ash")), *of("q", *admission("B", ward="South")))
    for patient, said in (("p", row("name", "Birch", 1)), ("q", row("merged_into", "p", 1))):
        with pytest.raises(RefusedError):
            about(server, patient, said, ward="South")
    with pytest.raises(RefusedError):
        server.offer(row("name", "Birch", 1), ward="South")
    server.offer(
        *of("p", row("name", "Birch", 1, "B"), row("merged_into", "q", 1, "B")), ward="South"
    )
    assert shown(server) == {"A": Person("Ash")}


def test_one_who_is_never_admitted_is_forgotten_whole(server):
    server.send(*of("p", *admission()))
    for patient, name in (("p", "Ash"), ("q", "Birch"), ("r", "Cedar")):
        about(server, patient, row("name", name))
    server.hours += 20 * 24
    about(server, "r", row("allergy", "Egg"))
    server.hours += 11 * 24
    server.wards.tidy()
    assert sorted(everything(server).split()) == ["Ash", "Cedar", "Egg"]


def test_a_deleted_fhir_allergy_goes_and_a_year_of_birth_gains_no_day(server):
    patient = {"resourceType": "Patient", "id": "p", "birthDate": "1950"}
    allergy = {"resourceType": "AllergyIntolerance", "patient": {"reference": "Patient/p"}}
    twins = [allergy | {"id": id, "code": {"text": "Egg"}} for id in "ab"]
    server.send_fhir(patient, encounter(), *twins)
    for id, left in (("a", ("Egg",)), ("b", ())):
        server.send_fhir({"request": {"method": "DELETE", "url": f"AllergyIntolerance/{id}"}})
        assert shown(server) == {"A": Person(born="1950", allergies=left)}


def test_a_kept_cohort_links_a_patients_stays_without_their_record_number(server):
    for stay, hours in (("A", 0), ("B", 6)):
        server.send(
            *of("007", *admission(stay, hours=hours), row("outcome", "home", hours + 2, stay))
        )
    table(server, "mrn,time,hr,outcome", f"008,{at(1)},80,", f"008,{at(2)},80,died")
    server.send(*of("p", *admission("0090-1"), row("outcome", "home", 2, "0090-1")))
    about(server, "p", row("record_number", "0090"))
    about(server, "007", row("born", "1950-03-14"))
    keep_ended_stays(server.workspace, "kept", remove=True, now=server.now)
    stays = server.workspace.cohorts.load("kept").stays
    assert stays.groupby("patient_id").size().sort_values().tolist() == [1, 1, 2]
    assert not {"007", "008", "0090-1"} & {*stays.stay_id, *stays.patient_id}
    assert not server.wards.journal.of_patients(["007"])


def test_alike_names_are_found_and_a_search_forgives_accents_and_order():
    names = ("Ash, Ida", "Ash, Olle", "Birch, Ida", "Smith, Jon", "John Smyth", "Müller, Jörg")
    assert alike_names(names) == {"Ash, Ida", "Ash, Olle", "Smith, Jon", "John Smyth"}
    assert answers_to("jorg MULL", "Müller, Jörg") and answers_to("obrien", "O'Brien")
    assert answers_to("lukasz ostergard", "Østergård, Łukasz")
    assert not answers_to("ida birch", "Ash, Ida") and not answers_to("%", "Ash, Ida")

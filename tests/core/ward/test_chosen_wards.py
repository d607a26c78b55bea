"""A whole hospital's feed, of which only the chosen wards are stored."""

import re

import pytest
import sqlalchemy as sa

from components.ward.reasons import notes
from core.ward.desk.choices import choose_wards
from core.ward.desk.held import HELD_HOURS
from tests.feeding import admission, at, encounter, observation, row
from tests.messaging import admit, message, result, stamp

pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture
def unit(server):
    choose_wards(server.workspace.saved, ["north"])
    return server


def screens(*servers):
    for server in (*servers, *servers):
        server.wards.backlog.step()
        server.wards.refresh()
    return {ward: sorted(servers[0].beds(ward)) for ward in servers[0].wards.fed_names()}


def stored(server):
    with server.workspace.database.connect() as connection:
        tables = sa.inspect(connection).get_table_names()
        return str([connection.exec_driver_sql(f"SELECT * FROM {one}").all() for one in tables])


def pressures(server, stay="A"):
    events = server.wards.final_record(stay).events
    return events[events.variable == "map"].value.tolist()


def test_nothing_of_a_patient_elsewhere_is_stored_until_they_come(unit):
    named = [row("patient_name", "Quuxley", 0, "V77"), row("admitted", at(0), 0, "V77")]
    unit.offer(*admission("V77", "9", "Renal"), *named, row("Krea", 1, 1, "V77"))
    unit.send(row("map", 55, 3, "V77"))
    assert screens(unit) == {} and unit.wards.journal.head().heard is None
    assert not any(text in stored(unit) for text in ("V77", "Quuxley", "Krea"))
    other = unit.restarted()
    other.send(row("ward", "North", 2, "V77"))
    assert screens(unit, other) == {"North": ["V77"]} and pressures(unit, "V77") == [55]
    assert "Quuxley" in stored(unit) and "Krea" in stored(unit)
    assert unit.wards.final_record("V77").stays.admitted[0].hour == 8
    assert not unit.beds()["V77"].label


def test_a_transfer_out_ends_the_stay_and_a_return_begins_another(unit):
    unit.send(*admission(), row("map", 70, 1))
    unit.send(*admission("A", "9", "Renal", 2))
    unit.send(row("map", 71, 1.5), row("map", 99, 3), *admission("A", "7", "Ortho", 4))
    assert screens(unit) == {} and pressures(unit) == [70, 71]
    assert not any(text in stored(unit) for text in ('"Ortho"', "99.0"))
    assert unit.wards.final_record("A").stays.loc[0, ["ward", "outcome"]].tolist() == [
        "North",
        "discharged",
    ]
    unit.send(*admission("A", "2", "North", 6))
    assert screens(unit) == {"North": ["A"]} and unit.beds()["A"].label == "2"
    assert 70 not in pressures(unit)


def test_a_held_place_does_not_overrule_its_correction(unit):
    unit.send(*admission("A", "9", "Renal"), row("map", 55, 1))
    unit.send(*admission())
    assert screens(unit) == {"North": ["A"]} and unit.beds()["A"].label == "1"
    assert pressures(unit) == [55]


def test_a_transfer_out_can_be_cancelled_or_come_first(unit):
    unit.send(*admission(), *admission("A", "9", "Renal", 2), row("map", 60, 3))
    unit.send(*admission("B", "9", "Renal", 2))
    unit.send(*admission("B"))
    assert screens(unit) == {}
    unit.send(row("ward", "Renal", 2, status="retracted"))
    assert screens(unit) == {"North": ["A"]} and pressures(unit) == [60]
    assert unit.beds()["A"].gap


def test_rows_ahead_of_an_admission_outlast_a_restart(either_database, unit):
    named = row("patient_name", "Quuxley", 0)
    unit.offer(row("map", 55, 11), row("potassium", 70, 11), row("Krea", 1, 11), named)
    unit.send_fhir(observation("m", 56, 11.5, encounter=None))
    assert screens(unit) == {} and "Quuxley" not in stored(unit)
    unit.restarted().send_fhir(encounter())
    unit = unit.restarted()
    assert screens(unit) == {"North": ["A"]} and pressures(unit) == [55, 56]
    assert (unit.beds()["A"].unread, unit.beds()["A"].gap) == (("potassium",), False)
    desk = unit.wards.intake.desk
    assert (desk.waiting.size(), desk.locations.unplaced.owners()) == (1, set())


def test_what_was_held_too_long_is_counted(unit):
    unit.send(row("map", 55, 1))
    unit.hours += HELD_HOURS + 1
    screens(unit)
    unit.send(*admission())
    assert screens(unit) == {"North": ["A"]} and pressures(unit) == []
    tallies = unit.wards.intake.desk.tallies
    tallies.write()
    assert [one[2:4] for one in tallies.of("lost")] == [("elsewhere", 1)]


def test_stays_already_stored_leave_the_screen_and_a_slip_can_be_undone(server):
    server.send(*admission(), *admission("B", ward="Renal"), row("map", 70, 1))
    for _ in range(2):
        choose_wards(server.workspace.saved, ["Renal"])
        assert screens(server) == {"Renal": ["B"]}
        server.send(row("map", 60, 2))
        choose_wards(server.workspace.saved, ["North"])
        assert screens(server) == {"North": ["A"]} and pressures(server) == [70, 60]
    choose_wards(server.workspace.saved, [])
    assert screens(server) == {"North": ["A"], "Renal": ["B"]}


def test_an_encounter_that_gives_only_its_present_place(unit):
    def now_in(ward, version):
        unit.send_fhir(encounter(ward=ward, meta={"versionId": version}))
        return screens(unit)

    assert now_in("Renal", "1") == {}
    unit.send_fhir(observation("m", 55, 1, encounter=None))
    assert now_in("North", "2") == {"North": ["A"]} and pressures(unit) == [55]
    assert now_in("Renal", "3") == now_in("Ortho", "4") == {}
    assert now_in("North", "5") == {"North": ["A"]}


def test_a_wards_token_feeds_only_a_chosen_ward(unit):
    assert unit.offer(row("map", 70, 1), ward="North") == []
    assert unit.offer(row("map", 70, 1, "V77"), ward="South") == []
    assert screens(unit) == {"North": ["A"]} and "V77" not in stored(unit)


def adt(event, ward, recorded, occurred=None):
    header, rest = message(f"ADT^{event}", ward=ward, sent=recorded).split(b"\r", 1)
    when = f"EVN||{stamp(recorded)}||||{stamp(occurred or recorded)}"
    return b"\r".join([header, when.encode(), rest])


def after(unit, *messages):
    for one in messages:
        unit.wards.messages.accept(one, "engine", None, {})
    return screens(unit).get("North", [])


def test_hl7_in_and_out_and_back_with_cancellations(unit):
    assert after(unit, admit(ward="Renal"), result(40, 1, ward="Renal", sent=1)) == []
    unit.hours += HELD_HOURS + 1
    unit.wards.backlog.step()
    unit.wards.tidy()
    assert not any(text in stored(unit) for text in ("Planted", "MA^"))
    assert after(unit, adt("A02", "North", 2)) == ["A"] and "Planted" in stored(unit)
    assert after(unit, adt("A12", "Renal", 2.1)) == []
    assert after(unit, adt("A02", "North", 3)) == ["A"]
    assert after(unit, adt("A02", "Renal", 4)) == []
    assert after(unit, adt("A12", "North", 4.1)) == ["A"]
    assert after(unit, adt("A02", "Renal", 5), adt("A08", "Renal", 6)) == []
    assert (
        after(unit, adt("A02", "Ortho", 7), adt("A03", "Ortho", 8), adt("A13", "Ortho", 8.1)) == []
    )
    assert after(unit, adt("A02", "North", 9), result(40, 10)) == ["A"]
    assert unit.beds()["A"].sofa == 3
    assert after(unit, adt("A03", "North", 11)) == []


def test_a_result_with_no_visit_finds_its_merged_patient_after_a_restart(unit):
    loose = re.sub(rb"PV1[^\r]*\r", b"", result(40, stay="B"))
    assert after(unit, loose) == [] and "Planted" not in stored(unit)
    unit = unit.restarted()
    assert after(unit, admit(), message("ADT^A40", "MRG|MB^^^GENERAL^MR")) == ["A"]
    assert unit.beds()["A"].sofa == 3


def test_a_patient_from_elsewhere_does_not_look_well_for_what_was_lost(unit):
    after(unit, admit(ward="Renal"), result(15, 9, ward="Renal", sent=9), admit(stay="B"))
    unit = unit.restarted()
    assert after(unit, adt("A02", "North", 10), result(200)) == ["A", "B"]
    assert [note.text for note in notes(unit.beds()["A"])] == ["Gaps before transfer"]
    assert not unit.beds()["B"].gap
    head = unit.wards.journal.head()
    unit.hours += 23
    screens(unit.restarted())
    assert not unit.beds()["A"].gap and unit.wards.journal.head() == head


def test_hl7_transfers_that_are_entered_late(unit):
    early = admit(ward="Renal"), result(40, 2.2, ward="Renal", sent=2.3), adt("A08", "Renal", 2.5)
    assert after(unit, *early, adt("A02", "North", 3, 2)) == ["A"]
    assert unit.beds()["A"].sofa == 3
    assert after(unit, adt("A08", "North", 5.5), adt("A02", "Renal", 6, 5)) == []

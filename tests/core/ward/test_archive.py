import pytest
import sqlalchemy as sa

from core.errors import AtlasError
from core.ward.archive import keep_ended_stays
from tests.feeding import admission, at, encounter, observation, row

pytestmark = pytest.mark.usefixtures("no_models")


def keep(server, name="kept", ward=None, remove=True):
    keep_ended_stays(server.workspace, name, ward, remove, now=server.now)
    return server.workspace.cohorts.load(name)


def stored(server):
    with server.workspace.database.connect() as connection:
        tables = ("feed_rows", "feed_stays", "feed_removed", "saved")
        return str([connection.execute(sa.text(f"SELECT * FROM {t}")).all() for t in tables])


def test_ended_stays_are_kept_as_a_cohort_and_can_then_be_removed(server):
    with pytest.raises(AtlasError, match="No stay has ended"):
        keep(server)
    ends = [row("outcome", "died", 5, "A"), row("outcome", "discharged", 5, "B")]
    stays = [*admission("A"), *admission("B", ward="South"), *admission("C")]
    server.send(*stays, *ends, *(row("map", 60, 1, stay) for stay in "ABC"))
    server.send(*ends)  # a repeat does not reopen them
    assert len(keep(server, "all", remove=False)) == 2
    kept = keep(server, "north", "north")
    assert (kept.stays.outcome.tolist(), kept.events.value.tolist()) == (["died"], [60])
    assert [len(server.wards.final_record(stay)) for stay in "ABC"] == [0, 1, 1]


def test_keeping_an_earlier_episode_spares_the_live_one(server):
    server.send(*admission(), row("platelets", 11, 1), row("outcome", "discharged", 5))
    server.send(row("bed", "2", 10), row("platelets", 120, 11))
    first = keep(server)
    assert (first.stays.stay_id.tolist(), first.events.value.tolist()) == (["A (episode 1)"], [11])
    assert "11.0" not in stored(server) and server.restarted().beds()["A"].sofa == 1
    server.send(row("outcome", "died", 12))
    second = keep(server, "second")
    assert (second.stays.patient_id.tolist(), second.events.value.tolist()) == (["A"], [120])


def test_a_late_row_does_not_bring_back_a_deleted_stay(server):
    server.send(*admission("MRN-1"), row("map", 60, 1, "MRN-1"), row("outcome", "died", 5, "MRN-1"))
    keep(server)
    assert "MRN-1" not in stored(server)
    late = [row("blood_culture", "E. coli", hours, "MRN-1", ward="North") for hours in (4, 7)]
    server.send(*late, *admission("MRN-1"))
    assert server.wards.names() == {} == server.restarted().beds()
    assert keep(server, "late").events.text.tolist() == ["E. coli"] * 2


def finished(id, start, end):
    return encounter(id, status="finished", period={"start": at(start), "end": at(end)})


def test_a_sample_that_a_readmission_rests_on_outlives_the_earlier_stay(server):
    sample = observation("o15", 15, 4, "777-3", "10*9/L", encounter=None)
    server.send_fhir(finished("A", 0, 5), encounter("B", period={"start": at(10)}), sample)
    assert server.beds()["B"].sofa == 4
    assert keep(server).events.value.tolist() == [15]
    assert server.restarted().beds()["B"].sofa == 4


def test_rows_that_name_only_the_patient_go_with_their_stay(server):
    patient = {"resourceType": "Patient", "id": "p", "birthDate": "1950-01-01"}
    labs = [
        observation(f"o{v}", v, t, "777-3", "10*9/L", encounter=None)
        for v, t in ((15, -20), (120, 9))
    ]
    stays = finished("A", -24, -19), encounter("B", period={"start": at(10)})
    server.send_fhir(patient, *stays, *labs)
    assert keep(server).events.value.tolist() == [15]
    assert "o15" not in stored(server) and server.restarted().beds()["B"].sofa == 1
    server.send_fhir(
        finished("B", 10, 11), {"request": {"method": "DELETE", "url": "Observation/o120"}}
    )
    assert keep(server, "second").stays.age.tolist() == [74]
    assert not any(word in stored(server) for word in ("'p'", '"p"', "o120", "born"))


def test_rows_past_the_longest_stay_are_reported_as_left_out(server):
    server.send(*admission(), row("map", 60, 1))
    server.hours = 800 * 24
    server.send(row("map", 80, server.hours), row("outcome", "discharged", server.hours))
    manifest = keep_ended_stays(server.workspace, "kept", "North", now=server.now)
    assert "over 730 days" in str(manifest.report) and manifest.size == 1


def test_what_belongs_to_no_stay_goes_two_weeks_after_a_deletion(server):
    def result(id, patient, stay=None, **more):
        owners = {"subject": {"reference": f"Patient/{patient}"}, "encounter": stay}
        return observation(id, 15, 4, "777-3", "10*9/L", **owners, **more)

    visit, visitor = {"reference": "Encounter/visit"}, {"reference": "Patient/visitor"}
    server.send(*admission("B"), row("outcome", "died", 5, "B"))
    server.send_fhir(
        {"resourceType": "Patient", "id": "stranger", "birthDate": "1950-01-01"},
        result("o1", "stranger"),
        result("o2", "visitor", visit),
        result("o3", "visitor"),
        encounter("visit", subject=visitor, status="cancelled"),
        encounter(),
        result("moved", "p", meta={"versionId": "1"}),
    )
    server.send_fhir(result("moved", "neighbour", meta={"versionId": "2"}))
    (server.wards.inbox.folder / "rejected").mkdir()
    files = [
        server.wards.inbox.folder / f"rejected/202403{day}-000000-a.csv" for day in ("01", "09")
    ]
    for file in files:
        file.touch()
    keep(server)
    server.send_fhir(result("o4", "newcomer"))
    for days, there in ((13, True), (2, False)):
        server.hours += days * 24
        server.wards.tidy()
        assert [word in stored(server) for word in ("stranger", "visit")] == [there] * 2
        assert [file.exists() for file in files] == [there, True]
    assert "newcomer" in stored(server) and server.wards.final_record("A").events.empty
    server.send_fhir(result("late", "visitor", visit))
    assert server.beds("Unassigned") == {} and "died" in stored(server)
    server.hours += 76 * 24
    server.wards.tidy()
    assert "died" not in stored(server)

import math
import re
import time

import pytest

from components.ward import screen
from core.analyses.registry import ANALYSES
from core.bedside.record import stay_day
from core.errors import AtlasError
from core.scores.hourly import as_known
from core.ward import fed
from core.ward.setup import set_patience
from tests.feeding import FedServer, admission, at, encounter, observation, row


def test_a_tile_holds_scores_care_and_the_age_of_its_data(server):
    server.send(
        *admission(),
        row("platelets", 45, 1),
        row("heart_rate", 120, 11.5),
        row("ventilation", "invasive", 0),
        row("norepinephrine", 0.2, 0),
        row("antibiotic", "meropenem", 1),
    )
    bed = server.beds()["A"]
    assert (bed.label, bed.sofa, bed.sofa_at_least) == ("1", 7, True)
    assert (bed.organs["coagulation"], bed.organs["cardiovascular"]) == (3, 4)
    assert math.isnan(bed.organs["liver"])
    assert (bed.care.ventilation, bed.care.vasopressors.dose) == ("invasive", 0.2)
    assert (bed.care.antibiotics, bed.values["heart_rate"]) == ({"meropenem": 1}, 120)
    assert (bed.age_seconds, bed.old) == (1800, False)


def test_a_tile_and_the_patient_page_count_the_same_day(server):
    server.send(*admission("B", "2", hours=-40), *admission(hours=0.5))
    for hours, days in ((24.4, [1, 3]), (24.6, [2, 3])):
        server.hours = hours
        server.send(*(row("map", 80, server.hours, stay) for stay in "AB"))
        pages = (as_known(server.wards.stay("North", stay).stay) for stay in "AB")
        assert [stay_day(hourly, len(hourly) - 1) for hourly in pages] == days
        tiles = screen.tiles(server.wards.board("North"), screen.Audience(True, "bed", False), {})
        assert [int(re.findall(r">day (\d+)<", tile)[0]) for _, tile in tiles] == days


def test_transfers_discharges_and_deaths_move_the_beds(server):
    server.send(*admission("A", "10"), *admission("B", "2"), *admission("C", "3"))
    assert list(server.beds()) == ["B", "C", "A"]
    server.send(*admission("A", "7", "South", hours=2), row("outcome", "died", 3, "B"))
    assert (list(server.beds()), server.beds("South")["A"].label) == (["C"], "7")
    server.send(*admission("A", "4", "North", hours=1), row("lactate", 9, 2, "B"))  # both late
    assert (list(server.beds()), list(server.beds("South"))) == (["C"], ["A"])
    server.send(row("outcome", "died", 3, "B", status="retracted"))
    assert list(server.beds()) == list(server.restarted().beds()) == ["B", "C"]


def test_a_stay_without_a_ward_is_shown_all_the_same(server):
    server.send(row("map", 60, 11))
    assert server.beds("Unassigned")["A"].sofa == 1


def test_silent_feed_old_bed_and_stalled_server_are_told_apart(server):
    wards = server.wards
    server.send(*admission("A"), *admission("B", "2"), row("map", 60, 9), row("map", 80, 12, "B"))
    assert [bed.old for bed in server.beds().values()] == [True, False]
    assert not wards.status("North").silent
    server.hours += 0.5
    assert wards.status("North").stalled == 1800
    wards.refresh()
    assert (wards.status("North").silent, wards.status("North").stalled) == (True, None)
    set_patience(server.workspace.saved, "North", 60, 600)
    assert [bed.old for bed in server.beds().values()] == [False, False]
    assert not wards.status("North").silent


def test_an_old_bed_keeps_its_last_scores_until_it_is_forgotten(server):
    server.send(*admission(), row("platelets", 15, 1))
    server.hours = 6 * 24
    bed = server.beds()["A"]
    assert (bed.sofa, bed.old, bed.age_seconds) == (4, True, (6 * 24 - 1) * 3600)
    server.hours = 8 * 24
    assert server.beds() == server.restarted().beds() == {}
    server.send(row("platelets", 120, 8 * 24))
    assert server.beds()["A"].sofa == 1


def test_times_without_an_offset_are_on_the_servers_clock(monkeypatch):
    with monkeypatch.context() as changed:
        changed.setenv("TZ", "JST-9")
        time.tzset()
        server = FedServer(hours=2)  # 10:00 UTC
        server.send(row("map", 60, time="2024-03-01 18:50"))
        age = server.beds("Unassigned")["A"].age_seconds
    time.tzset()
    assert age == 600


def test_one_stay_that_cannot_be_scored_leaves_the_others(server, monkeypatch, caplog):
    server.send(*admission("A"), *admission("Jane Doe", "2"), row("map", 80, 11, "Jane Doe"))
    read_beds = fed.read_beds

    def failing(cohort, *more):
        if (name := cohort.stays.stay_id.max()) != "A":
            raise ValueError(name)
        return read_beds(cohort, *more)

    monkeypatch.setattr(fed, "read_beds", failing)
    server.send(row("map", 60, 12), row("map", 60, 12, "Jane Doe"))
    healthy, failed = server.beds().values()
    assert (healthy.sofa, failed.failed, failed.label) == (1, True, "2")
    assert "ValueError" in caplog.text and "Jane" not in caplog.text


def test_fhir_rows_find_their_stay_by_patient_and_can_be_deleted(server):
    server.send_fhir(observation("o", 55, 11, encounter=None))
    server.send_fhir(encounter())
    assert server.beds()["A"].sofa == 1
    server.send_fhir(observation("p", 15, 11, "777-3", "10*9/L", encounter=None))
    assert server.beds()["A"].sofa == 5
    server.send_fhir({"request": {"method": "DELETE", "url": "Observation/p"}})
    assert server.beds()["A"].sofa == server.restarted().beds()["A"].sofa == 1
    server.send_fhir({"resourceType": "Patient", "id": "p", "deceasedDateTime": at(11.5)})
    assert server.beds() == {}


def test_an_observation_moved_to_another_encounter_leaves_the_first(server):
    other = {"subject": {"reference": "Patient/q"}}
    server.send_fhir(encounter(), encounter("B", bed="2", **other))
    server.send_fhir(observation("o", 55, 11, meta={"versionId": "1"}))
    moved = {"encounter": {"reference": "Encounter/B"}, "meta": {"versionId": "2"}, **other}
    server.send_fhir(observation("o", 55, 11, **moved))
    for beds in (server.beds(), server.restarted().beds()):
        assert math.isnan(beds["A"].sofa) and beds["B"].sofa == 1
    assert server.wards.final_record("A").events.empty


@pytest.mark.parametrize(("hour", "named"), [(-15, None), (4, {"reference": "Encounter/A"})])
def test_a_readmission_takes_no_lab_that_is_a_day_old_or_names_the_earlier_stay(
    server, hour, named
):
    server.send_fhir(encounter(status="finished", period={"start": at(-20), "end": at(5)}))
    server.send_fhir(observation("p", 15, hour, "777-3", "10*9/L", encounter=named))
    server.send_fhir(encounter("B", period={"start": at(10)}))
    assert list(server.beds()) == ["B"] and math.isnan(server.beds()["B"].sofa)
    assert server.wards.final_record("A").events.value.tolist() == [15]


def test_a_live_stay_is_given_only_for_the_ward_it_is_in(server):
    server.send(*admission(), row("map", 60, 11))
    found = server.wards.stay("North", "A")
    assert (found.origin, list(found.models)) == ("fed", ["livemap", "warning"])
    assert found.absent.keys() == ANALYSES.keys() - found.models.keys()
    assert str(found.stay.stays.watched_until[0]) == "2024-03-01 20:00:00"
    for ward, stay_id in (("South", "A"), ("North", "B")):
        with pytest.raises(AtlasError, match="has no stay"):
            server.wards.stay(ward, stay_id)

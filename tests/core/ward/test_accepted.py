"""What the feed accepts, the ward shows; what cannot be right is rejected with its reason."""

import math
import time
from datetime import UTC, datetime

import pytest

from core.fed_row import Row
from core.sources.budget import TooLargeError
from core.ward import fed
from core.ward.setup import set_limits, set_units
from tests.feeding import START, FedServer, admission, at, encounter, observation, row


def test_a_planned_end_does_not_move_the_present(server):
    server.send(*admission(), row("map", 50, 11.9), row("platelets", 15, -6))
    planned = {"end": at(35)}
    server.send(row("iv_fluid", 2400, 11, **planned), row("norepinephrine", 0.2, 11, **planned))
    bed = server.beds()["A"]
    assert (bed.now, bed.sofa, bed.values["map"]) == (server.now, 8, 50)
    for stay in (server.wards.stay("North", "A").stay, server.wards.final_record("A")):
        assert stay.events.query("variable == 'iv_fluid'").value.sum() == pytest.approx(100)
        assert stay.last_moments().view("int64")[0] == server.now


def test_volumes_without_end_are_refused_or_passed_over(server):
    urine = [row("urine", 100 + n, n / 100, end=at(365 * 24)) for n in range(600)]
    assert set(server.offer(*urine)) == {
        "a volume that runs for over 31 days: check its time and end"
    }
    with pytest.raises(TooLargeError, match="200,000 hours"):
        server.offer(*(one | {"end": at(30 * 24)} for one in urine))
    begun, blank = int(START), Row.fact("A", "urine", None)._replace(clock="utc", value=9.0)
    stored = [blank._replace(time=begun + n, end=begun + 365 * 86400) for n in range(600)]
    server.wards.journal.append(stored, server.now)  # as the last release did
    server.send(*admission(), row("map", 60, 11))
    assert (server.beds()["A"].sofa, len(server.wards.final_record("A").events)) == (1, 1)


@pytest.mark.parametrize("identity", [{}, {"event_id": "x"}])
def test_the_later_correction_wins_and_a_resent_one_does_not_undo_it(server, identity):
    def points(value, status=None):
        server.send(row("platelets", value, 11, status=status, **identity))
        found = server.beds()["A"].organs["coagulation"]
        return None if math.isnan(found) else found

    server.send(*admission())
    assert [points(45), points(120, "corrected"), points(200, "corrected")] == [3, 1, 0]
    assert [points(120, "corrected"), points(45), points(None, "retracted")] == [0, 0, None]
    assert [points(90, "corrected"), points(None, "retracted")] == [2, 2]
    assert server.restarted().beds()["A"].organs["coagulation"] == 2


def test_both_halves_of_a_corrected_pressure_stand(server):
    for value, status in (("120/80", None), ("110/70", "corrected"), ("100/60", "corrected")):
        server.send(row("BP", value, 11, status=status, event_id="x"))
    assert sorted(server.wards.final_record("A").events.value) == [60, 100]


def test_of_two_beds_for_one_moment_the_later_holds(server):
    server.send(*admission(bed="7"), row("bed", "3"))
    assert server.beds()["A"].label == "3"


@pytest.mark.parametrize("again", ["admitted", "ward", "bed"])
def test_a_readmission_is_a_new_episode_in_the_same_ward(server, again):
    server.send(*admission(), row("norepinephrine", 0.5, 1), row("outcome", "discharged", 5))
    value = {"admitted": at(10), "ward": "North", "bed": "2"}[again]
    server.send(row(again, value, 10), row("platelets", 120, 11), row("platelets", 10, 4))
    for beds in (server.beds(), server.restarted().beds()):
        assert (beds["A"].sofa, beds["A"].hour, beds["A"].care.vasopressors) == (1, 2, None)
    assert "readmitted" in server.offer(row("outcome", "died", time=None))[0]


def test_an_admission_follows_an_outcome_that_had_no_time(server):
    server.send(*admission(), row("platelets", 10, 4), row("outcome", "discharged", time=None))
    server.send(row("admitted", at(10), 10), row("platelets", 120, 11))
    assert server.beds()["A"].sofa == 1


@pytest.mark.parametrize("numbered", [False, True])
def test_a_finished_encounter_can_begin_anew(server, numbered):
    def version(number, **more):
        return encounter(**more, meta={"versionId": number} if numbered else {})

    ended = version("1", status="finished", period={"start": at(0), "end": at(5)})
    server.send_fhir(ended, observation("o", 40, 4))
    server.send_fhir(version("2", period={"start": at(10)}), observation("p", 80, 11))
    assert (server.beds()["A"].sofa, server.beds()["A"].hour) == (0, 2)


def test_no_place_brings_the_dead_back(server):
    server.send(*admission(), row("outcome", "died", 5), row("ward", "Mortuary", 6))
    server.send(*admission("B"), row("outcome", "discharged", 5, "B"))
    server.send(row("outcome", "died", 6, "B", ward="North", bed="1"))
    assert server.wards.names() == {}


@pytest.mark.parametrize(
    ("ending", "reason"),
    [
        (row("outcome", "died", 1), "outcome before admission"),
        (row("ended", at(1), 1), "outcome before admission"),
        (row("died_at", "2024-02-28"), "outcome before admission"),
        (row("outcome", "died", time="1925-03-01T12:00Z"), "over 730 days before"),
        (row("map", 40, time="1925-03-01T12:00Z"), "over 730 days before"),
    ],
)
def test_what_is_dated_before_the_stay_is_rejected(server, ending, reason):
    begun = [row("admitted", at(2), 2), row("lactate", 2, 0), *admission(hours=2)]
    for rows in ([*begun, ending], [ending]):
        assert [text[: len(reason)] for text in server.offer(*rows)] == [reason]
        assert list(server.beds()) == ["A"]


def test_a_death_before_admission_hides_nobody_in_fhir_or_when_it_comes_first(server):
    server.send_fhir(encounter())
    death = {"resourceType": "Patient", "id": "p", "deceasedDateTime": at(-72)}
    backwards = encounter(status="finished", period={"start": at(0), "end": at(-5)})
    assert len(server.offer(death, backwards, form="fhir")) == 2
    server.send(row("outcome", "died", -5, "B"))
    server.send(*admission("B", "2"))
    assert list(server.beds()) == ["A", "B"]


@pytest.mark.parametrize(("days", "values"), [(400, [60, 80]), (729, [60, 80]), (800, [80])])
def test_a_long_stay_keeps_its_place_and_its_rows_up_to_the_limit(server, days, values):
    server.send(*admission(), row("map", 60, 1))
    server.hours = days * 24
    server.send(row("map", 80, server.hours))
    assert server.beds()["A"].label == "1"
    assert server.wards.final_record("A").events.value.tolist() == values


def test_long_stays_are_scored_a_few_at_a_time(server, monkeypatch):
    sizes, read_beds = [], fed.read_beds
    monkeypatch.setattr(
        fed, "read_beds", lambda c, *more: sizes.append(len(c)) or read_beds(c, *more)
    )
    server.send(*(row("map", 60, hours, stay) for stay in "ABCDE" for hours in (-700 * 24, 11)))
    assert (len(server.beds("Unassigned")), set(sizes)) == (5, {2, 3})


def test_instants_in_the_repeated_hour_are_accepted(monkeypatch):
    second_pass = datetime(2024, 10, 27, 1, 20, tzinfo=UTC).timestamp()
    with monkeypatch.context() as changed:
        changed.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        server = FedServer(hours=(second_pass - START) / 3600)
        rejected = server.offer(*(row("map", 60, server.hours + ahead) for ahead in (0, 0.5)))
    time.tzset()
    assert [reason[:18] for reason in rejected] == ["time in the future"]


def test_declared_units_are_the_wards_own_and_a_sender_may_state_its_own(server):
    def creatinine(stay):
        return server.wards.final_record(stay).events.value.round(1).tolist()

    set_units(server.workspace.saved, "north", {"Creat": "umol/L"})
    server.send(*admission("B", ward="South"))
    rows = [*admission("A"), row("creatinine", 177, 1, "A"), row("creatinine", 177, 1, "B")]
    assert len(server.offer(*rows, row("creatinine", 1.5, 2, "B"))) == 1
    assert server.offer(row("creatinine", 265, 3), ward="NORTH") == []
    assert server.offer(row("creatinine", 4, 4), units={"creatinine": "mg/dL"}) == []
    assert (creatinine("A"), creatinine("B")) == ([2, 3, 4], [1.5])


def test_critical_values_need_no_model_and_follow_the_wards_limits(server):
    def critical(ward):
        return [(one.variable, one.value) for one in server.beds(ward)[ward].critical]

    for ward in ("North", "South"):
        server.send(*admission(ward, ward=ward), row("map", 62, 11, ward))
        server.send(row("potassium", 7.5, 11, ward))
    set_limits(server.workspace.saved, "North", {"map": (65, None)})
    assert critical("North") == [("map", 62), ("potassium", 7.5)]
    assert critical("South") == [("potassium", 7.5)]


def test_a_few_rows_that_span_centuries_in_all_are_refused(server):
    rows = [row("map", 60, hours, f"S{n}") for n in range(500) for hours in (-720 * 24, 0)]
    with pytest.raises(TooLargeError, match="stays of one request or file may run for 500,000"):
        server.offer(*rows)

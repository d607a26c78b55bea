"""Old is never shown as live."""

import pytest

from components.notices import notice, stay_notice
from core.errors import AtlasError
from core.ward.setup import set_patience
from tests.feeding import admission, row


def words(server, ward="North"):
    server.wards.refresh()
    return notice(server.wards.status(ward))[1]


@pytest.mark.parametrize("scoped", [False, True])
def test_one_wards_rows_and_heartbeats_do_not_speak_for_another(server, scoped):
    for ward in ("North", "South"):
        server.offer(*admission(ward, ward=ward), sender=ward, ward=ward if scoped else None)
    for rows in ([row("map", 80, 12, "North")], []):
        server.hours += 0.5
        server.offer(*rows, sender="North", ward="North" if scoped else None)
    for one in (server, server.restarted()):
        assert (words(one), words(one, "South")) == (
            "",
            "Feed silent: nothing has arrived for 1 h.",
        )
    assert "Feed silent" in stay_notice(server.wards.stay("South", "South"))


def test_a_feed_whose_rows_are_all_rejected_is_not_alive(server):
    server.send(*admission())
    for _ in range(2):
        server.hours += 1 / 6
        assert server.offer(row("mood", 3, server.hours, bed="1")) and not server.offer()
    assert words(server).startswith("Feed rejected: none of its rows can be used.")
    server.send(row("map", 80, 12))
    assert words(server) == ""
    server.hours += 1
    with pytest.raises(AtlasError):
        server.wards.intake.accept(b"[", "json", "engine")
    assert words(server).startswith("Feed rejected")


def test_each_value_grows_old_by_its_own_age(server):
    server.send(*admission(), row("map", 50, 8.5), row("platelets", 90, 2), row("sodium", 140, 12))
    bed = server.beds()["A"]
    assert (bed.old, bed.overdue("map"), bed.overdue("coagulation")) == (False, 3.5 * 3600, None)
    assert stay_notice(server.wards.stay("North", "A")).endswith("measured 3.5 h ago.")
    server.send(row("heart_rate", 80, 12))
    bed = server.beds()["A"]
    assert (bed.overdue("heart_rate"), bed.overdue("cardiovascular")) == (None, 3.5 * 3600)


def test_a_clock_set_back_hides_no_silence(server):
    server.send(*admission(), row("map", 80, 9), row("map", 50, 12))
    server.clock_error = -2
    assert "clock has gone back" in words(server) and "gone back" in words(server.restarted(-2))
    bed = server.beds()["A"]
    assert (bed.dated_ahead, bed.values["map"], bed.now) == (True, 80, server.now)
    server.hours += 2.1
    assert words(server) == "Feed silent: nothing has arrived for 2.1 h."
    assert server.beds()["A"].values["map"] == 50


def test_a_clock_briefly_ahead_empties_nothing(server):
    server.send(*admission(), row("map", 60, 12))
    server.clock_error = 30 * 24
    assert server.beds() == {}
    server.clock_error = 0
    assert (server.beds()["A"].age_seconds, words(server)) == (0, "")


def test_spellings_of_a_ward_are_one_and_an_empty_ward_can_be_removed(server):
    for ward in ("NORTH", "Nrth"):
        set_patience(server.workspace.saved, ward, 5, 60)
    server.send(*admission("A"), *admission("B", ward="north"))
    server.offer(row("map", 60, 11, "C"), ward="north")
    assert list(server.wards.names()) == ["North", "Nrth"]
    assert [bed.old_minutes for bed in server.beds("north").values()] == [60] * 3
    with pytest.raises(AtlasError, match="has patients"):
        server.wards.remove("north")
    server.wards.remove("nrth")
    assert list(server.wards.names()) == ["North"]

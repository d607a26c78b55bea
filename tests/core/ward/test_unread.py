from components.notices import stay_notice
from core.ward.setup import set_units
from tests.feeding import admission, encounter, observation, row


def test_a_rejected_result_shows_until_another_comes_or_a_day_has_passed(server):
    server.send(*admission(), row("map", 80, 12), row("bilirubin", 1, 1, unit="mg/dL"))
    doubtful = [row("bilirubin", 12, 12, unit="furlongs"), row("potassium", 75, 12)]
    assert len(server.offer(*doubtful, row("map", 900, 12), row("potassium", 75, 12, "B"))) == 4
    assert server.restarted().beds()["A"].unread == server.beds()["A"].unread
    assert {*server.beds()["A"].unread} == {"bilirubin", "potassium"}
    assert (list(server.wards.names()), len(server.wards.final_record("A").events)) == (
        ["North"],
        2,
    )
    server.send(row("potassium", 7.5, 12))
    assert "result for Bilirubin." in stay_notice(server.wards.stay("North", "A"))
    server.hours += 25
    assert server.beds()["A"].unread == ()


def test_only_the_wards_own_senders_leave_such_a_note(server):
    server.send_fhir(encounter())
    set_units(server.workspace.saved, "North", {"creatinine": "umol/L"})
    server.offer(row("potassium", 75, 12), ward="South")
    server.offer(row("sodium", 14, 11), row("sodium", 140, 12))
    assert server.beds()["A"].unread == ()
    server.offer(observation("o", 75, 12, "2823-3", "mmol/L", encounter=None), form="fhir")
    assert server.beds()["A"].unread == ("potassium",)


def test_an_older_result_does_not_make_good_a_rejected_one(server):
    server.offer(*admission(), row("potassium", 70, 11))
    server.send(row("potassium", 4, 5))
    assert server.beds()["A"].unread == ("potassium",)
    server.send(row("potassium", 7, 11))
    server.offer(row("potassium", 40, 3))
    assert server.beds()["A"].unread == ()

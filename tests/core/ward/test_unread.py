import json

import pytest

from components.notices import stay_notice
from components.ward import reasons, screen
from core.ward.setup import set_units
from core.ward.unknowns import apply
from tests.feeding import admission, at, encounter, observation, row
from tests.messaging import result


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


def after_unknown(server, form, flag):
    """The bed, once a potassium has come under a code that is not known."""
    if form == "hl7":
        sent = result(7.5, code="K9^Kal.^L", unit=f"mmol/L||{flag}", id=flag)
        server.wards.messages.queue(sent.replace(b"|||||F", b"|||F"))
    elif form == "rows":
        server.offer(row("Kal.", 7.5, 11, abnormal_flag=flag))
    elif form == "file":
        text = f"stay_id,time,variable,value,abnormal_flag\nA,{at(11)},Kal.,7.5,{flag}\n"
        (path := server.workspace.path / "rows.csv").write_text(text)
        server.wards.intake.store_file(server.wards.intake.read_file(path))
    else:
        one = observation("o", 7.5, 11, "99999-9", "mmol/L")
        one["code"]["text"] = "Kal." if form == "fhir" else "Potassium"
        server.offer(one | {"interpretation": [{"coding": [{"code": flag}]}]}, form="fhir")
    return server.beds()["A"]


@pytest.mark.parametrize("form", ["rows", "file", "fhir", "hl7"])
def test_ignoring_a_code_hides_no_critical_flag(server, form):
    desk = server.wards.intake.desk
    server.send(*admission())
    (name,) = after_unknown(server, form, "HH").flagged
    apply(desk, [{"name": name, "means": "ignore"}])
    server.wards.backlog.step()
    assert server.beds()["A"].flagged == (name,)
    server.hours += 25
    assert [after_unknown(server, form, flag).flagged for flag in ("H", "LL")] == [(), (name,)]
    assert desk.waiting.size() == 0 and server.wards.final_record("A").events.empty


def test_ignoring_a_unit_hides_no_critical_flag_and_rejects_nothing(server):
    apply(server.wards.intake.desk, [{"name": "zorb", "means": "unit=ignore"}])
    flags = {"potassium": "HH", "sodium": "H"}
    server.send(*admission(), *(row(n, 7, 11, unit="zorb", abnormal_flag=flags[n]) for n in flags))
    bed = server.beds()["A"]
    assert (bed.flagged, bed.unread) == (("potassium",), ())


@pytest.mark.parametrize("form", ["rows", "fhir", "fhir, with no specimen", "hl7"])
def test_an_unknown_result_that_is_flagged_critical_shows_until_it_is_mapped(server, form):
    server.send(*admission())
    assert after_unknown(server, form, "H").flagged == ()
    (name,) = (bed := after_unknown(server, form, "HH")).flagged
    assert "Critical result not read" in [one.text for one in reasons.notes(bed)]
    assert f"not shown: {name}." in stay_notice(server.wards.stay("North", "A"))
    apply(server.wards.intake.desk, [{"name": name, "means": "potassium"}])
    server.wards.backlog.step()
    bed = server.beds()["A"]
    assert (bed.flagged, [one.value for one in bed.critical]) == ((), [7.5])


def test_a_flag_shows_for_a_day_and_a_bed_that_is_off_the_map_is_named(server):
    server.offer(*admission(), row("Troponin", 900, 12, abnormal_flag="AA"))
    server.send(*admission("B", "2"), row("map", 40, 12, "B"))
    assert server.beds()["A"].flagged == ("Troponin",)
    assert screen.unplaced(server.wards.board("North"), kiosk=True).endswith(": 1 bed (1).")
    server.hours += 25
    assert server.beds()["A"].flagged == ()


@pytest.mark.parametrize("ward", [None, "North"])
@pytest.mark.parametrize("admitted_first", [False, True])
def test_a_note_outlasts_coming_before_its_stay_is_on_screen(server, ward, admitted_first):
    results = [row("potassium", 75, 12), row("Troponin", 900, 12, abnormal_flag="HH")]
    for rows in (results, admission())[:: -1 if admitted_first else 1]:
        server.wards.intake.accept(json.dumps(rows).encode(), "json", "engine", ward)
    bed = server.beds()["A"]
    assert (bed.unread, bed.flagged) == (("potassium",), ("Troponin",))


def test_a_result_with_no_limit_here_is_critical_by_its_senders_word(server):
    values = {"inr": 9.5, "potassium": 6, "creatinine": 3}
    flags = {"inr": "HH", "potassium": "HH", "creatinine": "H"}
    server.send(*admission(), *(row(n, values[n], 10, abnormal_flag=flags[n]) for n in values))
    server.send(row("inr", 1, 5))
    assert "Lab critical: INR" in [one.text for one in reasons.notes(server.beds()["A"])]
    assert "the latest result for INR." in stay_notice(server.wards.stay("North", "A"))
    server.send(row("inr", 2, 11))
    assert server.beds()["A"].alarming == ()
    server.wards.messages.queue(
        result(9, code="6301-6^INR^LN", unit="||HH").replace(b"|||||F", b"|||F")
    )
    assert server.beds()["A"].alarming == ("inr",)
    count = observation("o", 90, 11, "6690-2", "10*3/uL")
    server.offer(count | {"interpretation": [{"coding": [{"code": "HH"}]}]}, form="fhir")
    assert {*server.beds()["A"].alarming} == {"inr", "wbc"}


def test_a_senders_critical_flag_follows_the_latest_result_that_stands(server):
    def flagged_after(*rows):
        server.send(*rows)
        return {*server.beds()["A"].alarming}

    high, ahead = row("inr", 9.5, 10, abnormal_flag="HH"), 12.01
    assert flagged_after(*admission(), high, row("inr", 1, 11)) == set()
    assert flagged_after(row("inr", 1, 11, status="retracted")) == {"inr"}
    assert flagged_after(row("inr", 1.1, 10, status="corrected"), high) == set()
    level = row("drug_level", 80, 9, drug="vancomycin", abnormal_flag="HH")
    other = row("drug_level", 1, 10, drug="gentamicin")
    flagged_after(level, other, row("platelets", 1500, ahead, abnormal_flag="HH"))
    server.hours += 0.1
    assert flagged_after() == {"drug_level", "platelets"}

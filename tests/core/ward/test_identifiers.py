"""HL7's visits, merges and test patients on a live ward."""

import pytest

from core.ward.desk.choices import choose_wards
from tests.core.sources.hl7.sending import adt, as_stays, merge, obr, obx, oru, pid, said
from tests.core.sources.hl7.test_visits import STORIES, outline
from tests.core.ward.test_chosen_wards import screens, stored
from tests.core.ward.test_persons import shown
from tests.feeding import admission

pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture
def server(server):
    server.hours = 8
    return server


def send(server, *messages):
    for one in messages:
        server.wards.messages.accept(one, "engine", None, {})
        server.wards.refresh()


def record(server, stay="V1"):
    return server.wards.final_record(stay)


def test_a_feed_tells_the_same_stories_as_a_file(server):
    for turn in range(4):
        sent = {name: story[turn : turn + 1] for name, (story, _) in STORIES.items()}
        send(server, b"".join(as_stays(sent)))
    expected = {name: one for name, (_, one) in STORIES.items()}
    assert {name: outline(record(server, name), name) for name in STORIES} == expected
    in_beds = {stay for stays in screens(server).values() for stay in stays}
    assert in_beds == {name for name, one in expected.items() if one and not one[-1]}


@pytest.mark.parametrize(("retired", "chosen"), [("A", ["North"]), ("B", []), ("B", ["North"])])
def test_a_merge_joins_what_came_before_it_and_after(server, retired, chosen):
    choose_wards(server.workspace.saved, chosen)
    who = {name: pid(name, f5=f"Family{name}") for name in "AB"}
    survivor = "B" if retired == "A" else "A"
    send(server, adt("A01", 8, who=who["A"]), oru(obr(), obx(1), who=who["B"], visit=""))
    send(server, merge(10, retired, survivor))
    screens(server)
    assert said(record(server)) == [("creatinine", 1)]
    later = (oru(obr(order=n), obx(5 + (n == "A")), who=who[n], visit="") for n in "AB")
    send(server, *later)
    assert [value for _, value in said(record(server))] == [1, 5, 6]
    assert (server.beds()["V1"].sofa, shown(server)["V1"].record_number) == (4, survivor)


def test_a_test_message_touches_no_real_stay(server):
    server.send(*admission("V2"))
    send(server, adt("A01", 8))
    tests = [adt("A01", 8, mode="T", visit=visit) for visit in ("V1", "V2", "V3")]
    send(
        server,
        *tests,
        oru(obr(), obx(9), mode="T", visit=""),
        merge(9, "P1", "P9").replace(b"|P|", b"|T|"),
    )
    assert screens(server) == {"North": ["V1", "V2"], "North (test)": ["V1~test", "V2~test", "V3"]}
    assert said(record(server)) == []
    assert shown(server)["V1"].record_number == "P1"


def test_a_patient_elsewhere_leaves_no_identifier_and_may_come_and_go(server):
    choose_wards(server.workspace.saved, ["North"])
    who = pid("M4242^^^GEN^MR")

    def moved(event, hour, place):
        send(server, adt(event, hour, who=who, visit="V4242^^^GEN", place=place))
        return bool(screens(server).get("North"))

    assert not moved("A01", 8, "South")
    assert not any(text in stored(server) for text in ("M4242", "V4242"))
    story = [("A02", "North"), ("A02", "South"), ("A12", "North"), ("A02", "South")]
    story += [("A02", "North"), ("A03", "North"), ("A08", "North"), ("A13", "North")]
    there = [moved(event, 9 + n / 2, place) for n, (event, place) in enumerate(story)]
    assert there == [True, False, True, False, True, False, False, True]


def test_a_laboratorys_copy_of_the_name_gives_way_to_the_registrys(server):
    stale = oru(obr(), obx(1), who=pid(f5="Trauma", f7="19000101"))
    send(server, stale)
    assert shown(server)["V1"].name == "Trauma"
    send(server, adt("A08", 9), stale.replace(b"|O1|", b"|O2|"))
    person, age = shown(server)["V1"], record(server).stays.age[0]
    assert (person.name, person.born, age) == ("Quillfeather, Odile", "1950-03-14", 73)


def test_a_chosen_ward_shows_its_outpatient_with_the_laboratorys_last_word(server):
    choose_wards(server.workspace.saved, ["North"])
    send(server, adt("A04", 7, kind="O", place="Day^^1"), adt("A02", 8, kind="O"))
    send(server, oru(obr(), obx(5)), oru(obr(), obx(1, status="C"), visit="account 7"))
    assert (list(server.beds()), said(record(server))) == (["V1"], [("creatinine", 1)])

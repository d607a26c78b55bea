from components.patient.subject import Subject
from tests.components.patient.sights import look_at, read
from tests.feeding import FedServer, admission, row

LATEST = 10**6


def patient(server):
    server.wards.refresh()
    return Subject.on_ward(server.wards.stay("North", "A"))


def test_each_value_greys_by_its_own_age():
    server = FedServer(hours=4)
    server.send(*admission(), row("map", 70, 0.5), row("lactate", 1.1, 4))
    sight = look_at(patient(server), LATEST)
    cells = {lane.children[0].children: lane.children[1] for lane in sight.parts()["patient-lanes"]}
    assert (cells["MAP"].className, cells["MAP"].title) == ("old", "3.5 h ago")
    assert (cells["Lactate"].className, cells["Lactate"].title) == (None, "now")
    assert sight.notice.startswith("Old vital signs")


def test_a_silent_feed_is_said_and_ages_run_on_to_the_present():
    server = FedServer(hours=1)
    server.send(*admission(), row("map", 50, 1))
    assert read(patient(server), LATEST)["headline"].startswith("Critical: MAP 50 mmHg.")
    server.hours = 11
    page = read(patient(server), LATEST)
    assert page["headline"].startswith("Feed silent: nothing has arrived for 10 h. Old data")
    assert "MAP 50 mmHg (10 h ago)" in page["headline"] and "MAP 50 ↓ 10 h ago" in page["lanes"]

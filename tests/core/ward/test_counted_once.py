"""What is moved, sent twice or entered anew counts once, in a feed and in a file."""

import pytest

from core.sources.reading import read
from tests.core.sources.hl7.sending import adt, as_stays, obr, obx, oru, rxa
from tests.feeding import admission, at, encounter, observation, row

pytestmark = pytest.mark.usefixtures("no_models")

HEART, CULTURE = "8867-4^Heart rate^LN", "600-7^Blood culture^LN"


def given(hour, action="", sent=None, order="D1", what=("^Meropenem", 1, "g"), **visit):
    segments = f"ORC|RE||{order}", rxa(*what, hour, f2=1, f21=action)
    return oru(*segments, type="RAS^O17", sent=sent or hour, **visit)


def pulse(value, sent, status="F"):
    made = oru(obr(), obx(value, HEART, status=status), sent=sent)
    return made.replace(b"ORU^R01|", f"ORU^R01|{sent}".encode())  # its own control id


def creatinine(value, hour, status="F"):
    return oru(obr(hour), obx(value, unit="mg/dL", status=status), sent=15)


def grown(order, **visit):
    return oru(obr(code=CULTURE, order=order), obx("^E. coli", CULTURE, kind="CE"), **visit)


SALINE, PUMP = ("^Sodium chloride 0.9%", 500, "mL"), ("7512^^RXNORM", 5, "ug/min")
STORIES = {
    "moved": ([given(9), given(10, "U", 11)], [10]),
    "moved first": ([given(10, "U", 11), given(9)], [10]),
    "one of two moved": ([given(9), given(17), given(16, "U", 18)], [9, 16]),
    "moved twice": ([given(9), given(10, "U", 11), given(11, "U", 12)], [11]),
    "moved back": ([given(9), given(10, "U", 11), given(9, "U", 12)], [9]),
    "moved and deleted": ([given(9), given(10, "U", 11), given(10, "D", 12)], []),
    "corrected before the next": ([given(9, "U", 10), given(15)], [9, 15]),
    "only ever corrected": ([given(9, "U"), given(15, "U")], [9, 15]),
    "another order corrected": ([given(9), given(10, "U", order="D2")], [9, 10]),
    "another time deleted": ([given(9), given(10, "D")], [9]),
    "a bag moved": ([given(9, what=SALINE), given(10, "U", what=SALINE)], [10]),
    "a rate moved": ([given(9, what=PUMP), given(10, "U", what=PUMP)], [10]),
    "a sample moved": ([creatinine(1, 9), creatinine(2, 13), creatinine(2, 14, "C")], [9, 14]),
    "a third sample": ([creatinine(1, 9), creatinine(2, 13), creatinine(3, 14, "C")], [9, 13, 14]),
    "the next dose, first sent as a correction": ([given(9), given(13, "U")], [9, 13]),
    "a preliminary sample": (
        [creatinine(2, 9), creatinine(1, 12), creatinine(3, 14, "P"), creatinine(1, 14, "C")],
        [9, 12, 14],
    ),
    "a sample between": (
        [creatinine(1, 11), creatinine(2, 12), creatinine(1, 13, "C")],
        [11, 12, 13],
    ),
    "two orders": ([given(9), given(9, order="D2"), given(9, order="D3", visit="")], [9]),
    "two orders of a culture": ([grown("O1"), grown("O2"), grown("O3", visit="")], [9, 9]),
    "two bags at once": ([given(9, what=SALINE), given(9, order="D2", what=SALINE)], [9, 9]),
    "entered anew": ([pulse(80, 10), pulse(80, 11, "D"), pulse(80, 12)], [9]),
    "edited": ([pulse(180, 10), pulse("", 11, "D"), pulse(80, 11)], [9]),
    "resent": ([pulse(80, 10), pulse(80, 11, "D"), pulse(80, 10)], []),
    "deleted again": ([pulse(80, 10), pulse(80, 11, "D"), pulse(80, 12), pulse(80, 13, "D")], []),
}


@pytest.mark.parametrize("fed", [True, False])
def test_hl7(server, tmp_path, fed):
    messages = as_stays({name: [adt("A01", 8), *sent] for name, (sent, _) in STORIES.items()})
    if fed:
        server.hours = 48
        for part in (messages[:-2], messages[-2:]):
            server.wards.messages.accept(b"".join(part), "engine", None, {})
        stay = server.wards.final_record
    else:
        (tmp_path / "log.hl7").write_bytes(b"".join(messages))
        cohort = read(tmp_path / "log.hl7")

        def stay(name):
            return cohort.select([name])

    hours = {name: stay(name).events.time.dt.hour.tolist() for name in STORIES}
    assert hours == {name: expected for name, (_, expected) in STORIES.items()}


def test_a_dose_or_culture_under_two_ids_is_one_in_any_form(server):
    twice = (row("antibiotic", "meropenem", 1), row("blood_culture", "negative", 1))
    server.send(
        *admission("B"), *(one | {"event_id": id, "stay_id": "B"} for one in twice for id in "12")
    )
    assert len(server.wards.final_record("B").events) == 2
    cultures = [observation(id, 0, 1, "600-7", valueQuantity=None) for id in "ab"]
    server.send_fhir(encounter(), *cultures)
    assert server.wards.final_record("A").events.text.tolist() == ["pending"]


@pytest.mark.parametrize("form", ["rows", "rows with an id", "fhir"])
@pytest.mark.parametrize(("known", "stand"), [(4, [80]), (2, [])])
def test_a_value_that_is_known_after_its_deletion_stands(server, form, known, stand):
    for hour, gone in ((2, False), (3, True), (known, False)):
        if form == "fhir":
            status = "entered-in-error" if gone else "final"
            server.send_fhir(encounter(), observation("o", 80, 1, issued=at(hour), status=status))
        else:
            said = {"status": "retracted" * gone, "event_id": "7" * (form != "rows")}
            server.send(*admission(), row("map", 80, 1, known_at=at(hour), **said))
    assert server.wards.final_record("A").events.value.tolist() == stand

"""The feed's mapping, and the rows that wait for it."""

import pytest

from core.ward import backlog
from core.ward.archive import keep_ended_stays
from core.ward.desk import traffic
from core.ward.desk.choices import feed_mapping
from core.ward.unknowns import apply, outcomes, unknowns
from tests.feeding import FedServer, admission, at, encounter, observation, row

pytestmark = pytest.mark.usefixtures("no_models")

KREA = {"name": "Krea", "means": "creatinine", "unit": "umol/L"}


def mapped(server, *changes):
    apply(server.wards.intake.desk, list(changes))
    server.wards.backlog.step()


def waiting(server):
    return {(one.about, one.word): one.waiting for one in unknowns(server.wards.intake.desk)[0]}


def values(server, variable, stay="A"):
    events = server.wards.final_record(stay).events
    return events[events.variable == variable].value.astype(float).round(2).tolist()


def preview(server, *changes):
    found = outcomes(server.wards.intake.desk, server.wards.backlog, list(changes))
    return [(one.sent, one.becomes) for one in found]


def test_a_mapping_applies_to_what_waited_and_to_what_follows_once_on_two_servers(either_database):
    server = FedServer()
    other = server.restarted()
    server.send(*admission())
    for _ in range(2):
        assert server.offer(row("Krea", 177, 1, known_at=at(2))) == ["unknown variable: Krea"]
    assert waiting(server) == {("variable", "Krea"): 1}
    assert preview(server, KREA) == [("Krea: 177", "Creatinine: 2.002 mg/dL")]
    assert values(server, "creatinine") == []
    mapped(server, KREA)
    other.wards.backlog.step()
    other.send(row("Krea", 265, 3))
    assert (values(server, "creatinine"), waiting(server)) == ([2.0, 3.0], {})
    assert server.wards.final_record("A").events.known_at[0].hour == 10


def test_of_two_servers_that_read_the_same_waiting_rows_one_stores_them(server, monkeypatch):
    server.offer(*admission(), row("Pipi", 50, 1))
    other, desk = server.restarted(), server.wards.intake.desk
    rows = desk.waiting.newest(("variable", "Pipi"), 1)
    monkeypatch.setattr(other.wards.intake.desk.waiting, "untried", lambda _: [rows[0][:4]])
    monkeypatch.setattr(other.wards.intake.desk.waiting, "among", lambda _: rows)
    mapped(server, {"name": "Pipi", "means": "urine"})
    mapped(other, {"name": "Pipi", "means": "urine", "unit": "mL", "factor": "2"})
    assert values(server, "urine") == [50]


def test_a_wrong_mapping_loses_nothing_and_a_removed_one_leaves_what_was_read(server):
    server.offer(*admission(), row("Krea", 177, 1))
    wrong = KREA | {"unit": "mg/dL"}
    assert preview(server, wrong) == [("Krea: 177", "rejected: implausible value")]
    mapped(server, wrong)
    assert waiting(server) == {("variable", "Krea"): 1}
    mapped(server, KREA)
    assert preview(server, {"name": "Krea", "means": "sodium"}) == [
        ("Krea: 177", "Sodium: 177 mmol/L")
    ]
    mapped(server, {"name": "Krea", "means": ""})
    server.offer(row("Krea", 265, 3))
    assert (values(server, "creatinine"), waiting(server)) == ([2.0], {("variable", "Krea"): 1})
    assert feed_mapping(server.workspace.saved).examples == []


def test_a_code_and_then_its_unit_and_a_word_and_what_is_ignored(server):
    sent = [row("Krea", 177, 1, unit="mikro"), row("ventilation", "Zorb", 1), row("Notiz", "x")]
    server.offer(*admission(), *sent, row("lactate", 2, 1, unit="furlongs"))
    mapped(server, {"name": "Krea", "means": "creatinine"}, {"name": "Notiz", "means": "ignore"})
    assert set(waiting(server)) == {
        ("unit", "mikro"),
        ("ventilation", "Zorb"),
        ("unit", "furlongs"),
    }
    words = {"mikro": "unit=umol/L", "Zorb": "ventilation=invasive", "furlongs": "unit=ignore"}
    mapped(server, *({"name": name, "means": means} for name, means in words.items()))
    server.send(*sent, row("lactate", 2, 2, unit="furlongs"))
    assert (values(server, "creatinine"), values(server, "lactate")) == ([2.0], [])
    assert "invasive" in set(server.wards.final_record("A").events.text) and not waiting(server)


def test_a_wide_table_waits_with_its_senders_units(server):
    body = f"stay_id,time,ward,Krea,RR_Druck\nA,{at(1)},North,177,120/80\n".encode()
    server.wards.intake.accept(body, "csv", "engine", units={"creatinine": "umol/L"})
    mapped(server, KREA | {"unit": ""}, {"name": "RR_Druck", "means": "blood_pressure"})
    assert [values(server, name) for name in ("creatinine", "sbp", "dbp")] == [[2.0], [120], [80]]


def test_a_waiting_row_keeps_its_senders_ward(server):
    server.send(*admission(), *admission("B", ward="South"))
    server.offer(row("Krea", 177, 1), row("Krea", 177, 1, "B"), ward="South")
    mapped(server, KREA)
    assert (values(server, "creatinine"), values(server, "creatinine", "B")) == ([], [2.0])


def test_a_version_that_waited_does_not_overrule_the_one_that_mended_it(server):
    server.send_fhir(encounter())
    server.offer(observation("m", 50, 1, unit="Torrs"), form="fhir")
    server.offer(observation("n", 60, 2, unit="Torrs"), form="fhir")
    server.send_fhir(observation("m", 80, 1))
    mapped(server, {"name": "Torrs", "means": "unit=mmHg"})
    assert values(server, "map") == [80, 60]
    server.send_fhir(observation("n", 65, 2, status="corrected"))
    assert values(server, "map") == [80, 65]


def test_waiting_rows_go_with_their_stay_their_time_and_their_number(either_database, monkeypatch):
    server = FedServer()
    monkeypatch.setattr(backlog, "MOST_OF_ONE", 2)
    server.offer(*admission(), row("Gone", 1, 1), row("outcome", "discharged", 2))
    server.offer(
        *admission("B"), row("Rare", 1, 1, "B"), *(row("Often", n, 1, "B") for n in range(5))
    )
    keep_ended_stays(server.workspace, "kept", remove=True, now=server.now)
    server.wards.backlog.step()
    assert waiting(server) == {("variable", "Often"): 2, ("variable", "Rare"): 1}
    server.hours += 24 * backlog.WAITING_DAYS + 1
    server.wards.backlog.step()
    assert not waiting(server)


def test_no_name_id_or_free_text_is_listed_or_previewed(server):
    server.offer(
        *admission("90210"),
        row("patient_name", "Quuxley, Zeb", 0, "90210"),
        *(row("Note", text, 1, "90210") for text in ("Rang Mrs Plugh", "90210", "1961-02-03")),
        *(row(name, "Quuxley", 1, "90210") for name in ("ventilation", "Quuxley")),
        row("lactate", "Plugh", 1, "90210"),
        row("lactate", 2, 1, "90210", unit="Quuxley"),
    )
    listed, withheld = unknowns(server.wards.intake.desk)
    meanings = ("diagnosis", "heart_rate", "blood_culture", "born", "antibiotic", "patient_name")
    shown = str([listed, *(preview(server, {"name": "Note", "means": one}) for one in meanings)])
    assert not any(text in shown for text in ("Quuxley", "Plugh", "90210", "1961"))
    assert ([one.word for one in listed], withheld) == (["Note"], 4)


def test_senders_are_counted_and_a_kind_of_row_that_stops_is_overdue(server):
    desk = server.wards.intake.desk
    server.offer(*admission(), row("blood_culture", "pending"), row("map", 9000, 1))
    server.hours += 80
    server.offer(observation("m", 70, 80), form="fhir")
    desk.tallies.write()
    (sender,) = traffic.senders(desk)
    assert sender == ("engine", server.now, 1 / 9, {"FHIR": 1, "JSON": 1}, 1)
    assert [one.label for one in desk.tallies.of("rejections")] == ["implausible value"]
    kinds = {one.kind: one.overdue for one in traffic.kinds(desk) if one.last}
    assert kinds == {"Admissions and moves": True, "Vital signs": False, "Cultures": True}


def test_an_acvpu_counts_as_consciousness_and_not_as_a_support(server):
    server.send(row("acvpu", "alert"))
    server.wards.intake.desk.tallies.write()
    came = [one.kind for one in traffic.kinds(server.wards.intake.desk) if one.rows]
    assert came == ["Consciousness"]


def test_a_result_that_a_wrong_mapping_rejects_marks_its_tile(server):
    server.offer(*admission(), row("Kzz", 7.4, 11, unit="mmol/L"))
    mapped(server, {"name": "Kzz", "means": "sodium"})
    assert server.beds()["A"].unread == ("sodium",)


def test_made_up_senders_cannot_grow_the_counts_without_end(either_database, server):
    tallies = server.wards.intake.desk.tallies
    for number in range(5):
        tallies.add("messages", f"sender {number}", "ORU", number)
    tallies.add("lost", "", "elsewhere", 0)
    tallies.write()
    tallies.trim(2)
    assert [one.last for one in (*tallies.of("messages"), *tallies.of("lost"))] == [3, 4, 0]

from dataclasses import replace

from components.patient.subject import Subject
from core.bedside.record import Present
from core.scores.bundle import MEASURES, bundle_measures
from core.scores.bundle_reasons import reason
from tests.charts import at, chart
from tests.components.patient.sights import look_at, text

RECORDED = frozenset({"antibiotic", "blood_culture", "lactate", "iv_fluid"})
ILL = "0 weight 70; 1 gcs 9; 1 heart_rate 125; 1.5 resp_rate 30; 1.5 map 55; 1 lactate 3"
TREATED = f"{ILL}; 1.5 blood_culture pending; 3.25 antibiotic cefepime; 3 iv_fluid 500"


def subject(notes, **facts):
    return Subject(chart(*notes.split(";"), **facts), {}, {}, recorded=RECORDED)


def panel(who, hour, record="final"):
    return text(look_at(who, hour, record).cards()["patient-bundle"])


def test_a_measure_is_due_and_then_missed_or_done_by_what_was_known():
    stay = subject(TREATED, ended=at(40))
    assert panel(stay, 1, "known") == ""
    early, late = panel(stay, 2, "known"), panel(stay, 5, "known")
    assert "if this is sepsis Time zero 1 Mar 09:30, 30 min ago" in early
    assert "Antibiotic within 1 h Due by 1 Mar 10:30: 30 min left" in early
    assert "heart rate 125 /min (30 min before)" in early and "cefepime" not in early.lower()
    assert "Antibiotic within 1 h Missed Cefepime given 1 h 45 min after time zero." in late
    assert "Antibiotic within 3 h Done" in late and "if this is" not in late
    assert "Missed 500 mL on record in the window; 30 mL/kg is 2,100 mL." in late


def test_the_check_for_untreated_sepsis_opens_a_possible_episode_for_a_day():
    stay = subject(f"{ILL}; 1 temperature 39; 3 temperature 37", ended=at(40))
    assert "report does not count this" in panel(stay, 3)
    assert panel(stay, 33) == ""
    assert panel(subject(ILL, ended=at(40)), 3) == ""


def test_without_cultures_a_first_dose_opens_a_possible_episode():
    stay = subject(f"{ILL}; 2 antibiotic cefepime; 10 antibiotic cefepime", ended=at(40))
    assert panel(stay, 3) == ""
    uncultured = replace(stay, recorded=RECORDED - {"blood_culture"})
    assert "if this is sepsis" in panel(uncultured, 3)
    assert "the episode rests on antibiotics" in panel(uncultured, 10)


def test_time_runs_on_while_a_live_record_is_silent():
    live = subject(f"{ILL}; 1.5 blood_culture pending", watched_until=at(2))
    said = panel(replace(live, origin="fed", present=Present(lag=1)), 2)
    assert "Due by 1 Mar 10:30: past, with no recent data" in said
    assert "Due by 1 Mar 12:30: 1 h 30 min left" in said


def test_a_missed_case_is_on_the_page_at_its_hour_even_if_its_signs_came_late():
    for notes in (TREATED, TREATED.replace("resp_rate 30", "resp_rate 30 known=20")):
        stay = subject(notes, ended=at(40))
        missed = bundle_measures(stay.stay).query("status == 'missed'")
        assert len(missed) == 3
        for row in missed.itertuples():
            assert f"{MEASURES[row.key].label} Missed {reason(row)}" in panel(stay, row.hour)
    assert "with what came later" in panel(stay, 5)
    assert "with what came later" not in panel(stay, 5, "known")

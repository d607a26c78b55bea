"""A table that has only patient ids, beside one that says whose each stay is."""

import pandas as pd
import pytest

from core.sources import shelf
from core.sources.plain import regrouping

STAYS = """stay_id,patient_id,admitted,ended
A,p1,2024-03-01 08:00,2024-03-03 08:00
B,p2,2024-03-01 08:00,2024-03-05 08:00
C,p2,2024-03-04 08:00,2024-03-06 08:00
D,p1,2024-03-20 08:00,2024-03-22 08:00
"""
PERSON = "patient_id,sex,born,outcome\np1,F,1950-01-01,died\n"
CHARTED = "stay_id,patient_id,time,HR\nA,p1,2024-03-01 08:00,80\nA,p1,2024-03-02 08:00,90\n"


def values(cohort, variable="platelets"):
    rows = cohort.events[cohort.events.variable == variable]
    return sorted(zip(rows.stay_id, rows.value, strict=True))


def left_out(report):
    return {reason: entry.count for reason, entry in report.left_out.items()}


@pytest.mark.parametrize("rows_a_batch", [1, 1000])
def test_rows_join_their_patient_s_stay_by_time(read_text, report, monkeypatch, rows_a_batch):
    monkeypatch.setattr(regrouping, "ROWS_A_BATCH", rows_a_batch)
    monkeypatch.setattr(shelf, "_HELD_BYTES", 0)
    labs = """patient_id,time,platelets,status
p1,2024-03-02 08:00,99,
p1,2024-03-02 08:00,10,corrected
p1,2024-03-19 08:00,20,
p1,2024-03-19 07:59,30,
p2,2024-03-04 09:00,40,
p2,2024-03-05 08:00,50,
A,2024-03-02 08:00,60,
,2024-03-02 08:00,70,
"""
    cohort = read_text(labs, stays=STAYS)
    assert sorted(cohort.stays.stay_id) == list("ABCD")
    assert values(cohort) == [("A", 10), ("C", 50), ("D", 20)]
    assert left_out(report) == {
        "no patient id (Platelets)": 1,
        "corrected or retracted": 1,
        "belongs to no stay": 2,
        "could belong to several stays": 1,
    }


def test_a_stay_with_no_stated_times_is_not_stretched(read_text, report):
    labs = """patient_id,time,platelets,blood_culture
p1,2024-02-25 08:00,,negative
p1,2024-03-03 08:00,10,
p1,2024-03-03 08:01,20,
"""
    cohort = read_text(labs, stays=CHARTED)
    assert cohort.stays.admitted.tolist() == [pd.Timestamp("2024-03-01 08:00")]
    assert values(cohort) == [("A", 10)] and len(values(cohort, "blood_culture")) == 1
    assert left_out(report) == {"over a day after the last row of a stay with no end": 1}


@pytest.mark.parametrize(
    ("stays", "owners"),
    [
        ("age\nA,p1,60", "AA"),
        ("admitted,outcome\nA,p1,2024-03-01,died", "AA"),
        ("admitted\nA,p1,2024-03-01\nB,p1,2024-03-08", "AB"),
        ("age\nA,p1,60\nB,p1,61\nC,p2,62", "C"),
    ],
)
def test_a_list_of_stays_takes_all_its_measurements_by_patient(read_text, stays, owners):
    labs = "patient_id,time,platelets\np1,2024-03-02,10\np1,2024-03-09,20\n"
    labs += "p2,2024-03-02,30\n"
    cohort = read_text(labs, stays=f"stay_id,patient_id,{stays}\n")
    assert [stay for stay, _ in values(cohort)] == list(owners)


def test_only_what_lasts_a_life_goes_to_every_stay(read_text, report):
    stays = read_text(CHARTED + "B,p1,2025-03-01 08:00,70\n", stays=PERSON).stays
    assert stays[["sex", "age"]].to_numpy().tolist() == [["female", 74], ["female", 75]]
    assert stays.outcome.isna().all()
    assert left_out(report) == {"could belong to several stays": 1}


def test_a_discharge_ends_only_the_stay_that_it_falls_in(read_text):
    left = "patient_id,time,outcome\np1,2024-03-01 07:00,discharged\n"
    assert read_text(left, stays=CHARTED).stays.ended.isna().all()


def test_instants_join_on_the_stay_s_own_clock(read_text):
    labs = "patient_id,time,platelets\np1,2024-03-03T06:30Z,10\np1,2024-03-03T07:30Z,20\n"
    assert values(read_text(labs, stays=STAYS, timezone="Europe/Oslo")) == [("A", 10)]


def test_a_name_given_for_the_stay_is_taken_out_of_the_patient_s_culture(read_text):
    labs = "patient_id,time,blood_culture\np1,2024-03-02 08:00,E. coli for Nordmann\n"
    stays = "stay_id,patient_id,admitted,surname\nA,p1,2024-03-01,Nordmann\n"
    (text,) = read_text(labs, stays=stays, pseudonym=str).events.text
    assert "coli" in text and "nordmann" not in text.casefold()


def test_with_no_table_of_both_ids_a_patient_is_a_stay(read_text, report):
    cohort = read_text("patient_id,time,HR\np1,2024-03-01,80\n", stays="stay_id,age\np1,60\n")
    assert cohort.stays.age.tolist() == [60]
    assert "read as stay ids" in report.describe()

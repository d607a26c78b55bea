"""A table that has only patient ids, beside one that says whose each stay is."""

import pandas as pd
import pytest

from core.errors import AtlasError
from core.sources import shelf
from core.sources.options import ReadOptions
from core.sources.plain import regrouping
from core.sources.preview import preview

STAYS = """stay_id,patient_id,admitted,ended
A,p1,2024-03-01 08:00,2024-03-03 08:00
B,p2,2024-03-01 08:00,2024-03-05 08:00
C,p2,2024-03-04 08:00,2024-03-06 08:00
D,p1,2024-03-20 08:00,2024-03-22 08:00
"""
PERSON = "patient_id,sex,born,outcome\np1,F,1950-01-01,died\n"
CHARTED = "stay_id,patient_id,time,HR\nA,p1,2024-03-01 08:00,80\nA,p1,2024-03-02 08:00,90\n"
BOTH_IDS = """stay_id,patient_id,MRN,admitted,ended
A,1001,1002,2024-03-01 08:00,2024-03-03 08:00
B,1002,2417,2024-03-01 08:00,2024-03-03 08:00
"""


def by(header, *ids):
    """Platelets of 10, 20 and so on, for each of these patients on 2 March."""
    rows = (f"{one},2024-03-02 08:00,{n}0\n" for n, one in enumerate(ids, 1))
    return f"{header},time,platelets\n{''.join(rows)}"


def hidden(text):
    return text.encode().hex()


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


@pytest.mark.parametrize("header", ["MRN", "Patient MRN", "Medical Record Number"])
def test_a_record_number_is_matched_only_with_record_numbers(read_text, report, header):
    stays = BOTH_IDS.replace("MRN", header)
    cohort = read_text(by(header, 1002, 2417, 1001), stays=stays, pseudonym=hidden)
    assert values(cohort) == [("A", 10), ("B", 20)]
    assert cohort.stays.patient_id.tolist() == ["1001", "1002"]
    assert left_out(report)["belongs to no stay"] == 1 and "1001" not in report.describe()


def test_a_patient_id_is_matched_only_with_patient_ids(read_text, report):
    cohort = read_text(by("patient_id", 1002, 7712345), stays=BOTH_IDS, pseudonym=hidden)
    assert values(cohort) == [("B", 10)]
    assert "7712345" not in report.describe()


def test_a_stay_ties_its_record_number_to_the_id_in_another_table(read_text, tmp_path):
    (tmp_path / "export").mkdir()
    (tmp_path / "export/vitals.csv").write_text(CHARTED)
    stays = "stay_id,MRN,admitted\nA,1002,2024-03-01\nB,p1,2024-03-01\n"
    assert values(read_text(by("MRN", 1002, "p1"), stays=stays)) == [("A", 10), ("B", 20)]


def test_a_record_number_of_two_patients_joins_neither(read_text, report):
    assert not values(read_text(by("MRN", 1002), stays=BOTH_IDS.replace("2417", "1002")))
    assert left_out(report)["record number of several patients (Platelets)"] == 1


def test_a_record_number_finds_its_patient_where_no_table_has_stays(read_text):
    patients = "patient_id,MRN,age\n1001,1002,60\n1002,2417,70\n"
    assert values(read_text(by("MRN", 1002), stays=patients)) == [("1001", 10)]


@pytest.mark.parametrize(
    ("header", "stays"),
    [
        ("Patient ID", "stay_id,MRN\nA,7712345"),
        ("Patient ID", "stay_id,patient_id,MRN\nA,p1,7712345"),
        ("MRN", "stay_id,Patient ID\nA,7712345"),
    ],
)
def test_ids_of_unlike_names_are_one_kind_only_if_the_mapping_says_so(
    read_text, report, tmp_path, header, stays
):
    labs, stays = by(header, 7712345, 9999999), stays.replace("\n", ",age\n") + ",60\n"
    with pytest.raises(AtlasError, match=f"{header!r} of events.csv has values that another"):
        read_text(labs, stays=stays)
    seen = preview(tmp_path / "export", ReadOptions())
    assert "another table" in seen.problem and "7712345" not in repr(seen)
    mapping = "name,means\nPatient ID,record_number\n"
    cohort = read_text(labs, stays=stays, mapping=mapping, pseudonym=hidden)
    assert values(cohort) == [("A", 10)]
    stored = report.describe() + cohort.stays.to_csv()
    assert "7712345" not in stored and "9999999" not in stored


def test_a_patient_s_table_adds_facts_but_overrules_none(read_text, report):
    stays = "stay_id,patient_id,admitted,ward\nA,p1,2024-03-01 08:00,ICU\n"
    labs = "patient_id,time,platelets,ward,admitted,diagnosis\n"
    labs += "p1,2024-03-02 08:00,10,Theatre,2024-03-01 09:00,Pneumonia\n"
    stay = read_text(labs, stays=stays).stays.iloc[0]
    assert (stay.ward, stay.admitted.hour, stay.diagnosis) == ("ICU", 8, "Pneumonia")
    assert left_out(report) == {"the stay's own tables state it": 2}


@pytest.mark.parametrize(("died", "days"), [("2024-03-03", [3]), ("2024-03-02", [])])
def test_a_date_of_death_does_not_undo_a_discharge(read_text, died, days):
    stays = "stay_id,patient_id,admitted,ended,outcome\nA,p1,2024-03-01,2024-03-03 08:00,alive\n"
    stays = read_text(f"patient_id,time,HR,dod\np1,2024-03-02,80,{died}\n", stays=stays).stays
    assert stays.outcome.tolist() == ["discharged"]
    assert stays.survival_days.dropna().round().tolist() == days


@pytest.mark.parametrize(
    ("event", "revision", "left"),
    [
        ("", "2024-03-02 08:00,platelets,19,corrected", [("A", 19)]),
        ("", "2024-03-02 08:00,platelets,,retracted", []),
        ("r1", "2024-03-02 09:00,platelets,19,corrected", [("A", 19)]),
        ("r1", ",,,retracted", []),
    ],
)
def test_a_revision_by_patient_acts_on_what_was_charted_by_stay(
    read_text, report, event, revision, left
):
    columns = "patient_id,event_id,time,variable,value"
    chart = f"stay_id,{columns}\nA,p1,{event},2024-03-02 08:00,platelets,90\n"
    chart += "A,p1,,2024-03-02 07:00,HR,80\nB,p1,,2024-04-02 08:00,HR,80\n"
    assert values(read_text(f"{columns},status\np1,{event},{revision}\n", stays=chart)) == left
    assert left_out(report) == {"corrected or retracted": 2 - len(left)}


def test_an_end_with_only_a_date_takes_that_day_until_the_next_admission(read_text):
    stays = """stay_id,patient_id,admitted,ended
A,p1,2024-03-01,2024-03-02
B,p2,2024-03-01,2024-03-02
C,p2,2024-03-02 07:00,2024-03-04
"""
    labs = by("patient_id", "p1", "p2") + "p1,2024-03-03 00:00,30\n"
    assert values(read_text(labs, stays=stays)) == [("A", 10), ("C", 20)]


def test_an_infusion_that_runs_at_admission_joins_however_old(read_text):
    pumps = """patient_id,time,end,norepinephrine
p1,2024-02-27 08:00,2024-03-01 09:00,0.3
p1,2024-02-26 08:00,2024-02-27 08:00,0.1
"""
    cohort = read_text(pumps, stays=CHARTED)
    assert values(cohort, "norepinephrine") == [("A", 0.3)]
    assert cohort.stays.admitted.tolist() == [pd.Timestamp("2024-03-01 08:00")]


def test_two_admissions_with_no_stay_id_are_not_merged(read_text):
    stays = "MRN,admitted\n1002,2024-03-01\n1002,2024-03-20\n"
    with pytest.raises(AtlasError, match=r"stays\.csv, row 3: a second admission"):
        read_text(by("MRN", 1002), stays=stays)


def test_hours_count_from_the_admission_of_the_patient_s_only_stay(read_text, report):
    stays = STAYS + "E,p3,2024-03-01 08:00,2024-03-03 08:00\n"
    events = read_text("patient_id,hour,platelets\np3,5,10\np1,5,20\n", stays=stays).events
    assert list(zip(events.stay_id, events.time, strict=True)) == [
        ("E", pd.Timestamp("2024-03-01 13:00"))
    ]
    assert left_out(report) == {"could belong to several stays": 1}


def test_a_missing_zone_names_a_stay_and_shows_in_the_preview(read_text, tmp_path):
    with pytest.raises(AtlasError, match="The patient of stay 'A' has times both"):
        read_text("patient_id,time,platelets\np1,2024-03-02T06:30Z,10\n", stays=STAYS)
    assert "--timezone" in preview(tmp_path / "export", ReadOptions()).problem
    assert not preview(tmp_path / "export", ReadOptions(timezone="Europe/Oslo")).problem


def test_a_table_with_an_unknown_id_is_blamed_and_not_the_list_of_stays(read_text):
    with pytest.raises(AtlasError, match=r"events\.csv has no column with a stay id"):
        read_text(by("Fall", "A"), stays=STAYS)


def test_one_stay_id_for_two_patients_is_refused(read_text):
    with pytest.raises(AtlasError, match=r"row 4.*also another patient's"):
        read_text(CHARTED + "A,p2,2024-03-02 09:00,70\n")

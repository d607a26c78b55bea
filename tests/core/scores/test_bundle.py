"""Invented patients at the edge of each rule. Time zero is at hour 30 unless a case moves it."""

import numpy as np
import pandas as pd
import pytest

from core.records import Cohort
from core.report import ImportReport
from core.scores.anchoring import anchored
from core.scores.bundle import MEASURES, bundle_measures
from core.scores.bundle_reasons import reason
from core.scores.hourly import final
from core.scores.organ_failure import failing_organs, failure_readings
from core.simulation import simulate
from core.sources.cleaning import clean
from tests.charts import START, _row, at, chart, random_cohort

S = 1 / 3600
EVERYTHING = {"antibiotic", "blood_culture", "lactate", "iv_fluid"}
INFECTED = "0 weight 70; 30 gcs 9; 31 other_culture pending; 45 antibiotic cefepime; 60 spo2 97"
SIRS = "30 heart_rate 120; 30 resp_rate 28"
SEPTIC = f"{INFECTED}; {SIRS}; 30 inr 2"
SHOCKED = f"{SEPTIC}; 30 map 55"
UNWEIGHED = SHOCKED.removeprefix("0 weight 70;")

TIME_ZEROS = [
    (f"{SIRS}; 30 inr 1.51", 30),
    (f"{SIRS}; 30 inr 1.5; 30 map 65; 30 sbp 90; 30 lactate 2; 30 platelets 100", None),
    (f"{SIRS}; 30 creatinine 2; 30 bilirubin 2", None),
    (f"{SIRS}; 30 lactate >2", 30),
    ("30 heart_rate 90; 30 resp_rate 28; 30 temperature 38; 30 wbc 12; 30 inr 2", None),
    ("30 resp_rate 28; 30 paco2 25; 30 inr 2", None),
    (f"{SIRS}; 36 sbp 89", 36),
    (f"{SIRS}; {36 + S} sbp 89", None),
    ("24 platelets 99; 27 wbc 3; 30 temperature 35.9", 30),
    (f"{24 - S} platelets 99; 27 wbc 3; 30 temperature 35.9", None),
    (f"{SIRS}; 31 heart_rate 70; {32 + S} bilirubin 2.1", 32 + S),
    ("30 heart_rate 120; 30 resp_rate 28; 31 sbp 95; 31 dbp 40", 31),
    (f"{SIRS}; 2 norepinephrine 0.1", 30),
    (f"{SIRS}; 2 norepinephrine 0.1; 24 norepinephrine 0", 30),
    (f"{SIRS}; 2 norepinephrine 0.1 end={24 - S}", None),
    (f"{SIRS}; 33 ventilation invasive", 33),
    (f"{SIRS}; -1 ventilation invasive; 29 ventilation invasive", None),
    (f"{SIRS}; -5 ventilation invasive; 10 ventilation none; 29 ventilation invasive", None),
    (f"{SIRS}; -5 ventilation invasive; 1 ventilation none; 29 ventilation invasive", 30),
    ("55 heart_rate 120; 55 resp_rate 28; 55 inr 2", 55),
    (f"55 heart_rate 120; 55 resp_rate 28; {55 + S} inr 2", None),
    ("-17 heart_rate 120; -17 resp_rate 28; -17 inr 2", -17),
    (f"-18 heart_rate 120; -18 resp_rate 28; {-17 - S} inr 2", None),
]
CASES = [
    ("antibiotic_1h", f"{SHOCKED}; 31 antibiotic meropenem", "met"),
    ("antibiotic_1h", f"{SHOCKED}; {31 + S} antibiotic meropenem", "missed"),
    ("antibiotic_1h", SEPTIC, "not_eligible"),
    ("antibiotic_1h", f"{SEPTIC}; 24 lactate 4", "missed"),
    ("antibiotic_1h", f"{SEPTIC}; {24 - S} lactate 4; 29 lactate 3.9", "not_eligible"),
    ("antibiotic_1h", f"{SEPTIC}; 29 phenylephrine 1", "missed"),
    ("antibiotic_1h", f"{SEPTIC}; {30 + S} map 55", "not_eligible"),
    ("antibiotic_3h", f"{SEPTIC}; 33 antibiotic meropenem", "met"),
    ("antibiotic_3h", f"{SEPTIC}; {33 + S} antibiotic meropenem", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 6 antibiotic meropenem", "met"),
    ("antibiotic_3h", f"{SEPTIC}; {6 - S} antibiotic meropenem", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 1 antibiotic meropenem end=30", "met"),
    ("antibiotic_3h", f"{SEPTIC}; 1 antibiotic meropenem end={30 - S}", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 1 antibiotic_order meropenem end=20", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 6 antibiotic_order meropenem end=7", "met"),
    ("antibiotic_3h", f"{SEPTIC}; 31 antibiotic erythromycin", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 31 antibiotic bactrim detail=oral", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 31 antibiotic bactrim detail=intravenous", "met"),
    ("antibiotic_3h", f"{SEPTIC}; 31 antibiotic_order meropenem", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 31 antibiotic vancomycin detail=oral", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 31 antibiotic micafungin", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 31 antibiotic micafungin; 29 blood_culture Candida", "met"),
    ("antibiotic_3h", f"{SEPTIC}; 36 comfort_care yes; 31 antibiotic meropenem", "comfort_care"),
    ("antibiotic_3h", f"{SEPTIC}; {36 + S} comfort_care yes", "missed"),
    ("antibiotic_3h", f"{SEPTIC}; 1 comfort_care yes; 20 comfort_care no", "missed"),
    ("cultures_first", f"{SEPTIC}; 45 blood_culture pending", "met"),
    ("cultures_first", f"{SEPTIC}; {45 + S} blood_culture pending", "missed"),
    ("cultures_first", f"{SEPTIC}; 21 blood_culture negative", "met"),
    ("cultures_first", f"{SEPTIC}; {21 - S} blood_culture negative", "missed"),
    ("cultures_first", f"{SEPTIC}; 40 blood_culture pending; 40 blood_culture cancelled", "missed"),
    ("cultures_first", f"{SEPTIC}; 40 blood_culture pending; 32 antibiotic linezolid", "missed"),
    ("cultures_first", f"{SEPTIC}; 40 blood_culture pending; 32 antibiotic erythromycin", "met"),
    ("cultures_first", f"{SEPTIC}; 2 antibiotic cefepime", "not_eligible"),
    ("lactate_3h", f"{SEPTIC}; 24 lactate 1", "met"),
    ("lactate_3h", f"{SEPTIC}; 33 lactate 1", "met"),
    ("lactate_3h", f"{SEPTIC}; {24 - S} lactate 1; {33 + S} lactate 1", "missed"),
    ("lactate_repeated", f"{SEPTIC}; 31 lactate 2", "not_eligible"),
    ("lactate_repeated", f"{SEPTIC}; {33 + S} lactate 3", "not_eligible"),
    ("lactate_repeated", f"{SEPTIC}; 31 lactate 2.1; 36 lactate 3", "met"),
    ("lactate_repeated", f"{SEPTIC}; 31 lactate 2.1; {36 + S} lactate 1", "missed"),
    ("lactate_repeated", f"{SEPTIC}; 31 lactate 2.1; 31 lactate 2.2", "missed"),
    ("lactate_repeated", f"{SEPTIC}; 26 lactate 1; 31 lactate 3", "missed"),
    ("lactate_repeated", f"{SEPTIC}; 25 lactate 2.3; 27 lactate 4.2", "missed"),
    ("lactate_repeated", f"{SEPTIC}; 25 lactate 4.2; 27 lactate 2.3", "met"),
    ("lactate_repeated", f"{SEPTIC}; 25 lactate 2.3; 31 lactate 4.2", "met"),
    ("fluids_3h", f"{SHOCKED}; 24 iv_fluid 1000; 33 iv_fluid 1100", "met"),
    ("fluids_3h", f"{SHOCKED}; 24 iv_fluid 1000; 33 iv_fluid 1099", "missed"),
    ("fluids_3h", f"{SHOCKED}; {24 - S} iv_fluid 1000; 33 iv_fluid 1100", "missed"),
    ("fluids_3h", f"{SHOCKED}; 24 iv_fluid 1000; {33 + S} iv_fluid 1100", "missed"),
    ("fluids_3h", f"{SHOCKED}; 32 iv_fluid 4200 end=34", "met"),
    ("fluids_3h", f"{SHOCKED}; {32 + S} iv_fluid 4200 end={34 + S}", "missed"),
    ("fluids_3h", f"{SHOCKED}; {23 - S} iv_fluid 4200 end={25 - S}", "missed"),
    ("fluids_3h", f"{SHOCKED}; 31 iv_fluid 2100; 40 weight 80", "met"),
    ("fluids_3h", f"{UNWEIGHED}; 31 iv_fluid 2100; 40 weight 80", "missed"),
    ("fluids_3h", f"{SHOCKED}; 31 iv_fluid 2100 end=32 detail=blood_or_nutrition", "missed"),
    ("fluids_3h", f"{SHOCKED}; 31 iv_fluid 100; 39 outside_fluid 2000", "cannot_be_judged"),
    ("fluids_3h", f"{SHOCKED}; 31 iv_fluid 100; 39 outside_fluid 1999", "missed"),
    ("fluids_3h", f"{SHOCKED}; {24 - S} outside_fluid 3000; {39 + S} outside_fluid 3000", "missed"),
    ("fluids_3h", f"{SHOCKED}; 31 iv_fluid 2100; 31 outside_fluid 2000", "met"),
    ("fluids_3h", f"{UNWEIGHED}; 31 iv_fluid 5000", "cannot_be_judged"),
    ("fluids_3h", f"{SEPTIC}; 33 lactate 4", "missed"),
    ("fluids_3h", f"{SEPTIC}; 33 lactate 3.9; {33 + S} map 55; 29 dopamine 5", "not_eligible"),
]


def cohort_of(records):
    """One cohort, so that no stay's verdict may lean on its neighbour's rows."""
    rows = [_row(note, str(n)) for n, notes in enumerate(records) for note in notes.split(";")]
    stays = pd.DataFrame({"stay_id": map(str, range(len(records))), "admitted": START})
    return clean(stays, pd.DataFrame(rows), ImportReport())


def measures(notes, recorded=EVERYTHING, **facts):
    return bundle_measures(chart(*notes.split(";"), **facts), recorded).set_index("key", drop=False)


def test_time_zero_is_when_two_criteria_and_an_organ_have_been_seen_within_six_hours():
    found = bundle_measures(cohort_of([f"{INFECTED}; {notes}" for notes, _ in TIME_ZEROS]))
    first = found.drop_duplicates("stay_id")
    for (notes, hour), zero in zip(TIME_ZEROS, first.time_zero, strict=True):
        assert pd.isna(zero) if hour is None else zero == at(hour), notes
    assert (found.time_zero.isna() == (found.status == "no_time_zero")).all()


def test_each_measure_at_the_edge_of_its_rule():
    found = bundle_measures(cohort_of([notes for _, notes, _ in CASES]))
    assert (found.time_zero == at(30)).all()
    statuses = found.set_index(["stay_id", "key"]).status
    assert [(key, notes, statuses[str(n), key]) for n, (key, notes, _) in enumerate(CASES)] == CASES
    assert not any("nan" in reason(row) or "None" in reason(row) for row in found.itertuples())


def test_chronic_dialysis_makes_creatinine_no_sign():
    notes = f"{INFECTED}; {SIRS}; 30 creatinine 6"
    assert measures(notes).time_zero.notna().all()
    assert measures(notes, chronic_dialysis=1).time_zero.isna().all()


def test_a_bag_counts_by_its_share_before_a_deadline_within_the_hour():
    signs = "30.25 heart_rate 120; 30.25 resp_rate 28; 30.25 map 55"
    row = measures(f"{INFECTED}; {signs}; 24 iv_fluid 600 end=24.5; 33 iv_fluid 900 end=33.75")
    assert row.value["fluids_3h"] == pytest.approx(300 + 300)
    assert reason(row.loc["fluids_3h"]) == "600 mL on record in the window; 30 mL/kg is 2,100 mL."


@pytest.mark.parametrize(
    ("facts", "status", "cause"),
    [
        ({"ended": at(33 - S), "outcome": "died"}, "cannot_be_judged", "died"),
        ({"ended": at(33 - S), "outcome": "discharged"}, "cannot_be_judged", "left"),
        ({"ended": at(33), "outcome": "died"}, "missed", ""),
        ({}, "cannot_be_judged", "record ends"),
        ({"watched_until": at(33 - S)}, "due", ""),
        ({"watched_until": at(33)}, "missed", ""),
    ],
)
def test_nothing_is_missed_before_its_deadline(facts, status, cause):
    notes = f"{SIRS}; 30 gcs 9; 30 inr 2; 30 blood_culture pending; 31 antibiotic cefepime"
    found = measures(notes, **facts)
    assert (found.status["lactate_3h"], found.cause["lactate_3h"]) == (status, cause)
    assert found.status["antibiotic_3h"] == "met"


def test_what_a_hospital_never_records_cannot_be_judged():
    doses = f"{SIRS}; 30 gcs 9; 30 map 55; 31 antibiotic cefepime; 39 antibiotic cefepime"
    bare = chart(*doses.split(";"), stay="B", site="bare")
    full = chart(*f"{SHOCKED}; 1 lactate 1; 1 iv_fluid 9".split(";"), site="full")
    found = bundle_measures(Cohort.of(*_stacked(bare, full))).set_index("stay_id")
    assert found.status["B"].tolist() == ["met"] * 2 + ["cannot_be_judged"] * 4
    assert found.cause["B"].tolist()[2:] == [
        "no blood cultures",
        *["no lactate"] * 2,
        "no IV fluids",
    ]
    assert found.definition.tolist() == ["antibiotics_only"] * 6 + ["sepsis3"] * 6
    assert found.status["A"].tolist()[3:] == ["missed", "not_eligible", "missed"]


def _stacked(*parts):
    return (pd.concat([getattr(p, table) for p in parts]) for table in ("stays", "events"))


def test_a_window_that_opens_before_the_record_says_so():
    late = measures(SHOCKED, admitted=at(29), ended=at(60)).loc["lactate_3h"]
    assert late.status == "missed" and "opens before admission" in reason(late)
    assert not measures(f"{SHOCKED}; 3 lactate 1", admitted=at(29)).partly_unseen["lactate_3h"]
    assert not measures(SHOCKED, admitted=at(24)).partly_unseen["lactate_3h"]
    assert measures(SHOCKED, admitted=at(34)).cause["fluids_3h"] == "before admission"
    dosed_before = measures(SHOCKED, admitted=at(46)).loc["cultures_first"]
    assert dosed_before.status == "missed" and dosed_before.partly_unseen


def test_orders_stand_in_for_doses_and_say_so():
    notes = SEPTIC.replace("45 antibiotic", "32 antibiotic_order")
    row = measures(notes).loc["antibiotic_3h"]
    assert row.status == "met" and row.ordered
    assert reason(row) == "Cefepime ordered 2 h after time zero; no dose is on record for it."


@pytest.mark.parametrize(
    ("order", "status"),
    [
        ("16 antibiotic_order cefepime", "cannot_be_judged"),
        (f"28 antibiotic_order cefepime known={40 - S}", "cannot_be_judged"),
        ("40 antibiotic_order cefepime", "missed"),
        (f"4 antibiotic_order cefepime known={16 - S} end=9; 40 antibiotic_order linezolid", "met"),
    ],
)
def test_an_order_with_only_a_date_cannot_decide_its_own_day(order, status):
    found = measures(SEPTIC.replace("45 antibiotic cefepime", order))
    assert found.status["antibiotic_3h"] == status
    assert "no time of day" in reason(found.loc["antibiotic_3h"])
    assert found.done.isna().all() and found.cause["cultures_first"] == "no time of day"


def test_a_second_episode_needs_fourteen_days():
    def again(hour):
        signs = f"{hour} heart_rate 120; {hour} resp_rate 28; {hour} platelets 15"
        care = f"{hour} blood_culture pending; {hour + 1} antibiotic meropenem"
        return measures(f"{SEPTIC}; 330 platelets 300; {signs}; {care}").loc[["antibiotic_3h"]]

    assert again(31 + 336).status.tolist() == ["missed", "met"]
    assert again(31 + 336 - S).episode.tolist() == [1]


def test_an_anchor_moves_only_the_hour():
    stay = chart(*SHOCKED.split(";"))
    whole, moved = bundle_measures(stay), bundle_measures(anchored(stay, "sepsis onset"))
    pd.testing.assert_frame_equal(whole.drop(columns="hour"), moved.drop(columns="hour"))
    assert (whole.hour - moved.hour == 31).all()


def test_a_cohort_without_sepsis_has_no_rows():
    found = measures("1 heart_rate 80")
    assert found.empty and list(found.columns) == list(measures(SEPTIC).columns)
    assert list(measures(SEPTIC).index) == list(MEASURES)


def test_the_signs_are_those_of_the_bedside_checks():
    hourly = final(random_cohort(1, stays=6))
    for name, signs in failure_readings(hourly).items():
        rows = np.flatnonzero(failing_organs(hourly)[name])
        first = np.full(len(hourly.cohort), np.inf)
        np.minimum.at(first, signs.stay, signs.time)
        assert (first[hourly.stay[rows]] <= hourly.now[rows]).all(), name


def test_the_simulators_delays_are_recovered():
    def a_day_late_for_every_other(so_far, hour):
        late = so_far.stays.stay_id.str[-1].astype(int) % 2 == 1
        return [() if hour == 0 and one else ("meropenem",) for one in late]

    made = simulate(120, seed=3, antibiotic_rule=a_day_late_for_every_other)
    truth = made.truth.stays.assign(admitted=made.cohort.stays.admitted)
    found = bundle_measures(made.cohort).merge(truth, on="stay_id")
    given = found.admitted + pd.to_timedelta(found.antibiotic_delay, "h").dt.round("s")
    for key, hours in (("antibiotic_1h", 1), ("antibiotic_3h", 3)):
        rows = (found.key == key) & found.status.isin(["met", "missed"])
        in_time = (given - found.time_zero)[rows] <= pd.Timedelta(hours=hours)
        assert in_time.sum() >= 5 and (~in_time).sum() >= 5
        assert (found.done == given)[rows].all()
        assert ((found.status[rows] == "met") == in_time).all()

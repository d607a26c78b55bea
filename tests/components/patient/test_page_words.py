from dataclasses import replace

import numpy as np
import pytest

from components.graph import band
from components.patient.lanes import record_lanes, track_lane
from components.patient.listing import cohort_sentence
from components.patient.panel import Line, Track
from core.bedside.cultures import cultures
from core.bedside.doubts import spikes
from core.records import Cohort
from core.scores.antibiotics import antibiotic_days
from core.scores.critical import endangered
from core.scores.hourly import as_known, final
from core.scores.summary import stay_summary
from tests.charts import at, chart
from tests.components.patient.sights import INFECTION, read

END = "48 heart_rate 80"
FLUIDS = [f"{hour} {name} 100" for hour in range(1, 49) for name in ("iv_fluid", "urine")]


def test_the_headline_leads_with_critical_values_then_life_support():
    stay = chart("1 potassium 7.5", "4 map 40", "4 ast 900", "2 norepinephrine 8 unit=mcg/min")
    assert read(stay, 4)["headline"].startswith(
        "Critical: MAP 40 mmHg, potassium 7.5 mmol/L (3 h ago). On norepinephrine. SOFA"
    )
    assert "Norepinephrine 8 µg/min" in read(stay, 4)["Support"]


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        (["40 dialysis yes end=44", "44 fluid_removed 2000"], "−2.0 L in 24 h (−2.0 L since"),
        (["40 dialysis yes end=44"], "not reliable: dialysis ran with no removal recorded"),
        (["2 dialysis yes end=6"], "+0.0 L in 24 h (+0.0 L since admission is not reliable"),
        (["40 iv_fluid 20000"], "not reliable: so large a sum"),
    ],
)
def test_a_balance_that_cannot_be_right_says_so(notes, expected):
    assert f"Balance {expected}" in read(chart(*FLUIDS, *notes), 48)["Support"]


def test_a_balance_needs_intake_and_output_on_every_day():
    no_urine = chart("1 iv_fluid 500", "2 fluid_removed 100", END)
    assert "Balance not known" in read(no_urine, 9)["Support"]
    stopped = chart("1 urine 100", *FLUIDS[::2])
    assert "a day has no output recorded" in read(stopped, 48)["Support"]


def test_cultures_are_ordered_by_importance_and_keep_their_own_resistances():
    stay = chart(
        "1 blood_culture Klebsiella",
        "2 other_culture Enterococcus detail=peritoneal_fluid",
        "3 other_culture Klebsiella detail=urine",
        "3 resistant_to meropenem detail=Klebsiella",
        "4 other_culture Yeast detail=sputum",
        "5 blood_culture pending",
        "6 blood_culture negative",
    )
    found = cultures(final(stay))
    assert [one.hour for one in found] == [1, 2, 3, 4, 5, 6]
    assert (found[0].resists, found[2].resists) == ((), ("meropenem",))


def test_a_stain_outranks_no_growth_and_a_negative_screen_is_not_no_growth():
    stained = chart(
        "1 blood_culture Gram-negative known=5", "1 blood_culture negative known=9", END
    )
    assert [one.result for one in cultures(final(stained))] == ["Gram-negative"]
    screened = chart("1 other_culture negative detail=mrsa_screen")
    assert "No growth" not in read(screened, 1)[INFECTION]


def test_a_level_keeps_a_course_running_but_starts_none():
    level = "drug_level 18 text=vancomycin"
    stay = chart("0 antibiotic vancomycin", f"22 {level}", f"150 {level}", "160 heart_rate 80")
    days = antibiotic_days(as_known(stay)).vancomycin
    assert days[[40, 52, 53, 155]].tolist() == [2, 3, 0, 0]


def test_orders_are_named_as_orders():
    stay = chart("1 platelets 40", "2 blood_culture pending", "3 antibiotic_order cefepime end=40")
    page = read(stay, 4)
    assert "ordered 1 h after | Cefepime day 1 ordered; no dose charted" in page[INFECTION]


def test_a_suspicion_from_before_the_stay_does_not_deny_a_rise():
    stay = chart("-100 blood_culture negative", "-99 antibiotic cefepime", "1 platelets 10")
    assert "cannot be judged: there is no SOFA for that time" in read(stay, 1)[INFECTION]


def test_the_last_hour_as_known_tells_nothing_of_a_later_death():
    stay = chart(END, ended=at(48), outcome="discharged", hospital_death=1)
    assert read(stay, 48)["description"].endswith("died in hospital")
    assert read(stay, 48, "known")["description"].endswith("left the ICU after 48 h")


def test_a_stored_height_that_no_adult_has_is_called_doubtful():
    stay = chart("0 height 170", age=52)
    stored = replace(stay, events=stay.events.assign(value=70.0))
    assert "70 cm, doubtful" in read(stored, 0)["results"]


def test_a_lasting_change_is_no_spike():
    values = np.r_[np.full(60, 75.0), 244, 75, np.full(5, 10.0)]
    assert np.flatnonzero(spikes(values, (65, 105))).tolist() == [60]


def test_with_only_icu_outcomes_the_list_counts_icu_deaths_among_everyone():
    outcomes = ["died", "discharged", "discharged"]
    stays = [chart(END, stay=str(n), outcome=word, ended=at(48)) for n, word in enumerate(outcomes)]
    sentence = cohort_sentence(stay_summary(Cohort.joined(stays)))
    assert sentence.endswith(" 1 ended in death in the ICU.")


def test_a_score_from_a_pulse_alone_is_not_a_plain_zero():
    assert "NEWS2 ≥ 0 qSOFA – SIRS ≥ 0" in read(chart(END), 48)["scores"]


def test_a_dose_is_not_rounded_into_a_lower_band():
    scores = read(chart("0 norepinephrine 0.1004"), 0)["scores"]
    assert "Circulation 4 Norepinephrine just over 0.1 µg/kg/min" in scores


def test_a_vasopressor_that_is_no_longer_charted_is_still_named():
    stay = chart("1 norepinephrine 0.3 end=5", END)
    assert read(stay, 9)["Support"].startswith("Recorded within 24 h, but not now: norepinephrine")
    assert read(stay, 40)["Support"].startswith("No support is on record")


def test_an_old_ratio_does_not_deny_a_newer_gas():
    scores = read(chart("1 fio2 0.5", "1 pao2 120", "30 pao2 70", END), 32)["scores"]
    assert "no newer gas has an FiO2 (31 h ago)" in scores


def test_an_infused_antibiotic_runs():
    stay = chart("2 drug_rate 125 text=meropenem", "30 drug_rate 80 text=meropenem", END)
    assert "Meropenem day 2 by infusion" in read(stay, 47, "known")[INFECTION]


def test_a_drug_level_is_read_with_its_age():
    levels = Track("Vancomycin level", lines=(Line("Level", [2, 10], [25, 18.2], measured=True),))
    assert track_lane(levels).read(40) == ("18.2", "30 h ago")


def test_an_unresponsive_patient_without_a_coma_score_is_in_danger():
    stay = chart("1 acvpu U", "4 gcs 14", "6 acvpu P", "8 sedated yes", END)
    assert read(stay, 3)["headline"].startswith("Critical: unresponsive (2 h ago).")
    assert read(stay, 6)["headline"].startswith("Critical: responds only to pain (now).")
    assert np.flatnonzero(endangered(as_known(stay))).tolist() == [1, 2, 3, 6, 7]


def test_an_estimate_is_read_with_its_interval():
    risk = Track("Risk", "%", (Line("Death", [0, 1], [9, 35], [4, 21], [15, 100]),), decimals=0)
    assert track_lane(risk).read(1) == ("35", "21–100")


def test_an_interval_is_not_drawn_across_the_hours_that_have_none():
    gap = float("nan")
    traces = band(range(5), [1, 2, gap, 3, 4], [5, 6, gap, 7, 8])
    assert [trace["x"].tolist() for trace in traces] == [[0, 1], [0, 1], [3, 4], [3, 4]]
    assert [trace["y"].tolist() for trace in traces] == [[1, 2], [5, 6], [3, 4], [7, 8]]


def test_a_tube_is_read_as_one_on_the_chart():
    hourly = final(chart("1 gcs_verbal 5", "2 gcs_verbal T", END))
    lane = record_lanes(hourly, ("gcs_verbal",), False, (0, 48))[-1]
    assert [lane.read(hour)[0] for hour in (1, 3)] == ["5", "tube"]


def test_a_small_rate_keeps_its_digits():
    stay = chart("1 angiotensin 0.00125 end=9", END)
    assert "Angiotensin II 0.00125 µg/kg/min" in read(stay, 4)["Support"]


def test_an_admission_in_utc_says_so():
    assert "admitted 01 Mar 2024 08:00 UTC" in read(chart(END, clock="utc"), 0)["description"]

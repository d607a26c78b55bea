import math

import numpy as np
import pytest

from core.bedside.cultures import Culture
from core.bedside.first_look import Onset, first_look
from core.bedside.record import landmarks, latest, opening_hour, runs, series, window
from core.bedside.scores import Score, organs_at, other_scores
from core.scores.hourly import as_known, final
from tests.charts import at, chart, random_cohort

SEPTIC = (
    "0 weight 80",
    "1 platelets 40",
    "2 lactate 2.5",
    "3 blood_culture pending",
    "3 blood_culture x text=Klebsiella known=30",
    "3 resistant_to ceftriaxone detail=Klebsiella known=30",
    "4.5 antibiotic ceftriaxone end=60",
    "5 norepinephrine 8 unit=mcg/min end=20",
    "6 lactate 4",
    "6 iv_fluid 2000",
    "7 urine 300",
    "40 treatment_limit yes",
    "60 heart_rate 80",
)


def test_the_first_things_of_a_patient_in_shock():
    look = first_look(final(chart(*SEPTIC)), 8)
    assert look.onset == Onset(hour=3, to_culture=0, to_antibiotic=1.5, antibiotic_basis="period")
    assert look.shock
    assert (look.lactate.value, look.lactate.age, look.lactate_before.value) == (4, 2, 2.5)
    assert look.balance.volume == 1700
    assert look.infusions["norepinephrine"].value == pytest.approx(0.1)
    assert [(one.drug, one.day) for one in look.antibiotics] == [("ceftriaxone", 1)]
    platelets = organs_at(final(chart(*SEPTIC)), 8)["coagulation"]
    assert (platelets.score, platelets.value, platelets.hour) == (3, 40, 1)
    assert math.isnan(look.organs["liver"])


def test_a_culture_is_pending_until_its_result_is_known():
    hourly = as_known(chart(*SEPTIC))
    before, after = first_look(hourly, 29), first_look(hourly, 41)
    assert (before.cultures, before.resistant_organism) == (
        [Culture(3, "blood", "pending", True)],
        None,
    )
    assert after.cultures == [Culture(3, "blood", "Klebsiella", True, 30, ("ceftriaxone",))]
    assert after.resistant_organism == "Klebsiella"
    assert (before.states, after.states) == ((), ("treatment_limit",))


def test_an_organ_s_first_test_is_not_a_deterioration():
    stay = chart("1 platelets 120", "26 platelets 90", "26 bilirubin 7", "30 heart_rate 80")
    look = first_look(final(stay), 27)
    assert (look.organs["liver"], look.sofa_change) == (3, 1)


@pytest.mark.parametrize("seed", range(2))
def test_as_known_a_look_is_the_same_without_the_future(seed):
    stay = random_cohort(seed, stays=1)
    for hour in (10, 40):
        whole, cut = (first_look(as_known(s), hour) for s in (stay, stay.known_after(hour)))
        assert repr(whole) == repr(cut)


def test_a_line_breaks_and_a_value_expires_when_its_concept_does():
    hourly = final(chart("1 heart_rate 80", "2 heart_rate 90", "20 heart_rate 70"))
    np.testing.assert_equal(series(hourly, "heart_rate")[1], [80, 90, np.nan, 70])
    assert [latest(hourly, "heart_rate", hour).holds for hour in (8, 9)] == [True, False]
    assert latest(hourly, "heart_rate", 0) is None


def test_a_run_covers_the_hour_before_each_of_its_rows():
    labels = np.array(["a", "a", "", "b"])
    assert runs(np.arange(4), labels) == [(-1, 1, "a"), (2, 3, "b")]


def test_an_ended_stay_opens_at_its_worst_and_an_open_one_at_its_present():
    ended = final(chart(*SEPTIC, ended=at(60)))
    assert landmarks(ended) == {"admission": 0, "onset": 3, "worst": 5, "latest": 60}
    assert (opening_hour(ended), opening_hour(final(chart(*SEPTIC)))) == (5, 60)


def test_a_span_looks_back_from_the_hour_shown():
    hourly = final(chart(*SEPTIC))
    assert window(hourly, 30, 0) == (-1, 64)
    assert [window(hourly, hour, 24) for hour in (10, 30, 60)] == [(-1, 14), (6, 34), (36, 64)]


def test_a_label_that_says_no_is_no_onset():
    hourly = final(chart("1 recorded_sepsis no", "5 recorded_sepsis yes", "6 map 70"))
    assert [first_look(hourly, hour).labelled_onset for hour in (4, 6)] == [None, 5]


@pytest.mark.parametrize("pressures", [(62, 85), (85, 62)])
def test_of_a_cuff_and_a_line_the_page_shows_what_the_tile_does(pressures):
    hourly = final(chart(*(f"1 map {value}" for value in pressures)))
    assert latest(hourly, "map", 1).value == hourly.last("map")[1] == 62


def test_a_result_that_names_two_organisms_shows_what_either_resists():
    grown = "1 other_culture x text=Klebsiella/Enterococcus"
    hourly = final(chart(grown, "1 resistant_to vancomycin detail=Enterococcus"))
    assert [one.resists for one in first_look(hourly, 1).cultures] == [("vancomycin",)]


def test_news2_is_a_lower_bound_until_the_oxygen_is_charted():
    well = ("resp_rate 16", "spo2 98", "sbp 120", "heart_rate 70", "temperature 37", "gcs 15")
    hourly = final(chart(*(f"1 {note}" for note in well), "2 ventilation none"))
    found = [other_scores(hourly, hour)["NEWS2"] for hour in (1, 2)]
    assert found == [Score(0, at_least=True), Score(0, at_least=False)]

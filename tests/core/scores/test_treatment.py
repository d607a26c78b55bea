import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from core.scores.antibiotics import antibiotic_days
from core.scores.blood_cover import resistant_organism
from core.scores.hourly import as_known, final
from core.scores.treatment import drug_rate, fluid_balance, norepinephrine_equivalent
from tests.charts import chart


def test_vasopressors_add_up_as_norepinephrine():
    cohort = chart("0 norepinephrine 0.1", "1 vasopressin 2.4 unit=units/h", "2 phenylephrine 1")
    assert_allclose(norepinephrine_equivalent(final(cohort)), [0.1, 0.2, 0.3])


def test_a_rate_is_unknown_until_the_weight_is():
    cohort = chart("0 norepinephrine 8 unit=mcg/min", "1 weight 80", "2 norepinephrine 0")
    assert_array_equal(drug_rate(as_known(cohort), "norepinephrine"), [np.nan, 0.1, 0])


def test_a_bag_counts_as_it_runs():
    cohort = chart("0 iv_fluid 1000 end=2", "1 urine 100", "2 other_output 50")
    assert_array_equal(fluid_balance(as_known(cohort)), [np.nan, 400, 850])


def test_brand_names_and_doses_48_hours_apart_are_one_course():
    cohort = chart(
        "0 antibiotic Zosyn", "48 antibiotic piperacillin/tazobactam", "150 antibiotic Tazocin"
    )
    days = antibiotic_days(final(cohort))["piperacillin-tazobactam"]
    assert days[[0, 23, 48, 90, 120, 150]].tolist() == [1, 1, 3, 4, 0, 1]


def test_resistance_is_marked_from_the_result_until_a_drug_that_works():
    cohort = chart(
        "0 antibiotic ceftriaxone end=9",
        "0 resistant_to ceftriaxone detail=Klebsiella known=3",
        "0 susceptible_to meropenem detail=Klebsiella known=3",
        "5 antibiotic meropenem",
    )
    marked = resistant_organism(as_known(cohort))
    assert np.flatnonzero(marked == "Klebsiella").tolist() == [3, 4]

import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from core.scores.antibiotics import antibiotic_days
from core.scores.hourly import as_known, final
from core.scores.screening import news2, sirs
from core.scores.sepsis3 import sepsis_flags
from core.scores.sofa import sofa, sofa_inputs
from core.scores.sofa2 import sofa2
from core.scores.table import score_table
from core.scores.treatment import fluid_balance, norepinephrine_equivalent
from tests.charts import at, chart, random_cohort

nan = np.nan


def test_a_row_covers_the_hour_that_ends_at_its_time():
    hourly = final(chart("0.2 map 60", "1 map 70", "1.01 map 80", admitted=at(0.2)))
    assert hourly.rows.time.tolist() == [at(1), at(2)]
    assert hourly.rows.hour.tolist() == [0, 1]
    assert hourly.lowest("map", 1).tolist() == [60, 80]
    assert hourly.count("map", 1).tolist() == [2, 1]


def test_a_source_with_offsets_only_has_no_times():
    assert final(chart("1 map 70", clock="none")).rows.time.isna().all()


def test_a_value_keeps_its_age_and_expires():
    hourly = as_known(chart("0 map 65", "8 heart_rate 80"))
    assert_array_equal(hourly.last("map"), [65] * 7 + [nan] * 2)
    assert hourly.age("map")[-1] == 8


def test_a_late_result_counts_from_its_arrival_and_never_hides_a_newer_one():
    cohort = chart(
        "0 lactate 5 known=2", "1 lactate 2 known=3", "0.5 lactate 9 known=4", "4 map 70"
    )
    assert_array_equal(as_known(cohort).last("lactate"), [nan, nan, 5, 2, 2])
    assert_array_equal(as_known(cohort).highest("lactate", None), [nan, nan, 5, 5, 9])
    assert_array_equal(final(cohort).last("lactate"), [5, 2, 2, 2, 2])


def test_window_statistics():
    hourly = final(chart("0 map 60", "1 map 70", "2 map 90", "5 heart_rate 80"))
    assert_array_equal(hourly.mean("map", 2), [60, 65, 80, 90, nan, nan])
    assert_array_equal(hourly.total("map", 2), [60, 130, 160, 90, nan, nan])
    assert_allclose(hourly.spread("map", None)[:3], [nan, 50**0.5, np.std([60, 70, 90], ddof=1)])


def test_a_state_outlives_a_shorter_period_within_it():
    hourly = final(chart("0 sedated yes end=4", "1 sedated yes end=2", "6 map 70"))
    assert (hourly.state("sedated") == "yes").tolist() == [True] * 5 + [False] * 2


def test_an_infusion_still_runs_in_the_running_hour():
    cohort = chart("0 norepinephrine 0.2 end=9", "9 map 70").known_after(2.5)
    assert norepinephrine_equivalent(as_known(cohort)).tolist() == [0.2] * 4


def everything_known(cohort):
    hourly = as_known(cohort)
    series = (sirs, news2, norepinephrine_equivalent, fluid_balance)
    frames = (sofa, sofa_inputs, sofa2, sepsis_flags)
    days = antibiotic_days(hourly).reindex(columns=["meropenem", "vancomycin"], fill_value=0)
    table = pd.concat([hourly.rows, days, *(frame(hourly) for frame in frames)], axis=1)
    return table.assign(**{f.__name__: f(hourly) for f in series})


@given(st.integers(0, 10_000), st.integers(0, 70), st.sampled_from(["bedside", "mimic-code"]))
def test_any_untidy_record(seed, hour, convention):
    """One test, since making a record takes longer than scoring it."""
    cohort = random_cohort(seed)
    cut = cohort.known_after(hour)
    what_came_later_changes_nothing_before(cohort, cut, hour)
    late_context_is_used_once_it_has_arrived(cut)
    a_stay_scores_the_same_alone_as_among_others(cohort, convention)


def what_came_later_changes_nothing_before(cohort, cut, hour):
    whole = everything_known(cohort)
    pd.testing.assert_frame_equal(
        everything_known(cut),
        whole[whole.hour <= hour].reset_index(drop=True),
        check_exact=True,
        check_dtype=False,
    )


def late_context_is_used_once_it_has_arrived(cut):
    organs = ["sofa_coagulation", "sofa_liver", "sofa_cns", "sofa_renal"]
    last = final(cut).last_rows
    known, hindsight = (sofa(view(cut))[organs].iloc[last] for view in (as_known, final))
    pd.testing.assert_frame_equal(known, hindsight)


def a_stay_scores_the_same_alone_as_among_others(cohort, convention):
    together = score_table(cohort, convention)
    pd.testing.assert_frame_equal(
        score_table(cohort.select(["S1"]), convention),
        together[together.stay_id == "S1"].reset_index(drop=True),
    )

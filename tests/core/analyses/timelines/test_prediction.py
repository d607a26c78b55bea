import numpy as np
import pandas as pd
import pytest

from core.analyses import timelines
from core.analyses.timelines import timeline
from core.analyses.timelines.parameters import ANY_DRUG, therapy_values
from core.features import batches
from core.scores.hourly import as_known

pytestmark = pytest.mark.xdist_group("timelines")

FLICKER_THEN_SHIFT = ["calm"] * 10 + ["shock"] * 2 + ["calm"] * 8 + ["shock"] * 10


def test_only_a_shift_that_lasts_is_marked_and_only_once_it_has(planted, cohort_of, hours_in):
    _, model = planted
    stay = cohort_of(hours_in("A", FLICKER_THEN_SHIFT))
    (shift,) = timeline(model, stay).shifts
    assert (shift.hour, shift.confirmed) == (20, 23)
    moves = {move.name: (move.before, move.after) for move in shift.moves}
    assert (moves["heart_rate"], moves["map"]) == ((70, 130), (90, 52))
    since = timelines.predict(model, stay).shift_since
    assert since[:23].isna().all()
    assert (since[23:] == 20).all()


def test_one_stays_shift_does_not_pass_to_the_next(planted, cohort_of, hours_in):
    stays = cohort_of(hours_in("A", FLICKER_THEN_SHIFT) + hours_in("B", ["fever"] * 9))
    last = timelines.predict(planted[1], stays, last_only=True)
    assert last.shift_since.tolist() == [20, pd.NA]


def test_membership_is_lower_on_a_border(planted, cohort_of, hours_in):
    torn = [("B", 0, "heart_rate", 70), ("B", 0, "map", 52)]
    found = timelines.predict(planted[1], cohort_of(hours_in("A", ["calm"]) + torn))
    assert found.monitoring_membership[0] > 0.9
    assert found.monitoring_membership[1] == pytest.approx(np.e / (2 * np.e + 1), abs=0.001)


def test_unknown_variables_and_drugs_do_no_harm(simulated, cohort_of):
    rows = [("A", 0, "weight", 70), ("A", 1, "antibiotic", "temocillin")]
    found = timelines.predict(simulated[1], cohort_of(rows))
    assert found.monitoring_name.tolist() == ["nothing measured"] * 2
    assert found.therapy_day.tolist() == [0, 1]
    assert (found.therapy_cluster > 0).tolist() == [False, True]


def test_a_drug_given_every_48_hours_is_one_course(cohort_of):
    doses = [("A", hour, "antibiotic", "amikacin") for hour in (0, 48, 96, 144)]
    days = therapy_values(as_known(cohort_of(doses)))
    assert days["amikacin"][[48, 80, 96, 144]].tolist() == [3, 4, 5, 7]
    assert days[ANY_DRUG][144] == 7


def test_days_overall_go_on_across_a_change_of_drug_but_not_a_long_pause(cohort_of):
    doses = [("A", hour, "antibiotic", "ceftriaxone") for hour in (0, 24, 48)]
    doses += [("A", hour, "antibiotic", "meropenem") for hour in (80, 100, 300)]
    days = therapy_values(as_known(cohort_of(doses)))
    assert (days[ANY_DRUG][110], days["meropenem"][110]) == (5, 2)
    assert np.isnan(days[ANY_DRUG][200])
    assert days[ANY_DRUG][300] == 1


def test_a_fit_in_batches_of_stays_gives_the_same_result(simulated, monkeypatch):
    cohort, model = simulated
    whole = timelines.predict(model, cohort)
    monkeypatch.setattr(batches, "HOURS_AT_ONCE", len(whole) // 3)
    pd.testing.assert_frame_equal(timelines.predict(timelines.fit(cohort), cohort), whole)

import numpy as np
import pytest

from core.stats.calibration import (
    Calibration,
    calibration_bins,
    calibration_slope,
    cross_fitted,
    net_benefit,
    observed_over_expected,
    slope_estimate,
)
from core.stats.logistic import sigmoid

ODDS = np.random.default_rng(0).normal(-1, 1.5, 8000)
OUTCOME = (np.random.default_rng(1).random(8000) < sigmoid(ODDS)) * 1.0


@pytest.mark.parametrize("stretch", [0.5, 1, 2])
def test_the_slope_shows_how_much_too_extreme_predictions_are(stretch):
    slope = calibration_slope(OUTCOME, sigmoid(stretch * ODDS))
    assert slope == pytest.approx(1 / stretch, rel=0.06)


def test_a_constant_has_no_slope():
    assert np.isnan(calibration_slope(OUTCOME, np.full(8000, 0.3)))


def test_platt_scaling_recovers_the_true_odds():
    mended = Calibration.fit(3 * ODDS + 5, OUTCOME).log_odds(np.array([2.0, 5.0]))
    assert mended == pytest.approx([-1, 0], abs=0.08)


def test_a_score_that_points_the_wrong_way_gets_the_base_rate():
    line = Calibration.fit(-ODDS, OUTCOME)
    assert sigmoid(line.log_odds(np.array([-9, 9]))) == pytest.approx(OUTCOME.mean(), abs=1e-3)


def test_bins_count_each_patient_once_and_skip_empty_ones():
    outcome, predicted = np.array([0, 0, 1, 1, 1.0]), np.array([0.1, 0.1, 0.1, 0.9, 1.0])
    bins = calibration_bins(outcome, predicted, np.arange(5), [0, 0.3, 0.6, 1])
    assert bins[["start", "events", "n"]].to_numpy().tolist() == [[0, 1, 3], [0.6, 2, 2]]
    assert bins.observed.tolist() == pytest.approx([1 / 3, 1])


def test_the_slope_and_its_interval_match_statsmodels_with_errors_clustered_by_patient():
    import statsmodels.api as sm

    generator = np.random.default_rng(1)
    patients = np.repeat(np.arange(300), 4)
    score = generator.normal(-1, 1, 300)[patients] + generator.normal(0, 0.3, 1200)
    outcome = 1.0 * (generator.random(300)[patients] < sigmoid(0.7 * score))
    theirs = sm.Logit(outcome, sm.add_constant(score)).fit(
        disp=False, cov_type="cluster", cov_kwds={"groups": patients, "use_correction": False}
    )
    ours = slope_estimate(outcome, sigmoid(score), patients)
    expected = (theirs.params[1], *theirs.conf_int()[1], 300)
    assert (ours.value, ours.low, ours.high, ours.n) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("risk", [[0.1, 0.2, 0.7, 0.8], [0.8, 0.7, 0.2, 0.1], [0.3] * 4])
def test_a_risk_that_parts_the_groups_fully_or_never_varies_has_no_slope(risk):
    assert np.isnan(slope_estimate(np.array([0, 0, 1, 1]), np.array(risk), np.arange(4)).value)


def test_observed_over_expected_and_net_benefit_by_hand():
    outcome, risk = np.array([1, 1, 0, 0, 0]), np.array([0.6, 0.1, 0.2, 0.05, 0.05])
    assert observed_over_expected(outcome, risk, np.arange(5)).value == pytest.approx(2)
    one_true_and_one_false_alarm = (1 - 0.2 / 0.8) / 5
    found = net_benefit(outcome, risk, np.arange(5), 0.2)
    assert found.value == pytest.approx(one_true_and_one_false_alarm)


def test_a_cross_fitted_probability_owes_nothing_to_its_own_outcome():
    generator = np.random.default_rng(0)
    score, patients = generator.normal(size=200), np.arange(200)
    outcome = 1.0 * (generator.random(200) < sigmoid(score))
    before = cross_fitted(outcome, score, patients)
    outcome[0] = 1 - outcome[0]
    after = cross_fitted(outcome, score, patients)
    assert after[0] == before[0]
    assert (after != before).any()


def test_a_bin_without_events_is_not_called_certain():
    bins = calibration_bins(np.zeros(20), np.full(20, 0.1), np.arange(20), [0, 1])
    assert bins.high[0] == pytest.approx(0.161, abs=1e-3)

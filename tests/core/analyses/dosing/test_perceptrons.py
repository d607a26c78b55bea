import numpy as np
import pytest
from sklearn.metrics import r2_score

from core.analyses.dosing import bagging, metrics
from core.analyses.dosing.bagging import bag
from core.analyses.dosing.intervals import Intervals

pytestmark = pytest.mark.xdist_group("dosing")


@pytest.fixture(scope="module")
def curved():
    random = np.random.default_rng(0)
    inputs = random.normal(size=(6000, 4))
    targets = np.column_stack([np.abs(inputs[:, 2]) + inputs[:, 0], inputs[:, 3] * inputs[:, 1]])
    return inputs, targets, bag(inputs, targets, np.arange(6000) // 10, seed=0)


def test_the_ensemble_learns_what_no_line_can(curved):
    _, targets, bagged = curved
    assert r2_score(targets, bagged.out_of_bag) > 0.9


def test_the_arrays_compute_what_scikit_learn_does(curved, monkeypatch):
    inputs, targets, perceptrons, train = curved[0][:600], curved[1][:600], [], bagging._perceptron

    def kept(*arguments):
        perceptrons.append(train(*arguments))
        return perceptrons[-1]

    monkeypatch.setattr(bagging, "_perceptron", kept)
    ensemble = bag(inputs, targets, np.arange(600) // 10, seed=0).ensemble
    linear = inputs @ ensemble.direct_weights
    for member, perceptron in enumerate(perceptrons):
        theirs = perceptron.predict(inputs) * targets.std(axis=0) + linear[member]
        # They differ by the linear path's intercept alone.
        assert np.ptp(ensemble.members(inputs)[member] - theirs, axis=0).max() < 1e-5


def test_the_short_cut_equals_the_plain_calculation(curved):
    inputs, _, bagged = curved
    first, second = np.linspace(-3, 3, 100), np.linspace(-1, 2, 100)
    pairs = np.column_stack([np.repeat(first, 100), np.tile(second, 100)])
    plain = bagged.ensemble.members(np.column_stack([np.tile(inputs[7, :2], (10_000, 1)), pairs]))
    some = bagged.ensemble.with_last_two(inputs[:9, :2], np.full(10_000, 7), pairs)
    np.testing.assert_allclose(some, plain, atol=1e-9)


def test_out_of_bag_predictions_cannot_recall_a_patient():
    random = np.random.default_rng(0)
    patients = np.arange(4000) // 100
    inputs, targets = random.normal(size=(40, 60))[patients], random.normal(size=(40, 1))[patients]
    bagged = bag(inputs, targets, patients, seed=0)
    assert r2_score(targets, bagged.ensemble.members(inputs).mean(axis=0)) > 0.5
    assert r2_score(targets, bagged.out_of_bag) < 0.3


def test_intervals_widen_where_errors_do_and_cover_nine_in_ten():
    random = np.random.default_rng(0)
    inputs = random.choice([-1.0, 1.0], (40_000, 1))
    errors = random.normal(size=(40_000, 1)) * (2 + inputs)
    low, high = Intervals.calibrated(inputs[::2], errors[::2]).offsets(inputs[1::2])
    inside = (low <= errors[1::2]) & (errors[1::2] <= high)
    for side in (-1, 1):
        assert inside[inputs[1::2] == side].mean() == pytest.approx(0.9, abs=0.025)


def test_metrics_match_their_definitions():
    observed, patients = np.array([1.0, 2, 3, 4]), np.array([0, 0, 1, 2])
    predicted = observed + 1
    assert metrics.rmse(predicted - observed, patients).value == 1
    assert metrics.concordance(predicted, observed, patients).value == pytest.approx(2.5 / 3.5)
    assert metrics.r_squared(predicted, observed, patients).value == pytest.approx(0.2)
    cut = metrics.error_cut(np.full(4, 3.0), np.full(4, 4.0), patients)
    assert (cut.value, cut.n) == (0.25, 3)

import numpy as np
import pytest
from scipy.optimize import lsq_linear
from scipy.spatial.distance import mahalanobis

from core.analyses.livemap.encoding import TargetEncoding, ordered_target_encoding
from core.analyses.livemap.geometry import Geometry


def fitted(states, patients=None, least_spread=0.3, harmful=0, shrinkage=0.2, usual=np.nan):
    patients = np.arange(len(states)) if patients is None else patients
    each = np.ones(states.shape[1])
    usual = np.outer(np.broadcast_to(usual, 2), each)
    return Geometry.fit(states, patients, least_spread * each, harmful * each, shrinkage, usual)


@pytest.mark.parametrize("width", [5, 70])
def test_length_is_scipys_distance_of_the_nearest_state_that_deviates_as_much(width):
    random = np.random.default_rng(0)
    geometry = fitted(random.normal(size=(400, width)) + random.normal(size=(400, 1)))
    deviations = random.normal(size=(1500, width))
    deviations[:, 1:][random.random((1500, width - 1)) < 0.3] = np.nan
    lengths = geometry.length(deviations)
    for row in range(0, 1500, 37):
        seen = np.isfinite(deviations[row])
        inverse = np.linalg.inv(geometry.correlation[np.ix_(seen, seen)])
        given = deviations[row, seen]
        bounds = np.where(given > 0, given, -np.inf), np.where(given < 0, given, np.inf)
        nearest = lsq_linear(np.linalg.cholesky(inverse).T, 0 * given, bounds, "bvls").x
        expected = mahalanobis(nearest, 0 * given, inverse)
        assert lengths[row] == pytest.approx(expected / np.sqrt(seen.sum()), rel=1e-3)


def test_missing_features_leave_distances_on_one_scale():
    random = np.random.default_rng(1)
    geometry = fitted(random.normal(size=(500, 24)))
    ill = geometry.deviations(2 * random.normal(size=(2000, 24)))
    halved = np.where(random.random(ill.shape) < 0.5, np.nan, ill)
    assert geometry.length(halved).mean() == pytest.approx(geometry.length(ill).mean(), rel=0.03)


def test_a_long_stay_weighs_no_more_than_a_short_one():
    states = np.array([[0.0, 0.0]] * 99 + [[10.0, 2.0]])
    assert fitted(states, np.array([0] * 99 + [1])).centre == pytest.approx([5, 1])


def test_a_feature_constant_in_the_reference_gets_the_least_spread():
    states = np.column_stack([np.full(50, 15.0), np.tile([-4.0, 4.0], 25)])
    assert fitted(states, least_spread=1).spread == pytest.approx([1, 4])


def test_more_features_than_patients_and_many_gaps_still_give_a_positive_matrix():
    random = np.random.default_rng(2)
    states = np.where(random.random((8, 28)) < 0.4, np.nan, random.normal(size=(8, 28)))
    assert np.linalg.eigvalsh(fitted(states, shrinkage=0).correlation).min() > 0.7


def test_only_the_harmful_direction_counts():
    geometry = fitted(np.tile([[-1.0, -1.0], [1.0, 1.0]], (20, 1)), harmful=1)
    assert geometry.deviations(np.array([[-2.0, 0.3]]))[0] == pytest.approx([0, 0.3], abs=0.001)


def test_a_usual_value_is_no_deviation_and_a_far_one_counts_in_full():
    states, values = np.tile([[-1.0], [1.0]], (20, 1)), np.array([[-0.9], [1.9], [2.5], [6.0]])
    found, plain = (fitted(states, usual=u).deviations(values)[:, 0] for u in ((-1, 2), np.nan))
    assert found[:2].tolist() == [0, 0]
    assert 0 < found[2] < plain[2]
    assert found[3] == plain[3]


def test_a_lower_coma_score_is_never_encoded_as_better():
    scores, sofa = np.repeat([[1, 3, 3, 6.0], [1, 9, 9, 1.0]], 10, axis=1)
    encoding = TargetEncoding.of_common_levels(scores, sofa, np.arange(40), falling=True)
    assert (np.diff(encoding(np.arange(1.0, 7))) <= 0).all()


def test_a_level_of_few_patients_is_not_learnt_and_a_rare_coma_still_lies_far_out():
    scores, sofa = np.repeat([[6.0, 2], [1.0, 17]], 30, axis=1)
    patients = np.minimum(np.arange(60), 38)
    encoding = TargetEncoding.of_common_levels(scores, sofa, patients, falling=True)
    assert 2 not in encoding.levels and np.diff(encoding(np.array([6.0, 2]))) == pytest.approx(4)


def test_encoding_is_the_smoothed_mean_and_the_prior_for_a_new_level():
    encoding = TargetEncoding.fit(np.array([0, 0, 1, 1.0]), np.array([2, 4, 8, 10.0]))
    assert encoding(np.array([0, 1, 7, np.nan])) == pytest.approx([4, 8, 6, np.nan], nan_ok=True)


def test_ordered_encoding_never_uses_the_patients_own_days():
    encoded = ordered_target_encoding(np.ones(4), np.array([2, 4, 8, 10.0]), np.array([0, 0, 1, 1]))
    assert encoded == pytest.approx([6, 6, 4, 4])

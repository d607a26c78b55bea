import numpy as np
import pytest
from kmodes.kmodes import KModes as Reference
from sklearn.metrics import adjusted_rand_score

from core.analyses.timelines.elbow import elbow
from core.analyses.timelines.modes import KModes, distances, distinct, packed


def noisy_modes(k, rows, columns, noise, seed=0):
    generator = np.random.default_rng(seed)
    truth = generator.integers(k, size=rows)
    levels = generator.integers(6, size=(k, columns))[truth]
    stray = generator.random(levels.shape) < noise
    return np.where(stray, generator.integers(6, size=levels.shape), levels).astype("uint8"), truth


@pytest.mark.parametrize("columns", [1, 46, 64, 91, 300])
def test_distance_counts_unlike_columns(columns):
    levels, _ = noisy_modes(3, 40, columns, 0.9)
    expected = (levels[:5, None] != levels).sum(axis=2)
    assert (distances(packed(levels), levels[:5]) == expected).all()


def test_distinct_patterns_are_those_of_numpy():
    levels, _ = noisy_modes(5, 500, 70, 0.01)
    patterns, place = distinct(levels)
    assert len(patterns) == len(np.unique(levels, axis=0)) < 500
    assert (patterns[place] == levels).all()


@pytest.mark.parametrize("k", [2, 4, 7, 12])
def test_planted_clusters_and_their_number_are_recovered(k):
    levels, truth = noisy_modes(k, 1500, 46, 0.4, seed=k)
    path = list(KModes(levels).path(25))
    assert elbow(np.array([partition.cost for partition in path])) == k
    assert adjusted_rand_score(truth, path[k - 1].labels) > 0.99


def test_kmodes_gains_little_from_our_modes_and_ends_higher_from_its_own():
    levels, _ = noisy_modes(10, 400, 20, 0.7)
    path = list(KModes(levels).path(8))
    again = Reference(8, init=path[-1].modes, n_init=1).fit(levels)
    assert again.cost_ == pytest.approx(path[-1].cost, rel=0.005)
    assert path[-1].cost == (levels != path[-1].modes[path[-1].labels]).sum()
    theirs = [Reference(k, init="Cao", n_init=1).fit(levels).cost_ for k in (2, 5, 8)]
    assert sum(path[k - 1].cost for k in (2, 5, 8)) <= sum(theirs)


def test_the_cost_falls_with_each_cluster_and_the_path_stops_at_one_a_pattern():
    patterns, _ = distinct(noisy_modes(2, 9, 12, 0.5)[0])
    costs = [partition.cost for partition in KModes(patterns).path(25)]
    assert len(costs) == 9
    assert costs[-1] == 0
    assert (np.diff(costs) < 0).all()


def test_an_empty_cluster_is_given_the_farthest_pattern():
    patterns = np.array([[1, 1, 1], [1, 1, 2], [4, 4, 4]], "uint8")
    found = KModes(patterns).refine(np.array([[1, 1, 1], [1, 1, 1]], "uint8"))
    assert found.labels.tolist() == [0, 0, 1]


@pytest.mark.parametrize(
    ("costs", "expected"),
    [([9], 1), ([9, 0], 2), ([10, 5, 0], 3), (100 - 10 * np.log(np.arange(1, 26)), 7)],
)
def test_the_elbow_of_short_and_of_smooth_curves(costs, expected):
    assert elbow(np.array(costs)) == expected

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from core.stats.boosted_trees import BoostedTrees


def test_the_arrays_score_as_scikit_learn_does_with_gaps_and_short_branches():
    generator = np.random.default_rng(0)
    values = generator.normal(size=(2000, 4)).round(1)
    values[generator.random(values.shape) < 0.2] = np.nan
    case = np.isnan(values[:, 0]) ^ (values[:, 1] + generator.normal(size=2000) > 0)
    booster = HistGradientBoostingClassifier(max_depth=4, max_iter=30, min_samples_leaf=40)
    with threadpool_limits(1):
        expected = booster.fit(values[:400], case[:400]).decision_function(values)
    trees = BoostedTrees.of(booster)
    assert trees(values) == pytest.approx(expected)
    with pytest.raises(ValueError, match="do not match"):
        replace(trees, leaves=trees.leaves[:, 1:])

import numpy as np
import pytest
from sklearn.preprocessing import StandardScaler

from core.features.scaling import Scaler
from core.stats.embedding import fit_pca
from core.stats.splits import each_fold


def test_each_row_is_tested_once_and_never_beside_its_patient():
    patients, told = np.repeat(list("abcdefghijk"), 3), []
    folds = list(each_fold(patients, 0, lambda *step: told.append(step)))
    assert (np.sum([fold.test for fold in folds], axis=0) == 1).all()
    assert not any(set(patients[fold.train]) & set(patients[fold.test]) for fold in folds)
    assert told[-1] == (0.8, "Fold 5 of 5")


def test_three_patients_give_three_folds():
    assert [fold.test.sum() for fold in each_fold(np.array([7, 8, 9]), 0)] == [1, 1, 1]


def test_z_scores_match_scikit_learn_and_are_bounded():
    values = np.c_[np.random.default_rng(0).normal(5, 3, (2000, 2)), np.ones(2000)]
    scaler = Scaler.standard(values, widest=5)
    assert scaler(values) == pytest.approx(StandardScaler().fit_transform(values[:, :2]), abs=0.002)
    assert scaler(np.array([[1e9, np.nan, 0]])) == pytest.approx(np.array([[5, 0]]))


def test_points_on_a_line_have_one_component():
    found = fit_pca(np.outer(np.arange(10.0), [3, -4]))
    assert found.explained == pytest.approx((1, 0))
    assert found.axes[:, 0] == pytest.approx([-0.6, 0.8])
    assert fit_pca(np.ones((5, 1))).place(np.ones((2, 1))).tolist() == [[0, 0], [0, 0]]

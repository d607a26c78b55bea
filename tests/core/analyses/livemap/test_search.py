from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score

from benchmarks.livemap import planted_candidates
from core.analyses import livemap
from core.analyses.livemap import SearchSettings, patient_days, search_features
from core.analyses.livemap.features import feature
from core.analyses.livemap.search.fitness import RIDGE, LinearFitness
from core.analyses.livemap.search.genetic import evolve
from core.analyses.livemap.search.problem import SearchProblem
from core.errors import AtlasError, MissingDataError
from core.stats.splits import each_fold

SMALL = SearchSettings(population=6, generations=2, repeats=1, sizes=(2,))


def test_linear_fitness_matches_scikit_learn():
    candidates, _ = planted_candidates(5, days=400, width=30)
    values, target = candidates.prepared(np.arange(400), True, 0), candidates.sofa
    folds = list(each_fold(candidates.patients, 0))
    splits = [(fold.train, fold.test) for fold in folds]
    subsets = np.array([[0, 3, 29], [4, 5, 6]])
    expected = [
        -cross_val_score(
            Ridge(RIDGE), values[:, s], target, cv=splits, scoring="neg_mean_absolute_error"
        ).mean()
        for s in subsets
    ]
    assert LinearFitness(values, target, folds)(subsets) == pytest.approx(expected, rel=1e-5)


def test_evolution_keeps_the_size_never_loses_its_best_and_finds_the_optimum():
    def fitness(subsets):
        assert all(len(set(subset)) == 4 for subset in subsets)
        return subsets.sum(axis=1).astype(float)

    run = evolve(fitness, 60, 4, 60, 60, np.random.default_rng(0))
    assert run.best.tolist() == [0, 1, 2, 3]
    assert (np.diff(run.best_errors) <= 0).all()


def test_planted_features_are_recovered_from_among_199():
    candidates, planted = planted_candidates(8)
    steps = []
    settings = SearchSettings(generations=40, repeats=6, sizes=(4, 8, 16))
    result = search_features(candidates, settings, lambda share, _: steps.append(share))
    assert set(result.chosen) == planted
    assert result.sweep["size"][result.sweep.chosen].tolist() == [8]
    errors = result.errors["test"]
    assert errors["forest"].value < 0.8 * errors["median"].value
    assert (steps[0], steps[-1]) == (0, 0.98)


def test_no_patient_is_on_two_sides_and_held_out_rows_shape_nothing():
    candidates, _ = planted_candidates(4, days=600, width=20)
    problem = SearchProblem(candidates, SMALL)
    sides = [set(candidates.patients[rows]) for rows in (problem.training, *problem.held.values())]
    assert sum(map(len, sides)) == len(set.union(*sides)) == len(set(candidates.patients))
    assert len(sides[2]) == 10
    assert len(sides[0]) == pytest.approx(4 * len(sides[1]), abs=4)
    held = np.concatenate(list(problem.held.values()))
    values, sofa = candidates.values.copy(), candidates.sofa.copy()
    values[held], sofa[held] = 99, 24
    changed = SearchProblem(replace(candidates, values=values, sofa=sofa), SMALL)
    for estimator, table in problem.values.items():
        np.testing.assert_array_equal(
            changed.values[estimator][problem.training], table[problem.training]
        )


def test_the_grouped_search_sweeps_each_kind_and_its_set_makes_a_map(trial):
    settings = SearchSettings(grouped=True, population=40, generations=15, repeats=3, sizes=(3,))
    candidates = patient_days(trial)
    result = search_features(candidates, replace(settings, treatments=False))
    assert "vasopressor" in candidates.names
    assert not any(feature(name).treatment for name in result.picks.feature)
    assert result.sweep.group.tolist() == ["continuous", "discrete", "pathogen"]
    assert set(result.chosen) == set(
        result.picks.feature[(result.picks.frequency > 0.1) | result.picks.further_run]
    )
    model = livemap.fit(trial, livemap.Settings(result.chosen))
    assert livemap.predict(model, trial, last_only=True).distance.notna().mean() > 0.9


def test_the_forest_finds_what_no_straight_line_can():
    candidates, _ = planted_candidates(1, days=400, width=4)
    curved = replace(candidates, sofa=4 * np.abs(candidates.values[:, 1]))
    settings = replace(SMALL, estimator="forest", population=12, sizes=(1,))
    assert search_features(curved, settings).chosen == (candidates.names[1],)


def test_too_few_patients_are_refused(cohort):
    with pytest.raises(MissingDataError, match="30 patients"):
        search_features(patient_days(cohort.select(cohort.stays.stay_id[:20])))


@pytest.mark.parametrize("wrong", [{"population": None}, {"repeats": 10**6}, {"sizes": (0,)}])
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(AtlasError, match="whole number"):
        SearchSettings(**wrong)

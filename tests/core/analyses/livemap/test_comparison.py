from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import mannwhitneyu

from core.analyses import livemap
from core.analyses.livemap import Design, compare
from core.analyses.livemap.comparison.exits import exits, last_sofa
from core.analyses.livemap.comparison.follow_up import (
    FollowUp,
    bootstrap_weights,
    by_day,
    win_probability,
)
from core.analyses.livemap.comparison.outcome import outcome, verdict
from core.analyses.livemap.features import feature
from core.analyses.livemap.pathogens import organisms
from core.errors import AtlasError
from core.export import jsonable
from core.features import batches
from core.report import ImportReport
from core.scores.anchoring import anchored
from core.scores.hourly import as_known
from core.simulation import Trial, simulate
from core.store.workspace import Workspace
from tests.charts import chart
from tests.core.scores.test_anchoring import randomised

pytestmark = pytest.mark.xdist_group("livemap")

NEVER = np.inf
ARMS = Design(a_criteria=("arm: old",), b_criteria=("arm: new",))


def design(first, second):
    sides = {"a": {"name": "A", **first}, "b": {"name": "B", **second}}
    return Design(**{f"{s}_{part}": v for s, parts in sides.items() for part, v in parts.items()})


@pytest.fixture(scope="module")
def null_follow_up(model):
    """Patients with no effect of their arm, to draw many trials from."""
    cohort = simulate(1500, 3, trial=Trial(effect=0)).cohort
    return FollowUp.of(cohort, livemap.predict(model, cohort), 10)


def part(follow_up, rows):
    return FollowUp(follow_up.distance[rows], follow_up.died_on[rows], follow_up.left_on[rows])


def test_a_planted_effect_is_found_with_no_treatment_among_the_features(trial):
    found = compare(trial, Design.of_arms(trial))
    assert found.verdict.startswith("Patients in “monitored” fared better than those in “fixed”")
    assert "randomised" not in found.verdict
    assert not any(feature(name).treatment for name in found.features)
    heads = found.by_day[["in_icu", "left_alive", "dead", "no_data"]].sum(axis=1)
    assert heads.tolist() == [found.sizes[group] for group in found.by_day.group]
    fixed, monitored = found.targets[0].time_inside
    assert monitored.low > fixed.high


def test_about_one_trial_in_twenty_raises_a_false_alarm(null_follow_up):
    random, group = np.random.default_rng(0), np.arange(120) % 2
    weights = bootstrap_weights(group)
    alarms = [
        outcome(part(null_follow_up, random.permutation(1500)[:120]), group, weights).better
        for _ in range(500)
    ]
    assert 0.025 <= np.mean([alarm is not None for alarm in alarms]) <= 0.075


def test_more_and_earlier_deaths_never_help_an_arm_though_they_lower_its_sum(null_follow_up):
    group = np.arange(1500) % 2
    weights = bootstrap_weights(group)[:50]
    doomed = (group == 1) & (
        null_follow_up.distance[:, 1] > np.nanmedian(null_follow_up.distance[:, 1])
    )
    distance = null_follow_up.distance.copy()
    distance[doomed, 2:] = np.nan
    dying = FollowUp(
        distance,
        np.where(doomed, np.minimum(null_follow_up.died_on, 2), null_follow_up.died_on),
        np.where(doomed, NEVER, null_follow_up.left_on),
    )
    found = outcome(dying, group, weights)
    assert (found.better, found.more_deaths) == (0, 1)
    days = by_day(dying, group, weights).query("day == 4")
    assert days.total.iloc[1] < 0.6 * days.total.iloc[0]
    assert days["median"].iloc[1] > days["median"].iloc[0]


def test_a_simulated_arm_that_only_dies_faster_looks_worse(model):
    cohort = simulate(1200, 0, trial=Trial(effect=0, death_ratio=5)).cohort
    group = Design.of_arms(cohort).assign(cohort).to_numpy()
    found = outcome(
        FollowUp.of(cohort, livemap.predict(model, cohort), 10), group, bootstrap_weights(group)
    )
    assert found.win_probability.value < 0.5
    assert found.more_deaths == 1


def test_an_unfinished_trial_is_compared_only_as_far_as_its_records_reach(model, trial):
    so_far = trial.known_after(60)
    assert FollowUp.of(so_far, livemap.predict(model, so_far), 10).days.tolist() == [1, 2, 3]


def test_ranking_runs_from_leaving_early_to_dying_early():
    distance = np.array([[1, np.nan], [1, 1], [9, 9], [1, np.nan], [1, 1], [np.nan, np.nan]])
    died_on = np.array([NEVER, NEVER, NEVER, 2, 1.5, 0.1])
    left_on = np.array([1.5, NEVER, NEVER, 0.5, NEVER, NEVER])
    assert (np.diff(FollowUp(distance, died_on, left_on).ranking()) > 0).all()


def test_the_chance_of_faring_better_matches_mann_whitney_with_ties():
    score = np.random.default_rng(0).integers(5, size=60).astype(float)
    group = np.arange(60) % 2
    expected = mannwhitneyu(score[group == 0], score[group == 1]).statistic / 900
    found = win_probability(score, group, bootstrap_weights(group))
    assert found.value == pytest.approx(expected)
    assert found.low < found.value < found.high


def test_with_icu_outcomes_only_the_deaths_are_shares_of_everyone(trial):
    died = trial.stays.outcome == "died"
    stays = trial.stays.assign(
        hospital_death=died.where(died).astype(float), survival_days=np.nan, followed_days=np.nan
    )
    cohort = replace(trial, stays=stays)
    found = compare(cohort, Design.of_arms(cohort))
    counted = sum(d.value * n for d, n in zip(found.outcome.deaths, found.sizes, strict=True))
    assert 0 < round(counted) <= died.sum() < sum(found.sizes) / 2


def test_the_verdict_does_not_hide_more_deaths_behind_better_distances():
    group = np.arange(200) % 2
    died_on = np.where((group == 1) & (np.arange(200) < 40), 0.5, NEVER)
    follow_up = FollowUp((2.0 - group)[:, None], died_on, np.full(200, NEVER))
    sentence = verdict(outcome(follow_up, group, bootstrap_weights(group)), ARMS)
    assert "“new” is ahead in 80% of pairs" in sentence
    assert "yet clearly more died in “new”" in sentence


def test_exit_distances_match_a_worked_example():
    when = np.array([0.5, 0.6, 1.5, 1.6, NEVER, 1.7, 1.8, 9])
    found = exits(when, np.array([0, 0, 0, 0, 0, 1, 1, 1]), days=2)
    assert found.counts.tolist() == [[2, 2], [0, 2]]
    assert found.kolmogorov_smirnov == 1
    assert found.hellinger == pytest.approx(np.sqrt(1 - np.sqrt(0.5)))
    assert np.isnan(exits(when[:5], np.array([0, 0, 0, 0, 1]), 2).hellinger)


def test_the_anova_tests_the_group_after_the_day():
    day = np.array([1, 1, 1, 2, 1, 2, 2, 2.0])
    group = np.repeat([0, 1], 4)
    sofa = 4 * day + np.array([1, -1, 0, 0, 0, 1, -1, 0])
    anova = last_sofa(sofa, day, group, 10).anova.set_index("term")
    assert anova.sum_sq.tolist() == pytest.approx([0, 24, 4], abs=1e-9)
    assert last_sofa(sofa, group + 1.0, group, 10).anova.empty


def test_other_groups_are_called_not_randomised_and_their_imbalance_shows(cohort):
    found = compare(cohort, design({"oldest": 54}, {"youngest": 75}))
    assert "the groups were not randomised" in found.verdict
    assert found.balance.traits.difference[0] > 2
    assert found.targets == ()


def test_a_stored_trial_in_batches_is_compared_as_one_in_memory(trial, monkeypatch):
    workspace = Workspace()
    drug = next(one for one in livemap.group_criteria(trial) if one.startswith("antibiotic"))
    arms = design({"criteria": ("arm: fixed", drug)}, {"criteria": ("arm: monitored",)})
    expected = compare(trial, arms)
    workspace.cohorts.save("trial", [trial], ImportReport())
    monkeypatch.setattr(batches, "HOURS_AT_ONCE", len(as_known(trial)) // 3)
    found = compare(workspace.cohorts.open("trial"), arms)
    assert found.targets and len(found.balance.pathogens)
    assert jsonable(found) == jsonable(expected)


def test_day_1_holds_no_antibiotic_that_was_stopped_before_the_anchor():
    stay = chart(
        "2 antibiotic cefazolin",
        "60 antibiotic vancomycin end=130",
        "110 antibiotic meropenem",
        "140 antibiotic linezolid",
    )
    later = anchored(randomised(stay, 100), "randomisation")
    assert set(livemap.drugs_in(stay).first_day.drug) == {"cefazolin"}
    assert set(livemap.drugs_in(later).first_day.drug) == {"vancomycin", "meropenem"}
    assert livemap.drugs_in(chart("2 map 70")).first_day.empty


def test_only_arms_under_one_shared_filter_count_as_randomised():
    def arms(first=(), second=()):
        return design({"criteria": ("arm: a", *first)}, {"criteria": ("arm: b", *second)})

    treated = ["antibiotic on day 1: meropenem"]
    assert arms(["sex: male"], ["sex: male"]).groups_randomised
    assert not arms(["sex: male"]).groups_randomised
    assert not arms(treated, treated).groups_randomised
    assert not replace(arms(), randomised=False).groups_randomised


@pytest.mark.parametrize(
    ("first", "message"),
    [
        ({"criteria": ("arm: placebo",)}, "“A” is empty"),
        ({"youngest": 60}, "patients are in both groups"),
        ({"stays": "S00001, nobody"}, "no stay here"),
        ({"criteria": ("outcome: died",)}, "not by 'outcome'"),
    ],
)
def test_wrong_groups_get_a_clear_message(trial, first, message):
    with pytest.raises(AtlasError, match=message):
        design(first, {"criteria": ("arm: fixed",)}).assign(trial)


def test_a_patient_counts_once_and_cannot_have_a_stay_in_each_arm(trial):
    stays = trial.stays
    fixed, monitored = (stays.index[stays.arm == arm] for arm in ("fixed", "monitored"))

    def same_patient(rows):
        ids = stays.patient_id.mask(pd.Series(stays.index.isin(rows)), "twice")
        return replace(trial, stays=stays.assign(patient_id=ids))

    assert (
        len(Design.of_arms(trial).assign(same_patient(fixed[:2])))
        == len(Design.of_arms(trial).assign(trial)) - 1
    )
    with pytest.raises(AtlasError, match=r"1 patient is in both groups \(twice\)"):
        Design.of_arms(trial).assign(same_patient([fixed[0], monitored[0]]))


def test_a_stain_is_not_counted_as_an_organism(one_stay):
    results = ("cancelled", "Gram stain of a bottle with growth", "Escherichia coli")
    stay = one_stay(*((0, "blood_culture", None, {"text": text}) for text in results))
    assert organisms(stay) == ["escherichia coli"]

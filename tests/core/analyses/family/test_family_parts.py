import numpy as np
import pandas as pd
import pytest

from core.analyses.family import Settings
from core.analyses.family.contrasts import possible_contrasts
from core.analyses.family.database import Peers
from core.analyses.family.figures import break_even_point
from core.analyses.family.network import Network
from core.analyses.family.outcomes import Horizon, choose_horizon
from core.analyses.family.panels import select_panel
from core.analyses.family.risk import graded_target
from core.errors import AtlasError
from core.stats.ranking import auroc


def peers_of(survival, followed, size, points=None):
    labels = pd.DataFrame({"survival_days": survival, "followed_days": followed}, dtype=float)
    ids = labels.index.astype(str)
    members = (
        Horizon("30d", True)
        .outcomes(labels)
        .assign(id=ids, patient_id=ids, sofa_change=np.nan, died_within_a_day=False)
    )
    points = np.arange(len(labels))[:, None] * 1.0 if points is None else points
    return Peers.of(0, members, labels[[]], labels[[]], labels, points, size)


def test_five_deaths_in_27_is_8_to_37_percent_and_shrinks_toward_the_cohort():
    peers = peers_of([3, 3, 3, 20, 20] + [None] * 95, 30, 27)
    found = peers.mortality(np.arange(27)[None])
    assert (found["deaths"][0], found["family_size"][0]) == (5, 27)
    assert [round(100 * found[name][0]) for name in ("mortality_low", "mortality_high")] == [8, 37]
    assert 5 / 100 < found["mortality"][0] < 5 / 27
    assert peers.timing(np.arange(27)[None])["early_death_ratio"][0] == pytest.approx(3 / 5)


def test_families_that_tell_nothing_of_death_are_doubted():
    assert peers_of([3] * 20 + [None] * 80, 30, 10).doubt() == ""
    assert "no better than chance" in peers_of([3, None, None, None] * 25, 30, 10).doubt()


def test_someone_lost_on_day_2_is_not_counted_as_a_survivor():
    peers = peers_of([10, None, None, None, None], [30, 30, 2, 2, 30], 4)
    assert peers.mortality(np.arange(4)[None])["observed_mortality"][0] == pytest.approx(1 / 2)


def test_the_search_matches_a_plain_sort_and_leaves_the_patient_out():
    points = np.random.default_rng(0).integers(-40, 40, (300, 5)) / 8
    peers = peers_of([None] * 300, 30, 20, points)
    families, distances = peers.nearest(points, peers.patients)
    apart = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(apart, np.inf)
    assert (families == np.argsort(apart, axis=1, kind="stable")[:, :20]).all()
    assert distances == pytest.approx(np.sort(apart, axis=1)[:, :20])
    assert peers.nearest(points[:1] + 30, pd.Index(["new"]))[1].mean() > peers.reach


@pytest.mark.parametrize(("patients", "size"), [(20, 10), (680, 30), (4000, 100), (50_000, 200)])
def test_a_family_is_a_share_of_the_database_within_limits(patients, size):
    assert Settings().family_size(patients) == size


def test_a_least_size_above_the_greatest_is_refused():
    with pytest.raises(AtlasError, match="least size"):
        Settings(least_size=300)


def test_the_horizon_is_the_longest_for_which_survivors_are_recorded():
    stays = pd.DataFrame(
        {
            "outcome": ["died", "discharged", "discharged"],
            "hospital_death": [1, 0, 0],
            "survival_days": [2, None, None],
            "followed_days": [2, 6, 9],
        }
    )
    assert choose_horizon(stays, "auto") == Horizon("hospital", False)
    assert choose_horizon(stays.assign(followed_days=365), "auto").name == "30d"
    assert choose_horizon(stays.assign(followed_days=365), "hospital") == Horizon("hospital", True)
    assert choose_horizon(stays.assign(hospital_death=[1, None, None]), "auto").name == "icu"
    with pytest.raises(AtlasError, match=r"Death by day 30 is not known here.*hospital or icu"):
        choose_horizon(stays, "30d")
    assert Horizon("hospital", False).outcomes(stays).days.tolist() == [2, 365, 365]


def test_axes_contrast_clear_cases_as_in_the_paper():
    points = np.repeat([0, 1, 2, 3], 10)
    labels = pd.DataFrame({f"sofa_{organ}": points for organ in ("respiration", "liver", "renal")})
    sides = {name: c.sides(labels)[::10] for name, c in possible_contrasts(labels).items()}
    np.testing.assert_equal(
        sides,
        {"respiration": [0, np.nan, np.nan, 1], "liver": [0, np.nan, 1, 1], "renal": [0, 1, 1, 1]},
    )


def test_importance_is_the_mean_absolute_shap_value_and_noise_gets_no_panel():
    generator, case = np.random.default_rng(0), np.arange(2000) < 600
    scores = generator.normal(size=(2000, 30))
    assert select_panel(scores, case, 10, generator).empty
    scores[case, :2] += [1, -0.5]
    panel = select_panel(scores, case, 2, generator)
    # The true slopes are the shifts, and a value lies about 0.9 or 0.82 from the balanced mean.
    assert panel.importance.to_dict() == pytest.approx({0: 0.9, 1: 0.41}, abs=0.1)


def test_the_network_learns_what_no_line_can():
    values = np.random.default_rng(0).normal(size=(2000, 2))
    outcome = values.prod(axis=1) > 0
    assert auroc(outcome, Network.fit(values, outcome * 1.0, 0).log_rate(values)) > 0.9


def test_a_sooner_death_and_a_longer_stay_grade_higher():
    labels = pd.DataFrame(
        {"survival_days": [3, 20, 60, None, None], "stay_days": [3, 20, 2, 20, 2]}, dtype=float
    )
    outcomes = Horizon("30d", True).outcomes(labels)
    assert graded_target(outcomes, labels, False) == pytest.approx([1, 0.8, 0.4, 0.2, 0])
    samples = labels.assign(sofa_change=[20, 0, 0, 5, 0])
    assert graded_target(outcomes, samples, True) == pytest.approx([1, 0.496, 0.248, 0.19, 0])


def test_the_break_even_point_never_splits_a_tie():
    died = np.array([1, 1, 0, 0, 0, 1.0])
    assert break_even_point(died, np.array([9, 8, 7, 3, 2, 1.0])) == pytest.approx(2 / 3)
    assert break_even_point(died, np.ones(6)) == 0.5


def test_unlabelled_samples_do_not_hide_the_follow_up_of_the_rest():
    labels = pd.DataFrame(
        {"survival_days": [2, None, None, None], "followed_days": [30, 30, None, None]}
    )
    horizon = choose_horizon(labels, "auto")
    assert (horizon.name, horizon.outcomes(labels).watched.tolist()) == ("30d", [1, 1, 0, 0])

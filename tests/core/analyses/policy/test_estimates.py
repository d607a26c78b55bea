"""Shrinkage, off-policy estimates and the paper's comparison, on steps whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import hypergeom

from core.analyses.policy.comparison import by_trajectory, by_transition, moves
from core.analyses.policy.offpolicy import Estimator, Outcome, doubly_robust, off_policy_values
from core.analyses.policy.scenario import Scenario
from core.analyses.policy.states import DEATH, INFECTION, LEFT_ALIVE, SEPSIS, SHOCK
from core.analyses.policy.transitions import (
    Enough,
    balancing_weights,
    cells,
    shrinkage_for,
    shrunk,
    tally,
)

WEAK, STRONG, ACTIONS = 1, 2, 5


def confounded(seed, effect, stays=1200):
    """Two reviews a stay. The sick mostly get STRONG, which adds `effect` to survival each time."""
    random = np.random.default_rng(seed)
    sick = random.random(stays) < 0.4
    strong = random.random((stays, 2)) < np.where(sick, 0.75, 0.35)[:, None]
    lived = random.random(stays) < np.where(sick, 0.5, 0.8) + effect * strong.sum(axis=1)
    action, ending = np.where(strong, STRONG, WEAK), np.where(lived, LEFT_ALIVE, DEATH)
    columns = {
        "stay": np.arange(stays).repeat(2),
        "patient": np.arange(stays).repeat(2),
        "review": np.tile([0, 1], stays),
        "action": action.ravel(),
        "previous": np.c_[0 * sick, action[:, 0]].ravel(),
        "low_pressure": sick.repeat(2),
        "ending": ending.repeat(2),
        "next_state": np.c_[np.full(stays, SEPSIS), ending].ravel(),
    }
    fixed = {"reviews": 2, "state": SEPSIS, "comfort": False, "decided": True, "presentation": 2}
    unknown = dict.fromkeys(["sofa", "lactate", "age"], np.nan)
    return pd.DataFrame(
        columns | fixed | unknown | dict.fromkeys(["workup", "resistant_to", "susceptible_to"], 0)
    )


def always(steps, action):
    picks = {"always": np.full(len(steps), action)}
    return off_policy_values(steps, picks, ACTIONS, Scenario(), reviews=3)


def test_intervals_cover_the_true_survival_of_a_policy():
    truth = 0.4 * 0.5 + 0.6 * 0.8 + 2 * 0.08
    found = [always(confounded(seed, 0.08), STRONG) for seed in range(60)]
    robust = pd.DataFrame(
        doubly_robust(values, "always", Outcome.SURVIVAL).estimate for values in found
    )
    weighted = pd.DataFrame(values[-1].estimate for values in found)
    assert (found[0][-1].estimator, found[0][-1].outcome) == (Estimator.WEIGHTED, Outcome.SURVIVAL)
    for estimates in (robust, weighted):
        assert estimates.value.mean() == pytest.approx(truth, abs=0.01)
        assert ((estimates.low < truth) & (truth < estimates.high)).mean() >= 0.9
        assert (estimates.high - estimates.low).mean() < 6 * estimates.value.std()


def test_a_drug_kept_for_the_well_shows_no_benefit():
    steps = confounded(0, effect=0, stays=5000)
    on_weak = steps.groupby("stay").action.transform("max") == WEAK
    assert (steps.ending[on_weak] == LEFT_ALIVE).mean() > (steps.ending == LEFT_ALIVE).mean() + 0.05
    gain = doubly_robust(always(steps, WEAK), "always", Outcome.SURVIVAL).gain
    assert gain.low < 0 < gain.high < 0.06


def test_the_clinicians_value_is_what_was_observed():
    steps = confounded(1, effect=0.05)
    own = doubly_robust(always(steps, WEAK), "clinicians", Outcome.SURVIVAL)
    assert own.estimate.value == pytest.approx((steps.ending == LEFT_ALIVE).mean())
    assert own.effective_stays == 1200


def test_weights_undo_the_choice_of_drug_by_severity():
    steps = confounded(2, effect=0, stays=20_000)
    plain, fair = (
        shrinkage_for(tally(cells(steps), ACTIONS, weights))
        for weights in (None, balancing_weights(steps, ACTIONS))
    )
    assert plain.p_alike < 1e-6 < 0.05 < fair.p_alike


def test_a_rare_pair_is_drawn_to_the_pool_and_a_common_one_keeps_its_own():
    counts = np.zeros((4, 10, 10))
    counts[1:, SEPSIS, LEFT_ALIVE], counts[1:, SEPSIS, DEATH] = (9000, 7000, 2), (1000, 3000, 0)
    everywhere = np.ones((4, 10), bool)
    found = shrunk(counts, shrinkage_for(counts), Enough(everywhere[0], everywhere, everywhere))
    assert found[1:3, SEPSIS, LEFT_ALIVE] == pytest.approx([0.9, 0.7], abs=0.005)
    assert 0.75 < found[3, SEPSIS, LEFT_ALIVE] < 0.9
    assert found.sum(axis=2) == pytest.approx(1)
    assert (found[:, DEATH, DEATH] == 1).all()


def test_the_papers_comparison_counts_any_shared_drug_as_following():
    steps = pd.DataFrame(
        {
            "stay": [0, 0, 1, 1, 2],
            "state": SEPSIS,
            "next_state": [INFECTION, LEFT_ALIVE, SEPSIS, SHOCK, DEATH],
            "action": [1, 3, 2, 0, 1],
            "decided": [True, True, True, True, False],
        }
    )
    made = moves(steps, np.ones(5, int), Scenario())
    table = by_transition(made).set_index("move")
    assert table.followed.tolist() == [2, 0, 0]
    assert table.otherwise.tolist() == [0, 1, 1]
    assert table.p_adjusted["better"] == pytest.approx(min(1, 3 * 2 * hypergeom.sf(1, 4, 2, 2)))
    assert by_trajectory(made).followed_share.tolist() == [1, 1, 0]

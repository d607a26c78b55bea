from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.analyses import policy
from core.analyses.evidence import Evaluation, HeldOutFigure
from core.analyses.policy import CANNOT_RANK, SavedScenarios, Settings, track_stay
from core.analyses.policy.forecasts import Cases
from core.analyses.policy.prediction import BELIEF_COLUMNS
from core.analyses.policy.regimens import drugs_by_use
from core.analyses.policy.scenario import Scenario
from core.analyses.policy.states import INFECTED, LEFT_ALIVE, SEPSIS, SHOCK
from core.analyses.policy.steps import decision_steps
from core.errors import AtlasError, MissingDataError
from core.export import jsonable
from core.pomdp import pomdp_text
from core.records import HINDSIGHT_COLUMNS, Cohort
from core.simulation import simulate
from core.stats.estimate import Estimate
from core.stats.ranking import auroc
from core.stats.splits import still_in_unit
from core.store.workspace import Workspace
from tests.charts import chart, random_cohort
from tests.repeats import fewer_repeats

pytestmark = pytest.mark.xdist_group("policy")

QUICK = Settings(forecast_hours=())
FEVER = ("temperature 39", "heart_rate 120", "resp_rate 26", "wbc 15", "map 80")


@pytest.fixture(scope="module")
def simulation():
    return simulate(2000, 1)


@pytest.fixture(scope="module")
def model(simulation):
    return policy.fit(simulation.cohort, QUICK)


def fevered(*more, hours=72):
    return chart(*(f"{h} {sign}" for h in range(0, hours + 1, 4) for sign in FEVER), *more)


def following(model, solved):
    return replace(model, settings=model.settings.under(solved.scenario), solution=solved.solution)


def first_in(solved, state):
    return set(solved.by_state.action[state].split(" + "))


def test_it_finds_the_planted_antibiotics(simulation, model):
    for state in (SEPSIS, SHOCK):
        assert first_in(model.policy, state) == set(simulation.truth.best_antibiotics)
    assert model.dynamics.can_rank


def test_a_cost_moves_the_policy_and_leaves_the_model_alone(model):
    dear = model.solved(Scenario(costs=[["meropenem", 150_000]]))
    assert "meropenem" not in first_in(dear, SEPSIS)
    assert "meropenem" in first_in(model.policy, SEPSIS)
    ranked = dear.ranked_beside(model.policy, np.eye(10)[SEPSIS], suspected=True)
    assert ranked.had[0] > 1
    assert ranked.stability.sum() == pytest.approx(1)


def test_the_ranking_agrees_with_the_solvers_own_value(model):
    start = model.dynamics.start
    values = model.policy.ranked(start, suspected=False).value
    assert values.max() == pytest.approx(model.policy.solution.value, rel=2e-3)


def test_none_never_leads_while_infection_is_suspected(model):
    dear = model.solved(Scenario(costs=[[d, 1e6] for d in model.dynamics.framing.regimens.priced]))
    dear = following(model, dear)
    calm = ("0 temperature 37", "0 heart_rate 70", "0 resp_rate 14", "0 wbc 7", "0 map 85")
    assert policy.predict(dear, chart(*calm)).action[0] == "none"
    assert policy.predict(dear, chart(*calm, "0 lactate 6")).action[0] == ""
    assert policy.predict(dear, fevered(hours=8)).action.eq("").all()
    suspected = policy.predict(dear, fevered("1 blood_culture pending", hours=8))
    assert not suspected.action[1:].isin(["none", ""]).any()


def test_untreated_septic_shock_gets_no_action(model):
    row = policy.predict(model, fevered("0 lactate 6", "0 norepinephrine 0.3", hours=8), True)
    assert (row.action[0], row.why_unranked[0]) == ("", "records cannot show whether to treat")
    assert row[["value", "support", "stability"]].isna().all(axis=None)


@pytest.mark.parametrize("reward", [0, 7, -100_000])
def test_a_tie_is_never_first(model, reward):
    flat = model.solved(Scenario(rewards=[reward] * 10))
    assert flat.ranked(np.eye(10)[SEPSIS], suspected=True).stability.max() == 0
    assert set(flat.by_state.action) <= {"a tie", ""}
    cultured = fevered("0 blood_culture pending", hours=8)
    assert policy.predict(following(model, flat), cultured).action.eq("").all()


def test_forecasts_count_one_kind_of_death_and_only_stays_still_in_the_unit():
    def stay(name, hours, **facts):
        return chart("0 map 80", f"{hours} map 80", stay=name, **facts)

    left = {"outcome": "discharged"}
    cohort = Cohort.joined(
        [
            stay("dead", 60, outcome="died"),
            stay("traced", 60, hospital_death=1, **left),
            stay("extract", 46, **left),
            stay("early", 20, **left),
        ]
    )
    cases = Cases.of(cohort, 48, ())
    died = dict(zip(cohort.stays.stay_id[cases.stay], cases.died, strict=True))
    assert (died, cases.died_where) == ({"dead": 1, "traced": 0, "extract": 0}, "in the ICU")


def test_a_forecast_found_worse_than_sofa_is_withheld():
    model = policy.fit(simulate(300, 0).cohort, Settings(forecast_hours=(12,)))
    sofa, track = Estimate(0.79, 0.74, 0.84, 99), track_stay(model, fevered())

    def chances(**aurocs):
        figures = [
            HeldOutFigure("", Estimate(found, found - 0.1, found + 0.1, 99), "", sofa, key=key)
            for key, found in aurocs.items()
        ]
        return track.forecast(20, Evaluation("", "", model.training, figures, (), None)).chances

    death = chances(death_auroc_12h=0.75, death_svm_auroc_12h=0.33).iloc[0]
    assert death.isna().to_dict() == {"outcome": False, "boosted": False, "svm": True}
    assert chances(death_svm_auroc_48h=0.33).iloc[0].notna().all()
    close = tuple(replace(model.forecasts[0], hour=hour) for hour in (44, 48))
    track = track_stay(replace(model, forecasts=close), fevered())
    assert [track.forecast(hour, None).made_by.hour for hour in (40, 44, 48)] == [44, 44, 48]


def test_orders_alone_are_a_record_of_antibiotics():
    ordered = fevered("0 antibiotic_order meropenem end=30", hours=8)
    assert drugs_by_use(ordered) == {"meropenem": 1}


def test_an_action_with_too_few_patients_never_leads(model):
    patients = model.dynamics.patients.copy()
    best = model.policy.by_state.action[SEPSIS]
    patients[model.dynamics.framing.regimens.names.index(best), SEPSIS], patients[:, SHOCK] = 4, 0
    thin = replace(model.policy, dynamics=replace(model.dynamics, patients=patients))
    assert thin.by_state.action[SEPSIS] not in (best, "")
    assert thin.by_state.action[SHOCK] == ""


def test_a_culture_moves_the_belief_only_once_it_is_reported(model):
    grown, sterile = (
        policy.predict(model, fevered("1 blood_culture pending", f"1 blood_culture {r} known=50"))
        for r in ("Staphylococcus", "negative")
    )
    pd.testing.assert_frame_equal(grown[:50], sterile[:50])
    assert grown.state[50:].eq("Sepsis").all()
    assert grown.infection[50] == pytest.approx(1)
    assert sterile.infection[50] < 0.9


def test_a_missing_vital_is_summed_out(model):
    stay = chart("0 temperature 39.5", "0 heart_rate 120")
    dynamics = model.dynamics
    hottest = dynamics.observation.reshape(10, 5, -1)[:, 4].sum(axis=1)
    joint = dynamics.start * hottest * dynamics.workup[-1, 0] * np.isin(np.arange(10), (3, SEPSIS))
    assert dynamics.observation.shape == (10, 6250)
    assert track_stay(model, stay).beliefs[0] == pytest.approx(joint / joint.sum())


def test_the_belief_in_infection_comes_true_in_new_patients(model):
    cohort = simulate(400, 2).cohort
    steps = decision_steps(cohort, model.dynamics.framing)
    steps["stay_id"] = cohort.stays.stay_id.to_numpy()[steps.stay]
    both = steps.merge(policy.predict(model, cohort)[["stay_id", "hour", "infection"]])
    infected = pd.Series(INFECTED[both.state])
    for low, high in ((0, 0.2), (0.5, 0.9), (0.9, 1.01)):
        inside = both.infection.between(low, high)
        assert infected[inside].mean() == pytest.approx(both.infection[inside].mean(), abs=0.07)


def test_the_beliefs_sum_to_one(model):
    beliefs = policy.predict(model, random_cohort(0))[list(BELIEF_COLUMNS.values())]
    assert beliefs.sum(axis=1).to_numpy() == pytest.approx(1)


def test_the_exported_pomdp_has_names_and_costs(model):
    text = pomdp_text(model.solved(Scenario(costs=[["vancomycin", 7]])).pomdp())
    assert "observations: 6250" in text
    assert "R: a1-vancomycin : s7-sepsis : * : * -40007.0" in text
    assert "R: a1-vancomycin : s9-death : * : * -100000.0" in text


def test_similar_patients_are_others_in_the_same_state(simulation, model):
    stay_id, review = model.overview.neighbours.example_stay(), 1
    similar = track_stay(model, simulation.cohort.select([stay_id])).similar(24 * review)
    assert similar.stay_id.nunique() == 12
    assert stay_id not in set(similar.stay_id)
    assert (similar.state[similar.review == review] == SEPSIS).mean() > 0.6
    assert similar.groupby("stay_id").state.last().isin([0, 9]).all()


def test_the_evaluation_finds_a_real_benefit(simulation):
    found = policy.evaluate(simulation.cohort, QUICK)
    details = jsonable(found)["details"]
    assert "estimated to do better" in found.verdict
    assert found.standing == "better than"
    assert [len(details[part]) for part in ("folds", "less_data", "policy_map")] == [5, 5, 8]
    assert {v["policy"] for v in details["off_policy"]} == {
        *("clinicians", "learned", "random", "constant")
    }
    assert {figure.group for figure in found.figures} >= {"all", "sex: female"}


@fewer_repeats()
def test_where_antibiotics_do_nothing_it_reports_no_benefit():
    found = policy.evaluate(simulate(1500, 3, antibiotic_effect=0).cohort, QUICK)
    assert "No benefit is shown" in found.verdict
    reward = found.figure("policy_value")
    assert reward.model.low < reward.baseline.value < reward.model.high


@fewer_repeats()
def test_the_mimic_demo_cannot_rank_the_actions(real_cohort):
    cohort = real_cohort("mimic-iv-demo")
    assert policy.evaluate(cohort, QUICK).verdict.startswith(CANNOT_RANK)
    predicted = policy.predict(policy.fit(cohort, QUICK), cohort, last_only=True)
    assert not predicted.stands_out.any()
    assert predicted.action.eq("").all()


@fewer_repeats()
def test_ten_open_stays_still_fit_and_evaluate():
    cohort = random_cohort(0, stays=10)
    assert not policy.fit(cohort).forecasts
    assert policy.evaluate(cohort).verdict.startswith(CANNOT_RANK)


def test_it_says_what_a_cohort_lacks():
    with pytest.raises(
        MissingDataError, match="at least 10 patients; and antibiotics, or else deaths"
    ):
        policy.fit(fevered())


@pytest.fixture(scope="module")
def halves(real_cohort):
    cohort = real_cohort("challenge-2012/set-a.zip")
    return [cohort.select(cohort.stays.stay_id[part]) for part in (slice(900), slice(-900, None))]


def test_without_antibiotics_death_and_stay_are_still_predicted(halves):
    model = policy.fit(halves[0], Settings(forecast_hours=(48,)))
    new = halves[1]
    found = policy.predict(model, new.known_after(48), last_only=True)
    made, stays = found.death.notna(), new.stays
    assert found.action.eq("").all()
    assert made.mean() > 0.97
    assert auroc(stays.hospital_death[made], found.death[made]) > 0.78
    assert auroc(stays.hospital_death[made], found.death_svm[made]) > 0.55
    assert auroc(stays.stay_days[made] > 8, found.stay_over_8_days[made]) > 0.68
    assert found.death.mean() == pytest.approx(stays.hospital_death.mean(), abs=0.04)
    assert (found.stay_over_8_days >= found.stay_over_12_days)[made].all()
    few = new.select(stays.stay_id[:3])
    blind = Cohort.of(few.stays.drop(columns=list(HINDSIGHT_COLUMNS)), few.events)
    hourly = policy.predict(model, blind)
    assert hourly.death[hourly.hour < 44].isna().all()
    last = hourly.groupby("stay_id").death.last().to_numpy()
    assert last == pytest.approx(found.death[:3].to_numpy())
    with pytest.raises(MissingDataError, match="records no antibiotics"):
        model.solved(Scenario())


def test_the_evaluation_sets_both_models_beside_sofa(halves):
    cohort = halves[0].select(halves[0].stays.stay_id[:250])
    found = policy.evaluate(cohort, Settings(forecast_hours=(48,)))
    assert "records no antibiotics" in found.verdict
    assert found.figure("death_auroc_48h").model.value > 0.65
    followed = still_in_unit(cohort, 48)
    assert found.figure("death_svm_auroc_48h").model.n == followed.sum() > 240
    middling = found.figure("stay_of_6_to_12_days_auroc_48h")
    assert middling.name == "Stay of 6 to 12 days, from 48 h, boosted (AUROC)"
    assert middling.baseline_name == "SOFA at that hour"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewards": [1] * 9 + ["much"]}, "The reward for Death is not a number"),
        ({"rewards": [None] * 10}, "The reward for Left alive is not a number"),
        ({"rewards": [float("inf")] * 10}, "must lie within"),
        ({"rewards": [1, 2]}, "Give 10 rewards"),
        ({"discount": 1}, "between 0 and 1"),
        ({"discount": -0.2}, "between 0 and 1"),
        ({"costs": [["meropenem", -1]]}, "cannot be below zero"),
        ({"costs": ["meropenem"]}, "Costs are pairs"),
    ],
)
def test_a_bad_scenario_gets_a_clear_message(change, message):
    with pytest.raises(AtlasError, match=message):
        Scenario(**change)
    with pytest.raises(AtlasError):
        Settings(**change)


def test_six_antibiotics_are_too_many():
    with pytest.raises(AtlasError, match="at most 5"):
        Settings(drugs=tuple("abcdef"))


def test_a_scenario_saved_by_the_first_release_still_loads():
    saved, rewards = Workspace().saved, [9.0, *range(9)]
    saved.put("policy/scenario", "Old", {"rewards": rewards, "discount": 0.9, "costs": []})
    assert SavedScenarios(saved).load("Old").rewards[LEFT_ALIVE] == 9


def test_saved_scenarios_outlive_the_workspace_object_and_are_never_overwritten():
    harsh = Scenario(discount=0.8, costs=[["meropenem", 5000]])
    SavedScenarios(Workspace().saved).save("Harsh", harsh)
    saved = SavedScenarios(Workspace().saved)
    assert saved.load("Harsh") == harsh
    with pytest.raises(AtlasError, match="already names another"):
        saved.save("Harsh", Scenario())
    saved.delete("Harsh")
    assert saved.names() == [saved.PAPER]

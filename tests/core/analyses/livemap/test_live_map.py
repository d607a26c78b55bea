import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.analyses import livemap
from core.analyses.livemap import SECTOR, Settings, place_cohort
from core.analyses.livemap.evaluation import at_hour, auroc_at_equal_sofa
from core.analyses.livemap.features import SYSTEMS, feature
from core.analyses.livemap.fitting import patient_numbers
from core.analyses.livemap.reference import choose_reference
from core.errors import AtlasError, MissingDataError
from core.features import batches
from core.features.catalogue import ventilated
from core.scores.hourly import as_known
from core.scores.sofa import sofa
from core.scores.treatment import on_vasopressor
from core.simulation import simulate
from core.stats.ranking import auroc
from tests.core.analyses.livemap.conftest import WELL, state

pytestmark = pytest.mark.xdist_group("livemap")


def first_stays(cohort, count):
    return cohort.select(cohort.stays.stay_id[:count])


@pytest.mark.parametrize(
    ("changes", "driver", "system"),
    [
        ({"creatinine": 8}, "Creatinine high", "renal"),
        ({"platelets": 12}, "Platelets low", "coagulation"),
        ({"gcs": 4}, "GCS low", "cns"),
        ({"map": 35}, "MAP low", "cardiovascular"),
    ],
)
def test_one_failing_organ_drives_the_distance_and_sets_the_sector(
    model, one_stay, changes, driver, system
):
    well, ill = (livemap.predict(model, one_stay(*state(**c))).iloc[0] for c in ({}, changes))
    assert well.distance < model.healthy_edge
    assert ill.distance > well.distance + 0.5
    assert (ill.driver, ill.driver_organ, ill.measured) == (driver, system, len(WELL))
    assert ill[f"organ_{system}"] > 0.8
    assert round(ill.angle / SECTOR) % len(SYSTEMS) == SYSTEMS.index(system)


def test_too_few_features_give_no_distance(model, one_stay):
    row = livemap.predict(model, one_stay((0, "heart_rate", 130), (0, "map", 62))).iloc[0]
    assert row[["distance", "angle", "driver", "share_map"]].isna().all()
    assert row.measured == 2


def test_a_value_counts_from_its_arrival_until_it_expires(model, one_stay):
    vitals = [row for hour in range(0, 30, 3) for row in state(hour) if row[1] != "lactate"]
    placed = livemap.predict(model, one_stay(*vitals, (1, "lactate", 12, {"known_at": 4})))
    assert placed.hour[placed.share_lactate.notna()].tolist() == list(range(4, 26))


def test_shares_sum_to_one_and_explain_agrees(model, cohort):
    stay = first_stays(cohort, 1)
    row = livemap.predict(model, stay).iloc[3]
    assert row.filter(like="share_").sum() == pytest.approx(1, abs=0.002)
    assert row.filter(like="organ_").sum() == pytest.approx(1, abs=0.002)
    top = livemap.explain(model, stay, 3).iloc[0]
    assert top.share == pytest.approx(row[f"share_{top.feature}"], abs=1e-4)


@pytest.mark.parametrize("reference", ["sofa_1", "own"])
@pytest.mark.parametrize("hour", [0, 7, 50])
def test_nothing_known_later_changes_a_distance(cohort, reference, hour):
    features = (*Settings.features, "ventilation", "present:escherichia coli", "lowest_map")
    model = livemap.fit(cohort, Settings(features, reference))
    some = first_stays(cohort, 25)
    hourly = as_known(some)
    early = some.known_by(((hourly.origin + hour) * 3600).astype("datetime64[s]"))
    expected = livemap.predict(model, some).query("hour <= @hour").reset_index(drop=True)
    pd.testing.assert_frame_equal(livemap.predict(model, early), expected)


def test_the_reference_zone_holds_most_new_patients_at_sofa_one(model):
    new = simulate(300, 5).cohort
    rows, _ = choose_reference(as_known(new), as_known(new).stay, Settings())
    placed = livemap.predict(model, new).iloc[rows].dropna(subset="distance")
    inside = (placed.distance <= model.healthy_edge).groupby(placed.stay_id).mean().mean()
    assert 0.85 < inside < 0.95


def test_the_reference_is_sofa_one_off_vasopressors_and_ventilators(cohort):
    hourly = as_known(cohort)
    rows, rule = choose_reference(hourly, patient_numbers(cohort)[hourly.stay], Settings())
    assert set(sofa(hourly).sofa[rows]) == {1}
    assert sofa(hourly).organs_assessed[rows].min() == 4
    assert not (on_vasopressor(hourly) | ventilated(hourly))[rows].any()
    assert "widened" not in rule


def test_a_cohort_with_nobody_at_sofa_one_widens_the_reference_and_says_so(cohort):
    hourly = as_known(cohort)
    lowest = sofa(hourly).sofa.where(sofa(hourly).organs_assessed >= 4).groupby(hourly.stay).min()
    model = livemap.fit(cohort.select(cohort.stays.stay_id[lowest >= 2]))
    assert re.search(r"at SOFA 0 to [2-9]", model.training.rule)
    assert "widened" in model.training.rule


def test_no_spread_is_below_a_third_of_the_cohorts(cohort, model):
    gcs = feature("gcs").values(as_known(cohort))
    spread = model.geometry.spread[model.features.index("gcs")]
    assert spread == pytest.approx(np.nanstd(gcs) / 3, rel=0.01)


def test_a_feature_that_the_reference_lacks_is_taken_from_the_least_ill(real_cohort):
    model = livemap.fit(real_cohort("mimic-iv-demo"))
    assert "Too few have PaO2/FiO2" in model.training.rule
    assert model.typical[model.features.index("pf_ratio")] > 250


def test_a_subpopulation_sets_the_reference(cohort):
    features = ("age", "heart_rate", "map")
    model = livemap.fit(cohort, Settings(features, "subpopulation", "female", youngest=70))
    assert model.geometry.centre[0] > 70
    assert "female patients aged 70 to 130" in model.training.rule
    with pytest.raises(MissingDataError, match="aged 0 to 5"):
        livemap.fit(cohort, Settings(reference="subpopulation", oldest=5))


def test_own_reference_measures_change_from_the_baseline_hour(model, one_stay):
    own = replace(model, settings=Settings(reference="own", baseline_hour=2))
    stay = one_stay(*state(0, creatinine=6), *state(4, creatinine=1))
    placed = livemap.predict(own, stay)
    assert placed.distance[:4].tolist() == pytest.approx([np.nan, np.nan, 0, 0], nan_ok=True)
    assert placed.driver[4] == "Creatinine down"


def test_death_plays_no_part_in_the_fit(cohort, model):
    blind = cohort.stays.assign(outcome=None, hospital_death=np.nan, survival_days=np.nan)
    refitted = livemap.fit(replace(cohort, stays=blind))
    np.testing.assert_array_equal(refitted.geometry.correlation, model.geometry.correlation)
    assert refitted.healthy_edge == model.healthy_edge


def test_pathogen_flags_rise_when_the_result_arrives(one_stay):
    grown = {"text": "Escherichia coli", "known_at": 3}
    resists = {"text": "piperacillin-tazobactam", "detail": "Escherichia coli", "known_at": 4}
    hourly = as_known(
        one_stay((0, "other_culture", None, grown), (0, "resistant_to", None, resists), *state(5))
    )
    hours = {
        flag: feature(f"{flag}:escherichia coli").values(hourly).nonzero()[0].tolist()
        for flag in ("present", "resistant", "causal")
    }
    assert hours == {"present": [3, 4, 5], "resistant": [4, 5], "causal": []}


@pytest.mark.parametrize(
    "wrong",
    [
        {"features": ("map", "map")},
        {"drug_targets": (("vancomycin", 20, 15),)},
    ],
)
def test_wrong_settings_are_refused(wrong):
    with pytest.raises(AtlasError):
        Settings(**wrong)


def test_data_that_cannot_make_a_map_say_what_they_lack(cohort):
    assert livemap.lacks(cohort) == []
    with pytest.raises(MissingDataError, match="needs 10 patients"):
        livemap.fit(first_stays(cohort, 3))


def test_concordance_at_equal_sofa_ignores_pairs_across_totals():
    stays = pd.DataFrame(
        {"sofa": [2, 2, 9, 9, 9], "distance": [1, 2, 5, 4, 6], "patient_id": list("abcde")}
    )
    assert auroc_at_equal_sofa(stays, np.array([0, 1, 1, 0, 0.0])).value == pytest.approx(2 / 3)


@pytest.fixture(scope="module")
def evaluation(cohort):
    return livemap.evaluate(cohort)


def test_evaluation_sets_sofa_beside_the_distance_for_each_subgroup(evaluation):
    overall = evaluation.figure("death_auroc")
    assert (overall.baseline_name, overall.baseline.n) == ("Hourly SOFA", overall.model.n)
    assert overall.model.value > 0.7
    assert {"sex: female", "age: under 65"} < {figure.group for figure in evaluation.figures}
    assert f"{overall.model.value:.2f}" in evaluation.verdict


def test_the_figure_at_hour_48_counts_only_those_still_in_the_unit(cohort, evaluation):
    stays = cohort.stays
    staying = stays.stay_id[stays.ended > stays.admitted + pd.Timedelta(hours=48)]
    assert 0 < len(staying) < len(stays)
    details = evaluation.details
    assert details.stays_placed.n == len(staying)
    assert details.feature_shares.share.sum() == pytest.approx(1, abs=0.01)


def test_with_icu_outcomes_only_the_survivors_are_evaluated_too(cohort):
    died = cohort.stays.outcome == "died"
    stays = cohort.stays.assign(hospital_death=died.where(died).astype(float))
    stays.loc[(~died).idxmax(), "hospital_death"] = 0
    overall = livemap.evaluate(replace(cohort, stays=stays)).figure("death_auroc")
    assert overall.name == "AUROC for ICU death at hour 48"
    assert overall.model.n > 2 * died.sum()


def test_evaluation_without_outcomes_checks_only_against_sofa(cohort):
    evaluation = livemap.evaluate(first_stays(cohort, 80).known_after(2.5))
    assert "only against SOFA" in evaluation.verdict
    assert evaluation.figure("death_auroc") is None


def test_positions_hold_each_hour_and_find_a_pair_with_equal_sofa(model, cohort, monkeypatch):
    monkeypatch.setattr(batches, "HOURS_AT_ONCE", 2500)
    some = first_stays(cohort, 60)
    placed = place_cohort(model, some)
    rows = placed.at(24).set_index("stay_id", drop=False)
    expected = livemap.predict(model, some).query("hour == 24").set_index("stay_id")
    pd.testing.assert_series_equal(rows.distance, expected.distance, check_dtype=False)
    pair = rows.loc[list(placed.unlike_pair(24))]
    assert (pair.sofa.nunique(), pair.driver_organ.nunique()) == (1, 2)
    assert placed.unlike_pair(24, sofa=24) is None


def test_challenge_2012_set_b_is_ranked_better_than_by_sofa(real_cohort):
    model = livemap.fit(real_cohort("challenge-2012/set-a.zip"))
    stays = at_hour(model, real_cohort("challenge-2012/set-b.zip")).dropna(subset="distance")
    assert len(stays) > 3950
    distance = auroc(stays.hospital_death, stays.distance)
    assert distance >= 0.79
    assert distance > auroc(stays.hospital_death, stays.sofa.fillna(0)) + 0.03
    assert stays.filter(like="share_").fillna(0).mean().max() < 0.25

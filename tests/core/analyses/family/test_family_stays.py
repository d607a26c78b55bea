from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.analyses import family
from core.analyses.family import fitting, profiles
from core.analyses.family.family import find_family
from core.errors import AtlasError
from core.features.batches import Limit
from core.records import Cohort
from core.simulation import simulate
from core.stats.ranking import auroc

pytestmark = pytest.mark.xdist_group("family")


@pytest.fixture(scope="module")
def others():
    cohort = simulate(300, 1).cohort
    return replace(cohort, stays=cohort.stays.assign(patient_id="other " + cohort.stays.stay_id))


def long_stay(cohort):
    return cohort.select(cohort.stays.stay_id[cohort.stays.stay_days > 4][:1])


def test_new_stays_are_ranked_and_calibrated(stay_model, others):
    rows = family.predict(stay_model, others.known_after(24), last_only=True)
    died = (others.stays.survival_days <= 30).to_numpy()
    assert stay_model.space.risk.trees
    assert auroc(died, rows.mortality) > 0.68
    assert rows.mortality.mean() == pytest.approx(died.mean(), abs=0.05)
    assert ((rows.mortality_low <= rows.mortality) & (rows.mortality <= rows.mortality_high)).all()
    assert set(rows.horizon) == {"30d"}


def test_trees_and_network_rest_only_on_what_was_known_by_then(stay_model, others):
    stay, hour = long_stay(others), 30
    then = stay.known_by(stay.stays.admitted.dt.ceil("h") + pd.Timedelta(hours=hour))
    whole = family.predict(stay_model, stay).iloc[[hour]].reset_index(drop=True)
    pd.testing.assert_frame_equal(family.predict(stay_model, then, last_only=True), whole)


def test_members_were_in_the_unit_at_that_hour_and_never_the_patient(stay_model, cohort):
    stay = long_stay(cohort)
    found = find_family(stay_model, stay, 50)
    members = cohort.stays.set_index("stay_id").loc[found.members().id]
    assert found.peers.hour == 48
    assert (members.stay_days > 2).all()
    assert stay.stays.patient_id[0] not in set(members.patient_id)
    assert found.summary.deaths == (members.survival_days <= 30).sum()
    assert 1 - found.survival()[0].at(30).value == pytest.approx(found.summary.observed_mortality)
    assert (
        found.trajectories("value/sofa:now")[48].tolist()
        == found.spread("value/sofa:now")[0].tolist()
    )


def test_a_patient_in_the_database_is_not_scored_by_their_own_outcome(cohort):
    outcomes = ["survival_days", "hospital_death", "followed_days"]
    shuffled = cohort.stays[outcomes].sample(frac=1, random_state=0).reset_index(drop=True)
    noise = replace(cohort, stays=cohort.stays.assign(**shuffled))
    rows = family.predict(family.fit(noise), noise.known_after(24), last_only=True)
    assert auroc(shuffled.survival_days <= 30, rows.mortality) < 0.6


def test_members_share_the_patients_organ_failures(stay_model):
    peers = stay_model.peers_at(24)
    organs = peers.latent[profiles.ORGAN_COLUMNS].to_numpy()
    families, _ = peers.nearest(peers.points, peers.patients)
    within, anyone = (
        np.nanmean(np.abs(organs[:, None] - organs[f])) for f in (families, families[::-1])
    )
    assert within < 0.7 * anyone


def test_one_reading_and_a_stay_past_the_horizon_say_what_they_lack(stay_model):
    events = {"stay_id": ["A", "B", "B"], "variable": "heart_rate", "value": 90.0}
    events["time"] = pd.to_datetime(["2024-01-01", "2024-01-01", "2024-02-05"])
    sparse = Cohort.of(pd.DataFrame({"stay_id": ["A", "B"]}), pd.DataFrame(events))
    rows = family.predict(stay_model, sparse, last_only=True)
    assert 0 < rows.mortality[0] < 1
    assert "No organ is assessed yet." in rows.note[0]
    assert np.isnan(rows.mortality[1])
    assert "Past day 30." in rows.note[1]


def test_with_icu_outcomes_only_the_survivors_count_too(cohort):
    some = cohort.select(cohort.stays.stay_id[:120])
    died = some.stays.outcome == "died"
    stays = some.stays.assign(
        hospital_death=died.where(died).astype(float),
        survival_days=some.stays.survival_days.where(died),
        followed_days=np.nan,
    )
    model = family.fit(replace(some, stays=stays))
    assert (model.horizon.name, model.training.stays) == ("icu", 120)
    assert model.database[0].members.died.mean() == pytest.approx(died.mean(), abs=0.02)


def test_the_rest_of_a_sampled_cohort_can_join_the_database(cohort, monkeypatch):
    monkeypatch.setattr(fitting, "LIMIT", Limit(60))
    some = cohort.select(cohort.stays.stay_id[:150])
    sampled = family.fit(some)
    assert len(sampled.space.folds) == len(sampled.database[0]) == 60
    model = family.add_patients(sampled, some)
    assert len(model.space.folds) == 60
    assert len(model.database[0]) == model.training.patients == some.stays.patient_id.nunique()


def test_a_cohort_without_outcomes_is_refused(cohort):
    open_stays = cohort.known_after(1)
    assert family.lacks(open_stays) == ["outcomes: who died and who survived"]
    with pytest.raises(AtlasError, match="needs outcomes"):
        family.fit(open_stays)


def test_the_map_shows_each_patients_own_family(stay_model, cohort):
    drawn = family.map_database(stay_model).rows.iloc[0]
    assert (
        find_family(stay_model, cohort.select([drawn.id]), 24).summary.mortality == drawn.mortality
    )


def test_evaluation_gives_baselines_subgroups_and_likeness(cohort):
    found = family.evaluate(cohort.select(cohort.stays.stay_id[:200]))
    first = found.figure("death_auroc_24h")
    assert (first.name, first.baseline_name) == ("AUROC for death by day 30, hour 24", "SOFA")
    assert first.model.n == found.details.calibration[24].n.sum()
    assert {"sex: female", "sex: male"} <= {figure.group for figure in found.figures}
    gap = found.figure("organ_gap_to_anyone_24h")
    assert gap.model.high < gap.baseline.low
    assert found.figure("organ_gap_without_risk_24h").baseline.value < gap.baseline.value

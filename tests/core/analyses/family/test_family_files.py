from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from components.family.patient_panel import panel
from core.analyses import family
from core.analyses.evidence import Card
from core.analyses.family import ANALYSIS
from core.analyses.family.trees import rows_to_learn_from
from core.errors import AtlasError
from core.features.normal_scores import NormalScores
from core.model_files import checked, pack
from core.models.sharing import keep
from core.simulation import simulate
from core.simulation.proteomes import simulate_proteomes
from core.stats.ranking import auroc
from core.store.workspace import Workspace
from core.validation import recalibrate
from core.ward.setup import choose_files

pytestmark = pytest.mark.xdist_group("family")

CARD = Card("a unit", (), (), "")


def filed(model):
    return checked(pack(ANALYSIS.shareable(model, CARD)), "The file")


@pytest.fixture(scope="module")
def stay_file(stay_model):
    return filed(stay_model)


@pytest.fixture(scope="module")
def others():
    cohort = simulate(200, 1).cohort
    return replace(cohort, stays=cohort.stays.assign(patient_id="other " + cohort.stays.stay_id))


def test_cells_hold_ten_patients_and_no_two_hours_differ_by_fewer(stay_model, stay_file):
    assert (stay_file.owners, stay_file.space.folds) == ({}, {})
    for peers in stay_file.database:
        assert peers.counts.patients.between(10, 19).all()
        assert peers.members.empty & peers.latent.empty & peers.values.empty & peers.labels.empty
        assert 0 <= stay_model.peers_at(peers.hour).headcount - peers.headcount < 10
    left = [-np.diff([p.headcount for p in one.database]) for one in (stay_model, stay_file)]
    assert [((counts > 0) & (counts < 10)).any() for counts in left] == [True, False]


def test_cells_are_made_without_regard_to_outcomes(stay_model, stay_file):
    peers = stay_model.database[-1]
    reversed_counts = peers.counts[::-1].reset_index(drop=True)
    other = filed(replace(stay_model, database=(replace(peers, counts=reversed_counts),)))
    assert (other.database[-1].points == stay_file.database[-1].points).all()
    assert other.database[-1].counts.deaths.sum() == peers.members.died.sum()


def test_a_cell_tells_nothing_of_the_one_patient_who_was_measured(stay_model):
    peers = stay_model.peers_at()

    def with_one(points):
        alone = pd.Series({0: points}, dtype=float)
        latent = peers.latent.assign(sofa_renal=alone)
        space = replace(stay_model.space, usual=stay_model.space.usual * 0)
        only = replace(peers, latent=latent, counts=peers.counts.assign(sofa_change=alone))
        model = replace(stay_model, space=space, database=(only,))
        return ANALYSIS.shareable(model, CARD).database[0]

    assert (with_one(1).points == with_one(2).points).all()
    assert with_one(1).counts.sofa_change.isna().all()


def test_a_file_differs_only_in_what_the_cells_give(stay_model, stay_file, others):
    now = others.known_after(24)
    before, after = (family.predict(one, now, last_only=True) for one in (stay_model, stay_file))
    assert before.dtypes.equals(after.dtypes)
    placed = before.filter(regex="^(axis_|classifier_|subphenotype)").columns
    pd.testing.assert_frame_equal(before[placed], after[placed], check_exact=True)
    assert (before.mortality - after.mortality).abs().mean() < 0.04
    assert (before.sofa_change - after.sofa_change).abs().mean() < 1
    assert after.mortality.between(after.mortality_low, after.mortality_high).all()
    widths = [(rows.mortality_high - rows.mortality_low).mean() for rows in (before, after)]
    assert widths[1] == pytest.approx(widths[0], rel=0.1)


def test_a_file_of_samples_ranks_them_as_well(sample_model, new_samples):
    before, after = (
        ANALYSIS.claims(one, new_samples)[0].rows for one in (sample_model, filed(sample_model))
    )
    assert auroc(after.observed, after.predicted) > auroc(before.observed, before.predicted) - 0.01
    assert ANALYSIS.inputs(sample_model) == list(new_samples.values.columns)


def test_a_family_from_a_file_says_that_it_has_no_members(stay_file, others):
    stay = others.select(others.stays.stay_id[others.stays.stay_days > 2][:1])
    assert "no list of members" in str(panel(stay_file, stay, 30).card)
    found = family.find_family(stay_file, stay, 30)
    assert found.early_deaths()[1] == found.summary.deaths
    for ask in (found.members, found.survival, found.axes, found.shared_traits):
        with pytest.raises(AtlasError, match="no list of members"):
            ask()
    for ask in (family.map_database, family.subphenotype_groups, family.shock_split):
        with pytest.raises(AtlasError, match="no list of members"):
            ask(stay_file)


def test_more_deaths_than_patients_are_refused(stay_file):
    peers = stay_file.database[0]
    with pytest.raises(ValueError, match="do not add up"):
        replace(peers, counts=peers.counts.assign(deaths=50))


def test_claims_count_no_one_who_was_lost_and_account_for_every_stay(stay_file, others):
    stays = others.stays
    lost = stays.survival_days.isna() & stays.stay_days.between(2, 10) & (stays.index < 40)
    some = replace(others, stays=stays.assign(followed_days=stays.followed_days.mask(lost, 12)))
    (found,) = ANALYSIS.claims(stay_file, some)
    assert (found.key, found.kind, found.baseline_name) == ("death_24h", "risk", "SOFA")
    assert dict(found.left_out)["Death by day 30 is not known"] >= lost.sum() > 0
    assert not found.rows.stay_id.isin(stays.stay_id[lost]).any()
    assert len(found.rows) + sum(dict(found.left_out).values()) == len(others)
    said = family.predict(stay_file, others.select(found.rows.stay_id[:5])).query("hour == 24")
    assert found.rows.predicted[:5].tolist() == pytest.approx(said.mortality.tolist())


def test_a_trial_of_28_days_keeps_its_survivors(stay_file, others):
    stays = others.stays
    short = replace(others, stays=stays.assign(followed_days=stays.followed_days.clip(upper=28)))
    (whole,), (found,) = (ANALYSIS.claims(stay_file, one) for one in (others, short))
    assert found.rows.observed.tolist() == whole.rows.observed.tolist()


def test_another_horizon_is_only_ranked_and_sets_no_level(stay_file, others):
    unfollowed = replace(others, stays=others.stays.assign(followed_days=np.nan))
    (found,) = ANALYSIS.claims(stay_file, unfollowed)
    assert (found.kind, found.name.split(",")[0]) == ("rank", "Death in hospital")
    with pytest.raises(AtlasError, match="death by day 30, which these records do not hold"):
        ANALYSIS.recalibrate(stay_file, unfollowed)
    assert ANALYSIS.claims(stay_file, others.known_after(1)) == []


def test_recalibration_moves_the_level_with_its_interval_and_nothing_else(stay_file, others):
    days = others.stays.survival_days.mask(others.stays.index % 3 == 0, 25)
    sicker = replace(others, stays=others.stays.assign(survival_days=days))
    moved = ANALYSIS.recalibrate(stay_file, sicker)
    rows = ANALYSIS.claims(moved, sicker)[0].rows
    assert rows.predicted.sum() == pytest.approx(rows.observed.sum())
    before, after = (family.predict(m, others.known_after(6), True) for m in (stay_file, moved))
    changed = ["mortality", "mortality_low", "mortality_high"]
    pd.testing.assert_frame_equal(before.drop(columns=changed), after.drop(columns=changed))
    assert (after[changed].mean() > before[changed].mean()).all()


def test_no_knot_is_one_patients_value_however_many_rows_they_have():
    generator, patients = np.random.default_rng(0), np.arange(60).repeat(15)
    spread = generator.lognormal(size=60)[patients]
    rare = np.where(patients == 0, -7.3, patients > 30)
    (at, scores), (levels, _) = NormalScores.fit(np.column_stack([spread, rare]), patients).knots
    assert not np.isclose(at[:, None], spread, rtol=1e-9).any()
    assert 3 <= len(at) - 2 <= 6
    assert (np.diff(scores) > 0).all()
    assert levels[1:-1].tolist() == [0, 1]


def test_trees_learn_from_few_rows_of_each_patient():
    patients = np.arange(20).repeat(45)
    drawn = rows_to_learn_from(patients, np.zeros(len(patients)), 0)
    assert np.bincount(patients[drawn]).tolist() == [6] * 20


def test_a_file_of_samples_cannot_serve_a_ward():
    table, workspace = replace(simulate_proteomes(60, 100).table, simulated=False), Workspace()
    id = keep(workspace, filed(family.fit(table)))
    with pytest.raises(AtlasError, match="is of samples"):
        choose_files(workspace, "North", {"family": id})


def test_recalibration_keeps_a_patients_samples_in_one_fold():
    model, new = (
        filed(family.fit(simulate_proteomes(200, 100).table)),
        simulate_proteomes(300, 100, 1),
    )
    labels = new.table.labels.assign(patient_id=[f"P{n // 2}" for n in range(300)])
    found = recalibrate(model, replace(new.table, labels=labels), "there")
    before, after = (one.figures[0].model.n for one in (found.before, found.after))
    assert after == before <= 150

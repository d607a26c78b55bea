import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from core.analyses import family
from core.analyses.family.family import find_family, one_sample
from core.analyses.family.groups import shock_split, subphenotype_groups
from core.errors import AtlasError
from core.records import SampleTable
from core.stats.ranking import auroc

pytestmark = pytest.mark.xdist_group("family")


def with_values(table, values):
    return replace(table, values=values)


def test_planted_panels_are_recovered(proteomes, sample_model):
    found = {
        panel.contrast.name: len(
            set(panel.features.index) & set(proteomes.panels[panel.contrast.name])
        )
        for panel in sample_model.space.axes
    }
    assert list(found) == list(proteomes.panels)
    assert min(found.values()) >= 5
    assert sum(found.values()) >= 60


def test_other_batches_with_outliers_are_still_ranked_and_calibrated(sample_model, new_samples):
    rows, labels = family.predict(sample_model, new_samples), new_samples.labels
    died = (labels.survival_days <= 30).to_numpy()
    assert auroc(died, rows.mortality) > auroc(died, labels.sofa_change) - 0.07
    assert rows.mortality.mean() == pytest.approx(died.mean(), abs=0.06)
    assert (
        np.abs(rows.sofa_change - labels.sofa_change.to_numpy()).mean()
        < 0.8 * (labels.sofa_change - labels.sofa_change.median()).abs().mean()
    )
    assert rows.axis_renal.mean() == pytest.approx((labels.sofa_renal > 0).mean(), abs=0.1)


def test_shuffled_labels_give_chance(proteomes):
    table = proteomes.table
    shuffled = table.labels.sample(frac=1, random_state=0).set_axis(table.labels.index)
    found = family.evaluate(replace(table, labels=shuffled))
    ranking = found.figure("death_auroc").model
    assert ranking.low < 0.5 < ranking.high
    assert "not clearly different from chance" in found.verdict


def test_an_axis_no_better_than_chance_describes_no_one(proteomes):
    table = proteomes.table
    coin = np.random.default_rng(0).integers(2, size=len(table))
    labels = table.labels.filter(["sofa_renal", "sofa_liver"]).assign(diabetes=coin)
    model = family.fit(replace(table, labels=labels))
    assert "axis_diabetes" in model.space.axis_columns
    assert set(model.subphenotypes.centres) == {"axis_renal", "axis_liver"}
    assert set(model.space.informative_axes.values()) == {"Kidney", "Liver"}


def test_a_sample_alone_gets_what_it_gets_among_others(sample_model, new_samples):
    together = family.predict(sample_model, new_samples).iloc[[7]].reset_index(drop=True)
    alone = family.predict(
        pickle.loads(pickle.dumps(sample_model)),
        one_sample(new_samples, new_samples.values.index[7]),
    )
    pd.testing.assert_frame_equal(alone, together)


def test_loading_order_orientation_and_zeros_change_nothing(sample_model, new_samples):
    values = new_samples.values
    expected = family.predict(sample_model, new_samples).mortality.to_numpy()
    for changed in (values + 1.5, values.iloc[:, ::-1], values.T, values.fillna(0)):
        rows = family.predict(sample_model, SampleTable(changed, changed[[]]))
        assert rows.mortality.to_numpy() == pytest.approx(expected)


def test_raw_intensities_do_as_well_as_their_logarithms(proteomes, sample_model, new_samples):
    model = family.fit(with_values(proteomes.table, (2**proteomes.table.values).fillna(0)))
    raw = family.predict(model, with_values(new_samples, 3 * 2**new_samples.values))
    assert raw.mortality.corr(family.predict(sample_model, new_samples).mortality) > 0.99


def test_lacking_proteins_are_reported(sample_model, new_samples):
    gone = sample_model.space.axes[0].features.index[0]
    table = with_values(new_samples, new_samples.values.rename(columns={gone: "extra"}))
    notes = family.ANALYSIS.cautions(sample_model, table)
    assert f"1 of those lacking are in a panel: {gone}." in notes
    assert notes[-1].endswith("not used: extra.")
    assert gone in family.predict(sample_model, table).note[0]


def test_a_sample_unlike_any_is_flagged(sample_model, new_samples):
    wild = new_samples.values.head(1) + np.random.default_rng(0).choice([-8, 8], 200)
    assert (
        "outside the database's range"
        in family.predict(sample_model, with_values(new_samples, wild)).note[0]
    )


def test_a_nearly_empty_sample_gets_no_mortality(sample_model, new_samples):
    row = family.predict(sample_model, with_values(new_samples, new_samples.values.iloc[:1, :5]))
    assert np.isnan(row.mortality[0])
    assert row.note[0].startswith("Too little is measured")


def test_foreign_measurements_and_stays_are_refused(sample_model, new_samples, cohort):
    with pytest.raises(AtlasError, match="none of the model's measurements"):
        family.predict(sample_model, with_values(new_samples, new_samples.values.add_prefix("x")))
    with pytest.raises(AtlasError, match="fitted on samples, and these are stays"):
        family.predict(sample_model, cohort)


def test_no_sample_of_the_same_patient_is_in_the_family(proteomes):
    table = proteomes.table
    twice = SampleTable(
        pd.concat([table.values[:80], table.values[:80].rename("{} again".format)]),
        pd.concat([table.labels[:80], table.labels[:80].rename("{} again".format)]).assign(
            patient_id=[f"P{n}" for n in range(80)] * 2
        ),
    )
    model, unlabelled = family.fit(twice), replace(twice, labels=twice.labels[[]])
    members = find_family(model, one_sample(unlabelled, "S00003")).members()
    assert (len(members), members.patient_id.nunique()) == (30, 30)
    assert "P2" not in set(members.patient_id)


def test_adding_patients_keeps_the_panels_and_grows_the_database(sample_model, new_samples):
    larger = family.add_patients(sample_model, new_samples)
    assert larger.space is sample_model.space
    assert (len(larger.database[0]), larger.training.patients) == (1000, 1000)
    assert len(family.add_patients(larger, new_samples).database[0]) == 1000
    members = find_family(larger, one_sample(new_samples, "new S00001")).members().id
    assert members.str.startswith("new").any()
    assert "new S00001" not in set(members)


def test_any_yes_no_label_is_an_axis_even_without_survival(proteomes):
    table = proteomes.table
    labels = pd.DataFrame({"culture": table.labels.infection.map({0: "clean", 1: "grown"})})
    model = family.fit(replace(table, labels=labels))
    rows = family.predict(model, table)
    assert model.space.axes[0].contrast.rule == "grown against clean"
    assert auroc(table.labels.infection, rows.axis_culture) > 0.95
    assert rows.mortality.isna().all()
    with pytest.raises(AtlasError, match="These can: culture"):
        family.fit(replace(table, labels=labels), family.Settings(axes=("liver",)))
    assert family.lacks(replace(table, labels=labels[[]])) != []


def test_subphenotypes_part_the_septic_and_name_their_own_proteins(proteomes, sample_model):
    groups, found = subphenotype_groups(sample_model), sample_model.subphenotypes
    assert len(groups) == 5
    assert sum(len(group.places) for group in groups) == proteomes.table.labels.sepsis.sum()
    inside = subphenotype_groups(sample_model, within=1)
    assert len(inside) > 1
    assert sorted(np.concatenate([group.places for group in inside])) == sorted(groups[0].places)
    liver = found.centres.axis_liver.idxmax()
    assert "liver" in found.names[liver].lower()
    top = found.top_features[found.top_features.subphenotype == liver].feature
    assert top.isin(proteomes.panels["liver"]).sum() >= 2


def test_sepsis_that_looks_like_shock_has_more_failing_circulation(proteomes, sample_model):
    unlike, alike, shock = shock_split(sample_model)
    assert len(shock.places) == proteomes.table.labels.shock.sum()
    assert (
        unlike.failing["Circulation"] < alike.failing["Circulation"] < shock.failing["Circulation"]
    )

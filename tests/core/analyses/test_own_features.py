"""A study's own variables and facts in the models, the search and Compare."""

import io
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import core
from components.family.words import shown_as
from components.livemap.comparison.sections import sections
from components.livemap.words import feature_value
from components.timelines.words import column_label
from core.analyses import livemap
from core.analyses.livemap import Design, SearchSettings
from core.analyses.registry import analysis_of
from core.concepts.own import NOTHING_OWN, Own, own_variable
from core.errors import AtlasError
from core.model_files import pack, unpack
from core.model_files.cards import card_for
from core.scores.anchoring import anchored
from tests.own_trial import write_trial

pytestmark = pytest.mark.xdist_group("own-features")

CHOSEN = {
    "livemap": {"own_features": ["IL-6", "charlson", "phenotype"]},
    "family": {"own_features": ["il_6", "charlson", "phenotype"], "axes": ["renal"]},
    "timelines": {"own_variables": ["il_6"], "monitoring_clusters": 3},
}
SEARCH = SearchSettings(population=30, generations=10, repeats=4, sizes=(4,))


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    return core.load(**write_trial(tmp_path_factory.mktemp("trial"), seed=0, stays=100))


@pytest.fixture(scope="module")
def models(trial):
    return {name: core.fit(name, trial, **settings) for name, settings in CHOSEN.items()}


def without_own(cohort):
    events = cohort.events[~cohort.events.variable.isin(list(cohort.own.variables))]
    stays = cohort.stays.drop(columns=list(cohort.own.facts))
    return replace(cohort, stays=stays, events=events.reset_index(drop=True), own=NOTHING_OWN)


def test_a_planted_effect_is_found_from_randomisation_and_noise_is_not(trial):
    randomised = anchored(trial, "Randomised")
    found = livemap.search_features(livemap.patient_days(randomised), SEARCH)
    assert "il_6" in found.chosen
    assert "ferritin" in set(found.picks.feature) - set(found.chosen)

    compared = livemap.compare(randomised, Design.of_arms(trial), livemap.Settings(found.chosen))
    il_6, ferritin = compared.courses
    assert "IL-6 was lower in “drug”" in compared.verdict
    assert (il_6.lower, ferritin.lower, "il_6" in compared.features) == (1, None, True)
    assert dict(sections(compared))["The study's own variables"][0][0].title == "IL-6 by day"
    assert {"Charlson (points)", "Phenotype: Beta (share)"} < set(compared.balance.traits.trait)

    rows = trial.events[trial.events.variable == "il_6"].astype({"stay_id": str})
    rows = rows.merge(trial.stays[trial.stays.arm == "drug"], on="stay_id")
    day_1 = rows[(rows.time - rows.randomised).between("1s", "24h")].groupby("stay_id").value.last()
    shown = il_6.by_day.set_index(["group", "day"]).loc[1, 1]
    assert (shown["median"], shown.n) == (day_1.median(), len(day_1))


def test_a_drug_that_does_nothing_gives_no_finding(tmp_path):
    null = anchored(core.load(**write_trial(tmp_path, seed=0, stays=100, effect=0)), "Randomised")
    compared = livemap.compare(null, Design.of_arms(null), livemap.Settings(own_features=("il_6",)))
    assert [compared.outcome.better, *(one.lower for one in compared.courses)] == [None] * 3


def test_nothing_of_the_study_is_taken_unless_chosen(trial):
    plain, default = (core.fit("livemap", data) for data in (without_own(trial), trial))
    pd.testing.assert_frame_equal(core.predict(plain, trial, 24), core.predict(default, trial, 24))
    days = livemap.patient_days(trial)
    assert set(days.names) - set(days.allowed_by(SEARCH).names) == {"charlson", "phenotype"}
    assert "charlson" in days.allowed_by(replace(SEARCH, own_facts=("charlson",))).names


@pytest.mark.parametrize(
    ("analysis", "settings", "listed"),
    [
        ("livemap", {"features": ["map", "charm"]}, "il_6, ferritin, charlson, phenotype."),
        ("family", {"own_features": ["randomised"]}, "il_6, ferritin, charlson, phenotype."),
        ("timelines", {"own_variables": ["charlson"]}, "il_6, ferritin."),
    ],
)
def test_a_name_that_cannot_serve_is_refused_with_those_that_can(trial, analysis, settings, listed):
    with pytest.raises(AtlasError, match=f"It has: {listed}$"):
        core.fit(analysis, trial, **settings)


@pytest.mark.parametrize("name", CHOSEN)
def test_a_file_carries_them_and_never_misreads_other_records(trial, models, name, caplog):
    analysis, some = analysis_of(models[name]), trial.select(trial.stays.stay_id[:12])
    shared = analysis.shareable(models[name], card_for("a trial", trial))
    content = pack(shared)
    assert b"Rare" not in zipfile.ZipFile(io.BytesIO(content)).read("model.json")
    model = unpack(content)
    assert analysis.own(model)[0].title == "IL-6 (pg/mL)"
    whole = core.predict(model, some, 24)
    pd.testing.assert_frame_equal(whole, core.predict(shared, some, 24))
    assert not caplog.text

    assert not core.predict(model, without_own(some), 24).equals(whole)
    assert "lack what the model reads of its study's own: IL-6 (pg/mL)" in caplog.text
    with pytest.raises(AtlasError, match=r"IL-6 as a variable in pg/mL.*in ng/mL"):
        core.predict(model, replace(some, own=Own.of(own_variable("il_6", "IL-6", "ng/mL"))))


def test_a_lacking_one_is_not_read_as_normal(trial, models):
    bare = without_own(trial.select(trial.stays.stay_id[:3]))
    assert core.predict(models["livemap"], bare, 24).share_il_6.isna().all()
    assert core.predict(models["family"], bare, 24).note.str.contains("IL-6 is not known").all()


def test_pages_have_their_labels_and_units(models):
    assert feature_value(models["livemap"], "il_6", 81.24, si=True) == "81.2 pg/mL"
    assert feature_value(models["livemap"], "phenotype", 3, si=False) == "other"
    assert shown_as(models["family"], "il_6:highest", si=True) == ("IL-6, highest (pg/mL)", 1)
    assert "Phenotype: Beta" in models["family"].variables().values()
    assert column_label(models["timelines"].monitoring, "il_6", si=True) == "IL-6 (pg/mL)"


def test_a_skewed_variable_is_taken_in_logarithms_and_harms_as_sofa_shows(trial, models):
    live, sets = models["livemap"], models["timelines"].monitoring.sets["il_6"]
    sides = dict(zip(live.features, live.geometry.harmful, strict=True))
    assert (sides["il_6"], sides["charlson"]) == (1, 0)
    levels = sets.levels(trial.events.value[trial.events.variable == "il_6"].to_numpy())
    assert np.bincount(levels).max() < len(levels) / 2


def test_groups_come_from_a_text_or_from_a_number_at_a_stated_cut(trial):
    stays = trial.stays.assign(charlson=trial.stays.charlson.mask(trial.stays.index < 7))
    cohort, known = replace(trial, stays=stays), stays.set_index("stay_id").charlson.dropna()
    split = Design(split_by="Charlson", split_at=4)
    assert split.assign(cohort).to_dict() == (known >= 4).astype(int).to_dict()
    assert not split.groups_randomised
    pair = stays.stay_id.isin([known.idxmin(), known.idxmax()])
    readmitted = replace(trial, stays=stays.assign(patient_id=stays.patient_id.mask(pair, "P")))
    later = stays.stay_id[stays.admitted[pair].idxmax()]
    assert split.assign(readmitted).equals(split.assign(cohort).drop(later))
    words = Design(a_criteria=("Phenotype: Alpha",), b_criteria=("phenotype: Beta",))
    counts = stays.phenotype.value_counts()
    assert np.bincount(words.assign(cohort)).tolist() == [counts.Alpha, counts.Beta]
    assert {"Phenotype: Gamma", "Charlson: under 3"} < set(livemap.group_criteria(cohort))
    with pytest.raises(AtlasError, match="Charlson is a number"):
        Design(a_criteria=("Charlson: high",)).assign(cohort)

"""What every analysis promises. A new one is held to it as soon as the registry names it."""

import io
import json
import math
import re
import zipfile
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from core import models
from core.analyses.registry import ANALYSES, analysis_named, analysis_of
from core.concepts.variables import VARIABLES
from core.errors import AtlasError, MissingDataError
from core.export import jsonable
from core.features import batches
from core.model_files import card_for, pack, unpack
from core.records import HINDSIGHT_COLUMNS, Cohort, SampleTable
from core.report import ImportReport
from core.simulation import simulate
from core.stats import splits
from core.store.stored_cohort import StoredCohort
from core.store.workspace import Workspace
from tests.charts import random_cohort
from tests.repeats import fewer_repeats

PATIENTS = 150
TWINS = 90
QUICKER = {"dosing": {"most_steps": 600}, "policy": {"forecast_hours": (12,)}}
"""Fewer steps for nine rivals, and one hour's classifiers. Every patient is still judged."""
SAMPLES = SampleTable(pd.DataFrame({"il_6": [1.0, 2.0]}), pd.DataFrame(index=[0, 1]))


@pytest.fixture(scope="module", autouse=True)
def quickly():
    with fewer_repeats():
        yield


@pytest.fixture(
    scope="module",
    params=[pytest.param(n, marks=pytest.mark.xdist_group(f"contract-{n}")) for n in ANALYSES],
)
def analysis(request):
    return analysis_named(request.param)


@pytest.fixture(scope="module")
def twins():
    """Each patient has the same stay twice, and the deaths belong to other patients."""
    once = simulate(TWINS, 1).cohort
    first_days = once.known_after(50).events
    stays = once.stays.assign(patient_id=once.stays.stay_id)
    drawn = np.random.default_rng(0).permutation(TWINS)
    for column in ("outcome", "hospital_death", "survival_days", "followed_days"):
        stays[column] = stays[column].array[drawn]
    again = stays.assign(stay_id=stays.stay_id + "b")
    events = first_days.assign(stay_id=first_days.stay_id.astype(str) + "b")
    return Cohort.of(pd.concat([stays, again]), pd.concat([first_days, events]), simulated=True)


def graded(events):
    return events.groupby("variable", observed=True).value.transform("nunique") > 20


@pytest.fixture(scope="module")
def cohort():
    """No two values are alike, so any that is in a model's file came from one patient."""
    plain, generator = simulate(PATIENTS, 0).cohort, np.random.default_rng(0)
    noise = 1 + graded(plain.events) * generator.uniform(1e-4, 1e-3, len(plain.events))
    stays = plain.stays.assign(
        patient_id="patient-" + plain.stays.patient_id,
        age=plain.stays.age + generator.uniform(0.1, 0.9, PATIENTS),
    )
    return Cohort.of(stays, plain.events.assign(value=plain.events.value * noise), simulated=True)


@pytest.fixture(scope="module")
def elsewhere():
    return simulate(PATIENTS, 5).cohort


@pytest.fixture(scope="module")
def untidy():
    return cache(random_cohort)


@pytest.fixture(scope="module")
def model(analysis, cohort):
    return analysis.fit(cohort)


@pytest.fixture(scope="module")
def others():
    found = simulate(12, 7).cohort
    return replace(found, stays=found.stays.assign(patient_id="other " + found.stays.patient_id))


def bad_values(declared):
    wrong = [{"a": 1}, math.nan, "no such thing" if declared.kind is not str else 3]
    wrong += [] if declared.optional else [None]
    beyond = [at for at in (declared.low - 1, declared.high + 1) if math.isfinite(at)]
    beyond += [0.5] if declared.kind is int else []
    beyond += ["no such choice"] if declared.choices else []
    return wrong + [[value] if declared.many else value for value in beyond]


def test_a_bad_setting_is_refused_by_its_label(analysis):
    assert analysis.Settings.declared()["seed"].low == 0
    for name, declared in analysis.Settings.declared().items():
        assert "_" not in declared.label
        for value in bad_values(declared):
            with pytest.raises(AtlasError, match=re.escape(declared.label)):
                analysis.Settings().changed({name: value})


def test_settings_come_back_from_json(analysis):
    settings = analysis.Settings(seed=3)
    assert analysis.Settings.from_json(json.loads(json.dumps(settings.as_json()))) == settings


def test_data_that_lacks_something_is_refused_with_the_reason(analysis, cohort):
    bare = Cohort.of(cohort.stays[["stay_id", "admitted"]][:3], cohort.events[:0])
    for data in (bare, SAMPLES):
        needs = analysis.lacks(data)
        for verb in (analysis.fit, analysis.evaluate):
            with pytest.raises(MissingDataError, match=re.escape(needs[0])):
                verb(data)


def test_one_patient_gives_a_result_or_a_refusal(analysis, cohort):
    for verb in (analysis.fit, analysis.evaluate):
        try:
            assert verb(cohort.select(cohort.stays.stay_id[:1])).training.patients == 1
        except AtlasError as refusal:
            assert str(refusal).endswith(".")


def test_a_model_of_stays_refuses_samples(analysis, model):
    with pytest.raises(AtlasError, match="sample"):
        analysis.predict(model, SAMPLES)


def test_a_model_says_what_it_rests_on(analysis, model, cohort, others):
    assert analysis_of(model) is analysis
    assert model.settings == analysis.Settings()
    assert 0 < model.training.patients == len(model.training.patient_ids) <= PATIENTS
    assert any("not held out" in note for note in analysis.cautions(model, cohort))
    real = analysis.cautions(model, replace(others, simulated=False))
    assert any("simulated" in note for note in real)
    assert not any("not held out" in note for note in real)


@pytest.mark.parametrize("hour", [0, 7, 30])
def test_an_hour_rests_only_on_what_was_known_by_then(analysis, model, others, untidy, hour):
    for cohort in (others, untidy(hour)):
        whole = analysis.predict(model, cohort)
        wanted = whole[whole.hour == hour].reset_index(drop=True)
        some = cohort.select(wanted.stay_id)
        then = some.known_by(some.stays.admitted.dt.ceil("h") + pd.Timedelta(hours=hour))
        assert len(wanted) > 3 * (cohort is others)
        assert_frame_equal(analysis.predict(model, then, last_only=True), wanted)


def test_no_stays_give_no_rows(analysis, model, others):
    assert analysis.predict(model, others.select([])).empty


def test_no_prediction_reads_an_outcome(analysis, model, others):
    hidden = {name: others.stays[name].iloc[::-1].array for name in HINDSIGHT_COLUMNS[1:]}
    swapped = replace(others, stays=others.stays.assign(**hidden))
    assert_frame_equal(analysis.predict(model, swapped), analysis.predict(model, others))


def test_a_stay_gets_the_same_alone_and_in_any_batch(analysis, model, others, monkeypatch):
    together = analysis.predict(model, others)
    some = others.stays.stay_id.iloc[[0, 4, 8, -1]]
    alone = pd.concat([analysis.predict(model, others.select([one])) for one in some])
    wanted = together[together.stay_id.isin(some)]
    assert_frame_equal(alone.reset_index(drop=True), wanted.reset_index(drop=True))
    monkeypatch.setattr(batches, "HOURS_AT_ONCE", 200)
    assert_frame_equal(analysis.predict(model, others), together)


def test_a_large_cohort_gives_one_model_in_memory_and_saved_from_disk(
    analysis, model, cohort, others, monkeypatch
):
    monkeypatch.setattr(analysis, "limit", lambda _settings: batches.Limit(PATIENTS - 30))
    monkeypatch.setattr(StoredCohort, "whole", only_of_parts(StoredCohort.whole))
    Workspace().cohorts.save("unit", [cohort], ImportReport())
    largest_seed = int(analysis.Settings.declared()["seed"].high)
    settings = analysis.Settings(seed=largest_seed, **QUICKER.get(analysis.name, {}))
    models.fit_task(Workspace(), analysis, "unit", settings).run()
    stored = models.fit_task(Workspace(), analysis, "unit", settings).result()
    in_memory = analysis.fit(cohort, settings)
    assert (stored.training, stored.settings) == (in_memory.training, settings)
    assert_frame_equal(analysis.predict(stored, others), analysis.predict(in_memory, others))

    everyone = cohort.stays.patient_id.nunique()
    assert f"random sample of {PATIENTS - 30} of {everyone} patients" in stored.training.summary
    assert stored.training.sampled and not model.training.sampled
    rest = cohort.stays.stay_id[~cohort.stays.patient_id.isin(stored.training.patient_ids)]
    assert "not held out" not in " ".join(analysis.cautions(stored, cohort.select(rest)))


def only_of_parts(whole):
    def checked(stays):
        assert len(stays) < PATIENTS
        return whole(stays)

    return checked


def test_claims_are_the_same_in_batches_from_disk(analysis, model, cohort, monkeypatch):
    wanted = analysis.claims(model, cohort)
    Workspace().cohorts.save("unit", [cohort], ImportReport())
    monkeypatch.setattr(batches, "HOURS_AT_ONCE", 8000)
    found = analysis.claims(model, Workspace().cohorts.open("unit"))
    for one, other in zip(found, wanted, strict=True):
        assert one.left_out == other.left_out
        assert_frame_equal(one.rows, other.rows)


def test_an_evaluation_keeps_each_patient_on_one_side(analysis, twins, monkeypatch):
    split, dealt = splits.patient_folds, []
    monkeypatch.setattr(splits, "patient_folds", lambda *a: dealt.append(a[0]) or split(*a))
    found = analysis.evaluate(twins, analysis.Settings(**QUICKER.get(analysis.name, {})))
    assert 0 < max(len(set(patients)) for patients in dealt) <= TWINS
    overall = [figure for figure in found.figures if figure.group == "all"]
    assert all(figure.model.n <= TWINS for figure in overall)
    # A model that had seen the twin would know the death, which nothing else foretells.
    assert all(f.model.value < 0.7 for f in overall if {"death", "auroc"} <= set(f.key.split("_")))

    keys = [(figure.key, figure.group) for figure in found.figures]
    assert len(set(keys)) == len(keys) > 0
    assert all(re.fullmatch(r"[a-z0-9_]+", key) for key, _ in keys)
    assert json.loads(json.dumps(jsonable(found), allow_nan=False))["verdict"] == found.verdict


@pytest.fixture(scope="module")
def content(analysis, model, cohort):
    return pack(analysis.shareable(model, card_for("a unit", cohort)))


def test_a_model_from_a_file_predicts_the_same(analysis, model, content, cohort, others):
    shared = unpack(content)
    before, after = (analysis.predict(one, others) for one in (model, shared))
    if analysis.name == "family":  # whose patients leave as cells
        assert list(after) == list(before)
        assert after.mortality.corr(before.mortality) > 0.9
    else:
        assert_frame_equal(after, before, check_exact=True)
    assert shared.settings == model.settings
    assert pack(unpack(pack(shared))) == pack(shared)
    assert "fitted elsewhere, on a unit" in " ".join(analysis.cautions(shared, others))
    assert "not held out" in " ".join(analysis.cautions(shared, cohort))
    assert "not held out" not in " ".join(analysis.cautions(shared, others))


def test_a_file_holds_no_id_date_row_or_recorded_value(model, content, cohort):
    stays, events = cohort.stays, cohort.events
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        text = archive.read("model.json").decode()
        arrays = [np.load(archive.open(name)) for name in archive.namelist() if ".npy" in name]
    assert not [id for id in (*stays.stay_id, *stays.patient_id) if id in text]
    assert not re.search(r"\d{4}-\d\d-\d\d", text)
    sizes = {PATIENTS, model.training.stays, model.training.patients}
    assert not sizes & {size for one in arrays for size in one.shape}
    written = np.array(re.findall(r"\d+\.\d+", text), float)
    numbers = np.concatenate([written, *(one.ravel() for one in arrays)])
    own = np.r_[events.value[graded(events) & (events.value > 0)], stays.age]
    assert not np.isin(own, numbers).any()
    assert not np.isin(stays.admitted.astype("int64"), numbers).any()


def test_claims_are_whole_and_a_recalibrated_model_is_still_a_file(analysis, content, elsewhere):
    shared = unpack(content)
    assert set(analysis.inputs(shared)) <= set(VARIABLES)
    assert analysis.inputs(shared)
    claims = analysis.claims(shared, elsewhere)
    for one in claims:
        rows = one.rows[["stay_id", "patient_id", "observed", "predicted", "baseline"]]
        assert len(rows) and rows.notna().all(axis=None)
        assert rows.stay_id.nunique() + sum(count for _, count in one.left_out) == PATIENTS
        assert one.kind == "amount" or set(rows.observed) <= {0, 1}
        assert one.kind != "risk" or rows.predicted.between(0, 1).all()
    assert len({one.key for one in claims}) == len(claims) > 0
    with pytest.raises(MissingDataError, match=r"10 (patients|deaths)"):
        analysis.recalibrate(shared, elsewhere.select(elsewhere.stays.stay_id[:9]))
    again = pack(analysis.recalibrate(shared, elsewhere))
    assert again != pack(shared)
    assert len(analysis.predict(unpack(again), elsewhere.select(elsewhere.stays.stay_id[:2])))

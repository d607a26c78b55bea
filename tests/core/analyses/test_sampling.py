"""The sample that stands for a large cohort, from drawing it to the report."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from core import api, validation
from core.analyses import interface, livemap, policy
from core.analyses.sampling import NOT_DRAWN, load
from core.errors import MissingDataError
from core.features import batches
from core.features.batches import Limit, sample_patients, stay_batches
from core.features.case_mix import case_mix
from core.records import Cohort
from core.report import ImportReport
from core.simulation import simulate
from core.store.workspace import Workspace

STAYS = 300


@pytest.fixture(scope="module")
def cohort():
    found = simulate(STAYS, 2).cohort
    return Cohort.of(found.stays.assign(patient_id=found.stays.stay_id), found.events, True)


@pytest.fixture
def stored(cohort, monkeypatch):
    monkeypatch.setattr(livemap.fitting, "LIMIT", Limit(100))
    Workspace().cohorts.save("unit", [cohort], ImportReport())
    return "unit"


def test_a_sample_stops_at_its_hours_or_its_events(cohort):
    by_patients = set(sample_patients(cohort, 200, 0).stays.stay_id)
    dense = sample_patients(cohort, Limit(200, events=50_000), 0)
    assert 40_000 < len(dense.events) <= 50_000
    long = sample_patients(cohort, Limit(200, hours=5000), 0)
    assert 4000 < long.stays.stay_days.sum() * 24 <= 5000
    assert {*dense.stays.stay_id, *long.stays.stay_id} < by_patients
    assert len(sample_patients(cohort, Limit(200, events=1), 0)) == 1


def test_a_batch_of_dense_stays_is_smaller(cohort):
    some = cohort.select(cohort.stays.stay_id[:20])
    dense = Cohort.of(some.stays, pd.concat([some.events] * 20))
    assert len(list(stay_batches(some, 5000))) == 1
    assert len(list(stay_batches(dense, 5000))) > 2


def test_a_rare_drug_that_is_asked_for_is_drawn(cohort):
    drawn = sample_patients(cohort, 20, 0).stays.stay_id
    given = cohort.stays[~cohort.stays.stay_id.isin(drawn)].head(3)
    doses = given[["stay_id"]].assign(variable="antibiotic", time=given.admitted, text="colistin")
    rare = Cohort.of(cohort.stays, pd.concat([cohort.events, doses.assign(comparator=0)]))
    found = load(rare, Limit(20), 0, policy.fitting.named(policy.Settings(drugs=("colistin",))))
    assert len(found.data) == 20
    assert set(given.stay_id) < set(found.data.stays.stay_id)
    assert "with colistin came first" in found.note


def test_a_refusal_says_that_it_is_of_a_sample(cohort, monkeypatch):
    monkeypatch.setattr(livemap.fitting, "LIMIT", Limit(5))
    with pytest.raises(MissingDataError, match=f"random sample of 5 of {STAYS} patients"):
        livemap.fit(cohort)


def test_a_sample_that_lacks_what_the_whole_has_is_refused(cohort, monkeypatch):
    monkeypatch.setattr(livemap.fitting, "LIMIT", Limit(100))
    drawn = cohort.events.stay_id.isin(sample_patients(cohort, 100, 0).stays.stay_id)
    thin = Cohort.of(cohort.stays, cohort.events[~drawn])
    with pytest.raises(MissingDataError, match=r"something that SOFA scores.*random sample"):
        livemap.fit(thin)


def test_the_case_mix_is_the_same_in_batches(cohort, monkeypatch):
    whole = case_mix(cohort)
    monkeypatch.setattr(batches, "HOURS_AT_ONCE", 10_000)
    assert case_mix(cohort) == whole


def test_a_stored_cohort_is_predicted_by_name(stored, cohort, monkeypatch):
    model = api.fit("livemap", stored)
    wanted = api.predict(model, cohort, hour=24)
    monkeypatch.setattr(batches, "HOURS_AT_ONCE", 10_000)
    parts = list(api.predict_in_parts(model, stored, hour=24))
    assert len(parts) > 1
    assert_frame_equal(pd.concat(parts, ignore_index=True), wanted)


def test_a_model_is_tested_on_those_outside_its_sample(stored, monkeypatch, tmp_path):
    monkeypatch.setattr(interface, "MOST_TESTED", Limit(150, np.inf, np.inf))
    model = api.fit("livemap", stored)
    found = api.validate(model, stored, fitted_on=stored, report=tmp_path / "report.html")
    assert (found.details.already_seen, found.details.not_drawn) == (100, 50)
    assert model.training.patient_ids.isdisjoint(found.details.claims[0].rows.patient_id)
    assert "random sample of 150 of 200 patients" in found.method
    assert f"{NOT_DRAWN}: 50<" in (tmp_path / "report.html").read_text()


def test_a_file_counts_all_who_may_have_been_drawn_as_seen(stored, cohort):
    model = api.fit("livemap", stored)
    shared = livemap.ANALYSIS.shareable(model, validation.Origin.of(model.training, cohort).card)
    assert "sample was drawn from these" in " ".join(livemap.ANALYSIS.cautions(shared, cohort))
    with pytest.raises(MissingDataError, match="may have been fitted"):
        api.validate(shared, stored)


def test_an_evaluation_and_its_report_are_of_one_sample(stored, monkeypatch, tmp_path):
    monkeypatch.setattr(livemap.ANALYSIS, "evaluation_limit", Limit(120))
    found = api.evaluate("livemap", stored, report=tmp_path / "report.html")
    assert f"random sample of 120 of {STAYS} patients" in found.method
    assert found.training.sampled and found.training.patients == 120
    assert f"{NOT_DRAWN}: 180<" in (tmp_path / "report.html").read_text()


def test_a_report_by_name_has_the_filter_and_a_card_its_sample(stored, monkeypatch, tmp_path):
    monkeypatch.setattr(interface, "MOST_TESTED", Limit(150, np.inf, np.inf))
    api.filter_cohort(stored, "older", age=(40, None))
    found = api.recalibrate(api.starter_model("livemap"), "older", report=tmp_path / "report.html")
    assert "random sample of 150" in found.model.training.card.limits[-1]
    assert "Did not meet: Age at least 40" in (tmp_path / "report.html").read_text()

import json

import numpy as np
import pytest

from core.analyses import dosing
from core.analyses.dosing.choice import Reason
from core.errors import MissingDataError
from core.export import jsonable
from core.records import Cohort
from core.simulation import simulate
from core.stats.verdict import Verdict
from tests.charts import chart

pytestmark = pytest.mark.xdist_group("dosing")


@pytest.fixture(scope="module")
def on_mimic(real_cohort):
    return dosing.evaluate(real_cohort("mimic-iv-demo"))


def test_the_forecast_meets_its_targets_on_the_mimic_demo(on_mimic):
    report = on_mimic.details.forecast
    assert len(report.scores) == 4 + 9
    assert report.scores[0].cut_from_persistence.low > 0.15
    assert report.clearly_better == []
    assert report.baseline.rmse.value == pytest.approx(0.765, abs=0.02)
    assert on_mimic.figure("rmse").baseline == report.baseline.rmse
    assert report.scores[0].rises_foreseen.value < 0.1
    assert "better than letting the present values persist" in on_mimic.verdict
    assert on_mimic.standing is Verdict.BETTER
    assert "% of rises of 2" in on_mimic.verdict
    assert 0.87 <= report.coverage.value <= 0.93
    assert report.pairs.steps.sum() == report.errors.ensemble.sum() == report.steps
    assert {"all", "sex: female", "age: under 65"} <= {found.group for found in on_mimic.figures}


def test_on_the_mimic_demo_it_claims_no_gain_and_keeps_the_vasopressor(on_mimic):
    ours, paper, _ = on_mimic.details.explorer.low_pressure
    assert ours.steps == paper.steps > 100
    assert ours.stops == ours.lowers == 0
    assert paper.stops > paper.steps / 2
    assert "no gain" in on_mimic.verdict
    printed = json.loads(json.dumps(jsonable(on_mimic), allow_nan=False))
    assert printed["details"]["explorer"]["low_pressure"][0]["stops"] == 0


def test_a_model_moves_from_mimic_iv_to_mimic_iii(real_cohort):
    model, other = dosing.fit(real_cohort("mimic-iv-demo")), real_cohort("mimic-iii-demo")
    (said,) = dosing.ANALYSIS.claims(model, other)
    errors = said.rows[["predicted", "baseline"]].sub(said.rows.observed, axis=0).pow(2).mean()
    assert errors.predicted < errors.baseline
    low = dosing.predict(model, other).query("map < 65 and present_vasopressor > 0")
    assert len(low) > 100
    assert low.vasopressor.isna().all()
    eicu = dosing.predict(model, real_cohort("eicu-demo").select(["1156775"])).iloc[19]
    assert (eicu["map"], eicu.reason) == (45, Reason.CRITICAL)


def test_a_cohort_without_doses_still_gets_the_forecast():
    whole = simulate(12).cohort.known_after(40)
    events = whole.events[~whole.events.variable.isin(["iv_fluid", "norepinephrine"])]
    cohort, told = Cohort.of(whole.stays, events), []
    predicted = dosing.predict(dosing.fit(cohort), cohort)
    assert predicted.next_sofa.between(0, 24).all()
    assert set(predicted.reason) == {Reason.NO_EXPLORER}
    evaluation = dosing.evaluate(cohort, progress=lambda share, step: told.append(share))
    assert evaluation.details.explorer is None
    assert "too few doses" in evaluation.verdict
    assert np.diff(told).min() > -1e-9


def test_too_little_data_is_refused_with_the_reason():
    assert len(dosing.lacks(chart("0 heart_rate 80"))) == 2
    brief = Cohort.joined([chart("0 map 80", "2 map 70", stay=f"S{n}") for n in range(12)])
    with pytest.raises(MissingDataError, match="There are 0, from 0"):
        dosing.fit(brief)

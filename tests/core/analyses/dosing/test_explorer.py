"""The forecast and the choice rule, on the simulator, where the truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from components.dosing.patient_panel import panel
from components.patient.story import panel_of
from components.patient.subject import Subject
from core.analyses import dosing
from core.analyses.dosing import metrics
from core.analyses.dosing.choice import Reason, choose, papers_choice
from core.analyses.dosing.grid import FLUID, VASOPRESSOR
from core.analyses.dosing.moment import Moment
from core.analyses.dosing.steps import MAP, OUTCOMES, steps_of
from core.bedside.record import Present
from core.model_files import card_for
from core.scores.critical import Limit
from core.simulation import simulate
from core.stats.estimate import mean_estimate
from core.stats.verdict import Verdict
from tests.charts import chart
from tests.components.patient.sights import look_at

pytestmark = pytest.mark.xdist_group("dosing")


@pytest.fixture(scope="module")
def model():
    return dosing.fit(simulate(1000, seed=2).cohort, dosing.Settings(most_steps=20_000))


@pytest.fixture(scope="module")
def new():
    return simulate(200, seed=1)


@pytest.fixture(scope="module")
def steps(new):
    return steps_of(new.cohort).dosed


@pytest.fixture(scope="module")
def choices(model, steps):
    return choose(model.explorer, steps.starts, model.settings)


def test_chosen_doses_truly_beat_the_clinicians_and_the_same_dose_again(new, steps, choices):
    chose = np.isfinite(choices.fluid)
    moments = new.truth.stay_ids[steps.stay[chose]], steps.hour[chose]
    ours, clinicians, same = (
        new.truth.under_doses(*moments, doses.fluid[chose], doses.vasopressor[chose])
        for doses in (choices, steps, steps.starts)
    )
    assert chose[~steps.starts.critical].mean() > 0.85
    for other in (clinicians, same):
        gain = (other - ours).sofa_without_circulation.to_numpy()
        assert mean_estimate(gain, steps.patient[chose]).low > 0.02
        assert (ours["map"] < 65).mean() < (other["map"] < 65).mean()
    assert 0 < np.nanmean(choices.gain) < 1.5 * (same - ours).sofa_without_circulation.mean()


def test_it_claims_no_gain_where_doses_only_follow_severity():
    cohort = simulate(400, dose_effect=0).cohort
    model = dosing.fit(cohort, dosing.Settings(most_steps=12_000))
    chosen = dosing.predict(model, cohort.known_after(30)).dropna(subset="fluid")
    assert not model.explorer.evidence.allows_gain
    assert len(chosen) > 5000
    assert (chosen.predicted_gain == 0).all()
    assert not chosen.present_vasopressor.any()
    assert (chosen.vasopressor == chosen.present_vasopressor).all()


def test_every_choice_is_supported_near_and_safe(model, steps, choices):
    chose = np.isfinite(choices.fluid)
    starts, fluid, rate = steps.starts[chose], choices.fluid[chose], choices.vasopressor[chose]
    assert np.abs(fluid - starts.fluid).max() <= 500
    assert np.abs(rate - starts.vasopressor).max() <= 0.1 + 1e-9
    assert model.explorer.predicted(starts, fluid, rate)[:, MAP].min() >= 65
    for row in range(0, len(starts), 40):
        surface = model.explorer.surface(starts[row : row + 1], model.settings)
        assert surface.received[round(fluid[row] / 25), round(rate[row] * 100)] >= 5
        assert surface.supported.mean() < 0.4
    kept = choices.reason[chose] == Reason.KEPT
    assert kept.any()
    assert (fluid[kept] == starts.fluid[kept]).all()
    assert not rate[(starts.map > 85) & (starts.vasopressor == 0)].any()


def test_a_low_map_never_loses_vasopressor_though_the_papers_rule_takes_it(model, steps, choices):
    low = (steps.starts.map < 65) & (steps.starts.vasopressor > 0)
    present = steps.starts.vasopressor[low]
    assert (choices.vasopressor[low] >= present).sum() > 50
    assert not (choices.vasopressor[low] < present).any()
    _, papers = papers_choice(model.explorer, steps.starts[low], model.settings)
    assert (papers < present).mean() > 0.3


def test_that_holds_even_for_a_model_that_has_learnt_the_opposite(model, steps):
    ensemble = model.explorer.ensemble
    direct = ensemble.direct_weights.copy()
    direct[:, -1] = [5, 5, -20]
    rigged = replace(model.explorer, ensemble=replace(ensemble, direct_weights=direct))
    chosen = choose(rigged, steps.starts, model.settings)
    lowered = chosen.vasopressor < steps.starts.vasopressor
    assert lowered.sum() > 100
    assert steps.starts.map[lowered].min() >= 65


def test_a_stricter_rule_changes_fewer_doses(model, steps):
    strict = choose(model.explorer, steps.starts, replace(model.settings, clear_gain=20))
    assert Reason.BETTER not in strict.reason.tolist()
    alone = choose(model.explorer, steps.starts, replace(model.settings, support_patients=1000))
    assert set(alone.reason[~steps.starts.critical]) == {Reason.UNSUPPORTED}


def test_the_surface_and_the_readout_agree(model, new):
    moment = Moment.of(model, new.cohort.select(["S00001"]), 8)
    read = moment.compared({"some": (FLUID.levels[20], VASOPRESSOR.levels[7]), "vast": (9000, 3)})
    assert moment.surface.mean.shape == (3, 100, 100)
    np.testing.assert_allclose(
        read.loc["some", list(OUTCOMES)].astype(float), moment.surface.mean[:, 20, 7], atol=1e-3
    )
    assert read.map_low.some < read.map_least.some <= read.map_most.some < read.map_high.some
    assert not read.supported.vast


def test_the_forecast_beats_persistence_for_new_patients(model, new):
    steps = steps_of(new.cohort)
    (value, low, high), observed = model.forecaster(steps.starts), steps.next_sofa
    assert (
        metrics.error_cut(value - observed, steps.starts.sofa - observed, steps.patient).low > 0.2
    )
    assert 0.87 < np.mean((low <= observed) & (observed <= high)) < 0.93


@pytest.mark.parametrize(
    ("notes", "reason"),
    [
        (["0 heart_rate 80"], Reason.UNKNOWN),
        (["0 platelets 90", "0 map 80"], Reason.UNKNOWN),
        (
            ["0 platelets 90", "0 map 62", "1 iv_fluid 99", "0 norepinephrine 5 unit=mcg/min"],
            Reason.UNKNOWN,
        ),
        (["0 platelets 90", "0 map 80", "1 iv_fluid 99", "0 comfort_care yes"], Reason.COMFORT),
        (["0 platelets 90", "0 map 80", "1 iv_fluid 99", "0 norepinephrine 3"], Reason.UNSUPPORTED),
    ],
)
def test_it_abstains_and_says_why(model, notes, reason):
    row = dosing.predict(model, chart(*notes), last_only=True).iloc[0]
    assert row.reason == reason
    assert np.isnan([row.fluid, row.vasopressor]).all()
    assert np.isnan(row.next_sofa) == np.isnan(row.sofa)


@pytest.mark.parametrize(
    ("note", "said"),
    [
        ("4 map 45", "MAP 45 mmHg"),
        ("3.5 map 45", "fell to 45 mmHg"),
        ("4 sbp 70", "70 mmHg"),
        ("4 heart_rate 30", "30"),
        ("4 lactate 12", "lactate 12.0 mmol/L"),
        ("4 potassium 7.5", "potassium 7.5"),
        ("4 spo2 70", "70"),
    ],
)
def test_nothing_reassures_at_a_critical_value(model, note, said):
    calm = ["0 platelets 190", "0 map 85", "1 iv_fluid 99", "3.9 map 85", "4 temperature 37"]
    assert Moment.of(model, chart(*calm), 4)
    stay = chart(*calm, note)
    row, shown = dosing.predict(model, stay).iloc[4], panel(model, stay, 4)
    assert row.reason == Reason.CRITICAL
    assert np.isnan([row.fluid, row.vasopressor]).all()
    assert Moment.of(model, stay, 4) is None
    assert shown.summary.startswith(("Critical: ", "The MAP fell"))
    assert said in shown.summary
    assert bool(shown.sofa_overlay) == (round(row.next_sofa) > row.sofa)


def test_a_low_map_is_answered_with_more_or_not_at_all(steps, choices):
    low = (steps.starts.map < 65) & np.isfinite(choices.fluid)
    more = (choices.fluid > steps.starts.fluid) | (choices.vasopressor > steps.starts.vasopressor)
    assert low.sum() > 50
    assert more[low].all()


def test_a_forecast_found_worse_than_its_baseline_is_not_shown(model):
    assert model.forecaster.verdict is Verdict.BETTER
    poor = replace(model, forecaster=replace(model.forecaster, verdict=Verdict.WORSE))
    shown = panel(poor, chart("0 map 80"), 0)
    assert "did worse" in shown.summary
    assert shown.sofa_overlay == ()


def test_a_forecast_fall_is_not_called_recovery(model):
    stay = chart("0 gcs 9", "1 gcs 15", "21 gcs 15", "22 map 85")
    assert "old values leaving" in panel(model, stay, 22).summary
    assert "cannot rule out worsening" in panel(model, stay, 22).summary


@pytest.mark.parametrize(
    ("ward", "said"),
    [
        ({"present": Present(lag=7)}, "not known without recent data"),
        ({"limits": (Limit("sodium", 135, 150),)}, "Critical: sodium 131"),
    ],
)
def test_no_fall_is_forecast_from_old_data_or_beyond_a_wards_own_limit(model, ward, said):
    stay = chart("0 gcs 9", "1 gcs 15", "21 gcs 15", "22 map 85", "22 sodium 131")
    assert panel(model, stay, 22).sofa_overlay
    shown = panel_of("dosing", model, stay, look_at(Subject(stay, {}, {}, **ward), 22).bedside)
    assert said in shown.summary and not shown.sofa_overlay


def test_the_forecasts_words_go_by_a_wards_own_limits(model):
    def said(lowest, *notes):
        stay = chart("0 platelets 190", *notes, "4 temperature 37")
        return panel(model, stay, 4, limits=(Limit("map", lowest),)).summary

    assert said(50, "4 map 55").startswith("SOFA, now 1")
    assert said(70, "4 map 65").startswith("Critical: MAP 65 mmHg.")
    assert said(70, "3.5 map 65", "3.9 map 85").startswith("The MAP fell to 65 mmHg")


def test_the_patient_panel_draws_the_forecast_and_names_no_dose(model, new):
    stay = new.cohort.select(["S00002"])
    shown, row = panel(model, stay, 12), dosing.predict(model, stay).iloc[12]
    (line,) = shown.sofa_overlay
    assert (line.hours, line.values) == ([12, 16], [row.sofa, row.next_sofa])
    assert (line.low[1], line.high[1]) == (row.next_sofa_low, row.next_sofa_high)
    assert f"{row.next_sofa:.1f} in 4 hours" in shown.summary
    assert "fluid" not in shown.summary
    assert panel(model, chart("0 heart_rate 80"), 0).sofa_overlay == ()


def test_a_shared_explorer_has_no_small_count_and_chooses_the_same(model, new, steps, choices):
    explorer = dosing.ANALYSIS.shareable(model, card_for("a unit", new.cohort)).explorer
    for received, needed in zip(explorer.support.received, explorer.support.needed(5), strict=True):
        assert set(np.unique(received[received < 10])) <= {0, needed}
    again = choose(explorer, steps.starts, model.settings)
    np.testing.assert_equal(vars(again), vars(choices))
    with pytest.raises(ValueError, match="cycle"):
        replace(explorer.support, children=explorer.support.children * 0)


def test_recalibrating_removes_the_mean_error(model, new):
    ensemble = model.forecaster.ensemble
    raised = replace(ensemble, output_bias=ensemble.output_bias + 1)
    high = replace(model, forecaster=replace(model.forecaster, ensemble=raised))
    few = new.cohort.select(new.cohort.stays.stay_id[:20])
    (said,) = dosing.ANALYSIS.claims(dosing.ANALYSIS.recalibrate(high, few), few)
    assert said.rows.predicted.mean() == pytest.approx(said.rows.observed.mean(), abs=0.01)

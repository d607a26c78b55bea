import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score

from components.patient.story import panel_of
from components.patient.subject import Subject
from components.warning.evidence import evidence
from components.warning.patient_panel import panel
from components.warning.words import reason_text, risk_sentence
from core.analyses import warning
from core.analyses.warning.burden import episodes, warned
from core.analyses.warning.events import events
from core.analyses.warning.hours import Hours
from core.analyses.warning.scoring import Scorer
from core.analyses.warning.signs import SIGNS
from core.bedside.record import Present
from core.concepts.variables import VARIABLES
from core.errors import MissingDataError
from core.records import Cohort
from core.scores.critical import Limit
from core.scores.hourly import as_known
from core.simulation import simulate
from core.sources import reading, shelf
from core.stats.ranking import average_precision_estimate
from tests.charts import at, chart
from tests.components.patient.sights import look_at
from tests.test_cli import atlas  # noqa: F401

pytestmark = pytest.mark.xdist_group("warning")

WELL = "0 heart_rate 70; 0 map 90; 0 resp_rate 14; 0 spo2 98"
SPARSE = "0 heart_rate 70; 0 map 90"
SEPTIC = "0 heart_rate 138; 0 map 58; 0 temperature 39.6; 0 lactate 5.8"
# Each from its usual value to a grave one, written apart from the model's own signs.
COURSES = [
    *[("map", 90, 30), ("sbp", 130, 50), ("dbp", 70, 20), ("spo2", 98, 60)],
    *[("heart_rate", 70, 190), ("heart_rate", 70, 25), ("resp_rate", 14, 55), ("resp_rate", 14, 3)],
    *[("temperature", 37, 42), ("temperature", 37, 31), ("gcs", 15, 3), ("gcs_motor", 6, 1)],
    *[("lactate", 1, 20), ("ph", 7.4, 6.8), ("bicarbonate", 24, 5), ("paco2", 40, 110)],
    *[("pao2", 100, 35), ("fio2", 0.21, 1), ("oxygen_flow", 0, 15), ("urine", 100, 0)],
    *[("creatinine", 0.8, 9), ("bilirubin", 0.5, 25), ("platelets", 250, 3), ("inr", 1, 8)],
    *[("wbc", 8, 60), ("wbc", 8, 0.2), ("potassium", 4, 8), ("potassium", 4, 2)],
    *[("sodium", 140, 175), ("sodium", 140, 110), ("glucose", 100, 20), ("hemoglobin", 14, 4)],
    ("norepinephrine", 0.01, 1.5),
]


@pytest.fixture(scope="module")
def cohort():
    return simulate(150, 0).cohort


@pytest.fixture(scope="module")
def model(cohort):
    return warning.fit(cohort)


def stay(notes, **facts):
    return chart(*notes.split(";"), **facts)


def causes(notes, model=None, **more):
    found = warning.marks(as_known(stay(notes)), model, recorded=VARIABLES, **more)
    assert found.marked[-1] == found.causes.iloc[-1].any()
    return [name for name in found.causes if found.causes[name].iloc[-1]]


def risk(model, notes):
    return warning.predict(model, stay(notes)).risk.to_numpy()


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        (WELL, []),
        (SEPTIC, ["critical", "untreated_sepsis"]),
        (f"{WELL}; 0 blood_culture S.aureus", ["culture_not_covered"]),
        (f"{WELL}; 0.5 map 45; 0.5 heart_rate 150", ["critical"]),
        (f"{WELL}; 8 norepinephrine 0.1; 8 ventilation invasive", []),
        (f"{WELL}; 0 lactate 3; 0 antibiotic meropenem; 8 map 80", []),
        (f"{SEPTIC}; 0 comfort_care yes", []),
    ],
)
def test_what_marks_a_bed_with_no_model(notes, expected):
    assert causes(notes) == expected


def test_a_ward_marks_by_its_own_limits():
    assert causes("0 lactate 3", limits=(Limit("lactate", at_or_above=3),)) == ["critical"]


def test_a_crash_is_warned_of_in_its_first_hour_but_not_under_comfort_care(model):
    crash = f"{SEPTIC}; 0 sbp 70; 0 resp_rate 36; 0 spo2 85; 0 gcs 9"
    assert "warning" in causes(crash, model)
    assert causes(WELL, model) == causes(f"{crash}; 0 comfort_care yes", model) == []


@pytest.mark.parametrize("seed", range(2))
def test_worse_never_reads_as_better(model, seed):
    generator = np.random.default_rng(seed)
    readings = [
        (hour, COURSES[course], generator.uniform(0, 0.5))
        for course in range(len(COURSES))
        for hour in generator.choice(60, 5, replace=False) / 2
    ]

    def record(name, worse=None):
        notes = ["30 weight 80"]
        for hour, course, share in readings:
            variable, usual, grave = course
            further = share + generator.uniform(0, 0.5) * generator.integers(2) * (course == worse)
            value = usual + further * (grave - usual)
            notes.append(f"{hour} {variable} {round(value) if 'gcs' in variable else value}")
        return chart(*notes, stay=name)

    stays = [record("as it was"), *(record(str(course), course) for course in COURSES)]
    found = warning.predict(model, Cohort.joined(stays))
    for column in ("risk", "warned"):
        first, *worsened = found[column].fillna(0).to_numpy().reshape(len(stays), -1)
        assert (worsened >= first - 1e-9).all()
    assert found.groupby("stay_id").risk.sum().nunique() > len(COURSES) / 2


@pytest.mark.parametrize("support", ["norepinephrine 0.2", "ventilation invasive"])
def test_a_support_raises_the_risk_as_it_begins_and_then_leaves_what_it_is_of(model, support):
    notes = f"{WELL}; 3 map 60"
    assert risk(model, f"{notes}; 2 {support}")[2] > risk(model, notes)[2]
    found = warning.explain(model, as_known(stay(f"{notes}; 2 {support}")), np.array([2, 3]))
    assert [len(one.events) for one in found] == [3, 2]


def test_neither_suspicion_nor_the_clock_moves_the_risk(model):
    tests = "0 lactate 1; 0 ph 7.4; 0 blood_culture pending; 0 antibiotic meropenem"
    assert risk(model, f"{WELL}; {tests}") == pytest.approx(risk(model, WELL))
    assert risk(model, WELL.replace("0 ", "90 ", 1).replace("; 0", "; 90"))[-1] == risk(model, WELL)


def test_a_monitors_passing_artefact_leaves_no_trace_in_the_risk(model):
    steady = "1 heart_rate 80", "1 map 80", "1.25 map 80", "2 map 80"
    risks = [
        warning.marks(as_known(chart(*steady, *more)), model).risk[-1]
        for more in ((), ["1.2 map 20"])
    ]
    assert risks[0] == risks[1]


def test_a_mean_pressure_alone_weighs_as_much_as_with_its_systolic(model):
    alone = "0 heart_rate 125; 0 map 46"
    assert risk(model, alone) == pytest.approx(
        risk(model, f"{alone}; 0 sbp 67; 0 dbp 37"), rel=0.05
    )
    assert risk(model, alone) > risk(model, f"{alone}; 0 resp_rate 14; 0 spo2 99")


def test_without_vital_signs_there_is_no_risk_and_no_reassurance(model):
    assert np.isnan(risk(model, f"{WELL}; 7 sodium 140")[-1])
    assert panel(model, stay("0 heart_rate 70"), 0).summary.startswith("The risk is not known")
    assert "no recent breathing or SpO2" in panel(model, stay(SPARSE), 0).summary


def test_a_model_that_saw_few_deaths_says_so(model):
    thin = replace(model, scarce_events=("death",))
    assert "few cases of death, so" in panel(thin, stay(WELL), 0).summary


@pytest.mark.parametrize("grave", ["0 potassium 7.2", "0 ventilation invasive", "0 sodium 131"])
def test_no_low_risk_stands_beside_a_critical_value_or_life_support(model, grave):
    strict = {"limits": (Limit("sodium", 135, 150),)} if "sodium" in grave else {}
    assert "% risk" in panel(model, stay(WELL), 0, **strict).summary
    shown = panel(model, stay(f"{WELL}; {grave}"), 0, **strict)
    assert "%" not in shown.summary and np.isnan(shown.tracks[0].lines[0].values[0])


def test_the_pf_ratio_follows_the_units():
    reason = warning.Reason("poor oxygenation", "pf_ratio", 150)
    assert reason_text(reason, si=True) == "poor oxygenation (PaO2/FiO2 20.0 kPa)"


def test_no_risk_is_given_from_old_data(model):
    old = look_at(Subject(stay(WELL), {}, {}, present=Present(lag=3)), 0).bedside
    assert "%" not in panel_of("warning", model, stay(WELL), old).summary


def test_a_warning_gives_its_risk_only_when_that_is_high():
    why = warning.Explanation((), ("death",), ())
    assert risk_sentence(0.02, why) == "Raised risk of death within 12 h."
    assert risk_sentence(0.39, why).startswith("39% risk of death")
    assert risk_sentence(0.64, why).startswith("40% or higher risk of death")
    assert risk_sentence(0.4, why).startswith("40% risk of death")


def test_the_reasons_are_the_values_that_are_abnormal(model):
    def reasons(notes):
        hourly = as_known(stay(notes))
        return {reason_text(r) for r in warning.explain(model, hourly, hourly.last_rows)[0].reasons}

    assert reasons(f"{WELL}; 1 map 78; 1 heart_rate 95") == set()
    assert reasons(f"{WELL}; 1 map 45; 1 lactate 11") == {
        "low blood pressure (MAP 45 mmHg)",
        "raised lactate (11.0 mmol/L)",
    }
    assert reasons(f"{WELL}; 1 map 45; 2 map 85") == {"low blood pressure (MAP 45 mmHg within 6 h)"}


def test_every_sign_has_words():
    for sign in SIGNS:
        if sign.subject != "age":
            assert reason_text(warning.Reason(sign.words, sign.subject, sign.extreme), si=True)


def test_predictions_name_the_critical_values_and_the_checks(model):
    others = chart("0 antibiotic meropenem", "0 blood_culture negative", stay="B")
    row = warning.predict(model, Cohort.joined([stay(SEPTIC), others])).iloc[0]
    assert (row.marked, row.critical, row.checks) == (1, "map;lactate", "untreated_sepsis")
    assert warning.predict(model, stay(SEPTIC)).checks.tolist() == [""]
    assert any("no antibiotics" in note for note in warning.ANALYSIS.cautions(model, stay(SEPTIC)))


@pytest.mark.parametrize("held_bytes", [0, 1 << 20])
def test_the_command_judges_the_checks_by_all_its_batches(atlas, monkeypatch, held_bytes):  # noqa: F811
    batches = [stay(SEPTIC), chart("0 antibiotic meropenem", "0 blood_culture negative", stay="B")]
    monkeypatch.setattr(reading, "read_batches", lambda *_: iter(batches))
    monkeypatch.setattr(shelf, "_HELD_BYTES", held_bytes)
    printed = pd.read_csv(io.StringIO(atlas("predict", "warning", "a.csv", "--using", "starter")))
    assert printed.checks.fillna("").tolist() == ["untreated_sepsis", ""]
    assert "no antibiotics" not in atlas.notes


def test_the_threshold_follows_the_burden_with_no_refit(model):
    others = simulate(150, 1).cohort
    quiet = model.with_burden(0.05)
    assert quiet.curves is model.curves
    assert quiet.threshold > model.threshold > model.with_burden(0.4).threshold
    assert quiet.expected_burden == pytest.approx(0.05)
    found = warning.predict(quiet, others)
    begun = episodes(found.warned.to_numpy() > 0, found.hour.to_numpy())
    assert 0.02 < 24 * begun.mean() < 0.08


def test_a_warning_stands_until_the_risk_has_clearly_fallen():
    risks = np.array([0.07, 0.1, 0.07, 0.05, 0.07, 0.2, np.nan, 0.07, 0.2, 0.07])
    hour = np.array([*range(9), 0])
    assert np.flatnonzero(warned(risks, 0.1, hour)).tolist() == [1, 2, 5, 8]


def test_marks_within_six_hours_are_one_episode():
    marked = np.isin(np.arange(20), [0, 6, 13])
    assert np.flatnonzero(episodes(marked, np.arange(20))).tolist() == [0, 13]


def test_an_event_is_a_death_or_a_support_after_a_day_without_it():
    notes = "2 norepinephrine 0.1 end=4; 20 dopamine 5 end=21; 50 phenylephrine 1"
    found = events(stay(f"{notes}; 8 ventilation invasive", ended=at(60), outcome="died"))
    assert np.argwhere(found).tolist() == [[8, 2], [50, 1], [60, 0]]


def test_only_a_mark_in_the_twelve_hours_before_catches_an_event():
    hours = Hours.of(stay(f"{WELL}; 20 ventilation invasive; 40 map 70"))
    scorer = Scorer(hours, hours.stay)
    leads = [scorer.leads(hours.hour == hour)[1].item() for hour in (7, 8, 19, 20)]
    assert leads == [-1, 11, 0, -1]
    assert np.flatnonzero(hours.any_ahead).tolist() == list(range(8, 20))
    assert np.flatnonzero(hours.settled)[-1] == 28


def test_too_few_events_are_refused(cohort):
    with pytest.raises(MissingDataError, match="at least 10 patients"):
        warning.fit(cohort.select(cohort.stays.stay_id[:5]))


def test_recalibration_expects_as_many_events_as_happened_at_the_burden_asked(model, cohort):
    timid = replace(model, curves=replace(model.curves, intercepts=model.curves.intercepts - 2))
    mended = warning.ANALYSIS.recalibrate(timid, cohort)
    before, after = (warning.ANALYSIS.claims(one, cohort)[0].rows for one in (timid, mended))
    assert before.predicted.sum() < after.observed.sum() / 3
    assert after.predicted.sum() == pytest.approx(after.observed.sum())
    found = warning.predict(mended.with_burden(0.1), cohort)
    assert 0.08 < 24 * episodes(found.warned.to_numpy() > 0, found.hour.to_numpy()).mean() < 0.12


def test_no_threshold_rests_on_a_few_patients(model, cohort):
    mended = warning.ANALYSIS.recalibrate(model, cohort)
    peaks = warning.predict(mended, cohort).groupby("stay_id").risk.max()
    assert (peaks >= mended.thresholds.levels[1]).sum() >= 10


def test_an_evaluation_gives_the_baselines_and_every_mark():
    found = warning.evaluate(replace(simulate(100, 2).cohort, simulated=False))
    assert found.verdict.endswith("the pages use the starter instead.")
    assert found.figure("auroc").model.value > found.figure("auroc_beside_hour").baseline.value
    table = found.details.marks.set_index("rule")
    assert table.caught["all"] >= table.caught[["warning", "critical"]].max()
    assert table.burden["warning"] == pytest.approx(found.figure("burden").model.value)
    assert "Events caught against burden" in str(evidence(found.details))


def test_average_precision_matches_scikit_learn():
    generator = np.random.default_rng(0)
    outcome, score = generator.random(200) < 0.2, generator.integers(9, size=200)
    found = average_precision_estimate(outcome, score, np.arange(200))
    assert found.value == pytest.approx(average_precision_score(outcome, score))

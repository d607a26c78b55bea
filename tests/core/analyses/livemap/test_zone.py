"""Invented patients, of whom the map must never say that all is well."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from components.livemap.patient_panel import panel
from components.livemap.radial import marks
from components.theme import FAINT
from core.analyses import livemap
from core.analyses.livemap import Settings
from core.analyses.livemap.prediction import without_treatment
from core.concepts.variables import VARIABLES
from core.records import DOSE_UNKNOWN, Cohort
from core.scores.critical import DEFAULT_LIMITS, Limit
from tests.core.analyses.livemap.conftest import ADMITTED, WELL, state

pytestmark = pytest.mark.xdist_group("livemap")

PANEL = {"sodium": 140, "bun": 14, "bicarbonate": 25, "ast": 25, "albumin": 4, "wbc": 7, "inr": 1}
TUBE = (0, "ventilation", None, {"text": "invasive"})
WORST = {
    **{"map": [30], "sbp": [50], "spo2": [60], "gcs": [3], "platelets": [5], "albumin": [1]},
    **{"hematocrit": [12], "hemoglobin": [4], "lactate": [20], "creatinine": [12], "bun": [180]},
    **{"bilirubin": [35], "ast": [5000], "inr": [9], "heart_rate": [25, 200], "ph": [6.8, 7.7]},
    **{"resp_rate": [4, 55], "temperature": [31, 42], "potassium": [2, 8], "sodium": [110, 175]},
    **{"glucose": [20, 900], "wbc": [0.2, 70], "paco2": [15, 110], "bicarbonate": [4, 48]},
}


@pytest.fixture(scope="module")
def narrow(cohort):
    """Fitted where nobody had a vasopressor or a lactate, and without most critical variables."""
    events = cohort.events
    absent = [
        "norepinephrine",
        "epinephrine",
        "vasopressin",
        "dopamine",
        "phenylephrine",
        "lactate",
    ]
    thin = replace(cohort, events=events[~events.variable.isin(absent)].reset_index(drop=True))
    features = ("creatinine", "bilirubin", "wbc", "temperature", "lactate", "vasopressor")
    return livemap.fit(thin, Settings(features))


@pytest.fixture(params=["default", "narrow", "own"])
def any_map(request, model, narrow):
    own = replace(model, settings=Settings(reference="own"))
    return {"default": model, "narrow": narrow, "own": own}[request.param]


def placed(model, patients):
    events = patients.rename_axis("stay_id").melt(ignore_index=False).dropna().reset_index()
    stays = pd.DataFrame({"stay_id": patients.index.astype(str), "admitted": ADMITTED})
    events = events.assign(stay_id=events.stay_id.astype(str), time=ADMITTED)
    rows = livemap.predict(model, Cohort.of(stays, events), last_only=True)
    return rows.set_index("stay_id").loc[stays.stay_id]


def assert_worse_is_never_nearer(model, count=3000):
    random, before, after = np.random.default_rng(0), {}, {}
    changed, kept = random.integers(len(WORST), size=count), random.uniform(0.3, 1, count)
    for at, (name, ends) in enumerate(WORST.items()):
        usual, worst = random.uniform(*VARIABLES[name].normal, count), random.choice(ends, count)
        ill = random.random(count) ** 2 * (random.random(count) < kept - 0.3)
        worse = np.where(changed == at, ill + (1 - ill) * random.random(count) ** 2, ill)
        usual[(random.random(count) > kept) & (changed != at)] = np.nan
        before[name], after[name] = (usual + share * (worst - usual) for share in (ill, worse))
    before, after = (pd.DataFrame(v).round({"gcs": 0}) for v in (before, after))
    first, second = placed(model, before), placed(model, after)
    assert (first.distance - second.distance).max() <= 0.05
    assert not (first.distance.notna() & second.distance.isna()).any()
    critical = np.any(
        [
            (after[x.variable] < x.below) | (after[x.variable] >= x.at_or_above)
            for x in DEFAULT_LIMITS
        ],
        axis=0,
    )
    assert 0.2 < critical.mean() < 0.9
    assert (second.distance[critical] > model.healthy_edge).all()


def test_a_worse_value_is_never_nearer_and_a_critical_one_never_inside(any_map):
    assert_worse_is_never_nearer(any_map)


def test_that_holds_on_a_map_of_real_patients(real_cohort):
    assert_worse_is_never_nearer(livemap.fit(real_cohort("mimic-iv-demo")))


@pytest.mark.parametrize(
    ("rows", "headline"),
    [
        (state(map=40), "MAP low"),
        (state(lactate=12), "Lactate high"),
        (state(potassium=7.5), "Potassium high"),
        (state(ph=7.05), "pH low"),
        (state(glucose=25), "Glucose low"),
        (state(heart_rate=30), "Heart rate low"),
        (state(hemoglobin=5), "Haemoglobin low"),
        (state(norepinephrine=0.02), "Vasopressor"),
        ([*state(), TUBE], "Ventilated"),
        ([(0, "map", 40)], "MAP low"),
    ],
)
def test_one_danger_is_outside_the_zone_whatever_else_is_normal(any_map, one_stay, rows, headline):
    for results in ([], [(0, name, value) for name, value in PANEL.items()]):
        row = livemap.predict(any_map, one_stay(*rows, *results)).iloc[0]
        assert round(row.distance, 2) > round(row.healthy_edge, 2)
        assert row.driver == headline


def test_the_lifted_keep_their_order(model):
    creatinine = pd.DataFrame({"creatinine": [1.2, 1.5, 2, 4, 9]})
    rows = placed(model, creatinine.assign(**WELL | {"hemoglobin": 6} | dict(creatinine)))
    assert rows.mahalanobis.iloc[0] < model.healthy_edge
    assert (np.diff(rows.distance) > 0).all()


def test_a_ward_may_have_its_own_limits(model, one_stay):
    stay = one_stay(*state(map=62))
    assert livemap.predict(model, stay).distance[0] < model.healthy_edge
    row = livemap.place(model, stay, limits=(Limit("map", below=65),)).iloc[0]
    assert (row.distance > model.healthy_edge, row.driver) == (True, "MAP low")


@pytest.mark.parametrize(
    ("changes", "headline"),
    [
        ({"norepinephrine": 0.49, "ast": 9000, "bilirubin": 14, "platelets": 15}, "Vasopressor"),
        ({"norepinephrine": 0.49, "potassium": 7}, "Potassium high"),
        ({"norepinephrine": 0.49, "potassium": 2.7, "lactate": 4.6}, "Vasopressor"),
        ({"norepinephrine": 0.03, "platelets": 15}, "Platelets low"),
        ({"creatinine": 6, "ast": 9000}, "Creatinine high"),
        ({"ast": 9000}, "Ventilated"),
    ],
)
def test_the_headline_is_the_gravest_threat(model, one_stay, changes, headline):
    assert livemap.predict(model, one_stay(*state(**changes), TUBE)).driver[0] == headline


def test_a_usual_value_is_never_called_high_or_low(model, one_stay):
    stay = one_stay(*state(wbc=5.3, lactate=1.9, platelets=155))
    assert pd.isna(livemap.predict(model, stay).driver[0])


def test_a_map_says_what_it_cannot_use(narrow, one_stay):
    usable = [(0, "creatinine", 1), (0, "bilirubin", 1), (0, "wbc", 7), (0, "temperature", 37)]
    stay = one_stay(*usable, (1, "norepinephrine", 0.5), (2, "lactate", 1), (2, "map", 40))
    rows = livemap.predict(narrow, stay)
    assert rows.unused.fillna("").tolist() == ["", "Vasopressor", "Lactate, Vasopressor, MAP"]
    assert (rows.measured.tolist(), rows.features.tolist()) == ([4, 4, 4], [4, 5, 7])
    assert "cannot use: Lactate, Vasopressor" in livemap.ANALYSIS.cautions(narrow, stay)[-1]


def test_a_second_vasopressor_of_unknown_dose_does_not_hide_the_first(model, one_stay):
    rows, second = state(norepinephrine=0.5), (0, "vasopressin", 1e-6, {"detail": DOSE_UNKNOWN})
    one = livemap.predict(model, one_stay(*rows)).iloc[0]
    two = livemap.predict(model, one_stay(*rows, second))
    assert (two.distance[0], two.unused[0]) == (one.distance, "Vasopressor of unknown dose")


def test_between_trial_arms_only_critical_values_lift(narrow, one_stay):
    stay = one_stay(*state(wbc=7, norepinephrine=0.5), (1, "map", 40))
    rows = without_treatment(livemap.predict(narrow, stay))
    assert (rows.distance > rows.healthy_edge).tolist() == [False, True]


def test_a_lone_danger_lies_nearer_than_many(model, one_stay):
    alone = livemap.predict(model, one_stay((0, "norepinephrine", 0.5)))
    failing = {"map": 45, "lactate": 12, "gcs": 3, "platelets": 15, "creatinine": 5}
    many = livemap.predict(model, one_stay(*state(norepinephrine=0.5, **failing)))
    assert model.healthy_edge < alone.distance[0] < many.distance[0]


@pytest.mark.parametrize(
    ("more", "headline"),
    [
        ((0, "platelets", 49), "Platelets low"),
        ((0, "dobutamine", 8), "Inotrope"),
        ((0, "dialysis", None, {"text": "yes"}), "Dialysis"),
    ],
)
def test_a_failing_organ_inside_the_zone_is_named_and_coloured(model, one_stay, more, headline):
    wide = replace(model, healthy_edge=5)
    values = {name: value for name, value in (WELL | PANEL).items() if name != "platelets"}
    stay = one_stay(*((0, *result) for result in values.items()), more)
    shown = panel(wide, stay, 0)
    assert shown.summary.startswith(headline)
    assert "inside the reference zone although an organ is failing" in shown.summary
    assert "Reference zone" not in shown.tracks[1].strips[0].labels.tolist()
    assert marks(livemap.predict(wide, stay), 9)["marker"]["color"] != [FAINT]


def test_an_unrousable_patient_is_outside_for_that_reason(model, one_stay):
    stay = one_stay(*state(), (1, "acvpu", None, {"text": "unresponsive"}))
    summary = panel(model, stay, 1).summary
    assert summary.startswith("Unrousable.")
    assert "outside the reference zone because of a critical value" in summary


def test_recalibration_draws_the_zone_around_the_new_reference_and_moves_nobody(model, cohort):
    narrow = replace(model, healthy_edge=model.healthy_edge / 3)
    mended = livemap.ANALYSIS.recalibrate(narrow, cohort)
    assert mended.healthy_edge == pytest.approx(model.healthy_edge, rel=0.1)
    assert mended.geometry is model.geometry
    before, after = (livemap.ANALYSIS.claims(one, cohort)[-1].rows for one in (narrow, mended))
    assert before.observed.mean() > 30 and after.observed.mean() == pytest.approx(10, abs=1)

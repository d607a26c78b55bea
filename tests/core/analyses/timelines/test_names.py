from dataclasses import replace

import numpy as np
import pytest

from components.timelines.patient_panel import panel
from components.timelines.stay_figure import stay_figure
from components.timelines.stay_view import stay_aside
from core.analyses import timelines
from core.analyses.timelines import FuzzySets, Kind, rename, timeline
from core.analyses.timelines.bedside_names import ATYPICAL
from core.analyses.timelines.clustering import cluster
from core.analyses.timelines.marks import level_mark
from core.errors import AtlasError
from core.scores.critical import Limit
from core.scores.hourly import as_known
from core.store.workspace import Workspace
from tests.charts import chart

pytestmark = pytest.mark.xdist_group("timelines")

with_saved_work = timelines.ANALYSIS.with_saved_work
CALM = {"heart_rate": 70, "map": 90, "resp_rate": 14, "temperature": 36.6, "lactate": 1.0}


def calm(*more, **changes):
    return chart(*(f"0 {name} {value}" for name, value in (CALM | changes).items()), *more)


def seen(model, stay):
    return timelines.predict(model, stay).iloc[0]


def test_a_name_keeps_only_what_is_true_of_the_patient(planted):
    _, model = planted
    typical, racing = seen(model, calm()), seen(model, calm(heart_rate=125))
    assert typical.monitoring_cluster == racing.monitoring_cluster
    assert typical.monitoring_name == model.monitoring.names[typical.monitoring_cluster]
    kept = set(typical.monitoring_name.split(", ")) - {"slower pulse"}
    assert set(racing.monitoring_name.split(", ")) == kept


@pytest.mark.parametrize("change", [{"map": 40}, {"heart_rate": 30}, {"potassium": 7.5}])
def test_no_view_names_a_calm_cluster_at_a_critical_value(planted, change):
    (_, model), stay = planted, calm(**change)
    assert seen(model, stay).monitoring_name == ATYPICAL
    found = timeline(model, stay)
    views = repr([panel(model, stay, 0), stay_figure(found, 0, False), stay_aside(found, 0, False)])
    assert not any(mark.words in views for marks in model.monitoring.marks for mark in marks)


def test_the_name_and_the_handover_go_by_a_wards_own_limits(planted):
    (_, model), stay = planted, calm(sodium=131)
    usual, strict = panel(model, stay, 0), panel(model, stay, 0, limits=(Limit("sodium", 135),))
    assert "sodium low (131" in usual.summary and "Most like" in str(usual.card)
    assert "sodium critically low (131" in strict.summary and "unlike" in str(strict.card)


def test_a_higher_pressure_needs_every_pressure_to_agree():
    values = {
        "sbp": np.array([130, 130, 130, 100, np.nan]),
        "map": np.array([80, np.nan, 62, 80, 80]),
    }
    holds = level_mark("sbp", True, 115).holds(values, np.arange(5))
    assert holds.tolist() == [True, True, False, False, False]


def test_a_therapy_name_claims_only_this_patients_drugs_and_day(simulated):
    cohort, model = simulated
    found = timelines.predict(model, cohort)
    days = found.therapy_name.str.extract(r"days (\d+)–(\d+)").astype(float)
    assert days[0].notna().any()
    assert not ((found.therapy_day < days[0]) | (found.therapy_day > days[1])).any()
    assert "with" not in seen(model, calm("0 antibiotic amikacin")).therapy_name


def test_real_hours_of_low_pressure_are_never_named_for_a_higher_one(real_cohort, predicted_for):
    cohort = real_cohort("mimic-iv-demo")
    low = as_known(cohort).last("map") < 60
    names = predicted_for("mimic-iv-demo").monitoring_name
    claims = names.str.contains(r"high\w* (?:MAP|\w+ pressure)")
    assert low.sum() > 300
    assert claims.any()
    assert not claims[low].any()


def test_a_given_name_is_kept_for_its_fit_and_obeys_the_same_rule(planted):
    cohort, model = planted
    number = int(seen(model, calm()).monitoring_cluster)
    rename(Workspace().saved, model.monitoring, number, " Stable,  normal sodium ")
    saved = Workspace().saved
    named = with_saved_work(saved, model)
    assert named is with_saved_work(saved, model)
    assert seen(named, calm(sodium=140)).monitoring_name == "Stable, normal sodium"
    for unlike in (
        calm(sodium=128),
        calm(sodium=140, map=40),
        calm(sodium=140, heart_rate=125),
        calm("0 norepinephrine 0.3", sodium=140),
        calm("0 ventilation invasive", sodium=140),
    ):
        assert "Stable" not in seen(named, unlike).monitoring_name
    assert with_saved_work(saved, timelines.fit(cohort)).monitoring.given
    other = timelines.fit(cohort, replace(model.settings, monitoring_clusters=2))
    assert with_saved_work(saved, other) is other
    rename(saved, model.monitoring, number, "")
    assert with_saved_work(saved, model) is model


def test_a_name_that_an_earlier_release_stored_still_opens(planted):
    sets = {"map": FuzzySets(50.0, 110.0), "norepinephrine": FuzzySets(0.02, 0.5)}
    modes = np.array([[3, 0], [1, 4]], "uint8")
    clustering = cluster(Kind.MONITORING, sets, modes, modes[[0, 0, 1]], k=2, seed=0)
    saved = Workspace().saved
    saved.put("timelines/names/4d3b13d6c6d6645fe5ebefb1e16daffb", "2", "Shock")
    for kept, number in ((clustering, 2), (clustering.without([1]), 1)):
        named = with_saved_work(saved, replace(planted[1], monitoring=kept, death_rates=()))
        assert named.monitoring.given == {number: "Shock"}


def test_a_given_name_is_never_used_at_a_critical_value(planted):
    _, model = planted
    leaning = tuple(usual | {("potassium", 1)} for usual in model.monitoring.usual)
    given = dict.fromkeys(range(1, model.monitoring.k + 1), "stable")
    named = replace(model, monitoring=replace(model.monitoring, usual=leaning, given=given))
    assert seen(named, calm(potassium=5.6)).monitoring_name == "stable"
    assert seen(named, calm(potassium=8)).monitoring_name not in ("stable", ATYPICAL)


@pytest.mark.parametrize(
    ("number", "name", "message"),
    [
        (0, "x", "Choose one"),
        (2, "x" * 61, "up to 60"),
        (2, "a\0", "printable"),
        (2, "A", "already"),
    ],
)
def test_a_bad_name_is_refused(planted, number, name, message):
    saved, clustering = Workspace().saved, planted[1].monitoring
    rename(saved, clustering, 1, "A")
    with pytest.raises(AtlasError, match=message):
        rename(saved, clustering, number, name)


def test_with_only_icu_outcomes_deaths_are_a_share_of_everyone(planted):
    cohort, _ = planted
    died = cohort.stays.stay_id.str.startswith("shock")
    stays = cohort.stays.assign(
        outcome=np.where(died, "died", "discharged"), hospital_death=np.where(died, 1, np.nan)
    )
    overview = timelines.fit(replace(cohort, stays=stays)).overview
    assert overview.outcome == "in the ICU"
    assert sum(deaths.n for deaths in overview.monitoring.deaths) == 45

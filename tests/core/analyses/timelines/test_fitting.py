from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from core.analyses import timelines
from core.analyses.timelines.parameters import ANY_DRUG
from core.errors import AtlasError
from core.records import Cohort
from tests.repeats import fewer_repeats

pytestmark = pytest.mark.xdist_group("timelines")


def test_planted_states_are_recovered_and_named(planted):
    cohort, model = planted
    found = timelines.predict(model, cohort)
    state = found.stay_id.str.partition("-")[0]
    assert model.monitoring.k == model.monitoring.elbow == 3
    assert adjusted_rand_score(state, found.monitoring_cluster) > 0.95
    names = found.groupby(state).monitoring_name.agg(lambda names: names.mode()[0])
    assert {"fast pulse", "low MAP"} <= set(names["shock"].split(", "))
    assert "high temperature" in names["fever"]
    # A pulse of 70 is slow only beside the others.
    assert "slower pulse" in names["calm"]
    assert model.overview.monitoring.stability.agreement.value > 0.9
    assert model.overview.monitoring.kmeans.agreement > 0.8


def test_a_cohort_without_antibiotics_still_has_monitoring(planted):
    cohort, model = planted
    assert model.therapy is None
    assert "no therapy ribbon" in model.notes[-1]
    assert timelines.predict(model, cohort).therapy_cluster.isna().all()
    assert [table.number for table in model.overview.tables] == [2, 3]


def test_constant_and_nearly_empty_parameters_are_explained(cohort_of, hours_in):
    rows = hours_in("A", ["calm", "shock"] * 150, 1)
    rows += [("A", hour, "spo2", 98) for hour in range(300)] + [("A", 299, "cvp", 8)]
    rows += [("A", hour, "rass", -4 if hour == 7 else 0) for hour in range(300)]
    model = timelines.fit(cohort_of(rows))
    assert model.notes[:3] == (
        "Left out, as present in under 1% of hours: Central venous pressure.",
        "Left out, as constant: SpO2.",
        "Sets span the whole range, as 95% of values are the same: RASS.",
    )
    assert not {"spo2", "cvp"} & set(model.monitoring.sets)


def test_fewer_patterns_than_clusters_is_explained(cohort_of, hours_in):
    cohort = cohort_of(hours_in("A", ["calm"] * 5) + hours_in("B", ["shock"] * 5))
    model = timelines.fit(cohort, timelines.Settings(monitoring_clusters=7))
    assert model.monitoring.k == 2
    assert "only 2 distinct monitoring patterns" in model.notes[0]


def test_one_measurement_and_one_dose_make_a_model(cohort_of):
    cohort = cohort_of([("A", 0, "heart_rate", 80), ("A", 0, "antibiotic", "meropenem")])
    row = timelines.predict(timelines.fit(cohort), cohort).iloc[0]
    assert (row.monitoring_cluster, row.therapy_cluster) == (1, 1)
    assert row.therapy_name == "day 1, with meropenem"


def test_a_cluster_of_absence_says_so(cohort_of, hours_in):
    rows = [row for n in range(20) for row in hours_in(f"S{n}", ["calm"] * 20, 1, seed=n)]
    line = {"cvp": 8, "etco2": 35, "peep": 5, "fio2": 0.4}
    rows += [
        (f"S{n}", h, name, value * (1 + h // 19))
        for n in range(10)
        for h in range(20)
        for name, value in line.items()
    ]
    monitoring = timelines.fit(
        cohort_of(rows), timelines.Settings(monitoring_clusters=2)
    ).monitoring
    assert min(monitoring.absence_share[1:]) > 0.5
    assert sorted("not recorded" in name for name in monitoring.names[1:]) == [False, True]


def test_comfort_care_stays_out_of_the_therapy_records(cohort_of, hours_in):
    rows = [*hours_in("A", ["calm"] * 96, 1), ("A", 48, "comfort_care", "yes")]
    rows += [("A", hour, "antibiotic", "meropenem") for hour in range(0, 96, 8)]
    assert timelines.fit(cohort_of(rows)).overview.therapy.records.sum() == 2


def test_the_tables_add_up(simulated):
    cohort, model = simulated
    found = timelines.predict(model, cohort)
    both = found[(found.therapy_cluster > 0) & (found.monitoring_cluster > 0)]
    one, two, three, four, five, *shares = model.overview.tables
    assert one.frame.Patterns.sum() == model.overview.therapy.patterns
    assert two.frame.iloc[:, 3:].sum(axis=1).to_numpy() == pytest.approx(1)
    assert three.frame.Parameter[0] == f"Days of {ANY_DRUG}"
    expected = pd.crosstab(both.therapy_cluster, both.monitoring_cluster, normalize=True)
    assert four.frame.iloc[:, 1:].to_numpy() == pytest.approx(expected.to_numpy())
    visited = both.groupby("stay_id").therapy_cluster.nunique().value_counts().sort_index()
    assert five.frame.iloc[0, 1:].tolist() == visited.tolist()
    assert five.frame.iloc[1, 1:].sum() == len(both)
    for table in shares:
        assert table.frame.iloc[:, 1:].sum().to_numpy() == pytest.approx(1)


def test_deaths_are_counted_by_each_stays_main_cluster(planted):
    cohort, model = planted
    died = cohort.stays.stay_id.str.startswith("shock").astype(float)
    model = timelines.fit(replace(cohort, stays=cohort.stays.assign(hospital_death=died)))
    deaths = dict(zip(model.monitoring.names[1:], model.overview.monitoring.deaths, strict=True))
    assert {("low MAP" in name, found.value, found.n) for name, found in deaths.items()} == {
        (True, 1, 15),
        (False, 0, 15),
    }


@fewer_repeats()
def test_other_labs_have_sets_but_join_the_clusters_only_on_request(simulated):
    cohort, model = simulated
    assert "sodium" in model.monitoring.other_sets
    assert "creatinine" in model.monitoring.sets
    assert "sodium" in timelines.fit(cohort, timelines.Settings(all_labs=True)).monitoring.sets


def test_what_is_lacking_is_named(cohort_of):
    with pytest.raises(AtlasError, match="vital signs"):
        timelines.fit(cohort_of([("A", 0, "antibiotic", "meropenem")]))


def test_held_out_patients_fit_planted_clusters_but_not_noise(planted):
    cohort, _ = planted
    figures = {f.key: f for f in timelines.evaluate(cohort).figures if f.group == "all"}
    assert figures["monitoring_match"].model.low > figures["monitoring_match"].baseline.high + 0.3
    assert figures["shifts_a_day"].model.value == 0

    generator = np.random.default_rng(0)
    value = cohort.events.groupby("variable").value.transform(lambda v: generator.permutation(v))
    noise = Cohort.of(cohort.stays, cohort.events.assign(value=value))
    shuffled = timelines.evaluate(noise, timelines.Settings(monitoring_clusters=3)).figures[0]
    assert shuffled.model.value < figures["monitoring_match"].model.value - 0.25


@pytest.mark.parametrize("name", ["mimic-iv-demo", "eicu-demo"])
def test_the_demos_get_both_ribbons(real_cohort, predicted_for, name):
    cohort, found = real_cohort(name), predicted_for(name)
    assert set(found.stay_id) == set(cohort.stays.stay_id)
    assert found.monitoring_cluster.nunique() > 3
    assert found.therapy_cluster.nunique() > 3
    assert 0.25 < (found.therapy_cluster > 0).mean() < 0.9

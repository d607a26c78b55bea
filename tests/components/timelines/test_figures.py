"""What the figures' downloads hold, and that 25 clusters can be told apart without colour."""

import numpy as np
import pytest

from components.timelines.cluster_figures import flow_figure, profile_figure, stacked_figure
from components.timelines.colours import PICKED_OUT, cluster_colour
from components.timelines.fitting_figures import elbow_figure, sets_figure
from components.timelines.stay_figure import stay_figure
from core.analyses import timelines
from core.scores.hourly import as_known
from core.simulation import simulate
from tests.downloads import table_of
from tests.repeats import fewer_repeats

pytestmark = pytest.mark.xdist_group("model-views")


@pytest.fixture(scope="module")
def cohort():
    return simulate(20).cohort


@pytest.fixture(scope="module")
@fewer_repeats()
def model(cohort):
    return timelines.fit(cohort, timelines.Settings(monitoring_clusters=25))


@pytest.fixture(scope="module")
def stay(cohort, model):
    return cohort.select([model.overview.example_stay])


def codes(clusters):
    return [f"M{cluster}" for cluster in clusters]


def test_a_stays_download_has_values_in_the_shown_units_and_words_for_levels(model, stay):
    table = table_of(stay_figure(timelines.timeline(model, stay), 5, si=True))
    predicted, creatinine = timelines.predict(model, stay), as_known(stay).last("creatinine")
    assert set(table.Stay) == {model.overview.example_stay}
    assert table["Monitoring cluster"][1:].tolist() == codes(predicted.monitoring_cluster[1:])
    np.testing.assert_allclose(table["Creatinine (µmol/L)"], creatinine * 88.4, rtol=1e-3)
    np.testing.assert_array_equal(table["Days of any antibiotic"].fillna(0), predicted.therapy_day)
    assert ((table["Creatinine, level"] == "absent") == np.isnan(creatinine)).all()
    assert set(table["Heart rate, level"]) <= set(timelines.Kind.MONITORING.level_words)


def test_the_cohorts_downloads_name_their_clusters_and_units(cohort, model):
    both = model.clusters_of(timelines.Kind.MONITORING)
    predicted = timelines.predict(model, cohort).assign(value=as_known(cohort).last("creatinine"))

    profile = table_of(profile_figure(*both, si=True)).set_index(["Cluster", "Parameter"])
    median = predicted.value[predicted.monitoring_cluster == 1].median()
    assert profile.Median["M1", "Creatinine (µmol/L)"] == pytest.approx(median * 88.4, rel=1e-3)

    stacked = table_of(stacked_figure(*both, model.overview.stacked_stays, picked=0))
    same = stacked.merge(predicted, left_on=["Stay", "Hour"], right_on=["stay_id", "hour"])
    assert len(same) == len(stacked) > 1000
    assert same["Monitoring cluster"].replace("none", "M0").tolist() == codes(
        same.monitoring_cluster
    )

    flows = table_of(flow_figure(*both)).set_index(["From", "To"])["Lasting shifts"]
    shifts = [
        tuple(codes([shift.left, shift.entered]))
        for stay_id in cohort.stays.stay_id
        for shift in timelines.timeline(model, cohort.select([stay_id])).shifts
    ]
    assert flows.to_dict() == {pair: shifts.count(pair) for pair in shifts}

    assert table_of(elbow_figure(model.monitoring))["In use"].tolist() == [False] * 24 + [True]
    sets = table_of(sets_figure(*both, "creatinine", si=True))
    assert list(sets)[:2] == ["Creatinine (µmol/L)", "Hours"]
    assert sets.Hours.sum() == predicted.value.count()


def test_every_hour_of_a_stay_lies_in_a_lane_that_bears_its_clusters_code(model, stay):
    found = timelines.timeline(model, stay)
    figure = stay_figure(found, 0, si=False)
    lanes = next(trace for trace in figure["data"] if trace["name"] == "Monitoring cluster lanes")
    axis, clustered = figure["layout"]["yaxis"], found.monitoring.clusters > 0
    label_at = dict(zip(axis["tickvals"], axis["ticktext"], strict=True))
    middles = (lanes["y"][:-1] + lanes["y"][1:]) / 2
    read = [label_at[middles[lane]] for lane in lanes["z"].argmax(axis=0)[clustered]]
    assert read == codes(found.monitoring.clusters[clustered])
    assert len(set(read)) > 3


def test_no_two_clusters_share_a_colour_and_one_can_be_picked_out(model):
    assert len({cluster_colour(cluster) for cluster in range(26)}) == 26
    both = model.clusters_of(timelines.Kind.MONITORING)
    (ribbons,) = stacked_figure(*both, model.overview.stacked_stays, picked=14)["data"]
    colours = [colour for _, colour in ribbons["colorscale"][::2]]
    assert colours.pop(14) == PICKED_OUT
    assert set(colours) == {cluster_colour(0)}

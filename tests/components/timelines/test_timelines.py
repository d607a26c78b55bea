import numpy as np
import pandas as pd
import pytest

from components.timelines.cluster_figures import stacked_figure
from components.timelines.clusters_view import cluster_card, cohort_answer, flows_card, profile_card
from components.timelines.fitting_figures import sets_figure
from components.timelines.fitting_view import elbow_card, kmeans_card
from components.timelines.patient_panel import panel
from components.timelines.stay_figure import MOST_HOURS, stay_figure
from components.timelines.tables_view import tables_view
from components.timelines.words import handover_sentence
from core.analyses import timelines
from core.analyses.timelines import Kind, handover, timeline
from core.records import DOSE_UNKNOWN, Cohort
from core.scores.hourly import as_known
from tests.downloads import table_of

START = pd.Timestamp("2024-03-01")


def stay_of(*rows):
    """Each row is an hour, a variable and the event's other columns."""
    events = [{"time": START + pd.Timedelta(hours=h), "variable": v, **more} for h, v, more in rows]
    stays = pd.DataFrame({"stay_id": ["A"], "admitted": START})
    return Cohort.of(stays, pd.DataFrame(events).assign(stay_id="A").fillna({"comparator": 0}))


def said(stay, hour, si=False):
    return handover_sentence(handover(as_known(stay), hour), si)


@pytest.fixture(scope="module")
def week():
    doses = [(hour, "antibiotic", {"text": "ceftriaxone"}) for hour in range(0, 96, 24)]
    doses += [(hour, "antibiotic", {"text": "meropenem"}) for hour in range(96, 151, 8)]
    pulse = [(hour, "heart_rate", {"value": 70 + hour % 20}) for hour in range(150)]
    now = {"heart_rate": 124, "map": 58, "sbp": 80, "spo2": 97}
    return stay_of(*doses, *pulse, *[(150, name, {"value": v}) for name, v in now.items()])


def test_the_handover_tells_therapy_and_what_is_out_of_range(week):
    assert said(week, 150) == (
        "Day 7 of antibiotics, day 3 of meropenem; "
        "MAP critically low (58 mmHg), pulse high (124/min)."
    )
    assert said(week, 30) == (
        "Day 2 of antibiotics, day 2 of ceftriaxone; nothing out of range among 1 measured."
    )


def test_the_handover_goes_by_clinical_ranges_where_the_fuzzy_word_is_medium():
    stay = stay_of(*[(hour, "lactate", {"value": 1 + hour % 7}) for hour in range(70)])
    model = timelines.fit(stay)
    assert model.monitoring.sets["lactate"].levels(np.array([4.0])) == 3
    assert (
        panel(model, stay, 3).summary
        == "No antibiotic recorded; lactate critically high (4.0 mmol/L)."
    )


def test_old_values_bounds_and_units_are_told_as_they_are():
    stay = stay_of(
        (0, "platelets", {"value": 20, "comparator": -1}),
        (30, "creatinine", {"value": 2}),
        (30, "norepinephrine", {"value": 1e-9, "detail": DOSE_UNKNOWN}),
        (31, "weight", {"value": 70}),
    )
    assert said(stay, 30, si=True) == (
        "No antibiotic recorded; on vasopressors (dose unknown); "
        "platelets critically low (<20 ×10⁹/L, 30 h ago), creatinine high (177 µmol/L)."
    )


def test_hover_gives_the_word_the_value_and_the_limits(week):
    model = timelines.fit(week)
    traces = {t["name"]: t for t in stay_figure(timeline(model, week), 150, False)["data"]}
    edge = model.monitoring.sets["heart_rate"].boundaries[-1]
    assert traces["Levels"]["customdata"][0][150] == 124
    assert (
        traces["Levels"]["text"][0][150] == f"/min<br>Heart rate: very high (over {edge:.0f} /min)"
    )
    assert traces["Courses"]["x"][[0, 1, 3, 4]].tolist() == [0.5, 96.5, 96.5, 150.5]


def test_a_drugs_name_stays_text_and_a_long_stay_is_shown_in_parts():
    rows = [(hour, "heart_rate", {"value": 60 + hour % 50}) for hour in range(0, 1300, 3)]
    stay = stay_of(*rows, (600, "antibiotic", {"text": "<b>x</b>"}))
    figure = stay_figure(timeline(timelines.fit(stay), stay), 610, False)
    assert figure["layout"]["xaxis"]["range"] == [MOST_HOURS - 0.5, 2 * MOST_HOURS - 0.5]
    assert "<b>x</b>" not in str(figure)
    assert figure["layout"]["shapes"][-1]["x0"] == 610
    assert "&lt;b&gt;x&lt;/b&gt;" in figure["layout"]["yaxis"]["ticktext"]


def test_a_result_is_told_only_once_it_has_arrived():
    late = {"value": 6, "known_at": START + pd.Timedelta(hours=3)}
    stay = stay_of((0, "map", {"value": 80}), (1, "lactate", late), (4, "map", {"value": 80}))
    assert said(stay, 2).endswith("nothing out of range among 1 measured; results awaited.")
    assert said(stay, 3) == "No antibiotic recorded; lactate critically high (6.0 mmol/L)."


def test_between_doses_two_days_apart_the_last_dose_is_told():
    stay = stay_of(*[(hour, "antibiotic", {"text": "amikacin"}) for hour in (0, 48)])
    assert said(stay, 30) == "Last antibiotic 30 h ago (amikacin); nothing measured lately."
    assert said(stay, 48).startswith("Day 3 of antibiotics, day 3 of amikacin;")


def test_every_view_draws_for_a_cohort_of_one_measurement():
    stay = stay_of((0, "heart_rate", {"value": 80}), (0, "antibiotic", {"text": "meropenem"}))
    model = timelines.fit(stay)
    assert cohort_answer(model, Kind.MONITORING) == "1 hour of monitoring falls into 1 cluster."
    assert len(tables_view(model, si=True)) == 8
    for kind in Kind:
        clustering, overview = model.clusters_of(kind)
        assert clustering.names[1] in str(cluster_card(model, kind))
        assert "median" in str(profile_card(model, kind, si=True))
        assert "No stay moved" in str(flows_card(model, kind))
        assert len(table_of(stacked_figure(clustering, overview, ["A"], picked=1))) == 1
        assert "Elbow: 1" in str(elbow_card(clustering, overview))
        assert "agree by 1.00" in str(kmeans_card(clustering, overview))
        sets = sets_figure(clustering, overview, next(iter(clustering.sets)), si=True)
        assert table_of(sets).iloc[:, 1].sum() == 1
    assert stay_figure(timeline(model, stay), 0, si=True)["layout"]["xaxis"]["range"] == [-0.5, 0.5]


def test_every_finding_has_its_unit_and_the_critical_come_first():
    now = {"heart_rate": 120, "map": 63, "lactate": 3, "sodium": 128, "glucose": 30}
    stay = stay_of(*[(0, name, {"value": value}) for name, value in now.items()])
    assert said(stay, 0, si=True) == (
        "No antibiotic recorded; glucose critically low (1.7 mmol/L), pulse high (120/min), "
        "MAP low (63 mmHg), lactate high (3.0 mmol/L); "
        "also out of range when last measured: sodium 128 mmol/L."
    )


def test_a_ventilated_patient_is_not_just_within_range():
    stay = stay_of((0, "map", {"value": 80}), (0, "ventilation", {"text": "invasive"}))
    assert said(stay, 0).startswith("No antibiotic recorded; ventilated; nothing out of range")


def test_a_gcs_from_before_sedation_says_so():
    rows = (0, "gcs", {"value": 11}), (1, "sedated", {"text": "yes"}), (3, "gcs", {"value": 3})
    assert said(stay_of(*rows), 3).endswith("; sedated; GCS low (11, before sedation).")

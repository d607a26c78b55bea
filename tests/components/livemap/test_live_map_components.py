import re
from dataclasses import replace

import numpy as np
import orjson
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from components.livemap.cohort_map import CohortMap
from components.livemap.comparison.report import report_html
from components.livemap.comparison.sections import sections
from components.livemap.drug_levels import drug_notes, drug_tracks
from components.livemap.pair import side_by_side
from components.livemap.patient_panel import panel
from components.livemap.radial import radial_map, trail
from components.livemap.words import feature_value
from components.patient.lanes import track_lane
from components.patient.story import panel_of
from components.patient.subject import Subject
from core.analyses import livemap
from core.analyses.livemap import compare, positions
from core.bedside.record import Present
from core.scores.hourly import as_known
from core.scores.sofa import sofa
from core.simulation import Trial, simulate
from tests.charts import chart
from tests.components.patient.sights import look_at
from tests.downloads import table_of

pytestmark = pytest.mark.xdist_group("model-views")

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def trial():
    return simulate(80, 0, trial=Trial()).cohort


@pytest.fixture(scope="module")
def model(trial):
    return livemap.fit(trial)


@pytest.fixture(scope="module")
def stay(trial):
    return trial.select([trial.stays.stay_id[trial.stays.stay_days.idxmax()]])


def text_of(component):
    return orjson.dumps(orjson.loads(to_json_plotly(component))).decode()


def test_a_mark_stands_at_its_true_distance_and_a_stay_with_none_is_not_drawn():
    rows = pd.DataFrame(
        {
            "stay_id": ["a", "a", "b", "b"],
            "hour": [0, 1, 0, 1],
            "distance": [1, 2, 1, np.nan],
            "angle": [0, 90, 0, np.nan],
            "label": MARKUP,
        }
    ).assign(
        healthy_edge=0.9, driver="MAP low", driver_organ="cardiovascular", measured=9, features=28
    )
    marks = radial_map(rows.assign(threatened=True), 0.9)["data"][-1]
    assert (marks["x"].tolist(), marks["y"].tolist(), marks["customdata"]) == ([2], [0], [["a", 1]])
    assert "<img" not in marks["text"][0] + marks["hovertext"][0]


def test_a_trail_keeps_each_distance_and_stays_beside_its_mark_when_the_lead_changes():
    distance, angle = np.array([1.2, 1.5, 2, 1]), np.array([0.0, 140, 170, 0])
    path = trail(distance, angle, np.array([0, 0, 0, 1]), "grey")
    radius, drawn = np.hypot(path["x"], path["y"]), np.degrees(np.arctan2(path["x"], path["y"]))
    assert radius == pytest.approx([1.2, 1.5, 2, np.nan, 1, np.nan], abs=0.01, nan_ok=True)
    assert drawn[:3] == pytest.approx([140, 140, 170], abs=0.1)


def test_the_panel_reads_the_cursors_hour(model, stay):
    now = livemap.predict(model, stay).iloc[30]
    summary = panel(model, stay, 30).summary
    assert summary.startswith(f"{now.driver}. Distance {now.distance:.2f} (")
    assert f"reference zone. {now.measured} of {now.features} features used" in summary


def test_the_panel_draws_levels_with_their_target_and_quotes_only_what_was_known(model, stay):
    levels = livemap.monitored_drugs(stay, model.settings)[0].levels()
    tracks = {track.title: track for track in panel(model, stay, 0).tracks}
    level, target, *_ = tracks["Piperacillin level"].lines
    assert list(level.values) == levels.level.tolist()
    assert target.low[0] == pytest.approx(levels.low[0])
    assert "Piperacillin rate" in tracks
    assert "Piperacillin was" not in text_of(panel(model, stay, 1).card)
    card = text_of(panel(model, stay, int(levels.hour[1]) - 1).card)
    assert f"Piperacillin was {levels.level[0]:g} mg/L" in card
    assert "70% of the total taken as free" in card


@pytest.fixture(scope="module")
def found(trial):
    arms = {"a_criteria": ["arm: fixed"], "b_criteria": ["arm: monitored"]}
    return compare(trial, livemap.Design(**arms, a_name=MARKUP, days=7, randomised=False))


def test_the_headline_and_the_download_hold_the_stays_at_the_chosen_sofa(model, trial):
    rows = livemap.predict(model, trial).assign(sofa=sofa(as_known(trial)).sofa)
    rows = rows.query("hour == 24 and sofa == 4").dropna(subset="distance")
    outside = (rows.distance > model.healthy_edge).sum()
    other = trial.stays.stay_id[~trial.stays.stay_id.isin(rows.stay_id)].iloc[0]
    shown = CohortMap(livemap.place_cohort(model, trial), 24, 4, (trial.select([other]), None))
    assert f"{outside} of {len(rows)} stays at SOFA 4 are outside" in shown.headline()
    assert sum(len(trace["x"]) for trace in shown.figure()["data"]) == len(rows) > 0
    table = table_of(shown.figure())
    assert table.Stay.tolist() == rows.stay_id.tolist()
    assert table.Distance.tolist() == pytest.approx(rows.distance.tolist(), abs=0.001)
    assert (table["Outside the zone"] == "yes").sum() == outside


def test_a_projection_of_a_sample_counts_only_the_sample(model, trial, monkeypatch):
    monkeypatch.setattr(positions, "MOST_MARKS", 20)
    placed = livemap.place_cohort(model, trial)
    shown = CohortMap(placed, 12, flat=placed.projection)
    drawn = len(shown.figure()["data"][0]["x"])
    assert 0 < drawn <= 20
    assert f"of {drawn} stays in the sample drawn" in shown.headline()
    assert f"of {placed.at(12).distance.count()} stays are" in CohortMap(placed, 12).headline()
    empty = CohortMap(placed, 12, 24, flat=placed.projection)
    assert empty.headline() == "At hour 12, no stay in the ICU is at SOFA 24."
    assert table_of(empty.figure()).empty


def test_a_sample_says_what_it_counts_and_draws_a_chosen_stay_from_outside_it(model, trial):
    placed = livemap.place_cohort(model, trial, most_patients=30)
    rows = livemap.predict(model, trial).query("hour == 24").set_index("stay_id")
    inside = rows.index.isin(placed.stay_ids)
    other = rows[~inside].distance.idxmax()
    counted = rows[inside].distance.dropna()
    outside = (counted > model.healthy_edge).sum()
    for flat in (None, placed.projection):
        shown = CohortMap(placed, 24, pair=(None, trial.select([other])), flat=flat)
        assert f"{outside} of {len(counted)} stays in a random sample are" in shown.headline()
        assert f"The whole cohort has {len(rows)} stays in the ICU then." in shown.headline()
        table = table_of(shown.figure()).set_index("Stay")
        assert table.index.tolist() == [*counted.index, other]
        assert table.Distance[other] == pytest.approx(rows.distance[other], abs=0.001)
    assert placed.last_hour == as_known(trial).hour.max()
    first, second = placed.unlike_pair(24, stay=trial.select([other]))
    assert first == other and second in placed.stay_ids


def test_in_a_pairs_download_what_was_not_measured_has_no_deviation(model, trial):
    stays = [trial.select([stay_id]) for stay_id in trial.stays.stay_id[:2]]
    table = table_of(side_by_side(model, "trial", stays, 1, False)[2])
    assert set(table.Stay) == set(trial.stays.stay_id[:2])
    assert (table.Value == "not measured").any()
    assert table["Deviation from the reference (SD)"].isna().equals(table.Value == "not measured")


def test_a_pair_says_what_it_is_measured_from_and_that_a_total_may_be_higher(model, trial):
    own = replace(model, settings=livemap.Settings(reference="own", baseline_hour=0))
    early = sofa(as_known(trial)).groupby(as_known(trial).stay).nth(1).reset_index(drop=True)
    pair = early[early.sofa_at_least].dropna(subset="sofa").drop_duplicates("sofa")[:2]
    stays = [trial.select([stay_id]) for stay_id in trial.stays.stay_id[pair.index]]
    sentence, _, shown = side_by_side(own, "trial", stays, 1, False)
    assert sentence.startswith("A has SOFA {:g} or more and B has {:g} or more".format(*pair.sofa))
    assert "Change since their own hour 0 (SD)" in table_of(shown)


def test_each_figure_of_a_comparison_downloads_its_numbers_by_group_name(found):
    exhibits = [one for _, rows in sections(found) for row in rows for one in row]
    tables = {one.key: table_of(one.content) for one in exhibits if isinstance(one.content, dict)}
    assert tables.pop("chance").iloc[:, 1].tolist() == pytest.approx(
        list(100 * found.win_probability_by_day.value)
    )
    assert all(set(table.Group) <= {MARKUP, "monitored"} for table in tables.values())
    died = tables["dead"].query("Day == 7")["Share who have died (%)"]
    assert died.tolist() == pytest.approx([100 * deaths.value for deaths in found.outcome.deaths])


def test_the_report_keeps_names_as_text_and_links_to_nothing(found):
    report = report_html(found, MARKUP)
    assert "<img src=x" not in report
    outside_scripts = re.sub(r"<script.*?</script>", "", report, flags=re.DOTALL)
    assert not re.search(r"<[^>]*\b(src|href)=", outside_scripts)
    assert "Simulated data" in outside_scripts
    assert "not randomised" in outside_scripts
    assert f"{found.died.hellinger:.2f}" in outside_scripts


@pytest.mark.parametrize(("end", "rates"), [(10, ["500", "0", "0"]), (30, ["500"] * 3)])
def test_an_infusion_is_not_read_as_running_once_it_has_stopped(end, rates):
    given = f"1 drug_rate 500 text=piperacillin end={end}"
    stay = chart(given, "8 drug_level 90 text=piperacillin", "30 heart_rate 80")
    lane = track_lane(drug_tracks(stay, livemap.Settings())[-1])
    assert [lane.read(hour)[0] for hour in (5, 20, 30)] == rates


@pytest.mark.parametrize(
    ("level", "place"),
    [("18", "inside"), (">18", "possibly above"), (">20", "above"), ("<18", "possibly below")],
)
def test_a_level_beyond_its_assay_is_never_called_inside_the_target(level, place):
    settings = livemap.Settings().changed({"drug_targets": [("vancomycin", 15, 20)]})
    (note,) = drug_notes(chart(f"2 drug_level {level} text=vancomycin"), 2, settings)
    assert f"at hour 2, {place} the target of 15 to 20" in note


def test_a_distance_from_old_data_has_its_age(model, stay):
    old = look_at(Subject(stay, {}, {}, present=Present(lag=7)), 10_000).bedside
    assert panel_of("livemap", model, stay, old).summary.startswith("As it stood 7 h ago: ")


def test_the_pf_ratio_follows_the_units(model):
    shown = [feature_value(model, "pf_ratio", 300, si) for si in (False, True)]
    assert shown == ["300 mmHg", "40.0 kPa"]

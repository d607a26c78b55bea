import re

import numpy as np
import orjson
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly

from components.livemap.comparison.form import design_of
from components.livemap.comparison.report import report_html
from components.livemap.patient_panel import panel
from components.livemap.radial import radial_map, trail
from core.analyses import livemap
from core.analyses.livemap import compare
from core.simulation import Trial, simulate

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


def test_the_report_keeps_names_as_text_and_links_to_nothing(trial):
    first = [MARKUP, ["arm: fixed"], None, None, ""]
    found = compare(trial, design_of([*first, "", ["arm: monitored"], None, None, "", 7, "no"]))
    report = report_html(found, MARKUP)
    assert "<img src=x" not in report
    outside_scripts = re.sub(r"<script.*?</script>", "", report, flags=re.DOTALL)
    assert not re.search(r"<[^>]*\b(src|href)=", outside_scripts)
    assert "Simulated data" in outside_scripts
    assert "not randomised" in outside_scripts
    assert f"{found.died.hellinger:.2f}" in outside_scripts

"""A study that counts from randomisation, from the command line to the models and the pages."""

import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import core
from components.patient.anchor import anchor_notice
from components.patient.brief import brief
from components.patient.lanes import CHARTED
from components.patient.subject import Subject, sight_of
from core.analyses.evidence import Card
from core.analyses.family.profiles import landmark_profiles
from core.analyses.livemap.comparison.follow_up import FollowUp
from core.analyses.registry import analysis_of
from core.features.summaries import feature_names, stay_features
from core.records import Cohort
from core.report import ImportReport
from core.scores.anchoring import anchored
from core.scores.hourly import as_known
from core.simulation import simulate
from core.stats.splits import still_in_unit
from core.store.workspace import Workspace
from core.summaries import save_scored
from core.ward.replay import replay_of
from core.ward.setup import choose_models
from tests.charts import at, chart, random_cohort
from tests.core.scores.test_anchoring import randomised
from tests.test_cli import atlas  # noqa: F401

EVENTS = """stay_id,time,variable,value
A,2024-03-01 08:00,platelets,40
A,2024-03-01 08:00,map,60
A,2024-03-03 08:00,map,80
B,2024-03-01 08:00,map,70
"""
STAYS = "stay_id,Randomisation\nA,2024-03-01 18:00\nB,\n"


@pytest.fixture(scope="module")
def plain():
    return randomised(simulate(150, seed=3).cohort, 10)


@pytest.fixture(scope="module")
def model(plain):
    return core.fit("livemap", core.anchor(plain, "randomisation"))


@pytest.fixture
def trial(tmp_path):
    """The folder, and the option that declares its time."""
    (folder := tmp_path / "trial").mkdir()
    (folder / "events.csv").write_text(EVENTS)
    (folder / "stays.csv").write_text(STAYS)
    (tmp_path / "map.csv").write_text("name,means,unit,factor\nRandomisation,new fact,time,\n")
    return folder, "--mapping", tmp_path / "map.csv"


def test_survival_and_follow_up_count_from_the_anchor():
    died = chart("1 map 70", "70 map 50", ended=at(72), outcome="died", followed_days=30)
    cohort = anchored(randomised(died, 36), "randomisation")
    labels = landmark_profiles(cohort, ["map:now"], [0, 24]).labels
    assert labels[["survival_days", "followed_days"]].values.tolist() == [[1.5, 28.5]] * 2
    assert labels.died_within_a_day.tolist() == [False, True]
    placed = as_known(cohort).rows.assign(distance=1.0)
    assert FollowUp.of(cohort, placed, 3).dead.tolist() == [[False, True, True]]
    assert [still_in_unit(cohort, hour)[0] for hour in (35, 36)] == [True, False]
    assert cohort.stays.stay_days[0] == 3


def test_a_model_reads_the_same_features_at_the_same_moment():
    cohort = randomised(random_cohort(1, stays=1), 30)
    before, after = as_known(cohort), as_known(anchored(cohort, "randomisation"))
    names, rows = feature_names(before), np.arange(len(after))
    pd.testing.assert_frame_equal(
        stay_features(after, rows, names), stay_features(before, rows + 30, names)
    )


def test_a_model_counts_from_its_own_anchor_or_refuses(model, plain):
    assert "count from randomisation." in model.training.summary
    found = core.predict(model, plain, hour=5).set_index("stay_id")
    unanchored = replace(model, training=replace(model.training, anchor="admission"))
    expected = core.predict(unanchored, plain, hour=15).set_index("stay_id").loc[found.index]
    assert found.hour.max() == 5 and found.distance.equals(expected.distance)
    with pytest.raises(core.AtlasError, match="no time called 'randomisation'"):
        core.predict(model, random_cohort(0), hour=5)


def test_validation_from_another_anchor_says_so(model):
    other = simulate(30, seed=4).cohort
    other = replace(other, stays=other.stays.assign(patient_id="other " + other.stays.patient_id))
    verdict = core.validate(model, other).verdict
    assert verdict.startswith("The model's hours count from randomisation, but those of these")


def test_the_commands_count_from_the_anchor_and_say_who_is_left_out(atlas, trial):  # noqa: F811
    scores = pd.read_csv(io.StringIO(atlas("score", *trial, "--anchor", "randomisation")))
    assert scores.iloc[0, :4].tolist() == ["A", 0, "2024-03-01 18:00:00", 4]
    assert "Left out: 1 stay with no time for randomisation" in atlas.notes
    with pytest.raises(RuntimeError, match="2 stays with no time for sepsis onset"):
        atlas("import", *trial, "--name", "none", "--anchor", "sepsis onset")
    atlas("import", *trial, "--name", "trial", "--anchor", "Randomisation")
    assert Workspace().cohorts.names() == ["trial"]
    assert core.load(cohort="trial").starts.tolist() == [at(10)]


def test_a_model_file_keeps_its_anchor(atlas, trial, model, tmp_path):  # noqa: F811
    shared = analysis_of(model).shareable(model, Card("a trial", (), (), "Not evaluated."))
    core.save_model(shared, tmp_path / "map.zip")
    command = "predict", "livemap", "--using", tmp_path / "map.zip", "--hour", 48
    assert pd.read_csv(io.StringIO(atlas(*command, *trial))).hour.tolist() == [38]
    with pytest.raises(RuntimeError, match="no time called 'randomisation'"):
        atlas(*command, trial[0])
    asked = atlas(*command, trial[0], "--anchor", "admission")
    assert pd.read_csv(io.StringIO(asked)).hour.tolist() == [48, 0]
    assert "but those of these stays from admission" in atlas.notes


def test_a_ward_takes_no_anchored_cohort():
    workspace, cohort = Workspace(), randomised(random_cohort(0), 1)
    save_scored(workspace, "trial", [anchored(cohort, "randomisation")], ImportReport())
    for choose in (
        lambda: choose_models(workspace, "N", "trial"),
        lambda: replay_of(workspace, "trial"),
    ):
        with pytest.raises(core.AtlasError, match="counts its hours from randomisation"):
            choose()


def test_the_patient_page_tells_the_same_of_the_same_moment():
    notes = "0 ventilation invasive", "0 platelets 200", "1 norepinephrine 0.1", "28 platelets 30"
    stay: Cohort = chart(*notes, "29.5 norepinephrine 0.4", "40 map 70", "0 weight 80")
    subject = Subject(anchored(randomised(stay, 30), "randomisation"), {}, {})

    def told(subject, hour):
        shown = {"hour": hour, "record": "final", "span": 0, "charted": CHARTED}
        return brief(sight_of(subject, shown, False).bedside)

    assert told(subject, 0) == told(subject.from_admission(), 30)
    assert "coagulation 0 → 3" in told(subject, 0)
    said, _, link = anchor_notice(subject.stay, "trial", False).children
    assert "30 h after admission" in said and link.href.endswith("clock=admission")


def test_the_filter_anchors_last_and_counts_who_has_no_usable_time():
    stays = [chart("1 map 70", "48 map 70", stay=name, age=50) for name in "ABCD"]
    cohort = randomised(Cohort.joined(stays), [np.nan, -30, 24, 49])
    save_scored(Workspace(), "all", [cohort], ImportReport())
    flow = core.filter_cohort("all", "trial", age=(18, None), anchor="randomisation").flow
    assert flow[["excluded", "unknown"]].values.tolist()[2:] == [[1, 1], [1, 0], [1, 0]]
    assert core.load(cohort="trial").starts.tolist() == [at(24)]
    hourly, stays = (core.export_table("trial", table) for table in ("hourly", "stays"))
    assert hourly.loc[0, ["hour", "time", "anchor"]].tolist() == [0, at(24), "randomisation"]
    assert stays.loc[0, ["admitted.offset", "randomisation.offset"]].tolist() == [-24, 0]
    assert core.filter_cohort("trial", "long", days=(2, None)).kept == ["C"]
    assert core.load(cohort="long").anchor == "randomisation"
    core.filter_cohort("trial", "back", anchor="admission")
    assert core.load(cohort="back").starts.tolist() == [at(0)]

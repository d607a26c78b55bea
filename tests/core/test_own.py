"""A study's own variables and facts stay with their cohort."""

import numpy as np
import pandas as pd

from components.data.description import onset_figure
from components.patient.lanes import charted_at_first
from components.patient.subject import Subject, sight_of
from core.backups.backup import backup
from core.backups.restore import restore
from core.cohorts.alignment import HOURS, aligned, course
from core.cohorts.baseline import baseline_table, first_day, printed
from core.cohorts.filters import Criteria, save_selection
from core.cohorts.groups import groups, useful_groupings
from core.concepts.own import HOLDS, Own, OwnFact, own_variable
from core.records import Cohort
from core.report import ImportReport
from core.scores.anchoring import anchored
from core.scores.hourly import as_known
from core.scores.summary import stay_summary
from core.store.workspace import Workspace
from core.summaries import save_scored, summary_of
from tests.components.patient.sights import read

START = pd.Timestamp("2024-03-01 08:00")


def trial(unit="pg/mL", ids=("A", "B")):
    own = Own.of(
        own_variable("il_6", "IL-6", unit),
        OwnFact("charlson", "Charlson"),
        OwnFact("phenotype", "Phenotype", kind="text"),
        OwnFact("randomised", "Randomised", kind="time"),
    )
    stays = pd.DataFrame({"stay_id": ids, "admitted": START, "ended": START + pd.Timedelta(days=5)})
    stays = stays.assign(charlson=[3, None], phenotype=["α", None], randomised=[START, None])
    events = pd.DataFrame({"stay_id": ids, "variable": "il_6", "time": START, "value": [80, 5]})
    return Cohort.of(stays, events, own=own)


def test_they_survive_selecting_joining_and_looking_back():
    whole = Cohort.joined([trial(), trial(ids=("C", "D"))])
    part = whole.select(["C"]).known_after(1)
    assert part.own == trial().own
    assert part.stays[["charlson", "phenotype", "randomised"]].values.tolist() == [[3, "α", START]]


def test_a_value_holds_for_the_stated_hours():
    last = as_known(trial().select(["A"])).last("il_6")
    assert last[HOLDS] == 80 and np.isnan(last[HOLDS + 1])


def test_two_stored_cohorts_may_declare_one_name_differently(tmp_path):
    workspace = Workspace(tmp_path / "home")
    one = save_scored(workspace, "one", [trial()], ImportReport())
    other = save_scored(workspace, "other", [trial("ng/L")], ImportReport())
    assert one.fingerprint != other.fingerprint
    assert workspace.cohorts.manifest("other").own.variable("il_6").unit == "ng/L"
    assert workspace.cohorts.load_stay("one", "B").own == trial().own
    pd.testing.assert_frame_equal(workspace.cohorts.load("one").stays, trial().stays)
    assert summary_of(workspace, "one").phenotype[0] == "α"


def test_a_restored_backup_has_them(tmp_path):
    here, there = Workspace(tmp_path / "here"), Workspace(tmp_path / "there")
    save_scored(here, "trial", [trial()], ImportReport())
    restore(there, backup(here, tmp_path / "atlas.zip"))
    manifest = there.cohorts.manifest("trial")
    assert manifest.own == there.cohorts.load("trial").own == trial().own
    assert manifest.fact_coverage == {"charlson": 1, "phenotype": 1, "randomised": 1}


def test_a_saved_selection_has_them(tmp_path):
    workspace = Workspace(tmp_path / "home")
    save_scored(workspace, "trial", [trial()], ImportReport())
    save_selection(workspace, "trial", "part", Criteria())
    assert workspace.cohorts.load("part").own == trial().own
    assert summary_of(workspace, "part").charlson[0] == 3


def test_table_1_lists_them_and_splits_by_a_fact():
    cohort = trial()
    summary = stay_summary(cohort).assign(phenotype=["α", "β"], charlson=[3.0, 4.0])
    assert {"phenotype", "charlson"} <= useful_groupings(summary, cohort.own).keys()
    assert list(groups(summary, "charlson", cohort.own)) == ["Charlson 3", "Charlson 4"]
    masks = groups(summary, "phenotype", cohort.own)
    lines = baseline_table(summary, first_day(cohort), masks, set(), cohort.own)
    table = printed(lines, 2).set_index("label")
    assert table.group2["IL-6, first day's highest (pg/mL)"] == "5.0 [5.0–5.0]"
    assert table.group0["Phenotype: α"] == "1 (50.0%)"
    assert table.missing["Randomised (hours after admission)"] == 1


def test_a_variable_is_aligned_at_the_onset():
    values = aligned(trial(), np.array([2, 0]), {"il_6"})["il_6"]
    assert values[:, HOURS == 0].ravel().tolist() == [80, 5]


def test_the_patient_page_shows_them_but_no_fact_to_one_who_looks_ahead():
    stay = trial().select(["A"])
    assert (
        "Charlson 3 Phenotype α Randomised 1 Mar 08:00 IL-6 80 pg/mL 5 h"
        in read(stay, 5)["results"]
    )
    assert "Charlson" not in read(stay, 5, "known")["results"]
    shown = {"hour": 5, "record": "final", "span": 0, "charted": charted_at_first(stay.own)}
    sight = sight_of(Subject(stay, {}, {}), shown, si=True)
    lane = sight.record_lanes()[-1]
    assert (lane.title, lane.track.unit, lane.read(5)[0]) == ("IL-6", "pg/mL", "80")
    assert sight.labels([lane]) and lane.read(HOLDS + 1) == ("", "no recent value")


def test_the_alignment_leaves_a_gap_where_too_few_stays_have_a_value():
    values = np.ones((5, len(HOURS)))
    values[0, HOURS == 10] = np.nan
    drawn = onset_figure("il_6", {"All": course(values)}, False, trial().own)
    line = next(trace for trace in drawn["data"] if trace["name"] == "All")
    assert line["x"][np.isnan(line["y"])].tolist() == [10]


def test_the_first_day_of_a_short_stay_takes_nothing_from_before_its_anchor():
    times = START + pd.to_timedelta([0, 610, 720], "min")
    stays = trial().stays[:1].assign(randomised=START + pd.Timedelta("630min"), ended=times[2])
    events = pd.DataFrame({"stay_id": "A", "variable": "il_6", "time": times, "value": [90, 80, 7]})
    cohort = Cohort.of(stays, events, own=trial().own)
    assert first_day(cohort).il_6[0] == 90
    assert first_day(anchored(cohort, "randomised")).il_6[0] == 7

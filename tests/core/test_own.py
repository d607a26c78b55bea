"""A study's own variables and facts stay with their cohort."""

import numpy as np
import pandas as pd

from core.concepts.own import HOLDS, Own, OwnFact, own_variable
from core.records import Cohort
from core.report import ImportReport
from core.scores.hourly import as_known
from core.store.workspace import Workspace
from core.summaries import save_scored, summary_of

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

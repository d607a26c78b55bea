"""What the page of a stored stay takes from its workspace, and what it keeps back."""

from types import SimpleNamespace

import pytest

from components.patient.subject import Subject
from core.models import Task
from core.report import ImportReport
from core.stats.verdict import Verdict
from core.store.workspace import Workspace
from tests.charts import chart
from tests.components.patient.sights import look_at, read


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path / "home")


def test_a_height_that_the_import_doubted_is_named(workspace):
    report = ImportReport()
    stay = chart("0 height 70", "1 map 80", age=52, report=report)
    workspace.cohorts.save("some", [stay], report)
    results = read(Subject.stored(workspace, "some", stay), 1)["results"]
    assert "Height 70 cm is doubtful, and was left out." in results


@pytest.mark.parametrize("standing", Verdict)
def test_only_a_model_found_worse_than_its_baseline_is_hidden(workspace, monkeypatch, standing):
    stay = chart("1 map 80")
    workspace.cohorts.save("some", [stay], ImportReport())
    judged = SimpleNamespace(verdict="So it went.", standing=standing)

    def result(task):
        if task.function.__name__ == "_fit":
            return "a model"
        return judged if task.arguments[0] == "family" else None

    monkeypatch.setattr(Task, "result", result)
    subject, worse = Subject.stored(workspace, "some", stay), standing is Verdict.WORSE
    hidden = {"family": "Not shown, since it did worse than its baseline. So it went."}
    assert subject.absent == (hidden if worse else {})
    assert ("family" in subject.models) != worse and "livemap" in subject.models


def test_as_known_two_stays_with_one_past_look_the_same():
    past = "0 map 80", "4 platelets 90"
    brief = chart(*past, "8 map 80")
    long = chart(*past, "300 platelets 5", diagnosis="Fatal peritonitis", infection_source="gut")
    assert read(brief, 6, "known") == read(long, 6, "known")
    for stay in (brief, long):
        sight = look_at(stay, 6, "known")
        assert (sight.slider_end(), sight.landmarks()) == (30, {"admission": 0, "worst": 4})
    assert "Fatal peritonitis" in read(long, 6)["description"]

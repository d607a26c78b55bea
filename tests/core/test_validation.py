from core import validation
from core.errors import AtlasError
from core.progress import quiet
from core.report import ImportReport
from core.store.workspace import Workspace
from tests.charts import chart


def test_says_what_stands_in_each_models_way_and_goes_on_past_a_refusal(monkeypatch):
    def refuse(workspace, analysis, cohort, progress):
        raise AtlasError(f"Too thin for {analysis}.")

    workspace = Workspace()
    workspace.cohorts.save("one", [chart("0 heart_rate 80")], ImportReport())
    before = validation.standing_of_all(workspace, "one")
    assert "at least 20 stays" in before["family"].obstacle
    assert before["timelines"] == validation.Standing(None, None)

    monkeypatch.setattr(validation, "evaluated", refuse)
    validation.evaluate_all(workspace, "one", quiet)
    after = validation.standing_of_all(workspace, "one")
    assert after["timelines"].obstacle == "Too thin for timelines."
    assert after["family"] == before["family"]

from core import validation
from core.analyses.interface import Analysis
from core.errors import AtlasError
from core.report import ImportReport
from core.store.workspace import Workspace
from tests.charts import chart


def test_says_what_stands_in_each_models_way_and_goes_on_past_a_refusal(monkeypatch):
    def refuse(*_):
        raise AtlasError("Too thin.")

    workspace = Workspace()
    workspace.cohorts.save("one", [chart("0 heart_rate 80")], ImportReport())
    before = validation.standing_of_all(workspace, "one")
    assert "at least 20 stays" in before["family"].obstacle
    assert before["timelines"] == validation.Standing(None, None)

    monkeypatch.setattr(Analysis, "evaluate", refuse)
    validation.every_evaluation(workspace, "one").run()
    after = validation.standing_of_all(workspace, "one")
    assert after["timelines"].obstacle == "Too thin."
    assert after["family"] == before["family"]

import json
import re

import pytest
from bs4 import BeautifulSoup

import core
from core.cohorts.criteria import Criteria
from core.cohorts.filters import save_selection
from core.records import Cohort
from core.report import ImportReport
from core.simulation import simulate
from core.store.workspace import Workspace
from tests.test_cli import atlas  # noqa: F401


@pytest.fixture(scope="module")
def cohort():
    made = simulate(160, 5).cohort
    stays = made.stays.assign(site="<img src=x>", patient_id="who-" + made.stays.patient_id)
    stays.loc[:20, "site"] = "North"
    return Cohort.of(stays, made.events, simulated=True)


def test_the_command_tests_recalibrates_and_reports(atlas, cohort, tmp_path):  # noqa: F811
    workspace, report, file = Workspace(), tmp_path / "report.html", tmp_path / "model.zip"
    workspace.cohorts.save("whole", [cohort], ImportReport())
    adults = save_selection(workspace, "whole", "older", Criteria(age=(40, None)))
    options = "--using", "starter", "--report", report, "--recalibrate", file
    printed = json.loads(atlas("evaluate", "warning", "older", *options))
    assert {"verdict", "method", "training", "figures", "limits", "details"} <= printed.keys()
    assert core.load_model(file).training.card.recalibrated_on == ("older",)

    page = BeautifulSoup(report.read_text(encoding="utf-8"), "html.parser")
    assert not page.select("script, img, link, [src], [href]")
    text = page.get_text(" ")
    for words in (printed["verdict"], printed["recalibration"]["verdict"], "<img src=x>", "TRIPOD"):
        assert words in text
    assert not {*cohort.stays.stay_id, *cohort.stays.patient_id} & set(re.findall(r"[\w-]+", text))
    boxes = [int(box.get_text().split()[0]) for box in page.select(".kept")]
    assert boxes[:2] == [160, adults.size]
    assert boxes[-1] == printed["details"]["claims"][0]["stays"]

    again = json.loads(atlas("evaluate", "warning", "whole", "--using", file))
    assert again["details"]["already_seen"] >= adults.size
    with pytest.raises(RuntimeError, match="takes no --set"):
        atlas("evaluate", "warning", "whole", "--using", file, "--set", "seed=1")


def test_python_reports_a_cross_validation_with_numbers_at_risk(cohort, tmp_path):
    found = core.evaluate("livemap", cohort, report=tmp_path / "report.html")
    page = BeautifulSoup((tmp_path / "report.html").read_text(encoding="utf-8"), "html.parser")
    assert found.verdict in page.get_text()
    assert "Number at risk" in page.get_text()
    assert "Table 1. The patients" in page.get_text()

from dataclasses import asdict, replace

import pytest

from components.data import report
from components.data.remedies import for_the_page
from core.report import ImportReport
from core.store.cohorts import Manifest


@pytest.mark.parametrize(
    ("message", "control"),
    [
        ("Row 3 is unclear. Settle it with --date-order dmy or --date-order mdy.", "Dates"),
        ("Row 3 is unclear. Give its labels with --labels.", "labels”"),
        ("Row 3 is unclear. Say --unit creatinine=umol/L.", "its unit"),
    ],
)
def test_advice_names_a_control_and_keeps_the_facts(message, control):
    shown = for_the_page(message)
    assert shown.startswith("Row 3 is unclear. ")
    assert control in shown
    assert "--" not in shown


def test_only_a_fitted_analysis_is_called_ready():
    needs = {"livemap": [], "family": [], "policy": [], "dosing": ["fluids"]}
    shown = report.readiness("c", needs, ["livemap"], {"family": "Too few deaths."})
    states = [cell.children.children for cell in shown.children[1::3]]
    assert states == ["Ready", "Cannot be fitted", "Not tried", "Lacks data"]


def test_a_cohort_from_earlier_readers_says_to_import_it_again():
    fresh = Manifest("c", "", "", "stays", False, 1, "2024-01-01", ImportReport())
    stored = {key: value for key, value in asdict(fresh.report).items() if key != "edition"}
    older = replace(fresh, report=ImportReport.from_json(stored))
    assert "Import it again" in str(report.overview(older, False, False))
    assert "Import it again" not in str(report.overview(fresh, False, False))

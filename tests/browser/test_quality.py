from io import BytesIO

from playwright.sync_api import expect
from pypdf import PdfReader

from core.quality import ledger_task, report_of


def test_a_missed_case_opens_the_patient_at_its_hour_and_paper_names_nobody(visit, site):
    cases = report_of(ledger_task(site.workspace, "simulated").run(), "2025-06").cases
    case = cases[cases.key == "lactate_3h"].iloc[0]
    page = visit("/quality?cohort=simulated&first=2025-06&measure=lactate_3h")
    printed = " ".join(sheet.extract_text() for sheet in PdfReader(BytesIO(page.pdf())).pages)
    assert "Sepsis quality report" in printed and "Missed cases" not in printed
    page.locator("#quality-missed").scroll_into_view_if_needed()
    page.get_by_role("link", name=case.stay_id).first.click()
    expect(page.locator("#patient-bundle")).to_be_in_viewport()
    expect(page.locator("#patient-bundle")).to_contain_text("Missed")
    assert f"stay={case.stay_id}&hour={case.hour}&" in page.url

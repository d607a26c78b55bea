from playwright.sync_api import expect

from core.access.audit import trail
from core.analyses import livemap, warning
from core.models import evaluation_task
from core.validation import recalibration_task, validation_task


def test_shows_held_out_figures_beside_baselines_and_by_subgroup(site, visit, mimic, violations):
    found = evaluation_task(site.workspace, livemap.ANALYSIS, mimic).run()
    page = visit(f"/validation?cohort={mimic}")
    card = page.locator("section").filter(has=page.get_by_role("heading", name="Live map"))
    expect(card).to_contain_text(found.verdict)
    expect(card).to_contain_text("Fitted on 140 stays of 100 patients")
    first = found.figures[0]
    row = card.locator(".ag-row").first
    expect(row).to_contain_text(f"{first.model.value:.3f} ({first.model.low:.3f} to")
    expect(row).to_contain_text(first.baseline_name)
    assert violations() == []

    page.get_by_role("radio", name="By sex").check()
    expect(card.get_by_role("gridcell", name="male", exact=True).first).to_be_visible()
    expect(card).to_contain_text("too few patients or events")
    page.get_by_role("radio", name="By site").check()
    expect(card).to_contain_text("No figures by site")


def test_tests_the_starter_as_it_is_then_recalibrates_and_reports(site, visit, violations):
    for make in (validation_task, recalibration_task):  # which spares the jobs most of their work
        make(site.workspace, warning.ANALYSIS, "simulated", "starter").run()
    page = visit("/validation?cohort=simulated&using=starter&analysis=warning")
    expect(page.locator("#validation-answer")).to_contain_text("observed over expected is")
    expect(page.get_by_role("figure", name="decision curve")).to_contain_text("Acting on all")

    kept = set(site.workspace.models.all())
    page.get_by_role("button", name="Recalibrate to this cohort").click()
    expect(page.get_by_text("On held-out patients, the recalibrated model")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    assert "Before and after recalibration" in download.value.path().read_text(encoding="utf-8")
    (new,) = site.workspace.models.all().keys() - kept
    site.workspace.models.delete(new)
    assert trail(site.workspace.database).action.str.startswith("recalibrated the warning").any()
    assert violations() == []

from playwright.sync_api import expect

from core.analyses import livemap
from core.models import evaluation_task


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

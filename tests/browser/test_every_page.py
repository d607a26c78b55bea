"""Whatever is declared as a page is opened here, so that a new one cannot be forgotten."""

import pytest
from playwright.sync_api import expect

from core.analyses.registry import ANALYSES, analysis_named
from core.models import fit_task
from core.summaries import summary_of
from server.registry import PAGES
from tests.web import client_of


@pytest.fixture(scope="module")
def pages(site):
    client_of(site.workspace)  # imports every page
    return PAGES


def test_every_page_is_clean_private_and_accessible(visit, site, pages, cohort_name, violations):
    page, found = visit(f"/patients?cohort={cohort_name}"), {}
    simulated = cohort_name == "simulated"
    for analysis in ANALYSES:
        fit_task(site.workspace, analysis_named(analysis), cohort_name).run()
    stay = summary_of(site.workspace, cohort_name).stay_id.iloc[0]
    for path, declared in pages.items():
        if not (declared.cohort or simulated):
            continue
        page.evaluate("address => atlas.go(address)", f"{path}?cohort={cohort_name}&stay={stay}")
        expect(page).to_have_title(f"{declared.title} · Sepsis Atlas")
        visit()
        faults = [f"failed: {text}" for text in page.locator(".state-failed").all_inner_texts()]
        faults += filter(None, page.locator("#message").all_inner_texts())
        if declared.cohort and page.get_by_text("none of these patients").count() != simulated:
            faults.append("the banner is wrong")
        buttons = page.locator(".modebar-btn").evaluate_all("all => all.map(b => b.dataset.title)")
        faults += [title for title in buttons if "share" in title.lower() or "loud" in title]
        if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
            faults.append("it scrolls sideways")
        if simulated:  # the markup is the same on real data, and axe is slow
            faults += violations()
        if faults:
            found[path] = faults
    assert found == {}


def test_the_cohort_theme_and_units_last_from_page_to_page(visit, mimic):
    page = visit("/patients?cohort=simulated")
    page.get_by_label("Cohort", exact=True).select_option(mimic)
    expect(page.locator(".answer")).to_contain_text("140 stays of 100 patients")
    expect(page.locator("#patients-count")).to_have_text("140 stays")
    page.go_back()
    expect(page.get_by_label("Cohort", exact=True)).to_have_value("simulated")
    page.go_forward()
    page.get_by_role("button", name="Light or dark").press("Enter")
    page.get_by_role("button", name="SI", exact=True).press("Enter")
    visit("/validation")
    expect(page.get_by_label("Cohort", exact=True)).to_have_value(mimic)
    expect(page.locator("html")).to_have_attribute("data-bs-theme", "dark")
    expect(page.get_by_role("button", name="SI", pressed=True)).to_be_visible()

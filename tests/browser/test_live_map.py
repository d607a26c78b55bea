import re

import pytest
from playwright.sync_api import expect

from core.access.roles import LOCAL_USER
from core.analyses import livemap
from core.models import adopt, adopted_settings, fit_task
from core.report import ImportReport
from core.simulation import Trial, simulate


@pytest.fixture(scope="module")
def trial(site):
    cohort = simulate(160, 1, trial=Trial(effect=2)).cohort
    site.workspace.cohorts.save("two-arms", [cohort], ImportReport())
    yield "two-arms"
    site.workspace.cohorts.delete("two-arms")


def test_the_map_counts_the_cohort_and_sets_two_equal_totals_side_by_side(visit, site, cohort_name):
    page = visit(f"/map?cohort={cohort_name}&hour=12")
    model = fit_task(site.workspace, livemap.ANALYSIS, cohort_name).run()
    placed = livemap.predict(model, site.workspace.cohorts.load(cohort_name)).query("hour == 12")
    outside, known = (placed.distance > model.healthy_edge).sum(), placed.distance.count()
    expect(page.locator("#map-answer")).to_contain_text(f"At hour 12, {outside} of {known} stays")
    expect(page.locator("#map-pair-words")).to_contain_text("Both have SOFA")
    page.get_by_role("button", name="Play").click()
    expect(page).to_have_url(re.compile(r"hour=(1[4-9]|[2-9]\d)"))
    page.get_by_role("button", name="Pause").click()


def test_other_views_and_references_and_a_click_that_opens_the_patient(visit, violations):
    page = visit("/map?cohort=simulated&view=pca&sofa=4&reference=own")
    answer = page.locator("#map-answer")
    expect(answer).to_contain_text("at SOFA 4 have moved away from their own baseline")
    counted = int(re.search(r"of (\d+) stays", answer.inner_text())[1])
    assert (
        page.locator("#map-graph .scatterlayer .trace").first.locator(".point").count() == counted
    )
    expect(page.locator("#map-graph")).to_contain_text("Component 1")
    expect(page.locator("#map-pair-table")).to_contain_text("Distance")
    assert violations() == []
    page.locator("#map-graph .point").first.click(force=True)
    expect(page).to_have_url(re.compile(r"/patient\?.*hour=24"))
    visit()


def test_no_pca_stands_in_for_a_umap_and_the_menu_keeps_the_hour(visit):
    page = visit("/map?cohort=simulated&view=pca&hour=7")
    expect(page.locator("#map-graph")).to_contain_text("Component 1")
    page.get_by_role("radio", name="UMAP").click()
    expect(page.get_by_role("button", name="Fit the UMAP")).to_be_visible()
    expect(page.locator("#map-graph .point")).to_have_count(0)
    link = page.locator(".menu").get_by_role("link", name="Timelines")
    expect(link).to_have_attribute("href", re.compile(r"hour=7\b"))


def test_a_large_cohort_is_scored_and_its_sample_placed_in_the_background(visit, page, site):
    cohort = simulate(5050, 0).cohort.known_after(3)
    site.workspace.cohorts.save("large", [cohort], ImportReport())
    page.goto("/map?cohort=large&hour=2")
    expect(page.locator("main")).to_contain_text("must be scored again")
    expect(page.locator("#map-basis")).to_contain_text("of the cohort's 5,050", timeout=90_000)
    expect(page.locator("#map-answer")).to_contain_text(re.compile("At hour 2, .* random sample"))
    visit()
    site.workspace.cohorts.delete("large")


def test_the_arms_are_compared_and_the_report_opens_with_no_server(
    visit, site, trial, browser, tmp_path
):
    page = visit(f"/compare?cohort={trial}&days=5")
    expect(page.locator("#compare-answer")).to_contain_text(
        "“monitored” fared better", timeout=90_000
    )
    visit()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the report").click()
    download.value.save_as(tmp_path / "report.html")
    with browser.new_context(offline=True) as offline:
        report, errors = offline.new_page(), []
        report.on("console", lambda said: said.type == "error" and errors.append(said.text))
        report.goto((tmp_path / "report.html").as_uri())
        expect(report.locator(".verdict")).to_have_text(
            page.locator("#compare-answer p").first.inner_text()
        )
        expect(report.locator(".js-plotly-plot")).to_have_count(
            page.locator(".js-plotly-plot").count()
        )
        assert errors == []
    newer = page.get_by_text("This cohort has a newer model")
    expect(newer).to_be_hidden()
    adopt(site.workspace, livemap.ANALYSIS, trial, livemap.Settings(seed=1), LOCAL_USER, "")
    page.locator(".compare-form > summary").click()
    page.get_by_role("textbox", name="Days").fill("2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Compare", exact=True)).to_be_visible()
    expect(page.locator("#compare-answer")).to_have_count(0)
    expect(newer).to_be_visible()


def test_overlapping_and_empty_groups_are_explained(visit):
    page = visit("/compare?cohort=simulated&a-youngest=60&b-oldest=70")
    expect(page.locator("#compare-result")).to_contain_text("patients are in both groups")
    page.get_by_role("textbox", name="B: age to").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("#compare-result")).to_contain_text("is empty")


def test_a_searchs_set_is_adopted_and_kept(visit, site, trial):
    page = visit(f"/map/features?cohort={trial}&population=20&generations=5&repeats=2&sizes=5")
    expect(page.locator("#search-time")).to_contain_text("this search will take about")
    page.get_by_role("button", name="Start the search").click()
    expect(page.locator("#search-answer")).to_contain_text("The search chose", timeout=90_000)
    visit()
    chosen = int(re.search(r"chose (\d+)", page.locator("#search-answer").inner_text())[1])
    page.get_by_role("button", name="Adopt for the map").click()
    expect(page.locator("#search-adopted")).to_contain_text("an adopted set")
    assert len(adopted_settings(site.workspace, livemap.ANALYSIS, trial).features) == chosen
    page.reload()
    expect(page.locator("#search-adopted")).to_contain_text(f"an adopted set of {chosen} features")
    expect(page.locator("#search-answer")).to_be_visible()
    page.get_by_role("textbox", name="Repeats").fill("3")
    page.keyboard.press("Enter")
    expect(page.locator("#search-answer")).to_have_count(0)
    visit()

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from benchmarks.serving import settle
from core.access.roles import LOCAL_USER
from core.analyses.policy import ANALYSIS, SavedScenarios, Scenario, Settings
from core.models import adopt, evaluation_task, fit_task
from core.records import Cohort
from core.report import ImportReport
from core.simulation import simulate

SETTINGS = Settings(forecast_hours=(12,))


def refit(site, cohort, settings):
    adopt(site.workspace, ANALYSIS, cohort, settings, LOCAL_USER, "")
    return fit_task(site.workspace, ANALYSIS, cohort).run()


@pytest.fixture
def open_policy(site, visit):
    def fit_and_open(cohort="simulated", query="", settings=SETTINGS):
        refit(site, cohort, settings)
        return visit(f"/policy?cohort={cohort}{query}")

    return fit_and_open


def control(page, name):
    return page.locator(f'.policy-slider[aria-label="{name}"]')


def drag(page, thumb, pixels):
    thumb.hover()
    page.mouse.down()
    place = thumb.bounding_box()
    page.mouse.move(place["x"] + pixels, place["y"], steps=20)
    page.mouse.up()


def type_in(page, name, text):
    control(page, name).get_by_role("textbox").fill(text)
    page.keyboard.press("Enter")


def test_a_slider_redraws_and_marks_the_change_for_one_user_only(open_policy, context, violations):
    page = open_policy()
    diagram = page.locator("#policy-diagram")
    control(page, "Sepsis").get_by_role("slider").focus()
    for _ in range(5):
        page.keyboard.press("ArrowLeft")
    expect(diagram).to_contain_text("−45,000, was −40,000")
    expect(control(page, "Sepsis").get_by_role("textbox")).to_have_value("-45000")
    drag(page, control(page, "Death").get_by_role("slider"), -200)
    expect(diagram).to_contain_text("−200,000, was −100,000")
    expect(control(page, "Death").get_by_role("textbox")).to_have_value("-200000")
    for drug in ("vancomycin", "meropenem"):
        type_in(page, f"Cost of {drug}", "300,000")
    expect(page.locator("#policy-differences")).to_contain_text("Cost of meropenem 300,000 (was 0)")
    expect(page.locator("#policy-ranking")).to_contain_text("1 ▲")
    expect(page.locator("#policy-map .policy-changed").first).to_be_visible()
    expect(page.locator("#policy-forecast")).to_contain_text("Stay over 8 days")
    assert violations() == []

    other = context.new_page()
    other.goto("/policy?cohort=simulated")
    expect(other.locator("#policy-differences")).to_contain_text("The same as")
    other.goto(page.locator("#policy-share").get_attribute("href"))
    expect(other.locator("#policy-diagram")).to_contain_text("−45,000, was −40,000")
    other.close()

    page.click("#policy-reset")
    expect(diagram).not_to_contain_text("was")
    expect(control(page, "Sepsis").get_by_role("slider")).to_have_attribute(
        "aria-valuenow", "-40000"
    )
    expect(control(page, "SIRS").get_by_role("textbox")).to_have_value("-50")


def test_bad_numbers_saved_scenarios_and_the_export(open_policy, visit):
    page = open_policy()
    problem = page.locator("#policy-bad-number")
    type_in(page, "Death", "awful")
    expect(problem).to_contain_text("The reward for Death is not a number")
    expect(page.locator("#policy-ranking")).to_contain_text("Not solved")
    expect(page.locator("#policy-diagram")).not_to_contain_text("Rank 1")
    type_in(page, "Death", "-123456")
    type_in(page, "Discount", "1")
    expect(problem).to_contain_text("It must lie between 0 and 1")
    type_in(page, "Discount", "0.9")
    expect(page.locator("#policy-differences")).to_contain_text("Discount 0.9 (was 0.95)")
    expect(problem).to_be_hidden()
    page.fill("#policy-name", "<b>Harsh</b>")
    page.click("#policy-save")
    expect(page.locator("#policy-saved-words")).to_have_text("Saved “<b>Harsh</b>”.")
    type_in(page, "Discount", "0.8")
    page.click("#policy-save")
    expect(page.locator("#policy-saved-words")).to_contain_text("Not saved. '<b>Harsh</b>' already")
    expect(page.locator("#policy-ranking")).to_contain_text("vancomycin")
    with page.expect_download() as sent:
        page.get_by_role("button", name="Download as CSV: Ranked actions").click()
    assert re.search(r"-stay-.+-hour-24\.csv", sent.value.suggested_filename)

    visit("/policy?cohort=simulated&compare=<b>Harsh</b>")
    expect(page.locator("#policy-differences")).to_contain_text("Death −100,000 (was −123,456)")
    page.click("#policy-open")
    expect(page.locator("#policy-differences")).to_contain_text("The same as “<b>Harsh</b>”")
    with page.expect_download() as sent:
        page.click("#policy-export")
    assert Path(sent.value.path()).read_text().startswith("discount: 0.9\n")


def test_deleting_a_scenario_asks_first(open_policy, site):
    saved, asked = SavedScenarios(site.workspace.saved), []
    saved.save("Shared", Scenario(discount=0.8))
    page = open_policy(query="&compare=Shared")
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    page.click("#policy-delete")
    settle(page)
    assert (asked, saved.names()[1:]) == (["Delete “Shared” for everyone?"], ["Shared"])
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#policy-delete")
    expect(page.locator("#policy-differences")).to_contain_text("The same as “The paper's values”")
    expect(page.locator("#policy-delete")).to_be_disabled()
    assert saved.names() == [saved.PAPER]


def test_a_tap_saves_and_downloads_the_reward_just_typed(browser, site):
    refit(site, "simulated", SETTINGS)
    with browser.new_context(base_url=site.url, has_touch=True) as tablet:
        page = tablet.new_page()
        page.goto("/policy?cohort=simulated")
        page.fill("#policy-name", "Tapped")
        death = control(page, "Death").get_by_role("textbox")
        death.fill("-7777")
        page.tap("#policy-save")
        expect(page.locator("#policy-saved-words")).to_have_text("Saved “Tapped”.")
        assert SavedScenarios(site.workspace.saved).load("Tapped").rewards[-1] == -7777
        death.fill("-8888")
        with page.expect_download() as sent:
            page.tap("#policy-export")
        assert "s9-death : * : * -8888.0" in Path(sent.value.path()).read_text()
        death.fill("-9999")
        page.get_by_role("radio", name="Evaluation").tap()
        expect(page).to_have_url(re.compile("-9999"))


def test_a_refit_elsewhere_never_puts_one_drug_under_anothers_name(open_policy, site, visit):
    first = Settings(drugs=("vancomycin", "meropenem"), forecast_hours=())
    page = open_policy(query="&left=vancomycin&right=off", settings=first)
    diagram = page.locator("#policy-diagram")
    refit(site, "simulated", first.changed({"drugs": first.drugs[::-1]}))
    for step in (page.get_by_title("24 hours later").click, page.reload):
        step()
        expect(page.locator("#policy-belief-words")).to_contain_text("Hour 48.")
        visit()
        expect(page.locator("#policy-left")).to_contain_text("vancomycin")
        expect(diagram).to_contain_text("vancomycin")
        expect(diagram).not_to_contain_text("meropenem")


def test_the_demo_says_that_it_cannot_rank(open_policy, mimic, violations):
    page = open_policy(mimic, settings=Settings(forecast_hours=()))
    expect(page.locator("#policy-choice-words")).to_contain_text("cannot rank the actions")
    page.get_by_role("radio", name="Evaluation").check()
    page.get_by_role("button", name="Evaluate").click()
    expect(page.get_by_role("button", name="Cancel")).to_be_visible()
    page.reload()
    expect(page.locator("#policy-verdict")).to_contain_text("cannot rank", timeout=180_000)
    expect(page.locator("#policy-values")).to_contain_text("weighted importance sampling")
    expect(page.locator("#policy-less-map")).to_contain_text("Septic shock")
    expect(page.locator("#policy-accuracy-0")).to_contain_text("Infection, by the belief")
    settle(page)
    assert violations() == []


def test_a_cohort_without_antibiotics_keeps_its_forecasts(open_policy, site):
    cohort = simulate(150, 1).cohort
    bare = Cohort.of(cohort.stays, cohort.events[cohort.events.variable != "antibiotic"])
    site.workspace.cohorts.save("untreated", [bare], ImportReport())
    page = open_policy("untreated")
    expect(page.locator("#policy-pane-explorer")).to_contain_text("records no antibiotics")
    expect(page.locator("#policy-forecast")).to_contain_text("From what was known at hour 12")
    evaluation_task(site.workspace, ANALYSIS, "untreated").run()
    page.get_by_role("radio", name="Evaluation").check()
    expect(page.locator("#policy-accuracy-0")).to_contain_text("Death, from 12 h, boosted")


def test_the_user_picks_the_antibiotics(open_policy, site):
    site.workspace.cohorts.save("picked", [simulate(80, 2).cohort], ImportReport())
    page = open_policy("picked", settings=Settings(forecast_hours=()))
    page.get_by_text("Settings", exact=True).click()
    page.click("#policy-set-drugs")
    page.get_by_role("option", name="meropenem").click()
    page.keyboard.press("Escape")
    page.click("#policy-apply")
    expect(control(page, "Cost of vancomycin")).to_have_count(0)
    expect(page.locator("#policy-ranking")).to_contain_text("other", timeout=120_000)
    page.get_by_role("link", name="Link to share").click()
    expect(page.locator("#policy-own")).to_contain_text("Antibiotics: meropenem")

"""What every page on the frame does alike."""

import importlib
import re
from urllib.parse import parse_qsl, urlsplit

import pandas as pd
import pytest
from playwright.sync_api import expect

from benchmarks.serving import settle
from core.access import audit
from core.access.roles import LOCAL_USER
from core.models import adopt, adopted_settings, fit_task
from core.models.jobs import Jobs
from core.summaries import summary_of
from tests.services import every_turn_taken

FITTED_IN_A_JOB = ("dosing", "families", "policy", "timelines")
MODULES = (*FITTED_IN_A_JOB, "live_map")
QUICK = {"dosing": {"most_steps": 400}, "policy": {"forecast_hours": [12]}}
COHORT = "simulated"
DRAWING_NAMES = {"x", "y", "z", "r", "theta", "series", "text", "colour"}


@pytest.fixture(params=MODULES)
def frame(request, site):
    found = importlib.import_module(f"pages.{request.param}").PAGE
    adopt_elsewhere(site, found.analysis, **QUICK.get(request.param, {}))
    fit_task(site.workspace, found.analysis, COHORT).run()
    return found


@pytest.fixture(scope="module")
def stay(site):
    stays = summary_of(site.workspace, COHORT)
    return stays.stay_id[stays.hours.between(60, 200)].iloc[0]


def query(page):
    return dict(parse_qsl(urlsplit(page.url).query))


def answer(page):
    settle(page)
    expect(page.locator("#message")).to_be_empty()
    return page.locator(".answer:visible, .handover:visible").all_inner_texts()


def hour_box(page):
    return page.locator(".hour-control").get_by_role("spinbutton")


def type_hour(page, text):
    hour_box(page).fill(text)
    hour_box(page).press("Enter")
    return answer(page)


def adopt_elsewhere(site, analysis, **changes):
    settings = adopted_settings(site.workspace, analysis, COHORT).changed(changes)
    adopt(site.workspace, analysis, COHORT, settings, LOCAL_USER, "")
    return settings


def test_a_page_keeps_its_view_and_its_model(frame, site, stay, visit):
    page = visit(f"{frame.path}?cohort={COHORT}&stay={stay}&hour=20&units=si")
    at_20 = answer(page)
    at_31 = type_hour(page, "30.8")
    assert (hour_box(page).input_value(), query(page)["hour"]) == ("31", "31")
    assert at_31 != at_20
    assert (type_hour(page, ""), hour_box(page).input_value()) == (at_31, "31")

    for graph in page.locator(".graph:visible").all():
        with page.expect_download() as download:
            graph.get_by_role("button", name="Download as CSV").dispatch_event("click")
        assert COHORT in download.value.suggested_filename
        numbers = pd.read_csv(download.value.path())
        assert len(numbers)
        assert DRAWING_NAMES.isdisjoint(numbers.columns)

    onward = page.get_by_role("navigation").get_by_role("link", name="Timelines")
    expect(onward).to_have_attribute("href", re.compile(f"units=si&stay={stay}&hour=31"))
    page.context.clear_cookies()
    assert answer(visit(page.url)) == at_31

    adopt_elsewhere(site, frame.analysis, seed=1)
    assert type_hour(page, "20") == at_20
    expect(page.get_by_text("This cohort has a newer model")).to_be_visible()
    if "seed" in frame.form.ids:  # the link must still open the model on screen
        expect(page).to_have_url(re.compile("seed=0"))

    page.evaluate("address => atlas.go(address)", f"{frame.path}?cohort={COHORT}&stay=nobody")
    expect(page.get_by_role("alert").filter(has_text="no stay 'nobody'")).to_be_visible()
    expect(onward).not_to_have_attribute("href", re.compile("nobody"))


@pytest.mark.parametrize("module", FITTED_IN_A_JOB)
def test_a_reload_rejoins_the_fit(module, site, stay, page):
    frame = importlib.import_module(f"pages.{module}").PAGE
    adopt_elsewhere(site, frame.analysis, seed=2)
    running = page.locator(f"#{frame.name}-fit-running")
    with every_turn_taken(site.workspace):
        page.goto(f"{frame.path}?cohort={COHORT}&stay={stay}&hour=20")
        expect(running).to_be_visible()
        page.reload()
        expect(running).to_be_visible()
        assert len([job for job in Jobs(site.workspace).all() if not job.ended]) == 1
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("Cancelled")).to_be_visible()
    assert (query(page)["stay"], query(page)["hour"]) == (stay, "20")
    assert fit_task(site.workspace, frame.analysis, COHORT).result() is None


@pytest.mark.parametrize("frame", ["dosing"], indirect=True)
def test_settings_are_checked_linked_and_adopted(frame, site, visit, violations):
    wanted = adopted_settings(site.workspace, frame.analysis, COHORT).changed({"fluid_step": 1000})
    fit_task(site.workspace, frame.analysis, COHORT, wanted).run()
    page = visit(f"/dosing?cohort={COHORT}&fluid_step=9")
    expect(page.get_by_text("The link's settings are not used")).to_be_visible()
    assert query(page).keys() >= {"stay", "hour", "units"}
    page.get_by_text("Settings", exact=True).click()
    seed, step = page.get_by_label("Random seed").last, page.get_by_label("change in fluid").last
    seed.fill("-1")
    seed.press("Enter")
    expect(page.get_by_role("alert").filter(has_text="Random seed must be a whole")).to_be_visible()
    assert violations() == []
    seed.fill("0")
    step.fill("1,000")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Largest change in fluid: 1,000 mL, not 500 mL")).to_be_visible()
    assert query(page)["fluid_step"] == "1000"
    assert adopted_settings(site.workspace, frame.analysis, COHORT).fluid_step == 500

    page.get_by_role("button", name="Adopt for the cohort").click()
    expect(page.get_by_text("This view has its own settings")).to_be_hidden()
    assert adopted_settings(site.workspace, frame.analysis, COHORT) == wanted
    assert audit.trail(site.workspace.database).action.str.contains("fluid_step from 500").any()


@pytest.mark.parametrize("frame", ["dosing"], indirect=True)
def test_a_zoom_a_typed_hour_and_an_image(frame, stay, visit):
    page = visit(f"/dosing?cohort={COHORT}&stay={stay}&hour=20")
    course = page.locator(".graph:has(#dosing-course)")
    course.scroll_into_view_if_needed()
    area = course.locator(".nsewdrag").first.bounding_box()
    page.mouse.move(area["x"] + 200, area["y"] + 30)
    page.mouse.down()
    page.mouse.move(area["x"] + 600, area["y"] + 30, steps=3)
    page.mouse.up()
    expect(page).to_have_url(re.compile("window="))
    window = [float(end) for end in query(page)["window"].split(",")]
    visit(page.url)
    shown = course.locator(".js-plotly-plot").evaluate("plot => plot._fullLayout.xaxis.range")
    assert shown == pytest.approx(window)

    hour_box(page).fill("33")
    with page.expect_download() as download:  # as a tap does, it leaves the focus in the box
        course.get_by_role("button", name="Save as an image").dispatch_event("click")
    assert download.value.suggested_filename.endswith(f"{stay.lower()}-hour-33.svg")
    assert "through the stay</text>" in download.value.path().read_text()

    page.locator(".patient-picker").click()
    page.locator(".dash-dropdown-option").first.wait_for()
    page.keyboard.type("12", delay=50)
    expect(page.get_by_role("searchbox")).to_have_value("12")
    page.locator(".dash-dropdown-option").filter(has_not_text=stay).first.click()
    expect(page).not_to_have_url(re.compile(f"window=|stay={stay}&"))
    assert answer(page)[0].startswith(f"Hour {hour_box(page).input_value()}.")
    assert query(page)["hour"] == hour_box(page).input_value()


def test_a_number_box_never_shows_a_value_that_is_not_used(site, visit):
    page = visit("/admin/wards")
    box = page.locator("#wards-silent")
    in_use = "box => atlas.propsOf(box).value"
    for good in ("45", "50", "45"):
        box.fill(good)
        box.press("Enter")
        assert box.evaluate(in_use) == int(good)
    for bad in ("0", "2.5", ""):
        box.fill(bad)
        page.get_by_role("button", name="Set the times").dispatch_event("click")
        expect(page.locator("#message")).to_contain_text("must be a whole number from 1 to")
        assert (box.input_value(), box.evaluate(in_use)) == ("45", 45)
    assert not page.locator("#wards-patience").evaluate("button => atlas.propsOf(button).n_clicks")

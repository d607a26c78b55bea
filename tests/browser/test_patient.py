import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from components.patient.story import CHAPTERS
from core.analyses.registry import analysis_named
from core.models import fit_task
from core.records import Cohort
from core.report import ImportReport
from core.scores.table import score_table
from core.summaries import summary_of
from tests.charts import chart

MARKUP = "<img src=x>&%{y} 007"
CHILD = "/patient?cohort=charted&stay=child"


@pytest.fixture(scope="module")
def charted(site):
    child = chart(
        "1 creatinine 2",
        "1 bilirubin 0.5",
        "3 blood_culture x text=Klebsiella known=30",
        "3 resistant_to ceftriaxone detail=Klebsiella known=30",
        "4.5 antibiotic ceftriaxone end=60",
        "40 treatment_limit yes",
        "60 heart_rate 80",
        stay="child",
        age=16,
        chronic_dialysis=1,
    )
    odd = chart("0 heart_rate 80", stay=MARKUP, diagnosis="=1+1")
    site.workspace.cohorts.save("charted", [Cohort.joined([child, odd])], ImportReport())


def downloaded(page, button):
    with page.expect_download() as download:
        button.click()
    return pd.read_csv(io.BytesIO(download.value.path().read_bytes()), dtype={"stay_id": str})


def test_from_the_list_to_the_sickest_patient_by_keyboard(visit, site, cohort_name):
    page = visit(f"/patients?cohort={cohort_name}")
    page.get_by_text("Highest SOFA").click()
    expect(page).to_have_url(re.compile("sort=-peak_sofa"))
    summary = summary_of(site.workspace, cohort_name)
    sickest = summary.loc[summary.peak_sofa.idxmax()]
    first = page.locator('.ag-row[row-index="0"] [col-id="stay_id"]')
    expect(first).to_have_text(sickest.stay_id)
    visit().reload()
    expect(first).to_have_text(sickest.stay_id)
    page.get_by_role("button", name="Skip to the page").press("Enter")
    for _ in range(30):
        page.keyboard.press("Tab")
        if page.evaluate("document.activeElement.matches('.ag-header-cell')"):
            break
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text(f"Stay {sickest.stay_id}")
    page.get_by_role("button", name="Worst").press("Enter")
    expect(page.locator("#patient-total")).to_contain_text(f"{sickest.peak_sofa:.0f}")
    page.get_by_role("button", name="Admission").press("Enter")
    expect(page.locator("#patient-headline")).to_contain_text("hour 0 ")
    page.get_by_role("slider", name="Hour").press("ArrowRight")
    expect(page).to_have_url(re.compile("hour=1(&|$)"))


def test_the_list_searches_filters_and_downloads(visit, site):
    page = visit("/patients?cohort=simulated")
    summary = summary_of(site.workspace, "simulated")
    page.get_by_role("searchbox").fill("no such stay")
    expect(page.locator("#patients-count")).to_contain_text("No stay matches")
    page.get_by_role("searchbox").fill("s001")
    page.get_by_role("radio", name="Sepsis-3").check()
    expected = summary[summary.sepsis3 & summary.stay_id.str.startswith("S001")]
    expect(page.locator("#patients-count")).to_have_text(f"{len(expected)} stays")
    kept_by_dash = "grid => Object.values(atlas.propsOf(grid).getRowsRequest).map(v => typeof v)"
    assert "function" not in page.locator("#patients-grid").evaluate(kept_by_dash)  # or it leaks
    page.reload()
    rows = downloaded(visit(), page.get_by_role("button", name="Download CSV"))
    assert rows.stay_id.tolist() == expected.stay_id.tolist()


def test_marks_deciding_values_and_units(visit, charted):
    page = visit(CHILD)
    for mark in ("Under 18", "resists the present", "Treatment limit", "Chronic dialysis"):
        expect(page.locator("#patient-marks")).to_contain_text(mark)
    liver, lungs = (page.locator(".organ", has_text=name) for name in ("Liver", "Respiration"))
    expect(liver.locator(".pips")).to_have_text("0")
    expect(lungs.locator("summary")).to_have_text("Respiration–not measured")
    kidney = page.locator(".organ", has_text="Kidney")
    kidney.locator("summary").click()
    expect(kidney.locator("p")).to_contain_text("held: Creatinine 2.0 mg/dL at 1 Mar 09:00")
    page.get_by_role("button", name="Admission").click()
    page.get_by_role("button", name="Latest").click()
    expect(visit().locator("#patient-headline")).to_contain_text("hour 60 ")
    expect(kidney.locator("p")).to_be_visible()
    page.get_by_role("button", name="SI", exact=True).click()
    expect(kidney.locator("summary")).to_contain_text("Creatinine 177 µmol/L")


def test_the_record_as_known_hides_a_result_that_had_not_come(visit, charted):
    page = visit(f"{CHILD}&hour=20")
    expect(page.locator("#patient-cultures")).to_contain_text("Klebsiella")
    expect(page.locator("#patient-brief")).not_to_contain_text("Klebsiella")
    page.get_by_text("Settings").click()
    page.get_by_role("radio", name="What was known").check()
    expect(page.locator("#patient-cultures")).not_to_contain_text("Klebsiella")
    page.keyboard.press("Escape")
    page.get_by_role("radio", name="24 h").check()
    expect(page).to_have_url(re.compile("span=24"))
    expect(page.locator("#patient-view")).to_contain_text("As known at hour 20")
    numbers = downloaded(visit(), page.get_by_role("button", name="CSV: SOFA by organ"))
    assert numbers.Hour.max() == 20
    page.locator(".patient-picker").click()
    page.get_by_role("option", name="007").click()
    expect(page.locator("#patient-view")).to_contain_text("As known at hour 0")
    expect(page).to_have_url(re.compile("record=known"))


def test_an_id_stays_text_in_links_the_picker_and_the_title(visit, charted):
    page = visit("/patients?cohort=charted")
    page.get_by_role("link", name=MARKUP).click()
    expect(page.locator("h1")).to_have_text(f"Stay {MARKUP}")
    visit().locator(".patient-picker").click()
    page.locator(".dash-dropdown-search").fill("chi")
    page.get_by_role("option", name="child").click()
    expect(page.locator("h1")).to_have_text("Stay child")
    page.go_back()
    expect(page.locator("h1")).to_have_text(f"Stay {MARKUP}")


def test_fitting_is_offered_and_says_what_a_cohort_lacks(visit, site):
    # Enough stays for a forecast to be tried, though none has an antibiotic.
    stays = [chart("0 heart_rate 80", f"30 heart_rate {70 + n}", stay=f"s{n}") for n in range(12)]
    site.workspace.cohorts.save("dozen", [Cohort.joined(stays)], ImportReport())
    page = visit("/patient?cohort=dozen&stay=s0")
    expect(page.locator("#patient-story")).to_contain_text("Not fitted on this cohort yet")
    page.get_by_role("button", name="Fit the missing analyses").click()
    expect(page.locator("#patient-offer")).to_be_hidden(timeout=120_000)
    expect(page.locator("#patient-story")).to_contain_text("needs at least 20 stays")
    expect(page.locator("#patient-story")).not_to_contain_text("Not fitted")


def test_one_story_and_one_cursor(visit, site, mimic, violations):
    for analysis in CHAPTERS:
        fit_task(site.workspace, analysis_named(analysis), mimic).run()
    page = visit(f"/patient?cohort={mimic}&stay=32128372")
    expect(page.locator("details.chapter")).to_have_count(len(CHAPTERS))
    for label in ("Monitoring cluster", "Therapy cluster", "Risk within 12 h"):
        expect(page.locator("#patient-derived")).to_contain_text(label)
    expect(page.locator("details.chapter", has_text="most alike")).to_contain_text("died")
    scores = score_table(site.workspace.cohorts.load_stay(mimic, "32128372")).set_index("hour")
    gridline = page.locator('#patient-ticks [title="Hour 96"]').bounding_box()
    page.locator("#patient-tracks").evaluate("plot => plot.scrollIntoView({behavior: 'instant'})")
    tracks = page.locator("#patient-tracks").bounding_box()
    page.mouse.click(gridline["x"] + gridline["width"] / 2, tracks["y"] + 250)
    expect(page.locator("#patient-headline")).to_contain_text("hour 96 ")
    expect(page.locator("#patient-total")).to_contain_text(f"{scores.sofa[96]:.0f}")
    visit()
    shown = [t.lstrip("≥ ") for t in page.locator(".other-scores .stat-value").all_inner_texts()]
    assert shown == [f"{scores[name][96]:.0f}" for name in ("sofa2", "news2", "qsofa", "sirs")]
    numbers = downloaded(visit(), page.get_by_role("button", name="CSV: SOFA by organ"))
    assert numbers[numbers.Series == "Total"].Value.tolist() == scores.sofa.dropna().tolist()
    page.evaluate("document.querySelectorAll('.patient-body details').forEach(d => d.open = true)")
    assert violations() == []


def test_a_live_patient_follows_the_ward_and_says_when_it_cannot(visit, problems):
    page = visit("/")
    page.locator('a[href^="/patient?"]').first.click()
    expect(page.locator(".banner")).to_contain_text("Simulated")
    expect(page.locator("details.chapter", has_text="Distance from")).to_be_visible()
    page.get_by_role("radio", name="24 h").check()
    expect(page.locator("a[rel=next]")).to_have_attribute("href", re.compile("span=24"))
    here = page.locator("h1").inner_text()
    page.locator("a[rel=next]").click()
    expect(page.locator("h1")).not_to_have_text(here)
    expect(page.locator("a[rel=prev]")).to_be_visible()
    expect(page.get_by_role("radio", name="24 h")).to_be_checked()
    page.route("**/_dash-update-component*", lambda request: request.abort())
    expect(page.locator("#message")).to_contain_text("cannot be reached")
    page.unroute("**/_dash-update-component*")
    expect(page.locator("#message")).to_be_empty()
    problems.clear()


def test_a_link_keeps_the_units_the_hour_and_the_window(visit, site, charted):
    def view():
        return page.get_attribute("#patient-axis", "style"), page.text_content("#patient-lanes")

    page = visit(f"{CHILD}&hour=40&span=24&units=si")
    expect(page.locator("#patient-headline")).to_contain_text("hour 40 ")
    page.locator(".hour-control input").fill("30")
    page.keyboard.press("Enter")
    expect(page.locator("#patient-headline")).to_contain_text("hour 30 ")
    before = view()
    assert "--from: 6" in before[0] and "Creatinine177" in before[1]
    page.context.clear_cookies()
    assert visit(page.url) and view() == before

    stay_id = summary_of(site.workspace, "simulated").stay_id[0]
    page = visit(f"/patient?cohort=simulated&stay={stay_id}&hour=5")
    page.locator("details.chapter summary", has_text="Distance from").click()
    page.get_by_role("link", name="Open the analysis").first.click()
    expect(page).to_have_url(re.compile(r"/map\?.*hour=5"))


def test_a_page_that_missed_an_update_says_so_until_it_has_caught_up(visit, site, problems):
    site.workspace.cohorts.save("passing", [chart("0 map 80", "9 map 40")], ImportReport())
    page = visit("/patient?cohort=passing&stay=A&hour=0")
    slider, behind = page.get_by_role("slider", name="Hour"), page.locator("main[data-behind]")
    page.route("**/_dash-update-component*", lambda request: request.abort())
    page.get_by_role("button", name="Latest").click()
    expect(page.locator("#message")).to_contain_text("cannot be reached")
    expect(behind).to_have_count(0)  # the cursor has not moved
    slider.press("End")
    expect(behind.locator("#patient-brief")).to_have_css("filter", "grayscale(1)")
    page.unroute("**/_dash-update-component*")
    page.locator("h1").click()
    expect(behind).to_have_count(1)
    slider.press("ArrowLeft")
    expect(behind).to_have_count(0)
    held, usual = [], visit().evaluate("atlas.patience")
    page.evaluate("atlas.patience = 50")
    page.route("**/_dash-update-component*", lambda request: held.append(request), times=1)
    slider.press("ArrowLeft")
    expect(behind).to_have_attribute("data-behind", "late")
    page.evaluate("usual => atlas.patience = usual", usual)
    held[0].continue_()
    expect(visit().locator("main[data-behind]")).to_have_count(0)
    site.workspace.cohorts.delete("passing")
    slider.press("ArrowLeft")
    expect(page.locator("#message")).to_contain_text("passing")
    expect(behind).to_have_count(1)
    problems.clear()


def test_a_wrong_address_says_what_is_wrong(visit):
    page = visit("/patient?cohort=simulated&stay=nobody&hour=x")
    expect(page.get_by_role("alert").first).to_contain_text("has no stay 'nobody'")

import re

from playwright.sync_api import expect

from components.timelines.words import handover_sentence
from core.access import audit
from core.analyses import timelines
from core.analyses.timelines import handover, timeline
from core.models import fitted, kept_settings
from core.report import ImportReport
from core.simulation import simulate


def test_a_stay_is_read_copied_and_followed_to_its_page(
    site, cohort_name, visit, context, violations
):
    model = fitted(site.workspace, "timelines", cohort_name)
    stay = model.overview.example_stay
    found = timeline(model, site.workspace.cohorts.load_stay(cohort_name, stay))
    sentence = handover_sentence(handover(found.hourly, 30), si=False)
    page = visit(f"/timelines?cohort={cohort_name}&stay={stay}&hour=30")
    expect(page.locator(".handover")).to_have_text(f"Hour 30. {sentence}")
    expect(page.locator(".shift-list li")).to_have_count(len(found.shifts))
    assert violations() == []

    context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the handover").press("Enter")
    expect(page.get_by_text("Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == sentence

    plot = page.locator("#timelines-stay .nsewdrag")
    box, hours = plot.bounding_box(), len(found.hourly)
    ribbon = {"x": box["width"] * 50.5 / hours, "y": 28}
    plot.hover(position=ribbon, force=True)
    name = found.monitoring.names[50]
    expect(page.locator("#timelines-stay .hovertext")).to_contain_text(name)
    plot.click(position=ribbon, force=True)
    expect(page).to_have_url(re.compile("hour=50"))

    visit().get_by_role("link", name="Open the patient page").click()
    expect(
        page.get_by_text(handover_sentence(handover(found.hourly, 50), si=False))
    ).to_be_visible()


def test_the_cohorts_views(site, mimic, visit, violations):
    model = fitted(site.workspace, "timelines", mimic)
    page = visit(f"/timelines?cohort={mimic}&view=tables")
    expect(page.get_by_role("heading", name=re.compile(r"Table \d"))).to_have_count(8)

    page.get_by_role("radio", name="Sets and elbow").check()
    expect(page.locator("#timelines-elbow")).to_contain_text(f"Elbow: {model.monitoring.elbow}")
    page.get_by_role("radio", name="Therapy").check()
    expect(page.locator("#timelines-sets")).to_contain_text("Days of any antibiotic")

    page.get_by_role("radio", name="Clusters").check()
    expect(page.get_by_role("row", name=model.therapy.names[1])).to_be_visible()
    visit()
    assert violations() == []
    page.locator("#timelines-stacked .nsewdrag").click(position={"x": 4, "y": 10}, force=True)
    expect(page).to_have_url(re.compile(r"/patient\?cohort=mimic&stay=3\d+"))


def test_a_cohort_without_antibiotics_is_refitted_with_other_settings(site, visit, page):
    whole = simulate(20).cohort
    untreated = whole.of(whole.stays, whole.events[whole.events.variable != "antibiotic"])
    site.workspace.cohorts.save("no-drugs", [untreated], ImportReport())
    try:
        fitted(site.workspace, "timelines", "no-drugs")
        visit("/timelines?cohort=no-drugs&view=clusters")
        expect(page.locator("#timelines-basis")).to_contain_text("no therapy ribbon")
        page.get_by_text("Settings", exact=True).click()
        page.locator("#timelines-monitoring-k").click()
        page.get_by_role("option", name="2", exact=True).click()
        expect(page.locator("#timelines-answer")).to_contain_text("not yet fitted")
        page.get_by_role("button", name="Fit with these settings").click()
        expect(page.locator("#timelines-answer")).to_contain_text("into 2 clusters")

        page.locator("#timelines-new-name").fill("<b>Mine</b>")
        page.get_by_role("button", name="Rename").click()
        expect(page.get_by_role("gridcell", name="<b>Mine</b> (")).to_be_visible()
        trail = audit.trail(site.workspace.database)
        assert "renamed the cluster M1 to <b>Mine</b>" in set(trail.action)

        if not page.locator("#timelines-keep").is_visible():
            page.get_by_text("Settings", exact=True).click()
        page.locator("#timelines-keep").click()
        expect(page.locator("#timelines-kept")).to_contain_text("Kept")
        kept = kept_settings(site.workspace, "timelines", "no-drugs")
        assert kept == timelines.Settings(monitoring_clusters=2)
    finally:
        site.workspace.cohorts.delete("no-drugs")

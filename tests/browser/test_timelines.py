import re

from playwright.sync_api import expect

from components.timelines.words import handover_sentence
from core.access import audit
from core.analyses import timelines
from core.analyses.timelines import handover, timeline
from core.models import adopted_settings, fit_task
from core.report import ImportReport
from core.simulation import simulate


def fitted(site, cohort, **settings):
    return fit_task(
        site.workspace, timelines.ANALYSIS, cohort, timelines.Settings(**settings)
    ).run()


def window(page):
    plot = "document.querySelector('#timelines-stay .js-plotly-plot')"
    return [round(end) for end in page.evaluate(f"{plot}.layout.xaxis.range")]


def test_a_stay_is_read_copied_and_followed_to_its_page(
    site, cohort_name, visit, context, violations
):
    model = fitted(site, cohort_name)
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
    model = fitted(site, mimic)
    page = visit(f"/timelines?cohort={mimic}&tab=tables")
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
    expect(page).to_have_url(re.compile(r"/patient\?cohort=mimic&stay=3\d+&hour=\d"))


def test_a_link_keeps_the_window_and_never_swaps_the_stay(site, visit):
    stay = fitted(site, "simulated").overview.example_stay
    page = visit(f"/timelines?cohort=simulated&stay={stay}&hour=30")
    whole, box = window(page), page.locator("#timelines-stay .nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 100, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 400, box["y"] + 100, steps=4)
    page.mouse.up()
    expect(page).to_have_url(re.compile("window="))
    zoomed = window(page)
    visit(page.url)
    assert window(page) == zoomed != whole
    expect(page.locator(".handover")).to_contain_text("Hour 30.")

    visit("/timelines?cohort=simulated&stay=nobody")
    expect(page.get_by_role("alert").filter(has_text="no stay 'nobody'")).to_be_visible()
    expect(page.locator(".handover")).to_have_count(0)


def test_an_old_link_opens_25_clusters_that_can_be_read_named_and_adopted(site, visit, page):
    whole = simulate(20).cohort
    untreated = whole.of(whole.stays, whole.events[whole.events.variable != "antibiotic"])
    site.workspace.cohorts.save("no-drugs", [untreated], ImportReport())
    try:
        model = fitted(site, "no-drugs", monitoring_clusters=25)
        page.set_viewport_size({"width": 820, "height": 1100})
        visit("/timelines?cohort=no-drugs&view=clusters&km=25&kt=0&labs=sepsis&lasting=4")
        expect(page.locator("#timelines-clusters-answer")).to_contain_text("into 25 clusters")
        expect(page.locator("#timelines-basis")).to_contain_text("no therapy ribbon")
        for matrix in ("profile", "flows"):
            cells = page.locator(f"#timelines-{matrix}")
            expect(cells.locator("g.xtick")).to_have_count(25)
            widest = cells.locator(".heatmap-label, g.xtick").evaluate_all(
                "all => Math.max(...all.map(one => one.getBoundingClientRect().width))"
            )
            assert widest < cells.locator(".nsewdrag").bounding_box()["width"] / 25

        page.locator("#timelines-new-name").fill("<b>Mine</b>")
        page.keyboard.press("Enter")
        expect(page.get_by_role("gridcell", name="<b>Mine</b> (")).to_be_visible()
        trail = audit.trail(site.workspace.database)
        assert "renamed the cluster M1 to <b>Mine</b>" in set(trail.action)

        page.get_by_role("button", name="Adopt for the cohort").click()
        expect(page.locator("#timelines-own")).to_have_count(0)
        assert adopted_settings(site.workspace, timelines.ANALYSIS, "no-drugs") == model.settings
    finally:
        site.workspace.cohorts.delete("no-drugs")

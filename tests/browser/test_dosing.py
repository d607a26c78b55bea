import re

import pandas as pd
from playwright.sync_api import expect

from core.analyses import dosing
from core.analyses.dosing import Reason
from core.models import evaluation_task, fit_task
from core.report import ImportReport
from core.simulation import simulate
from core.summaries import summary_of


def trained(site, cohort):
    stay = dosing.example_stay(summary_of(site.workspace, cohort))
    model = fit_task(site.workspace, dosing.ANALYSIS, cohort).run()
    return stay, dosing.predict_stay(model, site.workspace.cohorts.load_stay(cohort, stay))


def traces(page, graph):
    return page.evaluate(
        f"document.querySelector('#{graph} .js-plotly-plot').data.map(t => t.name)"
    )


def test_exploring_a_stay(site, cohort_name, visit, violations):
    stay, hours = trained(site, cohort_name)
    drawn = ~hours.reason.isin([Reason.CRITICAL, Reason.UNKNOWN]) & hours.given_fluid.notna()
    hour = next(hour for hour in hours.hour[12:] if drawn[hour] and drawn[hour + 4])
    page = visit(f"/dosing?cohort={cohort_name}&stay={stay}&hour={hour}&fluid=250&vasopressor=0.04")
    answer, yours = page.locator("#dosing-answer"), page.get_by_role("row", name="Yours")
    expect(answer).to_contain_text(f"forecast at {hours.next_sofa[hour]:.1f} in 4 hours")
    expect(yours).to_contain_text(re.compile(r"250\s*0\.04"))
    assert {"Supported", "Unsupported", "Given", "Yours"} <= set(traces(page, "dosing-surface"))
    assert violations() == []

    page.locator("#dosing-vasopressor").get_by_role("slider").press("End")
    expect(yours).to_contain_text("0.99")
    expect(page.locator("#dosing-readout")).to_contain_text("Unsupported")
    expect(page).to_have_url(re.compile("vasopressor=0.99"))

    page.get_by_role("button", name="4 h →").click()
    expect(answer).to_contain_text(f"Hour {hour + 4}.")
    expect(yours).not_to_contain_text("0.99")
    given = page.get_by_role("row", name="Given")
    expect(given).to_contain_text(f"{hours.given_fluid[hour + 4]:,.0f}")

    with page.expect_download() as download:
        page.get_by_role("button", name="Download as CSV: Predicted outcome").click()
    cells = pd.read_csv(download.value.path())
    mine = cells[cells["Nearest to"].str.contains("Yours", na=False)].iloc[0]
    expect(yours).to_contain_text(f"{mine['SOFA without circulation (points)']:.2f}")
    expect(yours).to_contain_text(f"{mine['IV fluid (mL in 4 h)']:,.0f}")

    before = visit().get_by_role("row", name="Yours").inner_text()
    page.locator("#dosing-surface .nsewdrag").click()
    expect(yours).not_to_have_text(before, use_inner_text=True)

    page.get_by_role("link", name="Open the patient page").click()
    expect(
        page.get_by_text(f"forecast at {hours.next_sofa[hour + 4]:.1f} in 4 hours")
    ).to_be_visible()


def test_training_starts_by_itself_and_the_evaluation_is_a_tab(site, visit, page, violations):
    cohort = simulate(25).cohort.known_after(60)
    site.workspace.cohorts.save("few-doses", [cohort], ImportReport())
    try:
        page.goto("/dosing?cohort=few-doses")
        expect(page.locator("#dosing-fit-bar")).to_be_visible()
        expect(page.locator("#dosing-answer")).to_contain_text("is forecast at", timeout=90_000)

        page.get_by_role("radio", name="Evaluation").check()
        expect(page.get_by_role("button", name="Evaluate")).to_be_visible()
        verdict = evaluation_task(site.workspace, dosing.ANALYSIS, "few-doses").run().verdict
        visit(page.url)
        expect(page.locator("#dosing-verdict")).to_have_text(verdict)
        expect(page.get_by_role("gridcell", name="Random forest")).to_be_visible()
        assert traces(page, "dosing-errors") == ["Ensemble", "Present values persist"]
        assert violations() == []
    finally:
        site.workspace.cohorts.delete("few-doses")

import pandas as pd
from playwright.sync_api import expect

from core.report import ImportReport
from core.simulation import simulate
from core.summaries import summary_of

EXPORT = """ICU export
stay_id;time;Puls;Creat;Remarks
007;03/04/2024 08:00;80;176,8;<img src=x>
=1+1;03/04/2024 09:00;700;88,4;
"""


def cell(page, name, column):
    return page.locator("#import-grid .ag-row", has_text=name).locator(f"[col-id={column}]")


def test_an_export_is_corrected_imported_exported_and_deleted(visit, site, violations):
    site.workspace.cohorts.save("north", [simulate(3, 0).cohort], ImportReport())
    page = visit("/data?cohort=simulated")
    upload = {"name": "north.csv", "mimeType": "text/csv", "buffer": EXPORT.encode("cp1252")}
    page.locator("#upload-source input").set_input_files(upload)
    expect(page.locator("#import-found")).to_contain_text("north.csv, row 3: day and month")
    page.get_by_label("Day first").check()
    expect(page.locator("#import-found")).to_contain_text("Creatinine 176.8")
    cell(page, "Creat", "unit").click()
    page.keyboard.type("µmol/L\n")
    expect(cell(page, "Creat", "becomes")).to_have_text("2 mg/dL")
    cell(page, "Puls", "means").click()
    page.locator(".cell-select").select_option("heart_rate")
    expect(cell(page, "Puls", "result")).to_have_text("1 of 2 left out: implausible value")
    expect(cell(page, "Remarks", "example")).to_have_text("<img src=x>")
    assert violations() == []
    with page.expect_download() as saved:
        page.get_by_role("button", name="Save corrections").click()
    assert pd.read_csv(saved.value.path()).means.tolist() == ["creatinine", "heart_rate"]

    start = page.get_by_role("button", name="Import", exact=True)
    start.click()
    expect(page.locator("#import-status")).to_contain_text("already named 'north'")
    assert site.workspace.cohorts.manifest("north").size == 3
    page.get_by_label("“north” exists").check()
    start.click()
    expect(page.locator(".answer")).to_have_text(
        "“north” holds 2 stays; 2 of 5 rows were left out."
    )
    expect(page.locator("#data-left-out")).to_contain_text("north.csv, row 4: Puls 700")
    expect(page.locator("#data-feeds")).to_contain_text("Lacks data")
    visit()

    with page.expect_download() as saved:
        page.get_by_role("link", name="Hourly table as CSV").click()
    hourly = pd.read_csv(saved.value.path(), dtype={"stay_id": str})
    assert hourly[["stay_id", "time", "sofa_renal"]].to_numpy().tolist() == [
        ["007", "2024-04-03 08:00:00", 2],
        ["'=1+1", "2024-04-03 09:00:00", 0],
    ]

    page.once("dialog", lambda dialog: dialog.dismiss())
    page.get_by_role("button", name="Delete").click()
    visit()
    assert "north" in site.workspace.cohorts.names()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete").click()
    page.wait_for_url("**/data")
    assert "north" not in site.workspace.cohorts.names()
    assert list(site.workspace.path.glob("uploads/*")) == []


def test_a_filter_shows_its_exclusions_and_becomes_a_cohort(visit, site, violations):
    stays = summary_of(site.workspace, "simulated")
    kept = (stays.sepsis3 & (stays.age >= 65)).sum()
    page = visit("/data/filter?cohort=simulated&age_from=65")
    page.get_by_role("radio", name="Sepsis", exact=True).check()
    expect(page.locator("#filter-answer")).to_contain_text(f"{kept} of the {len(stays)} stays")
    by_age = page.locator("#filter-grid .ag-row", has_text="Age at least 65")
    expect(by_age.locator("[col-id=excluded]")).to_have_text(str((stays.age < 65).sum()))
    assert "sepsis=sepsis" in page.url
    expect(page.locator("#filter-command")).to_contain_text("--definition sepsis3 --age 65..")
    expect(page.locator("#filter-definitions")).to_contain_text("Adult Sepsis Event")
    assert violations() == []
    page.locator("#filter-name").fill("older septic")
    page.get_by_role("button", name="Save as a cohort").click()
    expect(page.locator(".answer")).to_have_text(f"“older septic” holds {kept} simulated stays.")
    expect(page.locator("#data-steps")).to_contain_text("Age at least 65 years")
    site.workspace.cohorts.delete("older septic")


def test_table_one_and_the_alignment_describe_the_cohort(visit, site, cohort_name):
    stays = summary_of(site.workspace, cohort_name)
    page = visit(f"/data/describe?cohort={cohort_name}&measure=creatinine&units=si")
    deaths = page.locator("#describe-grid .ag-row", has_text="Died in hospital")
    share = f"{stays.hospital_death.sum():.0f} ({stays.hospital_death.mean():.1%})"
    expect(deaths.locator("[col-id=group0]")).to_have_text(share)
    expect(page.locator("#describe-basis")).to_contain_text(f"the {stays.sepsis3.sum()} stays")
    expect(page.locator("#describe-onset .ytitle")).to_have_text("Creatinine (µmol/L)")

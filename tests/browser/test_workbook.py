"""A unit's workbook, mended and imported with the mouse."""

from datetime import datetime, timedelta

import openpyxl
import pytest
from playwright.sync_api import expect

from core.importing import delete_cohort
from core.scores.table import score_table

START = datetime(2024, 3, 14, 8)
STAYS = range(101, 105)


@pytest.fixture
def workbook(tmp_path):
    hours = [(stay, START + timedelta(hours=hour)) for stay in STAYS for hour in range(22)]
    left = START + timedelta(days=1)
    sheets = {
        "Admissions": [
            ["Admission No", "Admitted", "Discharged", "Outcome"],
            *([stay, START, left, "Gone" if stay == 101 else "Upstairs"] for stay in STAYS),
        ],
        "Obs": [
            ["Admission No", "Time", "Puls", "Vent", "Norad (ml/hr)", "Weight"],
            *([stay, time, 90, "Mode X", 6, 100] for stay, time in hours),
        ],
        "Labs": [
            ["Fallnr", "Time", "Platelets"],
            *([stay, START, 45] for stay in STAYS),
        ],
        "Antibiotics": [
            ["Admission No", "Given", "Drug", "Dose", "Units"],
            *([stay, time, "Meropenem", 1, "g"] for stay, time in hours),
        ],
        "Notes": [["Exported by", "Version"], ["the unit", 3]],
    }
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(tmp_path / "unit.xlsx")
    return tmp_path / "unit.xlsx"


def cell(page, grid, text, column):
    row = page.locator(f"#{grid} .ag-row", has_text=text)
    page.locator(f"#{grid}").hover()
    for turn in (-2000, *[150] * 8):
        if not row.count():
            page.mouse.wheel(0, turn)
            page.wait_for_timeout(150)
    return row.locator(f"[col-id={column}]")


def choose(visit, grid, text, meaning):
    page = visit()
    cell(page, grid, text, "means").click()
    page.locator(".cell-select").select_option(label=meaning)
    expect(page.locator("#import-said")).to_contain_text(text)


def test_a_workbook_is_mended_imported_and_mended_again(visit, site, workbook, violations):
    page = visit("/data?cohort=simulated")
    page.locator("#upload-source input").set_input_files(workbook)
    found = page.locator("#import-found")
    expect(found).to_contain_text("Antibiotics (88)")
    expect(found).to_contain_text("Labs: this table was not read")
    expect(found).not_to_contain_text("--")

    choose(visit, "import-grid", "Fallnr", "Stay id")
    choose(visit, "import-grid", "Puls", "Heart rate")
    choose(visit, "import-words", "Mode X", "invasive")
    choose(visit, "import-words", "Upstairs", "died")
    page.get_by_role("button", name="Remove: Upstairs").click()
    choose(visit, "import-words", "Upstairs", "discharged")
    cell(visit(), "import-grid", "Norad", "concentration").click()
    page.keyboard.type("4 mg/50 mL\n")
    expect(cell(page, "import-grid", "Norad", "becomes")).to_have_text("8 mcg/min")
    assert violations() == []
    start = page.get_by_role("button", name="Import", exact=True)
    start.click()
    expect(page.locator(".data-problem")).to_have_text(
        "Not understood under Outcome, and left out: Gone (1)."
    )
    expect(page.locator("#data-left-out")).to_contain_text("Notes was not read")

    page.get_by_role("link", name="Mend and import again").click()
    expect(page.locator("#import-said")).to_contain_text("4 mg/50 mL")
    choose(visit, "import-words", "Gone", "died")
    page.get_by_label("“unit” exists").check()
    start.click()
    page.wait_for_url("**/data?cohort=unit")

    cohort = site.workspace.cohorts.load("unit")
    assert cohort.stays.outcome.tolist() == ["died", *["discharged"] * 3]
    assert (cohort.events.variable == "antibiotic").sum() == 88
    assert cohort.events.query("variable == 'ventilation'").text.unique().tolist() == ["invasive"]
    scores = score_table(cohort).iloc[5]
    assert (scores.sofa_cardiovascular, scores.sofa_coagulation) == (3, 3)
    visit()
    delete_cohort(site.workspace, "unit")


def test_what_was_said_of_one_file_does_not_reach_the_next(visit, workbook):
    page = visit("/data?cohort=simulated")
    page.locator("#upload-source input").set_input_files(workbook)
    mapping = {"name": "m.csv", "mimeType": "text/csv", "buffer": b"name,means\nPuls,heart_rate\n"}
    expect(page.locator("#import-found")).to_contain_text("unit.xlsx")
    page.locator("#upload-mapping input").set_input_files(mapping)
    page.get_by_role("button", name="Remove: The mapping: m.csv").click()
    expect(page.locator("#import-said")).to_be_empty()
    page.locator("#import-timezone").fill("Nowhere")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.locator("#import-status")).to_contain_text("no time zone")

    other = {"name": "b.csv", "mimeType": "text/csv", "buffer": b"stay_id,hours,HR\nA,1,80\n"}
    page.locator("#upload-source input").set_input_files(other)
    expect(page.locator("#import-found")).to_contain_text("b.csv")
    expect(page.locator("#import-timezone")).to_have_value("")
    expect(page.locator("#import-status")).to_be_empty()

from playwright.sync_api import expect

from core.access import audit
from core.ward.desk.choices import choose_wards, chosen_wards
from tests.browser.test_ward import Hospital
from tests.feeding import admission, row


def test_an_admin_maps_a_code_moves_the_mapping_and_chooses_the_wards(visit, tmp_path):
    hospital = Hospital()
    unknown = row("Krea", 177, 11, unit="umol/L"), row("ventilation", "+zorb", 11)
    hospital.offer(*admission(), *admission("B", ward="Renal"), *unknown)
    hospital.wards.intake.desk.tallies.write()
    hospital.listen()
    page = visit(f"{hospital.url}/admin/feed")
    page.on("dialog", lambda dialog: dialog.accept())
    expect(page.locator("#feed-senders")).to_contain_text("JSON: 1")
    for grid, means in (("codes", "creatinine"), ("words", "ignore")):
        page.locator(f"#feed-{grid} .ag-cell[col-id=means]").click()
        page.locator(".cell-select").select_option(means)
        visit()
    expect(page.locator("#feed-trial")).to_contain_text("Creatinine: 2.002 mg/dL")
    assert hospital.beds()["A"].measured_at is None
    page.get_by_role("button", name="Apply").click()
    expect(page.locator("#feed-said")).to_have_text("Applied 2 changes.")
    assert hospital.beds()["A"].sofa == 2

    with page.expect_download() as download:
        page.get_by_role("button", name="Download the mapping").click()
    edited = download.value.path().read_text().replace("creatinine", "bilirubin")
    (tmp_path / "mapping.csv").write_text(edited)
    page.locator("#feed-upload input").set_input_files(tmp_path / "mapping.csv")
    expect(page.locator("#feed-trial")).to_contain_text("1 change, not yet applied")
    expect(page.locator("#feed-trial")).to_contain_text("Bilirubin: 10.35")

    page.get_by_text("North", exact=True).click()
    page.get_by_role("button", name="Store only these").click()
    expect(page.locator("#feed-wards-state")).to_contain_text("only these are stored: North.")
    assert chosen_wards(hospital.workspace.saved) == ["North"]
    assert list(audit.trail(hospital.workspace.database).action[:3]) == [
        "chose the feed's wards: North",
        "mapped the feed's “+zorb” to ventilation=ignore",
        "mapped the feed's “Krea” to creatinine",
    ]
    choose_wards(hospital.workspace.saved, ["North", "South"])  # as from another tab
    page.get_by_role("button", name="Store only these").click()
    expect(page.get_by_text("Reload it first")).to_be_visible()
    page.goto("about:blank")
    hospital.switch_off()

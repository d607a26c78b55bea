import re
import threading
import time

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from app import create_app
from benchmarks.serving import serving, settle
from core.access import audit
from core.access.tokens import add_token, revoke_token
from core.simulated import store
from core.store.workspace import Workspace
from core.ward.setup import setups
from pages import ward as ward_page
from tests.feeding import START, FedServer, admission, row

OVERFLOWING = """() => [...document.querySelectorAll("html, #ward-beds, .bed-face")]
    .filter(box => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1)
    .map(box => box.id || box.className || box.tagName)"""
MAP_IN_ITS_PLACE = """() => [".ward-side", "#ward-map .main-svg"]
    .map(part => document.querySelector(part)?.getBoundingClientRect().bottom)
    .reduce((side, map) => map <= side)"""


class Hospital(FedServer):
    """In this process, so that the test can turn its clock and switch it off."""

    def listen(self, port=0):
        app = create_app(self.workspace, self.wards).server
        self.listener = make_server("127.0.0.1", port, app, threaded=True)
        self.url = f"http://127.0.0.1:{self.listener.port}"
        threading.Thread(target=self.listener.serve_forever, args=[0.05], daemon=True).start()

    def switch_off(self):
        self.listener.shutdown()
        self.wards.stop()


@pytest.fixture
def hospital():
    opened = Hospital()
    opened.send(
        *admission("MRN-1", "1"),
        *admission("MRN-2", "2"),
        *admission("MRN-3", "1", "South"),
        row("map", 80, 8, "MRN-1"),
        row("platelets", 160, 1, "MRN-2"),
        row("platelets", 10, 11.5, "MRN-2"),
    )
    opened.listen()
    yield opened
    opened.switch_off()


@pytest.fixture(scope="module")
def replaying(tmp_path_factory, real_cohort):
    """The real server, with a replay and a fed ward."""
    workspace = Workspace(tmp_path_factory.mktemp("replaying") / "workspace")
    store(workspace, "mimic", [real_cohort("mimic-iv-demo")])
    fed = FedServer(workspace, hours=(time.time() - START) / 3600)
    fed.send(*admission("A"), *admission("B"), row("outcome", "discharged", 12))
    with serving(workspace.path, "--replay", "mimic") as url:
        yield url, workspace


def test_a_patient_is_found_by_name_and_printed_with_no_name_in_any_address(visit, page):
    name, addresses = "Ash, <b>Ida</b>", []
    fed = FedServer(hours=(time.time() - START) / 3600)
    fed.send(*admission("MRN-1"), *admission("MRN-3", "1", "South", fed.hours - 1))
    fed.send(row("name", name, stay="MRN-3"), row("allergy", "Penicillin", stay="MRN-3"))
    page.on("request", lambda request: addresses.append(request.url))
    # Dash gives the callbacks that run in the browser only to the first app of a process.
    with serving(fed.workspace.path) as url:
        visit(f"{url}/?ward=North")
        page.get_by_placeholder("Find a patient").fill("ida ash")
        page.locator("#ward-found a", has_text=f"{name} South, bed 1").click()
        expect(page.locator("#patient-person")).to_have_text(name)
        expect(page.locator("#patient-brief")).to_contain_text("Allergy: Penicillin")
        with page.expect_response("**/api/patients/printed"):
            visit().pdf()
        title = page.title()
        page.goto("about:blank")
    trail = audit.trail(fed.workspace.database)
    assert trail[trail.action == "exported a handover"].stay_id.tolist() == ["MRN-3"]
    assert not re.search(r"(?i)\b(ash|ida)\b", f"{addresses} {title} {trail.to_csv()}")


def test_the_simulated_ward_fills_the_screen_moves_and_opens_a_patient(visit, violations):
    page = visit("/")
    page.evaluate("atlasWard.patience = 600000")  # checking contrast blocks the page's polling
    expect(page.locator(".bed")).to_have_count(24)
    expect(page.locator("#ward-origin")).to_contain_text("Simulated")
    for width, height in ((1366, 768), (768, 1024), (820, 1180), (1920, 1080)):
        page.set_viewport_size({"width": width, "height": height})
        page.wait_for_function(MAP_IN_ITS_PLACE)
        if width > 768:
            page.wait_for_function(f"() => ({OVERFLOWING})().length === 0")
    expect(page.locator("#ward-beds")).not_to_have_text(page.locator("#ward-beds").text_content())
    assert violations() == []
    page.locator(".bed-score").first.click()
    expect(page).to_have_url(re.compile(r"/patient\?ward=simulated&stay=W"))
    expect(visit().locator(".state-failed")).to_have_count(0)


def test_real_patients_are_replayed_on_the_map(replaying, visit):
    page = visit(replaying[0])
    expect(page.locator(".bed")).to_have_count(24)
    expect(page.locator("#ward-origin")).to_contain_text("kept out of the models")
    expect(page.locator("#ward-basis")).to_contain_text("67 patients")
    page.locator("#ward-map .point").last.click(force=True)
    expect(page).to_have_url(re.compile(r"/patient\?ward=replay&stay=3"))
    expect(visit().locator(".state-failed")).to_have_count(0)


def test_nothing_on_a_crowded_tile_is_cut_off(hospital, visit):
    values = {"map": 42, "sbp": 60, "heart_rate": 165, "spo2": 78, "potassium": 7.2, "ph": 6.95}
    values |= {"lactate": 14, "resp_rate": 41, "temperature": 40.6, "sodium": 165, "platelets": 5}
    values |= {"ventilation": "invasive", "antibiotic": "meropenem", "blood_culture": "Candida"}
    values |= dict.fromkeys(("dialysis", "ecmo", "mechanical_support", "norepinephrine"), "yes")
    rows = (row(name, value, 12, "MRN-1") for name, value in values.items())
    assert len(hospital.offer(*rows, row("creatinine", 9999, 12, "MRN-1", unit="mg/dL"))) == 1
    page = visit(hospital.url)
    for width, height in ((1366, 768), (768, 1024), (390, 844)):
        page.set_viewport_size({"width": width, "height": height})
        expect(page.get_by_text("Rejected: Creatinine")).to_be_visible()
        page.wait_for_function(f"() => !({OVERFLOWING})().includes('bed-face')")


def test_a_clinician_sorts_acknowledges_and_changes_ward(hospital, visit, violations):
    page = visit(hospital.url)
    expect(page.locator(".bed-name")).to_have_text(["1", "2"])
    expect(page.locator(".bed-old")).to_contain_text("Old data: 4 h ago")
    expect(page.locator(".bed-marked")).to_contain_text("Plt 10")
    expect(page.locator("#ward-blind")).to_contain_text("The source has no antibiotics")
    assert violations() == []
    page.get_by_role("button", name="Marked first").press("Enter")
    expect(page.locator(".bed-name")).to_have_text(["2", "1"])
    expect(page.get_by_role("button", name="Marked first")).to_be_focused()
    with page.expect_response("**/acknowledge"):
        page.get_by_role("button", name="Acknowledge 2").press("Enter")
    hospital.wards.refresh()
    expect(page.locator(".bed-marked")).to_have_count(0)
    expect(page.locator(".ward-count")).to_contain_text("1 seen")
    hospital.send(*admission("MRN-4", "1", "East"))
    expect(page.get_by_role("link", name="East")).to_be_visible()
    expect(page.locator("#ward-heading h1")).to_have_text("North")
    page.get_by_role("link", name="South").click()
    expect(page.locator(".bed")).to_have_text([re.compile("MRN-3")])
    page.goto("about:blank")


def test_a_kiosk_tells_its_troubles_apart_and_recovers(hospital, page, problems, monkeypatch):
    token = add_token(hospital.workspace.database, "wall", "screen", "north")
    page.goto(f"{hospital.url}/sign-in?order=deterioration#{token}")
    expect(page.locator(".bed-name")).to_have_text(["2", "1"])
    assert page.locator("a, nav, button:visible").count() == 0 and "MRN" not in page.content()
    notice = page.locator("#ward-notice")
    hospital.hours += 0.5
    hospital.wards.refresh()
    expect(notice).to_have_text("Feed silent: nothing has arrived for 30 min.")

    page.evaluate("atlasWard.patience = 1500")
    hospital.switch_off()
    expect(notice).to_contain_text(re.compile(r"Server unreachable.* s ago"))
    expect(page.locator(".ward-body")).to_have_css("filter", "grayscale(1)")
    upgraded = Hospital(hospital.workspace, hospital.hours)
    upgraded.send(*admission("MRN-4", "3"))
    upgraded.listen(hospital.listener.port)
    try:
        expect(page.locator(".bed")).to_have_count(3)
        expect(notice).to_be_empty()
        with page.expect_event("load"):
            monkeypatch.setattr(ward_page, "build", lambda: "newer")
            page.evaluate("document.getElementById('ward').screen.opened = 0")
        expect(page.locator(".bed")).to_have_count(3)
        revoke_token(hospital.workspace.database, "wall")
        expect(notice).to_contain_text("Signed out")
        expect(page.locator(".bed")).to_have_count(0)
        page.goto("about:blank")
    finally:
        upgraded.switch_off()
    problems[:] = [one for one in problems if not one.startswith("Failed to load resource")]


def test_an_admin_chooses_models_and_keeps_ended_stays(replaying, visit):
    url, workspace = replaying
    page = visit(f"{url}/admin/wards")
    page.get_by_role("textbox", name="Name of the new cohort").fill("ended")
    page.get_by_role("button", name="Keep as a cohort").click()
    expect(page.locator("#wards-kept")).to_have_text("Stays kept: 1, as ended.")
    page.locator("#wards-cohort").click()
    page.get_by_role("option", name="mimic").click()
    page.get_by_role("button", name="Serve the ward").click()
    expect(page.locator("#wards-table")).to_contain_text("mimic")
    said = page.locator("#wards-said")
    for ward in ("Nrth", "north"):
        with page.expect_response(lambda answer: "wards-setup" in (answer.request.post_data or "")):
            page.locator("#wards-ward").fill(ward)
        expect(page.locator("#wards-old")).to_have_value("120")
        settle(page)
        page.locator("#wards-old").fill("300")
        page.get_by_role("button", name="Set the times").click()
        expect(said).to_contain_text(f"{ward.capitalize()}: you set the feed silent")
    page.get_by_role("group", name="MAP (mmHg)").get_by_label("Below").fill("65")
    page.get_by_role("button", name="Set the limits").click()
    expect(said).to_contain_text("MAP below 65")
    page.locator("#wards-burden").fill("0.1")
    page.get_by_role("button", name="Set the burden").click()
    expect(said).to_contain_text("0.1 marks for each bed and day")
    setup = setups(workspace.saved)["North"]
    assert (setup.serving.cohort, setup.old_minutes, setup.limits[0].below) == ("mimic", 300, 65)
    assert "MAP below 65" in audit.trail(workspace.database).action[1]

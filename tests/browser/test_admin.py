from playwright.sync_api import expect

from benchmarks.serving import serving
from core.report import ImportReport
from core.simulation import simulate
from core.store.workspace import Workspace

PASSWORD = "a long enough password"


def test_from_an_open_laptop_to_a_signed_in_ward(visit, browser, tmp_path, violations, problems):
    workspace = Workspace(tmp_path / "workspace")
    workspace.cohorts.save("simulated", [simulate(100, 0).cohort], ImportReport())
    with serving(workspace.path) as url:
        page = visit(f"{url}/admin")
        page.locator("#admin-name").fill("chief")
        page.locator("#admin-password").fill("short")
        page.get_by_role("button", name="Add account").click()
        expect(page.locator("#message")).to_contain_text("12 to")
        page.locator("#admin-password").fill(PASSWORD)
        page.get_by_role("button", name="Add account").click()
        expect(page.locator("#admin-accounts")).to_contain_text("chief")

        page.get_by_role("link", name="Patients").click()
        expect(page.locator("h1")).to_have_text("Sign in")
        assert violations() == []
        page.get_by_label("Name").fill("chief")
        page.get_by_label("Password").fill(PASSWORD)
        page.keyboard.press("Enter")
        page.get_by_role("link", name="S00002").click()
        expect(page.locator("h1")).to_have_text("Stay S00002")

        visit().get_by_role("link", name="Admin").click()
        looks = page.locator("#admin-audit .ag-row", has_text="saw a patient")
        expect(looks).to_contain_text(["chief"])
        page.locator("#admin-token-name").fill("wall")
        page.locator("#admin-token-ward").fill("North")
        page.get_by_role("button", name="Add token").dblclick()
        token = page.locator("#admin-tokens-status code").inner_text()

        with browser.new_context() as elsewhere:
            screen = elsewhere.new_page()
            screen.goto(f"{url}/sign-in?order=deterioration#{token}", wait_until="commit")
            expect(screen).to_have_url(f"{url}/kiosk?ward=North&order=deterioration")
            expect(screen.locator("main")).to_contain_text("North")
            expect(screen.locator("nav")).to_have_count(0)
            page.on("dialog", lambda dialog: dialog.accept())
            page.locator("#admin-tokens .ag-cell", has_text="wall").click()
            page.get_by_role("button", name="Revoke the chosen token").click()
            expect(page.locator("#admin-tokens-status")).to_contain_text("revoked")
            assert screen.request.get(f"{url}/kiosk?ward=North").status == 401

        page.get_by_role("button", name="Sign out").click()
        expect(page.locator("h1")).to_have_text("Sign in")
    # The browser reports the one refusal that sent it to sign in.
    problems[:] = [text for text in problems if "401" not in text]
    assert "S00002" not in (tmp_path / "server.log").read_text()


def test_the_warning_of_a_lost_server_goes_once_it_is_back(visit, problems):
    page = visit("/admin")
    page.route("**/*", lambda route: route.abort())
    page.locator("#admin-search").fill("chief")
    expect(page.locator("#message")).to_contain_text("cannot be reached")
    page.unroute("**/*")
    expect(page.locator("#message")).to_contain_text("is back")
    problems.clear()

import time

import pytest
from playwright.sync_api import expect

from benchmarks.serving import settle
from core.models.job_list import CANCELLED, WAITING
from core.models.jobs import Jobs
from core.report import ImportReport
from core.simulation import simulate
from tests.services import every_turn_taken

ADDRESS = "/validation?cohort=rejoined"


@pytest.fixture(autouse=True)
def rejoined(site):
    cohorts = site.workspace.cohorts
    cohorts.save("rejoined", [simulate(30, 7).cohort], ImportReport())
    yield
    if "rejoined" in cohorts.names():
        cohorts.delete("rejoined")


def test_reloads_and_other_tabs_rejoin_one_job_and_all_see_it_cancelled(site, page, visit, context):
    def going():
        new = [job for job in Jobs(site.workspace).all() if job.id not in earlier]
        # The ward starts its own fits, as an admin, at any moment.
        return [job for job in new if not job.ended and job.role != "admin"]

    earlier = {job.id for job in Jobs(site.workspace).all()}  # another test's may still run
    widget, start = page.locator(".job").first, page.get_by_role("button", name="Evaluate")
    with every_turn_taken(site.workspace), context.new_page() as other:
        visit(ADDRESS)
        start.click()
        expect(widget).to_contain_text(WAITING)
        for _ in range(2):
            page.reload()
            expect(widget).to_contain_text(WAITING)
        page.get_by_role("link", name="Patients").click()
        expect(widget).to_have_count(0)
        page.go_back()
        other.goto(ADDRESS)
        for tab in (page, other):
            expect(tab.locator(".job").first).to_contain_text(WAITING)
        expect(start).to_be_disabled()
        assert len(going()) == 1

        other.get_by_role("button", name="Cancel").click()
        for tab in (page, other):
            expect(tab.locator(".job-status").first).to_have_text(CANCELLED)
        expect(start).to_be_enabled()
        assert going() == []


def test_a_slow_first_look_does_not_wipe_why_a_start_failed(site, page):
    page.goto(ADDRESS)
    settle(page)
    asked = time.time()
    site.workspace.cohorts.delete("rejoined")
    page.get_by_role("button", name="Evaluate").click()
    expect(page.locator(".job-status").first).to_contain_text("rejoined")
    for when, shown in ((asked, True), (time.time(), False)):
        look = {"data": {"failure": None, "asked": when}}
        page.evaluate("look => dash_clientside.set_props('validation-evaluate-looked', look)", look)
        page.wait_for_timeout(400)
        assert ("rejoined" in page.locator(".job-status").first.text_content()) is shown

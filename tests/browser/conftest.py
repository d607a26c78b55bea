"""One server and one Chromium for each process of the run, until it has done its tests here.

The workspace holds `simulated`, and `mimic` once a test asks for it. A test that uses `page` fails
on a console error, a request to another host, or an unexpected error in the server's log. Settings,
scenarios and other saved work last only as long as the test or module that saved them. Fitted
models stay, since each is kept under its settings.
"""

import shutil
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pytest
import sqlalchemy as sa
from playwright.sync_api import expect, sync_playwright

from benchmarks.serving import chromium_path, serving, settle
from core.report import ImportReport
from core.simulation import simulate
from core.store.workspace import Workspace
from tests.browser.accessibility import violations_of

SIMULATED_STAYS = 300
OF_MODELS = (
    "dosing",
    "drawing",
    "every_page",
    "families",
    "frame",
    "live_map",
    "timelines",
    "validation",
)
"""These share their fits, and take about half of the time, so they go to one process."""
WINDOW = {"width": 1600, "height": 1000}
NO_PAGE = "/no-page"

expect.set_options(timeout=30_000)


@dataclass(frozen=True)
class Site:
    url: str
    workspace: Workspace
    log: Path


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if Path(__file__).parent in item.path.parents:
            half = "models" if item.path.stem.removeprefix("test_") in OF_MODELS else "care"
            item.add_marker(pytest.mark.xdist_group(f"browser-{half}"))


@pytest.fixture(scope="package")
def site(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("site") / "workspace")
    workspace.cohorts.save("simulated", [simulate(SIMULATED_STAYS, 0).cohort], ImportReport())
    with serving(workspace.path) as url:
        yield Site(url, workspace, workspace.path.with_name("server.log"))


@contextmanager
def saved_work_undone(workspace):
    table = sa.table("saved", *map(sa.column, ("kind", "name", "document")))
    with workspace.database.connect() as connection:
        before = [row._asdict() for row in connection.execute(table.select())]
    yield
    with workspace.database.begin() as connection:
        connection.execute(table.delete())
        if before:
            connection.execute(table.insert(), before)


@pytest.fixture(scope="module", autouse=True)
def saved_for_one_module(site):
    with saved_work_undone(site.workspace):
        yield


@pytest.fixture(autouse=True)
def saved_for_one_test(site):
    with saved_work_undone(site.workspace):
        yield


@pytest.fixture(scope="package")
def mimic(site, real_cohort):
    """The name of the MIMIC-IV demo in the site's workspace."""
    site.workspace.cohorts.save("mimic", [real_cohort("mimic-iv-demo")], ImportReport())
    return "mimic"


@pytest.fixture(params=["simulated", "mimic"])
def cohort_name(request):
    """Runs a test on simulated and on real data."""
    return request.getfixturevalue("mimic") if request.param == "mimic" else request.param


@pytest.fixture(scope="package")
def context(site, tmp_path_factory):
    """Only a profile on disk keeps compiled scripts, which halves the time of each page load."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=shutil.which("chromium-headless-shell") or chromium_path(),
            base_url=site.url,
            viewport=WINDOW,
        )


@pytest.fixture(scope="package")
def browser(context):
    return context.browser


@pytest.fixture
def problems():
    """What went wrong in `page`. A test that provokes an error clears it."""
    return []


@pytest.fixture(scope="package")
def resting():
    """The tab that the last test left, on no page. Loading the scripts anew takes seconds."""
    return []


@pytest.fixture
def page(context, site, problems, resting, request):
    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            problems.append(f"outside request: {request.url}")

    listeners = {
        "console": lambda said: said.type == "error" and problems.append(said.text),
        "pageerror": lambda error: problems.append(str(error)),
        "request": note_request,
    }
    logged, failed = site.log.stat().st_size, request.session.testsfailed
    context.clear_cookies()
    opened = resting.pop() if resting else context.new_page()
    for event, listener in listeners.items():
        opened.on(event, listener)
    yield opened
    if request.session.testsfailed == failed and lay_to_rest(opened, site):
        for event, listener in listeners.items():
            opened.remove_listener(event, listener)
        resting.append(opened)
    else:
        opened.close()
    assert problems == []
    assert b"Unexpected error" not in site.log.read_bytes()[logged:]


def lay_to_rest(page, site):
    """Whether the next test can use this tab."""
    if not page.url.startswith("http"):
        return False
    plain = page.evaluate("Boolean(window.atlas) && !localStorage.theme")
    page.evaluate("localStorage.clear(); sessionStorage.clear()")
    if not (plain and page.url.startswith(f"{site.url}/")):
        return False
    page.evaluate("address => atlas.go(address)", NO_PAGE)
    page.wait_for_function("() => !document.querySelector('main, ._dash-loading-callback')")
    page.set_viewport_size(WINDOW)
    return True


@pytest.fixture
def visit(page):
    """`visit("/map?cohort=mimic")` opens a page and waits for it; `visit()` only waits.

    A test's first page may be opened as a link opens it. Any later one is loaded afresh.
    """

    def open_and_settle(address=None):
        if address and address.startswith("/") and page.url.endswith(NO_PAGE):
            page.evaluate("address => { scrollTo(0, 0); atlas.go(address); }", address)
        elif address:
            page.goto(address)
        settle(page)
        return page

    return open_and_settle


@pytest.fixture
def violations(page):
    return partial(violations_of, page)

"""One server and one Chromium for each process of the run.

The workspace holds `simulated`, and `mimic` once a test asks for it. A test that uses `page` fails
on a console error, a request to another host, or an unexpected error in the server's log. Settings,
scenarios and other saved work last only as long as the test or module that saved them. Fitted
models stay, since each is kept under its settings.
"""

from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest
import sqlalchemy as sa
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright

from benchmarks.serving import chromium_path, serving, settle
from core.report import ImportReport
from core.simulation import simulate
from core.store.workspace import Workspace

SIMULATED_STAYS = 300
OF_MODELS = (
    "dosing",
    "drawing",
    "families",
    "frame",
    "live_map",
    "policy",
    "timelines",
    "validation",
)
"""These share their fits, and take about half of the time, so they go to one process."""
WCAG_AA = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
COLOUR_RULES = ["color-contrast", "link-in-text-block"]  # all that a theme can change
RUN_AXE = """async ([theme, runOnly]) => {
    document.documentElement.dataset.bsTheme = theme;
    document.getAnimations().forEach(running => running.transitionProperty && running.finish());
    const found = await axe.run({runOnly, resultTypes: ["violations"], selectors: false});
    return found.violations.flatMap(rule => rule.nodes.map(node => [rule.id, node.html]));
}"""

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


@pytest.fixture(scope="session")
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


@pytest.fixture(scope="session")
def mimic(site, real_cohort):
    """The name of the MIMIC-IV demo in the site's workspace."""
    site.workspace.cohorts.save("mimic", [real_cohort("mimic-iv-demo")], ImportReport())
    return "mimic"


@pytest.fixture(params=["simulated", "mimic"])
def cohort_name(request):
    """Runs a test on simulated and on real data."""
    return request.getfixturevalue("mimic") if request.param == "mimic" else request.param


@pytest.fixture(scope="session")
def context(site, tmp_path_factory):
    """Only a profile on disk keeps compiled scripts, which halves the time of each page load."""
    with sync_playwright() as playwright:
        yield playwright.chromium.launch_persistent_context(
            tmp_path_factory.mktemp("profile"),
            executable_path=chromium_path(),
            base_url=site.url,
            viewport={"width": 1600, "height": 1000},
        )


@pytest.fixture(scope="session")
def browser(context):
    return context.browser


@pytest.fixture
def problems():
    """What went wrong in `page`. A test that provokes an error clears it."""
    return []


@pytest.fixture
def page(context, site, problems):
    def note_request(request):
        if not request.url.startswith(("http://127.0.0.1:", "data:", "blob:")):
            problems.append(f"outside request: {request.url}")

    logged = site.log.stat().st_size
    context.clear_cookies()
    opened = context.new_page()
    opened.on("console", lambda said: said.type == "error" and problems.append(said.text))
    opened.on("pageerror", lambda error: problems.append(str(error)))
    opened.on("request", note_request)
    yield opened
    if opened.url.startswith("http"):
        opened.evaluate("localStorage.clear()")
    opened.close()
    assert problems == []
    assert b"Unexpected error" not in site.log.read_bytes()[logged:]


@pytest.fixture
def visit(page):
    """`visit("/map?cohort=mimic")` opens a page and waits for it; `visit()` only waits."""

    def open_and_settle(address=None):
        if address:
            page.goto(address)
        settle(page)
        return page

    return open_and_settle


@pytest.fixture
def violations(page):
    """`violations()` lists what axe-core finds against WCAG AA, in light and in dark."""

    def check():
        if not page.evaluate("'axe' in window"):
            page.evaluate(f"() => {{ {Axe().axe_script} }}")
        return [
            f"{theme}: {rule}: {markup[:160]}"
            for theme, rules in (("dark", COLOUR_RULES), ("light", WCAG_AA))
            for rule, markup in page.evaluate(RUN_AXE, [theme, rules])
        ]

    return check

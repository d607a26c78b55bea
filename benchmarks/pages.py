"""Start-up, a first visit, the time from a click to the drawn result, and the browser's memory.

A window counts as drawn when no callback is running, and each figure and table that lies in it,
even in part, is painted. Those below it follow, and their time is given beside.
"""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Browser, Page

from components.navigation import MENU
from core.analyses.registry import ANALYSES, analysis_named
from core.importing import import_path
from core.models import evaluation_task, fit_task
from core.store.workspace import Workspace
from core.summaries import summary_of

from .clicking import CHART, LIST_ROWS, Clicks, timed, visited
from .harness import Measurement, data_folder
from .serving import chromium, serving, settle

FITTED, LARGE = "mimic-iv-demo", "challenge-2019"
COHORTS = {
    FITTED: "MIMIC-IV demo, 140 stays, six models",
    LARGE: "Challenge 2019, 20,336 stays, no models",
}
ROUNDS = 20
_EVALUATED = ("warning", "livemap", "timelines")
"""For the Validation page. The others take too long."""
_STOCK = Path(__file__).with_name("stock.py")
_SCREEN = {"width": 1920, "height": 1080}
_LINK = {"offline": False, "latency": 40, "downloadThroughput": 1.25e6, "uploadThroughput": 2.5e5}
_LINK_WORDS = "10 Mbit/s down, 2 up, 40 ms a round trip"
_PAGES = {**MENU, "/admin/feed": "Feed"}
_SHOWS = {"/": "document.querySelector('.bed')", "/patients": LIST_ROWS}
"""What a page asks for only once it is open."""
# Drawing a UMAP is a job.
_SWITCHES = """[...document.querySelectorAll('main [type=radio]')].filter(
    one => one.checkVisibility() && !one.checked && one.value !== 'umap')"""


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        home = Path(folder, "workspace")
        for state, limit in (("empty workspace", 10), ("second start", 4)):
            took = _start_up(browser, home)
            yield Measurement("Start to ward on screen", "page", state, took, "s", limit)
        yield from _in_use(browser, _filled(Path(folder, "filled")))


def _start_up(browser: Browser, home: Path) -> float:
    with browser.new_page(viewport=_SCREEN) as page:
        start = time.perf_counter()
        with serving(home) as url:
            page.goto(url, wait_until="commit")
            page.wait_for_selector('main a[href^="/patient?"]')
            page.wait_for_selector("main .main-svg")
            return time.perf_counter() - start


def _filled(home: Path) -> Workspace:
    workspace = Workspace(home)
    for name in COHORTS:
        import_path(workspace, data_folder() / name, name)
    for analysis in ANALYSES:
        fit_task(workspace, analysis_named(analysis), FITTED).run()
    for analysis in _EVALUATED:
        evaluation_task(workspace, analysis_named(analysis), FITTED).run()
    return workspace


def _in_use(browser: Browser, workspace: Workspace) -> Iterator[Measurement]:
    stays = {
        name: summary_of(workspace, name).stay_id.sample(ROUNDS + 1, random_state=0).tolist()
        for name in COHORTS
    }
    with (
        serving(workspace.path, "--replay", FITTED) as url,
        serving(workspace.path, app=_STOCK) as stock_url,
    ):
        page, stock = (browser.new_page(viewport=_SCREEN) for _ in range(2))
        for one, address in ((page, f"{url}/data"), (stock, stock_url)):
            one.goto(address)
            settle(one)
        clicks, memory = Clicks(stock), []
        for at in range(ROUNDS + 1):
            if at == 1:  # the first round has loaded the scripts and the models
                clicks = Clicks(stock)
            _round(page, clicks, stays, at)
            if at in (ROUNDS // 2, ROUNDS):
                # The last drawings are kept, and a long stay's are larger than a short one's.
                _round(page, Clicks(stock), stays, 0)
                memory.append(_memory(page))
        yield from clicks.measurements()
        yield from _growth(*memory, sum(map(len, clicks.times.values())) // 2)
        page.close()
        yield _first_visit(
            browser, f"{url}/patient?cohort={FITTED}&stay={stays[FITTED][0]}", stock_url
        )


def _round(page: Page, clicks: Clicks, stays: dict[str, list[str]], turn: int) -> None:
    for name in COHORTS:
        _list_and_patient(page, clicks, name, stays[name][turn])
    _other_pages(page, clicks, turn)


def _list_and_patient(page: Page, clicks: Clicks, cohort: str, stay: str) -> None:
    """Each round opens a patient for the first time."""
    named = COHORTS[cohort]
    clicks.add(
        "Open the patient list", named, visited(page, f"/patients?cohort={cohort}", LIST_ROWS)
    )
    search = f"dash_clientside.set_props('patients-search', {{value: {stay!r}}})"
    found = f"{LIST_ROWS}?.textContent === {stay!r}"
    clicks.add("Search the patient list", named, timed(page, search, found))
    times = visited(page, f"/patient?cohort={cohort}&stay={stay}", CHART)
    clicks.add("Open a patient with its analyses", named, times)
    move = "document.getElementById('patient-to-admission').click()"
    read = "document.getElementById('patient-headline').textContent.includes('hour 0 ')"
    clicks.add("Move the patient's cursor", named, timed(page, move, read))


def _other_pages(page: Page, clicks: Clicks, turn: int) -> None:
    """Each page, and one of its views in turn, which this visit has not drawn before."""
    for path, title in _PAGES.items():
        if path == "/patients":
            continue
        times = visited(page, f"{path}?cohort={FITTED}", _SHOWS.get(path, "true"))
        clicks.add(f"Open {title} again", COHORTS[FITTED], times)
        if count := page.evaluate(f"{_SWITCHES}.length"):
            times = timed(page, f"{_SWITCHES}[{turn % count}].click()")
            clicks.add(f"Switch the view on {title}", COHORTS[FITTED], times)


def _memory(page: Page) -> dict[str, float]:
    """After the same clicks each time, once the garbage is collected."""
    visited(page, f"/patients?cohort={FITTED}", LIST_ROWS)
    tools = page.context.new_cdp_session(page)
    for _ in range(2):
        tools.send("HeapProfiler.collectGarbage")
    heap, nodes = tools.send("Runtime.getHeapUsage"), tools.send("Memory.getDOMCounters")
    tools.detach()
    return {"MB": heap["usedSize"] / 1e6, "nodes": nodes["nodes"]}


def _growth(half: dict[str, float], end: dict[str, float], clicks: int) -> Iterator[Measurement]:
    for what, unit, limit in (("heap", "MB", 5), ("document", "nodes", 100)):
        yield Measurement(
            f"Growth of the browser's {what}",
            "page",
            f"the last {clicks} of those clicks",
            end[unit] - half[unit],
            unit,
            limit,
            beside=f"from {half[unit]:,.0f} to {end[unit]:,.0f} {unit}",
        )


def _first_visit(browser: Browser, patient: str, stock_url: str) -> Measurement:
    def visit(address: str) -> tuple[float, float]:
        with browser.new_page(viewport=_SCREEN) as page:
            tools, sizes = page.context.new_cdp_session(page), []
            tools.on("Network.loadingFinished", lambda one: sizes.append(one["encodedDataLength"]))
            tools.send("Network.enable")
            tools.send("Network.emulateNetworkConditions", _LINK)
            start = time.perf_counter()
            page.goto(address, wait_until="commit")
            page.wait_for_selector("main .main-svg")
            settle(page)
            return time.perf_counter() - start, sum(sizes) / 1e6

    (took, size), (stock, stock_size) = visit(patient), visit(f"{stock_url}/figure")
    beside = f"{size:.1f} MB; the stock page: {stock:.1f} s, {stock_size:.1f} MB"
    feature = "First visit to a patient, with nothing cached"
    return Measurement(feature, "page", _LINK_WORDS, took, "s", beside=beside)

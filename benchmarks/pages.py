"""Start-up, and the time from a click to the drawn result in a real browser."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page

from components.navigation import MENU
from core.analyses.registry import ANALYSES, analysis_named
from core.importing import import_path
from core.models import fit_task
from core.store.workspace import Workspace
from core.summaries import summary_of

from .harness import Measurement, data_folder
from .serving import AT_REST, chromium, serving, settle

COHORTS = {
    "challenge-2019": "Challenge 2019, 20,336 stays, no models",
    "mimic-iv-demo": "MIMIC-IV demo, 140 stays, six models",
}
_SCREEN = {"width": 1920, "height": 1080}
_PATIENTS = 6
# Seconds from the action until `drawn` holds at a frame, and until the page has come to rest.
_TIMED = """async () => {
    const frame = () => new Promise(requestAnimationFrame);
    const atRest = AT_REST, start = performance.now();
    let first, last = start;
    ACTION;
    for (let calm = 0; calm < 6 || !first; await frame()) {
        if (!first && (DRAWN)) first = performance.now();
        if (calm === 0) last = performance.now();
        calm = first && atRest() ? calm + 1 : 0;
        if (performance.now() - start > 30000) throw new Error("not drawn");
    }
    return [(first - start) / 1000, (last - start) / 1000];
}""".replace("AT_REST", AT_REST)
_ROWS = "document.querySelector('#patients-grid .ag-row a')"


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        home = Path(folder, "workspace")
        for state, limit in (("empty workspace", 10), ("second start", 4)):
            took = _start_up(browser, home)
            yield Measurement("Start to ward on screen", "page", state, took, "s", limit)
        workspace = Workspace(Path(folder, "filled"))
        for name in COHORTS:
            import_path(workspace, data_folder() / name, name)
        for analysis in ANALYSES:
            fit_task(workspace, analysis_named(analysis), "mimic-iv-demo").run()
        with serving(workspace.path, "--replay", "mimic-iv-demo") as url:
            page = browser.new_page(base_url=url, viewport=_SCREEN)
            for name in COHORTS:
                yield from _list_and_patient(page, workspace, name)
            yield from _other_pages(page, "mimic-iv-demo")


def _start_up(browser: Browser, home: Path) -> float:
    with browser.new_page(viewport=_SCREEN) as page:
        start = time.perf_counter()
        with serving(home) as url:
            page.goto(url, wait_until="commit")
            page.wait_for_selector('main a[href^="/patient?"]')
            page.wait_for_selector("main .main-svg")
            return time.perf_counter() - start


def _timed(page: Page, action: str, drawn: str = "true") -> list[float]:
    return page.evaluate(_TIMED.replace("ACTION", action).replace("DRAWN", drawn))


def _go(page: Page, address: str, drawn: str = "true") -> list[float]:
    leave = f"const old = document.querySelector('main h1'); atlas.go({address!r})"
    return _timed(page, leave, f"old !== document.querySelector('main h1') && {drawn}")


def _click(feature: str, cohort: str, times: list[float], limit: float = 0.3) -> Measurement:
    slow = float(np.percentile(times, 95))
    return Measurement(f"{feature}, 95th percentile", "page", COHORTS[cohort], slow, "s", limit)


def _list_and_patient(page: Page, workspace: Workspace, cohort: str) -> Iterator[Measurement]:
    ids = summary_of(workspace, cohort).stay_id.sample(_PATIENTS + 1, random_state=0).tolist()
    listing, chart = (
        f"/patients?cohort={cohort}",
        "document.querySelector('#patient-tracks .trace')",
    )
    page.goto(f"/patient?cohort={cohort}&stay={ids.pop()}")  # loads the scripts
    settle(page)
    _go(page, listing, _ROWS)
    opened, moves, lists = [], [], []
    for stay in ids:
        opened.append(_go(page, f"/patient?cohort={cohort}&stay={stay}", chart))
        read = "document.getElementById('patient-headline').textContent.includes('hour 0 ')"
        moves.append(_timed(page, "document.getElementById('patient-to-admission').click()", read))
        lists.append(_go(page, listing, _ROWS)[0])
    searches = [
        _timed(
            page,
            f"dash_clientside.set_props('patients-search', {{value: {stay!r}}})",
            f"{_ROWS}?.textContent === {stay!r}",
        )[0]
        for stay in ids
    ]
    yield _click("Open the patient list", cohort, lists)
    yield _click("Search the patient list", cohort, searches)
    yield _click("Draw a patient's record", cohort, [times[0] for times in opened], 0.5)
    yield _click("Draw a patient with its analyses", cohort, [times[1] for times in opened], 0.5)
    yield _click("Move the patient's cursor", cohort, [times[0] for times in moves])


def _other_pages(page: Page, cohort: str) -> Iterator[Measurement]:
    """A second visit to each, and then each of the first few switches that it shows."""
    others = {path: title for path, title in MENU.items() if path not in ("/", "/patients")}
    for path in others:
        _go(page, f"{path}?cohort={cohort}")
    for path, title in others.items():
        took = _go(page, f"{path}?cohort={cohort}")[1]
        yield Measurement(f"Open {title} again", "page", COHORTS[cohort], took, "s", 0.3)
        switches = (
            "[...document.querySelectorAll('main [type=radio]')].filter(r => r.checkVisibility())"
        )
        count = min(page.evaluate(f"{switches}.length"), 4)
        times = [_timed(page, f"{switches}[{at}]?.click()")[1] for at in reversed(range(count))]
        if times:
            yield _click(f"Switch the view on {title}", cohort, times)

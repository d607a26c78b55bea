"""The pages and a study's commands on a large stored cohort, whose models are fitted already.

Pages are timed alone. The passes over every stay then run two at a time, to save minutes: they
have a target for memory, and none for time.
"""

import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import urlencode

import psutil
from playwright.sync_api import Page

from components.navigation import MENU
from core.store.workspace import Workspace
from core.summaries import summary_of

from .clicking import CHART, LIST_ROWS, WHOLE, visited
from .commands import run_command
from .harness import Measurement
from .serving import APP, chromium, serving, settle

_MOST_MEGABYTES = 2000
_PATIENTS = 5
_LONGEST_SECONDS = 1800
_SCREEN = {"width": 1920, "height": 1080}
_ANALYSES = ("/map", "/timelines", "/families", "/policy", "/dosing")
_BY_SEX = {"a_criteria": '["sex: female"]', "b_criteria": '["sex: male"]'}
SHARED = ", beside another pass"


@dataclass
class _Peaks:
    """In megabytes: of the server, and of its largest job since `job` was last reset."""

    server: float = 0
    job: float = 0
    ended: threading.Event = field(default_factory=threading.Event)

    def watch(self, server: psutil.Process) -> None:
        while not self.ended.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                self.server = max(self.server, server.memory_info().rss / 2**20)
                for job in server.children():
                    self.job = max(self.job, job.memory_info().rss / 2**20)


@dataclass(frozen=True)
class Run:
    home: Path
    cohort: str
    input: str

    def seconds(
        self, feature: str, through: str, took: float, most: float | None = None, beside: str = ""
    ) -> Measurement:
        return Measurement(feature, through, self.input, took, "s", most, beside=beside)

    def memory(self, feature: str, through: str, peak: float) -> Measurement:
        named = f"{feature}, peak memory"
        return Measurement(named, through, self.input, peak, "MB", _MOST_MEGABYTES)

    def cost(
        self, feature: str, through: str, took: float, peak: float, how: str = ""
    ) -> Measurement:
        """Of work that has no target for its time."""
        return replace(self.memory(feature, through, peak), beside=f"in {took:.0f} s{how}")

    def open(self, page: Page, path: str, shows: str = "main .main-svg", **query: str) -> float:
        """Seconds from the click until it shows that, and is at rest."""
        address = f"{path}?{urlencode({'cohort': self.cohort, **query})}"
        start = time.perf_counter()
        page.evaluate(
            "to => { window.left = document.querySelector('h1'); atlas.go(to); }", address
        )
        page.wait_for_function("() => window.left !== document.querySelector('h1')")
        page.locator(f"{shows} >> visible=true").first.wait_for()
        settle(page, _LONGEST_SECONDS)
        return time.perf_counter() - start


def of_pages(run: Run) -> Iterator[Measurement]:
    home, cohort = run.home, run.cohort
    stays = summary_of(Workspace(home), cohort).stay_id.sample(_PATIENTS + 1, random_state=0)
    with _browsing(home) as (page, peaks):
        yield from _quick_pages(run, page, list(stays))
        yield run.memory("The jobs of those pages", "page", peaks.job)
        with ThreadPoolExecutor(1) as pool:
            commands = pool.submit(lambda: list(_commands(run)))
            yield from _jobs(run, page, peaks)
            yield from commands.result()
        yield from _after_the_passes(run, page)
        yield run.memory("The server, through all these pages", "page", peaks.server)
    with _browsing(home, "--replay", cohort) as (page, peaks):
        took = run.open(page, "/", "main .scatterlayer .point")
        yield run.seconds("Open a replayed ward, with its map", "page", took)
        yield run.memory("Replay a ward, server or job", "page", max(peaks.server, peaks.job))


@contextmanager
def _browsing(home: Path, *options: str) -> Iterator[tuple[Page, _Peaks]]:
    peaks = _Peaks()
    with serving(home, *options) as url, chromium() as browser:
        (server,) = (one for one in psutil.Process().children() if str(APP) in one.cmdline())
        threading.Thread(target=peaks.watch, args=[server], daemon=True).start()
        try:
            page = browser.new_page(base_url=url, viewport=_SCREEN)
            page.set_default_timeout(1000 * _LONGEST_SECONDS)
            page.goto("/data")
            settle(page)
            yield page, peaks
        finally:
            peaks.ended.set()


def _quick_pages(run: Run, page: Page, stays: list[str]) -> Iterator[Measurement]:
    lists, patients = [], []
    for stay in stays:
        lists.append(visited(page, f"/patients?cohort={run.cohort}", LIST_ROWS)[WHOLE])
        patients.append(visited(page, f"/patient?cohort={run.cohort}&stay={stay}", CHART)[WHOLE])
    for feature, (first, *later) in {"the patient list": lists, "a patient": patients}.items():
        beside = f"the first since the server started: {first:.1f} s"
        yield run.seconds(f"Open {feature}, slowest of {_PATIENTS}", "page", max(later), 1, beside)
    for path in _ANALYSES:
        yield run.seconds(f"Open {MENU[path]} after its fit", "page", run.open(page, path), 10)
    for title, path, shows in (
        ("Compare", "/compare", ".compare-form"),
        ("the feature search", "/map/features", "#search-time"),
        ("Validation", "/validation", "main h1"),
    ):
        yield run.seconds(f"Open {title}", "page", run.open(page, path, shows), 10)


def _jobs(run: Run, page: Page, peaks: _Peaks) -> Iterator[Measurement]:
    for feature, path, shows, query in (
        ("Table 1 and the alignment", "/data/describe", "#describe-onset .trace", {}),
        ("Compare women and men, all of them", "/compare", "#compare-answer", _BY_SEX),
    ):
        peaks.job = 0
        took = run.open(page, path, shows, **query)
        yield run.cost(feature, "page", took, peaks.job, SHARED)


def _commands(run: Run) -> Iterator[Measurement]:
    home, cohort, kept = run.home, run.cohort, f"{run.cohort} shock"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        steps = {
            "Backup": (home, "backup", folder / "backup.zip"),
            "Restore": (folder / "restored", "restore", folder / "backup.zip"),
            "Judge by each definition": (home, "definitions", cohort),
            "Filter into a cohort": (home, "filter", cohort, "--sepsis", "shock", "--name", kept),
            "The quality report": (home, "quality", cohort, "--report", folder / "report.html"),
            "Export the stays": (home, "export", cohort, "--table", "stays"),
            "Export the doses": (home, "export", cohort, "--table", "doses"),
            "Export the hourly table": (home, "export", cohort),
        }
        for feature, arguments in steps.items():
            yield run.cost(feature, "command", *run_command(*arguments), SHARED)


def _after_the_passes(run: Run, page: Page) -> Iterator[Measurement]:
    filtered = run.open(page, "/data/filter", "#filter-steps .ag-row", sepsis="shock")
    yield run.seconds("Open Filter", "page", filtered, 10)
    yield run.seconds("Open Quality", "page", run.open(page, "/quality"), 10)
    period = run.open(page, "/quality", first="2025-03", last="2025-08")
    yield run.seconds("Open Quality for half a year", "page", period, 10)
    for table in ("stays", "doses"):  # which the server itself writes
        asked = {"cohort": run.cohort, "table": table}
        assert page.request.get("/data/export", params=asked, timeout=1000 * _LONGEST_SECONDS).ok

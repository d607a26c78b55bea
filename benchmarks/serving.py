"""The real server in a process of its own, and a browser to look at it. Tests use these too."""

import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
from playwright.sync_api import Browser, Page, sync_playwright

from .processes import free_port, kill_with_children

APP = Path(__file__).parent.parent / "app.py"
_BROWSERS = ("chromium", "chromium-browser", "google-chrome")
DRAWN = """(counts = () => true) => {
    const any = (parts) => [...document.querySelectorAll(parts)].some(
        part => part.checkVisibility() && counts(part));
    return document.querySelector("main")
        && !document.querySelector("._dash-loading-callback, .job-running:not([hidden])")
        && !any(".undrawn, .dash-graph:not(.blank, :has(.main-svg))")
        && !any(".data-table:not(:has(.ag-row, .ag-overlay-no-rows-wrapper))");
}"""
"""No callback or job is running, and each figure and table that is not hidden is drawn."""


@contextmanager
def serving(home: Path, *options: str, app: Path = APP, **environment: str) -> Iterator[str]:
    """Gives the server's address once it listens. Its output goes to `server.log` beside `home`."""
    port = free_port()
    log = home.with_name("server.log")
    with log.open("ab") as output:
        server = psutil.Popen(
            [sys.executable, app, "--port", str(port), *options],
            env={**os.environ, "ATLAS_HOME": str(home), **environment},
            stdout=output,
            stderr=subprocess.STDOUT,
        )
    try:
        while not _listens(port):
            if server.poll() is not None:
                raise RuntimeError(f"The server stopped:\n{log.read_text()}")
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        kill_with_children(server)


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path())


def chromium_path() -> str | None:
    """The one on PATH. Without one, Playwright takes its own."""
    return next(filter(None, map(shutil.which, _BROWSERS)), None)


def settle(page: Page, seconds: float = 60) -> None:
    """Wait until no callback or job is running and the whole page is drawn."""
    deadline, calm = time.monotonic() + seconds, 0
    while calm < 4:  # one callback's answer may start another
        calm = calm + 1 if page.evaluate(f"() => ({DRAWN})()") else 0
        if time.monotonic() > deadline:
            raise TimeoutError(f"{page.url} did not come to rest")
        page.wait_for_timeout(40)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

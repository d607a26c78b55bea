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
AT_REST = """() => document.querySelector("main")
    && !document.querySelector("._dash-loading-callback, .job-running:not([hidden])")
    && [...document.querySelectorAll(".dash-graph")].every(graph => !graph.checkVisibility()
        || graph.querySelector(".main-svg") && !graph.matches(".dash-graph--pending"))"""


@contextmanager
def serving(home: Path, *options: str, **environment: str) -> Iterator[str]:
    """Gives the server's address once it listens. Its output goes to `server.log` beside `home`."""
    port = free_port()
    log = home.with_name("server.log")
    with log.open("ab") as output:
        server = psutil.Popen(
            [sys.executable, APP, "--port", str(port), *options],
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
    """The one on PATH, or else Playwright's own."""
    found = next(filter(None, map(shutil.which, _BROWSERS)), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


def settle(page: Page, seconds: float = 60) -> None:
    """Wait until no callback or job is running and every graph in view is drawn."""
    deadline, calm = time.monotonic() + seconds, 0
    while calm < 4:  # one callback's answer may start another
        calm = calm + 1 if page.evaluate(AT_REST) else 0
        if time.monotonic() > deadline:
            raise TimeoutError(f"{page.url} did not come to rest")
        page.wait_for_timeout(40)


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0

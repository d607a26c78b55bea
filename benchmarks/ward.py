"""How soon the ward is on screen, and how soon an observation is, under a hospital's load."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser

from core.access.tokens import add_token
from core.simulation import simulate
from core.store.journal import Journal
from core.store.workspace import Workspace

from .feeding import ask, history, open_screen, served_workspace, vitals, watch
from .harness import Measurement
from .serving import chromium, serving

BEDS, WARDS, SCREENS, SECONDS_APART, ROUNDS = 200, 8, 50, 5, 3
_SENDERS = 10
_FIRST_PULSE = 301  # above any in the beds' histories
_SHOCK = {"ward": "North", "bed": "1", "heart_rate": 132, "map": 52, "resp_rate": 30, "lactate": 6}
_FITTING = """
import os; os.nice(19)
from core.analyses import dosing
from core.simulation import simulate
cohort = simulate(1000, 1).cohort
while True: dosing.fit(cohort)
"""


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        yield from _starts(Path(folder, "empty"), browser)
        yield _first_post(Path(folder, "new"), browser)
        yield from _under_load(Path(folder, "fed"), browser)


def _starts(home: Path, browser: Browser) -> Iterator[Measurement]:
    for workspace, limit in (("an empty workspace", 10), ("the same workspace again", 4)):
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        start = time.perf_counter()
        with serving(home) as url:
            page.goto(url, wait_until="commit")
            page.wait_for_selector(".bed >> nth=23")
            tiles = time.perf_counter() - start
            page.wait_for_selector("#ward-map .point")
            took = time.perf_counter() - start
            page.close()
        feature = "From starting the server to the ward and its map on screen"
        yield Measurement(
            feature, "page", workspace, took, "s", limit, beside=f"tiles {tiles:.1f} s"
        )


def _first_post(home: Path, browser: Browser) -> Measurement:
    """While the simulated ward's models are still being fitted."""
    token = add_token(Workspace(home).database, "engine", "feed")
    with serving(home) as url, browser.new_page(viewport={"width": 1920, "height": 1080}) as page:
        page.goto(url)
        page.wait_for_selector("#ward-map .point")
        row = {"stay_id": "A", "time": datetime.now(UTC).isoformat()}
        rows = [row | {"variable": name, "value": value} for name, value in _SHOCK.items()]
        start = time.perf_counter()
        ask(HTTPConnection(url.removeprefix("http://")), "/api/events", token, rows)
        page.wait_for_selector("#ward-heading:has-text('fitted elsewhere'):has-text('1 marked')")
        # The simulated ward had a bed 1 too, so its bed 2 must have left the map first.
        page.wait_for_selector("#ward-map .textpoint:has-text('2')", state="detached")
        page.wait_for_selector("#ward-map .textpoint:text-is('1'), #ward-map text:text-is('1')")
        took = time.perf_counter() - start
    feature = "From the first post, of a patient in shock, to a placed and marked tile"
    return Measurement(feature, "page", "an empty workspace", took, "s", 5)


def _under_load(home: Path, browser: Browser) -> Iterator[Measurement]:
    wards = [f"Ward {n}" for n in range(WARDS)]
    workspace = served_workspace(home, wards)
    cohort, journal = simulate(BEDS, 2).cohort, Journal(workspace.database)
    places = [(wards[bed % WARDS], bed) for bed in range(BEDS)]
    for rows in history(cohort, time.time(), places):
        journal.append(rows, time.time())
    feed = add_token(workspace.database, "engine", "feed")
    screens = [
        add_token(workspace.database, f"s{n}", "screen", wards[n % WARDS]) for n in range(SCREENS)
    ]

    with _fitting(), serving(home) as url, ThreadPoolExecutor(SCREENS + _SENDERS) as pool:
        page = open_screen(browser, url, screens[0])
        pause, host = page.evaluate("atlasWard.pause") / 1000, url.removeprefix("http://")
        start = time.time() + 1
        end = start + ROUNDS * SECONDS_APART + 3
        watchers = []
        for token in screens[1:]:
            watchers.append(pool.submit(watch, HTTPConnection(host), token, pause, end))
            time.sleep(pause / SCREENS)
        stays = cohort.stays.stay_id.tolist()
        senders = [pool.submit(_send, host, feed, stays, n, start) for n in range(_SENDERS)]
        sent = {event: times for sender in senders for event, times in sender.result().items()}
        seen = [watcher.result() for watcher in watchers]
        drawn = page.evaluate("seen")
    seen.insert(0, {event: drawn.get(f"{event[0]} {event[1]}", end) for event in sent})

    # An observation that a screen never showed counts as taking until the end of the run.
    delays = [
        [
            shown.get(event, end) - due
            for event, (due, _) in sent.items()
            if event[0] % WARDS == n % WARDS
        ]
        for n, shown in enumerate(seen)
    ]
    load = f"{BEDS} beds every {SECONDS_APART} s, {SCREENS} screens, a fit in the background"
    for interface, waits, who in (
        ("HTTP", delays, "all screens"),
        ("page", delays[:1], "Chromium"),
    ):
        median, high = np.percentile(np.concatenate(waits), [50, 95])
        feature = f"From event to screen, 95th percentile ({who})"
        yield Measurement(feature, interface, load, high, "s", 2, beside=f"median {median:.2f} s")
    stored = np.percentile([answered - due for due, answered in sent.values()], 95) * 1000
    yield Measurement("POST /api/events, 95th percentile", "HTTP", load, stored, "ms", 300)


def _send(
    host: str, token: str, stays: list[str], sender: int, start: float
) -> dict[tuple[int, int], tuple[float, float]]:
    """For each bed and pulse, when it was due to be sent and when it was acknowledged."""
    connection, random, sent = HTTPConnection(host), np.random.default_rng(sender), {}
    for turn in range(ROUNDS):
        for bed in range(sender, BEDS, _SENDERS):
            due, pulse = start + (turn + bed / BEDS) * SECONDS_APART, _FIRST_PULSE + turn
            time.sleep(max(due - time.time(), 0))
            ask(connection, "/api/events", token, vitals(stays[bed], due, pulse, random))
            sent[bed, pulse] = due, time.time()
    return sent


@contextmanager
def _fitting() -> Iterator[None]:
    """At the priority that the server gives its jobs."""
    with subprocess.Popen(
        [sys.executable, "-c", _FITTING], cwd=Path(__file__).parent.parent
    ) as fit:
        try:
            yield
            if fit.poll() is not None:
                raise RuntimeError("The background fit stopped early.")
        finally:
            fit.kill()

"""Whether a server and its screen hold more memory after a month than after ten days."""

import gc
import logging
import tempfile
import threading
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import orjson
import psutil
import waitress
from playwright.sync_api import Page

from app import create_app
from core.ward.models import FITTING
from core.ward.service import Wards

from .feeding import served_workspace, vitals
from .harness import Measurement
from .serving import chromium

BEDS, DAYS, SETTLED_DAYS, STAY_HOURS, STEP_HOURS, READINGS_A_STEP = 24, 30, 10, 96, 12, 4
_WARD = "North"
_LABS = {
    "platelets": 140,
    "creatinine": 1.6,
    "bilirubin": 1.4,
    "lactate": 2.2,
    "wbc": 13,
    "bun": 30,
}


def measure() -> Iterator[Measurement]:
    random, start = np.random.default_rng(0), time.time() - DAYS * 86400
    clock = [start]
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        workspace = served_workspace(Path(folder, "home"), [_WARD])
        wards = Wards(workspace, lambda: clock[0])
        wards.refresh()
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)
        server = waitress.create_server(
            create_app(workspace, wards).server, host="127.0.0.1", port=0
        )
        threading.Thread(target=server.run, daemon=True).start()
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.goto(f"http://127.0.0.1:{server.effective_port}/?ward={_WARD}")
        page.wait_for_selector("#ward-heading h1")
        while FITTING in wards.held.absent(wards.setups[_WARD]).values():
            wards.models.advance()
            wards.refresh()
        held = {}
        for hour in range(0, DAYS * 24 + 1, STEP_HOURS):
            clock[0] = start + hour * 3600
            rows = [row for bed in range(BEDS) for row in _step(bed, hour, clock[0], random)]
            wards.intake.accept(orjson.dumps(rows), "json", "engine")
            wards.refresh()
            page.evaluate("document.getElementById('ward').screen.ask()")
            if hour in (SETTLED_DAYS * 24, DAYS * 24):
                held[hour] = _memory(page)
        shown, rows_fed = page.locator(".bed").count(), wards.journal.head().position
        wards.stop()
    if shown != BEDS:
        raise RuntimeError(f"The screen ended with {shown} beds.")
    month = f"{BEDS} beds, {DAYS} days in steps of {STEP_HOURS} h, {rows_fed:,} rows"
    early, late = held.values()
    for (what, interface, unit), before in early.items():
        after = late[what, interface, unit]
        feature = f"{what}: growth from day {SETTLED_DAYS} to day {DAYS}"
        beside = f"{before:,.0f} to {after:,.0f} {unit}"
        yield Measurement(
            feature, interface, month, 100 * (after / before - 1), "%", 10, None, beside
        )


def _step(bed: int, hour: int, now: float, random: np.random.Generator) -> Iterator[dict]:
    """A bed's rows since the last step. Its patient changes every `STAY_HOURS`."""
    number, into_stay = divmod(hour + bed * STEP_HOURS, STAY_HOURS)
    stay_id, began = f"{bed}-{number}", now - (STEP_HOURS - 1) * 3600
    moment = datetime.fromtimestamp(began, UTC).isoformat(timespec="seconds")
    facts = {name: round(usual * random.uniform(0.6, 1.5), 1) for name, usual in _LABS.items()}
    for name, value in (facts | {"ward": _WARD, "bed": str(bed + 1)}).items():
        yield {"stay_id": stay_id, "time": moment, "variable": name, "value": value}
    if hour and not into_stay:
        former = f"{bed}-{number - 1}"
        yield {"stay_id": former, "time": moment, "variable": "outcome", "value": "discharged"}
    for reading in range(READINGS_A_STEP):
        yield from vitals(stay_id, now - 5 * reading, int(random.integers(60, 140)), random)


def _memory(page: Page) -> dict[tuple[str, str, str], float]:
    page.wait_for_selector("#ward-map .point")
    gc.collect()
    devtools = page.context.new_cdp_session(page)
    for _ in range(2):  # the first frees scripts' wrappers, the second the nodes behind them
        devtools.send("HeapProfiler.collectGarbage")
    return {
        ("Server memory", "HTTP", "MB"): psutil.Process().memory_info().rss / 2**20,
        ("Browser heap", "page", "MB"): devtools.send("Runtime.getHeapUsage")["usedSize"] / 2**20,
        ("Browser nodes", "page", "nodes"): devtools.send("Memory.getDOMCounters")["nodes"],
    }

"""A hospital's monitors and its screens, as the ward's benchmarks play them."""

import re
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import orjson
from playwright.sync_api import Browser, Page

from core.analyses.registry import ANALYSES
from core.fed_row import Row
from core.importing import import_path
from core.records import Cohort
from core.sources.options import ReadOptions
from core.store.workspace import Workspace
from core.ward.models import Models
from core.ward.setup import choose_models, setups

from .harness import data_folder

VITALS = {"sbp": 115, "dbp": 60, "map": 78, "resp_rate": 18, "spo2": 95, "temperature": 37.2}
_PULSE = re.compile(r"HR</dt><dd>(\d+)")
_BED = re.compile(r'<h2 [^>]*title="(\d+)"')
_NOTE_PULSES = """() => { window.seen = {}; new MutationObserver(() => requestAnimationFrame(() => {
    for (const bed of document.querySelectorAll(".bed")) {
        const [name, pulse] = ["h2", "[data-value=heart_rate] dd"]
            .map(part => bed.querySelector(part).textContent);
        seen[`${name} ${pulse}`] ??= Date.now() / 1000;
    }
})).observe(document.getElementById("ward-beds"), {childList: true, subtree: true}); }"""


def served_workspace(home: Path, wards: list[str]) -> Workspace:
    """With every model of the MIMIC-IV demo ready for the wards."""
    workspace = Workspace(home)
    import_path(workspace, data_folder() / "mimic-iv-demo", "mimic", ReadOptions())
    for ward in wards:
        choose_models(workspace, ward, "mimic")
    serving = setups(workspace.saved)[wards[0]].serving
    assert serving
    for analysis in ANALYSES:
        Models(workspace).make_now(serving, analysis)
    return workspace


def history(cohort: Cohort, now: float, places: list[tuple[str, int]]) -> Iterator[list[Row]]:
    """Each stay's rows in a ward and bed, moved in time so that they reach the present."""
    events = cohort.events.astype({"variable": object, "text": object, "detail": object})
    for (stay_id, own), (ward, bed) in zip(events.groupby("stay_id"), places, strict=True):
        times = own[["time", "known_at", "end"]].to_numpy().view("int64")
        times = np.where(times < 0, None, times + (int(now) - 60 - times[:, :2].max()))
        facts = own[["variable", "value", "text", "detail"]].astype(object)
        rows = [
            Row(
                stay_id, None, name, *moments, "utc", value, 0, text, detail, None, None, None, None
            )
            for (name, value, text, detail), moments in zip(
                facts.where(facts.notna(), None).to_numpy(), times.tolist(), strict=True
            )
        ]
        first = rows[0]._replace(known_at=None, end=None, value=None, detail=None)
        moves = (("ward", ward), ("bed", str(bed)))
        yield rows + [first._replace(variable=name, text=text) for name, text in moves]


def vitals(stay_id: str, now: float, pulse: int, random: np.random.Generator) -> list[dict]:
    moment = datetime.fromtimestamp(now, UTC).isoformat(timespec="seconds")
    values = {name: round(usual * random.uniform(0.96, 1.04), 1) for name, usual in VITALS.items()}
    return [
        {"stay_id": stay_id, "time": moment, "variable": name, "value": value}
        for name, value in (values | {"heart_rate": pulse}).items()
    ]


def ask(connection: HTTPConnection, path: str, token: str, sent: Any = None) -> Any:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    connection.request(
        *(("POST", path, orjson.dumps(sent)) if sent else ("GET", path, None)), headers
    )
    response = connection.getresponse()
    body = response.read()
    if response.status != 200:
        raise RuntimeError(f"{path} answered {response.status}: {body!r}")
    return orjson.loads(body)


def open_screen(browser: Browser, url: str, token: str) -> Page:
    """Its `seen` holds when each bed's each pulse was first drawn."""
    page = browser.new_page(viewport={"width": 1920, "height": 1080})
    page.goto(f"{url}/sign-in#{token}")
    page.wait_for_selector("#ward-map .point")
    page.evaluate(_NOTE_PULSES)
    return page


def watch(
    connection: HTTPConnection, token: str, pause: float, until: float
) -> dict[tuple[int, int], float]:
    """Poll as a screen does, and note when each bed's each pulse was first there."""
    seen: dict[tuple[int, int], float] = {}
    version = ""
    while time.time() < until:
        answer = ask(connection, f"/api/wards/screen?wall=true&shown={version}", token)
        version, now = answer["version"], time.time()
        for _, tile in answer["content"]["tiles"] if answer["content"] else ():
            if (pulse := _PULSE.search(tile)) and (bed := _BED.search(tile)):
                seen.setdefault((int(bed[1]), int(pulse[1])), now)
        time.sleep(pause)
    return seen

"""HL7 over MLLP, sent by python-hl7's client: is it right, does it last, and how fast is it."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from http.client import HTTPConnection
from itertools import count, islice
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
from hl7.client import MLLPClient
from playwright.sync_api import Page

from core.access.tokens import add_token
from core.records import Cohort
from core.scores.table import score_table
from core.simulation import simulate
from core.sources.reading import read
from core.store.journal import Journal
from core.store.message_queue import MessageQueue
from core.store.workspace import Workspace
from core.ward.service import Wards
from server.mllp import listening
from server.mllp_access import Admission
from tests.hl7_writer import MONITORED, message, messages_of, segment
from tests.messaging import codes

from .feeding import history, open_screen, served_workspace, vitals, watch
from .harness import Measurement, data_folder
from .killing import killed
from .processes import free_port
from .serving import chromium, serving

KILLS, BEDS, WARDS, A_SECOND, SECONDS = 50, 200, 8, 200, 8
Moments = dict[tuple[int, int], float]
"""By bed and pulse."""
_FIRST_PULSE = 301  # above any in the beds' histories
_AFTER_MIMIC = datetime(2220, 1, 1, tzinfo=UTC).timestamp()  # its dates are shifted
_PEER = """
import asyncio, sqlite3, sys, hl7.mllp
database = sqlite3.connect(sys.argv[2])
database.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE sent (body)")
async def answer(reader, writer):
    try:
        while message := await reader.readmessage():
            with database:
                database.execute("INSERT INTO sent VALUES (?)", [str(message)])
            writer.writemessage(message.create_ack())
            await writer.drain()
    except asyncio.IncompleteReadError:
        pass
async def main():
    server = await hl7.mllp.start_hl7_server(answer, "127.0.0.1", int(sys.argv[1]))
    print(flush=True)
    await server.serve_forever()
asyncio.run(main())
"""


def accuracy() -> Iterator[Measurement]:
    cohort = read(data_folder() / "mimic-iv-demo")
    with tempfile.TemporaryDirectory() as folder:
        sent, agree = scored_as_the_database(cohort, Workspace(Path(folder, "mimic")))
        acknowledged, out_by = killed(Path(folder, "killed"), KILLS)
    what = f"MIMIC-IV demo: {len(cohort)} stays in {sent:,} messages"
    feature = "Hours whose every score is the database's"
    yield Measurement(feature, "MLLP", what, 100 * agree.mean(), "%", at_least=100)
    what = f"{acknowledged:,} messages on three connections, {KILLS} kills"
    yield Measurement("Acknowledged messages lost or doubled", "MLLP", what, out_by, "", at_most=0)


def scored_as_the_database(cohort: Cohort, workspace: Workspace) -> tuple[int, pd.Series]:
    """How many messages it took, and for each stay and hour whether all its scores agree."""
    wards, messages = Wards(workspace, lambda: _AFTER_MIMIC), messages_of(cohort)
    with (
        listening(wards.messages, Admission(), 0) as port,
        MLLPClient("127.0.0.1", port) as client,
    ):
        for number, one in enumerate(messages):
            _send(client, one)
            if not number % A_SECOND:
                wards.messages.drain()
    fed = pd.concat(score_table(wards.final_record(stay)) for stay in cohort.stays.stay_id)
    tables = (one.astype(str) for one in (score_table(cohort), fed))
    both = pd.merge(*tables, how="outer", indicator="side")
    return len(messages), both.side.eq("both").groupby([both.stay_id, both.hour]).all()


def measure() -> Iterator[Measurement]:
    wards, cohort, port = [f"Ward {n}" for n in range(WARDS)], simulate(BEDS, 2).cohort, free_port()
    stays = cohort.stays.stay_id.tolist()
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        workspace = served_workspace(home := Path(folder, "fed"), wards)
        journal = Journal(workspace.database)
        for rows in history(cohort, time.time(), [(wards[n % WARDS], n) for n in range(BEDS)]):
            journal.append(rows, time.time())
        screens = [add_token(workspace.database, ward, "screen", ward) for ward in wards]
        with serving(home, "--mllp", str(port)) as url:
            page, pulses = open_screen(browser, url, screens[0]), count(_FIRST_PULSE)
            _paced(port, stays, islice(pulses, 2))  # while the server still loads its models
            page.wait_for_selector(f".bed dd:text-is('{_FIRST_PULSE + 1}')", timeout=120_000)
            delays = {
                beds: _delays(page, screens[1:], partial(_paced, port, stays[:beds], pulses))
                for beds in (BEDS // 4, BEDS)
            }
            rate = _flat_out(port, stays, partial(MessageQueue(workspace.database).first, 1))
        peer = _peer(Path(folder, "peer.db"), stays)
    load = f"{BEDS} beds, 7 vitals a message, {WARDS} screens"
    beside = f"python-hl7's server, which only parses, commits and answers: {peer:,.0f}"
    feature = "Messages a second on one connection, each acknowledged before the next"
    yield Measurement(feature, "MLLP", load, rate, "/s", at_least=A_SECOND, beside=beside)
    feature = f"From event to screen at {A_SECOND} a second, 95th percentile"
    for beds, waits in delays.items():
        median, high = np.percentile(waits, [50, 95])
        load = f"{beds} of the {BEDS} beds sending, {WARDS} screens"
        yield Measurement(feature, "page", load, high, "s", 2, beside=f"median {median:.2f} s")


def _delays(page: Page, others: list[str], send: Callable[[], Moments]) -> list[float]:
    """One ward's screen is Chromium. A value that a later one overtook waits for that one."""
    pause, host = page.evaluate("atlasWard.pause") / 1000, urlsplit(page.url).netloc
    end = time.time() + SECONDS + 6
    with ThreadPoolExecutor(WARDS) as pool:
        watching = [pool.submit(watch, HTTPConnection(host), one, pause, end) for one in others]
        due = send()
        seen = {event: at for one in watching for event, at in one.result().items()}
    drawn = page.evaluate("seen")
    seen |= {one: drawn[key] for one in due if (key := f"{one[0]} {one[1]}") in drawn}
    return [
        min((at for (b, p), at in seen.items() if b == bed and p >= pulse), default=end) - sent
        for (bed, pulse), sent in due.items()
    ]


def _paced(port: int, stays: list[str], pulses: Iterator[int]) -> Moments:
    """When each was due to be sent."""
    start, due, random = time.time() + 1, {}, np.random.default_rng(0)
    with MLLPClient("127.0.0.1", port) as client:
        for pulse in islice(pulses, A_SECOND * SECONDS // len(stays)):
            for bed, stay in enumerate(stays):
                due[bed, pulse] = moment = start + len(due) / A_SECOND
                time.sleep(max(moment - time.time(), 0))
                _send(client, _monitored(stay, moment, pulse, random))
    return due


def _flat_out(port: int, stays: list[str], waiting: Callable[[], object] = bool) -> float:
    """Until none is `waiting` to be checked."""
    random, now = np.random.default_rng(1), time.time()
    messages = [
        _monitored(stays[n % BEDS], now + n // BEDS, 80, random)
        for n in range(2 * A_SECOND * SECONDS)
    ]
    with MLLPClient("127.0.0.1", port) as client:
        start = time.perf_counter()
        for one in messages:
            _send(client, one)
        while waiting():
            time.sleep(0.02)
        return len(messages) / (time.perf_counter() - start)


def _peer(database: Path, stays: list[str]) -> float:
    port = free_port()
    command = [sys.executable, "-c", _PEER, str(port), database]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as peer:
        try:
            peer.stdout.readline()
            return _flat_out(port, stays)
        finally:
            peer.kill()


def _monitored(stay: str, now: float, pulse: int, random: np.random.Generator) -> bytes:
    sent = f"{datetime.fromtimestamp(now, UTC):%Y%m%d%H%M%S%z}"
    values = (MONITORED[r["variable"]].format(r["value"]) for r in vitals(stay, now, pulse, random))
    return message(
        "ORU^R01",
        sent,
        segment("PID", f3=f"M{stay}^^^GENERAL^MR", f5=f"Bed^{stay}"),
        segment("PV1", f2="I", f19=stay),
        segment("OBR", f1=1, f4="monitoring", f7=sent),
        *(f"OBX|{n}|NM|{value}|||||F" for n, value in enumerate(values, 1)),
    )


def _send(client: MLLPClient, sent: bytes) -> None:
    if codes(answer := client.send_message(sent)) != ["AA"]:
        raise RuntimeError(f"A message was not accepted: {answer!r}")

"""The real app is killed fifty times under load. Each life is a fork, which spares its imports."""

import itertools
import json
import os
import random
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from core.store.journal import Journal
from core.store.workspace import Workspace
from core.ward.record import final_record
from tests.feeding import row
from tests.web import bearer

KILLS, SENDERS, ROWS_A_BATCH = 50, 3, 5
LIVES = """
import gc, os, socket, sys, waitress
from app import create_app
from core.store.workspace import Workspace
from core.ward.service import Wards
from tests.feeding import FedServer, row

workspace = Workspace()
wards = Wards(workspace)
server = create_app(workspace, wards).server
# The first request and the first scoring are slow, and every life would repeat them.
server.test_client().get("/healthz")
FedServer(Workspace(workspace.path.with_name("rehearsal"))).send(row("urine", 1, 11))
gc.freeze()
workspace.database.dispose()
listener = socket.socket(fileno=int(sys.argv[1]))
for _ in sys.stdin:
    if not (life := os.fork()):
        wards.start()
        waitress.serve(server, sockets=[listener], _quiet=True)
    print(life, flush=True)
    os.waitpid(life, 0)
"""


class Sender(threading.Thread):
    """Never sends a batch again once it is acknowledged, so that a lost one stays lost."""

    def __init__(self, stay_id, port, token, answers):
        super().__init__(daemon=True)
        self.stay_id, self.port, self.answers = stay_id, port, answers
        self.headers = token | {"Content-Type": "application/json"}
        self.acknowledged, self.cut_off, self.finishing = 0, 0, False

    def run(self):
        for first in itertools.count(0, ROWS_A_BATCH):
            rows = [row("urine", 1, (first + n) / 60, self.stay_id) for n in range(ROWS_A_BATCH)]
            while not self.sent(rows):
                self.cut_off += 1
            self.acknowledged += len(rows)
            self.answers.release()
            if self.finishing:
                return

    def sent(self, rows):
        with suppress(ConnectionError, HTTPException):
            connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
            connection.request("POST", "/api/events", json.dumps(rows), self.headers)
            return json.load(connection.getresponse()) == {"accepted": len(rows), "rejected": []}


def test_fifty_kills_lose_no_acknowledged_row_and_count_none_twice():
    workspace, chance, answers = Workspace(), random.Random(0), threading.Semaphore(0)
    token, listener = bearer(workspace, "feed"), socket.create_server(("127.0.0.1", 0))
    senders = [Sender(f"S{n}", listener.getsockname()[1], token, answers) for n in range(SENDERS)]
    with subprocess.Popen(
        [sys.executable, "-c", LIVES, str(listener.fileno())],
        cwd=Path(__file__).parents[2],
        pass_fds=[listener.fileno()],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as lives:
        for sender in senders:
            sender.start()
        for kill in range(KILLS + 1):
            lives.stdin.write(b"\n")
            life = int(lives.stdout.readline())
            try:
                while answers.acquire(blocking=False):
                    pass
                assert all(answers.acquire(timeout=120) for _ in range(chance.randint(1, 6)))
                threading.Event().wait(chance.uniform(0, 0.02))
                for sender in senders if kill == KILLS else ():
                    sender.finishing = True
                    sender.join(120)
            finally:
                os.kill(life, signal.SIGKILL)
    listener.close()

    assert sum(sender.cut_off for sender in senders) >= KILLS
    journal = Journal(workspace.database)
    for sender in senders:
        assert len(journal.of_stay(sender.stay_id)) == sender.acknowledged > 0
        assert (
            final_record(journal, sender.stay_id, time.time()).events.value.sum()
            == sender.acknowledged
        )

"""The MLLP line, killed under load. Each life is a fork, which spares its imports."""

import itertools
import os
import random
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from hl7.client import MLLPClient

from core.store.workspace import Workspace
from core.ward.service import Wards
from tests.messaging import admit, codes, urine

from .processes import free_port

_SENDERS = 3
_LIVES = """
import os, sys, threading
import sepsis_atlas
from core.store.workspace import Workspace
from core.ward import service
from server.mllp import listening
from server.mllp_access import Admission

service.PAUSE_SECONDS = 0.01  # so that a kill is as likely to hit the check as the queue
Workspace().database.dispose()
for _ in sys.stdin:
    if not (life := os.fork()):
        wards = service.Wards(Workspace())
        wards.start()
        with listening(wards.messages, Admission(), int(sys.argv[1])):
            threading.Event().wait()
    print(life, flush=True)
    os.waitpid(life, 0)
"""


class _Sender(threading.Thread):
    """Never sends a message again once it is acknowledged, so that a lost one stays lost."""

    def __init__(self, stay: str, port: int, answers: threading.Semaphore) -> None:
        super().__init__(daemon=True)
        self.stay, self.port, self.answers = stay, port, answers
        self.acknowledged, self.finishing = -1, False  # the admission is no millilitre

    def run(self) -> None:
        volumes = (urine(minute / 60, stay=self.stay) for minute in itertools.count(1))
        message = admit(stay=self.stay)
        while True:
            with suppress(OSError), MLLPClient("127.0.0.1", self.port) as client:
                while codes(client.send_message(message)) == ["AA"]:
                    self.acknowledged, message = self.acknowledged + 1, next(volumes)
                    self.answers.release()
                    if self.finishing:
                        return
            time.sleep(0.005)


def killed(home: Path, kills: int) -> tuple[int, int]:
    """How many messages were acknowledged, and by how many the scored records are out."""
    port, chance, answers = free_port(), random.Random(0), threading.Semaphore(0)
    senders = [_Sender(f"S{n}", port, answers) for n in range(_SENDERS)]
    with subprocess.Popen(
        [sys.executable, "-c", _LIVES, str(port)],
        cwd=Path(__file__).parent.parent,
        env=os.environ | {"ATLAS_HOME": str(home)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
    ) as lives:
        for sender in senders:
            sender.start()
        for kill in range(kills + 1):
            lives.stdin.write(b"\n")
            life = int(lives.stdout.readline())
            try:
                while answers.acquire(blocking=False):
                    pass
                if not all(answers.acquire(timeout=60) for _ in range(chance.randint(10, 100))):
                    raise TimeoutError("The server gives no answer.")
                for sender in senders if kill == kills else ():
                    sender.finishing = True
                    sender.join(60)
            finally:
                os.kill(life, signal.SIGKILL)
    wards = Wards(Workspace(home))
    stored = [wards.final_record(sender.stay).events.value.sum() for sender in senders]
    sent = [sender.acknowledged for sender in senders]
    return sum(sent), round(sum(abs(a - b) for a, b in zip(sent, stored, strict=True)))

"""The MLLP port, in a process of its own.

A sender waits for each answer, and a thread beside the scoring would wait for the interpreter
several times a message. The two processes share nothing but the database.
"""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from core.errors import AtlasError
from core.faults import log_fault
from core.store.journal import Journal
from core.store.message_queue import MessageQueue
from core.store.workspace import Workspace
from core.ward.desk.desk import Desk
from core.ward.reception import Reception

from .mllp import listening
from .mllp_access import Admission

_PAUSE_SECONDS = 0.5


class MllpProcess:
    """It is started again if it dies, and ends when the server does, even by a kill."""

    def __init__(self, workspace: Workspace, host: str, port: int) -> None:
        self._home, self._host, self.port = str(workspace.path), host, port
        self._stopping = threading.Event()
        self._start()

    def wait(self) -> str:
        """Until it listens. Gives its address."""
        address = self._listening()
        threading.Thread(target=self._keep_alive, daemon=True).start()
        return address

    def close(self) -> None:
        self._stopping.set()
        with self.process:
            self.process.kill()

    def _start(self) -> None:
        start = f"from {__name__} import main; main({self._home!r}, {self._host!r}, {self.port})"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )

    def _listening(self) -> str:
        said = json.loads((self.process.stdout and self.process.stdout.readline()) or "{}")
        if "port" not in said:
            raise AtlasError(said.get("error", "MLLP did not start."))
        self.port = said["port"]
        return f"{said['host']}, port {self.port}"

    def _keep_alive(self) -> None:
        while True:
            self.process.wait()
            if self._stopping.wait(_PAUSE_SECONDS):
                return
            with self.process:  # closes its pipes
                print("MLLP stopped, and is started again.", file=sys.stderr)
            try:
                self._start()
                self._listening()
            except (AtlasError, OSError) as error:
                log_fault("starting MLLP again", error)


def main(home: str, host: str, port: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the server's to handle
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    try:
        admission, workspace = Admission.from_environment(host), Workspace(home)
        desk = Desk(workspace, Journal(workspace.database), time.time)
        reception = Reception(desk, MessageQueue(workspace.database))
        with listening(reception, admission, port) as taken:
            print(json.dumps({"host": admission.host, "port": taken}), flush=True)
            while True:
                time.sleep(_PAUSE_SECONDS)
                with suppress(DBAPIError):  # the senders are told, and so are the screens
                    reception.follow_mapping()
                    desk.tallies.write()
    except AtlasError as error:
        print(json.dumps({"error": str(error)}), flush=True)

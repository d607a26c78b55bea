"""A job's work in a process of its own, which can be killed and gives its memory back."""

import copyreg
import json
import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import diskcache
import psutil

from ..errors import AtlasError
from ..faults import log_fault
from ..store.faults import storage_fault
from ..store.workspace import Workspace
from .tasks import Work

copyreg.pickle(Workspace, lambda workspace: (Workspace, (workspace.path,)))


def work_cache(folder: Path) -> diskcache.Cache:
    """Each job's `Work` by its id, until its process takes it."""
    # A write-ahead log keeps what was deleted, and needs memory that machines cannot share.
    sqlite = {"sqlite_journal_mode": "truncate", "sqlite_mmap_size": 0, "sqlite_secure_delete": 1}
    return diskcache.Cache(folder, eviction_policy="none", **sqlite)


class JobProcess:
    """Started afresh, because a fork hangs once its parent has used OpenMP."""

    def __init__(self, work_folder: Path, id: str, answers: bool) -> None:
        """With `answers`, what the work returns is JSON, and is sent back."""
        self.progress: tuple[float, str] = 0, "Working"
        self.ending: tuple[str | None, object] | None = None
        """The failure and the value, once the work has come to its own end."""
        start = f"from {__name__} import main; main({str(work_folder)!r}, {id!r}, {answers})"
        self._process = psutil.Popen(
            [sys.executable, "-P", "-c", start],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
        # Ward screens come first, even while the process is still importing.
        self._process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS if psutil.WINDOWS else 19)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def runs_after(self, seconds: float) -> bool:
        self._listener.join(seconds)
        return self._listener.is_alive()

    def stop(self) -> None:
        with self._process, suppress(psutil.NoSuchProcess):
            for process in [*self._process.children(recursive=True), self._process]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
            self._listener.join()

    def _listen(self) -> None:
        for line in self._process.stdout:
            with suppress(ValueError):  # cut short by a kill
                kind, first, second = json.loads(line)
                if kind == "ending":
                    self.ending = first, second
                    return
                self.progress = first, second


def main(work_folder: str, id: str, answers: bool) -> None:
    """The process itself. It ends when its input closes, as it does when its server dies."""
    report, log = (os.fdopen(os.dup(stream), "w", buffering=1) for stream in (1, 2))
    logging.getLogger("sepsis_atlas").addHandler(logging.StreamHandler(log))
    for stream in (1, 2):  # a library's warning or traceback can quote patient data
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(1)), daemon=True).start()

    def say(*message: object) -> None:
        report.write(f"{json.dumps(message)}\n")

    try:
        with work_cache(Path(work_folder)) as waiting:
            work: Work = waiting.pop(id)
        value = work.run(lambda share, step: say("progress", float(share), step))
        say("ending", None, value if answers else None)
    except Exception as error:
        say("ending", failure_of(error), None)


def failure_of(error: Exception) -> str:
    if isinstance(error, AtlasError):
        return str(error)
    return storage_fault(error) or log_fault("running a job", error)

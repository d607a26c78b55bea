"""The jobs of a workspace, in one file that its servers and workers share.

Whoever runs a job, and each worker, holds a file lock. The system frees a lock when its holder
is killed, and that is how a death is noticed.
"""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
from filelock import FileLock, Timeout

from ..store.workspace import Workspace

CANCELLED = "Cancelled."
DIED = "The job stopped before it finished, perhaps for lack of memory. Nothing was changed."
WAITING = "Waiting for another job to finish"
_KEPT_SECONDS = 3600


class Job(msgspec.Struct):
    id: str
    keys: list[str]
    """Of what it computes."""
    role: str
    """What it takes to cancel it."""
    owner: str | None = None
    """Set when nobody else may know of it."""
    followers: dict[str, str] = {}
    """Each place that will want to know how it ended, and the person there."""
    unclaimed: bool = False
    """It has been sent to the workers, and none has taken it yet."""
    waiting: bool = True
    cancelling: bool = False
    share: float = 0
    step: str = "Starting"
    ended: float | None = None
    failure: str | None = None
    value: object = None
    """What a job with an owner returned."""

    def end(self, failure: str | None, value: object = None) -> None:
        self.ended, self.failure, self.value = time.time(), failure, value


class JobList:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.folder = workspace, workspace.path / "cache" / "jobs"
        self.work_folder = self.folder / "work"

    @contextmanager
    def opened(self, required: bool = False) -> Iterator[dict[str, Job]]:
        """By id, oldest first, for one process at a time.

        Changes are written back. On a full disk they are lost, unless `required`, which raises.
        """
        self.folder.mkdir(parents=True, exist_ok=True)
        path, draft = self.folder / "list.json", self.folder / "list.draft"
        with FileLock(self.folder / "list.lock"):
            try:
                jobs = msgspec.json.decode(before := path.read_bytes(), type=dict[str, Job])
            except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
                before, jobs = b"{}", {}
            dead = [job for job in jobs.values() if not job.ended and not self._is_alive(job)]
            for job in dead:
                job.end(DIED)
                self.clear_up(job.id)
            recent = time.time() - _KEPT_SECONDS
            jobs = {id: job for id, job in jobs.items() if not job.ended or job.ended > recent}
            if all(job.ended for job in jobs.values()):  # with what was never taken, or is damaged
                shutil.rmtree(self.work_folder, ignore_errors=True)
            yield jobs
            if (after := msgspec.json.encode(jobs)) != before:
                with suppress(*[] if required else [OSError]):
                    draft.write_bytes(after)
                    draft.replace(path)
        if dead:
            self._workspace.tidy()

    def hold(self, name: str) -> FileLock:
        """The sign of life of a job, by its id, or of a worker. The list must be open."""
        lock = FileLock(self.folder / f"{name}.lock", thread_local=False)
        lock.acquire(timeout=0)
        return lock

    def workers(self) -> int:
        """How many are alive. The list must be open."""
        return sum(map(_is_held, self.folder.glob("worker-*.lock")))

    def clear_up(self, id: str) -> None:
        (self.folder / f"{id}.lock").unlink(missing_ok=True)

    def _is_alive(self, job: Job) -> bool:
        return self.workers() > 0 if job.unclaimed else _is_held(self.folder / f"{job.id}.lock")


def _is_held(lock: Path) -> bool:
    try:
        with FileLock(lock, timeout=0):
            pass
    except Timeout:
        return True
    lock.unlink(missing_ok=True)
    return False

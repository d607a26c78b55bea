"""Work in the background. A job belongs to the workspace, under the key of what it computes."""

from __future__ import annotations

import socket
import threading
import uuid
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from time import sleep

from filelock import FileLock, Timeout

from ..errors import AtlasError
from ..store.workspace import Workspace
from .job_list import CANCELLED, DIED, WAITING, Job, JobList
from .job_process import JobProcess, failure_of, work_cache
from .tasks import Work

MOST_AT_ONCE = 2
"""On one machine."""
MOST_WAITING = 4
BUSY = f"{MOST_WAITING} jobs are waiting for their turn already. Try again when one has finished."
NO_WORKER = "No worker is running. Ask an admin to start `sepsis-atlas worker`."
_LOOK_SECONDS = 0.2


class Jobs:
    """Start, join, watch and cancel. It holds no state, so any server sees every job.

    Parameters
    ----------
    send
        Hands a job's id to the workers. Without it, this process looks after the job.

    Examples
    --------
    >>> jobs = Jobs(workspace)
    >>> job = jobs.start(fit_task(workspace, dosing.ANALYSIS, "mimic"), "clinician")
    >>> jobs.get(job.id).step
    """

    def __init__(self, workspace: Workspace, send: Callable[[str], None] | None = None) -> None:
        self._workspace, self._send, self.list = workspace, send, JobList(workspace)

    def start(
        self,
        work: Work,
        role: str,
        owner: str | None = None,
        followers: Mapping[str, str] | None = None,
        at_once: bool = False,
    ) -> Job:
        """Join the job that is doing this work, or else start one.

        Parameters
        ----------
        role, owner, followers
            As in `Job`.
        at_once
            Do not wait for a turn. The caller keeps such jobs few.
        """
        followers = dict(followers or {})
        with self.list.opened(required=True) as jobs:
            going = [job for job in jobs.values() if not job.ended and not job.cancelling]
            for job in jobs.values():  # a place follows its latest job only
                job.followers = {p: by for p, by in job.followers.items() if p not in followers}
            if joined := next((job for job in going if work.keys[0] in job.keys), None):
                joined.followers.update(followers)
                return joined
            if sum(job.waiting for job in going) >= MOST_WAITING and not at_once:
                raise AtlasError(BUSY)
            if self._send and not self.list.workers():
                raise AtlasError(NO_WORKER)
            job = Job(uuid.uuid4().hex, list(work.keys), role, owner, followers)
            job.unclaimed, job.waiting, jobs[job.id] = bool(self._send), not at_once, job
            with work_cache(self.list.work_folder) as waiting:
                waiting[job.id] = work
            alive = None if self._send else self.list.hold(job.id)
        if alive:
            threading.Thread(target=self._look_after, args=(job, alive), daemon=True).start()
        elif self._send:
            try:
                self._send(job.id)
            except BaseException:
                self.cancel(job.id)
                raise
        return job

    def get(self, id: str) -> Job | None:
        """None an hour after its end."""
        with self.list.opened() as jobs:
            return jobs.get(id)

    def all(self) -> list[Job]:
        """Newest first."""
        with self.list.opened() as jobs:
            return [*reversed(jobs.values())]

    def unfollow(self, id: str, person: str) -> None:
        """This person has been told how it ended."""
        with self.list.opened() as jobs:
            if job := jobs.get(id):
                job.followers = {place: by for place, by in job.followers.items() if by != person}

    def cancel(self, id: str) -> None:
        """It counts as ended only once its process is gone."""
        with self.list.opened(required=True) as jobs:
            if (job := jobs.get(id)) and not job.ended:
                job.cancelling = True
                if job.unclaimed:
                    job.end(CANCELLED)
                    self.list.clear_up(id)

    def claim(self, id: str) -> None:
        """On a worker: look after a job that was sent, unless it has been given up since."""
        with self.list.opened(required=True) as jobs:
            if not (job := jobs.get(id)) or job.ended or not job.unclaimed:
                return
            job.unclaimed, alive = False, self.list.hold(id)
        self._look_after(job, alive)

    def _look_after(self, job: Job, alive: FileLock) -> None:
        try:
            failure, value = self._run(job)
        except Exception as error:
            failure, value = failure_of(error), None
        if failure:
            self._workspace.tidy()
        with self.list.opened() as jobs:
            jobs.get(job.id, job).end(failure, value)
            alive.release()
            self.list.clear_up(job.id)

    def _run(self, job: Job) -> tuple[str | None, object]:
        with ExitStack() as held:
            while job.waiting and not self._take_turn(held):
                if self._report(job.id, 0, WAITING, waiting=True):
                    return CANCELLED, None
                sleep(_LOOK_SECONDS)
            process = JobProcess(self.list.work_folder, job.id, answers=job.owner is not None)
            held.callback(process.stop)
            while not (cancelled := self._report(job.id, *process.progress, waiting=False)):
                if not process.runs_after(_LOOK_SECONDS):
                    break
        return process.ending or (CANCELLED if cancelled else DIED, None)

    def _take_turn(self, held: ExitStack) -> bool:
        for slot in range(MOST_AT_ONCE):
            with suppress(Timeout):
                lock = self._workspace.path / f"job-{socket.gethostname()}-{slot}.lock"
                held.enter_context(FileLock(lock, timeout=0))
                return True
        return False

    def _report(self, id: str, share: float, step: str, waiting: bool) -> bool:
        """Whether it is to be cancelled."""
        with self.list.opened() as jobs:
            if job := jobs.get(id):
                job.share, job.step, job.waiting = share, step, waiting
            return bool(job and job.cancelling)

"""Shares the batches of one import, score or prediction with the workers.

Batches wait as files in a private folder, and each worker is sent a job that takes them one by one.
Whoever wants the results takes batches too, and any that a worker began and did not finish. So it
never waits for a worker that is busy or dead.
"""

from __future__ import annotations

import os
import pickle
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from itertools import chain, count, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock, Timeout

from .errors import AtlasError
from .parallel import BROKER_VARIABLE, WORKERS, Item, Result, Spread, in_order
from .progress import Progress, quiet
from .scratch import scratch, sweep_scratch

if TYPE_CHECKING:
    from .models.jobs import Jobs
    from .store.workspace import Workspace

FEWEST_BATCHES = 3
"""Fewer are done before a worker has started."""
_AHEAD_FOR_EACH = 2
_IDLE_SECONDS = 10
_LOOK_SECONDS = 0.05
_NOBODY = "\0batches"
"""As a job's owner, it keeps the job off every page."""


@contextmanager
def spreading(workspace: Callable[[], Workspace]) -> Iterator[Spread]:
    """Across the workers if a broker is set, and otherwise across this machine's cores."""
    if not os.environ.get(BROKER_VARIABLE):
        yield in_order
        return
    from .models.workers import jobs_of  # slow to load

    opened = workspace()
    with scratch(opened.path) as folder, closing(_Sharing(jobs_of(opened), folder)) as sharing:
        yield sharing


class _Sharing:
    def __init__(self, jobs: Jobs, folder: Path) -> None:
        self._jobs, self._folder, self._started = jobs, folder, set[str]()
        self._numbers, self._reachable = count(), True

    def close(self) -> None:
        with suppress(OSError):  # on a full disk they end by themselves
            for id in self._started:
                self._jobs.cancel(id)

    def __call__(
        self, work: Callable[[Item], Result], items: Iterable[Item], at_once: int = WORKERS
    ) -> Iterator[Result]:
        items = iter(items)
        first = deque(islice(items, FEWEST_BATCHES))
        workers = self._call_workers() if len(first) == FEWEST_BATCHES else 0
        items = chain((first.popleft() for _ in range(len(first))), items)
        if not workers:
            yield from in_order(work, items, at_once)
            return
        _write(shared := self._folder / f"{next(self._numbers)}.work", work)
        waiting: deque[_Batch] = deque()
        for item in items:
            waiting.append(batch := _Batch(self._folder / f"{next(self._numbers):09}"))
            batch.offer(shared, item)
            workers = self._call_workers()
            while len(waiting) > _AHEAD_FOR_EACH * (workers + 1):
                yield _next_result(waiting, work)
        while waiting:
            yield _next_result(waiting, work)

    def _call_workers(self) -> int:
        """One job for each worker, unless it is under way. Gives their number."""
        with self._jobs.list.opened():
            workers = self._jobs.list.workers() * self._reachable
        try:
            for number in range(workers):
                taking = _Taking(self._folder, number)
                self._started.add(self._jobs.start(taking, "admin", _NOBODY, at_once=True).id)
        except AtlasError:  # the broker or the last worker has gone
            self._reachable, workers = False, 0
        return workers


@dataclass(frozen=True)
class _Batch:
    """Its file is `offered`, then `taken`, then `done`. Whoever works on it holds its lock."""

    stem: Path

    def file(self, state: str) -> Path:
        return self.stem.with_suffix(f".{state}")

    def offer(self, work: Path, item: object) -> None:
        _write(self.file("offered"), (work, item))

    def take(self, work_in: Callable[[Path], Callable[[Any], object]], again: bool = False) -> bool:
        """Do it, unless another has it. With `again`, also if another had it and failed."""
        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self.file("lock"), timeout=0))
                if not (again and self.file("taken").exists()):
                    self.file("offered").rename(self.file("taken"))
            except (Timeout, FileNotFoundError):
                return False
            work, item = _read(self.file("taken"))
            _write(self.file("done"), work_in(work)(item))
            self.file("taken").unlink()
        return True


def _next_result(waiting: deque[_Batch], work: Callable[[Any], Result]) -> Result:
    while not (done := waiting[0].file("done")).exists():
        if not any(batch.take(lambda _: work, again=batch is waiting[0]) for batch in waiting):
            time.sleep(_LOOK_SECONDS)
    waiting.popleft()
    result = _read(done)
    done.unlink()
    return result


@dataclass(frozen=True)
class _Taking:
    """A worker's job. It ends when the folder goes, or has long been empty, or a batch fails."""

    folder: Path
    number: int

    @property
    def keys(self) -> Sequence[str]:
        return (f"{self.folder.parent.name}-{self.number}",)

    def is_settled(self) -> bool:
        return not self.folder.exists()

    def run(self, progress: Progress = quiet) -> None:
        read, last = cache(_read), time.monotonic()
        while time.monotonic() < last + _IDLE_SECONDS:
            sweep_scratch(self.folder.parents[1])  # whoever wanted the results may be dead
            if self.is_settled():
                return
            with suppress(FileNotFoundError):
                offered = sorted(self.folder.glob("*.offered"))
                if any(_Batch(path.with_suffix("")).take(read) for path in offered):
                    last = time.monotonic()
                    continue
            time.sleep(_LOOK_SECONDS)


def _write(path: Path, value: object) -> None:
    with (draft := path.with_suffix(".draft")).open("wb") as file:
        pickle.dump(value, file, pickle.HIGHEST_PROTOCOL)
    draft.replace(path)


def _read(path: Path) -> Any:
    with path.open("rb") as file:
        return pickle.load(file)

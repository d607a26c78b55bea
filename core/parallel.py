"""Work on several cores at once, in threads: Arrow and NumPy let go of the interpreter."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import nullcontext
from functools import cache
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")
WORKERS = min(os.cpu_count() or 1, 4)
BATCHES_AT_ONCE = 2
"""Of stays. Each takes hundreds of megabytes, and pandas keeps the interpreter half the time."""
BROKER_VARIABLE = "ATLAS_BROKER_URL"
"""Where it is set, jobs and batches also go to Celery workers."""


def one_thread_per_library() -> None:
    """Threads of OpenMP and BLAS spin as they wait, so one busy core slows a fit many times over.

    A user's own setting of these variables stands. Processes started later inherit them.
    """
    if not {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"} & os.environ.keys():
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
        threadpool_limits(1)  # for the libraries that are loaded already


class Spread(Protocol):
    """Maps work over batches, in order and in bounded memory: `in_order`, or across machines.

    The work is a module's function, or a `partial` of one, and gives all that it finds as its
    result. At most `at_once` batches are worked on in this process.
    """

    def __call__(
        self, work: Callable[[Item], Result], items: Iterable[Item], at_once: int = ...
    ) -> Iterator[Result]: ...


def in_order(
    work: Callable[[Item], Result], items: Iterable[Item], at_once: int = WORKERS
) -> Iterator[Result]:
    """Like `Executor.map`, but it takes only a few items ahead, so that memory stays bounded."""
    running: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(threads := min(at_once, WORKERS)) as pool:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > threads:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()


@cache
def one_import_at_a_time() -> None:
    """For a server, whose threads load libraries as they first need them.

    Python locks each module alone, so a thread that loads `scipy.stats` and one that loads a part
    of it can wait for each other. Both then fail. A module that is loaded already takes no turn.
    """
    machinery: Any = sys.modules["_frozen_importlib"]  # nothing public is on every import's way
    load, turn = machinery._find_and_load, threading.RLock()

    def in_turn(name: str, *more: object) -> object:
        loaded = sys.modules.get(name)
        with nullcontext() if loaded and not _is_loading(loaded) else turn:
            return load(name, *more)

    machinery._find_and_load = in_turn


def _is_loading(module: object) -> bool:
    return getattr(getattr(module, "__spec__", None), "_initializing", False)

"""Jobs on Celery workers, for a deployment across machines. The broker carries only their ids."""

from __future__ import annotations

import os
import socket
import uuid
from functools import cache, partial
from typing import TYPE_CHECKING

from ..errors import AtlasError
from ..parallel import BROKER_VARIABLE
from ..store.workspace import Workspace
from .jobs import MOST_AT_ONCE, Jobs

if TYPE_CHECKING:
    from celery import Celery

_CLAIM = "sepsis-atlas.claim"


def jobs_of(workspace: Workspace) -> Jobs:
    """Those that it starts go to the workers if a broker is set."""
    url = os.environ.get(BROKER_VARIABLE)
    return Jobs(workspace, partial(_send, _celery(url)) if url else None)


def work(workspace: Workspace) -> None:
    """Be a worker, until stopped."""
    if not (url := os.environ.get(BROKER_VARIABLE)):
        raise AtlasError(
            f"A worker needs {BROKER_VARIABLE}. Without it, `serve` runs its own jobs."
        )
    celery, jobs, name = _celery(url), Jobs(workspace), uuid.uuid4().hex[:8]

    @celery.task(name=_CLAIM)
    def claim(id: str) -> None:
        jobs.claim(id)

    with jobs.list.opened():
        alive = jobs.list.hold(f"worker-{name}")
    with alive:
        host = f"{name}@{socket.gethostname()}"
        celery.Worker(hostname=host, loglevel="WARNING", quiet=True, without_mingle=True).start()


def _send(celery: Celery, id: str) -> None:
    from kombu.exceptions import OperationalError

    try:
        celery.send_task(_CLAIM, [id])
    except OperationalError:
        raise AtlasError("The workers' broker cannot be reached. Tell an admin.") from None


@cache
def _celery(url: str) -> Celery:
    if not url.startswith(("redis://", "rediss://")):
        raise AtlasError("The broker URL must look like redis://:password@host:6379/0.")
    try:
        from celery import Celery
    except ImportError:
        raise AtlasError("Workers need the `celery` extra: `pip install '.[celery]'`.") from None
    celery = Celery("sepsis-atlas", broker=url)
    celery.conf.update(
        worker_pool="threads",  # each only looks after a job's own process
        worker_concurrency=MOST_AT_ONCE,
        worker_disable_prefetch=True,  # a job held in reserve would die unseen with its worker
    )
    return celery

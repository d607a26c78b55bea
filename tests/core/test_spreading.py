"""Batches on real Celery workers, behind a real Redis."""

import os
import pickle
import subprocess
import sys
from base64 import b64decode
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial

import orjson
import pandas as pd
import pytest
import redis

from core import api, spreading
from core.errors import AtlasError
from core.importing import import_path
from core.models.workers import jobs_of
from core.report import ImportReport
from core.sources import mimic_iv
from core.sources.database import Database
from core.sources.options import ReadOptions
from core.sources.reading import read_batches
from core.store.workspace import Workspace
from tests.proxy import worker
from tests.services import wait_for

KILLED = """
import os
from core.spreading import spreading
from core.store.workspace import Workspace

def items():
    yield from range(4)
    os._exit(0)

with spreading(Workspace) as spread:
    list(spread(abs, items()))
"""


def scratch_of(workspace):
    return list(workspace.path.glob(".sepsis-atlas-scratch-*"))


def meeting(folder, parent, item):
    """Waits until two other processes are at work. They then die, each in the midst of a batch."""
    if os.getpid() != parent:
        (folder / str(os.getpid())).touch()
    wait_for(lambda: len(list(folder.iterdir())) >= 2)
    if os.getpid() != parent:
        os._exit(1)
    return item * 2


def refusing(item):
    if item == 4:
        raise AtlasError("Not this one.")
    return item


@pytest.fixture
def workspace(monkeypatch, redis_url):
    monkeypatch.setenv("ATLAS_BROKER_URL", redis_url)
    return Workspace()


def test_two_workers_give_the_same_as_one_process(workspace, data_folder, monkeypatch, tmp_path):
    monkeypatch.setattr(mimic_iv, "PATIENTS_PER_BATCH", 34)
    source, model = data_folder / "mimic-iv-demo", api.starter_model("warning")

    def results(name):
        manifest = import_path(workspace, source, name)
        batches = [workspace.cohorts.load(name)]
        batches = [batches[0].select(batches[0].stays.stay_id[n::4]) for n in range(4)]
        with spreading.spreading(lambda: workspace) as spread:
            tables = [pd.concat(spread(work, batches)) for work in works]
        return manifest.fingerprint, asdict(manifest.report), tables

    def wait_for_a_worker(waiting, _):
        wait_for(waiting[0].file("done").exists)
        spread_out.append(waiting[0])
        return next_result(waiting, None)

    works, spread_out, next_result = (
        (api.score, partial(api.predict, model)),
        [],
        spreading._next_result,
    )
    with ExitStack() as stack:
        alone = results("alone")
        for _ in range(2):
            stack.enter_context(worker(workspace))
        with monkeypatch.context() as patch:
            patch.setattr(spreading, "_next_result", wait_for_a_worker)
            shared = results("shared")
        assert len(spread_out) == 3 + 4 + 4
        assert shared[:2] == alone[:2]
        for ours, theirs in zip(shared[2], alone[2], strict=True):
            pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
        assert not scratch_of(workspace)

        (met := tmp_path / "met").mkdir()
        with spreading.spreading(lambda: workspace) as spread:
            doubled = spread(partial(meeting, met, os.getpid()), range(6))
            assert list(doubled) == [0, 2, 4, 6, 8, 10]

        subprocess.run([sys.executable, "-c", KILLED], check=True)
        wait_for(lambda: not scratch_of(workspace))


def test_busy_workers_hold_nothing_up_and_are_sent_only_ids(workspace, redis_url):
    jobs, taken = jobs_of(workspace), []
    with jobs.list.opened():
        alive = jobs.list.hold("worker-that-takes-nothing")
    with alive, spreading.spreading(lambda: workspace) as spread:
        for item in spread(abs, (taken.append(n) or -n for n in range(20))):
            assert 0 < len(taken) - item <= 5
        assert item == 19
        with pytest.raises(AtlasError, match="Not this one"):
            list(spread(refusing, range(9)))
        (job,) = jobs.all()
    with redis.from_url(redis_url) as broker:
        (message,) = broker.lrange("celery", 0, -1)
    assert orjson.loads(b64decode(orjson.loads(message)["body"]))[:2] == [[job.id], {}]
    assert jobs.get(job.id).ended
    assert not scratch_of(workspace)


@pytest.mark.parametrize("name", ["eicu-demo", "mimic-iii-demo", "clif-demo"])
def test_each_database_s_batches_can_be_sent(data_folder, name, monkeypatch):
    monkeypatch.setattr(Database, "_gather", lambda *_: None)

    def sent(work, items, at_once=1):
        raise AtlasError(f"{len(pickle.dumps((work, next(items))))} bytes")

    with pytest.raises(AtlasError, match=r"^\d+ bytes$"):
        next(read_batches(data_folder / name, ReadOptions(spread=sent), ImportReport()))

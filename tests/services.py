"""Real services for tests, each private to the run. Import the fixtures that you need."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
from filelock import FileLock

from benchmarks.processes import free_port
from core.models.jobs import MOST_AT_ONCE

_schema_numbers = itertools.count()


@contextmanager
def every_turn_taken(workspace):
    """Keeps this machine's jobs waiting."""
    with ExitStack() as held:
        for slot in range(MOST_AT_ONCE):
            held.enter_context(FileLock(workspace.path / f"job-{socket.gethostname()}-{slot}.lock"))
        yield


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)


@pytest.fixture(scope="session")
def postgres_port():
    """The port of a PostgreSQL cluster in a temporary folder."""
    found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    if not found:
        pytest.skip("needs Debian's postgresql package")
    programs, port = found[-1].parent, free_port()
    user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    # pytest's own temporary folders are closed to other users.
    with tempfile.TemporaryDirectory(prefix="atlas-postgres-") as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, capture_output=True)

        run("initdb", "--username=atlas", "--auth=trust", "--encoding=UTF8", "--no-sync")
        options = f"-p {port} -h 127.0.0.1 -k {folder} -c fsync=off"  # no test cuts its power
        run("pg_ctl", "start", "--wait", "--log=log", "-o", options)
        yield port
        run("pg_ctl", "stop", "--mode=immediate")


@pytest.fixture
def postgres_url(postgres_port):
    """A URL for ATLAS_DATABASE_URL. An empty schema is far quicker to make than a database."""
    import psycopg

    url = f"postgresql://atlas@127.0.0.1:{postgres_port}/postgres"
    name = f"test{next(_schema_numbers)}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE SCHEMA {name}")
    return f"{url}?options=-csearch_path%3D{name}"


@pytest.fixture(params=["sqlite", "postgresql"])
def either_database(request, monkeypatch):
    """Runs a test twice: workspaces open SQLite, then PostgreSQL."""
    if request.param == "postgresql":
        monkeypatch.setenv("ATLAS_DATABASE_URL", request.getfixturevalue("postgres_url"))
    return request.param


@pytest.fixture
def small_disk(tmp_path):
    """The folder of a real file system of 32 MB. `fill` uses up what is left of it."""
    (folder := tmp_path / "disk").mkdir()
    command = ["mount", "-t", "tmpfs", "-o", "size=32m,mode=700", "tmpfs", folder]
    if not shutil.which("mount") or subprocess.run(command, capture_output=True).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)


def fill(disk):
    """Gives the file to remove to make room again."""
    with (disk / "filler").open("ab", buffering=0) as file, pytest.raises(OSError, match="space"):
        while True:
            file.write(bytes(1 << 20))
    return disk / "filler"


@pytest.fixture
def redis_url(tmp_path):
    """The URL of a new Redis server, as ATLAS_BROKER_URL takes it."""
    if not shutil.which("redis-server"):
        pytest.skip("needs redis-server")
    port = free_port()
    command = ["redis-server", "--port", str(port), "--bind", "127.0.0.1", "--save", ""]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as server:
        next(line for line in server.stdout if b"Ready to accept" in line)
        yield f"redis://127.0.0.1:{port}/0"
        server.kill()

"""For servers that a benchmark or a test starts, and must leave nothing of."""

import os
import socket
from contextlib import suppress

import psutil


def keep_compiled_modules() -> None:
    """As Python does by default. Otherwise each server and job would compile the product anew."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def kill_with_children(process: psutil.Popen) -> None:
    with suppress(psutil.NoSuchProcess):
        for member in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                member.kill()
    process.wait()

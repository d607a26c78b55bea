"""Runs the command line in a process of its own, for its time and its peak memory."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

CLI = Path(__file__).parent.parent / "cli.py"


def run_command(home: Path, *arguments: object) -> tuple[float, float]:
    return run_python(home, CLI, *arguments)


def run_python(home: Path, *arguments: object) -> tuple[float, float]:
    """Seconds and megabytes. Memory is sampled, since a child's own peak starts at its parent's."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=CLI.parent,
        env={**os.environ, "ATLAS_HOME": str(home)},
        stdout=subprocess.DEVNULL,
        stderr=(notes := tempfile.TemporaryFile()),  # noqa: SIM115
    )
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    if process.returncode:
        notes.seek(0)
        raise RuntimeError(f"{process.args} failed:\n{notes.read().decode()}")
    notes.close()
    return time.perf_counter() - start, peak / 2**20

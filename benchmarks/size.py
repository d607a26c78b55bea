"""Fitting, evaluating and exporting on 200,000 simulated stays, for time and peak memory.

`ATLAS_LARGE_HOME` may name a workspace in which to keep the cohort between runs. Its cached
results would be timed in place of the work, so those of each run are removed at its end.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.analyses.registry import ANALYSES
from core.store.workspace import Workspace

from .commands import run_command
from .harness import Measurement

COHORT, STAYS = "big", 200_000
INPUT = f"{STAYS:,} simulated stays"
MOST_MEGABYTES = 2000
_FIT_SECONDS = 60


@contextmanager
def large_workspace() -> Iterator[Path]:
    """One that holds `COHORT`. Whatever is cached meanwhile is removed afterwards."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(os.environ.get("ATLAS_LARGE_HOME") or Path(scratch, "workspace"))
        if COHORT not in Workspace(home).cohorts.names():
            run_command(home, "simulate", "--size", STAYS, "--name", COHORT)
        assert Workspace(home).cohorts.open(COHORT).variables  # as an import leaves it
        before = set(home.glob("cache/**/*.pickle"))
        try:
            yield home
        finally:
            for result in set(home.glob("cache/**/*.pickle")) - before:
                result.unlink()


def timed(
    home: Path, feature: str, *arguments: object, most_seconds: float | None = None
) -> Iterator[Measurement]:
    """A command's time, and its peak memory."""
    took, peak = run_command(home, *arguments)
    yield Measurement(feature, "command", INPUT, took, "s", most_seconds)
    yield Measurement(f"{feature}, peak memory", "command", INPUT, peak, "MB", MOST_MEGABYTES)


def measure() -> Iterator[Measurement]:
    with large_workspace() as home:
        yield from _of_models(home)


def _of_models(home: Path) -> Iterator[Measurement]:
    for name in ANALYSES:
        yield from timed(home, f"{name}: fit", "fit", name, COHORT, most_seconds=_FIT_SECONDS)
    for name in ("livemap", "warning"):
        yield from timed(home, f"{name}: evaluate", "evaluate", name, COHORT)
    with tempfile.TemporaryDirectory() as scratch:
        test = ("evaluate", "livemap", COHORT, "--using", "starter")
        yield from timed(home, "Test the starter map", *test, "--report", Path(scratch, "a.html"))
        export = ("model", "export", "livemap", COHORT, Path(scratch, "livemap.zip"))
        yield from timed(home, "livemap: export, once evaluated", *export)

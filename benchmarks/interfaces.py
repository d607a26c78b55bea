"""Each verb of each analysis, from the command line and from Python, on small and large cohorts."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from core import api
from core.analyses.registry import ANALYSES, analysis_named
from core.models import fit_task
from core.records import Cohort
from core.store.workspace import Workspace

from .commands import run_command
from .harness import Measurement, data_folder, seconds

_SIZES = (5000, 50_000)
_EICU = "eICU demo, 2,520 stays"


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "workspace")
        took = seconds(lambda: run_command(home, "--help"), 5)
        yield Measurement("--help", "command", "", took, "s", 0.5)
        yield from _on_real_data(home)
        yield from _tenfold(home)


def _on_real_data(home: Path) -> Iterator[Measurement]:
    path = data_folder() / "eicu-demo"
    run_command(home, "import", path, "--name", "eicu")
    stored = Workspace(home).cohorts.load("eicu")
    assert isinstance(stored, Cohort)

    def unscored() -> Cohort:
        return Cohort(stored.stays, stored.events)

    yield Measurement("load", "Python", _EICU, seconds(lambda: api.load(path)), "s")
    yield Measurement("score", "Python", _EICU, seconds(lambda: api.score(unscored())), "s")
    for name in ANALYSES:
        commands = {
            "fit": ("fit", name, "eicu"),
            "predict at hour 24": ("predict", name, path, "--using", "eicu", "--hour", 24),
            "evaluate": ("evaluate", name, "eicu"),
        }
        for verb, arguments in commands.items():
            yield Measurement(
                f"{name}: {verb}", "command", _EICU, run_command(home, *arguments)[0], "s"
            )
        model = fit_task(Workspace(home), analysis_named(name), "eicu").run()
        took = seconds(partial(api.predict, model, unscored()))
        yield Measurement(f"{name}: predict every hour", "Python", _EICU, took, "s")


def _tenfold(home: Path) -> Iterator[Measurement]:
    commands = {"simulate and store": ("simulate", "--size", "{size}", "--name", "{size}")}
    commands |= {f"{name}: fit": ("fit", name, "{size}") for name in ANALYSES}
    for feature, arguments in commands.items():
        (small, _), (large, peak) = (
            run_command(home, *(word.format(size=size) for word in arguments)) for size in _SIZES
        )
        sizes = f"{_SIZES[1]:,} against {_SIZES[0]:,} simulated stays"
        beside = f"{large:.1f} s against {small:.1f} s; peak {peak / 1000:.1f} GB"
        yield Measurement(feature, "command", sizes, large / small, "×", 10, None, beside)

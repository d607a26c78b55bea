"""Each verb of each analysis, from the command line and from Python, on a small real cohort."""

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

_EICU = "eICU demo, 2,520 stays"


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch, "workspace")
        took = seconds(lambda: run_command(home, "--help"), 5)
        yield Measurement("--help", "command", "", took, "s", 0.5)
        yield from _on_real_data(home)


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

"""Fitting, evaluating and predicting on 200,000 simulated stays, and what sampling them costs."""

import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from pathlib import Path

import numpy as np

from core.analyses.evidence import HeldOutFigure
from core.analyses.interface import AnyAnalysis
from core.analyses.registry import ANALYSES, analysis_named
from core.features.batches import Limit
from core.records import Cohort
from core.simulation import simulate
from core.stats.estimate import estimate_text
from core.validation.measures import tested

from .commands import run_command, run_python
from .harness import Measurement
from .size_pages import SHARED, Run, of_pages

_STAYS = 200_000
_FIT_SECONDS = 60
_WHOLE_STAYS, _NEW_STAYS = 24_000, 4000
_PREDICT = """from sepsis_atlas.core import load_model, predict_in_parts
for _ in predict_in_parts(load_model({path!r}), {cohort!r}, hour=24): pass"""


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(Path(scratch, "workspace"), "large", f"{_STAYS:,} simulated stays")
        made = run_command(run.home, "simulate", "--size", _STAYS, "--name", run.cohort)
        yield run.cost("Simulate, score and store", "command", *made)
        for name in ANALYSES:
            took, peak = run_command(run.home, "fit", name, run.cohort)
            yield run.seconds(f"{name}: fit", "command", took, _FIT_SECONDS)
            yield run.memory(f"{name}: fit", "command", peak)
        yield from of_pages(run)
        yield from _of_models(run, Path(scratch))


def accuracy() -> Iterator[Measurement]:
    """A model of a sample beside one of every stay, both tested on the same new patients."""
    cohort, new = simulate(_WHOLE_STAYS, 1).cohort, simulate(_NEW_STAYS, 2).cohort
    for name, title in ANALYSES.items():
        sampling = analysis_named(name)
        taking_all = copy(sampling)
        taking_all.limit = lambda _settings: Limit(_WHOLE_STAYS, np.inf, np.inf)
        some, whole = (_leading(one, cohort, new) for one in (sampling, taking_all))
        yield Measurement(
            f"{title}, fitted on its sample. {some.name}",
            "Python",
            f"{_WHOLE_STAYS:,} simulated stays, tested on {_NEW_STAYS:,} others",
            some.model.value,
            "",
            whole.model.high,
            whole.model.low,
            f"fitted on all: {estimate_text(whole.model, 3)}, which sets the target; "
            f"{some.baseline_name}: {some.baseline.value:.3f}",
        )


def _leading(analysis: AnyAnalysis, cohort: Cohort, new: Cohort) -> HeldOutFigure:
    return tested(analysis.claims(analysis.fit(cohort), new)[0], None).figures[0]


def _of_models(run: Run, folder: Path) -> Iterator[Measurement]:
    cohort, file = run.cohort, folder / "livemap.zip"
    test = ("evaluate", "livemap", cohort, "--using", "starter", "--report", folder / "test.html")
    steps = {f"{name}: evaluate": ("evaluate", name, cohort) for name in ANALYSES}
    steps = {"livemap: export": ("model", "export", "livemap", cohort, file)} | steps
    steps["Test the starter map, with a report"] = test
    with ThreadPoolExecutor(2) as pool:
        running = {name: pool.submit(run_command, run.home, *one) for name, one in steps.items()}
        running["livemap: export"].result()
        code = _PREDICT.format(path=str(file), cohort=cohort)
        predicting = pool.submit(run_python, run.home, "-c", code)
        for feature, one in running.items():
            yield run.cost(feature, "command", *one.result(), SHARED)
        yield run.cost("livemap: predict hour 24", "Python", *predicting.result(), SHARED)

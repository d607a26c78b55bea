"""The definitions of sepsis, a study's own variables, and the unit's report."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from core import api
from core.analyses import livemap
from core.cohorts.stay_table import overlap, stay_table
from core.importing import import_path
from core.scores.bundle import MEASURES
from core.store.workspace import Workspace
from tests.own_trial import write_trial

from .harness import Measurement, data_folder

_DEMOS = {"mimic-iv-demo": "MIMIC-IV demo, 140 stays", "eicu-demo": "eICU demo, 2,520 stays"}
_SEEDS = range(101, 111)
"""The tests use none of these."""


def accuracy() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder, "workspace"))
        for name, title in _DEMOS.items():
            import_path(workspace, data_folder() / name, name)
            for row in overlap(stay_table(workspace, name).run()).itertuples():
                rest = f"{row.no:,} do not; {row.unjudged:,} cannot be judged"
                feature = f"Stays that meet: {row.definition}"
                yield Measurement(feature, "Python", title, row.yes, "stays", beside=rest)
        report = api.quality_report(workspace.cohorts.load("mimic-iv-demo"))
        for figure in map(report.figures.get, MEASURES):
            unseen = figure.facts["partly_unseen"]
            beside = f"{figure.whole.counts}; {unseen} of those missed may predate the record"
            share, title = figure.whole.scaled[0], _DEMOS["mimic-iv-demo"]
            yield Measurement(figure.title, "Python", title, share, "%", beside=beside)
        yield from _planted(Path(folder))


def _planted(folder: Path) -> Iterator[Measurement]:
    """A drug lowers IL-6 from randomisation on. Ferritin is noise."""
    chosen, lower = [], []
    for seed in _SEEDS:
        trial = api.anchor(api.load(**write_trial(folder / str(seed), seed)), "randomised")
        found = livemap.search_features(livemap.patient_days(trial), livemap.SearchSettings())
        chosen.append([name in found.chosen for name in ("il_6", "ferritin")])
        null = api.load(**write_trial(folder / f"{seed}-null", seed, effect=0))
        compared = (
            livemap.compare(one, livemap.Design.of_arms(one), livemap.Settings())
            for one in (trial, api.anchor(null, "randomised"))
        )
        planted, nothing = (one.courses[0].lower for one in compared)
        lower.append([planted == 1, nothing is not None])
    trials = f"{len(_SEEDS)} simulated trials of 160, from randomisation"
    for feature, results, other in (
        ("The search picks a study's variable that follows SOFA", chosen, "A variable of noise"),
        ("Compare finds a planted effect on it", lower, "With no effect planted"),
    ):
        hits, false = map(sum, zip(*results, strict=True))
        yield Measurement(feature, "Python", trials, hits, "trials", beside=f"{other}: {false}")

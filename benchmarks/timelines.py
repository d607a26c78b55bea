"""The elbow beside the kmodes package, and Challenge 2019 fitted end to end."""

import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from kmodes.kmodes import KModes as Peer
from sklearn.metrics import adjusted_rand_score

from components.timelines.stay_figure import stay_figure
from core.analyses import timelines
from core.analyses.timelines import timeline
from core.analyses.timelines.clustering import cluster, levels_of, partitions
from core.analyses.timelines.elbow import MOST_CLUSTERS
from core.analyses.timelines.fuzzy import FuzzySets
from core.analyses.timelines.modes import distances, distinct, packed, some_rows
from core.analyses.timelines.parameters import monitoring_values
from core.importing import import_path
from core.models import fit_task
from core.records import Cohort
from core.scores.hourly import as_known
from core.sources.reading import read
from core.store.workspace import Workspace

from .commands import run_command
from .harness import Measurement, data_folder, seconds

PAPER_SIZE = (57_966, 46)
TABLE_3 = [(-1.8, 3.6), (1.8, 9.1), (7.3, 14.6), (12.8, 20.2), (18.3, 23.8)]
CHALLENGE = "Challenge 2019, 20,336 stays"


def measure() -> Iterator[Measurement]:
    with tempfile.TemporaryDirectory() as folder:
        workspace = Workspace(Path(folder, "workspace"))
        import_path(workspace, data_folder() / "challenge-2019", "challenge")
        took, peak = run_command(workspace.path, "fit", "timelines", "challenge")
        yield Measurement("Fit timelines, elbow included", "command", CHALLENGE, took, "s", 30)
        yield Measurement("Fit timelines, peak memory", "command", CHALLENGE, peak, "MB", 2000)
        model, cohort = (
            fit_task(workspace, timelines.ANALYSIS, "challenge").run(),
            workspace.cohorts.load("challenge"),
        )
    tenth = cohort.select(cohort.stays.stay_id[::10])
    took = seconds(partial(timelines.fit, tenth))
    yield Measurement(
        "Fit timelines, elbow included", "Python", "A tenth of Challenge 2019", took, "s"
    )
    longest = [cohort.stays.stay_id[cohort.stays.watched_until.argmax()]]
    took = seconds(lambda: stay_figure(timeline(model, cohort.select(longest)), 0, False), 5)
    yield Measurement(
        "Build a stay's timeline", "Python", "Challenge 2019's longest stay", took, "s", 0.3
    )
    yield from _beside_kmodes(
        "2,000 Challenge 2019 patterns",
        challenge_patterns(model, tenth, 2000),
        range(1, MOST_CLUSTERS + 1),
    )
    # kmodes needs minutes for all 25 here. Its time grows with k, so 7 stands in on its side.
    yield from _beside_kmodes("57,966 × 46, the paper's size", paper_sized_patterns(), [7])


def accuracy() -> Iterator[Measurement]:
    gap = float(np.abs(FuzzySets(0, 22).limits - TABLE_3).max())
    yield Measurement(
        "Fuzzy limits, largest gap from the paper's Table 3",
        "Python",
        "Days 0 to 22",
        gap,
        "days",
        0.1,
    )
    for k in (3, 7):
        yield _planted(k)
    for name, title in (("mimic-iv-demo", "MIMIC-IV demo"), ("eicu-demo", "eICU demo")):
        for figure in timelines.evaluate(read(data_folder() / name)).figures:
            if figure.group == "all":
                beside = f"{figure.baseline_name}: {figure.baseline.value:.2f}"
                yield Measurement(
                    f"{figure.name}, held out",
                    "Python",
                    title,
                    figure.model.value,
                    "",
                    beside=beside,
                )


def challenge_patterns(model: timelines.Model, cohort: Cohort, count: int) -> np.ndarray:
    hourly = as_known(cohort)
    patterns, _ = distinct(
        levels_of(model.monitoring.all_sets, monitoring_values(hourly), len(hourly))
    )
    return patterns[some_rows(len(patterns), count, np.random.default_rng(0))]


def paper_sized_patterns() -> np.ndarray:
    """Correlated parameters, absent in blocks as when a device is off, with no clean clusters."""
    generator, (rows, columns) = np.random.default_rng(0), PAPER_SIZE
    values = generator.normal(size=(rows, 6)) @ generator.normal(size=(6, columns))
    values += generator.normal(size=PAPER_SIZE)
    attached = generator.random((rows, 10)) < np.linspace(0.15, 1, 10)
    return distinct(_levels(values) * attached[:, np.arange(columns) % 10])[0]


def _levels(values: np.ndarray) -> np.ndarray:
    return np.column_stack([FuzzySets.over(column).levels(column) for column in values.T])


def _beside_kmodes(
    title: str, patterns: np.ndarray, compared: Sequence[int]
) -> Iterator[Measurement]:
    path, peers = [], [Peer(k, init="Cao", n_init=1) for k in compared]
    ours = seconds(lambda: path.extend(partitions(patterns, patterns, MOST_CLUSTERS, 0)))
    theirs = seconds(lambda: [peer.fit(patterns) for peer in peers]) * MOST_CLUSTERS / len(peers)
    basis = "" if len(peers) == MOST_CLUSTERS else f", as 25 times its fit at k = {compared[0]}"
    beside = f"kmodes {theirs:.1f} s{basis}; ours {ours:.2f} s"
    yield Measurement(
        "Elbow over 25 values of k, times faster than kmodes",
        "Python",
        title,
        theirs / ours,
        "×",
        at_least=50,
        beside=beside,
    )
    costs = [distances(packed(patterns), path[k - 1].modes).min(axis=0).sum() for k in compared]
    ratio = float(np.mean([cost / peer.cost_ for cost, peer in zip(costs, peers, strict=True)]))
    beside = f"kmodes 1, {'over all 25' if len(peers) > 1 else f'at k = {compared[0]}'}"
    yield Measurement(
        "Cost of the clusters, over that of kmodes", "Python", title, ratio, "×", 1, beside=beside
    )


def _planted(k: int) -> Measurement:
    generator = np.random.default_rng(k)
    truth = generator.integers(k, size=5000)
    values = generator.normal(0, 4, (k, 20))[truth] + generator.normal(size=(5000, 20))
    sets = {str(number): FuzzySets.over(column) for number, column in enumerate(values.T)}
    levels = _levels(values)
    found = cluster(timelines.Kind.MONITORING, sets, distinct(levels)[0], levels, None, 0)
    agreement = adjusted_rand_score(truth, found.assign(levels))
    title = f"{k} planted in 20 parameters; the elbow chose {found.k}"
    return Measurement(
        "Planted clusters recovered, adjusted Rand index",
        "Python",
        title,
        agreement,
        "",
        at_least=0.9,
        beside="chance 0",
    )

"""The paper's protocol: split by patient, sweep the subset size, repeat, keep what recurs."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....errors import MissingDataError
from ....features.own import OwnFeatures
from ....parallel import in_order
from ....progress import Progress, part_of, quiet
from ....stats.estimate import Estimate, mean_estimate
from .candidates import Candidates
from .genetic import Run
from .problem import SearchProblem
from .settings import SearchSettings

TOLERANCE = 0.03
"""The chosen size is the smallest whose error is this close to the least."""


@dataclass(frozen=True, eq=False)
class SearchResult:
    """The features that a search chose, and how it came to them."""

    settings: SearchSettings
    chosen: tuple[str, ...]
    picks: pd.DataFrame
    """feature, kind, frequency (the share of repeats), further_run, chosen."""
    sweep: pd.DataFrame
    """group, size, fitness, forest (both cross-validated), test (forest), chosen."""
    convergence: pd.DataFrame
    """group, generation, best with its low and high over the repeats, mean."""
    errors: dict[str, dict[str, Estimate]]
    """Mean absolute errors in SOFA points: of `test` and `left_out` patients, then by `forest` and
    `linear` on the chosen features, by `forest_all` on every one, and by the `median` SOFA."""
    days: int
    patients: dict[str, int]
    own: OwnFeatures = ()


def search_features(
    candidates: Candidates, settings: SearchSettings | None = None, progress: Progress = quiet
) -> SearchResult:
    """Search for the features that best predict SOFA.

    Parameters
    ----------
    candidates
        From `patient_days`.
    settings
        The paper's, if left out. `expected_seconds` says how long they will take.
    progress
        Called with the share done and the present step.

    Returns
    -------
    The `chosen` names, with their errors on patients that the search never saw.

    Examples
    --------
    >>> found = search_features(patient_days(cohort), SearchSettings(repeats=10))
    >>> model = ANALYSIS.fit(cohort, Settings(features=found.chosen))
    """
    problem = SearchProblem(candidates, settings or SearchSettings())
    settings, candidates = problem.settings, problem.candidates
    width = len(candidates.names)
    frequency, further = np.zeros(width), np.zeros(width, bool)
    sweeps, histories = [], []
    for at, (group, columns) in enumerate(problem.groups.items()):
        share = part_of(progress, at / len(problem.groups), (at + 1) / len(problem.groups))
        middle = len(problem.sizes(columns)) / (len(problem.sizes(columns)) + settings.repeats / 2)
        sweeps.append(sweep := _sweep(problem, group, part_of(share, 0, middle)))
        if not sweep.chosen.any():
            continue
        size = int(sweep["size"][sweep.chosen].iloc[0])
        *runs, last = repeat(problem, group, size, part_of(share, middle, 0.98))
        picked = np.concatenate([run.best for run in runs])
        frequency[columns] = np.bincount(picked, minlength=len(columns)) / len(runs)
        share(0.98, "The forest judges the finalists")
        winner = problem.fitness("forest", columns)(last.finalists).argmin()
        further[columns[last.finalists[winner]]] = True
        histories.append(_convergence(runs).assign(group=group))
    if not histories:
        raise MissingDataError("No set of these features predicts SOFA better than its median.")
    chosen = (frequency > settings.threshold) | further
    picks = pd.DataFrame(
        {
            "feature": candidates.names,
            "kind": candidates.kinds,
            "frequency": frequency,
            "further_run": further,
            "chosen": chosen,
        }
    ).sort_values(["frequency", "chosen"], ascending=False, kind="stable", ignore_index=True)
    sets = {"training": problem.training, **problem.held}
    return SearchResult(
        settings=settings,
        chosen=tuple(picks.feature[picks.chosen]),
        picks=picks,
        sweep=pd.concat(sweeps, ignore_index=True),
        convergence=pd.concat(histories, ignore_index=True),
        errors=_held_out_errors(problem, np.flatnonzero(chosen)),
        days=len(candidates.sofa),
        patients={name: len(np.unique(candidates.patients[rows])) for name, rows in sets.items()},
        own=candidates.own,
    )


def _sweep(problem: SearchProblem, group: str, progress: Progress) -> pd.DataFrame:
    columns, rows = problem.groups[group], []
    sizes, forest = problem.sizes(columns), problem.fitness("forest", columns)
    for at, size in enumerate(sizes):
        share = part_of(progress, at / len(sizes), (at + 1) / len(sizes))
        run = problem.run(columns, size, 0, share, f"Trying {_step(size, group)}")
        test = problem.absolute_errors("forest", columns[run.best])[problem.held["test"]].mean()
        rows.append((group, size, run.best_errors[-1], forest(run.best[None])[0], test))
    sweep = pd.DataFrame(rows, columns=["group", "size", "fitness", "forest", "test"])
    errors = sweep[["fitness", "forest"]].to_numpy()
    enough = (errors <= errors.min(axis=0) * (1 + TOLERANCE)).argmax(axis=0).max()
    guessing = problem.absolute_errors("forest", columns[:0])[problem.training].mean()
    informative = errors.min() < guessing * (1 - TOLERANCE)
    return sweep.assign(chosen=informative & (sweep.index == enough))


def repeat(problem: SearchProblem, group: str, size: int, progress: Progress = quiet) -> list[Run]:
    """The repeats, and then the further run."""
    count, runs = problem.settings.repeats + 1, list[Run]()

    def report(share: float, step: str) -> None:
        progress((len(runs) + share) / count, f"Run {len(runs) + 1} of {count}, {step}")

    def run(number: int) -> Run:
        return problem.run(problem.groups[group], size, number, report, _step(size, group))

    # Only the linear fitness spends its time outside Python, where threads help.
    each = in_order if problem.settings.estimator == "linear" else map
    for finished in each(run, range(1, count + 1)):
        runs.append(finished)
    return runs


def _step(size: int, group: str) -> str:
    return f"{size} features" if group == "all" else f"{size} {group} features"


def _convergence(runs: list[Run]) -> pd.DataFrame:
    low, best, high = np.percentile([run.best_errors for run in runs], [5, 50, 95], axis=0)
    mean = np.median([run.mean_errors for run in runs], axis=0)
    lines = {"best": best, "low": low, "high": high, "mean": mean}
    return pd.DataFrame(lines).reset_index(names="generation")


def _held_out_errors(problem: SearchProblem, chosen: np.ndarray) -> dict[str, dict[str, Estimate]]:
    predictors = {
        "forest": problem.absolute_errors("forest", chosen),
        "linear": problem.absolute_errors("linear", chosen),
        "forest_all": problem.absolute_errors("forest", np.arange(len(problem.candidates.names))),
        "median": problem.absolute_errors("forest", chosen[:0]),
    }

    patients = problem.candidates.patients
    return {
        held: {name: mean_estimate(by[rows], patients[rows]) for name, by in predictors.items()}
        for held, rows in problem.held.items()
    }

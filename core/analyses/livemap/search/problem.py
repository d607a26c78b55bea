"""One search's patients, split three ways, and the runs that can be made on them."""

from __future__ import annotations

import numpy as np

from ....errors import MissingDataError
from ....progress import Progress, quiet
from ....stats.splits import each_fold, patient_folds
from ..features import KINDS
from .candidates import Candidates
from .fitness import Fitness, ForestFitness, LinearFitness, residuals
from .genetic import Run, evolve
from .settings import SearchSettings

LEFT_OUT = 10
FEWEST_PATIENTS = 30


class SearchProblem:
    """The split, and the candidates as each estimator takes them."""

    def __init__(self, candidates: Candidates, settings: SearchSettings) -> None:
        candidates = candidates.allowed_by(settings)
        count = len(np.unique(candidates.patients))
        if count < FEWEST_PATIENTS or not candidates.names:
            raise MissingDataError(
                f"A search needs {FEWEST_PATIENTS} patients with a SOFA score and features that "
                f"vary. This cohort has {count} such patients and {len(candidates.names)} features."
            )
        self.candidates, self.settings = candidates, settings
        order = patient_folds(candidates.patients, count, settings.seed)
        test = (order >= LEFT_OUT) & (order % 5 == 0)
        self.training = np.flatnonzero((order >= LEFT_OUT) & ~test)
        self.held = {"test": np.flatnonzero(test), "left_out": np.flatnonzero(order < LEFT_OUT)}
        self.values = {
            estimator: candidates.prepared(self.training, estimator == "linear", settings.seed)
            for estimator in ("linear", "forest")
        }
        kinds = np.array(candidates.kinds)
        self.groups = {"all": np.arange(len(kinds))}
        if settings.grouped:
            self.groups = {kind: np.flatnonzero(kinds == kind) for kind in KINDS if kind in kinds}

    def fitness(self, estimator: str, columns: np.ndarray, repeat: int = 0) -> Fitness:
        """Each repeat draws its own folds, so that a feature must earn its place on all of them."""
        rows, candidates = self.training, self.candidates
        folds = list(each_fold(candidates.patients[rows], self.settings.seed + repeat))
        kind = LinearFitness if estimator == "linear" else ForestFitness
        values = self.values[estimator][np.ix_(rows, columns)]
        return kind(values, candidates.sofa[rows], folds)

    def run(
        self, columns: np.ndarray, size: int, repeat: int, progress: Progress, step: str
    ) -> Run:
        settings = self.settings
        progress(0, step)
        # A linear run is over before a report of its generations could be read.
        within = progress if settings.estimator == "forest" else quiet
        return evolve(
            self.fitness(settings.estimator, columns, repeat),
            len(columns),
            size,
            settings.population,
            settings.generations,
            np.random.default_rng([settings.seed, size, repeat]),
            lambda share: within(share, step),
        )

    def sizes(self, columns: np.ndarray) -> list[int]:
        return sorted({min(size, len(columns)) for size in self.settings.sizes})

    def absolute_errors(self, estimator: str, columns: np.ndarray) -> np.ndarray:
        """Each row's absolute error, by an estimator fitted on the training rows."""
        values, sofa = self.values[estimator][:, columns], self.candidates.sofa
        if not len(columns):
            return np.abs(sofa - np.median(sofa[self.training]))
        return np.abs(residuals(estimator, values, sofa, self.training, np.arange(len(sofa))))

"""The tests of a stored cohort, as tasks. `using` is a name that `model_named` takes."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..analyses.evidence import Evaluation
from ..analyses.interface import AnyAnalysis, FittedModel
from ..analyses.registry import analysis_named, analysis_of
from ..analyses.settings import BaseSettings
from ..features.case_mix import roster_of
from ..models import Batch, Source, Task, adopted_settings, evaluation_task, fit_task, lacking, task
from ..models.sharing import export_task, model_named
from ..models.tasks import CohortGoneError, key_of
from ..progress import Progress, part_of
from ..starter import STARTER, STARTERS
from ..store.workspace import Workspace
from .external import Details, validate
from .folds import Recalibration, cross_validated, recalibrate
from .overlap import Origin, people


@dataclass(frozen=True)
class Standing:
    """With neither, the model could be evaluated and has not been."""

    evaluation: Evaluation[object] | None
    obstacle: str | None


@dataclass(frozen=True)
class _Choice:
    """A model by name, with all that its test rests on, so that a task's key follows them."""

    analysis: str
    using: str
    version: str
    cohorts: tuple[Source, ...]

    @classmethod
    def of(cls, workspace: Workspace, analysis: AnyAnalysis, using: str) -> "_Choice":
        names = workspace.cohorts.names()
        if using in names:
            version = fit_task(workspace, analysis, using).key
        else:
            version = key_of(model_named(workspace, analysis, using).training)
        return cls(analysis.name, using, version, tuple(Source.of(workspace, n) for n in names))

    def found(self, workspace: Workspace, progress: Progress) -> tuple[FittedModel, Origin]:
        analysis = analysis_named(self.analysis)
        model = model_named(workspace, analysis, self.using, progress)
        origin = origin_in(workspace, model, self.using)
        if self != self.of(workspace, analysis, self.using):
            raise CohortGoneError("The cohorts or the model changed meanwhile. Try again.")
        return model, origin


def validation_task(
    workspace: Workspace, analysis: AnyAnalysis, cohort: str, using: str
) -> Task[Evaluation[Details]]:
    return task(workspace, cohort, _validate, _Choice.of(workspace, analysis, using))


def recalibration_task(
    workspace: Workspace, analysis: AnyAnalysis, cohort: str, using: str
) -> Task[Recalibration]:
    return task(workspace, cohort, _recalibrate, _Choice.of(workspace, analysis, using), cohort)


def cross_validation_task(
    workspace: Workspace, analysis: AnyAnalysis, cohort: str, settings: BaseSettings | None = None
) -> Task[Evaluation[Details]]:
    settings = settings or adopted_settings(workspace, analysis, cohort)
    own = evaluation_task(workspace, analysis, cohort, settings)
    return task(workspace, cohort, _cross_validate, own, analysis.name, settings)


def origin_in(workspace: Workspace, model: FittedModel, using: str) -> Origin:
    """A model may have seen any stored cohort, of which the tested one may be a part."""
    cohorts = dict(task(workspace, name, _people).run() for name in workspace.cohorts.names())
    if model.training.card:
        return Origin(None, cohorts)
    export = export_task(workspace, analysis_of(model), using, evaluated=False)
    return Origin(export.card.run(), cohorts)


def standing_of_all(
    workspace: Workspace, cohort: str, using: str | None = None
) -> dict[str, Standing]:
    """Of those models or, by default, of the cohort's own."""
    tests = _tests(workspace, cohort, using)
    standing = {name: Standing(test.result(), test.refusal()) for name, test in tests.items()}
    if using:
        return standing
    return {
        name: standing.get(name) or Standing(None, f"The cohort lacks {'; '.join(lacks)}.")
        for name, lacks in lacking(workspace, cohort).items()
    }


def every_evaluation(
    workspace: Workspace, cohort: str, using: str | None = None, only: str | None = None
) -> Batch:
    """Of the same models, or of that one analysis."""
    tests = _tests(workspace, cohort, using)
    return Batch([test for name, test in tests.items() if only in (None, name)])


def _tests(workspace: Workspace, cohort: str, using: str | None) -> dict[str, Task[Any]]:
    return {
        name: validation_task(workspace, analysis_named(name), cohort, using)
        if using
        else evaluation_task(workspace, analysis_named(name), cohort)
        for name in _analyses_of(workspace, using or cohort)
    }


def _analyses_of(workspace: Workspace, using: str) -> list[str]:
    """Those that have a model under that name."""
    if using not in workspace.cohorts.taken():
        if using == STARTER:
            return list(STARTERS)
        if kept := workspace.models.all().get(using):
            return [kept.analysis]
    return [name for name, lacks in lacking(workspace, using).items() if not lacks]


def _people(source: Source, _progress: Progress) -> tuple[str, pd.DataFrame]:
    found = people(data := source.open())
    return roster_of(data), found.filter(regex="^(stay_id|patient_id|age|sex)$|^sofa_")


def _validate(source: Source, progress: Progress, choice: _Choice) -> Evaluation[Details]:
    model, origin = choice.found(source.workspace, part_of(progress, 0, 0.3))
    return validate(model, source.open(), part_of(progress, 0.3, 1), origin)


def _recalibrate(source: Source, progress: Progress, choice: _Choice, title: str) -> Recalibration:
    model, origin = choice.found(source.workspace, part_of(progress, 0, 0.1))
    return recalibrate(model, source.open(), title, part_of(progress, 0.1, 1), origin)


def _cross_validate(
    source: Source,
    progress: Progress,
    own: Task[Evaluation[object]],
    analysis: str,
    settings: BaseSettings,
) -> Evaluation[Details]:
    found, rest = own.run(part_of(progress, 0, 0.5)), part_of(progress, 0.5, 1)
    return cross_validated(found, analysis_named(analysis), source.open(), settings, rest)

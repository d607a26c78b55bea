"""Models on their way out of a workspace or into it, and the names that a model goes by."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Generic

from ..analyses.interface import (
    Analysis,
    Card,
    DetailsT,
    Evaluation,
    FittedModel,
    ModelT,
    SettingsT,
)
from ..analyses.registry import ANALYSES, analysis_of
from ..errors import AtlasError, MissingDataError
from ..model_files import card_for, pack, unpack
from ..progress import Progress, part_of, quiet
from ..store.workspace import Workspace
from .fitting import evaluation_task, fit_task
from .tasks import Source, Task, key_of, task

STARTER = "starter"


@dataclass(frozen=True)
class Export(Generic[ModelT]):
    """A cohort's model, made shareable. Its slow parts are tasks, so it can be a job."""

    fit: Task[ModelT]
    card: Task[Card]

    @property
    def keys(self) -> Sequence[str]:
        return key_of("export", self.fit, self.card), self.fit.key, self.card.key

    def is_settled(self) -> bool:
        return self.fit.is_settled() and (bool(self.fit.refusal()) or self.card.is_settled())

    def run(self, progress: Progress = quiet) -> ModelT:
        model = self.fit.run(part_of(progress, 0, 0.2))
        return analysis_of(model).shareable(model, self.card.run(part_of(progress, 0.2, 1)))


def export_task(
    workspace: Workspace,
    analysis: Analysis[SettingsT, ModelT, DetailsT],
    cohort: str,
    settings: SettingsT | None = None,
    evaluated: bool = True,
) -> Export[ModelT]:
    """As `fit_task`. Unless `evaluated`, it is quicker, and its card has no held-out figures."""
    evaluation = evaluation_task(workspace, analysis, cohort, settings) if evaluated else None
    card = task(workspace, cohort, _card, cohort, evaluation)
    return Export(fit_task(workspace, analysis, cohort, settings), card)


def keep(workspace: Workspace, model: FittedModel) -> str:
    """Put a shareable model among the workspace's model files. Gives its id."""
    content, card = pack(model), model.training.card
    assert card  # or it could not have been packed
    return workspace.models.add(analysis_of(model).name, card.origin, content)


def kept_model(workspace: Workspace, id: str) -> FittedModel:
    return _unpacked(workspace.models.content(id))


def model_named(
    workspace: Workspace,
    analysis: Analysis[SettingsT, ModelT, DetailsT],
    name: str,
    progress: Progress = quiet,
) -> ModelT:
    """That of a cohort, fitted first if need be; the starter; or a kept file, by its id.

    A path is not among them, so that a name from a page can be passed here.
    """
    if name in workspace.cohorts.taken():
        return fit_task(workspace, analysis, name).run(progress)
    if name in workspace.models.all():
        return as_model_of(analysis, kept_model(workspace, name))
    raise AtlasError(f"No cohort or model is named {name!r}.")


def as_model_of(analysis: Analysis[SettingsT, ModelT, DetailsT], model: FittedModel) -> ModelT:
    if not isinstance(model, analysis.Model):
        found = analysis_of(model).name
        raise AtlasError(f"That model is for {found} ({ANALYSES[found]}), not {analysis.name}.")
    return model


@lru_cache(maxsize=16)
def _unpacked(content: bytes) -> FittedModel:
    return unpack(content, "The kept model")


def _card(
    source: Source, progress: Progress, title: str, evaluation: Task[Evaluation[object]] | None
) -> Card:
    if evaluation is None:
        return card_for(title, source.load())
    try:
        return card_for(title, source.load(), evaluation.run(progress))
    except MissingDataError as error:
        return card_for(title, source.load(), f"It could not be evaluated. {error}")

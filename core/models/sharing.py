"""Models on their way out of a workspace or into it, and the names that a model goes by."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any, Generic

from ..analyses.evidence import Card, DetailsT, Evaluation
from ..analyses.interface import Analysis, FittedModel, ModelT, SettingsT
from ..analyses.registry import ANALYSES, analysis_of
from ..errors import AtlasError
from ..features.case_mix import Trait, case_mix
from ..model_files import card_for, pack, unpack
from ..progress import Progress, part_of, quiet
from ..starter import STARTER, starter_model
from ..store.workspace import Workspace
from .fitting import evaluation_task, fit_task
from .tasks import Source, Task, key_of, task


class UnknownModelError(AtlasError):
    """Nothing in the workspace has that name."""


@dataclass(frozen=True)
class Export(Generic[ModelT]):
    """A cohort's model, made shareable. Its slow parts are tasks, so it can be a job."""

    fit: Task[ModelT]
    card: Task[Card]

    @property
    def keys(self) -> Sequence[str]:
        return key_of("export", self.fit, self.card), self.fit.key, self.card.key

    def is_settled(self) -> bool:
        model = self.fit.result()
        needs_card = model is not None and model.training.card is None
        return self.card.is_settled() if needs_card else self.fit.is_settled()

    def run(self, progress: Progress = quiet) -> ModelT:
        model = self.fit.run(part_of(progress, 0, 0.2))
        # The starter, for a cohort too small to fit its own, has a card already.
        card = model.training.card or self.card.run(part_of(progress, 0.2, 1))
        return analysis_of(model).shareable(model, card)


def export_task(
    workspace: Workspace,
    analysis: Analysis[SettingsT, ModelT, DetailsT],
    cohort: str | Source,
    settings: SettingsT | None = None,
    evaluated: bool = True,
) -> Export[ModelT]:
    """As `fit_task`. Unless `evaluated`, it is quicker, and its card has no held-out figures."""
    source = Source.of(workspace, cohort)
    evaluation = evaluation_task(workspace, analysis, source, settings) if evaluated else None
    card = task(workspace, source, _card, source.name, evaluation)
    return Export(fit_task(workspace, analysis, source, settings), card)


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
    if name == STARTER:
        return as_model_of(analysis, starter_model(analysis.name))
    if name in workspace.models.all():
        return as_model_of(analysis, kept_model(workspace, name))
    raise UnknownModelError(f"No cohort or model is named {name!r}.")


def as_model_of(analysis: Analysis[SettingsT, ModelT, DetailsT], model: FittedModel) -> ModelT:
    if not isinstance(model, analysis.Model):
        found = analysis_of(model).name
        raise AtlasError(f"That model is for {found} ({ANALYSES[found]}), not {analysis.name}.")
    return model


@lru_cache(maxsize=16)
def _unpacked(content: bytes) -> FittedModel:
    return unpack(content, "The kept model")


def _card(
    source: Source, progress: Progress, title: str, evaluation: Task[Evaluation[Any]] | None
) -> Card:
    evaluate = partial(evaluation.run, progress) if evaluation else None
    mix = task(source.workspace, source, _case_mix).run()
    return card_for(title, source.open(), evaluate, mix)


def _case_mix(source: Source, _progress: Progress) -> tuple[Trait, ...]:
    """A task of its own, since it reads every stay, and all the cohort's cards have it."""
    return case_mix(source.open())

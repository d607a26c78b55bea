"""A stored cohort's models and evaluations, as tasks, and the settings adopted for it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic

from ..access.roles import Identity
from ..analyses.evidence import DetailsT, Evaluation
from ..analyses.interface import Analysis, AnyAnalysis, ModelT, SettingsT
from ..analyses.registry import analysis_named, analysis_of, what_each_lacks
from ..analyses.settings import BaseSettings
from ..features.case_mix import roster
from ..progress import Progress, quiet
from ..starter import STARTERS, fit_or_starter, stands_in
from ..stats.verdict import Verdict
from ..store.results import code_version
from ..store.workspace import Workspace
from ..summaries import summary_of
from .tasks import Source, Task, key_of, task


class _Fit(Task[ModelT]):
    def _finished(self, found: ModelT) -> ModelT:
        return with_saved_work(self.source.workspace, found)


def fit_task(
    workspace: Workspace,
    analysis: Analysis[SettingsT, ModelT, DetailsT],
    cohort: str | Source,
    settings: SettingsT | None = None,
    saved_work: bool = True,
    own: bool = False,
) -> Task[ModelT]:
    """Name a model of a stored cohort. Nothing is fitted yet.

    Parameters
    ----------
    settings
        By default, those adopted for the cohort.
    saved_work
        Give the model as `with_saved_work` does.
    own
        Never give the starter, which otherwise stands in for a cohort that is too small.

    Examples
    --------
    >>> fit = fit_task(workspace, livemap.ANALYSIS, "mimic")
    >>> fit.result() or fit.refusal()  # what is known already
    >>> model = fit.run()
    """
    source = Source.of(workspace, cohort)
    settings = settings or adopted_settings(workspace, analysis, source.name)
    kind: type[Task[ModelT]] = _Fit if saved_work else Task
    return kind(source, _fit, (analysis.name, settings, own), _code_of(analysis))


def evaluation_task(
    workspace: Workspace,
    analysis: Analysis[SettingsT, ModelT, DetailsT],
    cohort: str | Source,
    settings: SettingsT | None = None,
) -> Task[Evaluation[DetailsT]]:
    """As `fit_task`, for the held-out evaluation."""
    source = Source.of(workspace, cohort)
    arguments = analysis.name, settings or adopted_settings(workspace, analysis, source.name)
    return Task(source, _evaluate, arguments, _code_of(analysis))


def found_worse(
    workspace: Workspace,
    analysis: Analysis[SettingsT, ModelT, DetailsT],
    cohort: str,
    settings: SettingsT | None = None,
) -> str | None:
    """The verdict, if the model has been evaluated and did worse than its baseline."""
    found = evaluation_task(workspace, analysis, cohort, settings).result()
    if not found or found.standing is not Verdict.WORSE:
        return None
    in_use = analysis.name in STARTERS and fit_task(workspace, analysis, cohort, settings).result()
    # Where the starter stands in, the evaluation is of another model.
    return None if in_use and in_use.training.card else found.verdict


def lacking(workspace: Workspace, cohort: str) -> dict[str, list[str]]:
    """What each analysis lacks in a stored cohort."""
    return task(workspace, cohort, _lacking).run()


def with_saved_work(workspace: Workspace, model: ModelT) -> ModelT:
    """The model with what people have added to it, such as the names of its clusters."""
    named: ModelT = analysis_of(model).with_saved_work(workspace.saved, model)
    return named


def adopted_settings(
    workspace: Workspace, analysis: Analysis[SettingsT, ModelT, DetailsT], cohort: str
) -> SettingsT:
    """The settings last adopted for this cohort, or else the defaults."""
    return analysis.Settings.from_json(stored_settings(workspace, analysis.name, cohort))


def stored_settings(workspace: Workspace, analysis: str, cohort: str) -> dict[str, object]:
    """As JSON, which needs no analysis to be imported. Empty until some are adopted."""
    return workspace.saved.get(f"settings/{analysis}", cohort, {})


def adopt(
    workspace: Workspace,
    analysis: Analysis[SettingsT, ModelT, DetailsT],
    cohort: str,
    settings: SettingsT,
    who: Identity,
    address: str,
) -> None:
    """Make these the cohort's settings for everyone, and audit what changed."""
    from ..access import audit  # SQLAlchemy is slow to import

    before, after = adopted_settings(workspace, analysis, cohort).as_json(), settings.as_json()
    changes = [f"{n} from {before[n]!r} to {after[n]!r}" for n in after if after[n] != before[n]]
    if changes:
        action = f"changed the {analysis.name} settings: {'; '.join(changes)}"
        audit.record(workspace.database, who, address, action, cohort, required=True)
    workspace.saved.put(f"settings/{analysis.name}", cohort, after)


@dataclass(frozen=True)
class Adoption(Generic[ModelT]):
    """A fit whose settings are adopted once it has succeeded."""

    fit: Task[ModelT]
    who: Identity
    address: str

    @property
    def keys(self) -> Sequence[str]:
        return key_of("adoption", self.fit, self.fit.source.name), self.fit.key

    def is_settled(self) -> bool:
        return self.fit.is_settled()

    def run(self, progress: Progress = quiet) -> ModelT:
        source, model = self.fit.source, self.fit.run(progress)
        source.require()
        analysis = analysis_of(model)
        adopt(source.workspace, analysis, source.name, model.settings, self.who, self.address)
        return model


def _fit(source: Source, progress: Progress, name: str, settings: BaseSettings, own: bool) -> Any:
    fit = Analysis.fit if own else fit_or_starter
    model: Any = fit(analysis_named(name), data := source.open(), settings, progress)
    if not stands_in(model):
        return model
    # The cohort may be one of the starter's own demos, or a selection from one.
    cohorts = source.workspace.cohorts
    parent = cohorts.manifest(source.name).details.get("source")
    whole = roster(summary_of(source.workspace, parent)) if parent in cohorts.names() else None
    return replace(model, training=model.training.meeting(data, whole))


def _evaluate(source: Source, progress: Progress, analysis: str, settings: BaseSettings) -> Any:
    return analysis_named(analysis).evaluate(source.open(), settings, progress)


def _lacking(source: Source, _progress: Progress) -> dict[str, list[str]]:
    return what_each_lacks(source.open())


def _code_of(analysis: AnyAnalysis) -> str:
    """Without the other analyses, which it may not import."""
    return code_version(
        f"analyses/{analysis.name}", "analyses/*.py", "*.py", "pomdp", "models", "starter"
    )

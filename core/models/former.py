"""Models by the name of their analysis, for the pages that do not use tasks yet."""

from collections.abc import Callable
from dataclasses import asdict, fields
from types import SimpleNamespace
from typing import Any

from ..analyses.registry import analysis_named
from ..progress import Progress, quiet
from ..store.results import code_version
from ..store.workspace import Workspace
from .fitting import evaluation_task, fit_task


def kept_settings(workspace: Workspace, analysis: str, cohort: str) -> Any:
    return settings_from(analysis, workspace.saved.get(f"settings/{analysis}", cohort, {}))


def settings_from(analysis: str, kept: dict[str, Any]) -> Any:
    kind = analysis_named(analysis).Settings
    return kind(**{f.name: _frozen(kept[f.name]) for f in fields(kind) if f.name in kept})


def keep_settings(workspace: Workspace, analysis: str, cohort: str, settings: Any) -> None:
    workspace.saved.put(f"settings/{analysis}", cohort, asdict(settings))


def fitted(
    workspace: Workspace, name: str, cohort: str, settings: Any = None, progress: Progress = quiet
) -> Any:
    return _task(fit_task, workspace, name, cohort, settings).run(progress)


def evaluated(
    workspace: Workspace, name: str, cohort: str, settings: Any = None, progress: Progress = quiet
) -> Any:
    return _task(evaluation_task, workspace, name, cohort, settings).run(progress)


def ready(workspace: Workspace, analysis: str, cohort: str, settings: Any = None) -> Any:
    return _task(fit_task, workspace, analysis, cohort, settings).result()


def ready_evaluation(workspace: Workspace, analysis: str, cohort: str, settings: Any = None) -> Any:
    return _task(evaluation_task, workspace, analysis, cohort, settings).result()


def remembered(workspace: Workspace, cohort: str, key: object, compute: Callable[[], Any]) -> Any:
    data = workspace.cohorts.manifest(cohort).fingerprint
    return workspace.results.remember(data, (key, code_version("*")), compute)


def recalled(workspace: Workspace, cohort: str, key: object) -> Any:
    data = workspace.cohorts.manifest(cohort).fingerprint
    return workspace.results.recall(data, (key, code_version("*")))


def _task(make: Any, workspace: Workspace, name: str, cohort: str, settings: Any) -> Any:
    settings = settings or kept_settings(workspace, name, cohort)
    return make(workspace, SimpleNamespace(name=name), cohort, settings)


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list | tuple) else value

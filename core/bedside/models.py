"""The models behind a stored stay's page, and why some have none."""

from contextlib import suppress

from ..analyses.interface import FittedModel
from ..analyses.registry import ANALYSES, analysis_named
from ..errors import AtlasError
from ..models import Batch, Task, fit_task, found_worse
from ..store.workspace import Workspace

_QUICK_STAYS = {"livemap": 6000, "warning": 200}
NOT_FITTED = "Not fitted on this cohort yet."


def stored_models(
    workspace: Workspace, cohort: str
) -> tuple[dict[str, FittedModel], dict[str, str]]:
    """The fitted models, and the reason for each absent one."""
    models, absent = {}, {}
    for name, fit in _fits(workspace, cohort).items():
        if model := fit.result():
            models[name] = model
        else:
            absent[name] = fit.refusal() or NOT_FITTED
    return models, absent


def discredited(workspace: Workspace, cohort: str) -> dict[str, str]:
    """The verdict on each analysis that was evaluated and did worse than its baseline."""
    verdicts = {name: found_worse(workspace, analysis_named(name), cohort) for name in ANALYSES}
    return {name: verdict for name, verdict in verdicts.items() if verdict}


def fit_if_quick(workspace: Workspace, cohort: str) -> None:
    """These take less time than a job takes to start."""
    size = workspace.cohorts.manifest(cohort).size
    for name in (name for name, most in _QUICK_STAYS.items() if size <= most):
        with suppress(AtlasError):  # `stored_models` gives the reason
            fit_task(workspace, analysis_named(name), cohort).run()


def every_fit(workspace: Workspace, cohort: str) -> Batch:
    return Batch(list(_fits(workspace, cohort).values()))


def _fits(workspace: Workspace, cohort: str) -> dict[str, Task[FittedModel]]:
    return {name: fit_task(workspace, analysis_named(name), cohort) for name in ANALYSES}

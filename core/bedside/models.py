"""The models behind a stored stay's page, and why some have none."""

from typing import Any

from ..analyses.registry import ANALYSES
from ..errors import AtlasError
from ..models import fitted, kept_settings, lacking, ready, recalled, remembered
from ..progress import Progress, part_of, quiet
from ..store.workspace import Workspace
from ..validation import found_worse

_QUICK_STAYS = 6000
NOT_FITTED = "Not fitted on this cohort yet."


def stored_models(workspace: Workspace, cohort: str) -> tuple[dict[str, Any], dict[str, str]]:
    """The fitted models, and the reason for each absent one."""
    found = {analysis: ready(workspace, analysis, cohort) for analysis in ANALYSES}
    models = {analysis: model for analysis, model in found.items() if model is not None}
    absent = {
        analysis: _reason(workspace, analysis, cohort) or NOT_FITTED
        for analysis in ANALYSES
        if analysis not in models
    }
    return models, absent


def discredited(workspace: Workspace, cohort: str) -> dict[str, str]:
    """The verdict on each analysis that was evaluated and did worse than its baseline."""
    verdicts = {analysis: found_worse(workspace, analysis, cohort) for analysis in ANALYSES}
    return {analysis: verdict for analysis, verdict in verdicts.items() if verdict}


def fit_if_quick(workspace: Workspace, cohort: str) -> None:
    """The live map of a cohort of usual size takes less time than a job takes to start."""
    if workspace.cohorts.manifest(cohort).size <= _QUICK_STAYS:
        _fit(workspace, "livemap", cohort, quiet)


def fit_missing(workspace: Workspace, cohort: str, progress: Progress) -> None:
    """Fit whatever the cohort can feed, and keep the reason for each that it cannot."""
    needs, count = lacking(workspace, cohort), len(ANALYSES)
    for done, (analysis, title) in enumerate(ANALYSES.items()):
        progress(done / count, title)
        if needs[analysis]:
            reason = f"The cohort lacks {'; '.join(needs[analysis])}."
            _keep_reason(workspace, analysis, cohort, reason)
        else:
            _fit(workspace, analysis, cohort, part_of(progress, done / count, (done + 1) / count))


def _fit(workspace: Workspace, analysis: str, cohort: str, progress: Progress) -> None:
    if _reason(workspace, analysis, cohort) is None:
        try:
            fitted(workspace, analysis, cohort, progress=progress)
        except AtlasError as error:
            _keep_reason(workspace, analysis, cohort, str(error))


def _reason(workspace: Workspace, analysis: str, cohort: str) -> str | None:
    return recalled(workspace, cohort, _question(workspace, analysis, cohort))


def _keep_reason(workspace: Workspace, analysis: str, cohort: str, reason: str) -> None:
    remembered(workspace, cohort, _question(workspace, analysis, cohort), lambda: reason)


def _question(workspace: Workspace, analysis: str, cohort: str) -> tuple:
    return "cannot be fitted", analysis, kept_settings(workspace, analysis, cohort)

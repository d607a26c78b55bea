"""A stored cohort's `stay_summary`, made once and kept with its other results."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from .records import Cohort, Dataset
from .report import ImportReport
from .scores.summary import stay_summary
from .store.manifest import Manifest
from .store.results import code_version
from .store.workspace import Workspace


def summary_of(workspace: Workspace, name: str) -> pd.DataFrame:
    """One row for each stay of a stored cohort."""
    manifest = workspace.cohorts.manifest(name)
    return _kept(workspace, manifest, map(stay_summary, workspace.cohorts.batches_of(manifest)))


def save_scored(
    workspace: Workspace,
    name: str,
    batches: Iterable[Dataset],
    report: ImportReport,
    replace: bool = False,
    details: dict[str, Any] | None = None,
) -> Manifest:
    """As `Cohorts.save`, but stays that cannot be scored are not stored, and replace nothing."""
    parts: list[pd.DataFrame] = []

    def score(written: Iterable[Cohort]) -> None:
        parts.extend(map(stay_summary, written))

    manifest = workspace.cohorts.save(name, batches, report, replace, details, score)
    if parts:
        _kept(workspace, manifest, parts)
    return manifest


def _kept(workspace: Workspace, manifest: Manifest, parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    key = ("summary", code_version())
    return workspace.results.remember(
        manifest.fingerprint, key, lambda: pd.concat(parts, ignore_index=True)
    )

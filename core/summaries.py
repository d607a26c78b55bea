"""A stored cohort's `stay_summary` and what its hospitals record, each made once and kept."""

from collections.abc import Iterable, Mapping
from typing import Any

import pandas as pd

from .records import Cohort, Dataset
from .report import ImportReport
from .scores.summary import stay_summary
from .store.manifest import Manifest
from .store.results import code_version
from .store.workspace import Workspace

BySite = Mapping[str, frozenset[str]]


def summary_of(workspace: Workspace, name: str) -> pd.DataFrame:
    """One row for each stay of a stored cohort."""
    manifest = workspace.cohorts.manifest(name)
    return _kept(workspace, manifest, map(stay_summary, workspace.cohorts.batches_of(manifest)))


def recorded_for(workspace: Workspace, name: str, stay: Cohort) -> frozenset[str]:
    """The variables that this stay's hospital records for anyone in a stored cohort."""
    manifest, site = workspace.cohorts.manifest(name), stay.stays.site.iloc[0]
    if pd.isna(site):
        return frozenset(manifest.coverage)
    parts = (batch.recorded for batch in workspace.cohorts.batches_of(manifest))
    return _kept_by_site(workspace, manifest, parts)[site]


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
    recorded: list[BySite] = []

    def score(written: Iterable[Cohort]) -> None:
        for batch in written:
            parts.append(stay_summary(batch))
            recorded.append(batch.recorded)

    manifest = workspace.cohorts.save(name, batches, report, replace, details, score)
    if parts:
        _kept(workspace, manifest, parts)
        _kept_by_site(workspace, manifest, recorded)
    return manifest


def _kept(workspace: Workspace, manifest: Manifest, parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    key = ("summary", code_version())
    return workspace.results.remember(
        manifest.fingerprint, key, lambda: pd.concat(parts, ignore_index=True)
    )


def _kept_by_site(workspace: Workspace, manifest: Manifest, parts: Iterable[BySite]) -> BySite:
    def joined() -> BySite:
        found: dict[str, frozenset[str]] = {}
        for part in parts:
            found |= {site: held.union(found.get(site, ())) for site, held in part.items()}
        return found

    # It depends on the data alone, so an upgrade need not read a large cohort again.
    return workspace.results.remember(manifest.fingerprint, "recorded by site", joined)

"""A stored cohort's `stay_summary` and what its hospitals record, each made once and kept."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace as changed
from typing import Any

import pandas as pd

from .records import Cohort, Dataset
from .report import ImportReport
from .scores.summary import batch_summary, judged_by_site
from .store.manifest import Manifest
from .store.results import code_version
from .store.stored_cohort import Outline
from .store.workspace import Workspace

BySite = Mapping[str, frozenset[str]]


def summary_of(workspace: Workspace, name: str) -> pd.DataFrame:
    """One row for each stay of a stored cohort."""
    manifest = workspace.cohorts.manifest(name)
    return _kept(workspace, manifest, map(batch_summary, workspace.cohorts.batches_of(manifest)))


def recorded_by_site(workspace: Workspace, name: str) -> BySite:
    """`Cohort.recorded` of a whole stored cohort."""
    return _recorded(workspace, workspace.cohorts.manifest(name))


def batches_of_whole(workspace: Workspace, name: str) -> Iterator[Cohort]:
    """A stored cohort's batches, each of which knows what the hospitals of the whole record."""
    manifest = workspace.cohorts.manifest(name)
    recorded = _recorded(workspace, manifest)
    for batch in workspace.cohorts.batches_of(manifest):
        yield changed(batch, source_recorded=recorded)


def recorded_for(workspace: Workspace, name: str, stay: Cohort) -> frozenset[str]:
    """The variables that this stay's hospital records for anyone in a stored cohort."""
    return recorded_by_site(workspace, name)[stay.stays.site.fillna("").iloc[0]]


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
    outlines: list[Outline] = []

    def scored(batch: Cohort) -> Cohort:
        parts.append(batch_summary(batch))
        return batch

    def score(written: Iterable[Cohort]) -> None:
        outlines.append(Outline.of(map(scored, written)))

    manifest = workspace.cohorts.save(name, batches, report, replace, details, score)
    if parts:
        workspace.cohorts.outline(manifest, *outlines)
        _kept(workspace, manifest, parts)
    return manifest


def _kept(workspace: Workspace, manifest: Manifest, parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    def summary() -> pd.DataFrame:
        return judged_by_site(pd.concat(parts, ignore_index=True), _recorded(workspace, manifest))

    key = ("summary", code_version(), manifest.details.get("recorded"))
    return workspace.results.remember(manifest.fingerprint, key, summary)


def _recorded(workspace: Workspace, manifest: Manifest) -> BySite:
    """A saved selection also remembers what its hospitals record for those left out."""
    own = workspace.cohorts.outline(manifest).recorded
    inherited = manifest.details.get("recorded", {})
    return {site: held.union(inherited.get(site, ())) for site, held in own.items()}

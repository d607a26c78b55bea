"""A stored cohort's `stay_summary` and what its hospitals record, each made once and kept."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from dataclasses import replace as changed
from functools import partial
from typing import Any

import pandas as pd

from .parallel import BATCHES_AT_ONCE, Spread, in_order
from .progress import Progress, quiet
from .records import Cohort, Dataset
from .report import ImportReport
from .scores.summary import batch_summary, judged_by_site
from .store.manifest import Manifest
from .store.results import code_version
from .store.stored_cohort import Outline
from .store.workspace import Workspace

BySite = Mapping[str, frozenset[str]]
_Scored = tuple[pd.DataFrame, Outline]


@dataclass(frozen=True)
class Scoring:
    """Making a cohort's summary, as work for a job. An import does it, and an upgrade undoes it."""

    workspace: Workspace
    name: str

    @property
    def keys(self) -> Sequence[str]:
        manifest = self.workspace.cohorts.manifest(self.name)
        return (repr((manifest.fingerprint, _key(manifest))),)

    def is_settled(self) -> bool:
        manifest = self.workspace.cohorts.manifest(self.name)
        return self.workspace.results.recall(manifest.fingerprint, _key(manifest)) is not None

    def run(self, progress: Progress = quiet) -> None:
        summary_of(self.workspace, self.name, progress)


def summary_of(workspace: Workspace, name: str, progress: Progress = quiet) -> pd.DataFrame:
    """One row for each stay of a stored cohort."""
    manifest = workspace.cohorts.manifest(name)

    def batches() -> Iterator[Cohort]:
        done = 0
        for batch in workspace.cohorts.batches_of(manifest):
            progress(done / manifest.size, "Scoring the stays")
            done += len(batch)
            yield batch

    return _kept(workspace, manifest, lambda: _scored(batches()))


def recorded_by_site(workspace: Workspace, name: str) -> BySite:
    """`Cohort.recorded` of a whole stored cohort."""
    return workspace.cohorts.recorded(workspace.cohorts.manifest(name))


def batches_of_whole(workspace: Workspace, name: str) -> Iterator[Cohort]:
    """A stored cohort's batches, each of which knows what the hospitals of the whole record."""
    manifest = workspace.cohorts.manifest(name)
    recorded = workspace.cohorts.recorded(manifest)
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
    spread: Spread = in_order,
) -> Manifest:
    """As `Cohorts.save`, but stays that cannot be scored are not stored, and replace nothing."""
    scored: list[_Scored] = []
    each = partial(spread, at_once=BATCHES_AT_ONCE)
    manifest = workspace.cohorts.save(
        name, batches, report, replace, details, lambda stored: scored.append(_scored(stored, each))
    )
    if scored:
        _kept(workspace, manifest, scored.pop)
    return manifest


def _scored(batches: Iterable[Cohort], each: Callable[..., Iterable[_Scored]] = map) -> _Scored:
    parts, outlines = zip(*each(_scored_batch, batches), strict=True)
    return pd.concat(parts, ignore_index=True), Outline.joined(outlines)


def _scored_batch(batch: Cohort) -> _Scored:
    return batch_summary(batch), Outline.of([batch])


def _key(manifest: Manifest) -> object:
    return "summary", code_version("store/stored_cohort.py"), manifest.inherited


def _kept(workspace: Workspace, manifest: Manifest, score: Callable[[], _Scored]) -> pd.DataFrame:
    def summary() -> pd.DataFrame:
        stays, outline = score()
        workspace.cohorts.outline(manifest, outline)
        return judged_by_site(stays, workspace.cohorts.recorded(manifest))

    return workspace.results.remember(manifest.fingerprint, _key(manifest), summary)

"""From a file, folder or archive to a stored cohort."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace as changed
from functools import cache
from pathlib import Path
from typing import Any

from .cohorts.uploads import forget_uploads_of
from .parallel import Spread
from .progress import part_of
from .records import Dataset
from .report import ImportReport
from .scores.anchoring import anchored_batches
from .sources.options import ReadOptions
from .sources.reading import read_batches
from .spreading import spreading
from .store.cohorts import Manifest
from .store.faults import DamagedError
from .store.workspace import Workspace
from .summaries import save_scored

_SHARE_READING = 0.85


def import_path(
    workspace: Workspace,
    path: Path,
    name: str,
    options: ReadOptions | None = None,
    replace: bool = False,
    details: dict[str, Any] | None = None,
    anchor: str | None = None,
) -> Manifest:
    options, report = options or ReadOptions(), ImportReport()

    @cache
    def keyed() -> Callable[[str], str]:
        from .access.signing import pseudonyms  # few files need it, and SQLAlchemy is slow to load

        return pseudonyms(workspace.database)

    progress = part_of(options.progress, 0, _SHARE_READING)
    reading = changed(options, progress=progress, pseudonym=lambda text: keyed()(text))

    def batches(spread: Spread) -> Iterator[Dataset]:
        read = read_batches(path, changed(reading, spread=spread), report)
        yield from anchored_batches(read, anchor, report.note) if anchor else read
        options.progress(_SHARE_READING, "Scoring")

    cohorts = workspace.cohorts
    former = cohorts.manifest(name) if name in cohorts.names() else None
    if former and replace:
        from .models.serving import keep_models_of  # slow to load

        keep_models_of(workspace, name)
    with spreading(lambda: workspace) as spread:
        manifest = save_scored(workspace, name, batches(spread), report, replace, details, spread)
    if former:
        forget_uploads_of(workspace, former, but=manifest.details.get("uploads", ()))
    options.progress(1, "Done")
    return manifest


def delete_cohort(workspace: Workspace, cohort: str) -> None:
    """With its models, its settings and the upload that it came from."""
    with suppress(DamagedError):
        forget_uploads_of(workspace, workspace.cohorts.manifest(cohort))
    workspace.cohorts.delete(cohort)

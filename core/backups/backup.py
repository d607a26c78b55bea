"""A workspace as one zip file, written while servers run.

The database travels as SQLite whichever kind it came from, so a backup also moves a workspace to
PostgreSQL or back. Fitted models are left out: they are rebuilt, and never read from outside.
"""

from __future__ import annotations

import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

import sqlalchemy as sa

from ..access.withdrawn import marks_in
from ..errors import AtlasError
from ..store.backup_file import DAMAGE, INDEX, one_at_a_time
from ..store.database import SQLITE_FILE
from ..store.faults import DamagedError, storage_fault
from ..store.manifest import Manifest, flush
from ..store.tables import snapshot
from ..store.workspace import FORMAT_VERSION, Workspace


def backup(workspace: Workspace, file: Path) -> Path:
    """Only its owner can read the file. An earlier backup of that name is replaced.

    If a cohort is damaged, the rest is written under another name, and this raises.
    """
    file = Path(file).resolve()
    if file.is_dir():
        file = dated_file(file)
    if file.exists() and not is_backup(file):
        raise AtlasError(f"{file} exists and is not a backup. Choose another name.")
    with failing_as(f"{file} was not written"), one_at_a_time(workspace.path):
        written, faults = write_backup(workspace, file, lambda to: snapshot(workspace.database, to))
    if faults:
        causes = " ".join(f"Cohort {name!r}: {fault}" for name, fault in faults.items())
        raise DamagedError(f"{file} was not written. {causes} The rest is in {written}")
    return file


def write_backup(
    workspace: Workspace, file: Path, write_database: Callable[[Path], None]
) -> tuple[Path, dict[str, str]]:
    """Gives the file written, and what is wrong with each cohort that was left out."""
    with workspace.scratch_in(file.parent) as folder:
        database, draft = folder / SQLITE_FILE, folder / "draft.zip"
        draft.touch(0o600)
        with zipfile.ZipFile(draft, "w") as archive:
            manifests, faults = _write_cohorts(workspace, archive)
            write_database(database)  # last, since a restore holds writers back from here on
            archive.write(database, SQLITE_FILE, zipfile.ZIP_DEFLATED, 1)
            index = {
                "format": FORMAT_VERSION,
                "cohorts": [manifest.to_json() for manifest in manifests],
                "withdrawn": sorted(marks_in(workspace.path)),
            }
            archive.writestr(INDEX, json.dumps(index, indent=1))
        flush(draft)
        written = dated_file(file.parent, "-incomplete") if faults else file
        draft.replace(written)
    return written, faults


def dated_file(folder: Path, remark: str = "") -> Path:
    stem = f"sepsis-atlas-{datetime.now(UTC):%Y%m%d-%H%M%S}{remark}"
    files = (folder / f"{stem}{f'-{number}' if number > 1 else ''}.zip" for number in count(1))
    return next(file for file in files if not file.exists())


def is_backup(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return INDEX in archive.namelist()
    except (OSError, *DAMAGE):
        return False


@contextmanager
def failing_as(outcome: str) -> Iterator[None]:
    try:
        yield
    except (OSError, sa.exc.DBAPIError, DamagedError) as error:
        cause = getattr(error, "orig", error)
        raise AtlasError(f"{outcome}: {storage_fault(error) or cause}") from None


def _write_cohorts(
    workspace: Workspace, archive: zipfile.ZipFile
) -> tuple[list[Manifest], dict[str, str]]:
    cohorts, manifests, faults = workspace.cohorts, [], {}
    for name in cohorts.taken():
        try:
            manifest = cohorts.manifest(name)
            folder = workspace.path / "cohorts" / manifest.folder
            files = manifest.verified(folder)
        except AtlasError as error:
            if name in cohorts.taken():  # or it was deleted meanwhile
                faults[name] = str(error)
            continue
        for file in files:
            archive.write(folder / file, f"cohorts/{manifest.folder}/{file}")
        manifests.append(manifest)
    return manifests, faults

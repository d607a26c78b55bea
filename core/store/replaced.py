"""Deleting patients from the copies that restores have kept of what they replaced."""

from __future__ import annotations

import json
import os
import shutil
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

import sqlalchemy as sa

from ..errors import AtlasError
from ..scratch import scratch
from .backup_file import DAMAGE, INDEX, one_at_a_time
from .database import SQLITE_FILE, URL_VARIABLE, sqlite_file, up_to_date
from .faults import storage_fault
from .manifest import flush
from .switch import REPLACED


def erase_cohorts(home: Path, fingerprints: Collection[str]) -> None:
    """By their data: a copy may be all there is of another cohort that had the same name."""
    for file in _copies(home):
        with _opened(home, file) as archive:
            index = json.loads(archive.read(INDEX))
            if gone := [one for one in index["cohorts"] if one["fingerprint"] in fingerprints]:
                index["cohorts"] = [one for one in index["cohorts"] if one not in gone]
                with scratch(home) as folder:
                    (folder / INDEX).write_text(json.dumps(index, indent=1))
                    _rewrite(archive, folder / INDEX, *(f"cohorts/{c['folder']}/" for c in gone))


def change_databases(home: Path, change: Callable[[sa.Engine], None]) -> None:
    """Those in the copies, and the SQLite file that a move to PostgreSQL has left behind."""

    def change_file(path: Path) -> None:
        with sqlite_file(path) as copy:
            up_to_date(copy)
            change(copy)

    for file in _copies(home):
        with _opened(home, file) as archive, scratch(home) as folder:
            change_file(Path(archive.extract(SQLITE_FILE, folder)))
            _rewrite(archive, folder / SQLITE_FILE)
    if os.environ.get(URL_VARIABLE) and (left := home / SQLITE_FILE).exists():
        with _changing(home, left):
            change_file(left)


def require_changeable(home: Path) -> None:
    """A damaged database may be all there is of the rows and audit trail since the last backup."""
    for folder in home.glob(f"{REPLACED}/damaged-*"):
        raise AtlasError(
            f"Stays cannot be picked out of the damaged database in {folder}, so nothing was "
            "done. Delete that folder first, once nothing more is to be rescued from it."
        )


def _copies(home: Path) -> list[Path]:
    return sorted(home.glob(f"{REPLACED}/*.zip"))


@contextmanager
def _opened(home: Path, file: Path) -> Iterator[zipfile.ZipFile]:
    with _changing(home, file), zipfile.ZipFile(file) as archive:
        yield archive


@contextmanager
def _changing(home: Path, file: Path) -> Iterator[None]:
    try:
        # Or the later of two deletions would put back what the earlier took out.
        with one_at_a_time(home):
            yield
    except (OSError, sa.exc.DBAPIError, *DAMAGE) as error:
        cause = storage_fault(error) or "It is damaged."
        raise AtlasError(
            f"The deletion is done, but {file} may still hold these patients: delete that file. "
            f"It could not be rewritten. {cause}"
        ) from None


def _rewrite(archive: zipfile.ZipFile, changed: Path, *without: str) -> None:
    """Put the file `changed` in place of its namesake, and drop the folders `without`."""
    draft = changed.with_name("draft.zip")
    draft.touch(0o600)
    with zipfile.ZipFile(draft, "w") as copy:
        copy.write(changed, changed.name, zipfile.ZIP_DEFLATED, 1)
        for member in archive.infolist():
            if member.filename != changed.name and not member.filename.startswith(without):
                with archive.open(member) as source, copy.open(member, "w") as target:
                    shutil.copyfileobj(source, target)
    flush(draft)
    file = str(archive.filename)
    archive.close()
    draft.replace(file)

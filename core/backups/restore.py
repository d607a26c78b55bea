"""Bringing a backup into a workspace: all of it or nothing, while servers run."""

from __future__ import annotations

import json
import re
import uuid
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from dataclasses import replace as changed
from pathlib import Path

import sqlalchemy as sa

from ..access.withdrawn import keep_marks, marks_in, merge_access
from ..errors import AtlasError
from ..scratch import scratch
from ..store.backup_file import DAMAGE, INDEX, one_at_a_time
from ..store.database import SQLITE_FILE, check_whole, sqlite_file, up_to_date
from ..store.faults import DamagedError
from ..store.manifest import Manifest, flush, write_manifest
from ..store.switch import REPLACED, switching
from ..store.tables import copy_tables, feed_identity, hold_back_writers, snapshot
from ..store.workspace import FORMAT_VERSION, Workspace
from .backup import dated_file, failing_as, is_backup, write_backup

_ACCESS = ("accounts", "tokens", "sessions", "signing_keys")
_FED = ("feed_rows", "feed_messages", "feed_people", "feed_waiting", "feed_unplaced")
_WORK = (*_FED, "saved", "model_files", "accounts", "tokens")
_DATA_FILE = re.compile(r"cohorts/[0-9a-f]{32}/\w+\.parquet")
_MARK = re.compile("[0-9a-f]{64}")


@dataclass
class Restored:
    replaced: Path | None = None
    """A backup of what the workspace held before, if it held anything."""
    notes: list[str] = field(default_factory=list)


def restore(workspace: Workspace, file: Path, replace: bool = False) -> Restored:
    """A damaged file changes nothing. What is replaced is first backed up."""
    if not is_backup(Path(file)):
        raise AtlasError(f"{file} is not a backup of Sepsis Atlas, or is cut short.")
    with (
        failing_as(f"{file} was not restored"),
        one_at_a_time(workspace.path),
        scratch(workspace.path) as folder,
    ):
        damaged = _has_damaged_database(workspace)
        if not replace and (damaged or _holds_work(workspace)):
            raise _not_empty(workspace)
        if damaged and workspace.is_served():
            raise AtlasError("The database is damaged. Stop the server, then restore again.")
        staged = folder / "staged"
        marks = _unpack(workspace, Path(file), folder, staged)
        with sqlite_file(folder / SQLITE_FILE) as source:
            up_to_date(source)
            work = _Restoring(workspace, source, staged, marks)
            restored = work.over_damaged() if damaged else work.in_place(replace)
    workspace.tidy()
    return restored


@dataclass
class _Restoring:
    workspace: Workspace
    source: sa.Engine
    staged: Path
    marks: set[str]
    """Of the tokens, accounts and passwords that had been withdrawn by the time of the backup."""
    result: Restored = field(default_factory=Restored)

    def in_place(self, replace: bool) -> Restored:
        """Writers wait from before the copy of what is replaced, so each row is in one of them."""
        database, gone = self.workspace.database, self.workspace.cohorts.taken()
        with database.connect() as writing:

            def freeze_and_copy(path: Path) -> None:
                hold_back_writers(writing)
                snapshot(database, path)

            if replace:
                self._keep_replaced(freeze_and_copy)
            else:
                hold_back_writers(writing)
                if _holds_work(self.workspace):  # the feed has begun since it was asked
                    raise _not_empty(self.workspace)
            with switching(self.workspace, self.staged, self._fill(writing), gone):
                writing.commit()
        return self.result

    def over_damaged(self) -> Restored:
        """SQLite cannot write to it, so a new file takes its place."""
        gone = self.workspace.cohorts.taken()
        with sqlite_file(self.staged / SQLITE_FILE) as fresh:
            up_to_date(fresh)
            self._keep_replaced(lambda path: snapshot(fresh, path))
            with fresh.begin() as writing:
                identity = self._fill(writing)
        with switching(self.workspace, self.staged, identity, gone):
            self.result.notes.append(
                f"The damaged database was moved to {self.workspace.path / REPLACED}. "
                "Add again any account or token that is newer than the backup."
            )
        return self.result

    def _keep_replaced(self, write_database: Callable[[Path], None]) -> None:
        (folder := self.workspace.path / REPLACED).mkdir(exist_ok=True)
        self.result.replaced, faults = write_backup(
            self.workspace, dated_file(folder), write_database
        )
        self.result.notes += [f"The damaged cohort {name!r} was not kept." for name in faults]

    def _fill(self, writing: sa.Connection) -> str:
        keep_marks(self.workspace.path, self.marks)
        with self.source.connect() as reading:
            self.result.notes += merge_access(reading, writing, marks_in(self.workspace.path))
            copy_tables(reading, writing, but=_ACCESS)
        return feed_identity(writing)


def _not_empty(workspace: Workspace) -> AtlasError:
    return AtlasError(
        f"The workspace {workspace.path} is not empty. Pass --replace to put the backup in "
        "its place, or set ATLAS_HOME to a new folder."
    )


def _has_damaged_database(workspace: Workspace) -> bool:
    try:
        check_whole(workspace.database)
    except DamagedError:
        if opened := vars(workspace).get("database"):
            opened.dispose()
        return True
    return False


def _holds_work(workspace: Workspace) -> bool:
    """The simulated cohort that a first start stores does not count."""
    cohorts = workspace.cohorts
    if cohorts.damaged() or any(
        name != "simulated" or not cohorts.manifest(name).simulated for name in cohorts.names()
    ):
        return True
    with workspace.database.connect() as connection:
        firsts = (sa.select(1).select_from(sa.table(name)).limit(1) for name in _WORK)
        return any(map(connection.scalar, firsts))


def _unpack(workspace: Workspace, file: Path, folder: Path, staged: Path) -> set[str]:
    """Checks all that it unpacks, and gives the marks of what was withdrawn.

    Only the names that a backup writes are read.
    """
    (staged / "cohorts").mkdir(parents=True)
    part = INDEX
    try:
        with zipfile.ZipFile(file) as archive:
            index = json.loads(archive.read(INDEX))
            if index["format"] > FORMAT_VERSION:
                raise AtlasError(f"{file} is from a newer Sepsis Atlas. Upgrade this one first.")
            for part in [*filter(_DATA_FILE.fullmatch, archive.namelist()), SQLITE_FILE]:
                archive.extract(part, folder)
        with sqlite_file(folder / SQLITE_FILE) as source:
            check_whole(source)
        unpacked = {path.name: path for path in folder.glob("cohorts/*")}
        for manifest in map(Manifest.from_json, index["cohorts"]):
            part = f"the cohort {manifest.name!r}"
            workspace.cohorts.check_name(manifest.name, replace=True)
            _stage(manifest, unpacked[manifest.folder], staged / "cohorts")
        return set(filter(_MARK.fullmatch, index.get("withdrawn", ())))
    except (DamagedError, *DAMAGE):
        raise AtlasError(f"{file} is damaged, in {part}. Nothing was changed.") from None


def _stage(manifest: Manifest, unpacked: Path, cohorts: Path) -> None:
    """Under a new folder name, so that it never meets a damaged copy of itself."""
    digests = {name: sums.digest for name, sums in manifest.verified(unpacked).items()}
    folder = unpacked.rename(cohorts / uuid.uuid4().hex)
    for path in folder.iterdir():
        flush(path)
    staged = changed(manifest, folder=folder.name, digests=digests)
    write_manifest(cohorts / f"{manifest.name}.json", staged)

"""The private folder that holds cohorts, the database and cached results."""

from __future__ import annotations

import os
import shutil
import stat
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from platformdirs import user_data_path

from ..errors import AtlasError
from ..scratch import scratch, sweep_scratch
from .cohorts import Cohorts
from .faults import FULL, storage_fault
from .results import Results
from .switch import PLAN, settle

if TYPE_CHECKING:
    import sqlalchemy as sa

    from .model_shelf import ModelShelf
    from .saved import Saved

FORMAT_VERSION = 3
HOME_VARIABLE = "ATLAS_HOME"
_RESERVE_BYTES = 2 << 20
_FULL_BELOW_BYTES = 2 * _RESERVE_BYTES


class Workspace:
    def __init__(self, path: str | Path | None = None) -> None:
        chosen = path or os.environ.get(HOME_VARIABLE) or user_data_path("sepsis-atlas", False)
        self.path = Path(chosen).expanduser().resolve()
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._keep_private()
            if self._is_full():
                (self.path / "reserve").unlink(missing_ok=True)
            self._check_format()
            self.results = Results(self.path / "cache" / "results", lambda: self.cohorts.in_use())
            self.cohorts: Cohorts = Cohorts(
                self.path / "cohorts", self.results, self._settle, self._cohort_gone
            )
            self.tidy()
        except OSError as error:
            cause = storage_fault(error) or error
            raise AtlasError(f"The workspace {self.path} cannot be used: {cause}") from error

    @cached_property
    def database(self) -> sa.Engine:
        from .database import engine  # SQLAlchemy is slow to import, and `import` needs none of it

        return engine(self.path)

    @cached_property
    def saved(self) -> Saved:
        from .saved import Saved

        return Saved(self.database)

    @cached_property
    def models(self) -> ModelShelf:
        from .model_shelf import ModelShelf

        return ModelShelf(self.database)

    def trouble(self) -> str | None:
        """Why new data may not be stored just now, in a sentence that anyone may see."""
        from .database import recent_fault

        return FULL if self._is_full() else recent_fault(self.database)

    def tidy(self) -> None:
        """Remove what a killed import, backup or restore left behind, here and elsewhere."""
        self.cohorts.sweep()
        sweep_scratch()
        sweep_scratch(self.path)
        for note in self.path.glob("*.elsewhere"):
            with suppress(OSError), FileLock(note.with_suffix(".lock"), timeout=0):
                place = os.fsdecode(note.read_bytes())
                if not place or sweep_scratch(Path(place)):
                    note.unlink()
                    note.with_suffix(".lock").unlink()

    @contextmanager
    def scratch_in(self, parent: Path) -> Iterator[Path]:
        """A temporary folder elsewhere, whose place is noted so that `tidy` finds it."""
        note = self.path / f"{uuid.uuid4().hex}.elsewhere"
        try:
            with FileLock(note.with_suffix(".lock")):
                with suppress(OSError):  # a full disk must not stop a backup to another
                    note.write_bytes(os.fsencode(parent))
                with scratch(parent) as folder:
                    yield folder
        finally:
            note.unlink(missing_ok=True)
            note.with_suffix(".lock").unlink(missing_ok=True)

    @contextmanager
    def serving(self) -> Iterator[None]:
        """Marks it as in use, and sets aside the space that opening it on a full disk takes."""
        if not self._is_full():
            with suppress(OSError):
                (self.path / "reserve").write_bytes(os.urandom(_RESERVE_BYTES))
        with FileLock(self.path / f"server-{uuid.uuid4().hex}.lock"):
            yield

    def is_served(self) -> bool:
        for mark in self.path.glob("server-*.lock"):
            with suppress(TimeoutError):
                with FileLock(mark, timeout=0):
                    pass
                mark.unlink(missing_ok=True)
        return any(self.path.glob("server-*.lock"))

    def _cohort_gone(self, name: str, fingerprints: Collection[str]) -> None:
        """Its settings go too, since they may not fit the next cohort of that name."""
        from .replaced import erase_cohorts

        self.tidy()
        try:
            erase_cohorts(self.path, fingerprints)
        finally:
            self.saved.delete_all("settings/", name)

    def _settle(self) -> None:
        if (self.path / PLAN).exists():
            settle(self)

    def _is_full(self) -> bool:
        return shutil.disk_usage(self.path).free < _FULL_BELOW_BYTES

    def _keep_private(self) -> None:
        """The cache unpickles what it finds, so whoever can write here can run code as us."""
        if os.name != "posix":
            return
        status = self.path.stat()
        if status.st_uid != os.geteuid():
            raise AtlasError(
                f"The workspace {self.path} belongs to another user. "
                f"Run as that user, or set {HOME_VARIABLE} to a folder of your own."
            )
        if status.st_mode & (stat.S_IWGRP | stat.S_IWOTH) and any(self.path.iterdir()):
            raise AtlasError(
                f"Other users can write to the workspace {self.path}. If you trust what it holds, "
                f"run `chmod 700` on it; otherwise set {HOME_VARIABLE} to a new folder."
            )
        if stat.S_IMODE(status.st_mode) != 0o700:
            self.path.chmod(0o700)

    def _check_format(self) -> None:
        marker = self.path / "format"
        found = marker.read_text("latin-1").strip() if marker.exists() else ""
        if found.isdecimal() and int(found) > FORMAT_VERSION:
            raise AtlasError(
                f"The workspace {self.path} has format {found!r}, and this Sepsis Atlas reads "
                f"format {FORMAT_VERSION}. Upgrade Sepsis Atlas; nothing was changed."
            )
        if found == str(FORMAT_VERSION):
            return
        # Besides the database, which upgrades itself, only format 1 differs: in its cache, and in
        # where a killed restore left its files.
        if (self.path / "cache" / "cache.db").exists():
            shutil.rmtree(self.path / "cache", ignore_errors=True)
        for left in self.path.glob("restore-????????/atlas.db"):
            shutil.rmtree(left.parent, ignore_errors=True)
        draft = marker.with_suffix(f".{os.getpid()}")
        draft.write_text(f"{FORMAT_VERSION}\n")
        draft.replace(marker)

"""Private temporary folders that do not outlast a killed process for long."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".sepsis-atlas-scratch-"


@contextmanager
def scratch(parent: Path | None = None) -> Iterator[Path]:
    """By default in the system's temporary folder. It is locked for as long as it is in use."""
    sweep_scratch(parent)
    with (
        tempfile.TemporaryDirectory(
            prefix=_PREFIX, dir=parent, ignore_cleanup_errors=True
        ) as holder,
        FileLock(Path(holder, "lock")),
    ):
        (folder := Path(holder, "work")).mkdir()
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


def sweep_scratch(parent: Path | None = None) -> bool:
    """Remove the folders whose process has died. Says whether none is left."""
    parent, cleared = parent or Path(tempfile.gettempdir()), True
    for holder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):  # it is in use, or another user's
            # `work` is made once the lock is held, so a folder without it may be just starting.
            if not holder.is_symlink() and (holder / "work").exists():
                with FileLock(holder / "lock", timeout=0):
                    # Its owner may just have removed all, and taking the lock made `holder` anew.
                    shutil.rmtree(holder / "work", ignore_errors=True)
                shutil.rmtree(holder)
        cleared &= not holder.exists()
    return cleared

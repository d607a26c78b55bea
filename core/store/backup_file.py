"""What all who write, read or change a backup file share."""

import zipfile
import zlib
from pathlib import Path

from filelock import FileLock

INDEX = "sepsis-atlas-backup.json"
DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    KeyError,
    TypeError,
    ValueError,
    RuntimeError,  # a flipped flag reads as a password, or as an unknown compression
)


def one_at_a_time(home: Path) -> FileLock:
    """Or a backup could hold the cohorts from before a restore, and the database from after."""
    return FileLock(home / "backup.lock")

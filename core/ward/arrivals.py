"""What can be told of a file in the watched folder without reading it through."""

import os
import uuid
from pathlib import Path
from typing import NamedTuple

import psutil

from ..sources.hl7.framing import is_hl7

_UNFINISHED = (".tmp", ".part", ".partial", ".filepart")
_SELF_CHECKING = (".json", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods", ".zip", ".gz")
"""A part of such a file cannot be read at all."""


class Mark(NamedTuple):
    modified: int
    size: int


def is_sent(path: Path) -> bool:
    # A link would let whoever writes here have the server read any of its files.
    unfinished = path.name.startswith((".", "~")) or path.suffix.lower() in _UNFINISHED
    return not unfinished and not path.is_symlink() and path.is_file()


def mark_of(path: Path) -> Mark:
    status = path.stat()
    return Mark(status.st_mtime_ns, status.st_size)


def with_readable_name(path: Path) -> Path:
    """A name that is not UTF-8 could be neither opened by our readers nor written in an answer."""
    name = os.fsencode(path.name).decode(errors="replace")
    if name == path.name:
        return path
    return path.rename(path.with_name(f"{uuid.uuid4().hex[:6]}-{name[-50:]}"))


def holds_messages(path: Path) -> bool:
    with path.open("rb") as file:
        return is_hl7(file.read(1024))


def stops_within_a_line(path: Path) -> bool:
    if path.suffix.lower() in _SELF_CHECKING:
        return False
    with path.open("rb") as file:
        file.seek(max(path.stat().st_size - 2, 0))
        return not file.read().rstrip(b"\0").endswith((b"\n", b"\r", b"\x1c"))


def being_written() -> set[str]:
    """The files open to processes that this user may look at. Only Linux tells who only reads."""
    return {
        file.path
        for process in psutil.process_iter(["open_files"])
        for file in process.info["open_files"] or ()
        if getattr(file, "mode", "w") != "r"
    }

"""Where the watched folder's files go once they are read, and for how long."""

import os
import uuid
from datetime import datetime
from pathlib import Path
from typing import Any

import orjson

FOLDER_VARIABLE = "ATLAS_FEED_FOLDER"
DONE, REJECTED = "done", "rejected"
_PERSONAL = "_personal"
"""In the name of a file that may say who a patient is."""
_STAMP = f"{'[0-9]' * 8}-{'[0-9]' * 6}"


def watched_folder(workspace: Path) -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or workspace / "inbox").resolve()


def file_away(path: Path, answer: dict[str, Any] | None, personal: bool, now: float) -> Path:
    """One with an answer is rejected, and lies beside it."""
    folder = path.parent / (REJECTED if answer else DONE)
    folder.mkdir(0o700, exist_ok=True)
    mark = uuid.uuid4().hex[:6] + _PERSONAL * personal
    target = path.rename(folder / f"{_stamp(now)}-{mark}-{path.name[-50:]}")
    if answer:
        answer_beside(target).write_bytes(orjson.dumps(answer, option=orjson.OPT_INDENT_2))
    return target


def answer_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.answer.json")


def clear(folder: Path, until: float, only_personal: bool = False) -> None:
    """Delete the files that were moved there by then."""
    last = _stamp(until)
    for path in folder.glob(f"{_STAMP}-{f'??????{_PERSONAL}-' * only_personal}*"):
        if path.name[: len(last)] <= last:
            path.unlink(missing_ok=True)


def forget_people(workspace: Path, now: float) -> None:
    """When a stay is deleted. One patient cannot be picked out of a file."""
    for name in (DONE, REJECTED):
        clear(watched_folder(workspace) / name, now, only_personal=True)


def _stamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y%m%d-%H%M%S}"

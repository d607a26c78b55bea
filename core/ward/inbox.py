"""The watched folder: each file is fed once it is whole, then moved aside with its answer."""

from __future__ import annotations

import math
import os
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from pathlib import Path
from typing import Any

import orjson
from filelock import FileLock, Timeout

from ..errors import AtlasError
from ..faults import log_fault
from ..sources.plain.batch import Batch
from ..sources.plain.feed import NoHeaderError
from .arrivals import Mark, being_written, is_sent, mark_of, stops_within_a_line, with_readable_name
from .intake import FOLDER, Intake, NotStoredError

FOLDER_VARIABLE = "ATLAS_FEED_FOLDER"
KEPT_DAYS = 7
_SETTLED_SECONDS = 0.4
_OPEN_SECONDS = 2
_UNREADABLE_SECONDS = 10
_CUT_SHORT_SECONDS = 30
_FOLLOWED_SECONDS = 900
_BLOCK_BYTES = 4096
"""A copy that stalls or dies has written a whole number of blocks."""
_CUT_SHORT = "the file stops within this line, which may be cut short: end it with a line break"


@dataclass(frozen=True)
class _Seen:
    mark: Mark
    since: float
    grew: bool = False
    open_at: float = -math.inf
    """When a writer last had it open."""
    taken: int = 0
    """How many of its bytes were fed already, when they stopped within a line."""
    stuck: bool = False
    """It was fed as it is, and could not be moved."""


@dataclass(frozen=True)
class _Moved:
    name: str
    seen: _Seen
    at: float


class Inbox:
    def __init__(self, workspace: Path, intake: Intake) -> None:
        self.folder = Path(os.environ.get(FOLDER_VARIABLE) or workspace / "inbox").resolve()
        self._intake, self._lock = intake, FileLock(workspace / "inbox.lock", timeout=0)
        self._seen: dict[Path, _Seen] = {}
        self._moved: dict[Path, _Moved] = {}
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise AtlasError(f"The watched folder cannot be made: {error}") from error

    def look(self, now: float) -> None:
        """Servers take turns. A crash between storing and moving only repeats the rows."""
        with suppress(Timeout), self._lock:
            self._fetch_changed(now)
            self._survey(now)
            written = cache(being_written)  # asking every process is slow
            for path, seen in sorted(self._seen.items(), key=lambda pair: (pair[1].mark, pair[0])):
                if abs(now - seen.since) >= _SETTLED_SECONDS and not seen.stuck:
                    try:
                        self._read(path, seen, now, written)
                    except OSError as error:
                        log_fault("moving a fed file", error)
                        self._seen[path] = replace(seen, stuck=True)

    def _survey(self, now: float) -> None:
        former, self._seen = self._seen, {}
        for path in list(self.folder.iterdir()):
            with suppress(OSError):  # it has just gone, or cannot be renamed
                if is_sent(path):
                    path = with_readable_name(path)
                    seen = former.get(path) or _Seen(mark_of(path), now)
                    if (mark := mark_of(path)) != seen.mark:
                        seen = _Seen(mark, now, grew=True, taken=seen.taken)
                    self._seen[path] = seen

    def _fetch_changed(self, now: float) -> None:
        """A writer that we cannot see goes on writing to a file after it has been moved."""
        for path, moved in list(self._moved.items()):
            if abs(now - moved.at) > _FOLLOWED_SECONDS or not path.exists():
                del self._moved[path]
            elif mark_of(path) != moved.seen.mark and not (self.folder / moved.name).exists():
                self._fetch(path)

    def _fetch(self, path: Path) -> None:
        moved = self._moved.pop(path)
        self._seen[path.replace(self.folder / moved.name)] = moved.seen
        _answer_beside(path).unlink(missing_ok=True)

    def _read(self, path: Path, seen: _Seen, now: float, written: Callable[[], set[str]]) -> None:
        waited, batch = abs(now - seen.since), None
        try:
            # Half a line can be a valid row: platelets of 15, where 150 was meant.
            cut = stops_within_a_line(path)
            if (cut and waited < _CUT_SHORT_SECONDS) or abs(now - seen.open_at) < _OPEN_SECONDS:
                return
            if str(path) in written():
                self._seen[path] = replace(seen, open_at=now)
                return
            batch = self._intake.read_file(path)
            if mark_of(path) != seen.mark:
                return
            if seen.taken:
                batch = self._with_cut_row_retracted(batch, path.read_bytes()[: seen.taken])
            if cut and (seen.grew or seen.mark.size % _BLOCK_BYTES == 0):
                batch, cut = _without_last_line(batch), False
            answer = self._intake.store_file(batch).as_json()
        except NotStoredError:
            raise
        except Exception as error:
            if isinstance(error, NoHeaderError) and self._rejoin(path):
                return
            if waited < _UNREADABLE_SECONDS:
                return
            known = isinstance(error, AtlasError | OSError)
            answer = {"error": str(error) if known else log_fault("reading a fed file", error)}
            self._intake.note_refusal(FOLDER, reason="a file that cannot be read")
        taken = seen.mark.size if batch and cut else 0
        self._move(path, replace(seen, taken=taken), answer, now)

    def _rejoin(self, rest: Path) -> bool:
        """A writer that opens its file anew for each part leaves the rest of it with no header."""
        firsts = [path for path, moved in self._moved.items() if moved.name == rest.name]
        if firsts:
            with firsts[-1].open("ab") as first:
                first.write(rest.read_bytes())
            self._fetch(firsts[-1])
        return bool(firsts)

    def _with_cut_row_retracted(self, batch: Batch, start: bytes) -> Batch:
        def gist(row: Any) -> tuple[Any, ...]:
            return row.stay_id, row.variable, row.time, row.value, row.text

        whole = set(map(gist, batch.rows))
        cut = [row for row in self._intake.read_part(start) if gist(row) not in whole]
        rows = [row._replace(status="retracted", event_id=None, known_at=None) for row in cut]
        return replace(batch, rows=rows + batch.rows, lines=[0] * len(rows) + batch.lines)

    def _move(self, path: Path, seen: _Seen, answer: dict[str, Any], now: float) -> None:
        faulty = bool(answer.get("error") or answer.get("rejected"))
        folder = self.folder / ("rejected" if faulty else "done")
        folder.mkdir(exist_ok=True)
        target = path.rename(folder / f"{_stamp(now)}-{uuid.uuid4().hex[:6]}-{path.name[-50:]}")
        self._moved[target] = _Moved(path.name, seen, now)
        if faulty:
            _answer_beside(target).write_bytes(orjson.dumps(answer, option=orjson.OPT_INDENT_2))

    def clear(self, folder: str, until: float) -> None:
        """Delete the files that were moved there by then."""
        for path in self.folder.glob(f"{folder}/{'[0-9]' * 8}-*"):
            if path.name[: len(_stamp(until))] <= _stamp(until):
                path.unlink(missing_ok=True)


def _stamp(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment):%Y%m%d-%H%M%S}"


def _without_last_line(batch: Batch) -> Batch:
    last = max([*batch.lines, *(line for line, _ in batch.faults)], default=0)
    batch = batch.without({at: _CUT_SHORT for at, line in enumerate(batch.lines) if line == last})
    return batch.only(lambda line, row: line != last or bool(row.variable))  # nor may it wait


def _answer_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.answer.json")

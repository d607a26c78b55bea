"""The watched folder: each file is fed once it is whole, then moved aside with its answer."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock, Timeout

from ..concepts.facts import IDENTIFYING
from ..errors import AtlasError
from ..faults import log_fault
from ..sources.budget import TooLargeError
from ..sources.fhir.asides import is_error
from ..sources.plain.batch import Batch
from ..sources.plain.entries import WITHHELD
from ..sources.plain.feed import NoHeaderError
from ..sources.plain.live import DAY
from .arrivals import (
    Mark,
    being_written,
    holds_messages,
    is_sent,
    mark_of,
    stops_within_a_line,
    with_readable_name,
)
from .filing import DONE, answer_beside, clear, file_away, watched_folder
from .gate import FOLDER, NotStoredError
from .intake import MOST_BYTES, Intake
from .messages import Messages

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


class _Fed(NamedTuple):
    answer: dict[str, Any] | None
    """What was wrong with it."""
    personal: bool


class Inbox:
    def __init__(self, workspace: Path, intake: Intake, messages: Messages) -> None:
        self.folder = watched_folder(workspace)
        self._messages = messages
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
        answer_beside(path).unlink(missing_ok=True)

    def _read(self, path: Path, seen: _Seen, now: float, written: Callable[[], set[str]]) -> None:
        waited = abs(now - seen.since)
        try:
            # Half a line can be a valid row: platelets of 15, where 150 was meant.
            cut, messages = stops_within_a_line(path), holds_messages(path)
            stalled = cut and (seen.grew or seen.mark.size % _BLOCK_BYTES == 0)
            # Many a sender of HL7 leaves its last segment unended.
            patience = _OPEN_SECONDS if messages and not stalled else _CUT_SHORT_SECONDS
            if (cut and waited < patience) or abs(now - seen.open_at) < _OPEN_SECONDS:
                return
            if str(path) in written():
                self._seen[path] = replace(seen, open_at=now)
                return
            if seen.mark.size > MOST_BYTES:
                raise TooLargeError(
                    f"The file is over {MOST_BYTES >> 20} MB. Split it, or import it."
                )
            fed = (self._feed_messages if messages else self._feed_table)(path, seen, stalled)
            taken = seen.mark.size if cut and not stalled else 0
        except NotStoredError:
            raise
        except Exception as error:
            if isinstance(error, NoHeaderError) and self._rejoin(path):
                return
            if waited < _UNREADABLE_SECONDS:
                return
            known = isinstance(error, AtlasError | OSError)
            reason = str(error) if known else log_fault("reading a fed file", error)
            fed, taken = _Fed({"error": reason}, personal=True), 0
            self._intake.gate.note_refusal(FOLDER, reason="a file that cannot be read")
        if fed:
            self._moved[file_away(path, *fed, now)] = _Moved(
                path.name, replace(seen, taken=taken), now
            )

    def _feed_messages(self, path: Path, seen: _Seen, stalled: bool) -> _Fed | None:
        """None if it changed meanwhile. Nearly every file of HL7 has codes that nothing uses."""
        content = path.read_bytes()
        if mark_of(path) != seen.mark:
            return None
        receipt = self._messages.accept_file(content, stalled)
        faulty = any(is_error(reason) for _, reason in receipt.faults)
        return _Fed(receipt.as_json() if faulty else None, personal=True)

    def _feed_table(self, path: Path, seen: _Seen, stalled: bool) -> _Fed | None:
        batch = self._intake.read_file(path)
        if mark_of(path) != seen.mark:
            return None
        personal = any(row.variable in IDENTIFYING for row in batch.rows)
        personal |= any(WITHHELD in reason for _, reason in batch.faults)
        if seen.taken:
            batch = self._with_cut_row_retracted(batch, path.read_bytes()[: seen.taken])
        receipt = self._intake.store_file(_without_last_line(batch) if stalled else batch)
        return _Fed(receipt.as_json() if receipt.rejected else None, personal)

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

    def tidy(self, now: float) -> None:
        clear(self.folder / DONE, now - KEPT_DAYS * DAY)
        clear(self.folder / DONE, now - _FOLLOWED_SECONDS, only_personal=True)


def _without_last_line(batch: Batch) -> Batch:
    last = max([*batch.lines, *(line for line, _ in batch.faults)], default=0)
    batch = batch.without({at: _CUT_SHORT for at, line in enumerate(batch.lines) if line == last})
    return batch.only(lambda line, row: line != last or bool(row.variable))  # nor may it wait

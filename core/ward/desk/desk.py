"""What the intake asks of every batch: whose rows to store, which must wait, and what to count."""

from __future__ import annotations

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import orjson

from ...fed_row import Row
from ...sources.plain.batch import Batch
from ...sources.plain.checking import IGNORED, LONGEST_TEXT
from ...sources.plain.unknown_rows import UnknownRow
from ...store.journal import Journal, Step
from ...store.tallies import Tallies
from ...store.unplaced import Unplaced
from ...store.waiting import Subject, Waiting, WaitingRow
from ...store.workspace import Workspace
from .choices import chosen_keys, feed_mapping
from .held import Source
from .locations import Locations

MESSAGES, MINUTES, REJECTIONS, DOUBTED = "messages", "minutes", "rejections", "doubted"
VARIABLES, LOCATIONS, UNKNOWN, LOST = "variables", "locations", "unknown", "lost"
_CAUSE = re.compile(r"""[^:('"]*""")


class Desk:
    def __init__(self, workspace: Workspace, journal: Journal, clock: Callable[[], float]) -> None:
        self.saved, self.journal, self.clock = workspace.saved, journal, clock
        self.tallies, self.waiting = Tallies(workspace.database), Waiting(workspace.database)
        self.locations = Locations(journal, Unplaced(workspace.database))

    def count(self, sender: str, kind: str, reasons: Iterable[str] = ()) -> None:
        """One message, with the reasons for which it or its rows were rejected."""
        now = self.clock()
        self.tallies.add(MESSAGES, sender, kind, now)
        self.tallies.add(MINUTES, sender, str(int(now // 60)), now)
        for reason in reasons:
            self.tallies.add(REJECTIONS, sender, cause_of(reason), now)

    def count_stored(self, batch: Batch, received: float) -> None:
        for variable, count in Counter(row.variable for row in batch.rows).items():
            self.tallies.add(VARIABLES, "", variable or "", received, count)
        for subject, count in Counter(map(_subject, _unmapped(batch))).items():
            self.tallies.add(UNKNOWN, "", label_of_subject(subject), received, count)

    def count_seen(self, batch: Batch, placed: list[Row]) -> None:
        now, seen = self.clock(), (*batch.rows, *placed)
        for ward, count in Counter(row.text for row in seen if row.variable == "ward").items():
            if ward:
                self.tallies.add(LOCATIONS, "", ward, now, count)
        for _, row in batch.unread:
            self.tallies.add(DOUBTED, "", row.variable or "", now)

    def sift(
        self, batch: Batch, placed: list[Row], source: Source, received: float | None = None
    ) -> tuple[Batch, list[Row], list[Step]]:
        """Without the patients who are elsewhere. `placed` put new stays in the sender's ward.

        `received` is given for rows that have waited. The steps keep what is to wait.
        """
        steps, now = list[Step](), received or self.clock()
        if chosen := chosen_keys(self.saved):
            lines = batch.lines + [-1] * len(placed)
            both = replace(batch, rows=batch.rows + placed, lines=lines)
            ours, steps = self.locations.sift(both, source, chosen, now, late=bool(received))
            placed = [row for line, row in zip(ours.lines, ours.rows, strict=True) if line < 0]
            batch = ours.only(lambda line, _: line >= 0)
        if unmapped := _unmapped(batch):
            position = self.journal.head().position
            rows = [waiting_row(one, source, now, position) for one in unmapped]
            steps.append(partial(self.waiting.add, rows))
        return batch, placed, steps

    def corrections(self) -> Sequence[dict[str, str]]:
        return feed_mapping(self.saved).entries


def cause_of(reason: str) -> str:
    """Without the rest, which quotes what was sent."""
    return _CAUSE.findall(reason)[0].strip()


def label_of_subject(subject: Subject) -> str:
    """The count outlasts the stay, and so may not hold the word."""
    return _digest(orjson.dumps(subject))


def waiting_row(unknown: UnknownRow, source: Source, now: float, position: int) -> WaitingRow:
    cells = {role: _cut(text) for role, text in unknown.cells.items()}
    row = unknown.row
    ids = _cut(row.stay_id or ""), _cut(row.patient_id or "")
    body = orjson.dumps([list(source), cells, row.revision, row.digest])
    about = (*_subject(unknown), cells.get("variable", ""), *ids, row.time or 0)
    return WaitingRow(_digest(orjson.dumps(ids) + body), *about, now, position, 0, body.decode())


def unpacked(row: WaitingRow) -> tuple[Source, dict[str, str], dict[str, Any]]:
    """Its sender, its row of the long table, and its FHIR version."""
    source, cells, revision, digest = orjson.loads(row.body)
    cells |= {"stay_id": row.stay_id, "patient_id": row.patient_id}
    return Source.of(source), cells, {"revision": revision, "digest": digest}


def _unmapped(batch: Batch) -> list[UnknownRow]:
    return [one for _, one in batch.unknown if one.reason != IGNORED]


def _subject(unknown: UnknownRow) -> Subject:
    return unknown.about, _cut(unknown.word)


def _cut(text: str) -> str:
    """What is too long, or holds a NUL, is still too long for the check."""
    return (text.replace("\0", "?") + "?" * LONGEST_TEXT * ("\0" in text))[: LONGEST_TEXT + 1]


def _digest(content: bytes) -> str:
    return hashlib.blake2b(content, digest_size=16).hexdigest()

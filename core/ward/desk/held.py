"""The rows of patients who are in no chosen ward, in case their transfer is on its way.

Those of a patient whom the feed has put elsewhere are in memory alone. The others go to disk.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple
from uuid import uuid4

import orjson

from ...fed_row import Row
from ...sources.plain.batch import Batch
from ...sources.plain.checking import LONGEST_TEXT
from ...sources.plain.unknown_rows import UnknownRow
from ...store.unplaced import Parcel

HELD_HOURS = 6
MOST_HELD = 200_000


class Source(NamedTuple):
    sender: str
    ward: str | None = None
    """Set when the sender may feed only that one."""
    units: tuple[tuple[str, str], ...] = ()

    @classmethod
    def of(cls, stored: list) -> Source:
        sender, ward, units = stored
        return cls(sender, ward, tuple(map(tuple, units)))


@dataclass
class _Piece:
    at: float
    source: Source
    batch: Batch
    owners: list[str | None]


def owner(row: Row) -> str | None:
    return row.stay_id or row.patient_id


def parcels_of(batch: Batch, source: Source, now: float, position: int) -> list[Parcel]:
    parts = defaultdict[str | None, tuple[list, ...]](lambda: ([], [], [], []))
    for line, row in zip(batch.lines, batch.rows, strict=True):
        parts[owner(row)][0].append((line, row))
    for line, row in batch.unread:
        parts[owner(row)][1].append((line, row))
    for line, one in batch.unknown:
        parts[owner(one.row)][2].append((line, one))
    for line, row in batch.alarming:
        parts[owner(row)][3].append((line, row))
    parcels = []
    for whose, lists in parts.items():
        body, size = orjson.dumps([source, *lists], default=list).decode(), sum(map(len, lists))
        if whose and len(whose) <= LONGEST_TEXT and "\0" not in whose:  # or no stay has such an id
            parcels.append(Parcel(uuid4().hex, whose, now, position, size, body))
    return parcels


def opened(parcels: Iterable[Parcel]) -> Iterator[tuple[Source, Batch, list[Parcel]]]:
    """Those of one sender and owner together."""
    groups = defaultdict(list)
    for parcel in parcels:
        source, *lists = orjson.loads(parcel.body)
        groups[Source.of(source), parcel.owner].append((_batch_of(*lists), parcel))
    for (source, _), pairs in groups.items():
        yield source, Batch.joined([batch for batch, _ in pairs]), [one for _, one in pairs]


def _batch_of(rows: list, unread: list, unknown: list, alarming: Iterable = ()) -> Batch:
    return Batch(
        rows=[Row(*row) for _, row in rows],
        sent=0,
        faults=[],
        lines=[line for line, _ in rows],
        unread=[(line, Row(*row)) for line, row in unread],
        unknown=[(line, UnknownRow(Row(*row), *rest)) for line, (row, *rest) in unknown],
        alarming=[(line, Row(*row)) for line, row in alarming],
    )


class Held:
    """For one thread at a time."""

    def __init__(self) -> None:
        self._pieces: deque[_Piece] = deque()
        self.size = 0

    def add(self, batch: Batch, source: Source, now: float) -> None:
        if owners := [owner(row) for _, row in batch.everything()]:
            self._pieces.append(_Piece(now, source, replace(batch, faults=[]), owners))
            self.size += len(owners)

    def rows(self) -> Iterator[Row]:
        return (row for piece in self._pieces for _, row in piece.batch.everything())

    def take(self, owners: Collection[str | None]) -> dict[Source, Batch]:
        found = defaultdict(list)
        for piece in self._pieces if owners else ():
            if len(rest := [one for one in piece.owners if one not in owners]) < len(piece.owners):
                found[piece.source].append(piece.batch.only(lambda _, row: owner(row) in owners))
                piece.batch = piece.batch.only(lambda _, row: owner(row) not in owners)
                self.size, piece.owners = self.size - len(piece.owners) + len(rest), rest
        return {source: Batch.joined(parts) for source, parts in found.items()}

    def let_go(self, now: float) -> int:
        """Of what has been held too long, or is too much. Gives the number of rows."""
        before, pieces = self.size, self._pieces
        while pieces and (self.size > MOST_HELD or now - pieces[0].at > HELD_HOURS * 3600):
            self.size -= len(pieces.popleft().owners)
        return before - self.size

"""The rows of patients elsewhere, in memory alone, in case their transfer is on its way."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...fed_row import Row
from ...sources.plain.batch import Batch

HELD_HOURS = 6
MOST_HELD = 200_000


class Source(NamedTuple):
    sender: str
    ward: str | None = None
    """Set when the sender may feed only that one."""
    units: tuple[tuple[str, str], ...] = ()


@dataclass
class _Piece:
    at: float
    source: Source
    batch: Batch
    owners: list[str | None]


def owner(row: Row) -> str | None:
    return row.stay_id or row.patient_id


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

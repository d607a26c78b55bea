"""When a stay has been in the chosen wards, and so which of its rows are stored."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from ...access.roles import ward_key
from ...fed_row import Row
from ...sources.plain.episodes import ENDINGS
from ...store.people import instant

MOVES = ("admitted", "ward", *ENDINGS)
_LEFT = "left the wards"
"""The `detail` of a discharge that was sent as a transfer."""


@dataclass
class Course:
    chosen: Collection[str]
    until: float = -math.inf
    """When it last left. Infinite while it is there, and minus that if it never was."""
    left: float | None = None
    """The time of the stored transfer out that has not been followed by a return."""
    places: list[tuple[float, bool]] = field(default_factory=list)
    """From when it was in a chosen ward, or was not."""
    leavings: set[Row] = field(default_factory=set)
    """The transfers that took it out."""
    corrections: frozenset[Row] = frozenset()
    """Places elsewhere that are stored as they are."""

    @classmethod
    def of(cls, moves: Iterable[Row], chosen: Collection[str]) -> Course:
        course, since = cls(chosen), -math.inf
        stated = (row for row in moves if row.status != "retracted")
        ordered = sorted(stated, key=lambda row: (when(row), MOVES.index(row.variable or "")))
        placed = max((when(row) for row in ordered if row.variable == "ward"), default=-math.inf)
        for row in ordered:
            at = when(row)
            if is_in(row, chosen):
                since = since if course.present else at
                course.until, course.left = math.inf, None
                course.places.append((at, True))
            elif row.variable == "ward":
                course.places.append((at, False))
                if course.present:  # at one moment, the later row puts the place right
                    course.until = at if at > since else -math.inf
                    course.leavings.add(row)
            elif row.variable == "admitted":  # again, into its last ward if none is named
                if at > placed and course.places and course.places[-1][1]:
                    course.until = math.inf
            elif row.time is not None:
                course.until = at if course.present else course.until
                if row.detail == _LEFT:
                    course.places.append((at, False))
                    course.left = at
        return course

    @property
    def present(self) -> bool:
        return self.until == math.inf

    def is_unmoved_by(self, move: Row) -> bool:
        """True of most rows that only repeat where a stay is."""
        if move.status == "retracted" or move.digest:
            return False
        if self.present:
            return is_in(move, self.chosen) or move.variable == "admitted"
        if move.variable == "admitted":
            return when(move) < self.until
        away = move.variable == "ward" and not is_in(move, self.chosen)
        return away and (move.time is None or when(move) > self.until)

    def covers(self, row: Row) -> bool:
        """A late result counts if it was taken before the stay left."""
        if self.until == -math.inf or row.status == "retracted":
            return self.until > -math.inf
        if row.variable == "ward":
            return is_in(row, self.chosen) or row in self.leavings or row in self.corrections
        if row.time is None or row.variable == "born":
            return self.present
        if row.variable in ("bed", *ENDINGS):
            at = when(row)
            if not next((here for then, here in reversed(self.places) if then <= at), True):
                return False
        return when(row) <= self.until

    def as_stored(self, row: Row) -> list[Row]:
        """A transfer out is a discharge, and so is what cancels it."""
        discharge = row._replace(variable="outcome", text="discharged", detail=_LEFT)
        if row.status != "retracted":
            return [discharge if row in self.leavings else row]
        if self.left is None or row.variable not in ("ward", *ENDINGS):
            return [row]
        # Unless the stay is back, what is cancelled happened elsewhere and was never stored.
        undone = when(row) == self.left or self.present
        return [discharge] if undone and row.variable == "ward" else []


def when(row: Row) -> float:
    return -math.inf if row.time is None else instant(row.time, row.clock)


def is_in(row: Row, chosen: Collection[str]) -> bool:
    """Whether the row puts its stay in one of these wards."""
    return row.variable == "ward" and ward_key(row.text or "") in chosen

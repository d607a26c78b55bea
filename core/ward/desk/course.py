"""When a stay has been in the chosen wards, and so which of its rows are stored."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress
from uuid import uuid4

from ...access.roles import ward_key
from ...fed_row import Row
from ...sources.plain.assembly import BEYOND_THE_STAY
from ...sources.plain.episodes import ENDINGS, OPENINGS
from ...sources.plain.revisions import standing
from ...sources.plain.rows import Rows
from ...store.people import instant
from ..unread import gap_note

MOVES = ("admitted", "ward", *ENDINGS)
_LEFT, _UNCHOSEN = "left the wards", "ward not chosen"
"""The `detail` of the rows by which we end a stay."""
_STRAIGHT_IN_SECONDS = 15 * 60


@dataclass
class Course:
    chosen: Collection[str]
    since: float = -math.inf
    """When it last came in."""
    until: float = -math.inf
    """When it last left. Infinite while it is there, and minus that if it never was."""
    places: list[tuple[float, bool]] = field(default_factory=list)
    """From when it was in a chosen ward, or was not."""
    leavings: list[Row] = field(default_factory=list)
    """The transfers that took it out."""
    settled: dict[Row, bool] = field(default_factory=dict)
    """Whether these are stored, whatever their time."""

    @classmethod
    def of(cls, rows: Sequence[Row], chosen: Collection[str]) -> Course:
        """From rows of one stay, in the order of their arrival."""
        course = cls(chosen)
        moves = [r for r in _standing(rows) if r.variable in MOVES and not _is_ours(r)]
        moves.sort(key=lambda row: (_when(row), MOVES.index(row.variable or "")))
        placed = max((_when(row) for row in moves if row.variable == "ward"), default=-math.inf)
        for row in moves:
            at = _when(row)
            if is_in(row, chosen):
                course.since, course.until = course.since if course.present else at, math.inf
                course.places.append((at, True))
            elif row.variable == "ward":
                course.places.append((at, False))
                if course.present:  # at one moment, the later row puts the place right
                    course.until = at if at > course.since else -math.inf
                    course.leavings += [row] * (at > course.since)
            elif row.variable == "admitted":  # again, into its last ward if none is named
                if at > placed and course.places and course.places[-1][1]:
                    course.until = math.inf
            elif row.time is not None and course.present:
                course.until = at
        return course

    @property
    def present(self) -> bool:
        return self.until == math.inf

    @property
    def ever(self) -> bool:
        return self.until > -math.inf

    def is_unmoved_by(self, move: Row) -> bool:
        """True of most rows that only repeat where a stay is."""
        if move.status == "retracted" or move.digest:
            return False
        if move.variable == "bed":
            return True
        if self.present:
            return is_in(move, self.chosen) or move.variable == "admitted"
        if move.variable == "admitted":
            return _when(move) < self.until
        away = move.variable == "ward" and not is_in(move, self.chosen)
        return away and (move.time is None or _when(move) > self.until)

    def covers(self, row: Row) -> bool:
        """A late result counts if it was taken before the stay left."""
        if row in self.settled:
            return self.settled[row]
        if not self.ever or row.status == "retracted" or row.variable == "merged_into":
            return self.ever
        if row.variable == "ward":
            return is_in(row, self.chosen) or row in self.leavings
        at = _when(row)
        here = (here for then, here in reversed(self.places) if then <= at)
        if row.variable == "bed" and not next(here, True):
            return False
        return self.present or (row.variable != "born" and -math.inf < at <= self.until)


def mending(rows: Sequence[Row], chosen: Collection[str]) -> Iterator[Row]:
    """The rows that end a stay which lies elsewhere, or that take back an ending now untrue."""
    left, rows = {_when(row) for row in Course.of(rows, chosen).leavings}, _standing(rows)
    ours, sent = list(filter(_is_ours, rows)), [row for row in rows if not _is_ours(row)]
    wards = sorted((row for row in sent if row.variable == "ward"), key=_when)
    here = not chosen or any(is_in(row, chosen) for row in wards[-1:])
    untrue = [row for row in ours if (here if row.detail == _UNCHOSEN else _when(row) not in left)]
    yield from (row._replace(status="retracted") for row in untrue)
    placed = max((_when(row) for row in sent if row.variable in OPENINGS), default=-math.inf)
    endings = (row for row in rows if row.variable in ENDINGS and row not in untrue)
    timed = [row for row in sent if row.time and row.variable not in BEYOND_THE_STAY]
    if here or not timed or any(row.time is None or _when(row) >= placed for row in endings):
        return
    last = wards[-1] if placed in left else max(timed, key=_when)
    ending = Row.fact(last.stay_id, "ended", None)._replace(
        time=last.time, clock=last.clock, detail=_UNCHOSEN, event_id=uuid4().hex
    )
    if placed not in left:
        yield ending
        return
    yield ending._replace(variable="outcome", text="discharged", detail=_LEFT)
    # So that it is listed with the ended stays of the ward that it left.
    ward = [row.text for row in wards if is_in(row, chosen)][-1]
    yield ending._replace(variable="ward", text=ward, detail=_LEFT)


def gap_before(rows: Sequence[Row], chosen: Collection[str]) -> list[Row]:
    """A note for a stay that was elsewhere, since what was held is never sure to be all."""
    timed = [row for row in _standing(rows) if row.variable in MOVES and row.time]
    course = Course.of(timed, chosen)
    ended = [_when(row) for row in rows if _is_ours(row)]  # even if that was taken back
    if not course.present:
        return []
    if course.since - min(map(_when, timed)) <= _STRAIGHT_IN_SECONDS and not ended:
        return []
    note = gap_note(timed[0].stay_id, max([course.since, *ended]))
    return [] if note in rows else [note]


def is_in(row: Row, chosen: Collection[str]) -> bool:
    """Whether the row puts its stay in one of these wards."""
    return row.variable == "ward" and ward_key(row.text or "") in chosen


def _standing(rows: Sequence[Row]) -> list[Row]:
    revised = any(row.status or row.event_id for row in rows)
    return list(compress(rows, standing(Rows.of(rows))) if revised else rows)


def _is_ours(row: Row) -> bool:
    return row.detail in (_LEFT, _UNCHOSEN)


def _when(row: Row) -> float:
    return -math.inf if row.time is None else instant(row.time, row.clock)

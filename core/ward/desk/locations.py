"""Keeps the patients outside the chosen wards out of the database."""

from __future__ import annotations

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial

from ...concepts.facts import IDENTIFYING
from ...fed_row import Row
from ...sources.plain.batch import Batch
from ...sources.plain.episodes import ENDINGS
from ...store.journal import Head, Journal, Step
from ...store.unplaced import Unplaced
from ..record import LiveRecord
from .course import MOVES, Course, gap_before, is_in, mending
from .held import MOST_HELD, Held, Source, opened, owner, parcels_of

_MOST_UNREAD = 50_000
_PLACING = (*MOVES, "bed")
_NEVER_ON_DISK = set(IDENTIFYING) - {"allergy"}


class Locations:
    """`chosen` holds the keys of the wards. With none, every location is one."""

    def __init__(self, journal: Journal, unplaced: Unplaced) -> None:
        self._journal, self.held, self.unplaced = journal, Held(), unplaced
        self._elsewhere = OrderedDict[str | None, None]()
        # Sifting and holding are one act, or a transfer in could slip between them.
        self._lock = threading.RLock()
        self._head, self._chosen = Head("", 0, None), frozenset[str]()
        self._courses: dict[str, Course] = {}
        self._moved: set[Row] = set()

    def sift(
        self, batch: Batch, source: Source, chosen: frozenset[str], now: float, late: bool = False
    ) -> tuple[Batch, list[Step]]:
        """What is to be stored. The rest is held, in part by the steps.

        `late` rows came before what is stored now.
        """
        with self._lock:
            self._follow(chosen)
            courses, stays = self._courses_after([row for _, row in batch.everything()], late)
            elsewhere = self.elsewhere(() if late else batch.rows, chosen)

            def courses_of(row: Row) -> list[Course]:
                return [
                    courses[one]
                    for one in ([row.stay_id] if row.stay_id else stays[row.patient_id])
                ]

            def is_ours(_line: int, row: Row) -> bool:
                return not owner(row) or any(course.covers(row) for course in courses_of(row))

            def is_unplaced(_line: int, row: Row) -> bool:
                placed = owner(row) in elsewhere or any(one.present for one in courses_of(row))
                return not placed and row.variable not in _NEVER_ON_DISK

            rest = batch.only(lambda *one: not is_ours(*one))
            self.held.add(rest.only(lambda *one: not is_unplaced(*one)), source, now)
            parcels = parcels_of(rest.only(is_unplaced), source, now, self._head.position)
            for row in batch.rows:
                if row.variable in ENDINGS:  # they may come back to any ward
                    self._elsewhere.pop(row.patient_id, None)
            return batch.only(is_ours), [partial(self.unplaced.add, parcels)] if parcels else []

    def elsewhere(self, rows: Iterable[Row], chosen: frozenset[str]) -> Collection[str | None]:
        """The stays and patients last put in a ward that is not chosen, by these rows or before."""
        with self._lock:
            for row in (row for row in rows if row.variable == "ward"):
                for one in filter(None, (row.stay_id, row.patient_id)):
                    self._elsewhere.pop(one, None)
                    if not is_in(row, chosen):
                        self._elsewhere[one] = None
            while len(self._elsewhere) > MOST_HELD:
                self._elsewhere.popitem(last=False)
            return self._elsewhere

    def arrivals(self, chosen: frozenset[str]) -> tuple[set[str], dict[Source, Batch]]:
        """The stays that have moved since the last call, and their rows that were in memory."""
        with self._lock:
            self._follow(chosen)
            moved, self._moved = self._moved, set()
            taken = self.held.take({one for row in moved for one in (row.stay_id, row.patient_id)})
        return {row.stay_id for row in moved if row.stay_id}, taken

    def put_back(self, batches: Mapping[Source, Batch], now: float) -> None:
        """What could not be stored, to be tried again."""
        with self._lock:
            for source, batch in batches.items():
                self.held.add(batch, source, now)
                self._moved.update(row for _, row in batch.everything())

    def revise(self, owners: set[str | None], change: Callable[[Row], Row], now: float) -> None:
        """Changes what is held of these stays or patients, and has it looked at again."""

        def changed(batch: Batch) -> Batch:
            return replace(batch, rows=list(map(change, batch.rows)))

        with self._lock:
            self.put_back({by: changed(one) for by, one in self.held.take(owners).items()}, now)
        for source, batch, old in opened(self.unplaced.of(owners)):
            new = parcels_of(changed(batch), source, old[-1].received, 0)
            self._journal.commit(
                [partial(self.unplaced.remove, old), partial(self.unplaced.add, new)]
            )

    def let_go(self, now: float) -> int:
        with self._lock:
            return self.held.let_go(now)

    def held_ids(self) -> set[str]:
        with self._lock:
            ids = {one for row in self.held.rows() for one in (row.stay_id, row.patient_id) if one}
        return ids | self.unplaced.owners()

    def additions(self, stay_ids: Iterable[str], chosen: frozenset[str]) -> list[Row]:
        """Our own rows, for stays that have moved."""
        records = map(self._rows, stay_ids)
        return [row for own in records for row in (*mending(own, chosen), *gap_before(own, chosen))]

    def forget(self) -> None:
        with self._lock:
            self._courses.clear()

    def _courses_after(
        self, rows: list[Row], late: bool
    ) -> tuple[dict[str, Course], dict[str | None, set[str]]]:
        """Of each stay that the rows concern, once they are stored; and each patient's stays."""
        moves, stays = defaultdict(list), defaultdict(set)
        for row in rows:
            if row.stay_id:
                stays[row.patient_id].add(row.stay_id)
                if row.variable in _PLACING:
                    moves[row.stay_id].append(row)
        loose = {row.patient_id for row in rows if row.patient_id and not row.stay_id}
        for patient_id, stay_id in self._journal.stays_of(loose):
            stays[patient_id].add(stay_id)
        stay_ids = {stay_id for theirs in stays.values() for stay_id in theirs}
        for stay_id in self._journal.stored_among(stay_ids - self._courses.keys()):
            self._courses[stay_id] = Course.of(self._rows(stay_id, *MOVES), self._chosen)
        return {one: self._after(one, moves[one], late) for one in stay_ids}, stays

    def _after(self, stay_id: str, moves: list[Row], late: bool) -> Course:
        before = self._courses.get(stay_id)
        if before is None:
            somewhere = any(is_in(row, self._chosen) for row in moves)  # most are not
            return Course.of(moves if somewhere else [], self._chosen)
        if all(map(before.is_unmoved_by, moves)):
            return before
        after = Course.of([*self._rows(stay_id, *MOVES), *moves], self._chosen)
        if not before.present or after.ever:
            return after
        # The rows say that it never was here. If they are old, what is stored has put them right.
        if late:
            places = (row for row in moves if row.digest or row.variable in ("ward", "bed"))
            return replace(before, settled=dict.fromkeys(places, False))
        return replace(after, settled=dict.fromkeys(moves, True))

    def _follow(self, chosen: frozenset[str]) -> None:
        """Any server may have written, so the journal says which courses still hold."""
        head, known = self._journal.head(), self._head
        afresh = head.identity != known.identity or head.position - known.position > _MOST_UNREAD
        if afresh or chosen != self._chosen:
            self._courses.clear()
            held = list(self.held.rows())
            owners = {one for one in map(owner, held) if one}
            stored = self._journal.stored_among(owners)
            stored |= {patient_id for patient_id, _ in self._journal.stays_of(owners)}
            self._moved.update(
                row for row in held if not chosen or owner(row) in stored or is_in(row, chosen)
            )
        elif head.position > known.position:
            new = self._journal.between(known.position, head.position).values()
            withdrawn = self._journal.versions(row for row in new if not row.variable).values()
            for row in (row for row in {*new, *withdrawn} if row.variable in MOVES):
                course = self._courses.get(row.stay_id or "")
                if row in withdrawn or not (course and course.is_unmoved_by(row)):
                    self._courses.pop(row.stay_id or "", None)
                    self._moved.add(row)
        self._head, self._chosen = head, chosen

    def _rows(self, stay_id: str, *variables: str) -> list[Row]:
        """A retraction may name neither a stay nor a variable."""
        rows = LiveRecord(self._journal, stay_id).rows
        own = rows.having("stay_id", stay_id) | ~rows["variable"].filled
        return rows.take(
            own & rows.having("variable", "", *variables) if variables else own
        ).tuples()

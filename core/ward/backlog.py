"""Brings through the rows that waited for a mapping or for an admission, and lets old ones go."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cache, partial

from ..errors import AtlasError
from ..fed_row import Row
from ..sources.options import ReadOptions
from ..sources.plain.batch import Batch
from ..sources.plain.feed import check_rows
from ..sources.plain.live import DAY
from ..store.database import in_parts
from ..store.journal import Step, event_key
from ..store.waiting import TakenError, WaitingRow
from .desk.choices import FeedMapping, chosen_keys, feed_mapping
from .desk.desk import (
    DOUBTED,
    LOCATIONS,
    LOST,
    MESSAGES,
    MINUTES,
    REJECTIONS,
    UNKNOWN,
    unpacked,
    waiting_row,
)
from .desk.held import HELD_HOURS, Source, opened
from .earlier import forget_others
from .gate import Gate
from .scope import within_ward
from .unread import flag_notes, notes_of
from .vetting import check_hours

WAITING_DAYS = 7
MOST_WAITING, MOST_OF_ONE = 200_000, 10_000
UNMAPPED, ELSEWHERE = "unmapped", "elsewhere"
_TRIM_SECONDS = 20
_ROWS_AT_ONCE = 1000
_MOST_COUNTS = 2000


class Backlog:
    """Each server takes a `step` twice a second."""

    def __init__(self, gate: Gate, wards_ever: Callable[[str], Collection[str]]) -> None:
        self._desk, self._gate, self._wards_ever = gate.desk, gate, wards_ever
        self._journal, self._chosen = gate.desk.journal, frozenset[str]()
        self._moved = set[str]()
        self._versions, self._trimmed = (0, 0), 0.0
        """Of the mapping: the last that was applied, and the last that was applied twice."""

    def step(self) -> None:
        desk, now = self._desk, self._desk.clock()
        self._follow_moves(now)
        kept, due = feed_mapping(desk.saved), abs(now - self._trimmed) >= _TRIM_SECONDS
        # Twice, since a request that was checked by the old mapping may be stored after the first.
        if kept.version != self._versions[due]:
            self.release(kept)
            self._trimmed, self._versions = now, (kept.version, self._versions[0])
        if due:
            lost = desk.waiting.trim(now - WAITING_DAYS * DAY, MOST_OF_ONE, MOST_WAITING)
            self._count_lost(UNMAPPED, lost)
            self._count_lost(ELSEWHERE, desk.locations.unplaced.let_go(now - HELD_HOURS * 3600))
            desk.tallies.trim(_MOST_COUNTS)
            self._trimmed = now

    def tidy(self) -> None:
        tallies, now = self._desk.tallies, self._desk.clock()
        tallies.forget([MINUTES], now - 3600)
        tallies.forget([UNKNOWN, LOST, REJECTIONS, DOUBTED], now - WAITING_DAYS * DAY)
        tallies.forget([LOCATIONS, MESSAGES], now - 90 * DAY)
        self._desk.locations.forget()
        if chosen_keys(self._desk.saved):
            forget_others(self._desk.saved, self._wanted_among)

    def _wanted_among(self, ids: set[str]) -> set[str]:
        """The stays and patients that are stored or held."""
        journal = self._journal
        merged = {one for said in journal.people.merges() for one in (said.patient_id, said.text)}
        patients = {patient_id for patient_id, _ in journal.stays_of(ids)}
        return self._desk.locations.held_ids() | journal.stored_among(ids) | patients | merged

    def release(self, kept: FeedMapping) -> None:
        """Checks again the rows of which the mapping speaks."""
        mapping, waiting = kept.mapping, self._desk.waiting
        through = self._journal.head().position

        @cache
        def speaks(about: str, word: str, variable: str) -> bool:
            return bool(mapping.stated(variable)) or mapping.word(about, word) != word

        digests = [digest for digest, *what in waiting.untried(kept.version) if speaks(*what)]
        for part in in_parts(digests, _ROWS_AT_ONCE):
            for source, rows in by_source(waiting.among(part)):
                with suppress(TakenError):
                    self._bring_through(rows, source, kept, through)

    def check(self, rows: Sequence[WaitingRow], source: Source, kept: FeedMapping) -> Batch:
        """As their sender's rows would be checked now. Each line is a place among the rows."""
        _, cells, versions = zip(*map(unpacked, rows), strict=True)

        def versioned(line: int, row: Row) -> Row:
            return row._replace(**versions[line])

        def check(now: datetime, options: ReadOptions) -> Batch:
            options = replace(options, corrections=kept.entries)
            batch = check_rows(list(cells), now, options, range(len(rows)))
            unknown = [(n, one._replace(row=versioned(n, one.row))) for n, one in batch.unknown]
            return replace(batch, rows=[*map(versioned, batch.lines, batch.rows)], unknown=unknown)

        return self._gate.checked(check, source.ward, dict(source.units))

    def _bring_through(
        self, rows: list[WaitingRow], source: Source, kept: FeedMapping, through: int
    ) -> None:
        """A row that is still rejected waits on, so that a wrong mapping loses nothing."""
        desk, placed = self._desk, list[Row]()
        try:
            batch = self.check(rows, source, kept)
            check_hours(batch.rows)
            if source.ward is not None:
                batch, placed = within_ward(batch, source.ward, self._journal, self._wards_ever)
        except AtlasError:
            return
        still = {line: rows[line] for line, _ in batch.faults}
        for line, one in batch.unknown:
            if one.about != rows[line].about:  # its code is known now, but not its unit
                still[line] = waiting_row(one, source, rows[line].received, rows[line].position)
        # The flag of a row that is now ignored stays on its tile.
        read = [rows[line] for line in sorted({*batch.lines} - still.keys())]
        batch = replace(batch, unknown=[])
        batch = batch.only(lambda line, row: not self._is_outdated(row, rows[line], through))
        batch, placed, steps = desk.sift(batch, placed, source, desk.clock())
        steps += [
            partial(desk.waiting.take, rows, kept.version),
            partial(desk.waiting.add, [r._replace(tried=kept.version) for r in still.values()]),
        ]
        notes, now = list(self._gate.notes(batch, source.ward)), desk.clock()
        for row in read:
            notes += flag_notes(row.stay_id, row.patient_id, unpacked(row)[1], now, read=True)
        self._store([*batch.rows, *(placed if batch.rows else ()), *notes], steps)
        self._gate.count_stored(batch, source.ward, rows[-1].received)

    def _is_outdated(self, row: Row, waited: WaitingRow, through: int) -> bool:
        """Of two versions that only their order tells apart, the one that waited is the earlier."""
        if row.status != "corrected" and not row.digest:
            return False
        if row.event_id:
            rivals = self._journal.versions([row])
        else:
            rivals = self._journal.of_period(row.stay_id or "", waited.time, waited.time)
        return any(
            waited.position < position <= through
            and (event_key(rival) or rival.variable) == (event_key(row) or row.variable)
            and (rival.revision, rival.known_at) == (row.revision, row.known_at)
            and rival.status in (row.status, "retracted")
            and not (row.digest and rival.digest == row.digest)
            for position, rival in rivals.items()
        )

    def _follow_moves(self, now: float) -> None:
        locations, chosen = self._desk.locations, chosen_keys(self._desk.saved)
        for source, held, parcels in opened(locations.unplaced.due(everyone=not chosen)):
            taking = partial(locations.unplaced.remove, parcels)
            self._let_in(source, held, parcels[-1].received, taking)
        if chosen != self._chosen:
            self._moved |= self._journal.open_or_recent_stays(now - HELD_HOURS * 3600)
        elif not chosen:
            return
        moved, arrived = locations.arrivals(chosen)
        self._moved |= moved
        try:
            for source, batch in arrived.items():
                self._let_in(source, batch, now)
        except Exception:
            locations.put_back(arrived, now)
            raise
        self._store(locations.additions(self._moved, chosen), [])
        self._count_lost(ELSEWHERE, locations.let_go(now))
        self._chosen, self._moved = chosen, set()

    def _let_in(self, source: Source, held: Batch, received: float, *also: Step) -> None:
        """What is still of a patient elsewhere is held again."""
        batch, placed, steps = self._desk.sift(held, [], source, received)
        self._store([*batch.rows, *placed, *notes_of(batch, self._desk.clock())], [*also, *steps])
        self._gate.count_stored(batch, source.ward, received)
        if batch.unknown:  # they may have been mapped meanwhile
            self._versions = 0, 0

    def _store(self, rows: list[Row], steps: list[Step]) -> None:
        """For no ward, since old rows are no sign that its feed is alive."""
        if rows:
            self._journal.append(rows, self._desk.clock(), also=steps)
        elif steps:
            self._journal.commit(steps)

    def _count_lost(self, why: str, count: int) -> None:
        if count:
            self._desk.tallies.add(LOST, "", why, self._desk.clock(), count)


def by_source(rows: Sequence[WaitingRow]) -> list[tuple[Source, list[WaitingRow]]]:
    """A ward's token is refused for all rows at once, so each of its stays goes alone."""
    groups = defaultdict(list)
    for row in rows:
        source = unpacked(row)[0]
        groups[source, source.ward and (row.stay_id, row.patient_id)].append(row)
    return [(source, theirs) for (source, _), theirs in groups.items()]

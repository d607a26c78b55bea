"""The one way into the journal: fed rows are checked as a file's are, then written."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from typing import Any, NamedTuple, Protocol

from sqlalchemy.exc import DataError, DBAPIError

from ..access.roles import ward_key
from ..concepts.facts import FACTS
from ..errors import AtlasError
from ..faults import log_fault
from ..fed_row import Row
from ..sources.budget import TooLargeError
from ..sources.options import ReadOptions
from ..sources.plain.batch import Batch
from ..store.journal import Step
from .allowance import (
    REQUESTS_A_SECOND,
    REQUESTS_IN_A_BURST,
    ROWS_A_SECOND,
    ROWS_IN_A_BURST,
    Allowance,
    TooFastError,
)
from .desk.desk import Desk
from .desk.held import Source
from .desk.traffic import BY_WARD, WATCHED
from .scope import within_ward
from .setup import Setups
from .unread import notes_of
from .vetting import check_hours, faults_of
from .whereabouts import Units, read_by_ward, wards_of

MOST_ROWS = 50_000
FOLDER, MLLP = "the watched folder", "MLLP"
"""The senders that have no token, and so no allowance."""
REFUSED = "refused whole"
Faults = Sequence[tuple[int, str]]


class Places(Protocol):
    """What the wards know of where their stays are."""

    turn: threading.Lock
    setups: Setups

    def wards_ever(self, stay_id: str) -> Collection[str]: ...

    def ward_on_screen(self, stay_id: str | None, patient_id: str | None) -> str | None: ...

    def ward_in_journal(self, stay_id: str | None, patient_id: str | None) -> str | None: ...


class Receipt(NamedTuple):
    accepted: int
    rejected: list[dict[str, Any]]
    faults: Faults = ()
    """Each reason by itself, with its line."""
    kept: frozenset[int] = frozenset()
    """The lines of which something of use is in the journal, or waits for a mapping."""

    def as_json(self) -> dict[str, Any]:
        return {"accepted": self.accepted, "rejected": self.rejected}


class NotStoredError(AtlasError):
    """The database refused the write."""


class Gate:
    def __init__(self, desk: Desk, places: Places) -> None:
        self.desk, self._places = desk, places
        self._journal, self._clock = desk.journal, desk.clock
        self._requests = Allowance(REQUESTS_A_SECOND, REQUESTS_IN_A_BURST)
        self._rows = Allowance(ROWS_A_SECOND, ROWS_IN_A_BURST)

    @contextmanager
    def request(self, sender: str, ward: str | None) -> Iterator[None]:
        """A request that is refused whole tells the sender's wards that their feed is at fault."""
        try:
            self._requests.spend(sender, 1, self._clock())
            with storing():
                yield
        except (TooFastError, NotStoredError) as error:
            self.desk.count(sender, REFUSED, [str(error)])
            raise
        except AtlasError as error:
            self.note_refusal(sender, ward, str(error))
            raise

    def note_refusal(self, sender: str, ward: str | None = None, reason: str = "") -> None:
        """With a `reason`, it counts as a message that was refused whole."""
        if reason:
            self.desk.count(sender, REFUSED, [reason])
        with suppress(DBAPIError):  # the sender's own fault is the more useful answer
            self._journal.note_refusal(self._clock(), sender, [ward_key(ward)] if ward else [])

    def checked(
        self, check: Callable[[datetime, ReadOptions], Batch], ward: str | None, stated: Units
    ) -> Batch:
        # With a fixed offset, since adding to a time in the autumn's repeated hour loses an hour.
        now, setups = datetime.fromtimestamp(self._clock()).astimezone(), self._places.setups
        corrections = self.desk.corrections()

        def with_units(declared: Units) -> Batch:
            return check(now, ReadOptions(corrections=corrections, units={**declared, **stated}))

        if ward is None:
            batch = read_by_ward(with_units, setups, self._places.ward_in_journal)
        else:
            batch = with_units(setups.of(ward).units)
        return batch.without(faults_of(batch.rows, self._journal, now.timestamp()))

    def store(
        self,
        batch: Batch,
        source: Source,
        also: Sequence[Step] = (),
        fails: Callable[[Faults], bool] | None = None,
    ) -> Receipt:
        """`fails` says whether these faults take the good rows, and `also`, with them."""
        sender, ward, _ = source
        if sender is not FOLDER and sender is not MLLP:
            size = max(len(batch.rows), batch.sent)
            if size > MOST_ROWS:
                raise too_many_rows()
            self._rows.spend(sender, size, self._clock())
        check_hours(batch.rows)
        placed: list[Row] = []
        if ward is not None:
            batch, placed = within_ward(batch, ward, self._journal, self._places.wards_ever)
        if fails and fails(batch.faults):
            return self._fail(batch, source)
        self.desk.count_seen(batch, placed)
        whole, (batch, placed, waiting) = batch, self.desk.sift(batch, placed, source)
        also = [*also, *waiting]
        self.count_stored(batch, ward, self._clock())
        # Word of other patients says nothing of whether the wards' own feed is well.
        elsewhere = any(whole.everything()) and not any(batch.everything())
        # The bed that a rejected row names beside its value is no sign of life.
        faulty = {line for line, _ in batch.faults}
        useful = [
            (line, row)
            for row, line in zip(batch.rows, batch.lines, strict=True)
            if line not in faulty or row.variable not in FACTS
        ]
        refused = bool(faulty) and not useful and not elsewhere
        rows = [*batch.rows, *placed, *self.notes(batch, ward)]
        if rows or not (refused or elsewhere):
            locate = self._places.ward_on_screen
            wards = [ward] if ward else wards_of([row for _, row in useful], locate)
            keys = set() if refused else set(map(ward_key, set(wards)))
            self._journal.append(rows, self._clock(), sender, keys, also)
        elif also:
            self._journal.commit(also)
        if refused:
            self.note_refusal(sender, ward)
        kept = frozenset(line for line, _ in (*useful, *batch.unknown))
        return Receipt(batch.accepted, batch.rejected, batch.faults, kept)

    def count_stored(self, batch: Batch, ward: str | None, received: float) -> None:
        self.desk.count_stored(batch, received)
        if any(row.variable in WATCHED for row in batch.rows):
            rows = [row for row in batch.rows if row.variable in WATCHED or row.variable == "ward"]
            for row, there in zip(rows, wards_of(rows, self._places.ward_in_journal), strict=True):
                if kind := WATCHED.get(row.variable or ""):
                    self.desk.tallies.add(BY_WARD, ward_key(ward or there), kind, received)

    def _fail(self, batch: Batch, source: Source) -> Receipt:
        """Nothing of it is kept, so a tile must say which of its results are lost."""
        good = zip(batch.lines, batch.rows, strict=True)
        lost = [(line, row) for line, row in good if row.status != "retracted"]
        unread = Batch([], 0, [], [], [*batch.unread, *lost], batch.unknown)
        # These rows were not sifted, so they may be of a patient in no chosen ward.
        on_screen = unread.only(
            lambda _, r: bool(self._places.ward_on_screen(r.stay_id, r.patient_id))
        )
        if notes := list(self.notes(on_screen, source.ward)):
            self._journal.append(notes, self._clock(), source.sender)
        self.desk.count_seen(Batch([], 0, [], [], batch.unread), [])
        self.note_refusal(source.sender, source.ward)
        return Receipt(0, batch.rejected, batch.faults)

    def notes(self, batch: Batch, ward: str | None) -> Iterator[Row]:
        """Only for stays that the sender may feed. A result may come ahead of its admission."""
        fed = {row.stay_id for row in batch.rows if row.stay_id}
        for note in notes_of(batch, self._clock()):
            there = ward and self._places.ward_in_journal(note.stay_id, note.patient_id)
            if note.stay_id in fed or not there or ward_key(there) == ward_key(ward or there):
                yield note


@contextmanager
def storing() -> Iterator[None]:
    try:
        yield
    except DataError:  # it would be refused every time
        raise
    except (DBAPIError, OSError) as error:
        log_fault("storing fed rows", error)
        raise NotStoredError(
            "The rows were not stored: the disk is full or the database cannot be reached. "
            "Send them again later."
        ) from None


def too_many_rows() -> TooLargeError:
    return TooLargeError(f"A request may hold {MOST_ROWS:,} rows. Nothing was stored.")

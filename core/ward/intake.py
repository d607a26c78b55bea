"""The one way in for fed rows: checked as a file's are, then written to the journal."""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from sqlalchemy.exc import DBAPIError

from ..access.roles import ward_key
from ..concepts.facts import FACTS
from ..errors import AtlasError
from ..faults import log_fault
from ..fed_row import Row
from ..sources.budget import TooLargeError
from ..sources.options import ReadOptions
from ..sources.plain.batch import Batch
from ..sources.plain.feed import check_csv, check_file, check_json
from ..sources.text import decode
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
from .earlier import EarlierResources
from .pooling import Pool, part_of
from .scope import within_ward
from .setup import Setups, checked_units
from .unread import notes_of
from .vetting import check_hours, faults_of
from .whereabouts import Units, read_by_ward, wards_of

MOST_BYTES = 5 * 2**20
MOST_ROWS = 50_000
FOLDER, REFUSED = "the watched folder", "refused whole"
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

    def as_json(self) -> dict[str, Any]:
        return {"accepted": self.accepted, "rejected": self.rejected}


class NotStoredError(AtlasError):
    """The database refused the write."""


def _never(_faults: Faults) -> bool:
    return False


class Intake:
    def __init__(self, desk: Desk, places: Places) -> None:
        self.desk, self._places = desk, places
        self._journal, self._saved, self._clock = desk.journal, desk.saved, desk.clock
        self._pool = Pool(places.turn)
        self._requests = Allowance(REQUESTS_A_SECOND, REQUESTS_IN_A_BURST)
        self._rows = Allowance(ROWS_A_SECOND, ROWS_IN_A_BURST)

    def accept(
        self,
        body: bytes,
        form: str,
        sender: str,
        ward: str | None = None,
        units: Units | None = None,
    ) -> Receipt:
        """`form` is csv, json or fhir. `ward` is set when the sender may feed only that one.

        `units` are the sender's own, for values with none, and come before the ward's.
        """

        def read(body: bytes) -> Batch:
            return self.checked(partial(_check, body, form, earlier), ward, stated)

        def store_if_faultless(joined: bytes, rows: int) -> bool:
            with suppress(AtlasError), _storing():
                batch = read(joined)
                if batch.accepted == rows and not batch.rejected:
                    self._store(batch, sender, ward)
                    return True
            return False

        self._requests.spend(sender, 1, self._clock())
        earlier = EarlierResources(self._saved, ward)
        with self._attempt(sender, ward):
            stated = checked_units(units or {})
            part, alike = part_of(body, form), (sender, *stated.items())
            if part and self._pool.stored_with_others(alike, part, store_if_faultless):
                return self._counted(Receipt(part.count, []), sender, form.upper())
            # Counted before parsing, so that a refusal is quick.
            if form == "csv" and body.count(b"\n") > MOST_ROWS + 1:
                raise _too_many_rows()
            fails = _failure_of(body) if form == "fhir" else _never
            receipt = self._store(read(body), sender, ward, fails=fails, units=stated)
            if not fails(receipt.faults):
                earlier.store()
            return self._counted(receipt, sender, form.upper())

    def read_file(self, path: Path) -> Batch:
        """Checked, and not yet stored."""
        if path.stat().st_size > MOST_BYTES:
            raise TooLargeError(f"The file is over {MOST_BYTES >> 20} MB. Split it, or import it.")
        check, earlier = partial(check_file, path), EarlierResources(self._saved, None)
        if path.suffix.lower() == ".json":
            body = path.read_bytes()
            form = "json" if decode(body).lstrip().startswith("[") else "fhir"
            check = partial(_check, body, form, earlier)
        with _storing():
            batch = self.checked(check, None, {})
            earlier.store()
        return batch

    def read_part(self, text: bytes) -> list[Row]:
        """What the start of a file gave while it was taken for the whole."""
        return self.checked(partial(check_csv, text), None, {}).rows

    def store_file(self, batch: Batch) -> Receipt:
        with _storing():
            return self._counted(self._store(batch, FOLDER, None), FOLDER, "file")

    def _counted(self, receipt: Receipt, sender: str, kind: str) -> Receipt:
        self.desk.count(sender, kind, (reason for _, reason in receipt.faults))
        return receipt

    @contextmanager
    def _attempt(self, sender: str, ward: str | None) -> Iterator[None]:
        """A request that is refused whole tells the sender's wards that their feed is at fault."""
        try:
            with _storing():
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

    def _store(
        self,
        batch: Batch,
        sender: str,
        ward: str | None,
        fails: Callable[[Faults], bool] = _never,
        also: Sequence[Step] = (),
        units: Units | None = None,
    ) -> Receipt:
        """`fails` says whether these faults take the good rows with them."""
        if sender is not FOLDER:
            size = max(len(batch.rows), batch.sent)
            if size > MOST_ROWS:
                raise _too_many_rows()
            self._rows.spend(sender, size, self._clock())
        check_hours(batch.rows)
        placed: list[Row] = []
        if ward is not None:
            batch, placed = within_ward(batch, ward, self._journal, self._places.wards_ever)
        if fails(batch.faults):
            batch, placed = Batch([], batch.sent, batch.faults, [], batch.unread), []
        source = Source(sender, ward, tuple((units or {}).items()))
        whole, (batch, placed) = batch, self.desk.admit(batch, placed, source)
        also = [*also, *self.desk.steps(batch, source)]
        # Word of other patients says nothing of whether the wards' own feed is well.
        elsewhere = any(whole.everything()) and not any(batch.everything())
        # The bed that a rejected row names beside its value is no sign of life.
        faulty = {line for line, _ in batch.faults}
        useful = [
            row
            for row, line in zip(batch.rows, batch.lines, strict=True)
            if line not in faulty or row.variable not in FACTS
        ]
        refused = bool(faulty) and not useful and not elsewhere
        rows = [*batch.rows, *placed, *self._notes(batch, ward)]
        if rows or not (refused or elsewhere):
            wards = [ward] if ward else wards_of(useful, self._places.ward_on_screen)
            keys = set() if refused else set(map(ward_key, set(wards)))
            self._journal.append(rows, self._clock(), sender, keys, also)
        elif also:
            self._journal.commit(also)
        if refused:
            self.note_refusal(sender, ward)
        return Receipt(batch.accepted, batch.rejected, batch.faults)

    def _notes(self, batch: Batch, ward: str | None) -> Iterator[Row]:
        """Only for stays that are there, and that the sender may feed."""
        fed = {row.stay_id for row in batch.rows if row.stay_id}
        for note in notes_of(batch, self._clock()):
            there = self._places.ward_on_screen(note.stay_id, note.patient_id)
            if note.stay_id in fed or (there and ward_key(there) == ward_key(ward or there)):
                yield note._replace(patient_id=None) if note.stay_id else note


@contextmanager
def _storing() -> Iterator[None]:
    try:
        yield
    except (DBAPIError, OSError) as error:
        log_fault("storing fed rows", error)
        raise NotStoredError(
            "The rows were not stored: the disk is full or the database cannot be reached. "
            "Send them again later."
        ) from None


def _check(
    body: bytes, form: str, earlier: EarlierResources, now: datetime, options: ReadOptions
) -> Batch:
    if form != "fhir":
        return (check_csv if form == "csv" else check_json)(body, now, options)
    from ..sources.fhir.feed import check_bundle

    return check_bundle(body, now, options, earlier)


def _failure_of(body: bytes) -> Callable[[Faults], bool]:
    from ..sources.fhir.answers import has_failed
    from ..sources.fhir.feed import read_bundle

    return partial(has_failed, read_bundle(body).get("type"))


def _too_many_rows() -> TooLargeError:
    return TooLargeError(f"A request may hold {MOST_ROWS:,} rows. Nothing was stored.")

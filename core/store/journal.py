"""Every row that the feed has sent, once each, numbered in the order of their commits."""

from __future__ import annotations

import hashlib
import threading
import uuid
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa

from ..concepts.facts import FACTS, PERSONAL
from ..fed_row import Row
from .contacts import Contacts
from .database import in_parts, insert, metadata, upsert
from .people import People
from .remains import keep_remains, take_remains

_head = sa.Table(
    "feed_head",
    metadata,
    sa.Column("identity", sa.Text, primary_key=True),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("heard", sa.Double),
)
_rows = sa.Table(
    "feed_rows",
    metadata,
    sa.Column("position", sa.BigInteger, primary_key=True, autoincrement=False),
    sa.Column("stay_id", sa.Text, nullable=False),  # empty when the row names none
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("digest", sa.BigInteger, nullable=False),
    sa.Column("shared_with", sa.Text),
    sa.Column("event_id", sa.Text),
    sa.Column("body", sa.Text, nullable=False),
)
_stays = sa.Table(
    "feed_stays",
    metadata,
    sa.Column("stay_id", sa.Text, primary_key=True),
    sa.Column("patient_id", sa.Text),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("received", sa.Double, nullable=False),
    sa.Column("ended", sa.Boolean, nullable=False),
)
_shortcuts = sa.Table(
    "feed_shortcuts",
    metadata,
    sa.Column("stay_id", sa.Text, primary_key=True),
    sa.Column("through", sa.BigInteger, nullable=False),
    sa.Column("positions", sa.LargeBinary, nullable=False),
)
_HOLD_APPENDS = sa.update(_head).values(position=_head.c.position)
_UNCLAIMED = ~sa.exists().where(_stays.c.patient_id == _rows.c.shared_with)

Entries = dict[int, Row]
"""Rows by their position in the journal."""
Step = Callable[[sa.Connection], object]
"""A write that must be committed with the rows, or not at all."""


class Head(NamedTuple):
    identity: str
    """Changes when a backup is restored, after which positions mean something else."""
    position: int
    heard: float | None
    """When the feed last sent anything, in seconds since 1970."""


def shared_with(row: Row) -> str | None:
    """The patient to all of whose stays this row matters.

    A row without a stay finds one by time, which takes the facts of the patient's other stays.
    """
    return row.patient_id if row.stay_id is None or row.variable in FACTS else None


def event_key(row: Row) -> str | None:
    """FHIR's ids hold across stays; a table's need only be unique within one."""
    return row.event_id if row.digest or not row.event_id else f"{row.stay_id}/{row.event_id}"


def take_over_head(source: sa.Connection, target: sa.Connection) -> None:
    """For a restore. It holds back every append, and makes running servers read afresh."""
    head = Head(*source.execute(sa.select(_head)).one())._replace(identity=uuid.uuid4().hex)
    target.execute(sa.update(_head).values(head._asdict()))


class Journal:
    def __init__(self, database: sa.Engine) -> None:
        self._database, self.contacts = database, Contacts(database)
        self.people = People(database)
        self._writing = threading.Lock()  # SQLite's own waiting sleeps, and is not fair
        self._advance = (
            sa.update(_head)
            .values(position=_head.c.position + sa.bindparam("count"))
            .returning(_head.c.position)
        )
        self._hear = sa.update(_head).values(heard=sa.bindparam("now"))
        self._add_rows = (
            insert(database, _rows)
            .on_conflict_do_nothing()
            .returning(*_rows.c["stay_id", "position"])
        )
        note = insert(database, _stays).values(ended=False)
        news: dict[str, sa.ColumnElement]
        news = {name: note.excluded[name] for name in ("position", "received", "ended")}
        news["patient_id"] = sa.func.coalesce(note.excluded.patient_id, _stays.c.patient_id)
        self._note_stays = note.on_conflict_do_update(index_elements=["stay_id"], set_=news)

    def append(
        self,
        rows: Sequence[Row],
        now: float,
        sender: str = "",
        wards: Collection[str] = (),
        also: Iterable[Step] = (),
    ) -> None:
        """Returns once the rows, which are for these wards, are on disk. No rows are a heartbeat.

        A row that is there already is passed over.
        """
        with self._writing, self._database.begin() as connection:
            # The head stays locked until the commit, so no reader sees a later position first.
            connection.execute(self._hear, {"now": now})
            if rows:
                self._add(connection, [*take_remains(connection, rows), *rows], now)
                self.contacts.note_rows(connection, sender, wards, now)
            else:
                self.contacts.note_no_rows(connection, sender, wards, heard=now)
            for step in also:
                step(connection)

    def note_refusal(self, now: float, sender: str, wards: Collection[str]) -> None:
        with self.turn() as connection:
            self.contacts.note_no_rows(connection, sender, wards, refused=now)

    def commit(self, steps: Iterable[Step]) -> None:
        """With no rows, and no sign of life."""
        with self.turn() as connection:
            for step in steps:
                step(connection)

    @contextmanager
    def turn(self) -> Iterator[sa.Connection]:
        """A transaction beside which no server appends."""
        with self._writing, self._database.begin() as connection:
            connection.execute(_HOLD_APPENDS)
            yield connection

    def head(self) -> Head:
        return Head(*self._all(sa.select(_head))[0])

    def between(self, after: int, through: int) -> Entries:
        return self._entries(_rows.c.position > after, _rows.c.position <= through)

    def at(self, positions: Collection[int]) -> Entries:
        return self._among(_rows.c.position, positions)

    def versions(self, rows: Iterable[Row]) -> Entries:
        """Every row that speaks of the same event as one of these."""
        return self._among(_rows.c.event_id, {event_key(row) for row in rows if row.event_id})

    def of_stay(self, stay_id: str, after: int = 0) -> Entries:
        """The stay's own rows and those that it shares with its patient's other stays."""
        return self._of_stay(stay_id, _rows.c.position > after)

    def of_period(self, stay_id: str, first: int, last: int) -> Entries:
        return self._of_stay(stay_id, _rows.c.time.between(first, last))

    def of_patients(self, patient_ids: Collection[str]) -> Entries:
        """The rows that their stays share, or would if they had any."""
        return self._among(_rows.c.shared_with, patient_ids)

    def patients_without_stays(self) -> list[str]:
        query = sa.select(_rows.c.shared_with).where(_rows.c.stay_id == "", _UNCLAIMED).distinct()
        return [patient_id for (patient_id,) in self._all(query) if patient_id]

    def stays_of(
        self, patient_ids: Collection[str], only_open: bool = False
    ) -> list[tuple[str, str]]:
        """Pairs of a patient and one of their stays."""
        query = sa.select(_stays.c.patient_id, _stays.c.stay_id)
        query = query.where(~_stays.c.ended) if only_open else query
        parts = (query.where(_stays.c.patient_id.in_(part)) for part in in_parts(patient_ids))
        return [pair for part in parts for pair in self._all(part)]

    def latest_times(self, stay_ids: Collection[str]) -> dict[str, int]:
        """Of the stays that have a row with a time."""
        latest = sa.select(sa.func.max(_rows.c.time)).where(_rows.c.stay_id == _stays.c.stay_id)
        query = sa.select(_stays.c.stay_id, latest.scalar_subquery())
        parts = (query.where(_stays.c.stay_id.in_(part)) for part in in_parts(stay_ids))
        return {stay_id: time for part in parts for stay_id, time in self._all(part) if time}

    def open_stays(self, heard_after: float) -> dict[str, float]:
        """When each was last heard of."""
        query = sa.select(_stays.c.stay_id, _stays.c.received)
        return dict(self._all(query.where(~_stays.c.ended, _stays.c.received > heard_after)))

    def open_or_recent_stays(self, heard_after: float) -> set[str]:
        recent = ~_stays.c.ended | (_stays.c.received > heard_after)
        return {stay_id for (stay_id,) in self._all(sa.select(_stays.c.stay_id).where(recent))}

    def stored_among(self, stay_ids: Collection[str]) -> set[str]:
        column = _stays.c.stay_id
        parts = (sa.select(column).where(column.in_(part)) for part in in_parts(stay_ids))
        return {stay_id for part in parts for (stay_id,) in self._all(part)}

    def stays(self) -> dict[str, tuple[int, bool]]:
        """The position of each one's last row, and whether it is known to have ended."""
        found = self._all(sa.select(*_stays.c["stay_id", "position", "ended"]))
        return {stay_id: (position, ended) for stay_id, position, ended in found}

    def patients(self) -> dict[str, str | None]:
        """By stay, the one that its rows named last."""
        return dict(self._all(sa.select(*_stays.c["stay_id", "patient_id"])))

    def latest_shared(self) -> dict[str | None, int]:
        """By patient, the position of the last row that their stays share."""
        patient, last = _rows.c.shared_with, sa.func.max(_rows.c.position)
        return dict(
            self._all(sa.select(patient, last).where(patient.isnot(None)).group_by(patient))
        )

    def mark(self, stay_id: str, ended: bool, through: int) -> None:
        """Say what the rows up to a position show. It is ignored if later ones have come."""
        unchanged = (_stays.c.stay_id == stay_id) & (_stays.c.position <= through)
        self._write(sa.update(_stays).where(unchanged).values(ended=ended))

    def shortcut(self, stay_id: str) -> tuple[int, list[int]]:
        """A position, and those of the stay's rows up to it that a live view needs."""
        query = sa.select(*_shortcuts.c["through", "positions"]).filter_by(stay_id=stay_id)
        through, positions = next(iter(self._all(query)), (0, b""))
        return through, np.frombuffer(positions, "<i8").tolist()

    def keep_shortcut(self, stay_id: str, through: int, positions: np.ndarray) -> None:
        packed = positions.astype("<i8").tobytes()
        statement = upsert(self._database, _shortcuts)
        self._write(statement.values(stay_id=stay_id, through=through, positions=packed))

    def remove(
        self, stay_id: str, through: int, positions: Collection[int], remains: Sequence[Row]
    ) -> None:
        """Delete a stay, its rows and these others, unless it has had rows since that position.

        Its `remains` are kept without its id, and come back with any further row of the stay.
        """
        unchanged = (_stays.c.stay_id == stay_id) & (_stays.c.position <= through)
        with self.turn() as connection:
            if connection.execute(sa.delete(_stays).where(unchanged)).rowcount:
                connection.execute(sa.delete(_rows).filter_by(stay_id=stay_id))
                _delete(connection, stay_id, positions)
                keep_remains(connection, stay_id, remains)

    def trim(
        self, stay_id: str, positions: Collection[int], remains: Sequence[Row], now: float
    ) -> None:
        """Put `remains` in the place of these rows, of a stay that goes on."""
        with self.turn() as connection:
            _delete(connection, stay_id, positions)
            self._add(connection, remains, now)

    def remove_loose(self, positions: Collection[int]) -> None:
        """Delete these rows, but for those whose patient has come to have a stay."""
        for part in in_parts(positions):
            self._write(sa.delete(_rows).where(_rows.c.position.in_(part), _UNCLAIMED))

    def _add(self, connection: sa.Connection, rows: Sequence[Row], now: float) -> None:
        self.people.note(connection, rows, now)
        rows = [self.people.unnamed(connection, r) for r in rows if r.variable not in PERSONAL]
        if not rows:
            return
        last = connection.execute(self._advance, {"count": len(rows)}).scalar_one()
        stored = [_stored(row, at) for at, row in enumerate(rows, last - len(rows) + 1)]
        added = connection.execute(self._add_rows, stored).all()
        patients = {row.stay_id: row.patient_id for row in rows if row.patient_id}
        newest: dict[str | None, int] = dict(sorted(added))
        noted = [
            {"stay_id": stay, "patient_id": patients.get(stay), "position": at, "received": now}
            for stay, at in newest.items()
            if stay
        ]
        if noted:
            connection.execute(self._note_stays, noted)

    def _of_stay(self, stay_id: str, condition: sa.ColumnElement[bool]) -> Entries:
        patient = sa.select(_stays.c.patient_id).filter_by(stay_id=stay_id).scalar_subquery()
        own = self._entries(_rows.c.stay_id == stay_id, condition)
        return own | self._entries(_rows.c.shared_with == patient, condition)

    def _among(self, column: sa.Column, values: Collection[object]) -> Entries:
        entries: Entries = {}
        for part in in_parts(values):
            entries |= self._entries(column.in_(part))
        return entries

    def _entries(self, *conditions: sa.ColumnElement[bool]) -> Entries:
        found = self._all(sa.select(*_rows.c["position", "body"]).where(*conditions))
        return {position: Row(*orjson.loads(body)) for position, body in found}

    def _all(self, query: sa.Executable) -> Sequence[sa.Row]:
        with self._database.connect() as connection:
            return connection.execute(query).all()

    def _write(self, statement: sa.Executable) -> None:
        with self._writing, self._database.begin() as connection:
            connection.execute(statement)


def _delete(connection: sa.Connection, stay_id: str, positions: Collection[int]) -> None:
    connection.execute(sa.delete(_shortcuts).filter_by(stay_id=stay_id))
    for part in in_parts(positions):
        connection.execute(sa.delete(_rows).where(_rows.c.position.in_(part)))


def _stored(row: Row, position: int) -> dict[str, object]:
    body = orjson.dumps(tuple(row))
    return {
        "position": position,
        "stay_id": row.stay_id or "",
        "time": row.time or 0,
        # It need only tell apart the rows of one stay and second.
        "digest": int.from_bytes(hashlib.blake2b(body, digest_size=8).digest(), signed=True),
        "shared_with": shared_with(row),
        "event_id": event_key(row),
        "body": body.decode(),
    }

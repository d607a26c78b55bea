"""Fed rows that wait for a mapping to explain their code, word or unit."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from .database import in_parts, insert, metadata

_waiting = sa.Table(
    "feed_waiting",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("about", sa.Text, nullable=False),
    sa.Column("word", sa.Text, nullable=False),
    sa.Column("variable", sa.Text, nullable=False),
    sa.Column("stay_id", sa.Text, nullable=False),  # either id may be empty
    sa.Column("patient_id", sa.Text, nullable=False),
    sa.Column("time", sa.BigInteger, nullable=False),
    sa.Column("received", sa.Double, nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("tried", sa.BigInteger, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
)
_C = _waiting.c
Subject = tuple[str, str]
"""What is unknown, such as `unit`, and its word."""


class WaitingRow(NamedTuple):
    digest: str
    about: str
    word: str
    variable: str
    """As typed."""
    stay_id: str
    patient_id: str
    time: int
    received: float
    position: int
    """Of the journal, when it came."""
    tried: int
    """The version of the mapping that last failed to explain it."""
    body: str


class TakenError(Exception):
    """Another server has dealt with these rows, or a deletion or a restore took them."""


class Waiting:
    def __init__(self, database: sa.Engine) -> None:
        self._database, self._add = database, insert(database, _waiting).on_conflict_do_nothing()

    def add(self, rows: Sequence[WaitingRow], connection: sa.Connection) -> None:
        """A row that is sent again waits once."""
        if rows:
            connection.execute(self._add, [row._asdict() for row in rows])

    def take(self, rows: Sequence[WaitingRow], version: int, connection: sa.Connection) -> None:
        chosen = _C.digest.in_([row.digest for row in rows]), _C.tried < version
        if connection.execute(sa.delete(_waiting).where(*chosen)).rowcount != len(rows):
            raise TakenError

    def untried(self, version: int) -> Sequence[sa.Row]:
        """The digest, subject and variable of each, in the order of their arrival."""
        query = sa.select(*_C["digest", "about", "word", "variable"]).where(_C.tried < version)
        return self._all(query.order_by(_C.received))

    def among(self, digests: Collection[str]) -> list[WaitingRow]:
        query = sa.select(_waiting).where(_C.digest.in_(digests)).order_by(_C.received)
        return [WaitingRow(*row) for row in self._all(query)]

    def newest(self, subject: Subject, count: int) -> list[WaitingRow]:
        query = sa.select(_waiting).where(*_of(subject)).order_by(_C.received.desc()).limit(count)
        return [WaitingRow(*row) for row in self._all(query)]

    def size(self) -> int:
        return self._all(sa.select(sa.func.count()).select_from(_waiting))[0][0]

    def subjects(self) -> Sequence[sa.Row]:
        """Each with its number of rows and of patients, and the digest of one row."""
        whose = sa.func.coalesce(sa.func.nullif(_C.patient_id, ""), _C.stay_id)
        counts = sa.func.count(), sa.func.count(whose.distinct()), sa.func.max(_C.digest)
        query = sa.select(_C.about, _C.word, *counts).group_by(_C.about, _C.word)
        return self._all(query.order_by(sa.func.count().desc(), _C.about, _C.word))

    def trim(self, before: float, most_of_one: int, most: int) -> int:
        """The oldest go first. Gives their number."""
        crowded = sa.select(_C.about, _C.word).group_by(_C.about, _C.word)
        crowded = crowded.having(sa.func.count() > most_of_one)
        newest = sa.select(_C.digest).order_by(_C.received.desc())
        queries = [newest.where(*_of(one)).offset(most_of_one) for one in self._all(crowded)]
        gone = 0
        for query in (newest.where(_C.received < before), *queries, newest.offset(most)):
            for part in in_parts([digest for (digest,) in self._all(query)]):
                gone += self._delete(_C.digest.in_(part))
        return gone

    def forget(self, stay_ids: Collection[str], patient_ids: Collection[str]) -> None:
        for column, ids in ((_C.stay_id, stay_ids), (_C.patient_id, patient_ids)):
            for part in in_parts(ids):
                self._delete(column.in_(part))

    def forget_until(self, stay_id: str, patient_id: str, time: int) -> None:
        """Of an episode, whose stay or patient goes on."""
        loose = (_C.stay_id == "") & (_C.patient_id == patient_id)
        self._delete((_C.stay_id == stay_id) | loose, _C.time <= time)

    def _delete(self, *conditions: sa.ColumnElement[bool]) -> int:
        with self._database.begin() as connection:
            return connection.execute(sa.delete(_waiting).where(*conditions)).rowcount

    def _all(self, query: sa.Executable) -> Sequence[sa.Row]:
        with self._database.connect() as connection:
            return connection.execute(query).all()


def _of(subject: Sequence[str]) -> tuple[sa.ColumnElement[bool], ...]:
    return _C.about == subject[0], _C.word == subject[1]

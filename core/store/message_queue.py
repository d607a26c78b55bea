"""Messages that were acknowledged and wait to be checked, and a digest of those that have been."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

import orjson
import sqlalchemy as sa

from .database import in_parts, insert, metadata
from .waiting import TakenError

_messages = sa.Table(
    "feed_messages",
    metadata,
    sa.Column("digest", sa.Text, primary_key=True),
    sa.Column("received", sa.Double, nullable=False),
    sa.Column("position", sa.BigInteger),  # this and the body only while it waits
    sa.Column("body", sa.Text),
)
_LAST = sa.select(sa.func.coalesce(sa.func.max(_messages.c.position), 0))
_WAITS = _messages.c.position > 0  # unlike IS NOT NULL, SQLite looks this up in the index


class MessageQueue:
    """What takes a connection must run in a transaction of the journal, which keeps the order."""

    def __init__(self, database: sa.Engine) -> None:
        self._database = database
        self._note = insert(database, _messages).on_conflict_do_nothing()
        self._add = self._note.values(position=_LAST.scalar_subquery() + 1).returning(
            _messages.c.position
        )

    def add(self, connection: sa.Connection, digest: str, body: object, now: float) -> bool:
        """False for a repeat, which is passed over."""
        row = {"digest": digest, "received": now, "body": orjson.dumps(body).decode()}
        return bool(connection.execute(self._add, row).all())

    def first(self, count: int) -> list[Any]:
        """The bodies of those that have waited longest."""
        query = sa.select(_messages.c.body).where(_WAITS).order_by(_messages.c.position)
        with self._database.connect() as connection:
            return list(map(orjson.loads, connection.scalars(query.limit(count))))

    def take(self, digests: Collection[str], connection: sa.Connection) -> None:
        waiting = sa.update(_messages).where(_messages.c.digest.in_(digests), _WAITS)
        if connection.execute(waiting.values(position=None, body=None)).rowcount < len(digests):
            raise TakenError

    def note(self, digests: Collection[str], now: float, connection: sa.Connection) -> None:
        """For messages that never wait."""
        connection.execute(self._note, [{"digest": one, "received": now} for one in digests])

    def known(self, digests: Collection[str]) -> set[str]:
        query = sa.select(_messages.c.digest)
        with self._database.connect() as connection:
            parts = (query.where(_messages.c.digest.in_(part)) for part in in_parts(digests))
            return {digest for part in parts for digest in connection.scalars(part)}

    def forget(self, digests: Collection[str]) -> None:
        for part in in_parts(digests):
            self._forget(_messages.c.digest.in_(part))

    def forget_before(self, moment: float) -> None:
        self._forget(_messages.c.received < moment)

    def _forget(self, chosen: sa.ColumnElement[bool]) -> None:
        with self._database.begin() as connection:
            connection.execute(sa.delete(_messages).where(chosen, _messages.c.body.is_(None)))

"""Running counts of what the feed has sent. They name no patient."""

from __future__ import annotations

import threading
from collections.abc import Collection
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy.exc import DBAPIError

from .database import insert, metadata

_LONGEST_LABEL = 100
_tallies = sa.Table(
    "feed_tallies",
    metadata,
    sa.Column("topic", sa.Text, primary_key=True),
    sa.Column("sender", sa.Text, primary_key=True),
    sa.Column("label", sa.Text, primary_key=True),
    sa.Column("total", sa.BigInteger, nullable=False),
    sa.Column("last", sa.Double, nullable=False),
)


class Tally(NamedTuple):
    topic: str
    sender: str
    label: str
    total: int
    last: float


class Tallies:
    """Counted in memory and written now and then, so a crash loses the last few seconds."""

    def __init__(self, database: sa.Engine) -> None:
        self._database, self._lock = database, threading.Lock()
        self._unwritten: dict[tuple[str, str, str], tuple[int, float]] = {}
        first, old = insert(database, _tallies), _tallies.c
        new = first.excluded
        later = sa.case((new.last > old.last, new.last), else_=old.last)
        self._add = first.on_conflict_do_update(
            index_elements=_tallies.primary_key.columns,
            set_={"total": old.total + new.total, "last": later},
        )

    def add(self, topic: str, sender: str, label: str, now: float, count: int = 1) -> None:
        key = topic, _storable(sender), _storable(label)
        with self._lock:
            total, last = self._unwritten.get(key, (0, now))
            self._unwritten[key] = total + count, max(last, now)

    def write(self) -> None:
        with self._lock:
            news, self._unwritten = self._unwritten, {}
        if not news:
            return
        # In one order, or two servers could deadlock.
        tallies = [Tally(*key, *counted) for key, counted in sorted(news.items())]
        try:
            with self._database.begin() as connection:
                connection.execute(self._add, [one._asdict() for one in tallies])
        except DBAPIError:  # these may count the very messages that it refused
            for one in tallies:
                self.add(one.topic, one.sender, one.label, one.last, one.total)
            raise

    def of(self, topic: str) -> list[Tally]:
        query = sa.select(_tallies).filter_by(topic=topic).order_by(*_tallies.c["sender", "label"])
        with self._database.connect() as connection:
            return [Tally(*row) for row in connection.execute(query)]

    def forget(self, topics: Collection[str], before: float) -> None:
        old = _tallies.c.topic.in_(topics), _tallies.c.last < before
        with self._database.begin() as connection:
            connection.execute(sa.delete(_tallies).where(*old))

    def trim(self, most: int) -> None:
        """Of each topic, keeps those that were counted last. A sender can make up any number."""
        c, key = _tallies.c, _tallies.primary_key.columns
        rank = sa.func.row_number().over(partition_by=c.topic, order_by=c.last.desc()).label("rank")
        ranked = sa.select(*key, rank).subquery()
        surplus = sa.select(*ranked.c["topic", "sender", "label"]).where(ranked.c.rank > most)
        with self._database.begin() as connection:
            connection.execute(sa.delete(_tallies).where(sa.tuple_(*key).in_(surplus)))


def _storable(text: str) -> str:
    return text[:_LONGEST_LABEL].replace("\0", " ")

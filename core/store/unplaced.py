"""Fed rows whose patient may be in a chosen ward, though the feed has not yet said where."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from .database import in_parts, metadata

_unplaced = sa.Table(
    "feed_unplaced",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("owner", sa.Text, nullable=False),
    sa.Column("received", sa.Double, nullable=False),
    sa.Column("position", sa.BigInteger, nullable=False),
    sa.Column("size", sa.Integer, nullable=False),
    sa.Column("body", sa.Text, nullable=False),
)
_stays = sa.table("feed_stays", *map(sa.column, ("stay_id", "patient_id", "position")))
_C = _unplaced.c
_AT_ONCE = 1000


class Parcel(NamedTuple):
    id: str
    owner: str
    """A stay, or else a patient."""
    received: float
    position: int
    """Of the journal, when these rows were last found to be unwanted."""
    size: int
    body: str


class Unplaced:
    def __init__(self, database: sa.Engine) -> None:
        self._database = database

    def add(self, parcels: Sequence[Parcel], connection: sa.Connection) -> None:
        connection.execute(sa.insert(_unplaced), [one._asdict() for one in parcels])

    def remove(self, parcels: Sequence[Parcel], connection: sa.Connection) -> None:
        for part in in_parts([one.id for one in parcels]):
            connection.execute(sa.delete(_unplaced).where(_C.id.in_(part)))

    def due(self, everyone: bool) -> list[Parcel]:
        """The oldest of those whose stay or patient has had rows stored since."""
        since = (
            sa.select(_C.id).join(_stays, _C.owner == owner).where(_stays.c.position > _C.position)
            for owner in _stays.c["stay_id", "patient_id"]
        )
        return self._parcels(sa.true() if everyone else _C.id.in_(sa.union(*since)), _AT_ONCE)

    def of(self, owners: Collection[str | None]) -> list[Parcel]:
        return self._parcels(_C.owner.in_(owners))

    def owners(self) -> set[str]:
        with self._database.connect() as connection:
            return set(connection.scalars(sa.select(_C.owner).distinct()))

    def forget(self, owners: Collection[str]) -> None:
        for part in in_parts(owners):
            self._delete(_C.owner.in_(part))

    def let_go(self, before: float) -> int:
        """Gives the number of rows."""
        return self._delete(_C.received < before)

    def _delete(self, chosen: sa.ColumnElement[bool]) -> int:
        with self._database.begin() as connection:
            return sum(connection.scalars(sa.delete(_unplaced).where(chosen).returning(_C.size)))

    def _parcels(self, chosen: sa.ColumnElement[bool], most: int | None = None) -> list[Parcel]:
        query = sa.select(_unplaced).where(chosen).order_by(_C.received).limit(most)
        with self._database.connect() as connection:
            return [Parcel(*row) for row in connection.execute(query)]

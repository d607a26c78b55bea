"""What is remembered of a deleted stay for a time, under a hash of its id."""

import hashlib
from collections.abc import Sequence

import orjson
import sqlalchemy as sa

from ..fed_row import Row
from .database import in_parts, metadata, upsert

_removed = sa.Table(
    "feed_removed",
    metadata,
    sa.Column("stay_digest", sa.Text, primary_key=True),
    sa.Column("remains", sa.Text, nullable=False),  # rows that name nobody
)
_TAKE = (
    sa.delete(_removed)
    .where(_removed.c.stay_digest.in_(sa.bindparam("digests", expanding=True)))
    .returning(_removed)
)


def keep_remains(connection: sa.Connection, stay_id: str, remains: Sequence[Row]) -> None:
    nameless = orjson.dumps([tuple(row._replace(stay_id=None)) for row in remains]).decode()
    kept = {"stay_digest": _digest(stay_id), "remains": nameless}
    connection.execute(upsert(connection.engine, _removed), kept)


def take_remains(connection: sa.Connection, rows: Sequence[Row]) -> list[Row]:
    """Those of the stays that these rows name."""
    ids = {_digest(stay): stay for stay in {row.stay_id for row in rows} if stay}
    return [
        Row(*fields)._replace(stay_id=ids[digest])
        for part in in_parts(ids)
        for digest, remains in connection.execute(_TAKE, {"digests": part}).all()
        for fields in orjson.loads(remains)
    ]


def forget_remains(database: sa.Engine, ended_before: float) -> bool:
    """Whether there were any. No salt could hide an id from one who holds the whole database."""
    with database.connect() as connection:
        old = [
            digest
            for digest, remains in connection.execute(sa.select(_removed))
            if max(Row(*fields).time or 0 for fields in orjson.loads(remains)) < ended_before
        ]
    for part in in_parts(old):
        with database.begin() as connection:
            connection.execute(_TAKE, {"digests": part}).all()
    return bool(old)


def _digest(stay_id: str) -> str:
    return hashlib.sha256(stay_id.encode()).hexdigest()

"""Model files, kept in the database so that backups carry them and no cohort takes them away."""

from __future__ import annotations

import hashlib
import time
from typing import NamedTuple

import sqlalchemy as sa

from ..errors import AtlasError
from .database import insert, metadata

_files = sa.Table(
    "model_files",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("analysis", sa.Text, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("added", sa.Double, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)


class Kept(NamedTuple):
    id: str
    """From its content, so that an id always means the same model."""
    analysis: str
    title: str
    added: float
    """In seconds since 1970."""


class ModelShelf:
    def __init__(self, database: sa.Engine) -> None:
        self._database = database

    def add(self, analysis: str, title: str, content: bytes) -> str:
        """Gives its id. A file that is there already stays as it is."""
        kept = Kept(hashlib.sha256(content).hexdigest()[:16], analysis, title, time.time())
        statement = insert(self._database, _files).on_conflict_do_nothing()
        with self._database.begin() as connection:
            connection.execute(statement, kept._asdict() | {"content": content})
        return kept.id

    def all(self) -> dict[str, Kept]:
        """By id, the newest first."""
        query = sa.select(*_files.c[Kept._fields]).order_by(_files.c.added.desc())
        with self._database.connect() as connection:
            return {row.id: Kept(*row) for row in connection.execute(query)}

    def content(self, id: str) -> bytes:
        with self._database.connect() as connection:
            found = connection.scalar(sa.select(_files.c.content).filter_by(id=id))
        if found is None:
            raise AtlasError(f"No kept model has the id {id!r}. It may have been deleted.")
        return found

    def delete(self, id: str) -> None:
        with self._database.begin() as connection:
            connection.execute(sa.delete(_files).filter_by(id=id))

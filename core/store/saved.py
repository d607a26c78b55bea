"""Small JSON documents kept by kind and name, such as a model's settings or a scenario."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import nullcontext
from typing import Any

import orjson
import sqlalchemy as sa

from ..errors import AtlasError
from .database import in_parts, metadata, upsert

LONGEST_NAME = 200

_saved = sa.Table(
    "saved",
    metadata,
    sa.Column("kind", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("document", sa.Text, nullable=False),
)
_ONE = sa.select(_saved.c.document).filter_by(kind=sa.bindparam("kind"), name=sa.bindparam("name"))


class Saved:
    def __init__(self, database: sa.Engine) -> None:
        self._database = database

    def get(self, kind: str, name: str, default: object = None) -> Any:
        with self._database.connect() as connection:
            text = connection.scalar(_ONE, {"kind": kind, "name": name})
        return default if text is None else orjson.loads(text)

    def put(self, kind: str, name: str, document: object) -> None:
        """Keep a document, in place of any with that name. Tuples come back as lists."""
        self.put_all(kind, {name: document})

    def put_all(
        self, kind: str, documents: Mapping[str, object], within: sa.Connection | None = None
    ) -> None:
        """By name, in one transaction, which may be one that has begun."""
        rows = []
        for name, document in documents.items():
            if not 0 < len(name) <= LONGEST_NAME or not name.isprintable():
                raise AtlasError(f"A name needs 1 to {LONGEST_NAME} printable characters.")
            text = orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY).decode()
            rows.append({"kind": kind, "name": name, "document": text})
        if rows:
            with nullcontext(within) if within else self._database.begin() as connection:
                connection.execute(upsert(self._database, _saved), rows)

    def names(self, kind: str) -> list[str]:
        with self._database.connect() as connection:
            return sorted(connection.scalars(sa.select(_saved.c.name).filter_by(kind=kind)))

    def all(self, kind: str) -> dict[str, Any]:
        """Every document of a kind, by name."""
        query = sa.select(_saved.c.name, _saved.c.document).filter_by(kind=kind)
        with self._database.connect() as connection:
            return {name: orjson.loads(text) for name, text in sorted(connection.execute(query))}

    def some(self, kind: str, names: Collection[str]) -> dict[str, Any]:
        """Those of these documents that there are, by name."""
        query = sa.select(_saved.c.name, _saved.c.document).filter_by(kind=kind)
        with self._database.connect() as connection:
            return {
                name: orjson.loads(text)
                for part in in_parts(names)
                for name, text in connection.execute(query.where(_saved.c.name.in_(part)))
            }

    def delete_all(self, kinds: str, name: str) -> None:
        """The documents of this name whose kind starts with `kinds`."""
        chosen = _saved.c.kind.startswith(kinds), _saved.c.name == name
        with self._database.begin() as connection:
            connection.execute(sa.delete(_saved).where(*chosen))

    def delete(self, kind: str, *names: str) -> None:
        with self._database.begin() as connection:
            for part in in_parts(names):
                connection.execute(
                    sa.delete(_saved).filter_by(kind=kind).where(_saved.c.name.in_(part))
                )

"""The key that signs what a browser holds for the server, such as the handle of a job."""

import hashlib
import secrets
from collections.abc import Callable

import sqlalchemy as sa

from ..store.database import insert
from .tables import signing_keys


def signing_key(database: sa.Engine) -> str:
    """The same on every server that shares the database: the first to ask makes it."""
    query = sa.select(signing_keys.c.key)
    with database.begin() as connection:
        if (key := connection.scalar(query)) is None:
            offer = insert(database, signing_keys).values(id=1, key=secrets.token_hex(32))
            connection.execute(offer.on_conflict_do_nothing())
        return key or connection.execute(query).scalar_one()


def pseudonyms(database: sa.Engine) -> Callable[[str], str]:
    """The same throughout a workspace. Keyed, because record numbers are few enough to try."""
    key = signing_key(database).encode()
    return lambda text: hashlib.blake2b(
        f"patient/{text}".encode(), key=key, digest_size=10
    ).hexdigest()

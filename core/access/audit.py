"""The audit trail: who saw or exported which patient. The product only ever adds to it."""

import threading
import time
from collections.abc import Sequence
from weakref import WeakKeyDictionary

import pandas as pd
import sqlalchemy as sa

from ..store.faults import storage_fault
from .roles import NOBODY, Identity
from .tables import audit, listing

MOST_HELD = 100_000
REFUSALS_SECONDS, MOST_REFUSED_ADDRESSES = 15 * 60, 20

_lock = threading.Lock()
_held: WeakKeyDictionary[sa.Engine, list[dict[str, object]]] = WeakKeyDictionary()
_refused: WeakKeyDictionary[sa.Engine, dict[str, float]] = WeakKeyDictionary()


def record(
    database: sa.Engine,
    who: Identity,
    address: str,
    action: str,
    source: str | None = None,
    stay_ids: Sequence[str] = (),
    required: bool = False,
) -> None:
    """One entry for each stay, or one for the whole source when none is named.

    A full disk must not blank a ward, so entries that cannot be written wait in memory for the
    next that can. One that is `required` raises instead.
    """
    entry = {"time": time.time(), "who": who.name, "role": who.role, "address": address}
    entry |= {"action": action, "source": source}
    entries = [{**entry, "stay_id": stay_id} for stay_id in stay_ids]
    _write(database, entries or [{**entry, "stay_id": None}], required)


def record_refused_token(database: sa.Engine, address: str) -> None:
    """Anyone can cause these, so there is one an address in a while, for a few addresses."""
    now = time.monotonic()
    with _lock:
        seen = _refused.get(database, {}).items()
        recent = _refused[database] = {one: at for one, at in seen if now - at < REFUSALS_SECONDS}
        if address not in recent and len(recent) >= MOST_REFUSED_ADDRESSES:
            address = "many others"
        if address in recent:
            return
        recent[address] = now
    record(database, NOBODY, address, "sent a wrong or revoked token")


def trail(database: sa.Engine, limit: int | None = None, search: str = "") -> pd.DataFrame:
    """Newest first. `search` is a whole name, in any case: a person's, a stay's or a source's."""
    _write(database, [], required=False)
    query = sa.select(*(column for column in audit.c if column.name != "id"))
    if search:
        columns = audit.c["who", "source", "stay_id"]
        query = query.where(sa.or_(*(c.in_(_spellings(database, c, search)) for c in columns)))
    return listing(database, query.order_by(audit.c.id.desc()).limit(limit), "time")


def _spellings(database: sa.Engine, column: sa.ColumnElement, name: str) -> list[str]:
    """Compared here, because SQLite knows the case of English letters only."""
    with database.connect() as connection:
        known = connection.scalars(sa.select(column).where(column.is_not(None)).distinct())
        return [one for one in known if one.casefold() == name.casefold()]


def _write(database: sa.Engine, entries: list[dict[str, object]], required: bool) -> None:
    with _lock:
        waiting = _held.pop(database, [])
    if not waiting and not entries:
        return
    try:
        with database.begin() as connection:
            connection.execute(sa.insert(audit), waiting + entries)
    except Exception as error:
        storage = isinstance(error, sa.exc.OperationalError) or storage_fault(error)
        hold = storage and not required and len(waiting) < MOST_HELD
        with _lock:
            _held[database] = waiting + (entries if hold else []) + _held.get(database, [])
        if not hold:
            raise

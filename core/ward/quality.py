"""The feed's stays, ended and present, as the ledger of the unit's report."""

import math
import threading
import time
from dataclasses import replace
from typing import NamedTuple

from dateutil.tz import tzlocal

from ..errors import AtlasError, MissingDataError
from ..quality.ledger import DECIDING, Ledger, ledger_of
from ..records import Cohort
from ..sources.plain.episodes import sent_id
from ..sources.plain.live import cohort_of
from ..sources.plain.rows import Rows
from ..store.journal import Journal
from ..store.saved import Saved
from .archive import is_emptied
from .carried import Carried
from .present import up_to_now
from .record import LiveRecord
from .setup import setups

_STAYS_AT_ONCE = 100


class StillReadingError(AtlasError):
    """Ask again: what has been read is kept."""


class _Version(NamedTuple):
    """All that a stay's part of the ledger follows from."""

    rows: tuple[object, ...]
    minute: float | None
    """The present, for a stay that goes on."""


class FeedLedger:
    """Reads a stay again only if it may have changed, and leaves nothing of it on disk."""

    def __init__(self, journal: Journal, saved: Saved) -> None:
        self._journal, self._saved, self._lock = journal, saved, threading.Lock()
        self._ledger: Ledger | None = None
        self._read: dict[str, _Version] = {}
        self._recorded = frozenset[str]()

    def current(self, now: float, seconds: float = math.inf) -> Ledger:
        """Of every ward. After `seconds` with ended stays unread, it raises `StillReadingError`."""
        deadline = time.monotonic() + seconds
        with self._lock:
            self._recorded |= Carried(self._saved).variables & DECIDING
            # A stay may show that the feed carries more, and the others are then judged anew.
            while True:
                recorded = self._recorded
                self._update(self._versions(now), now, deadline)
                if recorded == self._recorded:
                    break
            if self._ledger is None or self._ledger.stays.empty:
                raise MissingDataError("The feed holds no stay.")
            return self._ledger

    def _versions(self, now: float) -> dict[str, _Version]:
        journal = self._journal
        common, patients = (journal.head().identity, self._recorded), journal.patients()
        shared = journal.latest_shared()
        return {
            stay_id: _Version(
                (*common, position, shared.get(patients.get(stay_id))), None if ended else now // 60
            )
            for stay_id, (position, ended) in sorted(journal.stays().items())
        }

    def _update(self, versions: dict[str, _Version], now: float, deadline: float) -> None:
        if versions == self._read:
            return
        stale = [stay_id for stay_id in versions if versions[stay_id] != self._read.get(stay_id)]
        # Open stays come last and are never put off, since each minute makes them stale again.
        stale.sort(key=lambda stay_id: versions[stay_id].minute is not None)
        parts, unread = [], set[str]()
        if held := self._ledger:
            fresh = held.stays.stay_id.map(sent_id).isin(versions.keys() - stale)
            parts.append(held.of_stays(fresh))
        for first in range(0, len(stale), _STAYS_AT_ONCE):
            if first and versions[stale[first]].minute is None and time.monotonic() > deadline:
                unread = set(stale[first:])
                break
            if batch := self._stays(stale[first : first + _STAYS_AT_ONCE], now):
                parts.append(ledger_of(batch))
        self._ledger = Ledger.joined(parts) if parts else None
        self._read = {stay_id: one for stay_id, one in versions.items() if stay_id not in unread}
        if unread:
            raise StillReadingError(
                f"Reading the feed: {len(self._read):,} of {len(versions):,} stays so far."
            )

    def _stays(self, stay_ids: list[str], now: float) -> Cohort:
        """Each of their admissions, less what remains of one that was deleted."""
        rows = Rows.stacked([LiveRecord(self._journal, stay_id).rows for stay_id in stay_ids])
        around = cohort_of(rows, tzlocal(), now)
        ids = around.stays.stay_id
        kept = around.select(ids[ids.map(sent_id).isin(stay_ids) & ~is_emptied(around)])
        self._recorded |= kept.variables & DECIDING
        recorded = dict.fromkeys(kept.stays.site.fillna(""), self._recorded)
        kept = replace(kept, source_recorded=recorded)
        return up_to_now(kept, now, setups(self._saved))

"""The feed's stays, ended and present, as the ledger of the unit's report."""

import threading
from dataclasses import replace

from dateutil.tz import tzlocal

from ..errors import MissingDataError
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


class FeedLedger:
    """Reads a stay again only if it may have changed, and leaves nothing of it on disk."""

    def __init__(self, journal: Journal, saved: Saved) -> None:
        self._journal, self._saved, self._lock = journal, saved, threading.Lock()
        self._ledger: Ledger | None = None
        self._read: dict[str, object] = {}
        self._recorded = frozenset[str]()

    def current(self, now: float) -> Ledger:
        """Of every ward."""
        with self._lock:
            self._recorded |= Carried(self._saved).variables & DECIDING
            # A stay may show that the feed carries more, and the others are then judged anew.
            while True:
                recorded = self._recorded
                self._update(self._versions(now), now)
                if recorded == self._recorded:
                    break
            if self._ledger is None or self._ledger.stays.empty:
                raise MissingDataError("The feed holds no stay.")
            return self._ledger

    def _versions(self, now: float) -> dict[str, object]:
        """For each stay, all that its part of the ledger follows from."""
        journal = self._journal
        common, patients = (journal.head().identity, self._recorded), journal.patients()
        shared = journal.latest_shared()
        return {
            stay_id: (common, position, shared.get(patients.get(stay_id)), ended or now // 60)
            for stay_id, (position, ended) in sorted(journal.stays().items())
        }

    def _update(self, versions: dict[str, object], now: float) -> None:
        if versions == self._read:
            return
        stale = [stay_id for stay_id in versions if versions[stay_id] != self._read.get(stay_id)]
        parts = []
        if held := self._ledger:
            fresh = held.stays.stay_id.map(sent_id).isin(versions.keys() - stale)
            parts.append(held.of_stays(fresh))
        for first in range(0, len(stale), _STAYS_AT_ONCE):
            if batch := self._stays(stale[first : first + _STAYS_AT_ONCE], now):
                parts.append(ledger_of(batch))
        self._ledger, self._read = Ledger.joined(parts) if parts else None, versions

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

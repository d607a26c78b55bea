"""Keeps the open stays in memory, in step with a journal that any server may write to."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Collection
from contextlib import suppress

from sqlalchemy.exc import DBAPIError

from ..concepts.facts import FACTS
from ..fed_row import Row
from ..records import Cohort
from ..store.journal import Entries, Head, Journal, event_key, shared_with
from .record import LiveRecord, stays_among

FORGOTTEN_AFTER_DAYS = 7
"""An open stay of which nothing is heard for this long leaves the screen."""
_ROWS_A_STEP = 50_000
_SET_BACK_SECONDS = 60


class Follower:
    """For one thread at a time."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.head = Head("", 0, None)
        """How far the records reach."""
        self.records: dict[str, LiveRecord] = {}
        self.heard: dict[str, float] = {}
        """When each open stay's last row came."""
        self._marked_open: set[str] = set()
        self._latest = -math.inf

    def step(self, now: float) -> set[str]:
        """Read what is new, and name the stays that it touched. After an error, call again."""
        head, oldest = self._journal.head(), now - FORGOTTEN_AFTER_DAYS * 86400
        # A clock that was ahead for a moment has made us forget stays that are still there.
        if head.identity != self.head.identity or now < self._latest - _SET_BACK_SECONDS:
            self.heard = self._journal.open_stays(oldest)
            self.records = {stay: LiveRecord(self._journal, stay) for stay in self.heard}
            self._marked_open, changed = set(self.heard), set(self.heard)
        else:
            head = head._replace(position=min(head.position, self.head.position + _ROWS_A_STEP))
            changed = self._take(self._journal.between(self.head.position, head.position))
            self.heard |= dict.fromkeys(changed, now)
        self.head, self._latest = head, now
        for stay_id in [stay for stay, heard in self.heard.items() if heard < oldest]:
            self._drop(stay_id)
        return changed

    def cohort(self, stay_ids: Collection[str], now: float) -> Cohort:
        return stays_among([self.records[stay_id].rows for stay_id in stay_ids], stay_ids, now)

    def settle(self, stay_id: str, ended: bool) -> None:
        """Note what scoring found, so that the next start reads only what it needs."""
        with suppress(DBAPIError):  # a full disk must not stop the screen
            self.records[stay_id].keep_shortcut(self.head.position)
            if ended or stay_id not in self._marked_open:
                self._journal.mark(stay_id, ended, self.head.position)
                self._marked_open.add(stay_id)
        if ended:
            self._drop(stay_id)

    def _drop(self, stay_id: str) -> None:
        del self.records[stay_id], self.heard[stay_id]
        self._marked_open.discard(stay_id)

    def _take(self, new: Entries) -> set[str]:
        entries = new | self._journal.versions(new.values())
        owners = self._owners(entries)
        # The rows of one version share a digest; rows of a table have none.
        versions = Counter(
            key for key, _ in {(event_key(row), row.digest or at) for at, row in entries.items()}
        )
        contested = {key for key, count in versions.items() if key and count > 1}
        concerned: dict[str | None, set[str]] = defaultdict(set)
        for position, row in entries.items():
            if event_key(row) in contested:
                concerned[event_key(row)] |= owners[position]
        by_stay: dict[str, Entries] = defaultdict(dict)
        for position, row in entries.items():
            for stay_id in owners[position] | concerned[event_key(row)]:
                by_stay[stay_id][position] = row
        for stay_id, added in by_stay.items():
            self._add(stay_id, added, contested)
        return set(by_stay)

    def _owners(self, entries: Entries) -> dict[int, set[str]]:
        stays_of: dict[str | None, set[str]] = defaultdict(set)
        patients = {patient for row in entries.values() if (patient := shared_with(row))}
        for patient_id, stay_id in self._journal.stays_of(patients):
            stays_of[patient_id].add(stay_id)
        # Only a fact about the patient, such as a death, can change a stay that has ended.
        return {
            position: ({row.stay_id} if row.stay_id else set())
            | {s for s in stays_of[shared_with(row)] if s in self.heard or _is_patient_fact(row)}
            for position, row in entries.items()
        }

    def _add(self, stay_id: str, added: Entries, contested: Collection[str]) -> None:
        record = self.records.get(stay_id)
        named = {row.patient_id for row in added.values() if row.patient_id}
        # A stay that learns whose it is takes up the rows that named only its patient.
        if record is None or not named <= set(record.rows["patient_id"].distinct):
            self.records[stay_id] = LiveRecord(self._journal, stay_id, shortcut=record is None)
        else:
            record.add(added, any(r.status or event_key(r) in contested for r in added.values()))


def _is_patient_fact(row: Row) -> bool:
    return row.stay_id is None and row.variable in FACTS

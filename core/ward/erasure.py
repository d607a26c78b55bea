"""Deletes ended episodes from the feed, and from the copies that restores have kept of it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pandas as pd
import sqlalchemy as sa
from dateutil.tz import tzlocal

from ..fed_row import Row
from ..records import Cohort
from ..sources.plain.episodes import episode_id
from ..sources.plain.live import cohort_of
from ..sources.plain.rows import Rows
from ..store.database import in_parts, wipe_deleted
from ..store.journal import Entries, Journal
from ..store.replaced import change_databases
from ..store.saved import Saved
from ..store.unplaced import Unplaced
from ..store.waiting import Waiting
from ..store.workspace import Workspace
from .earlier import forget_resources
from .forgetting import forget_deleted
from .leftovers import remove_loose
from .persons import Merges
from .record import all_entries
from .removal import remains_of, rows_of_episodes


class Deleted(NamedTuple):
    """The first episodes of one stay."""

    admitted: pd.Timestamp
    ended: pd.Timestamp
    remains: list[Row]

    @classmethod
    def of(cls, around: Cohort, stay_id: str, gone: list[str]) -> Deleted:
        stays = around.select(gone).stays
        return cls(stays.admitted.min(), stays.ended.max(), remains_of(around, stay_id, gone[-1]))


class Erasure:
    """From one database. Nothing is deleted until it is carried out."""

    def __init__(self, database: sa.Engine, now: float) -> None:
        self._database, self._now, self.journal = database, now, Journal(database)
        self._waiting = Waiting(database)
        self._through, self.listed = self.journal.head().position, self.journal.stays()
        self._deleted: dict[str, Deleted] = {}
        self._steps: list[Callable[[], None]] = []
        self._patients: set[str] = set()

    def add(
        self, stay_id: str, entries: Entries, around: Cohort, gone: list[str], what: Deleted
    ) -> None:
        positions = rows_of_episodes(entries, around, stay_id, gone)
        through, _ = self.listed[stay_id]
        self._deleted[stay_id] = what
        patient_id, ended = around.select(gone).stays.patient_id.iloc[0], what.ended.timestamp()
        self._steps.append(partial(self._waiting.forget_until, stay_id, patient_id, int(ended)))
        self._patients.update(around.select(gone).stays.patient_id)
        self._patients.update(filter(None, (entries[at].patient_id for at in positions)))
        self._steps.append(
            partial(self.journal.remove, stay_id, through, positions, what.remains)
            if stay_id in gone
            else partial(self.journal.trim, stay_id, positions, what.remains, self._now)
        )

    def carry_out(self) -> None:
        for step in self._steps:
            step()
        gone = self._deleted.keys() - self.journal.stays().keys()
        merges = Merges(self.journal.people.merges())
        patients = merges.all_ids(self._patients)
        patients -= merges.all_ids(patient_id for patient_id, _ in self.journal.stays_of(patients))
        # Of two stays that go together, each has left the patient's own rows for the other.
        for part in in_parts(patients):
            remove_loose(self.journal, part, self._through)
        forget_resources(Saved(self._database), gone, patients)
        forget_deleted(self.journal, self._deleted, self._patients)
        self._waiting.forget(gone, patients)
        Unplaced(self._database).forget(gone | patients)
        wipe_deleted(self._database)

    def repeat_in_copies(self, workspace: Workspace) -> None:
        change_databases(workspace.path, partial(_erase_from_copy, self._deleted, self._now))


def episodes_of(cohort: Cohort, stay_id: str) -> list[str]:
    """Their ids, oldest first."""
    there = set(cohort.stays.stay_id)
    earlier = (episode_id(stay_id, number) for number in range(len(there)))
    return [one for one in (*earlier, stay_id) if one in there]


def _erase_from_copy(deleted: Mapping[str, Deleted], now: float, copy: sa.Engine) -> None:
    """A copy may be all there is of a stay that had the same id at another time. That is kept."""
    erasure = Erasure(copy, now)
    for stay_id in deleted.keys() & erasure.listed:
        entries, what = all_entries(erasure.journal, stay_id), deleted[stay_id]
        around = cohort_of(Rows.of(entries.values()), tzlocal(), now)
        episodes, stays = episodes_of(around, stay_id), around.stays
        apart = set(stays.stay_id[(stays.admitted > what.ended) | (stays.ended < what.admitted)])
        while episodes and episodes[-1] in apart:
            episodes.pop()
        if episodes:  # which may not have ended yet when the copy was made
            ended = stays.ended.mask(stays.stay_id.isin(episodes) & stays.ended.isna(), what.ended)
            around = replace(around, stays=stays.assign(ended=ended))
            erasure.add(stay_id, entries, around, episodes, what)
    erasure.carry_out()

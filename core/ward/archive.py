"""Keeps the feed's ended stays as a cohort, and then deletes them from the feed."""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import takewhile

import pandas as pd
from dateutil.tz import tzlocal

from ..access.roles import ward_key
from ..access.signing import pseudonyms
from ..errors import AtlasError
from ..progress import Progress, quiet
from ..records import Cohort
from ..report import ImportReport
from ..sources.plain.live import ENDLESS_VOLUME, STRAY, cohort_of
from ..sources.plain.rows import Rows
from ..store.backup_file import one_at_a_time
from ..store.cohorts import Manifest
from ..store.journal import Journal
from ..store.replaced import require_changeable
from ..store.workspace import Workspace
from .erasure import Deleted, Erasure, episodes_of
from .forgetting import pseudonymised
from .leftovers import note_deletion
from .present import ward_of
from .record import LiveRecord, all_entries


def keep_ended_stays(
    workspace: Workspace,
    name: str,
    ward: str | None = None,
    remove: bool = False,
    progress: Progress = quiet,
    now: float | None = None,
) -> Manifest:
    """Every row of each, in one ward or all. `remove` then deletes them from the journal."""
    if remove:
        require_changeable(workspace.path)
    now, report = now or time.time(), ImportReport("Live feed")
    people, pseudonym = Journal(workspace.database).people, pseudonyms(workspace.database)

    def stays(erasure: Erasure) -> Iterator[Cohort]:
        journal, listed = erasure.journal, erasure.listed
        for number, (stay_id, (_, ended)) in enumerate(sorted(listed.items())):
            progress(number / len(listed), "Reading ended stays")
            if not ended and not _has_ended(journal, stay_id, now):
                continue
            entries, losses = all_entries(journal, stay_id), ImportReport()
            around = cohort_of(rows := Rows.of(entries.values()), tzlocal(), now, losses)
            episodes = episodes_of(around, stay_id)
            over, kept = _chosen(around, episodes, ward)
            if kept:
                nameless = pseudonymised(around.select(kept), stay_id, rows, people, pseudonym)
                yield _counted(nameless, losses, report)
            if gone := list(takewhile(over.__contains__, episodes)):
                erasure.add(stay_id, entries, around, gone, Deleted.of(around, stay_id, gone))
        if not report.stays:
            raise AtlasError(
                f"No stay has ended in {f'the ward {ward!r}' if ward else 'any ward'}."
            )

    # Or a backup could read the cohorts before the stays arrive, and the feed after they left.
    with one_at_a_time(workspace.path):
        erasure = Erasure(workspace.database, now)
        manifest = workspace.cohorts.save(name, stays(erasure), report)
        if remove:
            erasure.carry_out()
    if remove:
        note_deletion(workspace, now)
        erasure.repeat_in_copies(workspace)
    return manifest


def ended_stays(workspace: Workspace, ward: str, progress: Progress) -> Iterator[Cohort]:
    """Those of one ward, a patient at a time, from the rows that its tiles were scored on."""
    journal, now = Journal(workspace.database), time.time()
    pseudonym = pseudonyms(workspace.database)
    for number, stay_id in enumerate(listed := sorted(journal.stays())):
        progress(number / len(listed), "Reading ended stays")
        around = cohort_of(rows := LiveRecord(journal, stay_id).rows, tzlocal(), now)
        if kept := _chosen(around, episodes_of(around, stay_id), ward)[1]:
            yield pseudonymised(around.select(kept), stay_id, rows, journal.people, pseudonym)


def is_emptied(cohort: Cohort) -> pd.Series:
    """For each stay, whether it is only an ending, as a deleted admission leaves."""
    stays = cohort.stays
    return (stays.admitted == stays.ended) & ~stays.stay_id.isin(cohort.events.stay_id.unique())


def _has_ended(journal: Journal, stay_id: str, now: float) -> bool:
    """In any of its episodes. Asked of the few rows that a live view needs."""
    cohort = cohort_of(LiveRecord(journal, stay_id).rows, tzlocal(), now)
    return bool(cohort.select(episodes_of(cohort, stay_id)).stays.ended.notna().any())


def _chosen(cohort: Cohort, episodes: list[str], ward: str | None) -> tuple[set[str], list[str]]:
    """The episodes that may be deleted, and those of them that hold anything to keep."""
    stays = cohort.stays[cohort.stays.stay_id.isin(episodes) & cohort.stays.ended.notna()]
    empty = is_emptied(cohort)[stays.index]
    wanted = ward_of(stays).map(lambda name: ward is None or ward_key(name) == ward_key(ward))
    wanted = wanted.astype(bool)
    return set(stays.stay_id[wanted | empty]), list(stays.stay_id[wanted & ~empty])


def _counted(kept: Cohort, losses: ImportReport, report: ImportReport) -> Cohort:
    report.stays += len(kept)
    for variable, count in kept.events.variable.value_counts().items():
        if count:
            report.keep(str(variable), count)
    for reason in losses.left_out.keys() & {STRAY, ENDLESS_VOLUME}:
        report.leave_out(reason, losses.left_out[reason].count, losses.left_out[reason].examples)
    return kept

"""Holds a ward's token to the patients of its ward."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache

from ..access.roles import RefusedError, ward_key
from ..concepts.facts import IDENTIFYING
from ..fed_row import Row
from ..sources.plain.batch import Batch
from ..sources.plain.versions import patients_apart
from ..store.journal import Journal

_HARMLESS = ("sex", *IDENTIFYING)
_NO_STAY = "names no stay of this token's ward: refer to the Encounter, or send the Encounter first"


def within_ward(
    batch: Batch, ward: str, journal: Journal, wards_ever: Callable[[str], Collection[str]]
) -> tuple[Batch, list[Row]]:
    """Refuses what would change another ward's stay. Also gives rows that place new stays here."""
    rows, stated = batch.rows, defaultdict(set)
    for row in rows:
        if row.variable == "ward" and row.text:
            stated[row.stay_id].add(row.text)

    @cache
    def wards(stay_id: str) -> set[str]:
        return set(map(ward_key, wards_ever(stay_id) or stated[stay_id]))

    def is_ours(stay_id: str) -> bool:
        return not wards(stay_id) or ward_key(ward) in wards(stay_id)

    def refuse(what: str) -> RefusedError:
        return RefusedError(
            f"This token feeds only the ward {ward!r}, and {what} is in another. "
            "Nothing was stored."
        )

    stay_ids = {row.stay_id for row in rows if row.stay_id}
    for stay_id in sorted(stay_ids):
        if not is_ours(stay_id):
            raise refuse(f"stay {stay_id!r}")
    earlier = _earlier_versions(rows, journal)
    earlier += [
        Row.fact(None, "allergy", None)._replace(patient_id=one.patient_id, event_id=one.subject)
        for one in journal.people.earlier_versions(rows)
    ]
    # A merge changes who the surviving patient is, too.
    earlier += [
        r._replace(stay_id=None, patient_id=r.text) for r in rows if r.variable == "merged_into"
    ]
    patients = {r.patient_id for r in (*rows, *earlier) if r.patient_id and not r.stay_id}
    stays = _present_stays(patients, rows, journal)
    for row in (*(row for row in rows if not row.stay_id), *earlier):
        touched = [row.stay_id] if row.stay_id else stays[row.patient_id]
        if not all(map(is_ours, touched)):
            raise refuse(f"the patient of {row.event_id or 'a resource'}")
    # Until a stay is known, such a row could still come to join another ward's.
    named = {row.event_id for row in (*rows, *earlier) if row.stay_id or stays[row.patient_id]}
    unplaced = {
        at: _NO_STAY
        for at, row in enumerate(rows)
        if not (row.stay_id or stays[row.patient_id])
        and not (row.patient_id and row.variable in _HARMLESS)
        and (row.patient_id or row.event_id not in named)
    }
    new = sorted(stay_id for stay_id in stay_ids if not wards(stay_id))
    return batch.without(unplaced), [Row.fact(stay_id, "ward", ward) for stay_id in new]


def _earlier_versions(rows: Sequence[Row], journal: Journal) -> list[Row]:
    """The stored rows that these could overrule. A resource's id holds across stays."""
    sent: dict[str | None, list[Row]] = defaultdict(list)
    for row in rows:
        if row.digest and row.event_id:
            sent[row.event_id].append(row)
    return [
        old
        for old in journal.versions(version[0] for version in sent.values()).values()
        if not patients_apart([old, *sent[old.event_id]])
        or any(row.patient_id == old.patient_id for row in sent[old.event_id])
    ]


def _present_stays(
    patients: Collection[str], rows: Sequence[Row], journal: Journal
) -> dict[str | None, set[str]]:
    """Each patient's open stays or, with none open, those that have ended."""
    stays: dict[str | None, set[str]] = defaultdict(set)
    for row in rows:
        if row.stay_id and row.patient_id in patients:
            stays[row.patient_id].add(row.stay_id)
    for patient_id, stay_id in journal.stays_of(patients, only_open=True):
        stays[patient_id].add(stay_id)
    for patient_id, stay_id in journal.stays_of([one for one in patients if not stays[one]]):
        stays[patient_id].add(stay_id)
    return stays

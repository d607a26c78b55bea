"""What a deletion cannot take at once, since a stay may yet claim it or a person still need it."""

from collections.abc import Collection

from ..concepts.facts import FACTS
from ..fed_row import Row
from ..sources.plain.live import DAY
from ..sources.raw import INFECTION_LOOK_BACK
from ..store.database import in_parts, wipe_deleted
from ..store.journal import Journal, event_key
from ..store.remains import forget_remains
from ..store.workspace import Workspace
from .earlier import forget_resources
from .filing import REJECTED, clear, forget_people, watched_folder
from .forgetting import forget_unadmitted
from .record import LiveRecord, stays_among

REMEMBERED_DAYS = 90
UNADMITTED_DAYS = 30
_KIND = "feed/deletions"
_PATIENTS_A_PART = 100


def note_deletion(workspace: Workspace, now: float) -> None:
    through = Journal(workspace.database).head().position
    workspace.saved.put(_KIND, str(now), {"at": now, "through": through})
    forget_people(workspace.path, now)


def clear_leftovers(workspace: Workspace, journal: Journal, now: float) -> None:
    """A deletion ends once no admission could reach back to the rows that were fed before it."""
    cleared = forget_remains(workspace.database, now - REMEMBERED_DAYS * DAY)
    cleared |= forget_unadmitted(journal, now - UNADMITTED_DAYS * DAY)
    for name, deletion in workspace.saved.all(_KIND).items():
        if now - deletion["at"] >= INFECTION_LOOK_BACK.total_seconds():
            through, cleared = deletion["through"], True
            stays = _remove_cancelled(journal, through, now)
            parts = in_parts(journal.patients_without_stays(), _PATIENTS_A_PART)
            patients = {one for part in parts for one in remove_loose(journal, part, through)}
            forget_resources(workspace.saved, stays, patients)
            forget_unadmitted(journal, deletion["at"])
            clear(watched_folder(workspace.path) / REJECTED, deletion["at"])
            workspace.saved.delete(_KIND, name)
    if cleared:
        wipe_deleted(workspace.database)


def _remove_cancelled(journal: Journal, through: int, now: float) -> set[str]:
    """Stays of which nothing stands. Each is remembered as cancelled, for its late results."""
    cancelled = Row.fact(None, "admitted", None)._replace(
        time=int(now), clock="utc", status="retracted", digest="deleted"
    )
    found = set()
    for stay_id, (last, ended) in journal.stays().items():
        if not ended or last > through:
            continue
        if len(stays_among([LiveRecord(journal, stay_id).rows], [stay_id], now)):
            continue
        own = (row for row in journal.of_stay(stay_id).values() if row.stay_id == stay_id)
        versions = journal.versions(own)
        # A result that was moved here from another stay would stand there again.
        if all(row.stay_id == stay_id or _is_nobodys(row) for row in versions.values()):
            journal.remove(stay_id, last, versions, [cancelled])
            found.add(stay_id)
    return found - journal.stays().keys()


def remove_loose(journal: Journal, patient_ids: Collection[str], through: int) -> set[str]:
    """Gives those of whom nothing is left. One who was heard of since keeps their facts."""
    entries = journal.of_patients(patient_ids)
    heard = {row.patient_id for at, row in entries.items() if at > through}
    doomed = {
        at: row
        for at, row in entries.items()
        if at <= through and not (row.patient_id in heard and row.variable in FACTS)
    }
    versions = journal.versions(doomed.values())
    doomed |= {at: row for at, row in versions.items() if _is_nobodys(row)}
    needed = {event_key(row) for at, row in versions.items() if at not in doomed}
    journal.remove_loose([at for at, row in doomed.items() if event_key(row) not in needed])
    return set(patient_ids) - heard - {patient for patient, _ in journal.stays_of(patient_ids)}


def _is_nobodys(row: Row) -> bool:
    """As a deletion that gives only a resource's id is."""
    return not row.stay_id and not row.patient_id

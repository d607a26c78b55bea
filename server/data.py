"""The one door to data. Every callback shares a URL, so roles are checked again here."""

from __future__ import annotations

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from core.access import audit
from core.access.roles import Identity, RefusedError, ward_key
from core.errors import AtlasError, MissingDataError
from core.records import Cohort, Dataset, Stays
from core.store.workspace import Workspace
from core.summaries import Scoring, summary_of

from .compression import holds_a_secret
from .visit import VISIT

if TYPE_CHECKING:
    from core.quality import Ledger
    from core.ward.board import Board
    from core.ward.persons import Person
    from core.ward.service import Wards, WardStay

LIVE_WARDS = "the live wards"
"""In the audit trail, the source of what covers several of them."""
_SCORED_IN_A_REQUEST = 5000  # stays
_SAME_LOOK_SECONDS = 300
_MOST_REMEMBERED_LOOKS = 10_000
_last_looks: dict[tuple, float] = {}


def identity() -> Identity:
    return VISIT.get().identity


def may(role: str) -> bool:
    return identity().may(role)


def require(role: str) -> None:
    identity().require(role)


def may_see_cohorts() -> bool:
    return may("clinician") and identity().ward is None


def workspace() -> Workspace:
    """For models and saved work. Read patients through the functions below, which audit."""
    require("clinician")
    if not may_see_cohorts():
        raise RefusedError("You may see your wards and nothing else.")
    return VISIT.get().workspace


def dataset(name: str) -> Dataset:
    """Stays or a table of samples."""
    found = workspace().cohorts.load(name)
    _saw("saw a cohort", name)
    return found


def stays(name: str) -> Stays:
    """With their events left on disk."""
    found = workspace().cohorts.open(name)
    _saw("saw a cohort", name)
    return found


def awaits_scoring(name: str) -> bool:
    """Whether its summary is lost, as after an upgrade, and takes too long for a request."""
    manifest = workspace().cohorts.manifest(name)
    large = manifest.kind == "stays" and manifest.size > _SCORED_IN_A_REQUEST
    # A full disk keeps no job's result, so there the server must work it out itself.
    return large and not Scoring(workspace(), name).is_settled() and not workspace().trouble()


def summary(name: str) -> pd.DataFrame:
    if awaits_scoring(name):
        raise AtlasError(f"The stays of {name!r} must be scored again. Reload the page to do that.")
    found = summary_of(workspace(), name)
    _saw("saw a cohort", name)
    return found


def stay(name: str, stay_id: str) -> Cohort:
    found = workspace().cohorts.load_stay(name, stay_id)
    saw_patient(name, stay_id)
    return found


def saw_cohort(name: str) -> None:
    _saw("saw a cohort", workspace().cohorts.manifest(name).name)


def saw_patient(name: str, stay_id: str) -> None:
    _saw("saw a patient", name, stay_id)


def wards() -> Wards:
    """Call `open_ward` before showing any of them."""
    if (live := VISIT.get().wards) is None:
        raise AtlasError("This process has no live wards.")
    return live


def fed_wards() -> list[str]:
    """Their names alone."""
    live = VISIT.get().wards
    return live.fed_names() if live else []


def may_see_ward(name: str, fed: bool) -> bool:
    return identity().may_see_ward(name, fed)


def open_ward(name: str, fed: bool) -> None:
    _require_ward(name, fed)
    _saw("saw a ward", name)


def live_stay(ward: str, stay_id: str) -> WardStay:
    require("clinician")
    _require_ward(ward, fed=False)  # first, or the answer would tell which stays are there
    found = wards().stay(ward, stay_id)
    _require_ward(ward, found.origin == "fed")
    _saw("saw a live patient", ward, stay_id)
    return found


def fed_ledger(ward: str | None) -> Ledger:
    """Of the fed wards that this person may see, among which any `ward` that is named must be."""
    require("clinician")
    _require_ward(ward or identity().ward or "", fed=True)
    whole = wards().ledger()
    allowed = [name for name in whole.stays.ward.unique() if may_see_ward(name, fed=True)]
    if not allowed:
        raise MissingDataError("The feed holds no stay of your wards.")
    for name in allowed:
        if not ward or ward_key(ward) == ward_key(name):
            _saw("saw a ward's quality report", name)
    return whole.of_stays(whole.stays.ward.isin(allowed))


def persons(board: Board, live: WardStay | None = None) -> dict[str, Person]:
    """Who lies in each bed, and in that stay of the ward. Only those who care for them may know."""
    from core.ward.persons import persons as by_stay

    if not (may("clinician") and may_see_ward(board.ward, fed=True)):
        return {}
    holders = {bed.stay_id: bed.holder for bed in board.in_order("bed") if bed.holder}
    if live and live.holder:
        holders[live.stay.stays.stay_id.iloc[0]] = live.holder
    people = by_stay(wards().journal.people, holders) if holders else {}
    if people:
        holds_a_secret()
    return people


def found(ward: str, stay_ids: Sequence[str]) -> None:
    """What was typed is never recorded."""
    _saw("searched for a patient", ward, *stay_ids)


def exported(source: str | None, what: str, stay_ids: Sequence[str] = ()) -> None:
    """Call it before sending a file. With no stays named, it stands for the whole source."""
    record(f"exported {what}", source, stay_ids, required=True)


def record(
    action: str, source: str | None = None, stay_ids: Sequence[str] = (), required: bool = False
) -> None:
    """What is `required` raises if it cannot be written at once."""
    visit = VISIT.get()
    database = visit.workspace.database
    audit.record(database, visit.identity, visit.address, action, source, stay_ids, required)


def _require_ward(name: str, fed: bool) -> None:
    if not may_see_ward(name, fed):
        raise RefusedError("You may not see this ward.")


def _saw(action: str, source: str, *stay_ids: str) -> None:
    """One entry for a look, however many callbacks it takes."""
    visit, now = VISIT.get(), time.monotonic()
    look = (visit.workspace.path, visit.identity, visit.address, action, source, stay_ids)
    if look in _last_looks and now - _last_looks[look] < _SAME_LOOK_SECONDS:
        return
    record(action, source, stay_ids)
    if len(_last_looks) >= _MOST_REMEMBERED_LOOKS:
        _last_looks.clear()
    _last_looks[look] = now

"""Who a patient is goes with their last stay, and never into a cohort that is kept."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import replace

from ..concepts.facts import NAMING
from ..concepts.remarks import nameless
from ..concepts.variables import of_kind
from ..records import Cohort
from ..sources.plain.pseudonyms import holds_any
from ..sources.plain.rows import Rows
from ..store.journal import Journal
from ..store.people import People, Said
from .persons import Merges, holder_of, within
from .record import LiveRecord


def forget_deleted(journal: Journal, stay_ids: Collection[str], patient_ids: Iterable[str]) -> None:
    """After these stays of these patients, or their first episodes, have left the journal."""
    people, stays = journal.people, journal.patients()
    merges, own = Merges(people.merges()), people.of_stays(stay_ids)
    kept = set()
    for stay_id in stays.keys() & stay_ids:
        holder = holder_of(LiveRecord(journal, stay_id).rows, stay_id)
        stays[stay_id] = min(holder.patient_ids, default=None)
        ids, said = merges.all_ids(holder.patient_ids), people.of_stays([stay_id])
        kept |= {one for one in said if within(one, holder) or one.patient_id in ids}
    people.forget([one for one in own if one not in kept])
    theirs = merges.all_ids({*patient_ids, *(one.patient_id for one in own)} - {""})
    unclaimed = _unclaimed(people.all(), stays, merges)
    people.forget([one for one in unclaimed if not one.stay_id and one.patient_id in theirs])


def forget_unadmitted(journal: Journal, silent_since: float) -> bool:
    """Those with no stay, each as a whole, or a list of allergies would look complete."""
    people, last = journal.people, defaultdict[tuple[str, str], float](lambda: -math.inf)
    merges = Merges(people.merges())
    owners = {
        one: (one.stay_id, merges.survivor(one.patient_id))
        for one in _unclaimed(people.all(), journal.patients(), merges)
    }
    for one, owner in owners.items():
        last[owner] = max(last[owner], one.received)
    people.forget(doomed := [one for one, owner in owners.items() if last[owner] <= silent_since])
    return bool(doomed)


def pseudonymised(
    kept: Cohort, stay_id: str, rows: Rows, people: People, pseudonym: Callable[[str], str]
) -> Cohort:
    """The episodes of one stay, whose own id is replaced too if it holds its patient's number."""
    patients = set(rows["patient_id"].distinct) - {""}
    said = *people.of_stays([stay_id]), *people.of_patients(patients)
    numbers = patients | {one.text for one in said if one.variable == "record_number"}
    own = pseudonym(stay_id) if holds_any(stay_id, numbers) else stay_id

    def hidden(text: str) -> str:
        return own if text == stay_id else pseudonym(text)

    ids = [own + one.removeprefix(stay_id).rstrip() for one in kept.stays.stay_id]
    stays = kept.stays.assign(stay_id=ids, patient_id=kept.stays.patient_id.map(hidden))
    events = kept.events.assign(stay_id=kept.events.stay_id.cat.rename_categories(ids))
    # The journal could not take out a name that came after the result.
    if (free := events.variable.isin(of_kind("culture")) & events.text.notna()).any():
        names, texts = (
            [one.text for one in said if one.variable in NAMING],
            events.text.astype("str"),
        )
        texts[free] = texts[free].map(lambda text: nameless(text, names))
        events = events.assign(text=texts.astype("category"))
    return replace(kept, stays=stays, events=events)


def _unclaimed(said: list[Said], stays: Mapping[str, str | None], merges: Merges) -> list[Said]:
    named = (one.patient_id for one in said if one.stay_id in stays)
    claimed = merges.all_ids({*filter(None, stays.values()), *named})
    return [
        s for s in said if (s.stay_id not in stays if s.stay_id else s.patient_id not in claimed)
    ]

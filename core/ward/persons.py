"""Who lies in a fed stay. Where the feed leaves a doubt, nobody is named."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
from dateutil.tz import tzlocal

from ..concepts.answers import flag
from ..concepts.variables import spelling_key
from ..sources.plain.assembly import BEYOND_THE_STAY, on_one_clock
from ..sources.plain.episodes import ENDINGS, OPENINGS, episode_numbers
from ..sources.plain.revisions import standing
from ..sources.plain.rows import Rows
from ..store.people import NAMES, People, Said, instant
from .namesakes import alike_names

NO_ALLERGIES, NO_DRUG_ALLERGIES = "no known allergies", "no known drug allergies"
EARLIER_NAME = "recorded under an earlier name"
_ALL_EARLIER = "all earlier"
_NONE = {
    **dict.fromkeys(("nka", "noknownallergy", "noknownallergies", "noallergies"), NO_ALLERGIES),
    **dict.fromkeys(("nkda", "noknowndrugallergy", "noknowndrugallergies"), NO_DRUG_ALLERGIES),
    **dict.fromkeys(("noneknown", "nilknown"), NO_ALLERGIES),
}


class Holder(NamedTuple):
    """Whose a stay's latest episode is, by its rows."""

    patient_ids: frozenset[str] = frozenset()
    since: float | None = None
    """The instant at which it began, where its id has been used before."""
    admitted_twice: bool = False
    """With no discharge between."""


class Person(NamedTuple):
    name: str = ""
    record_number: str = ""
    born: str = ""
    """As 1950-03-14, or as much of that as is known."""
    allergies: tuple[str, ...] = ()
    no_allergies: str = ""
    """Set when the feed says that there are none, which is more than saying nothing."""
    unclear: bool = False
    """The feed gives the stay to two patients."""
    alike: bool = False
    """Another patient of the ward has a similar name."""


class Merges:
    """Which records of patients have become one."""

    def __init__(self, said: Iterable[Said]) -> None:
        self._into: dict[str, str] = {}
        for one in sorted(said, key=lambda one: one.at):
            if one.patient_id and not (one.stay_id or one.retracted or one.text == one.patient_id):
                if self.survivor(one.text) == one.patient_id:  # an earlier merge is turned round
                    del self._into[one.text]
                self._into[one.patient_id] = one.text

    def survivor(self, patient_id: str) -> str:
        while patient_id in self._into:
            patient_id = self._into[patient_id]
        return patient_id

    def all_ids(self, patient_ids: Iterable[str]) -> set[str]:
        """With every other id that these patients have had."""
        survivors = set(map(self.survivor, patient_ids))
        return survivors.union(one for one in self._into if self.survivor(one) in survivors)


def holder_of(rows: Rows, stay_id: str) -> Holder:
    own = rows.having("stay_id", stay_id)
    named = frozenset(rows["patient_id"].take(own).compact().distinct) - {""}
    if (
        len(named) < 2
        and _admissions(rows, own) < 2
        and not rows.having("variable", *ENDINGS)[own].any()
    ):
        return Holder(named)
    rows, since = on_one_clock(rows.take(own & standing(rows)), tzlocal()), None
    episode, time = episode_numbers(rows, rows), rows["time"]
    if latest := episode.max(initial=0):
        ended = time[(episode < latest) & rows.having("variable", *ENDINGS)].max()
        opening = (episode == latest) & rows.having("variable", *OPENINGS)
        first = int(max(time[opening].min(initial=time.max()), ended + 1))
        rows = rows.take((time >= first) & ~rows.having("variable", *BEYOND_THE_STAY))
        since = instant(first, rows["clock"][0]) if len(rows) else math.inf
    named = frozenset(rows["patient_id"].compact().distinct) - {""}
    return Holder(named, since, _admissions(rows) > 1)


def _admissions(rows: Rows, among: np.ndarray | bool = True) -> int:
    return len(np.unique(rows["time"][among & rows.having("variable", "admitted")]))


def persons(people: People, holders: Mapping[str, Holder]) -> dict[str, Person]:
    """By stay, for the stays of one ward."""
    merges, of_stay, of_patient = Merges(people.merges()), defaultdict(list), defaultdict(list)
    for said in people.of_stays(holders):
        of_stay[said.stay_id].append(said)
    patients = {
        stay_id: holder.patient_ids.union(
            one.patient_id for one in of_stay[stay_id] if one.patient_id and within(one, holder)
        )
        for stay_id, holder in holders.items()
    }
    for said in people.of_patients(merges.all_ids(set().union(*patients.values()))):
        of_patient[said.patient_id].append(said)

    def person(stay_id: str, holder: Holder) -> Person:
        survivors, ids = (
            set(map(merges.survivor, patients[stay_id])),
            merges.all_ids(patients[stay_id]),
        )
        if len(survivors) > 1:
            return Person(unclear=True)
        own = (
            one
            for one in of_stay[stay_id]
            if one.patient_id in ids or (not one.patient_id and within(one, holder))
        )
        said = [*own, *(one for each in ids for one in of_patient[each])]
        return _person(said, ids - survivors, holder.admitted_twice)

    found = {stay_id: person(stay_id, holder) for stay_id, holder in holders.items()}
    alike = alike_names(tuple(sorted(one.name for one in found.values() if one.name)))
    return {stay_id: one._replace(alike=one.name in alike) for stay_id, one in found.items()}


def within(said: Said, holder: Holder) -> bool:
    """Once an id has been used again, a row with no time could be about either patient."""
    return holder.since is None or (said.timed and said.at >= holder.since)


def _person(said: list[Said], retired: set[str], admitted_twice: bool) -> Person:
    """A retired record's name counts only where the surviving one has none. All allergies count."""
    said.sort(key=lambda one: (one.patient_id not in retired, one.timed, one.at, one.received))
    numbers = {one.subject: one for one in said if one.variable == "record_number" and one.subject}
    if len({one.text for one in numbers.values() if not one.retracted}) > 1:
        return Person(unclear=True)
    renamed = _renaming(said)
    if renamed and admitted_twice and not any(one.variable == "record_number" for one in said):
        return Person(unclear=True)
    last = {
        one.variable: "" if one.retracted else one.text
        for one in said
        if not (one.subject and (one.retracted or one.variable in NAMES))
    }
    listed = [one for one in said if one.variable == "allergy"]
    retractions = [one for one in listed if one.retracted]
    allergies: dict[str, Said] = {}
    none = ""
    for one in listed:
        if one.retracted or any(_retracts(other, one) for other in retractions):
            continue
        doubtful = renamed and (one.at < renamed.at or one.timed < renamed.timed)
        if stated := _NONE.get(spelling_key(one.text), NO_ALLERGIES * (flag(one.text) == 0)):
            none = none if doubtful else stated
        elif doubtful:
            detail = ", ".join(filter(None, (one.detail, EARLIER_NAME)))
            allergies.setdefault(one.text.casefold(), one._replace(detail=detail))
        elif one.detail or one.text.casefold() not in allergies:  # a bare repeat hides no reaction
            allergies[one.text.casefold()] = one
    in_parts = ", ".join(filter(None, map(last.get, ("family_name", "given_name"))))
    name, number = last.get("patient_name") or in_parts, last.get("record_number", "")
    substances = tuple(
        one.text + f" ({one.detail})" * bool(one.detail) for _, one in sorted(allergies.items())
    )
    return Person(name, number, last.get("born", ""), substances, "" if substances else none)


def _renaming(said: list[Said]) -> Said | None:
    """The latest of a stay's names, where no patient id shows that they are one patient's."""
    for variable in NAMES:
        names = [s for s in said if s.variable == variable and s.subject and not s.retracted]
        if len({s.subject for s in names}) > 1 and not all(s.patient_id for s in names):
            return names[-1]
    return None


def _retracts(retraction: Said, allergy: Said) -> bool:
    if retraction.subject == _ALL_EARLIER:  # of its own record, not of one that was merged with it
        own = retraction.patient_id == allergy.patient_id and allergy.at < retraction.at
        return own and allergy.subject == allergy.text.casefold()  # one with an id goes only by it
    if not retraction.subject:
        return allergy.at == retraction.at
    # Of two entries with ids for one substance, withdrawing one leaves the other.
    named = retraction.subject in (allergy.subject, allergy.text.casefold())
    named |= retraction.text.casefold() == allergy.subject
    return named and allergy.at <= retraction.at

"""Admissions, transfers, discharges and their cancellations, as `plain.visits` replays them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime

from ..fhir.elements import named_like
from ..plain.visits import IF_ADMITTED, MOVES, OPENS, VISIT
from .people import Said, has_died
from .segments import PATTERNS, TABLES, Segment

PROVISO = "proviso"
"""The key of a row that holds only for a visit that is a stay already, or is in a chosen ward."""
_DEATHS = frozenset(TABLES["dispositions_of_death"])
_CANCELLED = {
    "cancel admission": "admitted",
    "cancel transfer": "ward",
    "cancel discharge": "outcome",
}


@dataclass(frozen=True)
class Event:
    kind: str
    """One of the `events` of tables.toml."""
    recorded: str
    occurred: str
    """Empty unless the message says so."""
    admits: bool
    """An A01 gives a bed, whereas an A04 only registers."""


def is_inpatient(pv1: Segment) -> bool:
    """Whoever lies in intensive care is one, though the clerk has not yet changed the class."""
    if pv1.code(2) in TABLES["may_be_inpatient"]:
        place = pv1[3][1]
        return bool(PATTERNS["intensive_care"].search(place)) and _may_be_a_ward(place)
    return pv1.code(2) not in TABLES["not_inpatient"]


def _may_be_a_ward(place: str) -> bool:
    return not PATTERNS["no_ward"].search(place)


def _is_observed(pv1: Segment) -> bool:
    """In a bed, but not of the inpatient class."""
    return pv1.code(2) in TABLES["may_be_inpatient"] and bool(pv1[3][2] or pv1[3][3])


def whereabouts(pid: Segment, pv1: Segment, sent: str) -> Iterator[Said]:
    """What any message says in passing, for a patient who was admitted before the feed began."""
    said = {"event_id": VISIT, "status": "preliminary"}
    if admitted := pv1.time(44):
        yield said | {"variable": "admitted", "time": admitted}
    yield from _places(pv1)
    if ended := _ended(pv1, sent):
        yield said | _outcome(pid, pv1, ended)


def movement(event: Event, pid: Segment, pv1: Segment) -> Iterator[Said]:
    kind, time = event.kind, event.occurred or event.recorded
    said = {"event_id": VISIT, "time": event.recorded, "known_at": event.recorded}
    bedded = is_inpatient(pv1) or (_is_observed(pv1) and _may_be_a_ward(pv1[3][1]))
    if kind == "leave" and pv1.code(2) in TABLES["may_be_inpatient"] and bedded:
        kind, event = "transfer", replace(event, kind="transfer")  # only the bill changes
    inpatient = bedded and kind not in ("cancel admission", "leave")
    sure = is_inpatient(pv1) or event.admits
    if kind in _CANCELLED:
        yield said | {"variable": _CANCELLED[kind], "status": "retracted"}
    ended = _ended(pv1, event.recorded) if kind == "update" and inpatient else ""
    if kind in ("discharge", "leave"):
        ended = pv1.time(45) or time
    if inpatient:
        over = bool(ended) or (kind == "update" and has_died(pid))
        proviso = {PROVISO: IF_ADMITTED * (not sure)}
        yield from (said | row | proviso for row in _presence(event, pv1, over))
    if ended:
        only = {"detail": IF_ADMITTED * (not (inpatient and sure))}
        yield said | _outcome(pid, pv1, ended) | only | {"status": "corrected" * (kind == "update")}


def _presence(event: Event, pv1: Segment, over: bool) -> Iterator[Said]:
    admitted, placed = pv1.time(44), {"time": "", "known_at": ""} if over else {}
    if event.kind == "admit":
        placed = {"time": event.occurred or admitted or event.recorded}
        yield {"variable": "admitted", "time": admitted or placed["time"], "detail": OPENS}
    elif admitted and event.kind == "update":
        if is_before(event.recorded, admitted):
            return  # it is only planned
        yield {"variable": "admitted", "time": admitted, "status": "corrected"}
    elif admitted:
        yield {"variable": "admitted", "time": admitted, "status": "preliminary"}
    if event.kind == "transfer":
        placed = {"time": event.occurred or event.recorded, "detail": MOVES}
    yield from (place | placed for place in _places(pv1))


def _ended(pv1: Segment, said: str) -> str:
    """Not a discharge that is only expected."""
    ended = pv1.time(45)
    return "" if ended and said and is_before(said, ended) else ended


def _outcome(pid: Segment, pv1: Segment, ended: str) -> Said:
    outcome = "died" if _died(pid, pv1, ended) else "discharged"
    return {"variable": "outcome", "value": outcome, "time": ended}


def _places(pv1: Segment) -> Iterator[Said]:
    ward, room, bed = (pv1[3][component] for component in (1, 2, 3))
    if ward:
        yield {"event_id": VISIT, "variable": "ward", "value": ward}
    if room or bed:
        label = bed if bed.startswith(room) else f"{room} {bed}".strip()
        yield {"event_id": VISIT, "variable": "bed", "value": label}


def _died(pid: Segment, pv1: Segment, ended: str) -> bool:
    """An update long after the discharge may tell of a death at home."""
    if pv1.code(36) in _DEATHS or named_like("death", pv1[36][1], pv1[36][2]):
        return True
    death = pid.time(29, or_day=True)
    return has_died(pid) and not (death and is_before(ended, death))


def is_before(one: str, other: str) -> bool:
    first, second = map(datetime.fromisoformat, (one, other))
    if first.tzinfo and second.tzinfo:
        return first < second
    return first.replace(tzinfo=None) < second.replace(tzinfo=None)

"""Admissions, transfers, discharges and their cancellations, as `plain.visits` replays them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from ..fhir.elements import named_like
from ..plain.visits import IF_ADMITTED, MOVES, OPENS, VISIT
from .people import Said, has_died
from .segments import TABLES, Segment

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


def is_inpatient(pv1: Segment) -> bool:
    return pv1.code(2) not in TABLES["not_inpatient"]


def whereabouts(pv1: Segment) -> Iterator[Said]:
    """What any message says in passing, for a patient who was admitted before the feed began."""
    said = {"event_id": VISIT}
    if admitted := pv1.time(44):
        yield said | {"variable": "admitted", "time": admitted, "status": "preliminary"}
    yield from (said | place for place in _places(pv1))


def movement(event: Event, pid: Segment, pv1: Segment) -> Iterator[Said]:
    kind, time = event.kind, event.occurred or event.recorded
    said = {"event_id": VISIT, "time": event.recorded, "known_at": event.recorded}
    admitted, inpatient = pv1.time(44), is_inpatient(pv1)
    if kind in _CANCELLED:
        yield said | {"variable": _CANCELLED[kind], "status": "retracted"}
    if inpatient and kind not in ("cancel admission", "leave"):
        if kind == "update" and admitted and _is_before(event.recorded, admitted):
            return  # of an admission that is only planned
        if kind == "admit":
            yield said | {"variable": "admitted", "time": admitted or time, "detail": OPENS}
            placed = {"time": event.occurred or admitted or time}
        else:
            if admitted:
                status = "corrected" if kind == "update" else "preliminary"
                yield said | {"variable": "admitted", "time": admitted, "status": status}
            placed = {"time": time, "detail": MOVES} if kind == "transfer" else {}
        if kind != "discharge":
            yield from (said | place | placed for place in _places(pv1))
        else:
            yield from ({"event_id": VISIT} | place for place in _places(pv1))
    ended = pv1.time(45)
    if kind in ("discharge", "leave") or (kind == "update" and ended):
        yield said | {
            "variable": "outcome",
            "value": "died" if _died(pid, pv1, ended or time) else "discharged",
            "time": ended or time,
            "status": "corrected" if kind == "update" else "",
            "detail": "" if inpatient and kind != "leave" else IF_ADMITTED,
        }


def _places(pv1: Segment) -> Iterator[Said]:
    ward, room, bed = (pv1[3][component] for component in (1, 2, 3))
    if ward:
        yield {"variable": "ward", "value": ward}
    if room or bed:
        label = bed if bed.startswith(room) else f"{room} {bed}".strip()
        yield {"variable": "bed", "value": label}


def _died(pid: Segment, pv1: Segment, ended: str) -> bool:
    """An update long after the discharge may tell of a death at home."""
    if pv1.code(36) in _DEATHS or named_like("death", pv1[36][1], pv1[36][2]):
        return True
    death = pid.time(29, or_day=True)
    return has_died(pid) and not (death and _is_before(ended, death))


def _is_before(one: str, other: str) -> bool:
    first, second = map(datetime.fromisoformat, (one, other))
    if first.tzinfo and second.tzinfo:
        return first < second
    return first.replace(tzinfo=None) < second.replace(tzinfo=None)

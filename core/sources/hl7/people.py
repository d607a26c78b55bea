"""Who a patient is: PID, allergies and merges."""

import re
from collections.abc import Iterator, Sequence

from ...concepts.answers import is_missing
from ...concepts.facts import PERSONAL
from ..plain.visits import RESULT
from .faults import DATA_TYPE, MISSING, SegmentError
from .segments import TABLES, Field, Segment

Said = dict[str, str]
"""A row of the plain long table."""
MERGED = "merged_into"
ALIAS, FORMER_VISIT = "also known as", "former visit"
"""Rows for the register alone."""
OF_THE_RECORD = (*PERSONAL, "sex", "born")
"""These stay with a record that is merged, so that they never overrule the survivor's."""
_BIRTH = re.compile(r"(\d{4})(\d\d)?(\d\d)?")
_UNNAMED = "unnamed substance"
_RECORD_TYPES = TABLES["record_types"]


def identifier(field: Field, test: bool) -> str:
    """`number^authority^test`, which the register turns into an id."""
    authority = field.within(4)
    name = (authority[1] or authority[2]).replace("^", " ").upper()
    return field[1] and f"{field[1]}^{name}^{'test' * test}"


def record_number(segment: Segment, listed: int = 3, otherwise: int = 2) -> Field:
    """Among a patient's identifiers: the hospital's own, or else the first."""

    def rank(field: Field) -> int:
        return _RECORD_TYPES.get(field[5].upper(), _RECORD_TYPES[""])

    numbers = (field for field in segment.repeats(listed) if field[1])
    return min(numbers, key=rank, default=segment[otherwise])


def aliases(pid: Segment, test: bool) -> Iterator[Said]:
    """The patient's other numbers, by which a laboratory may know them."""
    own = identifier(record_number(pid), test)
    for field in pid.repeats(3):
        personal = _RECORD_TYPES.get(field[5].upper(), _RECORD_TYPES[""]) < _RECORD_TYPES[""]
        if personal and field[4] and (other := identifier(field, test)) not in ("", own):
            yield {"variable": ALIAS, "value": other}


def particulars(pid: Segment, when: str) -> Iterator[Said]:
    """With no time, they are another system's copy, and give way to the registry's."""
    status = "corrected" if when else "preliminary"
    if name := _name(pid):
        yield {"variable": "patient_name", "value": name, "time": when, "status": status}
    if number := record_number(pid)[1]:
        yield {"variable": "record_number", "value": number, "time": when, "status": status}
    if sex := {"F": "female", "M": "male"}.get(pid.code(8)):
        yield {"variable": "sex", "value": sex, "status": status, "event_id": f"{RESULT}sex"}
    if written := pid[7][1]:
        if not (born := _BIRTH.match(written)):
            raise SegmentError(DATA_TYPE, "unreadable date of birth", pid.place(7))
        year, month, day = born.groups()
        vague = "" if day else "month" if month else "year"
        date = f"{year}-{month}-{day or 15}" if month else f"{year}-07-01"
        said = {"status": status, "event_id": f"{RESULT}born", "time": when}
        yield said | {"variable": "born", "value": date, "detail": vague}


def _name(pid: Segment) -> str:
    names = [name for name in pid.repeats(5) if name[1] or name[2]]
    name = next((name for name in names if name[7] == "L"), names[0] if names else pid[5])
    return ", ".join(filter(None, [name[1], f"{name[2]} {name[3]}".strip()]))


def has_died(pid: Segment) -> bool:
    return pid.code(30) == "Y" or (bool(pid[29][1]) and pid.code(30) != "N")


def death(pid: Segment, recorded: str, revoked: bool) -> Iterator[Said]:
    said = {"variable": "died_at", "event_id": f"{RESULT}death"}
    if revoked:
        yield said | {"status": "retracted", "time": recorded, "known_at": recorded}
    elif has_died(pid):
        time = pid.time(29, or_day=True)
        known = {"time": time, "known_at": recorded} if time else {}
        yield said | known | {"value": "yes", "status": "corrected"}


def allergies(segments: Sequence[Segment], when: str, whole: bool) -> Iterator[Said]:
    """The registry's AL1 segments are the `whole` list. Each IAM adds, changes or removes one."""
    said = {"variable": "allergy", "time": when}
    listed = [(one, text) for one in segments if (text := _substance(one))]
    if whole and any(one.name == "AL1" for one, _ in listed):
        yield said | {"value": "all earlier", "status": "retracted"}
    for one, substance in listed:
        reaction = ", ".join(filter(None, (each[2] or each[1] for each in one.repeats(5))))
        ended = one.name == "IAM" and (one.code(6) == "D" or one.code(17) in ("E", "I"))
        event_id = one[7][1] if one.name == "IAM" else ""
        value = "" if ended and event_id and substance == _UNNAMED else substance
        row = {"value": value, "detail": reaction, "event_id": event_id}
        yield said | row | {"status": "retracted" * ended}


def _substance(allergy: Segment) -> str:
    """A severity or a reaction shows that there is an allergy, even to something unknown."""
    named = (allergy[3][part] for part in (2, 9, 1))
    told = any(not is_missing(allergy[at][1] or allergy[at][2]) for at in (4, 5, 7))
    return next((text for text in named if not is_missing(text)), _UNNAMED * told)


def merge(mrg: Segment, survivor: str, when: str, test: bool) -> Iterator[Said]:
    retired = identifier(record_number(mrg, 1, 4), test)
    if not retired or not survivor:
        raise SegmentError(MISSING, "a merge needs PID-3 and MRG-1", mrg.place(1))
    yield {"patient_id": retired, "variable": MERGED, "value": survivor, "time": when}

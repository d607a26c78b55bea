"""Observations: their values, units, times and statuses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from ...concepts.facts import FACTS
from ...concepts.remarks import nameless
from ...concepts.specimens import ARTERIAL, find_specimen
from ...concepts.variables import VARIABLES
from ..fhir.asides import EMPTY
from ..fhir.elements import UnusableError
from ..fhir.observations import MICROMOLAR, POINTS
from ..fhir.references import Memory
from ..meaning import has_specimen
from ..plain.vocabulary import critical_flag
from .coded import Coded, measured, unit_of
from .cultures import cultured
from .faults import MISSING, NOT_IN_TABLE, SegmentError
from .movements import is_before
from .orders import Order
from .people import Said, record_number
from .segments import PATTERNS, TABLES, Field, Segment

NO_MEASUREMENT = "report, picture or other value that is no measurement"
INVALID = "reading that its device marks as invalid"
SENT = "sent"
"""The key by which a row that is known by its time tells the register when its message was made."""
_DELETIONS_KEPT = 50
_LONGEST_VALUE = 60
_CODED, _TEXTS = ("CE", "CWE", "CNE", "CF"), ("ST", "TX", "FT")
_READ = ("", "NM", "SN", "ID", "IS", *_CODED, *_TEXTS)
_REVISING = ("corrected", "retracted")
_NO_RESULTS = FACTS.keys() - {"chronic_dialysis"}
_WORD = re.compile(r"[^\W\d]+")


@dataclass(frozen=True)
class Results:
    """Reads those of one patient in one message."""

    pid: Segment
    sent: str
    """When the message was made."""
    event: str = ""
    """The time of an ADT event, which its observations share."""

    def read(self, obx: Segment, code: Coded, order: Order) -> Iterator[Said]:
        if "specimen" in code.kinds:
            raise UnusableError(EMPTY)
        if obx.code(2) not in _READ:
            raise UnusableError(NO_MEASUREMENT)
        if any(flag[1].upper() in TABLES["invalid_flags"] for flag in obx.repeats(8)):
            raise UnusableError(INVALID)
        name, specimen = measured(code, order.specimen_of(code), order.mapping)
        if order.is_gas and not code.loinc and not code.mapped(order.mapping):
            name = _of_the_sample(name, code, order)
        variable = VARIABLES.get(order.mapping.meaning(name).variable)
        values = self._values(obx, variable.name if variable else "")
        rows = cultured(obx, code, name, values, order)
        of_a_sample = rows is not None or bool(variable and has_specimen(variable))
        if rows is None:
            time = obx.time(14) or order.collected or self.event
            rows = _measurements(obx, code, name, specimen, values, order)
        else:  # every version of a culture is of the moment when it was taken
            time = order.collected or obx.time(14)
        status = _status(obx, order.obr, of_a_sample)
        if status == "retracted" and not any(map(str.isdigit, "".join(values))):
            rows = []  # a word such as `Deleted` is not the value that was meant
        said = {"time": time, "known_at": order.reported or obx.time(19), "status": status}
        # What is charted is known by its time, whereas a sample's time can be corrected too.
        if of_a_sample or not variable:
            sub_id = obx[4][1] or "1"
            said["event_id"] = order.event_id(code.codes[0][0] if code.codes else name, sub_id)
        elif variable.kind != "measurement" and not obx[14][1]:
            said["end"] = end if (end := order.obr.time(8)) != time else ""
        if not time and not (obx[14][1] or order.obr[7][1] or order.spm[17][1]):
            time = said["time"] = self._stand_in(said)
        if not time and (rows or status in _REVISING):
            raise SegmentError(MISSING, "no time of day in OBX-14, OBR-7 or SPM-17", obx.place(14))
        if not said.get("event_id"):
            said[SENT] = self.sent
        yield from self._with_status(rows, said, name if variable else "")

    def _stand_in(self, said: Said) -> str:
        """For a result with not even a date. A revision at such a time would miss its value."""
        lost = said["status"] in _REVISING and not said.get("event_id")
        return "" if lost else said["known_at"] or self.sent

    def _with_status(self, rows: list[Said], said: Said, name: str) -> Iterator[Said]:
        if said["status"] in _REVISING:
            said["known_at"] = said["known_at"] or self.sent
            if said.get("event_id") or not rows:  # even if the correction proves unusable
                yield said | {"variable": name, "status": "retracted"}
                if said["status"] == "retracted":
                    return
        elif not rows:
            raise UnusableError(EMPTY)
        yield from (said | row for row in rows)

    def _values(self, obx: Segment, variable: str) -> list[str]:
        kind, repeats = obx.code(2), obx.repeats(5)
        values = [_value(kind, field, variable) for field in repeats]
        if kind == "NM" and obx[8][1] in ("<", ">"):  # off the instrument's scale
            values = [obx[8][1] + value if value[:1].isdigit() else value for value in values]
        # A remark may name the patient, and a value is quoted in reports.
        return [nameless(v, self._names) if _WORD.search(v[3:]) else v for v in values if v]

    @cached_property
    def _names(self) -> list[str]:
        names = (name[part] for name in self.pid.repeats(5) for part in (1, 2, 3))
        return [*names, record_number(self.pid)[1]]


def after_deletions(row: Said, sent: str, memory: Memory) -> Said:
    """A value that is charted anew may equal the deleted one, so it goes as a correction."""
    key = f"HL7 deletions of {row['patient_id'] or row['stay_id']}"
    deleted = (memory.get(key) or {}).get("deleted", {})
    what, status = f"{row.get('variable')} at {row.get('time')}", row.get("status")
    if status == "retracted":
        ids = {name: row[name] for name in ("stay_id", "patient_id") if row[name]}
        memory[key] = ids | {"deleted": dict([*deleted.items(), (what, sent)][-_DELETIONS_KEPT:])}
    elif not status and what in deleted and not is_before(sent, deleted[what]):
        return row | {"status": "corrected", "known_at": row.get("known_at", sent)}
    return row


def _of_the_sample(name: str, code: Coded, order: Order) -> str:
    """An analyser's saturation is no pulse oximeter's, and its 37 degrees are a default."""
    meant = order.mapping.meaning(name).variable
    if meant == "spo2" and name.casefold() != "spo2":
        return "sao2" if find_specimen(order.specimen_of(code)) == ARTERIAL else code.label
    return code.label if meant == "temperature" else name


def _status(obx: Segment, obr: Segment, of_a_sample: bool) -> str:
    own, whole = obx.code(11), obr.code(25)
    code = whole if (own, whole) in (("", "P"), ("", "C"), ("", "X"), ("F", "C")) else own
    status = TABLES["result_statuses"].get(code)
    if not of_a_sample:
        status = TABLES["monitor_statuses"].get(code, status)
    if status is None:
        raise SegmentError(NOT_IN_TABLE, "unknown result status", obx.place(11))
    # A final `Cancelled` ends a preliminary value. Its time lets a later result stand again.
    if not status and of_a_sample and PATTERNS["void"].search(obx[5][1]) and obr[22][1]:
        return "retracted"
    if status == "no result":
        raise UnusableError(EMPTY)
    return status


def _value(kind: str, field: Field, variable: str) -> str:
    if kind == "SN":
        return "".join(field[part] for part in (1, 2, 3, 4)).removeprefix("=")
    if kind in _CODED or (kind not in _TEXTS and field[2]):
        answer = Coded.of(field)
        points = (str(POINTS[code]) for code, _ in answer.codes if code in POINTS)
        own = VARIABLES[variable].find_state if variable else bool
        known = (word for word in (*answer.words, field[1]) if own(word))
        return next(points, "") or next(known, "") or "".join(answer.words[:1])
    return field[1]


def _measurements(
    obx: Segment, code: Coded, name: str, specimen: str, values: list[str], order: Order
) -> list[Said]:
    meaning = order.mapping.meaning(name)
    unit = unit_of(obx[6], meaning.variable) or "umol/L" * bool(MICROMOLAR & set(code.loinc))
    # A result called `Ward` moves nobody, and one called `Vancomycin` is no dose.
    if meaning.variable in _NO_RESULTS or (meaning.drug and not unit):
        name = code.mapped(order.mapping) or code.label
    flag = critical_flag(one[1] for one in obx.repeats(8))
    if any(len(value) > _LONGEST_VALUE for value in values) and not (meaning.variable or flag):
        raise UnusableError(NO_MEASUREMENT)
    said = {"variable": name, "unit": unit, "specimen": specimen, "abnormal_flag": flag}
    return [said | {"value": value[: 2 * _LONGEST_VALUE]} for value in values]

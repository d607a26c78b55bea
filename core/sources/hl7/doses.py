"""Doses given and infusion rates. Each RXA is put as FHIR has it, and judged by the same rules."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...concepts.units import is_per_time
from ..fhir.asides import UNUSED_DRUG
from ..fhir.elements import Resource, Statement, UnusableError, digest
from ..fhir.medications import medication_statements
from ..fhir.references import Directory, Memory
from ..meaning import NOT_DONE
from ..plain.mapping import Mapping
from ..plain.visits import RESULT, RUNNING, SERIES
from ..plain.vocabulary import STOPPED, read_status
from .coded import Coded, unit_of
from .faults import DATA_TYPE, MISSING, NOT_IN_TABLE, SegmentError
from .people import Said
from .segments import Segment, absent

SAME_BAG = "note on a dose that was counted when it began"
ORDER = "order"
"""The key by which an infusion's row names its order to the register."""
_ORDERS_KEPT = 5
_NUMBER = re.compile(r"\+?(\d{1,12}(\.\d*)?|\.\d+)", re.ASCII)
_PERIOD = re.compile(r"([SMHD])([1-9]\d{0,5})", re.ASCII)
_MINUTES = {"S": 1 / 60, "M": 1, "H": 60, "D": 1440}
_PER = re.compile(r"(?i)/?(?:per )?(min|h|hr|hour)")
_RATE = re.compile(rf"({_NUMBER.pattern}) ?(?P<unit>\D.*)")
_SYSTEMS = {"RXNORM": "rxnorm", "RXN": "rxnorm", "ATC": "atc", "WC": "atc"}


@dataclass
class Prescription:
    """An ORC and what follows it. What was ordered is no dose, so only the mixture is read."""

    orc: Segment
    components: list[Segment] = field(default_factory=list)
    given: list[tuple[Segment, Segment]] = field(default_factory=list)
    """Each RXA with its RXR."""

    @property
    def number(self) -> str:
        return self.orc[3][1] or self.orc[2][1]


def prescriptions_of(segments: Sequence[Segment]) -> list[Prescription]:
    found, route, unrouted = [Prescription(absent("ORC"))], absent("RXR"), 0
    for segment in segments:
        given = found[-1].given
        if segment.name == "ORC":
            found.append(Prescription(segment))
            route, unrouted = absent("RXR"), 0
        elif segment.name == "RXC":
            found[-1].components.append(segment)
        elif segment.name == "RXA":
            given.append((segment, route))
        elif segment.name == "RXR" and not given:
            route = segment
        elif segment.name == "RXR":
            given[unrouted:] = [(rxa, segment) for rxa, _ in given[unrouted:]]
            unrouted = len(given)
    return found


def administered(
    rxa: Segment, rxr: Segment, order: Prescription, sent: str, mapping: Mapping
) -> Iterator[Said]:
    start, drug, action = rxa.time(3), Coded.of(rxa[5]), rxa.code(21)
    if not start:
        raise SegmentError(MISSING, "no time of day", rxa.place(3))
    notes = _notes(rxa)
    action = "D" if "struck" in notes else action
    said = {"event_id": _event_id(rxa, order, drug), "known_at": rxa.time(22)}
    if action in ("D", "U"):
        said |= {"known_at": said["known_at"] or sent, "status": "corrected"}
        yield said | {"time": start, "status": "retracted"}
    if action != "D":
        for told in _statements(_as_fhir(rxa, rxr, order, notes), drug, mapping):
            halts, runs = told.value in (0, "no"), told.variable in RUNNING
            if not halts and ("withheld" in notes or ("ended" in notes and not told.end)):
                raise UnusableError(NOT_DONE)
            if "goes_on" in notes and not runs and not is_per_time(told.unit or ""):
                raise UnusableError(SAME_BAG)
            cells = {name: str(cell) for name, cell in told._asdict().items() if cell is not None}
            # An infusion under way gives place to the same one with its end.
            under_way = {"status": "preliminary", ORDER: order.number}
            yield (under_way if runs and not told.end else {}) | said | cells


def is_outlived(row: Said, order: str, memory: Memory) -> bool:
    """Whether it stops an order after a newer one has taken over the drug, which so runs on."""
    key = f"HL7 infusion of {row['variable']} in {row['patient_id'] or row['stay_id']}"
    known = memory.get(key) or {"orders": [], "since": ""}
    orders, later = known["orders"], row["time"] >= known["since"]
    if row["value"] in ("0", "0.0", "no"):
        return later and order in orders and order != orders[-1]
    if later and orders[-1:] != [order]:
        ids = {name: row[name] for name in ("stay_id", "patient_id") if row[name]}
        memory[key] = ids | {"orders": [*orders[-_ORDERS_KEPT:], order], "since": row["time"]}
    return False


def _notes(rxa: Segment) -> set[str]:
    """The patterns of tables.toml that say what was done."""
    status, notes = rxa.code(20), set[str]()
    for note in map(Coded.of, (*rxa.repeats(9), rxa[20])):
        notes |= note.kinds
        if STOPPED in map(read_status, note.words):
            notes.add("ended")
    if status not in ("", "CP", "PA", "RE", "NA") and not notes & {"ended", "withheld", "struck"}:
        raise SegmentError(NOT_IN_TABLE, "unknown completion status", rxa.place(20))
    if status in ("RE", "NA") or (rxa[18][1] and status != "CP"):
        notes.add("withheld")
    elif _quantity(rxa, 6).get("value") == 0 and "withheld" not in notes:
        notes.add("ended")
    return notes


def _event_id(rxa: Segment, order: Prescription, drug: Coded) -> str:
    """Many senders call every dose the first, so the time tells those apart."""
    number, count = order.number, rxa[2][1]
    which = drug.codes[:1] or drug.texts[:1]
    if number and count not in ("", "0", "1", "999"):
        return RESULT + digest([number, which, (rxa[1][1], count)])
    return SERIES + digest([number, which])


def _statements(given: Resource, drug: Coded, mapping: Mapping) -> list[Statement]:
    """A drug that is not known goes by its label, so that it can be mapped."""
    if name := drug.mapped(mapping):
        given["medicationReference"]["display"] = name
    try:
        return list(medication_statements(given, Directory(), mapping))
    except UnusableError as error:
        if str(error) != UNUSED_DRUG:
            raise
    dosage, period = given["dosage"], given["effectivePeriod"]
    amount = dosage.get("rateQuantity", dosage["dose"])
    value = 0 if given["status"] == "stopped" and not period["end"] else amount.get("value", "yes")
    told = Statement(name or drug.label, value, amount.get("unit"), period["start"], period["end"])
    return [told._replace(route=dosage["route"]["text"])]


def _as_fhir(rxa: Segment, rxr: Segment, order: Prescription, notes: set[str]) -> Resource:
    start, end = rxa.time(3), rxa.time(4)
    dose, route = _quantity(rxa, 6), Coded.of(rxr[1]).translated("routes")
    dosage: Resource = {"dose": dose, "route": {"text": route}}
    if "begun" in notes:
        dosage["text"] = "infusion"
    if rate := _rate(rxa, dose):
        dosage["rateQuantity"] = rate
    base = [_quantity(rxc, 3) for rxc in order.components if rxc.code(1) == "B"]
    volume = base[0] if base and base.count(base[0]) == len(base) else {}  # RXE repeats RXO's
    parts = [(rxa[5], _quantity(rxa, 13), _quantity(rxa, 23))]
    parts += [(rxc[2], _quantity(rxc, 3), volume) for rxc in order.components if rxc.code(1) != "B"]
    product = {
        "id": "drug",
        "code": _concept(Coded.of(rxa[5])),
        "form": {"text": "".join(Coded.of(rxa[8]).words[:1])},
        "ingredient": [
            {
                "itemCodeableConcept": _concept(Coded.of(code)),
                "strength": {"numerator": amount, "denominator": within},
            }
            for code, amount, within in parts
        ],
    }
    return {
        "status": "stopped" if "ended" in notes else "completed",
        # Within its first minute, an end is only when the pump had been set.
        "effectivePeriod": {"start": start, "end": end if end and end[:16] != start[:16] else None},
        "medicationReference": {"reference": "#drug"},
        "contained": [product],
        "dosage": dosage,
    }


def _concept(drug: Coded) -> Resource:
    known = [{"system": _SYSTEMS[s], "code": code} for code, s in drug.codes if s in _SYSTEMS]
    return {"coding": [*known, *({"display": word[:200]} for word in drug.words)]}


def _quantity(segment: Segment, number: int) -> Resource:
    """From that field, and its unit in the next. With no unit, 999 means that it is not known."""
    written, unit = segment[number][1], unit_of(segment[number + 1])
    if not written or (written == "999" and not unit):
        return {}
    if not _NUMBER.fullmatch(written):
        raise SegmentError(DATA_TYPE, "an amount that is no number", segment.place(number))
    return {"value": float(written), "unit": unit}


def _rate(rxa: Segment, dose: Resource) -> Resource | None:
    """RXA-12 is the time in which the amount runs, such as H1. Some write the whole rate there."""
    per = f"{rxa[12][1]} {rxa[12][2]}".strip()
    if dose and is_per_time(dose["unit"]):
        return dose
    if whole := _RATE.fullmatch(per):
        if is_per_time(whole["unit"]):
            return {"value": float(whole[1]), "unit": whole["unit"][:40]}
    elif dose and (period := _PERIOD.fullmatch(per.upper())):
        hours = _MINUTES[period[1]] * int(period[2]) / 60
        return {"value": dose["value"] / hours, "unit": f"{dose['unit']}/h"}
    elif dose and (unit := _PER.fullmatch(per)):
        return {"value": dose["value"], "unit": f"{dose['unit']}/{unit[1].lower()}"}
    return None

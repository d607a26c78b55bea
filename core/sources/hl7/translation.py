"""A message as rows of the long table, which then pass the same checks as any other."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ...errors import AtlasError
from ..fhir.elements import MALFORMED, UnusableError
from ..plain.mapping import Mapping
from . import people
from .cultures import drawn
from .doses import administered, prescriptions_of
from .faults import DATA_TYPE, MISSING, PROCESSING_ID, VERSION, Fault, Place, SegmentError
from .movements import Event, is_inpatient, movement, whereabouts
from .orders import orders_of
from .people import Said
from .results import SENT, Results
from .segments import TABLES, Segment, absent, header_of, parse

OTHER_TYPE = "message type that is not read"
NO_STAY = "visit that is no inpatient stay"
_KINDS = {kind: meaning for meaning, kinds in TABLES["events"].items() for kind in kinds}
_NO_MAPPING = Mapping()


class UnreadableError(AtlasError):
    """Nothing of the message can be read. `header` is enough to answer it."""

    def __init__(self, fault: Fault, header: Segment) -> None:
        super().__init__(str(fault))
        self.fault, self.header = fault, header


@dataclass
class Message:
    header: Segment
    rows: list[Said] = field(default_factory=list)
    """Their ids are as sent, until a `Register` has named them."""
    faults: list[Fault] = field(default_factory=list)
    """Of the segments that could not be read."""
    unused: list[tuple[str, Place]] = field(default_factory=list)
    """Why a sound segment gave no row."""

    @property
    def sender(self) -> str:
        return " at ".join(filter(None, (self.header[3][1], self.header[4][1])))[:100]

    @property
    def control_id(self) -> str:
        return self.header[10][1]

    @property
    def kind(self) -> str:
        """Such as ADT^A01."""
        return "^".join(filter(None, (self.header.code(9), self.header[9][2].upper())))[:20]

    @property
    def test(self) -> bool:
        """Whether it is for training or debugging."""
        return self.header.code(11) in ("T", "D")

    def take(self, segment: Segment, owner: Said, rows: Iterator[Said]) -> None:
        """Each segment stands or falls by itself."""
        place = segment.place()
        try:
            for row in rows:
                self.rows.append(_on_one_clock({k: v for k, v in (owner | row).items() if v}))
        except UnusableError as error:
            self.unused.append((str(error), place))
        except SegmentError as error:
            self.faults.append(error.fault)
        except MALFORMED:
            self.faults.append(Fault(DATA_TYPE, "a value or a time that cannot be", place))


def translate(raw: bytes, mapping: Mapping = _NO_MAPPING, encoding: str | None = None) -> Message:
    try:
        header, *segments = parse(raw, encoding)
        message = Message(header)
        if kind := _kind(message, _first("EVN", segments)):
            for group in _by_patient(segments):
                _Patient(message, kind, _first("EVN", segments), group, mapping).read()
        else:
            message.unused.append((f"{OTHER_TYPE} ({message.kind})", Place()))
    except SegmentError as error:
        raise UnreadableError(error.fault, header_of(raw)) from None
    return message


def _kind(message: Message, evn: Segment) -> str | None:
    header = message.header
    if not header[9][1]:
        raise SegmentError(MISSING, "no message type", header.place(9))
    if header.code(11) not in ("", "P", "T", "D"):
        raise SegmentError(PROCESSING_ID, "the processing id is not P, T or D", header.place(11))
    if header[12][1][:2] not in ("", "2."):
        raise SegmentError(VERSION, "not HL7 version 2", header.place(12))
    return _KINDS.get(message.kind) or _KINDS.get(f"{message.kind}^{evn.code(1)}")


def _first(name: str, segments: Sequence[Segment]) -> Segment:
    return next((one for one in segments if one.name == name), None) or absent(name)


def _by_patient(segments: list[Segment]) -> list[list[Segment]]:
    """A swap, a merge and a batch of results may each be of several."""
    starts = [at for at, one in enumerate(segments) if one.name == "PID"][1:]
    return [segments[start:end] for start, end in pairwise([0, *starts, len(segments)])]


class _Patient:
    """The part of a message that is about one."""

    def __init__(
        self, message: Message, kind: str, evn: Segment, segments: list[Segment], mapping: Mapping
    ) -> None:
        self.message, self.kind, self.evn = message, kind, evn
        self.segments, self.mapping = segments, mapping
        self.pid, self.pv1 = _first("PID", segments), _first("PV1", segments)
        self.patient = people.identifier(people.record_number(self.pid), message.test)
        self.visit = people.identifier(self.pv1[19], message.test)
        self.person = {"patient_id": self.patient}
        self.stay = self.person | {"stay_id": self.visit}
        # What is measured in the emergency room or a clinic joins a stay by its time.
        self.inpatient = bool(self.visit) and (is_inpatient(self.pv1) or not self.patient)
        self.owner = self.stay if self.inpatient else self.person

    def read(self) -> None:
        message, sent = self.message, self.message.header.time(7)
        if not self.patient and not self.visit:
            fault = Fault(MISSING, "names no patient in PID-3 and no visit in PV1-19")
            message.faults.append(fault._replace(place=self.pid.place(3)))
            return
        if self.kind in ("results", "doses"):
            self._person("", sent)
            if self.inpatient:
                message.take(self.pv1, self.stay, whereabouts(self.pid, self.pv1, sent))
            results = Results(self.pid, sent)
        else:
            admits = message.kind == "ADT^A01"
            event = Event(self.kind, self.evn.time(2) or sent, self.evn.time(6), admits)
            self._register(event)
            results = Results(self.pid, sent, event.occurred or event.recorded)
        if message.test and self.inpatient and not self.pv1[3][1]:  # its ward tells what it is
            message.take(self.pv1, self.stay, iter([{"variable": "ward", "value": "No ward"}]))
        if self.kind == "doses":
            for order in prescriptions_of(self.segments):
                for rxa, rxr in order.given:
                    message.take(rxa, self.owner, administered(rxa, rxr, order, sent, self.mapping))
        elif self.kind != "cancel admission":
            for test in orders_of(self.segments, self.mapping):
                message.take(test.obr, self.owner, drawn(test))
                for obx, code in test.coded:
                    message.take(obx, self.owner, results.read(obx, code, test))

    def _person(self, registered: str, when: str) -> None:
        """Only what the registry says has a time of being `registered`, and replaces the rest."""
        take, listed = self.message.take, [s for s in self.segments if s.name in ("AL1", "IAM")]
        if self.patient:
            take(self.pid, self.person, people.particulars(self.pid, registered))
        if self.patient and listed:
            take(listed[0], self.person, people.allergies(listed, when, whole=bool(registered)))

    def _register(self, event: Event) -> None:
        take, pid, when = self.message.take, self.pid, event.recorded
        if not when:
            raise SegmentError(MISSING, "no time of day in EVN-2 or MSH-7", self.evn.place(2))
        mrg = _first("MRG", self.segments)
        if event.kind != "merge":
            take(pid, self.person, people.aliases(pid, self.message.test))
            if self.visit and (former := people.identifier(mrg[5], self.message.test)):
                row = {"variable": people.FORMER_VISIT, "value": former, "time": when}
                take(mrg, self.stay, iter([row]))
        self._person(when, when)
        revoked = event.kind == "cancel discharge"
        revoked |= event.kind in ("update", "person") and pid.code(30) == "N"
        take(pid, self.person if self.patient else self.stay, people.death(pid, when, revoked))
        if event.kind == "merge":
            take(mrg, {}, people.merge(mrg, self.patient, when, self.message.test))
        elif event.kind != "person":
            take(self.pv1, self.stay, self._movement(event))

    def _movement(self, event: Event) -> Iterator[Said]:
        if self.visit:
            if rows := list(movement(event, self.pid, self.pv1)):
                yield from rows
                return
        elif is_inpatient(self.pv1) and event.kind != "update":
            raise SegmentError(MISSING, "no visit number", self.pv1.place(19))
        raise UnusableError(NO_STAY)


def _on_one_clock(row: Said) -> Said:
    """Where only some of a row's times have an offset, they are all on the clock of the first."""
    for name in ("known_at", "end", SENT):
        if name in row and "time" in row:
            offset = row["time"][19:]
            row[name] = row[name][:19] + (offset and (row[name][19:] or offset))
    return row

"""Reads HL7 messages, and answers those of MLLP once they are in the queue.

Checking one message costs nearly as much as checking fifty, and an MLLP sender waits for each
answer. So its rows are committed as they are, and checked into the journal a moment later.
"""

from __future__ import annotations

from collections.abc import Sequence

from ..faults import log_fault
from ..sources.hl7.acks import acknowledge
from ..sources.hl7.faults import INTERNAL, SEQUENCE, Fault
from ..sources.hl7.feed import Reading, read_message, refuse_message
from ..sources.hl7.framing import split
from ..sources.hl7.segments import header_of
from ..store.message_queue import MessageQueue
from .desk.choices import feed_mapping
from .desk.desk import Desk
from .gate import MLLP, REFUSED, NotStoredError, storing
from .intake import MOST_BYTES

_TOO_LARGE = Fault(SEQUENCE, f"a message of over {MOST_BYTES >> 20} MB")


class Reception:
    def __init__(self, desk: Desk, queue: MessageQueue) -> None:
        self._desk, self._queue, self._journal, self._clock = desk, queue, desk.journal, desk.clock
        self.follow_mapping()

    def follow_mapping(self) -> None:
        self._mapping = feed_mapping(self._desk.saved).mapping

    def queue(self, frame: bytes) -> bytes:
        """The answer to an MLLP frame, once what it holds is on disk."""
        read = [refuse_message(frame, _TOO_LARGE)] if len(frame) > MOST_BYTES else self._read(frame)
        try:
            with storing(), self._journal.turn() as connection:
                for one, _ in read:
                    if not self._queue.add(connection, one.digest, list(one), self._clock()):
                        self._count(as_repeat(one))
        except NotStoredError as error:
            self._count(read[0][0]._replace(kind=REFUSED), [str(error)])
            return acknowledge(header_of(frame), [Fault(INTERNAL, str(error))])
        return b"".join(answer for _, answer in read)

    def turn_away(self, reason: str) -> None:
        """Tells the Feed page of a connection that was closed."""
        self._desk.count(MLLP, REFUSED, [reason])

    def _read(self, content: bytes) -> list[tuple[Reading, bytes]]:
        return [self._read_one(raw) for raw in split(content) or [b""]]

    def _read_one(self, raw: bytes) -> tuple[Reading, bytes]:
        try:
            return read_message(raw, self._mapping)
        except Exception as error:  # AE, since it would fail again and so hold up the line
            return refuse_message(raw, Fault(SEQUENCE, log_fault("reading a message", error)))

    def _count(self, reading: Reading, reasons: Sequence[str] = ()) -> None:
        self._desk.count(reading.sender or "no name in MSH-3", reading.kind or REFUSED, reasons)


def as_repeat(reading: Reading) -> Reading:
    return reading._replace(kind="repeat", rows=[], faults=[])

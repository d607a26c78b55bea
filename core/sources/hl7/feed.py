"""HL7 messages as a live feed sends them: answered one by one, and checked many at a time."""

from __future__ import annotations

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from ...concepts.facts import IDENTIFYING
from ..options import ReadOptions
from ..plain.batch import Batch
from ..plain.feed import check_rows
from ..plain.mapping import Mapping
from .acks import acknowledge
from .faults import Fault
from .register import Register
from .segments import header_of
from .translation import Message, UnreadableError, translate


class Reading(NamedTuple):
    """What one message said, as JSON can hold it. A queue keeps it, so add fields at the end."""

    digest: str
    """Shared by its repeats."""
    sender: str
    kind: str
    rows: list[dict[str, Any]]
    faults: list[str]


def read_message(raw: bytes, mapping: Mapping) -> tuple[Reading, bytes]:
    """With the answer to give once it is stored."""
    try:
        return _read(raw, translate(raw, mapping))
    except UnreadableError as error:
        return refuse_message(raw, error.fault)


def refuse_message(raw: bytes, fault: Fault) -> tuple[Reading, bytes]:
    return _read(raw, Message(header_of(raw), faults=[fault]))


def with_stored_ids(reading: Reading, register: Register) -> Reading:
    rows, faults = register.named(reading.rows, reading.kind)
    return reading._replace(rows=rows, faults=[*reading.faults, *faults])


def check_messages(readings: Sequence[Reading], now: datetime, options: ReadOptions) -> Batch:
    """Each message is one line."""
    numbered, rows = list(enumerate(readings, 1)), [row for one in readings for row in one.rows]
    batch = check_rows(rows, now, options, [line for line, one in numbered for _ in one.rows])
    faults = [(line, fault) for line, one in numbered for fault in one.faults]
    return replace(batch, sent=len(readings), faults=[*faults, *batch.faults])


def _read(raw: bytes, message: Message) -> tuple[Reading, bytes]:
    # Senders reuse control ids, and some give a repeat a new MSH-7. That makes it another
    # message only where it is the time of a row.
    times = [row.get("time") for row in message.rows if row.get("variable") not in IDENTIFYING]
    marks = orjson.dumps([message.sender, message.kind, message.control_id, message.test, times])
    digest = hashlib.blake2b(marks + raw.partition(b"\r")[2], digest_size=16).hexdigest()
    faults = list(map(str, message.faults))
    reading = Reading(digest, message.sender, message.kind, message.rows, faults)
    return reading, acknowledge(message.header, message.faults)

"""HL7 messages into the journal, from the queue, a request or a file. A repeat counts once."""

from __future__ import annotations

import threading
from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from ..access.roles import ward_key
from ..errors import AtlasError
from ..faults import log_fault
from ..sources.hl7.faults import SEQUENCE, Fault
from ..sources.hl7.feed import Reading, check_messages, refuse_message, with_stored_ids
from ..sources.hl7.framing import split
from ..sources.hl7.register import Register
from ..sources.plain.live import DAY
from ..store.journal import Step
from ..store.message_queue import MessageQueue
from ..store.waiting import TakenError
from .desk.choices import chosen_keys
from .desk.held import Source
from .gate import FOLDER, MLLP, Gate, NotStoredError, Receipt, storing
from .identifiers import Identifiers, merge_held, with_merged_rows
from .ignored import Check, heeding_flags
from .reception import Reception, as_repeat
from .setup import checked_units
from .whereabouts import Units

REMEMBERED_SECONDS = DAY
"""After that a repeat is checked again, and the journal passes over the rows that it has."""
_AT_ONCE, _BATCHES_A_TURN = 500, 10
_CUT_SHORT = Fault(SEQUENCE, "the file stops within this message, which may be cut short")


class Messages(Reception):
    def __init__(self, gate: Gate, queue: MessageQueue) -> None:
        super().__init__(gate.desk, queue)
        self._gate, self._draining = gate, threading.Lock()
        self._held = OrderedDict[str, object]()

    def accept(self, body: bytes, sender: str, ward: str | None, units: Units) -> bytes:
        """The answers to a request's messages, once they are in the journal."""
        with self._gate.request(sender, ward):
            read, stated = self._read(body), tuple(checked_units(units).items())
            self._store_new([one for one, _ in read], Source(sender, ward, stated))
        return b"".join(answer for _, answer in read)

    def accept_file(self, content: bytes, cut_short: bool) -> Receipt:
        readings = [one for one, _ in self._read(content)]
        if cut_short:
            readings[-1], _ = refuse_message(split(content)[-1], _CUT_SHORT)
        with storing():
            return self._store_new(readings, Source(FOLDER, None, ()))

    def drain(self) -> bool:
        """Checks the queue into the journal, and says whether it has caught up."""
        with self._draining, suppress(NotStoredError), storing():
            self.follow_mapping()
            for _ in range(_BATCHES_A_TURN):
                waiting = [Reading(*body) for body in self._queue.first(_AT_ONCE)]
                with suppress(TakenError):
                    if waiting:
                        self._store_waiting(waiting)
                    if len(waiting) < _AT_ONCE:
                        return True
        return False

    def tidy(self) -> None:
        self._queue.forget_before(self._clock() - REMEMBERED_SECONDS)

    def _store_new(self, readings: Sequence[Reading], source: Source) -> Receipt:
        """A repeat keeps its place, so that a file's reasons count its messages."""
        seen, new = self._queue.known([one.digest for one in readings]), []
        for one in readings:
            new.append(as_repeat(one) if one.digest in seen else one)
            seen.add(one.digest)
        receipt = self._store(new, source, partial(self._queue.note, seen, self._clock()))
        self._settle(new, receipt)
        return receipt

    def _store_waiting(self, waiting: list[Reading]) -> None:
        """What cannot be checked is found by halving, and rejected, so that it blocks no other."""
        taking = partial(self._queue.take, [one.digest for one in waiting])
        try:
            with storing():
                receipt = self._store(waiting, Source(MLLP, None, ()), taking)
        except (NotStoredError, TakenError):
            raise
        except Exception as error:
            if half := len(waiting) // 2:
                self._store_waiting(waiting[:half])
                self._store_waiting(waiting[half:])
                return
            known = isinstance(error, AtlasError)
            reason = str(error) if known else log_fault("checking a message", error)
            self._journal.commit([taking])
            receipt = Receipt(0, [], [(1, reason)])
        self._settle(waiting, receipt)

    def _store(self, readings: Sequence[Reading], source: Source, step: Step) -> Receipt:
        if not any(one.rows or one.faults for one in readings):
            self._journal.commit([step])  # as no sign of life: a bill says nothing of the monitors
            return Receipt(len(readings), [])
        earlier = Identifiers(self._desk.saved, source.ward, self._held)
        chosen = chosen_keys(self._desk.saved)
        register = Register(
            earlier,
            taken=lambda stay_id: bool(self._journal.latest_times([stay_id])),
            is_chosen=lambda ward: ward_key(ward) in chosen,
        )
        check: Check = partial(check_messages, [with_stored_ids(one, register) for one in readings])
        if any("abnormal_flag" in row for one in readings for row in one.rows):
            check = heeding_flags(check)
        batch = self._gate.checked(check, source.ward, dict(source.units))
        batch = with_merged_rows(batch, self._journal)
        if chosen:
            earlier.hold_the_others(batch, self._journal, self._desk.locations, chosen)
        receipt = self._gate.store(batch, source, [step, *earlier.steps()])
        merge_held(batch, self._desk.locations, self._clock())
        return receipt

    def _settle(self, readings: Sequence[Reading], receipt: Receipt) -> None:
        """One of which nothing was stored is forgotten: sent again, it may fare better."""
        reasons = defaultdict(list)
        for line, reason in receipt.faults:
            reasons[line].append(reason)
        fruitless = []
        for line, one in enumerate(readings, 1):
            self._count(one, reasons[line])
            if (one.rows or one.faults) and line not in receipt.kept:
                fruitless.append(one.digest)
        self._queue.forget(fruitless)

"""Fed tables, rows and Bundles, whether in a request or in a file."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import partial
from pathlib import Path

from ..errors import AtlasError
from ..fed_row import Row
from ..sources.options import ReadOptions
from ..sources.plain.batch import Batch
from ..sources.plain.feed import check_csv, check_file, check_json
from ..sources.text import decode
from .desk.desk import Desk
from .desk.held import Source
from .earlier import EarlierResources
from .gate import FOLDER, MOST_ROWS, Faults, Gate, Places, Receipt, storing, too_many_rows
from .ignored import Check, heeding_flags
from .pooling import Pool, part_of
from .setup import checked_units
from .whereabouts import Units

MOST_BYTES = 5 * 2**20


class Intake:
    def __init__(self, desk: Desk, places: Places) -> None:
        self.desk, self.gate, self._pool = desk, Gate(desk, places), Pool(places.turn)

    def accept(
        self,
        body: bytes,
        form: str,
        sender: str,
        ward: str | None = None,
        units: Units | None = None,
    ) -> Receipt:
        """`form` is csv, json or fhir. `ward` is set when the sender may feed only that one.

        `units` are the sender's own, for values with none, and come before the ward's.
        """

        def read(body: bytes) -> Batch:
            return self.gate.checked(self._check_of(body, form, earlier, ward), ward, stated)

        def store_if_faultless(joined: bytes, rows: int) -> bool:
            with suppress(AtlasError), storing():
                batch = read(joined)
                if batch.accepted == rows and not batch.rejected:
                    self.gate.store(batch, source)
                    return True
            return False

        earlier = EarlierResources(self.desk.saved, ward)
        with self.gate.request(sender, ward):
            stated = checked_units(units or {})
            part, source = part_of(body, form), Source(sender, ward, tuple(stated.items()))
            if part and self._pool.stored_with_others(source, part, store_if_faultless):
                return self._counted(Receipt(part.count, []), sender, form.upper())
            # Counted before parsing, so that a refusal is quick.
            if form == "csv" and body.count(b"\n") > MOST_ROWS + 1:
                raise too_many_rows()
            batch, fails = read(body), _failure_of(body) if form == "fhir" else None
            receipt = self.gate.store(batch, source, earlier.steps(), fails)
            return self._counted(receipt, sender, form.upper())

    def read_file(self, path: Path) -> Batch:
        """Checked, and not yet stored."""
        earlier = EarlierResources(self.desk.saved, None)
        check = heeding_flags(partial(check_file, path))
        if path.suffix.lower() == ".json":
            body = path.read_bytes()
            form = "json" if decode(body).lstrip().startswith("[") else "fhir"
            check = self._check_of(body, form, earlier, None)
        with storing():
            batch = self.gate.checked(check, None, {})
            if steps := earlier.steps():
                self.desk.journal.commit(steps)
        return batch

    def read_part(self, text: bytes) -> list[Row]:
        """What the start of a file gave while it was taken for the whole."""
        return self.gate.checked(partial(check_csv, text), None, {}).rows

    def store_file(self, batch: Batch) -> Receipt:
        with storing():
            return self._counted(self.gate.store(batch, Source(FOLDER, None, ())), FOLDER, "file")

    def _check_of(
        self, body: bytes, form: str, earlier: EarlierResources, ward: str | None
    ) -> Check:
        check, unkept = partial(_check, body, form), EarlierResources(self.desk.saved, ward)
        return heeding_flags(partial(check, earlier), partial(check, unkept), body)

    def _counted(self, receipt: Receipt, sender: str, kind: str) -> Receipt:
        self.desk.count(sender, kind, (reason for _, reason in receipt.faults))
        return receipt


def _check(
    body: bytes, form: str, earlier: EarlierResources, now: datetime, options: ReadOptions
) -> Batch:
    if form != "fhir":
        return (check_csv if form == "csv" else check_json)(body, now, options)
    from ..sources.fhir.feed import check_bundle

    return check_bundle(body, now, options, earlier)


def _failure_of(body: bytes) -> Callable[[Faults], bool]:
    from ..sources.fhir.answers import has_failed
    from ..sources.fhir.feed import read_bundle

    return partial(has_failed, read_bundle(body).get("type"))

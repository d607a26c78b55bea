"""What HL7's identifiers mean to the journal: who is remembered, and what a merge brings."""

from collections import OrderedDict
from dataclasses import replace
from functools import partial
from typing import Any

from ..fed_row import Row
from ..sources.hl7.people import MERGED, OF_THE_RECORD
from ..sources.plain.batch import Batch
from ..store.journal import Journal, shared_with
from ..store.saved import Saved
from .desk.course import is_in
from .desk.held import MOST_HELD
from .desk.locations import Locations
from .earlier import EarlierResources


class Identifiers(EarlierResources):
    """Those of patients outside the chosen wards are in memory alone, as their rows are."""

    def __init__(self, saved: Saved, ward: str | None, held: OrderedDict[str, Any]) -> None:
        super().__init__(saved, ward)
        self._held = held

    def get(self, reference: str, default: Any = None) -> Any:
        if not super().get(reference) and (held := self._held.get(self._own + reference)):
            self[reference] = held
        return super().get(reference, default)

    def hold_the_others(
        self, batch: Batch, journal: Journal, locations: Locations, chosen: frozenset[str]
    ) -> None:
        elsewhere = locations.elsewhere(batch.rows, chosen)
        stays = {row.stay_id for row in batch.rows if is_in(row, chosen)}
        stays |= journal.stored_among({row.stay_id for row in batch.rows if row.stay_id})
        patients = {row.patient_id for row in batch.rows if row.stay_id in stays}
        named = {row.patient_id for row in batch.rows if row.patient_id}
        patients |= {patient for patient, _ in journal.stays_of(named)}
        for reference, one in list(self._news.items()):
            self._held.pop(self._own + reference, None)
            whose = one.get("stay_id") or one.get("patient_id")
            if whose in elsewhere and whose not in (stays if "stay_id" in one else patients):
                self._held[self._own + reference] = self._news.pop(reference)
        while len(self._held) > MOST_HELD:
            self._held.popitem(last=False)


def with_merged_rows(batch: Batch, journal: Journal) -> Batch:
    """The facts of a retired record's stays, and its rows with no stay, are the survivor's too."""
    rows, lines = list(batch.rows), list(batch.lines)
    for line, merge in _merges(batch):
        stored = (row for _, row in sorted(journal.of_patients([merge.patient_id or ""]).items()))
        taken = [new for row in (*stored, *rows) if (new := _after(merge, row)) != row]
        rows, lines = rows + taken, lines + [line] * len(taken)
    return replace(batch, rows=rows, lines=lines)


def merge_held(batch: Batch, locations: Locations, now: float) -> None:
    """Once it is stored: either record's results may be held, for want of a stay in the wards."""
    for _, merge in _merges(batch):
        locations.revise({merge.patient_id, merge.text}, partial(_after, merge), now)


def _merges(batch: Batch) -> list[tuple[int, Row]]:
    return [
        pair for pair in zip(batch.lines, batch.rows, strict=True) if pair[1].variable == MERGED
    ]


def _after(merge: Row, row: Row) -> Row:
    passes = shared_with(row) == merge.patient_id and row.variable not in OF_THE_RECORD
    return row._replace(patient_id=merge.text) if passes else row

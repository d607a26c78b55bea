"""Which ward each fed row is for, and so which declared units it is read with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from ..access.roles import NO_WARD
from ..fed_row import Row
from ..sources.plain.batch import Batch
from .setup import Setups

Units = Mapping[str, str]
Locate = Callable[[str | None, str | None], str | None]
"""From a stay, or else a patient, to the ward where they lie, if that is known."""


def wards_of(rows: Sequence[Row], locate: Locate) -> list[str]:
    """Where each row's stay was before these rows; for a new stay, where they put it."""
    stays: dict[str | None, str] = {
        row.patient_id: row.stay_id for row in rows if row.stay_id and row.patient_id
    }
    moves = sorted((row for row in rows if row.variable == "ward"), key=lambda row: row.time or 0)
    stated = {row.stay_id: row.text for row in moves}
    found = {
        (stay, patient): locate(stay, patient) or stated.get(stay or stays.get(patient)) or NO_WARD
        for stay, patient in {(row.stay_id, row.patient_id) for row in rows}
    }
    return [found[row.stay_id, row.patient_id] for row in rows]


def read_by_ward(check: Callable[[Units], Batch], setups: Setups, locate: Locate) -> Batch:
    """One request may hold rows of several wards, and a row's ward shows only once it is read."""
    declared = [setup.units for setup in setups.values() if setup.units]
    if not declared:
        return check({})
    choices = [{}, *(units for at, units in enumerate(declared) if units not in declared[:at])]
    batches = list(map(check, choices))
    lined = [pair for batch in batches for pair in batch.everything()]
    lines, wards = [line for line, _ in lined], wards_of([row for _, row in lined], locate)
    choice = {ward: choices.index(setups.of(ward).units) for ward in set(wards)}
    chosen = {line: choice[ward] for line, ward in zip(lines, wards, strict=True)}

    def share(at: int) -> Batch:
        faults = [pair for pair in batches[at].faults if chosen.get(pair[0], 0) == at]
        return replace(batches[at].only(lambda line, _: chosen[line] == at), faults=faults)

    whole = Batch.joined([share(at) for at in range(len(batches))])
    kept = sorted(zip(whole.lines, whole.rows, strict=True), key=lambda pair: pair[0])
    rows, lines = [row for _, row in kept], [line for line, _ in kept]
    return replace(whole, rows=rows, lines=lines, sent=batches[0].sent)

"""When two records prove to be one patient's, the survivor takes up what the other had."""

from dataclasses import replace

from ..concepts.facts import PERSONAL
from ..sources.hl7.people import MERGED, OF_THE_RECORD
from ..sources.plain.batch import Batch
from ..store.journal import Journal, shared_with


def with_merged_rows(batch: Batch, journal: Journal) -> Batch:
    """The facts of its stays, and its rows that name no stay, are said again of the survivor."""
    rows, lines = list(batch.rows), list(batch.lines)
    for line, merge in zip(batch.lines, batch.rows, strict=True):
        if merge.variable == MERGED and merge.patient_id and merge.patient_id != merge.text:
            stored = (row for _, row in sorted(journal.of_patients([merge.patient_id]).items()))
            taken = [
                row._replace(patient_id=merge.text)
                for row in (*stored, *rows)
                if shared_with(row) == merge.patient_id
                and row.variable not in (*PERSONAL, *OF_THE_RECORD)
            ]
            rows, lines = rows + taken, lines + [line] * len(taken)
    return replace(batch, rows=rows, lines=lines)

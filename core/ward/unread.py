"""A result that the feed rejected may have been a critical one, so its tile says so.

It leaves a note among its stay's rows. The note is retracted from the start, so no score reads it.
"""

from collections.abc import Iterator

from ..concepts.variables import of_kind
from ..fed_row import Row
from ..sources.plain.batch import Batch
from ..sources.plain.rows import Rows
from .record import MONITORED

SHOWN_HOURS = 24
_NOTE = "unread"
# A monitor's artefact is soon followed by a true reading, and else its vital sign turns grey.
_RESULTS = set(of_kind("measurement")) - {*MONITORED}


def notes_of(batch: Batch, now: float) -> Iterator[Row]:
    """For each rejected result that no later line of the batch makes good."""
    unread = {row: line for line, row in batch.unread if row.variable in _RESULTS}
    pairs = zip(batch.rows, batch.lines, strict=True) if unread else ()
    last = {(row.stay_id or row.patient_id, row.variable): line for row, line in pairs}
    for row, line in unread.items():
        if last.get((row.stay_id or row.patient_id, row.variable), 0) < line:
            yield row._replace(variable=_NOTE, text=row.variable, value=now, status="retracted")


def still_unread(rows: Rows, now: float) -> tuple[str, ...]:
    """The variables whose latest arrival was rejected. The rows are in the order of arrival."""
    notes = rows.having("variable", _NOTE)
    if not notes.any():
        return ()
    values = rows.having("variable", *rows.take(notes)["text"].strings())
    rejected_at = {}
    for row in rows.take(notes | (values & ~rows.having("status", "retracted"))).tuples():
        name, when = (row.text, row.value) if row.variable == _NOTE else (row.variable, None)
        rejected_at[str(name)] = when
    return tuple(n for n, when in rejected_at.items() if when and now - when < SHOWN_HOURS * 3600)

"""A result that the feed rejected may have been a critical one, so its tile says so.

So does the tile of a patient whose results elsewhere may not have been kept, or whose result is
flagged as critical by its sender, but is ignored, waits for a mapping or has no limit here.
Each leaves a note among the stay's rows. It is retracted from the start, so no score reads it.
"""

from collections.abc import Iterator, Mapping

from ..concepts.variables import of_kind
from ..fed_row import Row
from ..scores.critical import DEFAULT_LIMITS
from ..sources.plain.batch import Batch
from ..sources.plain.checking import IGNORED
from ..sources.plain.rows import Rows
from ..sources.plain.vocabulary import critical_flag
from ..store.people import instant
from .record import MONITORED

SHOWN_HOURS = 24
_NOTE, _GAP, _FLAGGED, _ALARM = "unread", "gap", "flagged", "alarm"
_LONGEST_NAME = 120
# A monitor's artefact is soon followed by a true reading, and else its vital sign turns grey.
_RESULTS = set(of_kind("measurement")) - {*MONITORED}
_WITH_NO_LIMIT = _RESULTS - {limit.variable for limit in DEFAULT_LIMITS}


def notes_of(batch: Batch, now: float) -> Iterator[Row]:
    """For each rejected result that no later line of the batch makes good, and each flagged one."""
    for _, one in batch.unknown:
        rejected = one.about == "unit" and one.reason != IGNORED  # which has its note below
        if not rejected and one.row.status != "retracted":
            yield from flag_notes(one.row.stay_id, one.row.patient_id, one.cells, now)
    unread = {row: line for line, row in batch.unread if row.variable in _RESULTS}
    pairs = zip(batch.rows, batch.lines, strict=True) if unread else ()
    last = {(row.stay_id or row.patient_id, row.variable): (line, row) for row, line in pairs}
    for row, line in unread.items():
        later, good = last.get((row.stay_id or row.patient_id, row.variable), (-1, row))
        if later < line or _taken(good) < _taken(row):
            yield _note_on(row, _NOTE, now)
    for _, row in batch.alarming:
        if row.variable in _WITH_NO_LIMIT:
            yield _note_on(row, _ALARM, now)


def _note_on(result: Row, kind: str, now: float) -> Row:
    note = Row.fact(result.stay_id, kind, result.variable)._replace(status="retracted")
    patient_id = None if result.stay_id else result.patient_id
    return note._replace(patient_id=patient_id, value=now, known_at=min(_taken(result), int(now)))


def flag_notes(
    stay_id: str | None,
    patient_id: str | None,
    cells: Mapping[str, str],
    now: float,
    read: bool = False,
) -> Iterator[Row]:
    """One if the row is flagged as critical. Once it is `read`, a second ends the first."""
    if critical_flag([cells.get("abnormal_flag", "")]):
        name = "".join(filter(str.isprintable, cells.get("variable", "no name")))[:_LONGEST_NAME]
        note = Row.fact(stay_id or None, _FLAGGED, name)._replace(value=now, status="retracted")
        yield note._replace(
            patient_id=None if stay_id else patient_id, detail="read" if read else None
        )


def still_flagged(rows: Rows, now: float) -> tuple[str, ...]:
    """The sender's names for them. The rows are in the order of arrival."""
    notes = rows.having("variable", _FLAGGED)
    if not notes.any():
        return ()
    recent = notes & (now - rows["value"] < SHOWN_HOURS * 3600)
    read = {str(row.text): row.detail for row in rows.take(recent).tuples()}
    return tuple(name for name in read if not read[name])


def gap_note(stay_id: str | None, until: float) -> Row:
    """Rows from before that moment may never have been stored."""
    return Row.fact(stay_id, _GAP, None)._replace(value=float(until), status="retracted")


def has_gap(rows: Rows, now: float) -> bool:
    return bool((now - rows["value"][rows.having("variable", _GAP)] < SHOWN_HOURS * 3600).any())


def still_unread(rows: Rows, now: float) -> tuple[str, ...]:
    """The variables whose latest result was rejected. The rows are in the order of arrival."""
    return _latest_noted(rows, _NOTE, now)


def still_alarming(rows: Rows, now: float) -> tuple[str, ...]:
    """The variables with no critical limit whose latest result is critical by its sender."""
    return _latest_noted(rows, _ALARM, now)


def _latest_noted(rows: Rows, kind: str, now: float) -> tuple[str, ...]:
    notes = rows.having("variable", kind)
    if not notes.any():
        return ()
    values = rows.having("variable", *rows.take(notes)["text"].strings())
    latest: dict[str, tuple[int, float | None]] = {}
    for row in rows.take(notes | (values & ~rows.having("status", "retracted"))).tuples():
        if row.variable == kind:  # `known_at` is when its result was taken, if that could be read
            name, taken, noted_at = str(row.text), row.known_at, row.value
        else:
            name, taken, noted_at = str(row.variable), _taken(row), None
        before, _ = latest.get(name, (0, None))
        if (taken or before) >= before:
            latest[name] = taken or before, noted_at
    return tuple(n for n, (_, when) in latest.items() if when and now - when < SHOWN_HOURS * 3600)


def _taken(row: Row) -> int:
    return 0 if row.time is None else int(instant(row.time, row.clock))

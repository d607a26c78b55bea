"""A result that the feed rejected may have been a critical one, so its tile says so.

So does the tile of a patient whose results elsewhere may not have been kept, or whose result is
flagged as critical by its sender, but is ignored, waits for a mapping or has no limit here.
Each leaves a note among the stay's rows. It is retracted from the start, so no score reads it.
"""

import math
from collections.abc import Iterator, Mapping

from ..concepts.variables import VARIABLES, of_kind
from ..fed_row import Row
from ..records import Cohort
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
_LIMITS = {limit.variable: limit for limit in DEFAULT_LIMITS}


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
        if row.variable in (*_RESULTS, "drug_level") and _has_no_limit(row):
            yield _note_on(row, _ALARM, now)._replace(detail=str(row.value))


def _has_no_limit(result: Row) -> bool:
    """On the side where its value lies. Where there is one, the ward's limit decides."""
    if result.value is None or (limit := _LIMITS.get(str(result.variable))) is None:
        return result.value is not None
    low, high = VARIABLES[limit.variable].normal or (-math.inf, math.inf)
    if result.value > high:
        return math.isinf(limit.at_or_above)
    return result.value < low and math.isinf(limit.below)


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
    notes = rows.having("variable", _NOTE)
    if not notes.any():
        return ()
    values = rows.having("variable", *rows.take(notes)["text"].strings())
    latest: dict[str, tuple[int, float | None]] = {}
    for row in rows.take(notes | (values & ~rows.having("status", "retracted"))).tuples():
        if row.variable == _NOTE:  # `known_at` is when its result was taken, if that could be read
            name, taken, rejected_at = str(row.text), row.known_at, row.value
        else:
            name, taken, rejected_at = str(row.variable), _taken(row), None
        before, _ = latest.get(name, (0, None))
        if (taken or before) >= before:
            latest[name] = taken or before, rejected_at
    return tuple(n for n, (_, when) in latest.items() if when and now - when < SHOWN_HOURS * 3600)


def still_alarming(rows: Rows, cohort: Cohort, stay_id: str, now: float) -> tuple[str, ...]:
    """The variables whose latest result that stands has a value that its sender called critical."""
    notes = rows.having("variable", _ALARM)
    if not notes.any():
        return ()
    events, found = cohort.select([stay_id]).events, []
    for note in rows.take(notes & (now - rows["value"] < SHOWN_HOURS * 3600)).tuples():
        results = events[events.variable == note.text]
        of_drug = results.time.groupby(results.text.cat.codes)
        latest = results.value[results.time == of_drug.transform("max")]
        found += [str(note.text)] * any(
            math.isclose(one, float(str(note.detail))) for one in latest
        )
    return tuple(dict.fromkeys(found))


def _taken(row: Row) -> int:
    return 0 if row.time is None else int(instant(row.time, row.clock))

"""HL7 version 2: files of messages, one after another or in batches."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
import pandas as pd

from ...concepts.facts import FACTS, PERSONAL
from ...records import Cohort
from ...report import ImportReport
from ..cleaning import LONGEST_STAY_DAYS
from ..fhir.elements import COLUMNS
from ..files import Member, Source
from ..grid import grid_of
from ..options import ReadOptions
from ..plain.assembly import (
    BEYOND_THE_STAY,
    batches,
    leave_out,
    on_one_clock,
    unrevised,
    with_loose_rows,
)
from ..plain.checking import check
from ..plain.episodes import by_episode
from ..plain.layout import Layout
from ..plain.live import DAY
from ..plain.mapping import Mapping
from ..plain.pseudonyms import Identities
from ..plain.review import Review
from ..plain.revisions import standing
from ..plain.rows import Rows
from ..plain.times import NEVER
from .framing import is_hl7, messages_in
from .people import OF_THE_RECORD, Said
from .register import Register
from .translation import UnreadableError, translate

TITLE = "HL7 v2"
_ROWS_AT_ONCE = 100_000
_START_BYTES = 1024
_MOST_FILES_LOOKED_AT = 20


def recognises(source: Source) -> bool:
    return any(map(_is_hl7, source.members[:_MOST_FILES_LOOKED_AT]))


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Cohort]:
    mapping, register, review = Mapping.of(options), Register({}, live=False), Review(report)
    report.note("In this report, a file's rows are its messages, counted from 1.")
    parts = []
    for count, member in enumerate(source.members):
        options.progress(0.9 * count / len(source.members), f"Reading {member.name}")
        if not _is_hl7(member):
            report.note(f"{member.name} is no HL7, and was not read.")
            continue
        numbered = _rows(member, mapping, options, register, report)
        while chunk := list(islice(numbered, _ROWS_AT_ONCE)):
            cells = [[row.get(name) for name in COLUMNS] for _, row in chunk]
            grid = grid_of(member.name, COLUMNS, cells, [number for number, _ in chunk])
            checked = check(Layout.of(grid, Mapping()), mapping, options, needs_stay=False)
            review.count(checked)
            parts.append(checked.rows)
    review.conclude()
    rows, identities = Rows.drained(parts), Identities()
    for patient in rows["patient_id"].distinct:
        identities.add_number("patient_id", patient, patient.partition("^")[0])
    visits = identities.hidden(rows, options.pseudonym, report)["stay_id"]
    rows = _with_numbered_patients(rows.assign(stay_id=visits), register)
    if not rows["stay_id"].filled.any():
        report.note("There are no inpatient visits, so each patient's record is one stay.")
        rows = rows.assign(stay_id=rows["patient_id"])
    yield from batches(_final(rows, options, report), report)


def _is_hl7(member: Member) -> bool:
    return member.format == "hl7" or is_hl7(member.read(_START_BYTES))


def _rows(
    member: Member, mapping: Mapping, options: ReadOptions, register: Register, report: ImportReport
) -> Iterator[tuple[int, Said]]:
    """Each with the number of its message."""
    repeated, count = set(), 0
    for number, raw in enumerate(messages_in(member.read()), 1):
        place = f"{member.name}, row {number}"
        try:
            message = translate(raw, mapping, options.encoding)
        except UnreadableError as error:
            report.leave_out(f"unreadable message: {error.fault.cause}", 1, [f"{place}: {error}"])
            continue
        finally:
            member.budget.count(member.name, count + number, 0)
        if message.test:
            report.note("Some messages are marked as test or training messages in MSH-11.")
        for cause, where in (*message.unused, *((f.cause, f.place) for f in message.faults)):
            report.leave_out(cause, 1, [f"{place}: {where}"])
        rows, faults = register.named(message.rows, message.kind)
        for fault in faults:
            report.note(f"In some messages, {fault}.")
        for row in rows:
            if row.get("variable") in FACTS:  # every message says most of them again
                if row["variable"] in PERSONAL or (said := tuple(row.items())) in repeated:
                    continue
                repeated.add(said)
            count += 1
            yield number, row


def _with_numbered_patients(rows: Rows, register: Register) -> Rows:
    """A record number must not reach a cohort."""
    numbers: dict[str, int] = {}

    def numbered(patient: str) -> str:
        survivor = register.survivor(patient)
        return patient and f"patient {numbers.setdefault(survivor, len(numbers) + 1)}"

    retired = rows["patient_id"].each(lambda patient: register.survivor(patient) != patient, bool)
    rows = rows.take(~(retired & rows.having("variable", *OF_THE_RECORD)))
    return rows.assign(patient_id=rows["patient_id"].reworded(numbered))


def _without_strays(rows: Rows, report: ImportReport) -> Rows:
    """Nobody can mend a year in a log of messages, so one that is mistyped refuses no file."""
    timed = (rows["time"] != NEVER) & ~rows.having("variable", *BEYOND_THE_STAY)
    days = pd.Series(np.where(timed, rows["time"] / DAY, np.nan))
    middle = days.groupby(rows["stay_id"].codes).transform("quantile", 0.5, "lower")
    stray = ((days - middle).abs() > LONGEST_STAY_DAYS).to_numpy()
    leave_out(report, f"over {LONGEST_STAY_DAYS} days from the rest of its stay", rows, stray)
    return rows.take(~stray)


def _final(rows: Rows, options: ReadOptions, report: ImportReport) -> Rows:
    """As in a feed, the order of the rows breaks ties, and a readmission is a stay of its own."""
    stands = standing(rows)
    outdated = ~stands & rows.having("variable", *FACTS) & ~rows.having("status", "retracted")
    leave_out(report, "fact that another message repeats or updates", rows, outdated)
    rows = unrevised(rows.take(~outdated), stands[~outdated], report)
    named = rows["stay_id"].filled
    placed = _without_strays(on_one_clock(rows.take(named), options.zone), report)
    stay = placed["stay_id"].codes
    admissions = np.bincount(stay, placed.having("variable", "admitted"))[stay]
    placed = Rows.stacked([placed.take(admissions < 2), by_episode(placed.take(admissions > 1))])
    placed = placed.assign(stay_id=placed["stay_id"].reworded(str.rstrip))
    return with_loose_rows(placed, rows.take(~named), options.zone, report)

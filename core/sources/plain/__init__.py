"""A unit's own export: long or wide tables of events, and perhaps a list of stays."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import tzinfo
from functools import partial

from ...concepts.own import Own
from ...parallel import BATCHES_AT_ONCE
from ...records import Cohort
from ...report import ImportReport
from ..files import Source
from ..options import ReadOptions
from ..shelf import Shelf
from .assembly import Revisions, batches, on_one_clock, revised
from .declarations import described
from .joining import joined_by_patient
from .mapping import Mapping
from .own_survey import surveyed
from .pseudonyms import Identities
from .regrouping import Piece, gathered, regrouped
from .review import Review
from .rows import Rows
from .tables import (
    check_tables,
    read_layouts,
    refuse_timeless,
    table_members,
)

TITLE = "Plain table"


def recognises(source: Source) -> bool:
    """Any table may be one, since a mapping can explain its header."""
    return bool(table_members(source))


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Cohort]:
    having, revisions, built = Counter[str](), Revisions(), ImportReport()
    with Shelf() as by_stay:
        with Shelf() as by_file:
            parts, own, by_patient = _checked_rows(source, options, report, by_file)
            options.progress(0.6, "Sorting the rows by stay")
            groups = regrouped(parts, by_stay, by_patient)
        build = partial(_batch, options.zone, own)
        made = options.spread(build, map(gathered, groups), BATCHES_AT_ONCE)
        for number, (batch, its_revisions, its_report) in enumerate(made):
            options.progress(0.7 + 0.3 * number / len(groups), "Building the stays")
            having.update(_stays_having(batch))
            revisions.add(its_revisions)
            built.add(its_report)
            yield batch
    revisions.tell(report)
    report.add(built)
    for one in own.declared:
        report.note(
            f"{one.label} is kept as {described(one)}. "
            f"{having[one.name]:,} of {report.stays:,} stays have it."
        )


def _batch(zone: tzinfo | None, own: Own, piece: Piece) -> tuple[Cohort, Revisions, ImportReport]:
    report = ImportReport()
    if piece[0]["stay_id"].filled.all():
        rows, revisions = revised(*piece)
    else:
        rows, revisions = joined_by_patient(*piece, zone, report, own)
    return Cohort.joined(list(batches(on_one_clock(rows, zone), report, own))), revisions, report


def _stays_having(batch: Cohort) -> dict[str, int]:
    events, own = batch.events, batch.own
    measured = {name: events.stay_id[events.variable == name].nunique() for name in own.variables}
    return measured | {name: batch.stays[name].count() for name in own.facts}


def _checked_rows(
    source: Source, options: ReadOptions, report: ImportReport, shelf: Shelf
) -> tuple[list[Callable[[], Rows]], Own, bool]:
    mapping = Mapping.with_own(options)
    parts: list[Callable[[], Rows]] = []
    with Shelf() as as_typed:
        layouts = read_layouts(source, mapping, options, report, shelf=as_typed)
        refuse_timeless(layouts)
        mapping = surveyed(mapping, layouts)
        review, identities = Review(report, mapping.own), Identities()
        total = sum(len(layout.shelved) for layout in layouts)
        for checked in check_tables(layouts, mapping, options):
            options.progress(0.4 + 0.2 * len(parts) / total, "Checking names, units and values")
            review.question(checked)
            review.count(checked)
            identities.note(checked)
            parts.append(shelf.put(checked.rows))
    review.conclude()
    if hide := identities.hiding((fetch() for fetch in parts), options.pseudonym, report):
        parts = [shelf.put(hide(fetch())) for fetch in parts]
    return parts, mapping.own, any(one.by_patient and not one.why for one in layouts)

"""A unit's own export: long or wide tables of events, and perhaps a list of stays."""

from collections.abc import Iterator

from ...records import Cohort
from ...report import ImportReport
from ..files import Source
from ..options import ReadOptions
from .assembly import STAYS_A_BATCH, batches, final_rows
from .mapping import Mapping
from .pseudonyms import Identities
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
    rows = final_rows(_checked_rows(source, options, report), options.zone, report)
    count = len(rows["stay_id"].texts)
    for number, batch in enumerate(batches(rows, report)):
        options.progress(0.6 + 0.4 * number * STAYS_A_BATCH / max(count, 1), "Building the stays")
        yield batch


def _checked_rows(source: Source, options: ReadOptions, report: ImportReport) -> Rows:
    mapping, review, identities = Mapping.of(options), Review(report), Identities()
    layouts = read_layouts(source, mapping, options, report)
    refuse_timeless(layouts)
    parts, done, total = [], 0, sum(len(layout.grid) for layout in layouts)
    for checked in check_tables(layouts, mapping, options):
        done += len(checked.layout.grid)
        options.progress(0.4 + 0.2 * done / max(total, 1), "Checking names, units and values")
        review.question(checked)
        review.count(checked)
        identities.note(checked)
        parts.append(checked.rows)
    review.conclude()
    return identities.hidden(Rows.drained(parts), options.pseudonym, report)

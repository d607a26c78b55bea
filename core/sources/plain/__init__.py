"""A unit's own export: long or wide tables of events, and perhaps a list of stays."""

from collections import Counter
from collections.abc import Iterator

from ...concepts.own import Own
from ...records import Cohort
from ...report import ImportReport
from ..files import Source
from ..options import ReadOptions
from .assembly import STAYS_A_BATCH, batches, final_rows
from .declarations import described
from .mapping import Mapping
from .own_survey import surveyed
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
    rows, own = _checked_rows(source, options, report)
    rows, having = final_rows(rows, options.zone, report), Counter[str]()
    count = len(rows["stay_id"].texts)
    for number, batch in enumerate(batches(rows, report, own)):
        options.progress(0.6 + 0.4 * number * STAYS_A_BATCH / max(count, 1), "Building the stays")
        having.update(_stays_having(batch))
        yield batch
    for one in own.declared:
        report.note(
            f"{one.label} is kept as {described(one)}. "
            f"{having[one.name]:,} of {report.stays:,} stays have it."
        )


def _stays_having(batch: Cohort) -> dict[str, int]:
    events, own = batch.events, batch.own
    measured = {name: events.stay_id[events.variable == name].nunique() for name in own.variables}
    return measured | {name: batch.stays[name].count() for name in own.facts}


def _checked_rows(source: Source, options: ReadOptions, report: ImportReport) -> tuple[Rows, Own]:
    mapping = Mapping.with_own(options)
    layouts = read_layouts(source, mapping, options, report)
    refuse_timeless(layouts)
    mapping = surveyed(mapping, layouts)
    review, identities = Review(report, mapping.own), Identities()
    parts, done, total = [], 0, sum(len(layout.grid) for layout in layouts)
    for checked in check_tables(layouts, mapping, options):
        done += len(checked.layout.grid)
        options.progress(0.4 + 0.2 * done / max(total, 1), "Checking names, units and values")
        review.question(checked)
        review.count(checked)
        identities.note(checked)
        parts.append(checked.rows)
    review.conclude()
    return identities.hidden(Rows.drained(parts), options.pseudonym, report), mapping.own

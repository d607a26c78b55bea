"""From checked rows to a cohort, whatever their order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import tzinfo

import numpy as np
import pandas as pd

from ...concepts.facts import FACTS, IDENTIFYING, MOMENTS
from ...concepts.own import NOTHING_OWN, Own
from ...fed_row import Row
from ...records import TIME, Cohort
from ...report import EXAMPLES_KEPT, ImportReport
from ..cells import Cells
from ..cleaning import assemble
from ..options import AmbiguityError
from .own_facts import fact_column
from .patients import attach
from .revisions import cancelled_stays, in_order, standing
from .rows import TIMES, Rows
from .statuses import with_orders_stopped
from .stays import describe_stays
from .times import NEVER, on_the_wall

STAYS_A_BATCH = 2000
BEYOND_THE_STAY = (*IDENTIFYING, "died_at")
_OVERRULED = "corrected or retracted"


@dataclass
class Revisions:
    """What corrections and retractions did to some of a file's rows. Examples have their places."""

    overruled: int = 0
    examples: list[tuple[int, str]] = field(default_factory=list)
    doubts: int = 0
    doubtful: list[tuple[bool, int, str]] = field(default_factory=list)

    def add(self, other: "Revisions") -> None:
        self.overruled, self.doubts = self.overruled + other.overruled, self.doubts + other.doubts
        self.examples = sorted(self.examples + other.examples)[:EXAMPLES_KEPT]
        self.doubtful = sorted(self.doubtful + other.doubtful)[:1]

    def tell(self, report: ImportReport) -> None:
        report.leave_out(_OVERRULED, self.overruled, (text for _, text in self.examples))
        for *_, example in self.doubtful:
            report.note(
                f"For {self.doubts:,} of the values, such as {example}, the file does not "
                "say which correction or retraction came last. Rival corrections all count, and a "
                "retraction holds. Give each its own known_at."
            )


def final_rows(rows: Rows, zone: tzinfo | None, report: ImportReport) -> Rows:
    """A file's rows that stand, each with its stay, and each stay on one clock."""
    rows, revisions = revised(rows, np.arange(len(rows)))
    revisions.tell(report)
    placed = rows["stay_id"].filled
    return with_loose_rows(on_one_clock(rows.take(placed), zone), rows.take(~placed), zone, report)


def revised(
    rows: Rows, places: np.ndarray, among: np.ndarray | bool = True
) -> tuple[Rows, Revisions]:
    """Those of a file's rows that stand. `places` says where in the file each one is."""
    doubts: list[int] = []
    stands = standing(rows, doubts) & among
    stands &= ~cancelled_stays(rows, stands)
    gone = np.flatnonzero(~stands)

    def example(row: int) -> tuple[int, str]:
        return int(places[row]), _place(rows.take(np.array([row])).tuples()[0])

    doubtful = [(not rows["event_id"][row], *example(row)) for row in doubts[:1]]
    examples = list(map(example, gone[:EXAMPLES_KEPT]))
    return rows.take(stands), Revisions(len(gone), examples, len(doubts), doubtful)


def unrevised(rows: Rows, stands: np.ndarray, report: ImportReport) -> Rows:
    stands = stands & ~cancelled_stays(rows, stands)
    leave_out(report, _OVERRULED, rows, ~stands)
    return rows.take(stands)


def batches(rows: Rows, report: ImportReport, own: Own = NOTHING_OWN) -> Iterator[Cohort]:
    """Final rows as cohorts of whole stays, in order of their ids."""
    stay, ids = numbered(rows["stay_id"])
    size = STAYS_A_BATCH
    if len(ids) <= size:
        yield _cohort(rows, stay, ids, report, own)
        return
    batch = (stay // size).astype("int16")
    order = np.argsort(batch, kind="stable")
    for number, chosen in enumerate(np.split(order, np.cumsum(np.bincount(batch))[:-1])):
        first = number * size
        yield _cohort(
            rows.take(chosen), stay[chosen] - first, ids[first : first + size], report, own
        )


def _cohort(rows: Rows, stay: np.ndarray, ids: list[str], report: ImportReport, own: Own) -> Cohort:
    order = in_order(rows, stay)
    repeats = np.ones(len(rows), bool)
    repeats[order] = False
    # A wide table gives a stay's times on every row, as it does the age.
    dates = (*MOMENTS, *(fact.name for fact in own.facts_of_kind("time")))
    restated = repeats & rows.having("variable", *dates)
    leave_out(report, "exact repeat", rows, repeats & ~restated)
    stay = stay[order]
    rows, spent = with_orders_stopped(rows.take(order), stay)
    stays = describe_stays(rows, stay, ids, own.facts)
    admitted = stays.admitted.to_numpy().view("int64")[stay]
    leave_out(report, "stay with no time at all", rows, admitted == NEVER)
    is_fact, kept = rows.having("variable", *FACTS, *own.facts), admitted != NEVER
    columns = {}
    for name, fact in own.facts.items():
        columns[name], rivals = fact_column(fact, rows, stay, stays)
        leave_out(report, f"two values for one stay ({fact.label})", rows, rivals & kept)
        kept &= ~rivals
    stays = pd.concat([stays, pd.DataFrame(columns)], axis=1) if columns else stays
    if facts := int((is_fact & kept).sum() + restated.sum()):
        report.keep("facts about the stay", facts)
    if stops := int((spent & kept).sum()):
        report.keep("antibiotic_order", stops)
    chosen = ~is_fact & kept & ~spent
    rows, admitted = rows.take(chosen), admitted[chosen]
    time = np.where(rows["time"] == NEVER, admitted, rows["time"])
    events = {
        "stay_id": pd.Categorical.from_codes(stay[chosen], pd.Index(ids, dtype="str")),
        "time": time.view(TIME),
        "known_at": np.where(rows["known_at"] > time, rows["known_at"], NEVER).view(TIME),
        "end": rows["end"].view(TIME),
        "value": rows["value"],
        "comparator": rows["comparator"],
        **{name: _sorted_categories(rows[name]) for name in ("variable", "text", "detail")},
    }
    stays = stays[stays.admitted.notna()].reset_index(drop=True)
    return assemble(stays, pd.DataFrame(events, copy=False), report, own=own)


def _sorted_categories(cells: Cells) -> pd.Categorical:
    cells = cells.compact()
    order = np.argsort(cells.distinct)
    return Cells(
        np.argsort(order).astype("int32").take(cells.codes), cells.texts.take(order)
    ).categorical()


def natural_key(stay_id: str) -> tuple[str, str]:
    """So that bed-2 comes before bed-10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), stay_id), stay_id


def numbered(stay_ids: Cells) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the sorted ids."""
    stay_ids = stay_ids.compact()
    ids = stay_ids.distinct
    keys = list(map(natural_key, ids))
    order = sorted(range(len(ids)), key=keys.__getitem__)
    return np.argsort(order).astype("int32").take(stay_ids.codes), [ids[code] for code in order]


def with_loose_rows(placed: Rows, loose: Rows, zone: tzinfo | None, report: ImportReport) -> Rows:
    """Rows that name only their patient join the others, which are on one clock already."""
    if not len(loose):
        return placed
    stay, ids = numbered(placed["stay_id"])
    order = in_order(placed, stay)
    chosen, owner = attach(loose, describe_stays(placed.take(order), stay[order], ids))
    leave_out(report, "belongs to no stay", loose, ~np.isin(np.arange(len(loose)), chosen))
    joined = loose.take(chosen).assign(stay_id=Cells.of(ids).take(owner))
    return on_one_clock(Rows.stacked([placed, joined]), zone)


def on_one_clock(rows: Rows, zone: tzinfo | None, called: str = "Stay {!r}") -> Rows:
    # A date of birth or death is often a bare date, and decides nothing by the hour.
    clock = rows["clock"].where(
        ~rows.having("variable", *BEYOND_THE_STAY), Cells.repeated("", len(rows))
    )
    rows, stay = rows.assign(clock=clock), rows["stay_id"].codes
    if len(set(clock.compact().distinct) - {""}) < 2:
        return rows
    uses = {
        name: np.bincount(stay[rows.having("clock", name)], minlength=len(rows["stay_id"].texts))
        > 0
        for name in ("local", "utc", "none")
    }
    for row in np.flatnonzero((uses["none"] & (uses["local"] | uses["utc"]))[stay])[:1]:
        raise AmbiguityError(
            f"{called.format(rows['stay_id'][row])} has both dates and times counted from "
            "admission. Use one kind, or map the other column to ignore with --mapping."
        )
    instants = uses["local"][stay] & rows.having("clock", "utc")
    if not instants.any():
        return rows
    if zone is None:
        raise AmbiguityError(
            f"{called.format(rows['stay_id'][instants.argmax()])} has times both with and without "
            "an offset. Name the zone of those without, as in --timezone Europe/Oslo.",
            "timezone",
        )
    moments = {name: rows[name].copy() for name in TIMES}
    for seconds in moments.values():
        seconds[instants] = on_the_wall(seconds[instants], zone)
    return rows.assign(clock=clock.where(~instants, Cells.repeated("local", len(rows))), **moments)


def leave_out(report: ImportReport, reason: str, rows: Rows, chosen: np.ndarray) -> None:
    places = np.flatnonzero(chosen)
    if len(places):
        report.leave_out(
            reason, len(places), map(_place, rows.take(places[:EXAMPLES_KEPT]).tuples())
        )


def _place(row: Row) -> str:
    owner = f"stay {row.stay_id}" if row.stay_id else f"patient {row.patient_id}"
    unsaid = row.time is None or row.variable in IDENTIFYING
    time = "" if unsaid else f" at {np.datetime64(row.time, 's')}"
    return f"{owner}: {row.variable or row.event_id}{time}"

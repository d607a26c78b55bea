"""A fed stay's rows: all of them for the final record, or the few that a live view needs.

A monitor that reports every five seconds sends a million rows a week. Scores read only the lowest,
the highest and the latest of an hour, so a live view keeps those and leaves the rest on disk.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from dateutil.tz import tzlocal

from ..concepts.variables import VARIABLES
from ..fed_row import Row
from ..records import Cohort
from ..scores.readings import HOUR, clock_hour
from ..scores.recent import QUARTER
from ..sources.cells import Cells
from ..sources.plain.live import cohort_of
from ..sources.plain.revisions import standing
from ..sources.plain.rows import Rows
from ..sources.plain.times import NEVER
from ..store.journal import Entries, Journal
from .present import without_planned_hours

MONITORED = tuple(
    name for name, one in VARIABLES.items() if one.group == "vital" and one.holds <= 12
)
_THIN_EVERY = 400
_SHORTCUT_EVERY = 5000


def all_entries(journal: Journal, stay_id: str) -> Entries:
    """Every row that bears on the stay, in the order of their arrival."""
    entries = journal.of_stay(stay_id)
    return dict(sorted((entries | journal.versions(entries.values())).items()))


def final_record(journal: Journal, stay_id: str, now: float) -> Cohort:
    """The stay's latest episode as a file of its rows would give it; empty if none stands."""
    rows = Rows.of(all_entries(journal, stay_id).values())
    return without_planned_hours(stays_among([rows], [stay_id], now), now)


def stays_among(parts: Sequence[Rows], stay_ids: Collection[str], now: float) -> Cohort:
    """Earlier episodes, and the fragments of other stays that shared rows bring, are left out."""
    cohort = cohort_of(Rows.stacked(parts), tzlocal(), now)
    return cohort if cohort.stays.stay_id.isin(stay_ids).all() else cohort.select(stay_ids)


class LiveRecord:
    def __init__(self, journal: Journal, stay_id: str, shortcut: bool = True) -> None:
        self._journal, self._stay_id = journal, stay_id
        self.rows, self._positions = Rows.filled(0), np.empty(0, "int64")
        self._refilled: set[int] = set()
        self._unthinned = self._dropped = 0
        through, kept = journal.shortcut(stay_id) if shortcut else (0, [])
        entries = journal.at(kept) | journal.of_stay(stay_id, after=through)
        self.add(entries | journal.versions(entries.values()), revising=True)
        self.thinned()

    def wards(self) -> set[str]:
        """Every ward that the stay has been in."""
        return {row.text for row in self.moves() if row.text}

    def moves(self) -> list[Row]:
        rows = self.rows
        own = rows.having("variable", "ward") & rows.having("stay_id", self._stay_id)
        return rows.take(own & ~rows.having("status", "retracted")).tuples()

    def add(self, entries: Entries, revising: bool) -> None:
        """`revising` says that some of them may overrule earlier rows."""
        self._merge(entries)
        if revising:
            self._refill()
        if self._unthinned >= _THIN_EVERY:
            self.thinned()

    def thinned(self) -> Rows:
        """The same rows on every server, so that means and counts agree too."""
        if self._unthinned:
            needed = needed_rows(self.rows)
            rows = self.rows.take(needed)
            texts = {n: c.compact() for n, c in rows.columns.items() if isinstance(c, Cells)}
            self.rows, self._positions = rows.assign(**texts), self._positions[needed]
            self._unthinned, self._dropped = 0, self._dropped + int((~needed).sum())
        return self.rows

    def keep_shortcut(self, through: int) -> None:
        """Spare the next start the reading of what was dropped. It must hold all up to there."""
        if self._dropped >= _SHORTCUT_EVERY:
            self._journal.keep_shortcut(self._stay_id, through, self._positions)
            self._dropped = 0

    def _merge(self, entries: Entries) -> None:
        positions = np.append(self._positions, np.fromiter(entries, "int64", len(entries)))
        rows = Rows.stacked([self.rows, Rows.of(entries.values())])
        if (np.diff(positions) <= 0).any():
            positions, first = np.unique(positions, return_index=True)
            rows = rows.take(first)
        self.rows, self._positions = rows, positions
        self._unthinned += len(entries)

    def _refill(self) -> None:
        """An overruled reading may have hidden the true lowest, so its hour is read again."""
        time, monitored = self.rows["time"], self.rows.having("variable", *MONITORED)
        if not monitored.any():
            return
        overruled = ~standing(self.rows) & monitored
        fresh = overruled & (time != NEVER) & ~np.isin(self._positions, list(self._refilled))
        positions = self._positions[fresh].tolist()
        entries: Entries = {}
        for hour in np.unique(clock_hour(time[fresh])).tolist():
            entries |= self._journal.of_period(self._stay_id, (hour - 1) * HOUR + 1, hour * HOUR)
        if entries:
            self._merge(entries | self._journal.versions(entries.values()))
        self._refilled.update(positions)


def needed_rows(rows: Rows) -> np.ndarray:
    """All but the monitor readings that are neither an hour's extreme nor a quarter's last."""
    monitored = rows.having("variable", *MONITORED)
    if not monitored.any():
        return ~monitored
    stands, ids = standing(rows), rows["event_id"]
    # Whatever overrules a row must stay as long as that row does.
    contested = rows["status"].filled | (ids.filled & np.isin(ids.codes, ids.codes[~stands]))
    exact = (rows["comparator"] == 0) & (rows["time"] != NEVER) & np.isfinite(rows["value"])
    ordinary = monitored & stands & exact & ~contested
    some = rows.take(ordinary)
    time, value = some["time"], some["value"]
    keys = [some[name].codes for name in ("stay_id", "variable", "clock")]
    keys += [clock_hour(time), clock_hour(np.maximum(time, some["known_at"]))]
    hour = pd.Series(time).groupby(keys).ngroup().to_numpy()
    last = pd.Series(time).groupby([hour, -(-time // QUARTER)]).transform("max").to_numpy()
    kept = time == last
    for extreme in (value, -value):
        order = np.lexsort([time, extreme, hour])
        kept[order[np.diff(hour[order], prepend=-1) != 0]] = True
    needed = ~ordinary
    needed[ordinary] = kept
    return needed

"""Which of the journal's rows go when a stay's ended episodes are deleted, and what remains."""

from itertools import compress

import numpy as np
import pandas as pd
from dateutil.tz import tzlocal

from ..concepts.facts import FACTS
from ..fed_row import Row
from ..records import Cohort
from ..sources.plain.assembly import on_one_clock
from ..sources.plain.episodes import DELETED, episode_numbers
from ..sources.plain.patients import attach
from ..sources.plain.revisions import standing
from ..sources.plain.rows import Rows
from ..sources.plain.times import NEVER
from ..store.journal import Entries, event_key


def rows_of_episodes(entries: Entries, around: Cohort, stay_id: str, gone: list[str]) -> list[int]:
    """The positions of the rows of the stay's first episodes, `gone`.

    `around` is what the entries give: these episodes, and the outlines of the patient's others.
    """
    rows = Rows.of(entries.values())
    stands, own = standing(rows), rows.having("stay_id", stay_id)
    doomed = own.copy()
    if stay_id not in gone:
        timed = on_one_clock(rows.take(own), tzlocal())
        number = episode_numbers(timed, timed.take(stands[own]))
        doomed[own] = (number >= 0) & (number < len(gone))
    loose = ~rows["stay_id"].filled & rows["patient_id"].filled
    if loose.any():
        doomed[loose] = _loose_rows(rows.take(loose), around.stays, gone)
    # An overruled version would stand again once the version that overruled it had gone.
    keys = list(map(event_key, entries.values()))
    events = {key for key, goes in zip(keys, doomed, strict=True) if key and goes}
    doomed |= ~stands & np.array([key in events for key in keys], bool)
    return list(compress(entries, doomed))


def remains_of(around: Cohort, stay_id: str, episode: str) -> list[Row]:
    """Enough to tell a late row from a readmission, and to know the ward of either."""
    stay = around.stays.set_index("stay_id").loc[episode].to_dict()
    ending = ("ended", None) if pd.isna(stay["outcome"]) else ("outcome", stay["outcome"])
    when = {"time": int(stay["ended"].timestamp()), "clock": stay["clock"], "detail": DELETED}
    place = [] if pd.isna(stay["ward"]) else [Row.fact(stay_id, "ward", stay["ward"])]
    return [Row.fact(stay_id, *ending)._replace(**when), *place]


def _loose_rows(loose: Rows, stays: pd.DataFrame, gone: list[str]) -> np.ndarray:
    """Rows that name only the patient go, unless a stay that remains or may yet come needs them."""
    leaving = stays.stay_id.isin(gone).to_numpy()
    theirs = loose.having("patient_id", *stays.patient_id[leaving])
    if not stays.patient_id[~leaving].isin(stays.patient_id[leaving]).any():
        return theirs
    chosen, owner = attach(loose, stays)
    needed = np.isin(np.arange(len(loose)), chosen[~leaving[owner]])
    last = stays.ended[leaving].to_numpy().view("int64").max(initial=NEVER)
    return theirs & ~needed & ~loose.having("variable", *FACTS) & (loose["time"] <= last)

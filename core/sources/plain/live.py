"""From fed rows, in the order of their arrival, to the stays as they stand now."""

import math
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, tzinfo
from typing import Any

import numpy as np

from ...concepts.facts import FACTS
from ...concepts.variables import of_kind
from ...records import Cohort
from ...report import ImportReport
from ..cleaning import LONGEST_STAY_DAYS
from .assembly import BEYOND_THE_STAY, batches, leave_out, on_one_clock, unrevised, with_loose_rows
from .episodes import ENDINGS, by_episode
from .revisions import standing
from .rows import Rows
from .times import NEVER
from .visits import VISIT

VOLUMES = frozenset(of_kind("volume"))
LONGEST_VOLUME_DAYS = 31
"""A volume becomes a row for each of its hours."""
ENDLESS_VOLUME = f"a volume that runs for over {LONGEST_VOLUME_DAYS} days"
STRAY = f"over {LONGEST_STAY_DAYS} days before the stay's latest row"
DAY = 86400
_LASTING = [name for name, f in FACTS.items() if f.kind != "moment" and name not in ENDINGS]


def cohort_of(
    rows: Rows | Iterable[Sequence[Any]],
    zone: tzinfo = UTC,
    now: float = math.inf,
    report: ImportReport | None = None,
) -> Cohort:
    """Each episode is a stay. `zone` is the one of times that have no offset."""
    rows, report = rows if isinstance(rows, Rows) else Rows.of(rows), report or ImportReport()
    rows = _of_latest_patient(rows)
    rows = unrevised(rows, standing(rows), report)
    named = rows["stay_id"].filled
    placed = _last_said(by_episode(on_one_clock(rows.take(named), zone)), ("ward", "bed"))
    rows = with_loose_rows(placed, rows.take(~named), zone, report)
    rows = _within_limit(_given_by(rows, now, zone, report), report)
    return Cohort.joined(list(batches(rows, report)))


def wall_seconds(now: float, zone: tzinfo) -> float:
    return datetime.fromtimestamp(now, zone).replace(tzinfo=UTC).timestamp()


def _of_latest_patient(rows: Rows) -> Rows:
    """After a merge, an HL7 visit's earlier rows still name the record that was retired."""
    stay, patients = rows["stay_id"].codes, rows["patient_id"]
    visits = np.isin(stay, stay[rows.having("event_id", VISIT)]) & patients.filled
    latest = np.zeros(len(rows["stay_id"].texts), "int64")
    np.maximum.at(latest, stay[visits], np.flatnonzero(visits))
    return rows.assign(patient_id=patients.take(latest[stay]).where(visits, patients))


def _last_said(rows: Rows, facts: Sequence[str]) -> Rows:
    """Of two words on a fact for one moment, or for no moment, the later row holds."""
    places = np.flatnonzero(rows.having("variable", *facts))
    keys = (rows["stay_id"].codes[places], rows["variable"].codes[places], rows["time"][places])
    last = dict(
        zip(zip(*(key.tolist() for key in keys), strict=True), places.tolist(), strict=True)
    )
    kept = np.ones(len(rows), bool)
    kept[places] = False
    kept[list(last.values())] = True
    return rows.take(kept)


def _given_by(rows: Rows, now: float, zone: tzinfo, report: ImportReport) -> Rows:
    """Of a volume whose end is planned, the share that has run so far."""
    time, end = rows["time"], rows["end"]
    spread = (end > time) & rows.having("variable", *VOLUMES)
    if not spread.any():
        return rows
    endless = spread & (np.where(spread, end - time, 0) > LONGEST_VOLUME_DAYS * DAY)
    leave_out(report, ENDLESS_VOLUME, rows, endless)
    if now == math.inf:
        return rows.take(~endless)
    present = np.where(rows.having("clock", "utc"), now, wall_seconds(now, zone)).astype("int64")
    ahead = spread & (end > present)
    value = rows["value"].copy()
    value[ahead] *= (present - time)[ahead] / (end - time)[ahead]
    cut = rows.assign(value=value, end=np.where(ahead, present, end))
    return cut.take(~endless & ~(ahead & (present <= time)))


def _within_limit(rows: Rows, report: ImportReport) -> Rows:
    """A live stay cannot be refused for its length, so its oldest rows give way. Facts remain."""
    stay, time, end = rows["stay_id"].codes, rows["time"], rows["end"]
    timed = (time != NEVER) & ~rows.having("variable", *BEYOND_THE_STAY)
    reach = np.where(rows.having("variable", *VOLUMES), np.maximum(time, end), time)
    latest = np.full(len(rows["stay_id"].texts), NEVER + (1 << 40))
    np.maximum.at(latest, stay[timed], reach[timed])
    stray = timed & (time < latest[stay] - LONGEST_STAY_DAYS * DAY)
    earliest = latest.copy()
    np.minimum.at(earliest, stay[timed & ~stray], time[timed & ~stray])
    rows = rows.assign(end=np.minimum(end, earliest[stay] + LONGEST_STAY_DAYS * DAY))
    if not stray.any():
        return rows
    lasting = stray & rows.having("variable", *_LASTING)
    leave_out(report, STRAY, rows, stray & ~lasting)
    order = np.argsort(time, kind="stable")
    rows = rows.assign(time=np.where(lasting, NEVER, time)).take(order[(~stray | lasting)[order]])
    return _last_said(rows, _LASTING)

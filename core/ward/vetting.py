"""Faults of fed rows that show only beside what the journal holds of their stays."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from dateutil.tz import tzlocal

from ..fed_row import Row
from ..sources.budget import TooLargeError
from ..sources.cleaning import LONGEST_STAY_DAYS
from ..sources.plain.assembly import BEYOND_THE_STAY, on_one_clock
from ..sources.plain.episodes import DELETED, ENDINGS, episode_numbers
from ..sources.plain.live import DAY, ENDLESS_VOLUME, LONGEST_VOLUME_DAYS, STRAY, VOLUMES
from ..sources.plain.revisions import standing
from ..sources.plain.rows import Rows
from ..sources.plain.times import NEVER
from ..store.journal import Journal
from .record import LiveRecord

MOST_SPREAD_HOURS = 200_000
MOST_STAY_HOURS = 500_000
_LONGEST_SECONDS = LONGEST_STAY_DAYS * DAY


def faults_of(rows: Sequence[Row], journal: Journal, now: float) -> dict[int, str]:
    """A reason for the place of each row that cannot be right. A retraction always may be."""
    stated = {at: row for at, row in enumerate(rows) if row.status != "retracted"}
    faults = {
        at: f"{ENDLESS_VOLUME}: check its time and end"
        for at, row in stated.items()
        if _spread_hours(row) > LONGEST_VOLUME_DAYS * 24
    }
    faults.update(_stray(stated, journal, now))
    faults.update(_early_endings({at: r for at, r in stated.items() if at not in faults}, journal))
    return faults


def check_hours(rows: Sequence[Row]) -> None:
    """Scoring takes time by the hour, however few the rows, and every ward waits for it."""
    times: dict[str, list[int]] = defaultdict(list)
    for row in rows:
        if row.stay_id and row.time and row.variable not in BEYOND_THE_STAY:
            times[row.stay_id].append(row.time)
    for what, hours, most in (
        ("volumes", sum(map(_spread_hours, rows)), MOST_SPREAD_HOURS),
        ("stays", sum(max(own) - min(own) for own in times.values()) / 3600, MOST_STAY_HOURS),
    ):
        if hours > most:
            raise TooLargeError(
                f"The {what} of one request or file may run for {most:,} hours in all. "
                "Check their dates, or split it. Nothing was stored."
            )


def _spread_hours(row: Row) -> float:
    return (row.end - row.time) / 3600 if row.end and row.time and row.variable in VOLUMES else 0


def _stray(rows: dict[int, Row], journal: Journal, now: float) -> Iterator[tuple[int, str]]:
    timed = [
        (at, row.stay_id, row.time)
        for at, row in rows.items()
        if row.stay_id and row.time is not None and row.variable not in BEYOND_THE_STAY
    ]
    suspects = {stay_id for _, stay_id, time in timed if time < now + DAY - _LONGEST_SECONDS}
    if not suspects:
        return
    latest = journal.latest_times(suspects)
    for _, stay_id, time in timed:
        latest[stay_id] = max(time, latest.get(stay_id, time))
    for at, stay_id, time in timed:
        if time < latest[stay_id] - _LONGEST_SECONDS:
            yield at, f"{STRAY}: check the year of {_shown(time)}"


def _early_endings(rows: dict[int, Row], journal: Journal) -> Iterator[tuple[int, str]]:
    found = {at: row for at, row in rows.items() if row.variable in (*ENDINGS, "died_at")}
    if not found:
        return
    others: dict[str, list[Row]] = defaultdict(list)
    stays: dict[str | None, set[str]] = defaultdict(set)
    for at, row in rows.items():
        if row.stay_id and at not in found:
            others[row.stay_id].append(row)
            stays[row.patient_id].add(row.stay_id)
    patients = {row.patient_id for row in found.values() if row.patient_id and not row.stay_id}
    for patient_id, stay_id in journal.stays_of(patients):
        stays[patient_id].add(stay_id)
    endings: dict[str, dict[int, Row]] = defaultdict(dict)
    for at, row in found.items():
        for stay_id in [row.stay_id] if row.stay_id else stays[row.patient_id]:
            endings[stay_id][at] = row._replace(stay_id=stay_id)
    latest = journal.latest_times(endings)
    for stay_id, own in endings.items():
        last = max([latest.get(stay_id, NEVER), *(row.time or NEVER for row in others[stay_id])])
        if any((row.time or NEVER) < last for row in own.values()):  # most come last of all
            known = Rows.stacked([LiveRecord(journal, stay_id).rows, Rows.of(others[stay_id])])
            known = known.take(standing(known) & known.having("stay_id", stay_id))
            yield from _too_early(known, own)


def _too_early(known: Rows, endings: dict[int, Row]) -> Iterator[tuple[int, str]]:
    # As endings of the stay, so that a death's time is put on the stay's clock too.
    sent = Rows.of(row._replace(variable="ended") for row in endings.values())
    both = on_one_clock(Rows.stacked([known, sent]), tzlocal())
    known, times = both.take(np.arange(len(known))), both["time"][len(known) :].tolist()
    time, episode = known["time"], episode_numbers(known, known)
    lived = (time != NEVER) & ~known.having("variable", *BEYOND_THE_STAY, *ENDINGS)
    admitted = lived & known.having("variable", "admitted") & (episode == 0)
    # Results from before an admission do not move it, but the remains of a deleted stay do.
    among = (admitted if admitted.any() else lived) | known.having("detail", DELETED)
    start = int(time[among].min()) if among.any() else NEVER
    readmitted = episode.max(initial=0) > 0
    for (at, row), when in zip(endings.items(), times, strict=True):
        death = row.variable == "died_at"
        if row.time is None:
            if readmitted and not death:
                yield at, "no time: this stay was readmitted, so its outcome needs one"
        elif when + (DAY if death and row.time % DAY == 0 else 0) < start:  # a bare date
            began = f"is before the stay began, {_shown(start)}"
            yield at, f"outcome before admission: {_shown(when)} {began}"


def _shown(seconds: int) -> str:
    return str(np.datetime64(seconds, "s"))[:16].replace("T", " ")

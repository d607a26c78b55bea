"""A fed stay that is admitted again under its id is several stays, one for each episode."""

import re
from typing import NamedTuple

import numpy as np

from ...fed_row import Row
from ..cells import Cells
from ..raw import LOOK_BACK
from .assembly import BEYOND_THE_STAY
from .rows import Rows
from .times import NEVER

OPENINGS = ("admitted", "ward", "bed")
ENDINGS = ("outcome", "icu_death", "ended")
DELETED = "deleted"
"""The `detail` of an outcome that is all that remains of its episode."""


class _Readmission(NamedTuple):
    first: int
    """The time from which rows are the new episode's."""
    ward: str | None
    """Where the episode before it ended."""


def by_episode(rows: Rows) -> Rows:
    """The rows, which stand and are on one clock, with earlier episodes under ids of their own."""
    ending = rows.having("variable", *ENDINGS)
    if not ending.any():
        return rows
    stay, split, parts = rows["stay_id"].codes, np.zeros(len(rows), bool), []
    for code in np.unique(stay[ending]):
        own = rows.take(stay == code)
        if readmissions := _readmissions(own):
            split |= stay == code
            parts += _split(own, readmissions)
    return Rows.stacked([rows.take(~split), *parts]) if parts else rows


def episode_numbers(rows: Rows, standing: Rows) -> np.ndarray:
    """For rows of one stay, overruled or not: from 0, or -1 for a row that holds for them all."""
    return _numbers(rows, _readmissions(standing))


def episode_id(stay_id: str, number: int) -> str:
    """Of an earlier episode, counted from 0. The latest goes by the stay's own id."""
    return f"{stay_id} (episode {number + 1}) "  # no id that is sent ends in a space


def sent_id(episode: str) -> str:
    """The id of the stay that an episode is of."""
    return re.sub(r" \(episode \d+\) $", "", episode)


def _readmissions(rows: Rows) -> list[_Readmission]:
    times = rows["time"][~rows.having("variable", *BEYOND_THE_STAY, *ENDINGS)]
    times = np.unique(times[times != NEVER])
    facts = _with_timed_endings(rows)
    # At one moment: a place is the old episode's, and an admission is the new one's.
    facts.sort(key=lambda row: (row.time or NEVER, row.variable == "admitted", _ends(row)))
    endings = {row.time for row in facts if _ends(row)}
    found, ward, end, began, dead = [], None, None, False, False
    for row in facts:
        if _ends(row) and row.time is not None:
            lived = row.detail == DELETED or bool((times <= row.time).any())
            end, dead = row.time, dead or (lived and (row.text == "died" or row.value == 1))
            began = row.detail == DELETED or bool((times < row.time).any())
        elif end is not None and row.time is not None:
            # After a death, a place is the mortuary or a column that every row repeats.
            placed = not dead and row.time not in endings
            if (row.time > end or began) if row.variable == "admitted" else placed:
                found.append(_Readmission(_first_of_run(times, end, row.time), ward))
                end, dead = None, False
        if row.variable == "ward":
            ward = row.text
    return found


def _ends(row: Row) -> bool:
    return row.variable in ENDINGS


def _with_timed_endings(rows: Rows) -> list[Row]:
    """An ending with no time is put before a second admission that follows all that came first."""
    places = np.flatnonzero(rows.having("variable", *OPENINGS, *ENDINGS))
    facts = rows.take(places).tuples()
    time = np.where(rows.having("variable", *BEYOND_THE_STAY), NEVER, rows["time"])
    for at, (place, row) in enumerate(zip(places, facts, strict=True)):
        if _ends(row) and row.time is None and any(one.time for one in facts[:at]):
            last = int(time[:place].max())
            later = (one.time or NEVER for one in facts[at:] if one.variable == "admitted")
            if max(later, default=NEVER) > last:
                facts[at] = row._replace(time=last)
    return facts


def _first_of_run(times: np.ndarray, end: int, opening: int) -> int:
    """Rows that lead up to a readmission belong to it, as an admission's first results do."""
    run = np.append(times[(times > end) & (times < opening)], opening)
    gaps = np.flatnonzero(np.diff(run) > LOOK_BACK.total_seconds())
    return int(run[gaps[-1] + 1 if len(gaps) else 0])


def _numbers(rows: Rows, readmissions: list[_Readmission]) -> np.ndarray:
    firsts, ending = [one.first for one in readmissions], rows.having("variable", *ENDINGS)
    timeless = (rows["time"] == NEVER) | rows.having("variable", *BEYOND_THE_STAY)
    number = np.searchsorted(
        firsts, np.where(ending & ~timeless, rows["time"] - 1, rows["time"]), "right"
    )
    return np.where(timeless & ~ending, -1, number)


def _split(rows: Rows, readmissions: list[_Readmission]) -> list[Rows]:
    stay_id, numbers, parts = rows["stay_id"][0], _numbers(rows, readmissions), []
    patient_id = max(rows["patient_id"].strings()) or stay_id
    for number, began in enumerate([None, *readmissions]):
        part = rows.take((numbers == number) | (numbers < 0))
        if began and began.ward:
            part = Rows.stacked([part, Rows.of([Row.fact(stay_id, "ward", began.ward)])])
        name = stay_id if number == len(readmissions) else episode_id(stay_id, number)
        ids = {"stay_id": name, "patient_id": patient_id}
        parts.append(part.assign(**{n: Cells.repeated(text, len(part)) for n, text in ids.items()}))
    return parts

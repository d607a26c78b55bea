"""Which of the rows that speak of one event have the last word.

`ordered` says that the rows stand in the order of their first arrival, as a feed's do. The order
of a table's rows means nothing.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Sequence

from ...concepts.variables import of_kind
from ...fed_row import Row

_RANKS = {"preliminary": 0, None: 1, "corrected": 2, "retracted": 2}
_DRUGS = set(of_kind("drug"))
_CULTURES = set(of_kind("culture"))

Turn = tuple[float, int]
"""When a correction or retraction was known, and then its place in the order of arrival."""


def of_one_id(rows: list[Row], ordered: bool) -> list[bool]:
    if deletions := [row for row in rows if row.status == "retracted"]:
        anew = (any(_is_entered_anew(row, one) for one in deletions) for row in rows)
        pairs = zip(rows, anew, strict=True)
        rows = [row._replace(status="corrected") if again else row for row, again in pairs]
    if rows[0].digest:
        return _of_one_resource(rows, ordered)
    return _last_words(rows, _turns(rows, ordered))


def at_one_time(rows: list[Row], ordered: bool) -> list[bool]:
    """The rows of one stay, variable and time. Each drug among them is corrected apart."""
    turns = _turns(rows, ordered)
    retractions = [row for row in rows if row.status == "retracted"]
    by_drug: dict[str | None, list[Row]] = defaultdict(list)
    for row in rows:
        if row.status != "retracted":
            by_drug[row.text if row.variable in _DRUGS else None].append(row)
    latest = {
        row
        for rivals in by_drug.values()
        for row, last in zip(rivals, _last_words(rivals, turns), strict=True)
        if last
    }
    return [
        row in latest and not any(_retracts(other, row, turns) for other in retractions)
        for row in rows
    ]


def patients_apart(rows: Sequence[Row]) -> bool:
    """A sender that numbers no versions may also reuse a resource's id for another patient."""
    return any(row.revision is None for row in rows) and all(row.patient_id for row in rows)


def _turns(rows: list[Row], ordered: bool) -> dict[Row, Turn]:
    turns: dict[Row, Turn] = {}
    newest = -math.inf
    for arrival, row in enumerate(dict.fromkeys(rows)):
        if _RANKS[row.status] < _RANKS["corrected"]:
            turns[row] = (row.known_at or -math.inf) if row.status else -math.inf, 0
        elif ordered:  # one that gives no time is later than whatever came before it
            said = row.known_at or row.revision or newest
            newest, turns[row] = max(newest, said), (said, arrival)
        else:
            retracts = row.status == "retracted"
            turns[row] = row.known_at or (math.inf if retracts else -math.inf), retracts
    return turns


def _last_words(rows: list[Row], turns: dict[Row, Turn]) -> list[bool]:
    """Ordinary rows all stand, and so does each part of a correction such as 120/80."""
    lateness = {row: (_RANKS[row.status], turns[row][0]) for row in rows}
    latest = max(lateness.values())
    last: dict[Hashable, int] = defaultdict(int)
    for row in rows:
        if lateness[row] == latest:
            last[_part(row)] = max(last[_part(row)], turns[row][1])
    return [
        lateness[row] == latest and turns[row][1] >= max(last[_part(row)], last[None])
        for row in rows
    ]


def _part(row: Row) -> Hashable:
    """What a later correction replaces. A retraction replaces every part."""
    if row.status == "retracted":
        return None
    # Organisms that were reported at one stated moment grew together.
    several = row.variable in _DRUGS or (row.variable in _CULTURES and row.known_at)
    return (row.variable, row.text, row.detail) if several else row.variable


def _retracts(retraction: Row, row: Row, turns: dict[Row, Turn]) -> bool:
    if retraction.text not in (None, row.text):
        return False
    if retraction.value is not None and not math.isclose(retraction.value, row.value or 0.0):
        return False
    if row.status == "corrected":
        return turns[row] <= turns[retraction]
    return not _is_entered_anew(row, retraction)


def _is_entered_anew(row: Row, retraction: Row) -> bool:
    """Only its `known_at` tells it from the old row, sent again."""
    return not row.status and (row.known_at or -math.inf) > (retraction.known_at or math.inf)


def _of_one_resource(rows: list[Row], ordered: bool) -> list[bool]:
    numbered, apart = all(row.revision is not None for row in rows), patients_apart(rows)
    versions: dict[str | None, list[Row]] = defaultdict(list)
    for row in rows:
        versions[row.digest].append(row)
    periods = list(map(_period, versions.values()))
    # A fed Encounter that begins anew after it was finished is a readmission.
    newest = max((start for start, _ in periods if start < math.inf), default=-math.inf)
    finished = [(start, end) for start, end in periods if ordered and start < end <= newest]
    lateness, owner = {}, {}
    for arrival, (digest, version) in enumerate(versions.items()):
        lateness[digest] = _lateness(version, numbered, arrival)
        episode = sum(end <= periods[arrival][0] for _, end in finished)
        owner[digest] = version[0].patient_id if apart else None, episode
    last: dict[Hashable, tuple[float, ...]] = {}
    for digest in versions:
        last[owner[digest]] = max(last.get(owner[digest], ()), lateness[digest])
    return [lateness[row.digest] == last[owner[row.digest]] for row in rows]


def _period(version: list[Row]) -> tuple[float, float]:
    """A version that states no start speaks of the latest admission."""
    times = {row.variable: row.time for row in version}
    return times.get("admitted") or math.inf, times.get("outcome") or math.inf


def _lateness(version: list[Row], numbered: bool, arrival: int) -> tuple[float, ...]:
    row = version[0]
    retracts = row.status == "retracted"
    known = max(each.known_at or (math.inf if retracts else -math.inf) for each in version)
    # What is under way grows, as an encounter does with each transfer.
    reach = max(each.time or 0 for each in version) if row.status == "preliminary" else 0
    # Versions that nothing else tells apart go by the order in which they first came.
    return numbered * (row.revision or 0), _RANKS[row.status], known, retracts, reach, arrival

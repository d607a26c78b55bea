"""What stands of the rows that HL7 messages gave, whatever their order and repetition."""

import math
from itertools import pairwise

from ...concepts.variables import of_kind
from ...fed_row import Row
from .versions import of_one_id

VISIT = "HL7/visit"
"""The event id of a stay's admissions, places and discharges, which are replayed as recorded."""
RESULT = "HL7/"
"""How each of their ids begins. That of a result or a dose holds across its patient's stays."""
SERIES = f"{RESULT}series/"
"""How the id begins that the doses of one order share. Their times tell them apart."""
OPENS, MOVES, IF_ADMITTED = "admission", "transfer", "if admitted"
"""The `detail` of a row that tells of the event itself, or ends only a stay that there is."""
_PLACES = ("ward", "bed")
RUNNING = frozenset((*of_kind("rate"), "sedated"))
_DRUGS = frozenset(of_kind("drug"))
_FARTHEST_MOVE = 3 * 3600
"""Less than the time between two doses, of which the second may first come as a correction."""


def of_one_visit(rows: list[Row]) -> list[bool]:
    """A retraction cancels the latest admission, transfer or discharge recorded by then."""
    rows = [row._replace(patient_id=None) for row in rows]  # a merge repeats them under another
    episodes: list[list[Row]] = [[]]
    cancelled = False
    for row in _as_recorded(rows):
        present = episodes[-1]
        if row.status == "retracted" and row.variable == "admitted":
            episodes.pop()
            cancelled, episodes = not episodes, episodes or [[]]
        elif row.detail == OPENS and _is_readmission(row, present):
            episodes.append([row])
        elif row.detail == OPENS or not cancelled:
            episodes[-1], cancelled = _after(row, present), False
    stand = {row for episode in episodes for row in _in_one_place(episode)}
    return [row in stand for row in rows]


def _as_recorded(rows: list[Row]) -> list[Row]:
    """Within one second, as they came; but a cancellation that came first waits for its event."""
    once = list(dict.fromkeys(rows))
    events = {(row.known_at, row.variable) for row in once if _is_event(row)}
    turns, seen = {}, set()
    for row in once:
        seen |= {(row.known_at, row.variable)} if _is_event(row) else set()
        early = (row.known_at, row.variable) in events - seen and row.status == "retracted"
        turns[row] = _known(row), early
    return sorted(once, key=turns.__getitem__)


def _is_event(row: Row) -> bool:
    return row.detail in (OPENS, MOVES) or (row.variable == "outcome" and not row.status)


def _is_readmission(row: Row, episode: list[Row]) -> bool:
    return any(old.variable == "outcome" and not _is_later(old, row) for old in episode)


def _after(row: Row, episode: list[Row]) -> list[Row]:
    """The episode's rows once this one is recorded."""
    if row.detail in (OPENS, MOVES):  # it is followed, so only an A03 may end it
        episode = [old for old in episode if old.variable != "outcome" or old.known_at]
    same = [old for old in episode if old.variable == row.variable]
    if row.variable == "outcome":
        return _after_ending(row, same[-1:], episode)
    if row.variable == "admitted":
        known = any(old.status != "preliminary" for old in same)
        return episode if known and row.status == "preliminary" else _put(row, same, episode)
    if row.status == "retracted":
        moved = max((_known(old) for old in episode if old.detail == MOVES), default=math.inf)
        return [old for old in episode if old.variable not in _PLACES or _known(old) < moved]
    # A place that was only repeated gives way to a transfer that is recorded late.
    outdated = [r for r in same if r.time == row.time or (r.detail != MOVES and _is_later(r, row))]
    return _put(row, outdated, episode)


def _after_ending(row: Row, last: list[Row], episode: list[Row]) -> list[Row]:
    if row.status == "retracted":
        return [old for old in episode if old not in last]
    if last and any(_returns(old, last[0]) and _is_later(row, old) for old in episode):
        last = []
    # What is said in passing amends a discharge, or ends a stay from before the feed began.
    followed = any(old.detail in (OPENS, MOVES) for old in episode)
    if (row.status and followed and not last) or (row.detail == IF_ADMITTED and not episode):
        return episode
    return _put(row, last, episode)


def _put(row: Row, replaced: list[Row], episode: list[Row]) -> list[Row]:
    return [*(old for old in episode if old not in replaced), row]


def _returns(row: Row, ending: Row) -> bool:
    """Whether it places the patient again, and is no mere update of a visit that is over."""
    return row.variable in _PLACES and row.detail == MOVES and _is_later(row, ending)


def _in_one_place(episode: list[Row]) -> list[Row]:
    """Less what an update repeats after the discharge, and the bed in a ward that was left."""
    for ending in [row for row in episode if row.variable == "outcome"][-1:]:
        if not any(_returns(row, ending) for row in episode):
            episode = [r for r in episode if r.variable not in _PLACES or not _is_later(r, ending)]
    wards = sorted((row for row in episode if row.variable == "ward"), key=_time)
    moved = max((_time(b) for a, b in pairwise(wards) if a.text != b.text), default=0)
    return [row for row in episode if row.variable != "bed" or _time(row) >= moved]


def _is_later(row: Row, other: Row) -> bool:
    return other.time is not None and _time(row) > other.time


def _time(row: Row) -> int:
    return row.time or 0


def _known(row: Row) -> int:
    return row.known_at or 0


def of_one_result(rows: list[Row]) -> list[bool]:
    """As in a plain table, but a later final result replaces an earlier one, or a deletion."""
    firsts = [row for row in rows if not row.status or _is_under_way(row)]
    # A sender may give one order number to a whole series.
    series = len({row.time for row in firsts}) > 1 or str(rows[0].event_id).startswith(SERIES)
    moved = _moved(rows, firsts) if series else {}
    versions: dict[int | None, list[Row]] = {}
    for row in rows:
        versions.setdefault(moved.get(row.time, row.time) if series else None, []).append(row)
    stand = set()
    for group in versions.values():
        group = _since_replaced(group)
        newest = max((_known(row) for row in group if not row.status), default=0)
        current = [r for r in group if r.status == "corrected" or (r.known_at or newest) >= newest]
        last = zip(current, of_one_id(current, ordered=True), strict=True)
        stand |= {_content(row) for row, stands in last if stands and row.status != "retracted"}
    # What a later version leaves as it was has been known since the first.
    return [_content(row) in stand for row in rows]


def _moved(rows: list[Row], firsts: list[Row]) -> dict[int | None, int | None]:
    """A correction at a time that the series lacks has moved a neighbour that says the same."""
    times = {_time(row) for row in rows if row.status in (None, "preliminary")}
    found: dict[int | None, int | None] = {}
    for row in rows:
        if row.status == "corrected" and row.time not in times:
            earlier = (one for one in firsts if _time(one) <= (row.known_at or math.inf))
            same = (_time(one) for one in earlier if _what(one) == _what(row))
            gap, time = min(((abs(t - _time(row)), t) for t in same), default=(math.inf, 0))
            low, high = sorted((time, _time(row)))
            if gap <= _FARTHEST_MOVE and not any(low < other < high for other in times):
                found[row.time] = time
    return found


def _what(row: Row) -> tuple[object, ...]:
    return row.variable, row.text, row.variable in _DRUGS or row.value


def _is_under_way(row: Row) -> bool:
    return row.status == "preliminary" and row.variable in RUNNING


def _since_replaced(rows: list[Row]) -> list[Row]:
    """Of numbers that nothing else puts in order, the last to come replaces the others."""
    once = list(dict.fromkeys(rows))
    plain = [r for r in once if r.value is not None and r.status in (None, "preliminary")]
    if not plain:
        return rows
    last = ([row for row in plain if not row.status] or plain)[-1]
    rivals = [row for row in plain if _slot(row) == _slot(last)]
    if len(rivals) < 2:
        return rows
    before = once[: once.index(last)]
    replaced = [r for r in before if r in rivals or r.status == "retracted"]
    return [row for row in rows if row not in replaced]


def _slot(row: Row) -> tuple[object, ...]:
    """Two organisms' MICs may share an id. A rate's `detail` only qualifies its number."""
    return row.variable, row.known_at, row.status, row.variable in RUNNING or row.detail


def _content(row: Row) -> Row:
    return row._replace(known_at=None, status=None)

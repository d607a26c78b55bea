"""What stands of the rows that HL7 messages gave, whatever their order and repetition."""

from itertools import pairwise

from ...fed_row import Row
from .versions import of_one_id

VISIT = "HL7/visit"
"""The event id of a stay's admissions, places and discharges, which are replayed as recorded."""
RESULT = "HL7/"
"""How each of their ids begins. That of a result or a dose holds across its patient's stays."""
OPENS, MOVES, IF_ADMITTED = "admission", "transfer", "if admitted"
"""The `detail` of a row that tells of the event itself, or ends only a stay that there is."""
_PLACES = ("ward", "bed")


def of_one_visit(rows: list[Row]) -> list[bool]:
    """A retraction cancels the latest admission, transfer or discharge recorded by then."""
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
        turns[row] = row.known_at or 0, early
    return sorted(once, key=turns.__getitem__)


def _is_event(row: Row) -> bool:
    return row.detail in (OPENS, MOVES) or (row.variable == "outcome" and not row.status)


def _is_readmission(row: Row, episode: list[Row]) -> bool:
    return any(old.variable == "outcome" and _time(old) <= _time(row) for old in episode)


def _after(row: Row, episode: list[Row]) -> list[Row]:
    """The episode's rows once this one is recorded."""
    same = [old for old in episode if old.variable == row.variable]
    others = [old for old in episode if old.variable != row.variable]
    if row.variable == "admitted":
        known = any(old.status != "preliminary" for old in same)
        return episode if known and row.status == "preliminary" else [*others, row]
    if row.variable == "outcome":
        if row.status == "retracted":
            return others
        # An update only amends a discharge.
        applies = same if row.status else episode or row.detail != IF_ADMITTED
        return [*others, row] if applies else episode
    if row.status == "retracted":
        moved = max((old.known_at or 0 for old in episode if old.detail == MOVES), default=None)
        return [
            old
            for old in episode
            if moved is None or old.variable not in _PLACES or (old.known_at or 0) < moved
        ]
    # A place that was only repeated gives way to a transfer that is recorded late.
    outdated = {
        old
        for old in same
        if old.time == row.time or (old.detail != MOVES and _time(old) > _time(row) and row.time)
    }
    return [old for old in episode if old not in outdated] + [row]


def _in_one_place(episode: list[Row]) -> list[Row]:
    """Less the bed in a ward that was left, and what an update repeats after the discharge."""
    ended = max((_time(row) for row in episode if row.variable == "outcome"), default=None)
    if ended is not None:
        episode = [r for r in episode if r.variable not in _PLACES or _time(r) <= ended]
    wards = sorted((row for row in episode if row.variable == "ward"), key=_time)
    moves = [_time(row) for before, row in pairwise(wards) if before.text != row.text]
    return [row for row in episode if row.variable != "bed" or _time(row) >= max(moves, default=0)]


def _time(row: Row) -> int:
    return row.time or 0


def of_one_result(rows: list[Row]) -> list[bool]:
    """As in a plain table, but a later final result replaces an earlier one, or a deletion."""
    times = {row.time for row in rows if not row.status}
    # A sender may give one order number to a whole series.
    versions: dict[int | None, list[Row]] = {}
    for row in rows:
        versions.setdefault(row.time if len(times) > 1 else None, []).append(row)
    stand = set()
    for group in versions.values():
        newest = max((row.known_at or 0 for row in group if not row.status), default=0)
        current = [r for r in group if r.status == "corrected" or (r.known_at or newest) >= newest]
        last = zip(current, of_one_id(current, ordered=True), strict=True)
        stand |= {_content(row) for row, stands in last if stands and row.status != "retracted"}
    # What a later version leaves as it was has been known since the first.
    return [_content(row) in stand for row in rows]


def _content(row: Row) -> Row:
    return row._replace(known_at=None, status=None)

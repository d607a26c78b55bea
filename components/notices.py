"""What is said when a ward's or a patient's numbers may not be live."""

import math

from core.concepts.variables import VARIABLES
from core.ward.beds import MONITOR_VITALS, Bed
from core.ward.desk.traffic import ANTIBIOTICS, CULTURES, KINDS
from core.ward.service import WardStay
from core.ward.status import Status

from .numbers import duration

GAP = "Results and treatment from before the transfer may be missing, so scores may be too low."
DATED_AHEAD = "Some rows are dated later than the server's clock, and are not shown yet."
_WHEN_OVERDUE = {
    ANTIBIOTICS: "a treated patient may be marked as untreated",
    CULTURES: "growth in blood may go unmarked",
}


def notice(status: Status) -> tuple[str, str]:
    """The state of the screen as a whole, and its words. A dead server is the browser's to tell."""
    if status.stalled == math.inf:
        return "stalled", "The server has just started, and is reading the feed's records."
    if status.stalled:
        lost = _span(max(status.stalled, 60))
        stalled = f"The server cannot update the ward. These numbers are up to {lost} old."
        return "stalled", _joined(stalled, status.trouble)
    words = _joined(status.trouble, _silence(status))
    return "silent" if words else "live", words


def stay_notice(live: WardStay) -> str:
    """Empty when all is well."""
    of_bed = _bed_notice(live.bed) if live.bed else ""
    return _joined(notice(live.status)[1], of_bed, *stopped_rows(live.overdue))


def stopped_rows(overdue: tuple[str, ...]) -> list[str]:
    """What the checks get wrong, now that the feed has stopped sending these kinds of row."""
    return [
        f"The feed has sent this ward no {kind.lower()} for over {KINDS[kind][0]} h, so {harm}."
        for kind, harm in _WHEN_OVERDUE.items()
        if kind in overdue
    ]


def unread(bed: Bed) -> str:
    names = ", ".join(VARIABLES[name].label for name in bed.unread)
    return names and f"Not shown, as the feed rejected it: the latest result for {names}."


def flagged(bed: Bed) -> str:
    names = "; ".join(bed.flagged)
    return (
        names and f"Flagged as critical by its sender, but not understood and not shown: {names}."
    )


def alarming(bed: Bed) -> str:
    names = ", ".join(VARIABLES[name].label for name in bed.alarming)
    return names and f"Flagged as critical by its sender: the latest result for {names}."


def _silence(status: Status) -> str:
    age = status.feed_age
    if not status.silent:
        return ""
    if status.clock_behind:
        return "The server's clock has gone back, and nothing has arrived since. Ages may be wrong."
    if status.rejected:
        since = "" if age is None else f" Nothing usable has arrived for {_span(age)}."
        return f"Feed rejected: none of its rows can be used.{since}"
    if age is None:
        return "Feed silent: it has sent nothing for a ward of this name."
    return f"Feed silent: nothing has arrived for {_span(age)}."


def _bed_notice(bed: Bed) -> str:
    old = ""
    if bed.age_seconds is None:
        old = "No data: nothing has been measured yet."
    elif bed.old:
        old = f"Old data: nothing has been measured for {_span(bed.age_seconds)}."
    elif age := bed.overdue(*MONITOR_VITALS):
        old = f"Old vital signs: the last were measured {_span(age)} ago."
    ahead = DATED_AHEAD if bed.dated_ahead else ""
    return _joined(old, flagged(bed), alarming(bed), unread(bed), GAP if bed.gap else "", ahead)


def _span(seconds: float) -> str:
    return duration(seconds / 3600)


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))

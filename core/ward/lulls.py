"""Whether antibiotics or cultures have stopped coming, in the whole feed or for one ward."""

import math
from collections.abc import Sequence

from .beds import Bed
from .desk.desk import Desk
from .desk.traffic import BY_WARD, KINDS, WATCHED, Kind, kinds

_READ_EVERY_SECONDS = 60
_FULL_WARD = 8
"""With fewer patients than this, a ward is given longer in proportion."""


class Lulls:
    """For one thread at a time."""

    def __init__(self, desk: Desk) -> None:
        self._desk, self._read_at = desk, -math.inf
        self._carried: list[Kind] = []
        self._last: dict[tuple[str, str], float] = {}

    def of(self, ward: str, beds: Sequence[Bed]) -> tuple[str, ...]:
        """The kinds of row that are overdue in the ward of that key."""
        if abs((now := self._desk.clock()) - self._read_at) >= _READ_EVERY_SECONDS:
            came = (one for one in kinds(self._desk) if one.rows)
            self._carried = [one for one in came if one.kind in WATCHED.values()]
            self._last |= {(t.sender, t.label): t.last for t in self._desk.tallies.of(BY_WARD)}
            self._read_at = now
        # The newly admitted say nothing of a lull, in which the ward may have stood empty.
        share = min(sum(bed.day > 1 for bed in beds) / _FULL_WARD, 1)
        return tuple(
            one.kind
            for one in self._carried
            if self._hours(ward, one.kind, now) * share > KINDS[one.kind][0] or one.overdue
        )

    def _hours(self, ward: str, kind: str, now: float) -> float:
        """Since the ward's last such row or, if it has had none, since that was first noticed."""
        if (ward, kind) not in self._last:
            self._desk.tallies.add(BY_WARD, ward, kind, now, 0)
        return (now - self._last.setdefault((ward, kind), now)) / 3600

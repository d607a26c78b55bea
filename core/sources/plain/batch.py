"""What one request, message or file of a live feed gave, line by line."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ...fed_row import Row
from .checking import UNIT_NEEDED, Checked
from .standard import IMPLAUSIBLE, UNKNOWN_UNIT
from .unknown_rows import UnknownRow, unknown_rows
from .vocabulary import critical_flag

_UNREAD = (UNIT_NEEDED, UNKNOWN_UNIT, IMPLAUSIBLE)
_ASIDES = ("unread", "unknown", "alarming")
"""The fields that pair a line with something that is no row of the journal."""


@dataclass(frozen=True)
class Batch:
    rows: list[Row]
    sent: int
    faults: list[tuple[int, str]]
    """A line, counted from 1 (a CSV's header is line 1), and a reason."""
    lines: list[int]
    """The line of each of the rows."""
    unread: list[tuple[int, Row]] = field(default_factory=list)
    """The line, and the patient, variable and time, of each value rejected for its size or unit."""
    unknown: list[tuple[int, UnknownRow]] = field(default_factory=list)
    """What a mapping could explain. Each is among the faults too."""
    alarming: list[tuple[int, Row]] = field(default_factory=list)
    """As `unread`, but with its value, for each that was read and that is flagged as critical."""

    @classmethod
    def of(cls, checked: Checked, sent: int, faults: Sequence[tuple[int, str]] = ()) -> Batch:
        """`faults` are those of the lines that never reached the check."""
        lines = checked.layout.grid.rows[checked.entries.row[checked.kept]].tolist()
        faults, unread = [*faults, *checked.rejections()], list(_unread(checked))
        unknown, alarming = list(unknown_rows(checked)), list(_alarming(checked))
        return cls(checked.rows.tuples(), sent, faults, lines, unread, unknown, alarming)

    @classmethod
    def joined(cls, parts: Sequence[Batch]) -> Batch:
        """Their lines keep their numbers."""
        names = ("rows", "faults", "lines", *_ASIDES)
        lists = {name: [one for part in parts for one in getattr(part, name)] for name in names}
        return cls(sent=sum(part.sent for part in parts), **lists)

    @property
    def accepted(self) -> int:
        """How many of the lines sent had no fault."""
        return self.sent - len(self.rejected)

    @cached_property
    def rejected(self) -> list[dict[str, Any]]:
        reasons: dict[int, list[str]] = {}
        for number, reason in self.faults:
            reasons.setdefault(number, []).append(reason)
        return [{"row": n, "reason": "; ".join(reasons[n][:5])} for n in sorted(reasons)]

    def everything(self) -> Iterator[tuple[int, Row]]:
        """Each row with its line, and a row that says whose each aside is."""
        yield from zip(self.lines, self.rows, strict=True)
        for name in _ASIDES:
            yield from ((line, _row_of(one)) for line, one in getattr(self, name))

    def only(self, keep: Callable[[int, Row], bool]) -> Batch:
        """With those of `everything` that are to be kept, and all of the faults."""
        kept = [pair for pair in zip(self.lines, self.rows, strict=True) if keep(*pair)]
        asides: dict[str, Any] = {
            name: [(line, one) for line, one in getattr(self, name) if keep(line, _row_of(one))]
            for name in _ASIDES
        }
        return replace(self, rows=[row for _, row in kept], lines=[n for n, _ in kept], **asides)

    def without(self, reasons: dict[int, str]) -> Batch:
        """Rejects the rows at these places. A FHIR resource goes whole, or it would overrule."""
        if not reasons:
            return self
        gone = {(self.lines[at], self.rows[at]) for at in reasons}
        resources = {row.digest for _, row in gone} - {None}
        kept = self.only(lambda line, row: (line, row) not in gone and row.digest not in resources)
        faults = dict.fromkeys((self.lines[at], reason) for at, reason in reasons.items())
        return replace(kept, faults=[*self.faults, *faults])


def _row_of(aside: Row | UnknownRow) -> Row:
    return aside.row if isinstance(aside, UnknownRow) else aside


def _unread(checked: Checked) -> Iterator[tuple[int, Row]]:
    for reason, entries in checked.faults.by_reason():
        if reason in _UNREAD:
            yield from _bare(checked, entries)


def _alarming(checked: Checked) -> Iterator[tuple[int, Row]]:
    if (flags := checked.layout.cells("abnormal_flag")) is not None:
        flagged = flags.each(lambda flag: bool(critical_flag([flag])), bool)[checked.entries.row]
        stands = checked.kept & ~checked.listed.having("status", "retracted")
        entries = np.flatnonzero(flagged & checked.entries.own & stands)
        values = checked.listed["value"][entries].tolist()
        for (line, row), value in zip(_bare(checked, entries), values, strict=True):
            yield line, row._replace(value=value)


def _bare(checked: Checked, entries: np.ndarray) -> Iterator[tuple[int, Row]]:
    for entry, row in zip(entries.tolist(), checked.listed.take(entries).tuples(), strict=True):
        bare = Row.fact(row.stay_id, checked.typed.variable[entry], None)
        whose = bare._replace(patient_id=row.patient_id, time=row.time, clock=row.clock)
        yield checked.line(entry), whose

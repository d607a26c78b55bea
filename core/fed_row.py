"""A checked row of a feed or a plain table, as the journal stores it."""

from __future__ import annotations

from typing import NamedTuple


class Row(NamedTuple):
    """One row as JSON scalars. Exact repeats are equal."""

    stay_id: str | None
    """None when only the patient or the event is known, which happens in FHIR."""
    patient_id: str | None
    variable: str | None
    """A variable, or a fact about the stay such as `bed` or `outcome`."""
    time: int | None
    """Seconds since 1970 on the row's own clock."""
    known_at: int | None
    end: int | None
    clock: str | None
    """`local` as typed, `utc` for instants, `none` for a count from admission."""
    value: float | None
    comparator: int
    text: str | None
    detail: str | None
    status: str | None
    """`preliminary`, `corrected`, `retracted`, or None for an ordinary row."""
    event_id: str | None
    revision: float | None
    """Higher for a later version of the same event."""
    digest: str | None
    """Shared by the rows of one version of a FHIR resource."""

    @classmethod
    def fact(cls, stay_id: str | None, variable: str, text: str | None) -> Row:
        """With no time of its own, it gives way to any that has one."""
        return cls(stay_id, None, variable, None, None, None, None, None, 0, text, *[None] * 5)

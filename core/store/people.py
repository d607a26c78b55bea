"""Who the fed patients are: the last word on each name, record number, birth and allergy."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

import sqlalchemy as sa

from ..concepts.facts import IDENTIFYING, NAMING
from ..concepts.remarks import nameless
from ..concepts.variables import of_kind
from ..fed_row import Row
from .database import in_parts, insert, metadata

_people = sa.Table(
    "feed_people",
    metadata,
    sa.Column("patient_id", sa.Text, primary_key=True),  # either id may be empty
    sa.Column("stay_id", sa.Text, primary_key=True),
    sa.Column("variable", sa.Text, primary_key=True),
    sa.Column("subject", sa.Text, primary_key=True),  # tells one allergy from another
    sa.Column("timed", sa.Boolean, primary_key=True),
    sa.Column("text", sa.Text, nullable=False),
    sa.Column("detail", sa.Text, nullable=False),
    sa.Column("retracted", sa.Boolean, nullable=False),
    sa.Column("at", sa.Double, nullable=False),
    sa.Column("received", sa.Double, nullable=False),
)
_KEY = _people.primary_key.columns.keys()
_CULTURES = frozenset(of_kind("culture"))
NAMES = ("patient_name", "family_name")
_WORD = re.compile(r"\w{3,}")


class Said(NamedTuple):
    patient_id: str
    stay_id: str
    variable: str
    subject: str
    timed: bool
    text: str
    detail: str
    retracted: bool
    at: float
    """The instant of the row or, where it has no time, of its arrival."""
    received: float

    @classmethod
    def of(cls, row: Row, now: float) -> Said:
        time: float | None = row.known_at or row.time
        text = row.text or ""
        if row.variable == "born":
            text, time = _date(row), row.revision
        # Each allergy stands by itself. So does a number, where it alone says whose a stay is.
        listed = row.variable in (("allergy",) if row.patient_id else ("allergy", "record_number"))
        subject = (row.event_id or text.casefold()) if listed else ""
        untimed = 0 if row.status == "preliminary" else now  # such a copy gives way to any other
        at = untimed if time is None else instant(time, row.clock)
        key = row.patient_id or "", row.stay_id or "", row.variable or "", subject, time is not None
        return cls(*key, text, row.detail or "", row.status == "retracted", at, now)


def instant(seconds: float, clock: str | None) -> float:
    """A time with no offset is read in the server's zone."""
    if clock == "utc" or seconds < 86400:  # Windows knows no zone before 1970
        return seconds
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None).timestamp()


class People:
    def __init__(self, database: sa.Engine) -> None:
        self._database, first = database, insert(database, _people)
        news = {name: first.excluded[name] for name in Said._fields if name not in _KEY}
        self._note = first.on_conflict_do_update(
            index_elements=_KEY, set_=news, where=first.excluded.at >= _people.c.at
        )

    def note(self, connection: sa.Connection, rows: Sequence[Row], now: float) -> None:
        """Takes those of the rows that say who a patient is. A late one changes nothing."""
        said = [Said.of(row, now) for row in rows if row.variable in IDENTIFYING]
        # Each name that a stay has had is kept too, since it may have been another patient's.
        named = (row for row in rows if row.variable in NAMES and row.status in (None, "retracted"))
        names = (Said.of(row, now) for row in named if row.stay_id)
        said += [one._replace(subject=one.text.casefold()) for one in names]
        latest = {one[: len(_KEY)]: one for one in sorted(said, key=lambda one: one.at)}
        if owned := [one._asdict() for one in latest.values() if one.patient_id or one.stay_id]:
            connection.execute(self._note, owned)
        for row in filter(_holds_for_everyone, rows):
            withdrawn = {"retracted": True, "text": "", "detail": "", "at": Said.of(row, now).at}
            others = _people.c.patient_id != (row.patient_id or ""), _people.c.at <= withdrawn["at"]
            same = sa.update(_people).filter_by(subject=row.event_id).where(*others)
            connection.execute(same.values(withdrawn))

    def unnamed(self, connection: sa.Connection, row: Row) -> Row:
        """A culture's result is shown as it was written, on a kiosk too."""
        if row.variable not in _CULTURES or not row.text or " " not in row.text:
            return row
        ids = {"patient_id": row.patient_id, "stay_id": row.stay_id}
        theirs = sa.or_(sa.false(), *(_people.c[name] == id for name, id in ids.items() if id))
        names = sa.select(_people.c.text).where(theirs, _people.c.variable.in_(NAMING))
        return row._replace(text=nameless(row.text, connection.scalars(names)))

    def earlier_versions(self, rows: Iterable[Row]) -> list[Said]:
        """The allergies that these rows could withdraw, whoever's they are."""
        ids = {row.event_id for row in rows if row.event_id and _holds_for_everyone(row)}
        return [one for one in self._among("subject", ids) if not one.retracted] if ids else []

    def of_stays(self, stay_ids: Collection[str]) -> list[Said]:
        return self._among("stay_id", stay_ids)

    def of_patients(self, patient_ids: Collection[str]) -> list[Said]:
        """What is said of them apart from any stay."""
        return [one for one in self._among("patient_id", patient_ids) if not one.stay_id]

    def merges(self) -> list[Said]:
        return self._among("variable", ["merged_into"])

    def all(self) -> list[Said]:
        return self._among("variable", IDENTIFYING)

    def mentioned_in(self, texts: Iterable[str]) -> set[str]:
        """Those of the texts that hold a word of anyone's name or record number."""
        known = self._among("variable", NAMING)
        words = {word for one in known for word in _WORD.findall(one.text.casefold())}
        return {text for text in texts if words.intersection(_WORD.findall(text.casefold()))}

    def forget(self, doomed: Sequence[Said]) -> None:
        """What has been said anew meanwhile is kept."""
        chosen = [one._asdict() for one in doomed]
        same = (_people.c[name] == sa.bindparam(name) for name in (*_KEY, "received"))
        if chosen:
            with self._database.begin() as connection:
                connection.execute(sa.delete(_people).where(*same), chosen)

    def _among(self, column: str, values: Collection[str]) -> list[Said]:
        with self._database.connect() as connection:
            parts = (sa.select(_people).where(_people.c[column].in_(p)) for p in in_parts(values))
            return [Said(*row) for part in parts for row in connection.execute(part)]


def _holds_for_everyone(row: Row) -> bool:
    """FHIR deletes an allergy by its id alone, and a numbered version may name another patient."""
    of_fhir = row.variable == "allergy" and bool(row.digest and row.event_id)
    return of_fhir and (row.revision is not None or not row.patient_id)


def _date(born: Row) -> str:
    """As exactly as it is known: `detail` says when the day or the month was made up."""
    if born.time is None:
        return ""
    day = date(1970, 1, 1) + timedelta(seconds=born.time)
    return day.isoformat()[: {"year": 4, "month": 7}.get(born.detail or "")]

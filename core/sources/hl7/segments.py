"""A message's bytes as segments, and their fields as text and times."""

from __future__ import annotations

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import hl7

from ...concepts.variables import read_data_file
from .faults import DATA_TYPE, NOT_IN_TABLE, SEQUENCE, Place, SegmentError
from .framing import lines_of

TABLES = read_data_file(Path(__file__).with_name("tables.toml"))
PATTERNS = {name: re.compile(text, re.IGNORECASE) for name, text in TABLES["patterns"].items()}
MOST_DELIMITERS = 200_000
"""In the segments that are read, of one message. Parsing takes time by the delimiter."""
_READ = frozenset(TABLES["segments_read"])
_HEADER = re.compile(r"MSH([!-/:-@[-`{-~])([!-/:-@[-`{-~]{2,5}?)\1")
_NAME = re.compile(r"[A-Z][A-Z0-9]{2}")
_TIME = re.compile(  # the standard has no marks between the parts, but scripts write them
    r"(\d{4})(?:-?(\d\d)-?(\d\d)?)?[T ]?(\d\d)?:?(\d\d)?:?(\d\d)?"
    r"(?:\.\d{1,9}|\d{1,4})?([+-]\d\d:?\d\d|Z)?",
    re.ASCII,
)
_NULL = '""'


class _Lists(hl7.Factory):
    """The library's own containers take twice as long to make."""

    @staticmethod
    def create_field(sequence: list[Any], **_: Any) -> list[Any]:
        return sequence

    @staticmethod
    def create_segment(sequence: list[Any], **_: Any) -> list[Any]:  # told apart by its identity
        return sequence

    create_message = create_repetition = create_component = create_field


@dataclass
class Syntax:
    """What a header says of how its message is written."""

    delimiters: str = "|^~\\&"
    encoding: str = "utf-8"
    offset: str = ""
    """That of MSH-7, which holds for each time that has none."""

    def text(self, written: str) -> str:
        """The library's own unescaping logs the field, which may be a name."""
        if (escape := self.delimiters[3]) in written:
            mark = re.escape(escape)
            written = re.sub(f"{mark}([^{mark}]*){mark}", self._unescaped, written)
        return "" if written == _NULL else written.strip()

    def _unescaped(self, found: re.Match[str]) -> str:
        if delimiter := dict(zip("FSRET", self.delimiters, strict=True)).get(found[1]):
            return delimiter
        with suppress(ValueError):
            if found[1].startswith("X"):
                return bytes.fromhex(found[1][1:]).decode(self.encoding, "replace")
        return "; " if found[1] == ".br" else " " * found[1].startswith(".")  # or a change of type


@dataclass(slots=True)
class Field:
    """One repetition. Its components count from 1, and one that is absent is empty."""

    parts: Any
    syntax: Syntax

    def __getitem__(self, component: int) -> str:
        part = _child(self.parts, component)
        return part and self.syntax.text(part if isinstance(part, str) else part[0])

    def within(self, component: int) -> Field:
        """A component that has parts of its own."""
        return Field(_child(self.parts, component), self.syntax)


def _child(parts: Any, number: int) -> Any:
    if isinstance(parts, str):
        return parts if number == 1 else ""
    return parts[number - 1] if number <= len(parts) else ""


@dataclass(slots=True)
class Segment:
    """With no fields, it stands for one that the message lacks."""

    name: str
    number: int
    fields: list[Any]
    syntax: Syntax

    def __bool__(self) -> bool:
        return bool(self.fields)

    def __getitem__(self, field: int) -> Field:
        return Field(self.fields[field][0] if field < len(self.fields) else "", self.syntax)

    def repeats(self, field: int) -> list[Field]:
        found = self.fields[field] if field < len(self.fields) else []
        return [Field(parts, self.syntax) for parts in found if parts]

    def code(self, field: int) -> str:
        return self[field][1].upper()

    def place(self, field: int = 0) -> Place:
        return Place(self.name, self.number, field)

    def time(self, field: int, or_day: bool = False) -> str:
        """In ISO 8601. A bare date places nothing in an hour, and is empty unless asked for."""
        if not (written := self[field][1]).strip("0"):
            return ""
        with suppress(ValueError):
            if found := _TIME.fullmatch(written):
                year, month, day, hour, minute, second, offset = found.groups()
                if not hour:
                    return f"{year}-{month}-{day}" if day and or_day else ""
                moment = f"{year}-{month}-{day}T{hour}:{minute or '00'}:{second or '00'}"
                return datetime.fromisoformat(moment + (offset or self.syntax.offset)).isoformat()
        raise SegmentError(DATA_TYPE, "unreadable time", self.place(field))


def absent(name: str) -> Segment:
    return Segment(name, 1, [], Syntax())


def header_of(raw: bytes) -> Segment:
    """Enough to answer a message that cannot be read. It is empty if there is no MSH."""
    with suppress(SegmentError):
        return parse(next(lines_of(raw), b"")[:4096], "latin-1")[0]
    return absent("MSH")


def parse(raw: bytes, encoding: str | None = None) -> list[Segment]:
    """The segments that are read, from the header on. `encoding` overrules MSH-18."""
    raw = b"\r".join(lines_of(raw))
    syntax = _syntax(raw, encoding)
    text = raw.decode(syntax.encoding, "replace")
    separator, joined = syntax.delimiters[0], list[list[str]]()
    for line in text.split("\r"):
        if not joined or (line[3:4] in (separator, "") and _NAME.fullmatch(line[:3])):
            joined.append([line])
        else:  # a line break within a text
            joined[-1].append(line)
    lines = [" ".join(parts) for parts in joined if parts[0][:3] in _READ]
    text = "\r".join(lines)
    if not _HEADER.match(text) or "\rMSH" in text:
        raise SegmentError(SEQUENCE, "not one message with one header", Place())
    if sum(map(text.count, "\r" + syntax.delimiters)) > MOST_DELIMITERS:
        raise SegmentError(SEQUENCE, f"over {MOST_DELIMITERS:,} fields and components", Place())
    counts, segments = Counter[str](), []
    for line, fields in zip(lines, hl7.parse(text, factory=_Lists), strict=True):
        counts[name := line[:3]] += 1
        segments.append(Segment(name, counts[name], fields, syntax))
    if sent := _TIME.fullmatch(segments[0][7][1]):
        syntax.offset = sent[7] or ""
    return segments


def _syntax(raw: bytes, encoding: str | None) -> Syntax:
    header = raw.partition(b"\r")[0].decode("latin-1")
    if not (found := _HEADER.match(header)):
        raise SegmentError(SEQUENCE, "no HL7 message, which begins with MSH", Place())
    stated = found[1] + found[2]
    delimiters = (stated + Syntax.delimiters[len(stated) :])[:5]
    if len(set(delimiters)) < 5:
        raise SegmentError(DATA_TYPE, "one character stands for two delimiters", Place(field=2))
    declared = _child(header.split(found[1], 18), 18).split(delimiters[2])[0]
    named = encoding or TABLES["character_sets"].get(declared.strip().upper())
    return Syntax(delimiters, _encoding(raw, named))


def _encoding(raw: bytes, named: str | None) -> str:
    """Engines and editors convert a message to UTF-8, and leave its header as it was."""
    if named and raw.isascii() and b"MSH".decode(named, "replace") == "MSH":
        return named  # for its escapes
    with suppress(UnicodeDecodeError):
        raw.decode("utf-8")
        return "utf-8"
    if not named:
        raise SegmentError(NOT_IN_TABLE, "unknown character set", Place(field=18))
    return named

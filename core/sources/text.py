"""The one place where bytes become text. Whatever a file was saved as, readers see UTF-8."""

import codecs
import io
import sys
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import cast

import pyarrow as pa

from ..errors import AtlasError
from .files import PARQUET, WORKBOOKS, Member

WHOLE = -1
# Latin-1 fits all bytes, so the library never comes to guess.
_USUAL = ["utf-8", "windows-1252", "iso-8859-1"]
_START_BYTES = 1 << 18
_NOT_ASCII = bytes(range(128, 256))


def read_text(member: Member, stated: str | None = None, most_bytes: int = WHOLE) -> str:
    from bs4.dammit import UnicodeDammit

    raw = member.read(most_bytes)
    if len(raw) == most_bytes:  # a letter that is cut in two would fit no encoding
        raw = raw.rstrip(_NOT_ASCII)
        raw += bytes(-len(raw) % 4)
    found = UnicodeDammit(raw, user_encodings=[stated] if stated else _USUAL)
    if stated and len(found.tried_encodings) > 1:
        raise _not_in(member, stated)
    member.read_as[len(raw)] = found.original_encoding or _USUAL[0]
    return found.unicode_markup or ""


@contextmanager
def open_text(
    member: Member, stated: str | None = None, judged_by: int = _START_BYTES
) -> Iterator[io.BufferedIOBase]:
    """The file as a stream of UTF-8, from the encoding that its first `judged_by` bytes have."""
    read_text(member, stated, _START_BYTES if judged_by == WHOLE else judged_by)
    if judged_by == WHOLE:
        _judge_whole(member, stated)
    with member.open() as stream:
        if (encoding := _encoding_of(member)) == "utf-8":
            yield cast(io.BufferedIOBase, stream)
        else:
            native = pa.PythonFile(stream, "r")
            yield io.BufferedReader(pa.transcoding_input_stream(native, encoding, "utf-8"))


def decode(raw: bytes, stated: str | None = None) -> str:
    return read_text(Member.of("The body", raw), stated)


def check_encoding(name: str) -> None:
    try:
        "".encode(name).decode(name)
        codecs.getincrementaldecoder(name)("replace").decode(b"")
    except (LookupError, TypeError, ValueError) as error:
        raise AtlasError(f"{name!r} is no text encoding. Try cp1251.") from error


def encodings_read(members: Iterable[Member]) -> str:
    """A sentence for the report, or nothing when no text was read."""
    files = defaultdict(list)
    for member in members:
        if member.read_as and member.format not in (*PARQUET, *WORKBOOKS):
            files[_encoding_of(member).upper().replace("WINDOWS", "Windows")].append(member.name)
    if len(files) < 2:
        return "".join(f"The text was read as {encoding}." for encoding in files)
    parts = (
        f"{encoding} ({names[0]}{f' and {len(names) - 1:,} more' if names[1:] else ''})"
        for encoding, names in files.items()
    )
    return f"The text was read as {', '.join(parts)}."


def _judge_whole(member: Member, stated: str | None) -> None:
    """The encoding of its start, or the next that fits all of it. It may be too large to hold."""
    for encoding in dict.fromkeys([_encoding_of(member), *([] if stated else _USUAL)]):
        with member.open() as stream, suppress(UnicodeError):
            chunks = iter(partial(stream.read, _START_BYTES), b"")
            deque(codecs.iterdecode(chunks, encoding), maxlen=0)
            member.read_as[sys.maxsize] = encoding
            return
    raise _not_in(member, stated)


def _not_in(member: Member, stated: str | None) -> AtlasError:
    return AtlasError(f"{member.name} is not text in the encoding {stated}.")


def _encoding_of(member: Member) -> str:
    return member.read_as[max(member.read_as)]

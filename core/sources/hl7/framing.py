"""A file or a batch as its messages, whatever its framing and line endings."""

import re
from codecs import BOM_UTF8, BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator

_LINE = re.compile(rb"[^\r\n\x0b\x1c\x1a]+")  # MLLP's two marks, and DOS's end of file
_HEADER = re.compile(rb"(MSH|FHS|BHS)([^\w\s])[^\w\s]{2,5}\2")
_BEGINS = re.compile(rb"MSH([^\w\s]|$)")
_ENVELOPE = re.compile(rb"[FB][HT]S([^\w\s]|$)")


def is_hl7(start: bytes) -> bool:
    """From a file's first bytes."""
    return bool(_HEADER.match(next(lines_of(start), b"")))


def split(data: bytes) -> list[bytes]:
    return list(messages_in(data))


def messages_in(data: bytes) -> Iterator[bytes]:
    """Whatever comes before the first header is given as a message too, and so is reported."""
    lines: list[bytes] = []
    for line in lines_of(data):
        if lines and _BEGINS.match(line):
            yield b"\r".join(lines)
            lines = []
        if not _ENVELOPE.match(line):
            lines.append(line)
    if lines:
        yield b"\r".join(lines)


def lines_of(data: bytes) -> Iterator[bytes]:
    """Still as bytes, since each message names its own character set."""
    if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    lines = (found[0].removeprefix(BOM_UTF8).lstrip() for found in _LINE.finditer(data))
    return filter(None, lines)

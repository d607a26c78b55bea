"""The answer to a message."""

import secrets
from collections.abc import Sequence
from datetime import datetime

from .faults import PROCESSING_ID, Fault
from .segments import TABLES, Field, Segment

_MOST_ERRORS = 10
_ESCAPES = str.maketrans(
    {mark: f"\\{letter}\\" for mark, letter in zip("|^~\\&", "FSRET", strict=True)}
    | dict.fromkeys(map(chr, range(32)), " ")
)


def acknowledge(header: Segment, faults: Sequence[Fault] = ()) -> bytes:
    """AA; AE for what the sender must mend; AR for what is refused, or may be sent again.

    Engines wait for an answer whatever MSH-15 and MSH-16 ask, so there is always exactly one.
    """
    refused = any(fault.code >= PROCESSING_ID for fault in faults) or not header
    enhanced = header.code(15) not in ("", "NE") and header.code(16)
    code = ("C" if enhanced else "A") + ("R" if refused else "E" if faults else "A")
    version = _escaped(header[12][1]) or "2.5.1"
    kind = ["ACK", _escaped(header[9][2]), "ACK" if version >= "2.3.1" else ""]
    segments = [
        [
            "MSH",
            "^~\\&",
            *(_copied(header[field]) for field in (5, 6, 3, 4)),
            datetime.now().astimezone().strftime("%Y%m%d%H%M%S%z"),
            "",
            "^".join(kind).rstrip("^"),
            secrets.token_hex(10),
            _escaped(header[11][1]) or "P",
            version,
        ],
        ["MSA", code, _escaped(header[10][1]), *(_escaped(str(one)[:80]) for one in faults[:1])],
        *_errors(faults[:_MOST_ERRORS], version),
    ]
    text = "".join("|".join(fields) + "\r" for fields in segments)
    return text.encode(header.syntax.encoding, "replace")


def _errors(faults: Sequence[Fault], version: str) -> list[list[str]]:
    """Before 2.5 one ERR lists them all in its first field."""
    places = ["^".join(str(part or "") for part in one.place or ("", "", "")) for one in faults]
    if version < "2.5":
        listed = (
            f"{place}^{one.code}&{_escaped(one.cause)}&HL70357"
            for place, one in zip(places, faults, strict=True)
        )
        return [["ERR", "~".join(listed)]] if faults else []
    return [
        ["ERR", "", place.rstrip("^"), _coded(one.code), "E", "", "", "", _escaped(str(one)[:250])]
        for place, one in zip(places, faults, strict=True)
    ]


def _coded(code: int) -> str:
    return f"{code}^{TABLES['errors'][str(code)]}^HL70357"


def _copied(field: Field) -> str:
    return "^".join(_escaped(field[component]) for component in (1, 2, 3)).rstrip("^")


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES)

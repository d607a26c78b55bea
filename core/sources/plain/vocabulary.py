"""The words that a plain table may use for its columns and statuses."""

from collections.abc import Iterable
from pathlib import Path

from ...concepts.answers import denies, flag, is_missing
from ...concepts.variables import by_spelling, read_data_file, spelling_key

_FILE = read_data_file(Path(__file__).with_name("vocabulary.toml"))


ROLES = by_spelling(_FILE["roles"])
VAGUE_ROLES = by_spelling(_FILE["vague_roles"])
HARMLESS: dict[str, list[str]] = _FILE["harmless"]
STATUSES = by_spelling(_FILE["statuses"])
STOPPED, NOT_GIVEN, PLANNED = "stopped", "not given", "planned"
UNKNOWN_STATUS = "unknown status"
_CRITICAL = ("HH", "LL", "AA", "CRITICAL")


def critical_flag(flags: Iterable[str]) -> str:
    """The first by which a sender calls its result critical, as in HL7's table 0078."""
    return next((one for one in flags if one.upper() in _CRITICAL), "")


def read_status(text: str) -> str:
    if found := STATUSES.get(spelling_key(text)):
        return found
    if is_missing(text) or flag(text) == 1:
        return "final"
    return NOT_GIVEN if denies(text) else UNKNOWN_STATUS

"""What is wrong with a message, and where. No fault quotes a field that may hold a name."""

from typing import NamedTuple

# HL7 table 0357.
SEQUENCE, MISSING, DATA_TYPE, NOT_IN_TABLE, INTERNAL = 100, 101, 102, 103, 207
PROCESSING_ID, VERSION = 202, 203


class Place(NamedTuple):
    segment: str = "MSH"
    number: int = 1
    """Among the message's segments of that name."""
    field: int = 0

    def __str__(self) -> str:
        field = f"-{self.field}" if self.field else ""
        return f"{self.segment}{field}" + (f" number {self.number}" if self.number > 1 else "")


class Fault(NamedTuple):
    code: int
    cause: str
    place: Place | None = None

    def __str__(self) -> str:
        return f"{self.cause}: {self.place}" if self.place else self.cause


class SegmentError(Exception):
    """A segment cannot be read. The rest of its message may."""

    def __init__(self, code: int, cause: str, place: Place) -> None:
        self.fault = Fault(code, cause, place)

"""What a user can tell a reader."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from ..errors import AtlasError
from ..parallel import Spread, in_order
from ..progress import Progress, quiet
from .text import check_encoding

DateOrder = Literal["dmy", "mdy"]


@dataclass(frozen=True)
class ReadOptions:
    labels: Path | None = None
    """The labels of a sample table."""
    mapping: Path | None = None
    """Names and units that the dictionary does not know."""
    corrections: Sequence[Mapping[str, str]] = ()
    """Further rows of the mapping, which overrule the file's."""
    date_order: DateOrder | None = None
    """Settles dates such as 03/04/2024."""
    decimal: Literal["point", "comma"] | None = None
    """Settles numbers such as 1,234."""
    units: Mapping[str, str] = field(default_factory=dict)
    """The unit of each named variable, where the file gives none."""
    timezone: str | None = None
    """Where the clocks hang, for a stay with times both with and without an offset."""
    encoding: str | None = None
    """For text in neither Unicode nor Windows-1252."""
    needed: frozenset[str] | None = None
    """The only variables that the caller will use, so that a reader may pass over the others."""
    pseudonym: Callable[[str], str] | None = None
    """For a cohort that will be stored: replaces an id that holds a record number."""
    progress: Progress = quiet
    spread: Spread = in_order
    """Where the batches of a large source are built."""

    def __post_init__(self) -> None:
        if self.date_order not in (None, "dmy", "mdy"):
            raise AtlasError(f"The date order is dmy or mdy, not {self.date_order!r}.")
        if self.decimal not in (None, "point", "comma"):
            raise AtlasError(f"The decimal mark is point or comma, not {self.decimal!r}.")
        if self.encoding:
            check_encoding(self.encoding)
        try:
            _ = self.zone
        except (ZoneInfoNotFoundError, ValueError, OSError) as error:
            raise AtlasError(f"{self.timezone!r} is no time zone. Try Europe/Oslo.") from error

    @property
    def zone(self) -> ZoneInfo | None:
        return ZoneInfo(self.timezone) if self.timezone else None


class AmbiguityError(AtlasError):
    """The file can be read in two ways. `option` is the field of ReadOptions that settles it."""

    def __init__(self, message: str, option: str = "") -> None:
        super().__init__(message)
        self.option = option

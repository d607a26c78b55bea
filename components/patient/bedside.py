"""One stay as it stood at one hour, and the lines in which a round is told of it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from core.bedside.first_look import FirstLook, first_look
from core.bedside.record import Present
from core.scores.critical import Limits
from core.scores.hourly import Hourly
from core.ward.persons import Person

Tone = Literal["", "worse", "caution", "absent"]


@dataclass(frozen=True)
class Bedside:
    hourly: Hourly
    """The view as known, whichever record the chart shows."""
    hour: int
    si: bool
    limits: Limits
    present: Present
    recorded: frozenset[str]
    """The variables that the source has for any patient."""
    blinded: bool
    """Facts with no time are held back."""
    person: Person | None = None
    """Only of a fed stay."""

    @cached_property
    def look(self) -> FirstLook:
        return first_look(self.hourly, self.hour)


@dataclass(frozen=True)
class Item:
    """One line of the first screen, and of the printed sheet."""

    lead: str
    rest: str = ""
    tone: Tone = ""
    spare: bool = False
    """It may be left off where there is no room, the last of a list first."""

"""What a filter asks for, as the page, the command, Python and a saved selection each give it."""

import math
import shlex
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from datetime import date
from typing import Any

from ..concepts.own import Own
from ..errors import AtlasError
from ..scores.definitions import SEPSIS3, definition_named
from .stay_table import EXTREMES

SEPSIS_GROUPS = {
    "any": "All",
    "sepsis": "Sepsis",
    "shock": "Septic shock",
    "none": "No sepsis",
    "unjudged": "Cannot be judged",
}
Range = tuple[Any, Any]
"""Numbers, or dates as ISO text. It includes both ends, and None leaves an end open."""
OPEN: Range = (None, None)


@dataclass(frozen=True)
class Criteria:
    """Make one from a user's values with `criteria_from`."""

    sepsis: str = "any"
    age: Range = OPEN
    sofa: Range = OPEN
    """The first day's."""
    days: Range = OPEN
    wards: tuple[str, ...] = ()
    first_stay_only: bool = False
    definition: str = SEPSIS3
    onset: Range = OPEN
    """In hours after admission."""
    admitted: Range = OPEN
    sites: tuple[str, ...] = ()
    diagnosis: tuple[str, ...] = ()
    """Texts, of which it must contain one."""
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For any of `conditions`, the words or the ranges, such as "2..5", of which one must hold."""
    anchor: str = ""
    """What the selection's hours are to count from. Empty leaves them as they are."""

    def __post_init__(self) -> None:
        if self.sepsis not in SEPSIS_GROUPS:
            raise AtlasError(f"Choose the stays from {', '.join(SEPSIS_GROUPS)}.")
        label = definition_named(self.definition).label
        if self.sepsis == "shock" and self.definition != SEPSIS3:
            raise AtlasError(f"Septic shock is judged by Sepsis-3 (bedside), and not by {label}.")

    @property
    def needs_stay_table(self) -> bool:
        """Otherwise the summary, which every cohort has ready, will do."""
        by_another = self.sepsis != "any" and self.definition != SEPSIS3
        by_time = self.onset != OPEN or bool(self.anchor)
        return by_another or by_time or any("." in name for name in self.where)


@dataclass(frozen=True)
class Condition:
    """A column of the stay table that a filter can ask about."""

    label: str
    kind: str = "text"
    """Or "number", "time" or "flag"."""
    unit: str = ""


_FACTS = {
    "sex": Condition("Sex"),
    "arm": Condition("Arm"),
    "bed": Condition("Bed"),
    "infection_source": Condition("Source of infection"),
    "chronic_dialysis": Condition("Chronic dialysis", "flag"),
    "outcome": Condition("ICU outcome"),
    "hospital_death": Condition("Death in hospital", "flag"),
    "ended": Condition("End of the stay", "time"),
    "survival_days": Condition("Time to death", "number", "days"),
    "followed_days": Condition("Follow-up", "number", "days"),
    "peak_sofa": Condition("Peak SOFA", "number"),
    "recorded_sofa": Condition("The source's own SOFA", "number"),
}
_RANGES = {"admitted": "time", **dict.fromkeys(("age", "days", "sofa", "onset"), "number")}
_LISTS = {"sites": "site", "wards": "ward", "diagnosis": "diagnosis"}
"""Each with its option of the command."""


def conditions(own: Own) -> dict[str, Condition]:
    """The facts with no criterion of their own, and the first day of each own variable."""
    facts = {name: Condition(one.label, one.kind, one.unit) for name, one in own.facts.items()}
    first_day = {
        f"{name}.{extreme}": Condition(f"First-day {one.label}, {extreme}", "number", one.unit)
        for name, one in own.variables.items()
        for extreme in EXTREMES
    }
    return facts | first_day | _FACTS


def criteria_from(**given: Any) -> Criteria:
    """A range may be a pair or text such as "18..65", and a list one word. None asks nothing.

    In `where`, a tuple is a range and a list is a choice.
    """
    known = [one.name for one in fields(Criteria)]
    for name in given.keys() - known:
        raise AtlasError(f"No criterion is named {name!r}. There are: {', '.join(known)}.")
    said = {name: value for name, value in given.items() if value is not None}
    said |= {name: range_of(said[name], _RANGES[name], name) for name in _RANGES.keys() & said}
    said |= {name: _words(said[name], name) for name in _LISTS.keys() & said}
    where = {
        name: _words(range_text(asked) if isinstance(asked, tuple) else asked, name)
        for name, asked in said.get("where", {}).items()
    }
    said["where"] = {name: words for name, words in where.items() if words}
    return Criteria(**said)


def range_of(given: object, kind: str, name: str) -> Range:
    """One value alone is both ends."""
    read: Callable[[Any], Any] = _day if kind == "time" else _number
    ends = given.split("..") if isinstance(given, str) else given
    ends = list(ends) if isinstance(ends, list | tuple) else [ends]
    try:
        low, high = (None if end in (None, "") else read(end) for end in ends * (3 - len(ends)))
    except (TypeError, ValueError):
        example = "2024-01-01..2024-06-30" if kind == "time" else "2..5, 2.. or ..5"
        said = range_text(ends)
        raise AtlasError(f"{name} takes a range such as {example}, not {said!r}.") from None
    if low is not None and high is not None and low > high:
        raise AtlasError(f"A range cannot run from {low} down to {high}.")
    return low, high


def range_text(ends: Iterable[object]) -> str:
    return "..".join("" if end is None else str(end) for end in ends)


def filter_command(source: str, criteria: Criteria) -> str:
    """The line that makes the same selection in a POSIX shell."""
    options = [] if criteria.sepsis == "any" else [("sepsis", criteria.sepsis)]
    if options or criteria.onset != OPEN:
        options.append(("definition", criteria.definition))
    for key in _RANGES:
        options += [(key, range_text(getattr(criteria, key)))] * (getattr(criteria, key) != OPEN)
    options += [(option, one) for key, option in _LISTS.items() for one in getattr(criteria, key)]
    options += [("where", f"{key}={one}") for key, words in criteria.where.items() for one in words]
    options += [("anchor", criteria.anchor)] * bool(criteria.anchor)
    flags = ["--first-stay-only"] * criteria.first_stay_only
    said = (word for option, value in options for word in (f"--{option}", value))
    return shlex.join(["sepsis-atlas", "filter", source, *flags, *said])


def _words(given: object, name: str) -> tuple[str, ...]:
    if isinstance(given, bool):
        return ("yes" if given else "no",)
    words = tuple(map(str, given if isinstance(given, list | tuple | set) else [given]))
    if not all(map(str.strip, words)):
        raise AtlasError(f"{name} is given an empty value.")
    return words


def _number(given: Any) -> float:
    if not math.isfinite(value := float(given)):
        raise ValueError
    return int(value) if value.is_integer() else value


def _day(given: object) -> str:
    return date.fromisoformat(str(given).strip().removesuffix(" 00:00:00")).isoformat()

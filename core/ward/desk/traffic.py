"""The counts, as the Feed page lists them."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

from ...access.roles import ward_key
from ...concepts.variables import VARIABLES as KNOWN
from ...concepts.variables import of_kind
from ...scores.antibiotic_readings import ANTIBIOTIC_VARIABLES
from ...store.tallies import Tally
from .choices import chosen_wards
from .desk import LOCATIONS, MESSAGES, MINUTES, REJECTIONS, VARIABLES, Desk

RATE_MINUTES = 10
CULTURES, ANTIBIOTICS = "Cultures", "Antibiotics"
KINDS = {
    "Admissions and moves": (48, ("admitted", "ward", "bed")),
    "Discharges": (96, ("outcome", "ended", "icu_death")),
    "Vital signs": (2, ("vital",)),
    "Consciousness": (24, ("neuro",)),
    "Blood gases": (24, ("gas",)),
    "Laboratory results": (30, ("lab",)),
    CULTURES: (72, ("culture",)),
    ANTIBIOTICS: (30, tuple(ANTIBIOTIC_VARIABLES)),
    "Infusions": (48, ("rate",)),
    "Ventilation and supports": (48, ("support",)),
    "Urine and fluids": (24, ("volume",)),
}
"""The hours without a row after which each is overdue, and its names, kinds or groups."""
WATCHED = dict.fromkeys(ANTIBIOTIC_VARIABLES, ANTIBIOTICS)
WATCHED |= dict.fromkeys(of_kind("culture"), CULTURES)
"""The kind of each variable on which the checks rest."""
BY_WARD = "kinds by ward"
"""The topic that counts those kinds, with a ward's key in place of the sender."""


class Sender(NamedTuple):
    sender: str
    last: float
    rate: float
    """Messages a minute."""
    types: dict[str, int]
    rejections: int


class Kind(NamedTuple):
    kind: str
    rows: int
    last: float | None
    overdue: bool


def senders(desk: Desk) -> list[Sender]:
    now, found = desk.clock(), defaultdict[str, list[Tally]](list)
    first = int(now // 60) - RATE_MINUTES + 1
    minutes = [one for one in desk.tallies.of(MINUTES) if int(one.label) >= first]
    rejections = desk.tallies.of(REJECTIONS)
    for tally in desk.tallies.of(MESSAGES):
        found[tally.sender].append(tally)

    def rate(sender: str, total: int) -> float:
        theirs = [one for one in minutes if one.sender == sender]
        count = sum(one.total for one in theirs)
        began = min(int(one.label) for one in theirs) if count == total else first
        return count / max(now / 60 - began, 1)

    return [
        Sender(
            sender,
            max(one.last for one in types),
            rate(sender, sum(one.total for one in types)),
            {one.label: one.total for one in sorted(types, key=lambda one: -one.total)},
            sum(one.total for one in rejections if one.sender == sender),
        )
        for sender, types in found.items()
    ]


def kinds(desk: Desk) -> list[Kind]:
    """Of the rows that were stored."""
    tallies, listed = desk.tallies.of(VARIABLES), []
    for kind, (hours, members) in KINDS.items():
        own = [one for one in tallies if _sort_of(one.label) in members]
        last = max((one.last for one in own), default=None)
        overdue = last is not None and desk.clock() - last > hours * 3600
        listed.append(Kind(kind, sum(one.total for one in own), last, overdue))
    return listed


def locations(desk: Desk, shown: list[str]) -> dict[str, float | None]:
    """When the feed last named each. `shown` are the wards that have a screen now."""
    seen = sorted(desk.tallies.of(LOCATIONS), key=lambda one: one.last)
    last = {ward_key(one.label): one.last for one in seen}
    names = (*shown, *(one.label for one in seen), *chosen_wards(desk.saved))
    return {name: last.get(key) for key, name in sorted({ward_key(n): n for n in names}.items())}


def _sort_of(name: str) -> str:
    """A susceptibility or a level is of the kind `drug` too, and no sign that doses still come."""
    if (variable := KNOWN.get(name)) is None or variable.kind == "drug":
        return name
    return variable.group if variable.kind in ("measurement", "state") else variable.kind

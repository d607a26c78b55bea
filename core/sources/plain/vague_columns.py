"""What only a column's cells can tell: that `Type` is a specimen, or that a 1 is a tick."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from ...concepts.answers import is_missing
from ...concepts.routes import find_route
from ...concepts.specimens import ARTERIAL, UNKNOWN, find_specimen, stated_specimen
from ...concepts.variables import VARIABLES
from ..cells import Cells
from .names import RUNNING, Meaning
from .vocabulary import UNKNOWN_STATUS, VAGUE_ROLES, read_status

_WORDS_SEEN = 50
# In a wide table these may as well say where the infection is.
_OF_AN_INFECTION = ("type", "source", "site")
_OF_A_GAS = frozenset([ARTERIAL, "venous"])


def vague_role(key: str, column: Cells, roles: Collection[str]) -> str | None:
    """The role that the name may have beside those roles, and that its words fit."""
    role, wide = VAGUE_ROLES.get(key), "variable" not in roles and "drug" not in roles
    if role is None or (role != "specimen" and "drug" not in roles):
        return None
    words = [word for word in column.distinct[:_WORDS_SEEN] if not is_missing(word)]
    if role == "route":  # a form such as `vial` names none, and harms nothing
        return role if any(map(find_route, words)) else None
    if role == "status":
        fitting = sum(read_status(word) != UNKNOWN_STATUS for word in words)
    elif wide and key in _OF_AN_INFECTION and _OF_A_GAS.isdisjoint(map(find_specimen, words)):
        return None
    else:
        fitting = sum(stated_specimen(word) not in (None, UNKNOWN) for word in words)
    return role if 2 * fitting > len(words) else None


def with_ticks(meaning: Meaning, parts: Iterable[Cells], stated_units: dict[str, str]) -> Meaning:
    """A whole file's column of only 0 and 1 under a vasoactive drug says whether it ran."""
    variable = VARIABLES.get(meaning.variable)
    if not variable or variable.kind != "rate" or meaning.unit or variable.name in stated_units:
        return meaning
    words, filled = set[str](), 0
    for column in parts:
        words |= {word.removesuffix(".0") for word in column.distinct if not is_missing(word)}
        filled += column.filled.sum()
        if words - {"0", "1"}:
            return meaning
    ticked = words == {"0", "1"} or (words == {"1"} and filled > 2)
    return replace(meaning, state=RUNNING) if ticked and not meaning.factor else meaning

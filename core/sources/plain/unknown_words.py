"""The cell words that nothing explains, which a mapping can give a meaning."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...concepts.facts import FACTS
from ...concepts.specimens import SPECIMENS
from ...concepts.variables import VARIABLES
from ..cells import Cells
from .vocabulary import STATUSES


@dataclass(frozen=True)
class UnknownWord:
    variable: str
    """A variable, a fact, or one of the roles `unit`, `status` and `specimen`."""
    word: str
    count: int

    @property
    def choices(self) -> tuple[str, ...]:
        return _choices_for(self.variable)


def _choices_for(variable: str) -> tuple[str, ...]:
    """The words that we know for it; none where any number or unit would do."""
    if variable in VARIABLES:
        known = VARIABLES[variable]
        if known.kind in ("rate", "drug"):
            return ("yes", "no")
        return (*known.states, *known.marks, *known.grades)
    if variable in FACTS:
        return ("yes", "no") if FACTS[variable].kind == "flag" else tuple(FACTS[variable].words)
    roles = {"status": tuple(dict.fromkeys(STATUSES.values())), "specimen": tuple(SPECIMENS)}
    return roles.get(variable, ())


def count_words(variables: Cells, words: Cells) -> Iterator[UnknownWord]:
    codes, pairs = variables.paired(words)
    for (variable, word), count in zip(pairs, np.bincount(codes).tolist(), strict=True):
        if variable and word:
            yield UnknownWord(variable, word, count)

"""A row's status: whether it revises another row, and whether what it tells of happened."""

from dataclasses import replace

import numpy as np

from ...concepts.facts import FACTS
from ...concepts.variables import VARIABLES
from ..cells import Cells
from .values import Values
from .vocabulary import NOT_GIVEN, PLANNED, STOPPED

REVISIONS = ("preliminary", "corrected", "retracted")


def as_carried_out(
    values: Values, status: Cells, among: np.ndarray, ends: np.ndarray
) -> tuple[Values, np.ndarray]:
    """The values with whatever was stopped set to no, and which of them never happened.

    A stopped row with an end of its own ran until then, and a bag that is only due stops nothing.
    """
    planned = status.each(PLANNED.__eq__, bool)
    halted = status.each(STOPPED.__eq__, bool) & ~ends | status.each(NOT_GIVEN.__eq__, bool)
    halted |= planned
    if not halted.any():
        return values, halted
    halted &= among & ~values.variable.each(FACTS.__contains__, bool)
    stops = halted & ~ends & ~planned & values.variable.each(_runs, bool)
    text = Cells.repeated("no", len(halted)).where(stops, values.text)
    return replace(values, number=np.where(stops, 0, values.number), text=text), halted & ~stops


def _runs(name: str) -> bool:
    variable = VARIABLES.get(name)
    return variable is not None and (variable.kind == "rate" or bool(variable.find_state("no")))

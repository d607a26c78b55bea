"""A row's status: whether it revises another row, and whether what it tells of happened."""

from dataclasses import replace

import numpy as np

from ...concepts.facts import FACTS
from ...concepts.variables import VARIABLES
from ..cells import Cells
from .rows import Rows
from .times import NEVER
from .values import Values
from .vocabulary import NOT_GIVEN, PLANNED, STOPPED

REVISIONS = ("preliminary", "corrected", "retracted")
_ORDER = "antibiotic_order"
_ORDER_LAPSES = 24 * 3600
_OF_A_STOP = " (stopped)"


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
    halted &= ~stops_an_order(values, status, among)
    stops = halted & ~ends & ~planned & values.variable.each(_runs, bool)
    text = Cells.repeated("no", len(halted)).where(stops, values.text)
    return replace(values, number=np.where(stops, 0, values.number), text=text), halted & ~stops


def stops_an_order(values: Values, status: Cells, among: np.ndarray) -> np.ndarray:
    """Such a row is kept with the value 0, as an infusion's is, until `with_orders_stopped`."""
    return among & status.each(STOPPED.__eq__, bool) & values.variable.each(_ORDER.__eq__, bool)


def with_own_ids(event_id: Cells, stops: np.ndarray) -> Cells:
    """Or a correction of the order would replace the row that stops it."""
    if not stops.any():
        return event_id
    return event_id.reworded(lambda id: id and id + _OF_A_STOP).where(stops, event_id)


def with_orders_stopped(rows: Rows, stay: np.ndarray) -> tuple[Rows, np.ndarray]:
    """Ends the earlier orders of each drug that was stopped. Tells the rows that only said so.

    The rows are in the order of `stay`.
    """
    orders = rows.having("variable", _ORDER)
    if not (stops := orders & (rows["value"] == 0)).any():
        return rows, stops
    time, end, known = rows["time"], rows["end"].copy(), np.maximum(rows["time"], rows["known_at"])
    drug, route = rows["text"].compact().codes, rows["detail"].compact().codes
    ids = rows["event_id"].reworded(lambda id: id.removesuffix(_OF_A_STOP)).compact()
    routed, spent = rows["detail"].filled, stops & (end == NEVER)
    for at in np.flatnonzero(stops):
        own = np.arange(*np.searchsorted(stay, [stay[at], stay[at] + 1]))
        own = own[orders[own] & ~spent[own] & (drug[own] == drug[at]) & (time[own] <= time[at])]
        own = own[(own != at) & ((route[own] == route[at]) | ~routed[own] | ~routed[at])]
        named = (ids.codes[own] == ids.codes[at]) & bool(ids[at])
        # An order of the stop's own time takes the old one's place, unless it is the one meant.
        meant = (time[own] < time[at]) | (known[own] < known[at]) | ~spent[at]
        own = own[named if named.any() else meant]
        said = np.where(time[own] < time[at], time[at], max(known[at], time[at] + 1))
        stopped = said if spent[at] else rows["end"][at]
        lapses = np.where(end[own] == NEVER, time[own] + _ORDER_LAPSES, end[own])
        end[own] = np.where(stopped < lapses, stopped, end[own])
    return rows.assign(end=end, value=np.where(stops, np.nan, rows["value"])), spent


def _runs(name: str) -> bool:
    variable = VARIABLES.get(name)
    return variable is not None and (variable.kind == "rate" or bool(variable.find_state("no")))

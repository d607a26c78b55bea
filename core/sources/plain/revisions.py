"""The final record: corrections and retractions applied, and each exact repeat counted once."""

import math
from collections import defaultdict
from collections.abc import Callable

import numpy as np
import pandas as pd

from ...concepts.variables import of_kind
from ...fed_row import Row
from ..cells import Cells
from .rows import Rows
from .versions import at_one_time, of_one_id
from .visits import RESULT, VISIT, of_one_result, of_one_visit

# Of two states or outcomes at one moment the graver comes last, and so holds.
_GRAVITY = {"oxygen": 1, "high_flow": 2, "noninvasive": 3, "invasive": 4, "yes": 1, "died": 1}
# Two bags may run at once, but nobody is given one antibiotic twice at the same moment.
_ONE_AT_A_TIME = (*of_kind("drug"), *of_kind("culture"))


def standing(rows: Rows, doubts: list[int] | None = None) -> np.ndarray:
    """Which rows no correction or retraction has overruled. A retraction itself does not stand.

    Fed rows are in the order of their arrival. For a file, pass `doubts`: it gets the place of
    a row of each event that only such an order could have settled.
    """

    def settle(
        judge: Callable[[list[Row], bool], list[bool]], group: list[Row], first: int
    ) -> list[bool]:
        verdict = judge(group, doubts is None)
        if doubts is not None and not group[0].digest:
            either_way = judge(group, True), judge(group[::-1], True)[::-1]
            doubts.extend([first] if either_way[0] != either_way[1] else ())
        return verdict

    stands = ~rows.having("status", "retracted")
    has_id, revising = rows["event_id"].filled, rows["status"].filled
    stay, patient = rows["stay_id"].codes + 1, rows["patient_id"].codes + 1
    owner = np.where(rows["stay_id"].filled, stay, -patient)
    if has_id.any():
        of_visit = rows.having("event_id", VISIT)
        of_hl7 = rows["event_id"].each(lambda text: text.startswith(RESULT), bool)
        # A table's ids need only be unique within a stay; FHIR's hold across stays.
        scope = np.where(of_hl7 & ~of_visit & rows["patient_id"].filled, -patient, owner)
        scope = np.where(rows["digest"].filled, 0, scope)
        ids = pd.factorize((rows["event_id"].codes.astype("int64") << 32) + scope)[0]
        several = pd.Series(rows["digest"].codes).groupby(ids).transform("nunique").to_numpy() > 1
        contested = np.isin(ids, ids[(revising | several | of_hl7) & has_id])
        contested = contested & (np.bincount(ids)[ids] > 1) | of_visit
        for places, group in _groups(rows, np.flatnonzero(contested & has_id), ids):
            if of_hl7[places[0]]:  # messages are in order, in a file too
                stands[places] &= (of_one_visit if of_visit[places[0]] else of_one_result)(group)
            else:
                stands[places] &= settle(of_one_id, group, places[0])
    revising = revising & ~has_id
    if revising.any():
        near = np.flatnonzero(np.isin(rows["time"], rows["time"][revising]))
        some = rows.take(near)
        parts = (owner[near], some["variable"].codes, some["time"])
        keys = np.full(len(rows), -1)
        keys[near] = pd.MultiIndex.from_arrays(parts).factorize()[0]
        for places, group in _groups(rows, np.flatnonzero(np.isin(keys, keys[revising])), keys):
            stands[places] &= settle(at_one_time, group, places[0])
    return stands


def cancelled_stays(rows: Rows, stands: np.ndarray) -> np.ndarray:
    """The rows of each stay whose encounter or visit was withdrawn, observations and all."""
    encounter = rows["digest"].filled | rows.having("event_id", VISIT)
    encounter &= rows.having("variable", "admitted")
    withdrawn = encounter & rows.having("status", "retracted")
    if not withdrawn.any():
        return withdrawn
    stay = rows["stay_id"].codes
    return np.isin(stay, np.setdiff1d(stay[withdrawn], stay[encounter & stands]))


def in_order(rows: Rows, stay: np.ndarray) -> np.ndarray:
    """Row numbers in an order that owes nothing to arrival, without the repeats."""
    variable = ranks(rows["variable"])
    time = np.maximum(rows["time"], -(1 << 35)) + (1 << 35)
    key = (stay.astype("int64") << 44) + (time << 8) + variable
    order = np.argsort(key, kind="stable")
    same = np.diff(key[order]) == 0
    tied = np.flatnonzero(np.append(same, False) | np.insert(same, 0, False)) if len(key) else order
    some = rows.take(order[tied])
    ids = ranks(some["event_id"].compact())
    what = [
        key[order[tied]],
        np.nan_to_num(some["value"].round(9), nan=-math.inf),
        some["comparator"],
        ranks(some["text"].compact()),
        ranks(some["detail"].compact()),
        some["end"],
        np.where(some.having("variable", *_ONE_AT_A_TIME), 0, ids),
    ]
    # A row sent again with a later `known_at` is still the same row, and was known the first time.
    settled = np.lexsort([np.nan_to_num(some["value"]), some["known_at"], *reversed(what)])
    order[tied] = order[tied][settled]
    repeat = np.logical_and.reduce([part[settled][1:] == part[settled][:-1] for part in what])
    return np.delete(order, tied[1:][repeat])


def ranks(cells: Cells) -> np.ndarray:
    texts = cells.distinct
    order = sorted(range(len(texts)), key=lambda code: (_GRAVITY.get(texts[code], 0), texts[code]))
    return np.argsort(order).take(cells.codes)


def _groups(rows: Rows, chosen: np.ndarray, keys: np.ndarray) -> list[tuple[list[int], list[Row]]]:
    groups: dict[int, tuple[list[int], list[Row]]] = defaultdict(lambda: ([], []))
    for place, row in zip(chosen.tolist(), rows.take(chosen).tuples(), strict=True):
        groups[keys[place]][0].append(place)
        groups[keys[place]][1].append(row)
    return list(groups.values())

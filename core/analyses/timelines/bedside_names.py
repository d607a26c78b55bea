"""What may be said of one patient's cluster: only as much of its name as is true of them.

A name describes a cluster's typical hour, and the nearest cluster can be far from the patient.
"""

from __future__ import annotations

import re
from functools import lru_cache

import numpy as np
import pandas as pd

from ...scores.critical import Limits, critical_sides, on_life_support
from ...scores.hourly import Hourly
from ...scores.treatment import on_vasopressor
from .clustering import Clustering
from .kinds import NO_CLUSTER
from .marks import (
    LIFE_SUPPORT,
    SAID_ONCE,
    VASOPRESSOR,
    Bound,
    Mark,
    Marks,
    Sides,
    level_mark,
    outside_range,
    presence_mark,
    spoken,
    usual_range,
)
from .parameters import PARAMETERS, Values

ATYPICAL = "atypical"
_SUPPORTS = (VASOPRESSOR, LIFE_SUPPORT)
_OTHER_WORDS = {"blood pressure": "map", "pressure": "map", "bp": "map", "heart rate": "heart_rate"}


def with_supports(values: Values, hourly: Hourly) -> Values:
    flags = {VASOPRESSOR: on_vasopressor(hourly), LIFE_SUPPORT: on_life_support(hourly)}
    return values | {name: np.where(on, np.float32(1), np.nan) for name, on in flags.items()}


def usual_sides(values: Values, hours: np.ndarray) -> Sides:
    """What most of those hours have: the supports as (name, 1), and medians out of range."""
    found = []
    for name, column in values.items():
        if 2 * len(present := column[hours][~np.isnan(column[hours])]) > len(hours):
            side = 1 if name in _SUPPORTS else outside_range(name, float(np.median(present)))
            found += [(name, side)] * abs(side)
    return frozenset(found)


def bedside_names(
    clustering: Clustering,
    clusters: np.ndarray,
    values: Values,
    hourly: Hourly,
    rows: np.ndarray,
    limits: Limits,
) -> pd.api.extensions.ExtensionArray:
    """For those rows: the name, the part of it that holds, or ATYPICAL."""
    values, own = with_supports(values, hourly), clusters[rows]
    labels, codes = [clustering.names[NO_CLUSTER]], np.zeros(len(rows), "int64")
    for number in range(1, clustering.k + 1):
        places = np.flatnonzero(own == number)
        states = _states(clustering, number, values, hourly, rows[places], limits)
        distinct, which = np.unique(states, return_inverse=True)
        codes[places] = len(labels) + which
        labels += [_label(clustering, number, state) for state in distinct.tolist()]
    return pd.array(labels, dtype="str").take(codes)


def _states(
    clustering: Clustering,
    number: int,
    values: Values,
    hourly: Hourly,
    rows: np.ndarray,
    limits: Limits,
) -> np.ndarray:
    """A bit for each mark that holds, and one more where the given name may be used."""
    marks, given = clustering.marks[number], clustering.given.get(number, "")
    holding = [mark.holds(values, rows) for mark in marks]
    fits, expected = np.full(len(rows), bool(given)), np.ones(len(rows), bool)
    # A given name is free text, such as "stable", so it must clear everything that can be checked.
    if given:
        fits = np.all([*holding, *(mark.holds(values, rows) for mark in _marks_in(given))], axis=0)
    if clustering.usual:
        usual, sides = clustering.usual[number], critical_sides(hourly, limits).iloc[rows]
        unusual = [Bound.absent(name) for name in _SUPPORTS if (name, 1) not in usual]
        fits &= Mark("", tuple(unusual)).holds(values, rows) & ~sides.to_numpy().any(axis=1)
        expected = ~_critical_unlike(usual, sides)
    bits = np.array([*holding, fits]) & expected
    return (1 << np.arange(len(bits))) @ bits


def _critical_unlike(usual: Sides, sides: pd.DataFrame) -> np.ndarray:
    """Whether a value is critical on a side to which the cluster's typical hour does not lean."""
    unlike = np.zeros(len(sides), bool)
    for name, column in zip(sides, sides.to_numpy().T, strict=True):
        for side in (-1, 1):
            if usual.isdisjoint({(name, side), (SAID_ONCE.get(str(name)), side)}):
                unlike |= column == side
    return unlike


def _label(clustering: Clustering, number: int, state: int) -> str:
    marks = clustering.marks[number]
    true = [mark.words for at, mark in enumerate(marks) if state >> at & 1]
    if state >> len(marks):
        return clustering.given[number]
    return clustering.names[number] if len(true) == len(marks) else ", ".join(true) or ATYPICAL


@lru_cache(maxsize=256)
def _marks_in(given: str) -> Marks:
    """What a given name claims in the words of our own names, such as "normal lactate"."""
    found = []
    for subject, name in (
        {spoken(name).lower(): name for name in PARAMETERS} | _OTHER_WORDS
    ).items():
        said = re.findall(rf"(\w+) {re.escape(subject)}\b", given.lower())
        low, high = usual_range(name)
        meanings = {
            ("high", "fast", "raised"): level_mark(name, True, None if high < np.inf else low),
            ("low", "slow"): level_mark(name, False, None if low > -np.inf else high),
            ("higher", "faster"): level_mark(name, True, low),
            ("lower", "slower"): level_mark(name, False, high),
            ("normal", "good"): Mark("", (Bound(name, low, high),)),
        }
        found += [mark for words, mark in meanings.items() if set(words) & set(said)]
    if pressor := re.search(r"\b(on|no|off) (?:vaso)?pressor", given.lower()):
        found.append(presence_mark("norepinephrine", pressor[1] == "on", False))
    return tuple(found)

"""A study's own facts as the criteria of a group, and as traits in which groups may differ."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from ....concepts.own import OwnFact
from ....errors import AtlasError
from ....features.own import MOST_LEVELS
from ....records import Stays

_SIDE = re.compile(r"(under )?(-?\d+\.?\d*(?:e[-+]?\d+)?)( or more)?")


def sides(cut: float) -> tuple[str, str]:
    return f"under {cut:.12g}", f"{cut:.12g} or more"


def fact_values(cohort: Stays, most: int) -> dict[str, list[str]]:
    """By label: a text's commonest levels, or a number's two sides of its median."""
    found = {}
    for fact in cohort.own.facts_of_kind("text", "number"):
        column = cohort.stays[fact.name].dropna()
        if fact.kind == "text":
            found[fact.label] = sorted(column.value_counts().index[:most])
        elif len(higher := column[column > column.min()]):
            cut = max(column.quantile(0.5, "higher"), higher.min())
            found[fact.label] = list(sides(cut))
    return found


def meets(cohort: Stays, fact: OwnFact, values: set[str]) -> pd.Series:
    """Any of them. A stay that lacks the fact meets none."""
    column = cohort.stays[fact.name]
    if fact.kind == "text":
        return column.isin(values)
    inside = pd.Series(False, column.index)
    for value in values:
        if not (side := _SIDE.fullmatch(value)) or (side[1] and side[3]):
            raise AtlasError(
                f"{fact.label} is a number, so it takes “3”, “under 3” or “3 or more”, "
                f"not {value!r}."
            )
        test = column.lt if side[1] else column.ge if side[3] else column.eq
        inside |= test(float(side[2]))
    return inside


def fact_traits(cohort: Stays) -> dict[str, pd.Series]:
    """A number, or 1 and 0 for each common level of a text; NaN where it is not recorded."""
    traits = {}
    for fact in cohort.own.facts_of_kind("text", "number"):
        column = cohort.stays[fact.name]
        if fact.kind == "number":
            traits[f"{fact.label} ({fact.unit})" if fact.unit else fact.label] = column
            continue
        counts = column.value_counts()
        for level in sorted(counts.index[counts > 1][:MOST_LEVELS]):
            share = (column == level).astype(float).mask(column.isna(), np.nan)
            traits[f"{fact.label}: {level} (share)"] = share
    return traits

"""The ways to split a cohort for comparison."""

import numpy as np
import pandas as pd

from ..concepts.own import NOTHING_OWN, Own
from ..outcomes import recorded_places

EVERYONE = "All stays"
MOST_GROUPS = 6
GROUPINGS = {
    "none": "Nothing",
    "hospital_death": "Hospital death",
    "outcome": "ICU outcome",
    "sepsis3": "Sepsis-3",
    "sex": "Sex",
    "arm": "Arm",
    "ward": "Ward",
}
_WORDS: dict[str, dict[object, str]] = {
    "hospital_death": {0: "Survived", 1: "Died in hospital"},
    "outcome": {"discharged": "Left the ICU", "died": "Died in the ICU"},
    "sepsis3": {False: "No Sepsis-3", True: "Sepsis-3"},
    "sex": {"female": "Female", "male": "Male"},
}


def groups(summary: pd.DataFrame, by: str, own: Own = NOTHING_OWN) -> dict[str, np.ndarray]:
    """A mask for each group, or for the largest few. A stay with no value is in none."""
    if by == "none":
        return {}
    column = summary[by]
    largest = sorted(column.value_counts().index[:MOST_GROUPS])
    label = GROUPINGS.get(by) or own.label(by)
    words = _WORDS.get(by) or {v: f"{label} {str(v).removesuffix('.0')}" for v in largest}
    return {
        word: (column == value).to_numpy(bool, na_value=False)
        for value, word in words.items()
        if value in largest
    }


def useful_groupings(summary: pd.DataFrame, own: Own = NOTHING_OWN) -> dict[str, str]:
    """A study's own number splits the stays only if it takes few values, as a class does."""
    useful = {by for by in GROUPINGS if by == "none" or summary[by].nunique() > 1}
    if "hospital" not in recorded_places(summary):
        useful.discard("hospital_death")
    return {by: label for by, label in GROUPINGS.items() if by in useful} | {
        fact.name: fact.label
        for fact in own.facts_of_kind("text", "number")
        if (count := summary[fact.name].nunique()) > 1
        and (fact.kind == "text" or count <= MOST_GROUPS)
    }

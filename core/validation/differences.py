"""How a cohort differs from the one that a model was fitted on."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from ..analyses.interface import Card
from ..concepts.variables import VARIABLES
from ..features.case_mix import MEASURED, case_mix
from ..records import Cohort, Dataset


def case_mixes(card: Card | None, data: Dataset) -> pd.DataFrame:
    """By trait: its mean and SD `_fitted` and `_here`, and their standardised `difference`."""
    fitted = {trait.key: trait for trait in card.case_mix} if card else {}
    here = {trait.key: trait for trait in case_mix(data)}
    traits = [trait for key, trait in (fitted | here).items() if not key.startswith(MEASURED)]
    found = pd.DataFrame(traits, columns=["key", "label", "is_share"])
    for side, mix in {"fitted": fitted, "here": here}.items():
        for part in ("mean", "sd"):
            found[f"{part}_{side}"] = [getattr(mix.get(one.key), part, np.nan) for one in traits]
    spread = np.hypot(found.sd_fitted, found.sd_here) / np.sqrt(2)
    return found.assign(difference=(found.mean_here - found.mean_fitted) / spread)


def input_shares(inputs: Collection[str], card: Card | None, data: Dataset) -> pd.DataFrame:
    """By input, the rarest first: the share of stays that have it, `fitted` and `here`."""
    if isinstance(data, Cohort):
        has = data.events.groupby("variable", observed=True).stay_id.nunique().to_dict()
        has |= data.stays.count().to_dict()
        if {"sbp", "dbp"} <= has.keys():  # which give the mean pressure
            has["map"] = max(has.get("map", 0), min(has["sbp"], has["dbp"]))
    else:
        has = data.values.count().to_dict()
    fitted = {trait.key: trait.mean for trait in card.case_mix} if card else {}
    rows = [
        (name, label, fitted.get(MEASURED + name, np.nan), has.get(name, 0) / len(data))
        for name in inputs
        for label in [VARIABLES[name].label if name in VARIABLES else name]
    ]
    found = pd.DataFrame(rows, columns=["name", "label", "fitted", "here"])
    return found.sort_values(["here", "label"], ignore_index=True)

"""How a cohort differs from the one that a model was fitted on."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ..analyses.evidence import Card
from ..concepts.variables import VARIABLES
from ..features.batches import in_batches
from ..features.case_mix import MEASURED, case_mix, variables_by_stay
from ..features.own import OwnFeatures
from ..records import Records, Stays

_DERIVED = {"map": ("sbp", "dbp"), "gcs": ("gcs_eye", "gcs_verbal", "gcs_motor")}


def case_mixes(card: Card | None, data: Records) -> pd.DataFrame:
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


def input_shares(
    inputs: Collection[str], card: Card | None, data: Records, own: OwnFeatures = ()
) -> pd.DataFrame:
    """By input, the rarest first: the share of stays that have it, `fitted` and `here`."""
    if isinstance(data, Stays):
        has = in_batches(data, lambda batch: variables_by_stay(batch).sum().to_frame().T).sum()
    else:
        has = data.values.count()
    here = _with_derived((has / len(data)).to_dict())
    mix = card.case_mix if card else ()
    fitted = _with_derived({t.key.removeprefix(MEASURED): t.mean for t in mix if MEASURED in t.key})
    labels = {name: one.label for name, one in VARIABLES.items()}
    labels |= {one.name: one.label for one in own}
    rows = [
        (name, label, fitted.get(name, np.nan), here.get(name, 0.0))
        for name in inputs
        for label in [labels.get(name, name)]
    ]
    found = pd.DataFrame(rows, columns=["name", "label", "fitted", "here"])
    return found.sort_values(["here", "label"], ignore_index=True)


def _with_derived(shares: dict[Any, float]) -> dict[Any, float]:
    """A variable that follows from others is about as common as the rarest of them."""
    return shares | {
        name: max(shares.get(name, 0), min(shares[part] for part in parts))
        for name, parts in _DERIVED.items()
        if shares.keys() >= set(parts)
    }

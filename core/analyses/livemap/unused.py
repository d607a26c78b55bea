"""What the records hold and a map cannot use."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...scores.hourly import Hourly
from ...scores.treatment import norepinephrine_equivalent
from .features import feature
from .model import Model
from .threats import Threat


def unused(model: Model, hourly: Hourly, threats: Sequence[Threat] = ()) -> dict[str, np.ndarray]:
    """By label, the rows that hold it: a feature left out, or a threat that is no feature."""
    found: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(len(hourly), bool))
    for one in (feature(name, model.own) for name in model.left_out):
        values = one.values(hourly)
        found[one.label] |= values > 0 if one.assumed else np.isfinite(values)
    if "vasopressor" in (*model.features, *model.left_out):
        label = feature("vasopressor").label
        label += " of unknown dose" if "vasopressor" in model.features else ""
        found[label] |= np.isnan(norepinephrine_equivalent(hourly))
    for threat in threats:
        if set(threat.features).isdisjoint(model.features):
            found[threat.label] |= threat.present
    return {label: rows for label, rows in found.items() if rows.any()}


def as_lists(
    held: dict[str, np.ndarray], rows: np.ndarray | slice, size: int
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct lists of labels, each row's (-1 for none), and how long that is."""
    lists, listed, count = [""], np.zeros(size, int), np.zeros(size, int)
    for label, present in ((label, mask[rows]) for label, mask in held.items()):
        earlier, which = np.unique(listed[present], return_inverse=True)
        listed[present] = len(lists) + which
        lists += [f"{lists[at]}, {label}".removeprefix(", ") for at in earlier]
        count += present
    return lists[1:], listed - 1, count

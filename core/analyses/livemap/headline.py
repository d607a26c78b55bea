"""The few words that say what threatens a patient most."""

from __future__ import annotations

import numpy as np

from ...concepts.bands import meets
from ...scores.hourly import Hourly
from .features import SYSTEMS, feature_values, system_membership, usual_ranges
from .model import Model
from .threats import Threat

_LEAST_SHARE = 1e-4


def headlines(
    model: Model,
    hourly: Hourly,
    rows: np.ndarray | slice,
    found: list[Threat],
    deviation: np.ndarray,
    shares: np.ndarray,
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The possible headlines, then each row's (-1 for none) and its system, as positions.

    It is the gravest threat, or else the largest unusual feature of the system that has most.
    """
    unusual, membership = shares, system_membership(model.described)
    if model.settings.reference != "own":
        low, high = usual_ranges(model.described)
        values = feature_values(hourly, model.described, rows)
        above = deviation > 0
        usual = (above & meets(values, "<=", high)) | (~above & meets(values, ">=", low))
        unusual = shares * (~usual & (shares >= _LEAST_SHARE))
    by_system = unusual @ membership
    named = by_system.sum(axis=1) > 0
    by_system[~named] = shares[~named] @ membership
    leading = by_system.round(6).argmax(axis=1)
    largest = (unusual * membership.T[leading]).argmax(axis=1)
    raised = np.take_along_axis(deviation, largest[:, None], axis=1)[:, 0] > 0
    words, driver = _driver_words(model), np.where(named, 2 * largest + raised, -1)
    for threat in reversed(found):
        present = threat.present[rows]
        driver[present], leading[present] = len(words), SYSTEMS.index(threat.system)
        words.append(threat.words)
    return words, driver, leading


def _driver_words(model: Model) -> list[str]:
    """Two for each feature: below the reference, and above it."""
    ends = ("down", "up") if model.settings.reference == "own" else ("low", "high")
    return [
        f"{one.label} {end}" if not (one.discrete or one.assumed) else one.label
        for one in model.described
        for end in ends
    ]

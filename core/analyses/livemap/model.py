"""A fitted live map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...features.catalogue import FEATURES, Feature
from ...features.inputs import variables_behind
from ...features.own import OwnFeatures
from ..evidence import Training
from .encoding import TargetEncoding
from .features import feature, log_skewed
from .geometry import Geometry
from .settings import Settings


@dataclass(frozen=True, eq=False)
class Model:
    """A reference, and the geometry of distances from it. `ANALYSIS.fit` makes one."""

    settings: Settings
    training: Training
    """Its `rule` says who the reference is."""
    features: tuple[str, ...]
    left_out: tuple[str, ...]
    """Features of the settings that never vary, or that too few reference patients have."""
    encodings: Mapping[str, TargetEncoding]
    geometry: Geometry
    typical: np.ndarray
    """Each feature's middle value in the reference, in recorded units."""
    unit: float
    """The mean length between two reference patients, which is a distance of 1."""
    healthy_edge: float
    """90% of the states of held-out reference patients lie within it."""
    own: OwnFeatures = ()
    """Describes those of `features` and `left_out` that are the study's own."""

    def __post_init__(self) -> None:
        if not len(self.described) == len(self.typical) == len(self.geometry.centre):
            raise ValueError("the geometry is of other features")
        if not (0 < self.unit < np.inf and 0 <= self.healthy_edge < np.inf):
            raise ValueError("the map has no scale")

    @property
    def described(self) -> list[Feature]:
        """Each of `features`, with its label, unit and values."""
        return [feature(name, self.own) for name in self.features]

    @property
    def fewest_measured(self) -> int:
        """How many features a distance needs."""
        return _fewest_measured(self.described)


def inputs(model: Model) -> list[str]:
    """`variables_behind` knows the catalogue's features. A 24 h extreme goes by its variable."""
    names = (f.name if f.name in FEATURES else f.variable or f.name for f in model.described)
    return variables_behind(names, model.own)


def as_states(
    values: np.ndarray, features: Sequence[Feature], encodings: Mapping[str, TargetEncoding]
) -> np.ndarray:
    """Recorded values as the geometry takes them: skewed ones logged, discrete ones encoded."""
    states = log_skewed(values, features)
    for column, one in enumerate(features):
        if one.name in encodings:
            states[:, column] = encodings[one.name](values[:, column])
    return states


def _fewest_measured(features: Sequence[Feature]) -> int:
    """A distance needs a quarter of the features that someone has to measure, and at least 3."""
    count = int(needs_measuring(features).sum())
    return min(count, max(3, -(-count // 4)))


def enough_measured(deviations: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    measured = np.isfinite(deviations)
    enough = measured[:, needs_measuring(features)].sum(axis=1) >= _fewest_measured(features)
    return enough & measured.any(axis=1)


def coverage(deviations: np.ndarray, features: Sequence[Feature]) -> np.ndarray:
    """The features measured, as a share of the fewest that give a distance; at most 1.

    The distance is a mean, and one over a lone wild value would dwarf the sickest patient's.
    """
    measured, needed = np.isfinite(deviations), needs_measuring(features)
    lacking = np.maximum(_fewest_measured(features) - measured[:, needed].sum(axis=1), 0)
    count = measured.sum(axis=1)
    return count / np.maximum(count + lacking, 1)


def needs_measuring(features: Sequence[Feature]) -> np.ndarray:
    return np.array([not one.assumed for one in features])

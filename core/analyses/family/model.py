"""A fitted family model."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...features.summaries import feature_label, feature_unit
from ..interface import Training
from .database import Peers
from .outcomes import Horizon
from .profiles import nearest_landmark
from .settings import Settings
from .space import LatentSpace
from .subphenotypes import Subphenotypes

REFERENCE_HOUR = 24
"""Subphenotypes and maps are fitted on the database at the hour nearest to this."""


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    training: Training
    horizon: Horizon
    space: LatentSpace
    database: tuple[Peers, ...]
    """One for each hour at which enough stays were still in the unit. Samples have one."""
    owners: dict[str, str] = field(repr=False)
    """The patient of each stay or sample, for a file that names no patients."""
    subphenotypes: Subphenotypes | None = None
    doubt: str = ""
    """Why its mortality must not be headlined, if there is a reason."""

    @property
    def hours(self) -> np.ndarray:
        return np.array([peers.hour for peers in self.database])

    def peers_at(self, hour: float = REFERENCE_HOUR) -> Peers:
        return self.database[int(nearest_landmark(np.asarray(hour), self.hours))]

    def feature_title(self, name: str, with_unit: bool = False) -> str:
        if self.space.kind == "samples":
            return name
        unit = feature_unit(name) if with_unit else ""
        return feature_label(name) + (f" ({unit})" if unit else "")

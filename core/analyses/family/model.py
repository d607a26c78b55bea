"""A fitted family model."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from ...errors import AtlasError
from ...features.own import OwnFeatures
from ...features.summaries import feature_label
from ...records import ADMISSION
from ..evidence import Training
from .database import Peers
from .outcomes import Horizon
from .profiles import nearest_landmark
from .settings import Settings
from .space import LatentSpace
from .subphenotypes import Subphenotypes

REFERENCE_HOUR = 24
"""Subphenotypes and maps are fitted on the database at the hour nearest to this."""

_LATER = {
    "sofa_change": "SOFA change over the next 24 h (points)",
    "stay_days": "Length of stay (days)",
    "survival_days": "Day of death, of those who died",
    "outcome": "End of the ICU stay",
    "sex": "Sex",
    "site": "Hospital",
}


def _from_anchor(anchor: str) -> dict[str, str]:
    return {
        "stay_days": f"Stay after {anchor} (days)",
        "survival_days": f"Day of death after {anchor}, of those who died",
    }


@dataclass(frozen=True, eq=False)
class Model:
    """The latent space, and the patients among whom families are found."""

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
    own: OwnFeatures = ()

    def __post_init__(self) -> None:
        if not self.database or (np.diff(self.hours) <= 0).any():
            raise ValueError("the database's hours are out of order")

    @property
    def lists_members(self) -> bool:
        """False for a model from a file, whose database is cells of patients."""
        return not self.database[0].members.empty

    @property
    def of_stays(self) -> bool:
        """False for a model of samples."""
        return self.space.kind == "stays"

    @property
    def hours(self) -> np.ndarray:
        return np.array([peers.hour for peers in self.database])

    def peers_at(self, hour: float = REFERENCE_HOUR) -> Peers:
        """The database at the hour nearest to that one."""
        return self.database[int(nearest_landmark(np.asarray(hour), self.hours))]

    def require_members(self) -> None:
        if not self.lists_members:
            raise AtlasError("A model from a file holds cells of patients, and no list of members.")

    def feature_title(self, name: str) -> str:
        """A feature's name for people. A sample's measurement keeps the name it came with."""
        return feature_label(name, self.own) if self.of_stays else name

    def variables(self) -> dict[str, str]:
        """The title of everything whose spread a family can show, by key.

        A key is `value/NAME` for a feature, or `label/NAME` for what came to be known later.
        """
        peers = self.peers_at()
        found = {f"value/{name}": self.feature_title(name) for name in peers.values.columns}
        known = peers.labels.columns[peers.labels.notna().any()]
        if self.of_stays:
            anchor = self.training.anchor
            titles = _LATER | ({} if anchor == ADMISSION else _from_anchor(anchor))
            return found | {f"label/{name}": titles[name] for name in titles if name in known}
        return {f"label/{name}": name for name in known} | found

    def example_id(self) -> str:
        """A stay or sample to show first: sicker than most, yet not an extreme."""
        peers = self.peers_at()
        by_risk = np.argsort(peers.expected, kind="stable")
        return peers.members.id.iloc[by_risk[int(0.85 * len(peers))]]

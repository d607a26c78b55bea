"""A fitted model. Its limits, modes and names never change, so a cluster keeps its meaning."""

from __future__ import annotations

from dataclasses import dataclass

from ...errors import MissingDataError
from ..evidence import Training
from .clustering import Clustering
from .kinds import Kind
from .overview import Overview, SetOverview
from .settings import Settings


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    training: Training
    monitoring: Clustering
    therapy: Clustering | None
    """None when the cohort records no antibiotic."""
    notes: tuple[str, ...]
    """What was left out or changed, and why."""
    death_rates: tuple[float, ...]
    """By monitoring cluster at hour 24, from NO_CLUSTER on. Empty with too few known outcomes."""
    private: Overview | None
    """None once the model is shareable."""

    def __post_init__(self) -> None:
        if len(self.death_rates) not in (0, self.monitoring.k + 1):
            raise ValueError("the death rates do not match the clusters")

    @property
    def overview(self) -> Overview:
        if self.private is None:
            raise MissingDataError("A model from a file holds none of the stays it was fitted on.")
        return self.private

    def clusters_of(self, kind: Kind) -> tuple[Clustering, SetOverview]:
        """That set with its description of the cohort; monitoring, if there is no therapy."""
        if kind is Kind.THERAPY and self.therapy and self.overview.therapy:
            return self.therapy, self.overview.therapy
        return self.monitoring, self.overview.monitoring

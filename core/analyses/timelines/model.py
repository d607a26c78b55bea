"""A fitted model. Its limits, modes and names never change, so a cluster keeps its meaning."""

from __future__ import annotations

from dataclasses import dataclass

from ..interface import Training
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
    overview: Overview

    def clusters_of(self, kind: Kind) -> tuple[Clustering, SetOverview]:
        """That set with its description of the cohort; monitoring, if there is no therapy."""
        if kind is Kind.THERAPY and self.therapy and self.overview.therapy:
            return self.therapy, self.overview.therapy
        return self.monitoring, self.overview.monitoring

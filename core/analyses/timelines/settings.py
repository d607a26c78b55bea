"""What a user can choose."""

from dataclasses import dataclass

from ..settings import BaseSettings, own_setting, setting
from .elbow import MOST_CLUSTERS

_BY_ELBOW = "Empty leaves it to the elbow."


@dataclass(frozen=True)
class Settings(BaseSettings):
    monitoring_clusters: int | None = setting(
        None, "Monitoring clusters", low=1, high=MOST_CLUSTERS, hint=_BY_ELBOW
    )
    therapy_clusters: int | None = setting(
        None, "Therapy clusters", low=1, high=MOST_CLUSTERS, hint=_BY_ELBOW
    )
    all_labs: bool = setting(
        False,
        "Cluster on every lab",
        hint="Not only on those of SOFA and SIRS. The clusters then mostly follow which panels "
        "were ordered.",
    )
    lasting_hours: int = setting(
        4,
        "Length of a shift",
        low=1,
        high=24,
        unit="h",
        hint="How long a new cluster must hold before it counts as a shift.",
    )
    own_variables: tuple[str, ...] = own_setting(
        "The study's own variables", "They are clustered with what is monitored."
    )

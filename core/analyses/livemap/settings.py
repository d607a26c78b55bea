"""The choices behind a live map."""

from dataclasses import dataclass

from ...errors import AtlasError
from ..settings import BaseSettings, setting
from .features import DEFAULT_FEATURES, feature

_REFERENCES = {"sofa_1": "SOFA 1", "subpopulation": "Subpopulation", "own": "Own earlier state"}
_SEXES = {"any": "Any", "female": "Female", "male": "Male"}


@dataclass(frozen=True)
class Settings(BaseSettings):
    features: tuple[str, ...] = setting(
        DEFAULT_FEATURES, "Features", hint="Those that never vary, or that few have, are left out."
    )
    reference: str = setting("sofa_1", "Measure from", choices=_REFERENCES)
    sex: str = setting("any", "Subpopulation: sex", choices=_SEXES)
    youngest: float = setting(0, "Subpopulation: age from", unit="years")
    oldest: float = setting(130, "Subpopulation: age to", unit="years")
    baseline_hour: int = setting(6, "Own earlier state: at hour", low=0)
    fewest_organs: int = setting(
        4, "Fewest organs assessed", low=1, high=6, hint="A SOFA of 1 says little with fewer."
    )
    shrinkage: float = setting(
        0.5, "Shrinkage", low=0, high=1, hint="How far correlations are drawn toward zero."
    )
    free_fraction: float = setting(
        0.7,
        "Free fraction of piperacillin",
        low=0,
        high=1,
        hint="The share taken to be unbound, since laboratories report the total.",
    )
    drug_targets: tuple[tuple[str, float, float], ...] = setting(
        (), "Drug targets", low=0, unit="mg/L", hint="A drug, its lowest and highest total level."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        names = tuple(dict.fromkeys(feature(name).name for name in self.features))
        object.__setattr__(self, "features", names)
        if len(names) < 2:
            raise AtlasError("The live map needs at least two features.")
        if self.youngest > self.oldest:
            raise AtlasError("The youngest age cannot be above the oldest.")
        if self.free_fraction == 0:
            raise AtlasError("The free fraction of piperacillin must be above 0.")
        if any(low >= high for _, low, high in self.drug_targets):
            raise AtlasError("A drug's lowest level must be below its highest.")

    def drug_target(self, drug: str) -> tuple[float, float] | None:
        """The lowest and highest total level that a user has set for it."""
        return {name: (low, high) for name, low, high in self.drug_targets}.get(drug)

"""The choices behind a live map."""

from dataclasses import dataclass

from ...errors import AtlasError
from ..settings import HINDSIGHT, BaseSettings, own_setting, setting
from .features import DEFAULT_FEATURES, is_built_in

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
    own_features: tuple[str, ...] = own_setting("The study's own features", HINDSIGHT)

    def __post_init__(self) -> None:
        super().__post_init__()
        # A search's set may hold the study's own, which only the cohort can vouch for.
        names = dict.fromkeys(self.features)
        own = [*self.own_features, *(name for name in names if not is_built_in(name))]
        object.__setattr__(self, "own_features", tuple(dict.fromkeys(own)))
        object.__setattr__(self, "features", tuple(name for name in names if name not in own))
        if len(self.all_features) < 2:
            raise AtlasError("The live map needs at least two features.")
        if self.youngest > self.oldest:
            raise AtlasError("The youngest age cannot be above the oldest.")
        if self.free_fraction == 0:
            raise AtlasError("The free fraction of piperacillin must be above 0.")
        if any(low >= high for _, low, high in self.drug_targets):
            raise AtlasError("A drug's lowest level must be below its highest.")

    @property
    def all_features(self) -> tuple[str, ...]:
        return *self.features, *self.own_features

    def drug_target(self, drug: str) -> tuple[float, float] | None:
        """The lowest and highest total level that a user has set for it."""
        return {name: (low, high) for name, low, high in self.drug_targets}.get(drug)

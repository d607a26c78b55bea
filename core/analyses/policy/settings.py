"""The choices behind a policy."""

from __future__ import annotations

from dataclasses import asdict, dataclass

from ...concepts.antibiotics import find_antibiotic
from ...errors import AtlasError
from ..settings import BaseSettings, setting
from .scenario import LARGEST, Scenario

MOST_DRUGS = 5
MOST_FORECASTS = 6
INFECTION_RULES = {
    "treated": "a positive culture, or a suspected infection that went on being treated",
    "cultures": "a positive blood culture",
    "antibiotics": "a positive culture, or antibiotics that went on being given",
}


@dataclass(frozen=True)
class Settings(BaseSettings):
    """How records become states and actions, what each is worth, and when to forecast."""

    drugs: tuple[str, ...] = setting(
        (), "Antibiotics", hint=f"Up to {MOST_DRUGS}. With none chosen, the cohort's commonest."
    )
    infection: str = setting(
        "auto",
        "Infection means",
        choices={"auto": "Automatic"}
        | {rule: words.capitalize() for rule, words in INFECTION_RULES.items()},
        hint="Automatic asks for a culture, unless the cohort records few.",
    )
    step_hours: int = setting(24, "Time between reviews", low=4, high=72, unit="h")
    fewest_patients: int = setting(
        5,
        "Fewest patients behind a first action",
        low=1,
        hint="An action that fewer had in a state never ranks first there.",
    )
    rewards: tuple[float, ...] = setting(
        Scenario.rewards, "Rewards", hint="For a step in each state, from best to worst."
    )
    discount: float = setting(Scenario.discount, "Discount", low=0, high=1)
    costs: tuple[tuple[str, float], ...] = setting(
        (), "Costs", hint="Pairs of a drug and what a step on it takes off the reward."
    )
    followed_reviews: int = setting(
        3,
        "Reviews that a policy is followed for",
        low=1,
        high=30,
        hint="In the off-policy estimates. The clinicians choose at later reviews.",
    )
    forecast_hours: tuple[int, ...] = setting(
        (12, 48), "Death and stay are predicted at", low=0, high=LARGEST, unit="h"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.drugs) > MOST_DRUGS:
            raise AtlasError(f"Pick at most {MOST_DRUGS} antibiotics.")
        if len(self.forecast_hours) > MOST_FORECASTS:
            raise AtlasError(f"Death and stay are predicted at {MOST_FORECASTS} hours at most.")
        drugs = tuple(dict.fromkeys(find_antibiotic(drug) or drug for drug in self.drugs))
        tidied = {"drugs": drugs, "forecast_hours": tuple(sorted(set(self.forecast_hours)))}
        for name, value in (tidied | asdict(self.scenario)).items():
            object.__setattr__(self, name, value)

    @property
    def scenario(self) -> Scenario:
        return Scenario(self.rewards, self.discount, self.costs)

    def under(self, scenario: Scenario) -> Settings:
        """These settings with that scenario's rewards, discount and costs."""
        return self.changed(asdict(scenario))

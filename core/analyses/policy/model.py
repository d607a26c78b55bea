"""A fitted policy with its classifiers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from ...errors import MissingDataError
from ...pomdp import Pomdp
from ..interface import Training
from .dynamics import Dynamics
from .forecasts import Forecast
from .policy import Policy, pomdp_of
from .scenario import Scenario
from .settings import Settings
from .similar import Precedents

_recently_solved = lru_cache(maxsize=32)(Policy.solved)


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    training: Training
    dynamics: Dynamics
    """Without antibiotics it still tracks the state, but offers no action."""
    policy: Policy | None
    no_policy: str
    """Why there is none, in a sentence."""
    forecasts: tuple[Forecast, ...]
    precedents: Precedents
    drugs: tuple[str, ...]
    """Every antibiotic of the cohort, commonest first."""

    def solved(self, scenario: Scenario) -> Policy:
        """The policy under other rewards. The model itself never changes."""
        if self.policy is None:
            raise MissingDataError(self.no_policy)
        same = scenario == self.policy.scenario
        return self.policy if same else _recently_solved(self.dynamics, scenario)

    def pomdp(self, scenario: Scenario | None = None) -> Pomdp:
        if self.policy is None:
            raise MissingDataError(self.no_policy)
        return pomdp_of(self.dynamics, scenario or self.policy.scenario)

"""A fitted policy with its classifiers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache

from ...errors import MissingDataError
from ..interface import Training
from .dynamics import Dynamics
from .forecasts import Forecast
from .neighbours import Neighbours
from .policy import Policy
from .scenario import Scenario
from .settings import Settings

_recently_solved = lru_cache(maxsize=32)(Policy.solved)


@dataclass(frozen=True, eq=False)
class Model:
    """What `ANALYSIS.fit` gives: the POMDP, its solution, the forecasts and the training stays."""

    settings: Settings
    training: Training
    dynamics: Dynamics
    """Without antibiotics it still tracks the state, but offers no action."""
    policy: Policy | None
    no_policy: str
    """Why there is none, in a sentence."""
    forecasts: tuple[Forecast, ...]
    neighbours: Neighbours
    drugs: tuple[str, ...]
    """Every antibiotic of the cohort, commonest first."""

    def solved(self, scenario: Scenario) -> Policy:
        """The policy under other rewards. The model itself never changes.

        Parameters
        ----------
        scenario
            The rewards, the discount and the costs.

        Raises
        ------
        MissingDataError
            If the cohort recorded no antibiotics to learn a policy from.
        """
        if self.policy is None:
            raise MissingDataError(self.no_policy)
        same = scenario == self.policy.scenario
        return self.policy if same else _recently_solved(self.dynamics, scenario)

"""A fitted policy with its classifiers."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from ...errors import MissingDataError
from ...pomdp import Solution
from ..evidence import Training
from .dynamics import Dynamics
from .forecasts import Forecast
from .neighbours import Neighbours
from .policy import Policy
from .scenario import Scenario
from .settings import Settings

_recently_solved = lru_cache(maxsize=32)(Policy.solved)


@dataclass(frozen=True, eq=False)
class Overview:
    """What only the cohort's own page shows. It tells of single patients."""

    neighbours: Neighbours
    drugs: tuple[str, ...]
    """Every antibiotic of the cohort, commonest first."""
    patients: np.ndarray
    """By (action, state): how many had it there."""
    arrow_patients: np.ndarray
    """By (action, state, next state)."""


@dataclass(frozen=True, eq=False)
class Model:
    """What `ANALYSIS.fit` gives: the POMDP, its solution, the forecasts and the training stays."""

    settings: Settings
    training: Training
    dynamics: Dynamics
    """Without antibiotics it still tracks the state, but offers no action."""
    solution: Solution | None
    no_policy: str
    """Why there is none, in a sentence."""
    forecasts: tuple[Forecast, ...]
    private: Overview | None
    """None once the model is shareable."""

    def __post_init__(self) -> None:
        if self.dynamics.framing.step_hours != self.settings.step_hours:
            raise ValueError("the time between reviews is not that of the settings")

    @property
    def overview(self) -> Overview:
        if self.private is None:
            raise MissingDataError("A model from a file holds none of the stays it was fitted on.")
        return self.private

    @cached_property
    def policy(self) -> Policy | None:
        return (
            Policy(self.dynamics, self.settings.scenario, self.solution) if self.solution else None
        )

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

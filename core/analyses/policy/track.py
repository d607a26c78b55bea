"""One stay followed from hour 0, for the pages that move along it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...records import Cohort
from ...scores.hourly import Hourly, as_known, cached_on_cohort
from ..evidence import Evaluation
from .beliefs import beliefs_at
from .forecast_evaluation import worse_than_sofa
from .forecasts import TARGETS, Forecast, forecasts_at, forecasts_by_hour, target_title
from .model import Model
from .states import INFECTED, UNKNOWN, unwell
from .steps import decision_steps, endings, hindsight_states


def track_stay(model: Model, stay: Cohort) -> StayTrack:
    """Follow the belief through one stay. The result is kept with the stay.

    Parameters
    ----------
    model
        A fitted model.
    stay
        A cohort of one stay.

    Examples
    --------
    >>> on_day_two = track_stay(model, cohort.select(["A"])).beliefs[24]
    """
    return _track(as_known(stay), model)


@cached_on_cohort
def _track(hourly: Hourly, model: Model) -> StayTrack:
    return StayTrack(model, hourly, *beliefs_at(model.dynamics, hourly, np.arange(len(hourly))))


@dataclass(frozen=True, eq=False)
class StayForecast:
    """One stay's chances of death and of a long stay, as they stand at an hour."""

    made_at: int
    """The hour whose record they rest on."""
    made_by: Forecast
    chances: pd.DataFrame
    """A row an `outcome`, with the `boosted` model's chance and the paper's `svm`'s."""
    withheld: bool
    """Whether a chance is left out because its model did worse than SOFA."""


@dataclass(frozen=True, eq=False)
class StayTrack:
    """What the model makes of one stay. Arrays have one row an hour."""

    model: Model
    hourly: Hourly
    signs: pd.DataFrame
    beliefs: np.ndarray

    @property
    def stay_id(self) -> str:
        return self.hourly.cohort.stays.stay_id.iloc[0]

    @property
    def infection(self) -> np.ndarray:
        """The belief in the infected states together."""
        return self.beliefs @ INFECTED

    @cached_property
    def unwell(self) -> np.ndarray:
        return unwell(self.hourly)

    @cached_property
    def hindsight(self) -> np.ndarray:
        """Each hour's state as later results showed it, and the ending in the last hour."""
        states = hindsight_states(self.hourly.cohort, self.model.dynamics.framing)
        if (ending := endings(self.hourly.cohort)[0]) != UNKNOWN:
            states[-1] = ending
        return states

    def forecast(self, hour: int, evaluation: Evaluation[object] | None) -> StayForecast | None:
        """The latest forecast at that hour, or None before the first.

        Parameters
        ----------
        hour
            From admission or the anchor.
        evaluation
            The model's, if it has one. A chance whose model did worse than SOFA is left empty.
        """
        by_hour = forecasts_by_hour(self.model.forecasts)
        if (made_at := max((at for at in by_hour if at <= hour), default=None)) is None:
            return None
        made_by = by_hour[made_at]
        worse = worse_than_sofa(evaluation, made_by.hour) if evaluation else []
        found = self._forecasts.iloc[hour]
        found = found.mask(found.index.isin(worse))
        chances = {
            "outcome": [f"Death {made_by.died_where}", *map(target_title, TARGETS[1:])],
            "boosted": found[list(TARGETS)].to_numpy(float),
            "svm": found[[f"{target}_svm" for target in TARGETS]].to_numpy(float),
        }
        return StayForecast(made_at, made_by, pd.DataFrame(chances), bool(worse))

    def similar(self, hour: int) -> pd.DataFrame:
        """Other patients' trajectories, matched on the reviews up to that hour, nearest first.

        Returns
        -------
        A row a step: `stay_id`, `review`, `state` and `action`. A last row holds any ending.
        """
        steps = self._steps[self._steps.hour <= hour]
        patient_id = self.hourly.cohort.stays.patient_id.iloc[0]
        return self.model.overview.neighbours.nearest(steps, self.beliefs[steps.hour], patient_id)

    @cached_property
    def _forecasts(self) -> pd.DataFrame:
        return forecasts_at(self.model.forecasts, self.hourly, np.arange(len(self.hourly)))

    @cached_property
    def _steps(self) -> pd.DataFrame:
        return decision_steps(self.hourly.cohort, self.model.dynamics.framing)

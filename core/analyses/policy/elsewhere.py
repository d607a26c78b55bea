"""The model on other records: what it reads, what it claims, and what of it may leave.

Only the forecasts can be checked there. No record shows what another antibiotic would have done.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.batches import in_batches
from ...features.inputs import variables_behind
from ...outcomes import counted_deaths, days_from_anchor
from ...records import Cohort, Stays
from ...scores.hourly import as_known
from ..claims import Claims
from ..risk_claims import TOO_FEW_DEATHS, can_shift, odds_shift, risk_claims, rows_at, sofa_at
from .forecast_evaluation import MODELS
from .forecasts import PAPER_VARIABLES, TARGETS, Forecast, Inputs, outcome_of, target_title
from .model import Model
from .signs import VITAL_EDGES

_ByColumn = Iterator[tuple[str, Claims]]
"""Of `predict`."""


def inputs(model: Model) -> list[str]:
    names = [*VITAL_EDGES, "heart_rate"]
    if model.dynamics.knows_infection:
        names += ["antibiotic", "blood_culture"]
    for forecast in model.forecasts:
        names += [*PAPER_VARIABLES, *(name.partition(":")[0] for name in forecast.names)]
    return variables_behind(names)


def claims(model: Model, data: Stays) -> list[Claims]:
    """The boosted models' chances of death and of a long stay, at each forecast hour."""
    found = (pair for _, pairs in _each_forecast(model, data) for pair in pairs)
    return [one for column, one in found if column in TARGETS and len(one.rows)]


def recalibrate(model: Model, data: Stays) -> Model:
    """Each chance moves by its own odds. The states and the policy stay as they are."""
    if not model.forecasts:
        raise MissingDataError("This model gives no chances, so it has no level to recalibrate.")
    forecasts = tuple(_levelled(*one) for one in _each_forecast(model, data))
    if forecasts == model.forecasts:
        raise MissingDataError(TOO_FEW_DEATHS)
    return replace(model, forecasts=forecasts)


def shareable(model: Model) -> Model:
    forecasts = tuple(replace(forecast, deaths=None) for forecast in model.forecasts)
    return replace(model, forecasts=forecasts, private=None)


def _levelled(forecast: Forecast, claimed: _ByColumn) -> Forecast:
    """A length of stay that too few had keeps its chance. Too few deaths are refused."""
    shifts = {
        column: forecast.odds_shifts.get(column, 0.0) + odds_shift(one.rows)
        for column, one in claimed
        if can_shift(one.rows) or (column == "death" and len(one.rows))
    }
    return replace(forecast, odds_shifts=forecast.odds_shifts | shifts) if shifts else forecast


def _each_forecast(model: Model, data: Stays) -> Iterator[tuple[Forecast, _ByColumn]]:
    def of_batch(batch: Cohort) -> pd.DataFrame:
        return pd.concat({one.hour: _chances(one, batch) for one in model.forecasts}, axis=1)

    if model.forecasts:
        chances = in_batches(data, of_batch)
        for forecast in model.forecasts:
            yield forecast, _claims(forecast.hour, data, pd.DataFrame(chances[forecast.hour]))


def _chances(forecast: Forecast, batch: Cohort) -> pd.DataFrame:
    hourly = as_known(batch)
    hours = hourly.hour[rows_at(hourly, forecast.hour)]
    known = Inputs.at(batch, np.arange(len(batch)), hours, forecast.drugs, forecast.names)
    return forecast.probabilities(known).assign(sofa=sofa_at(batch, forecast.hour))


def _claims(hour: int, data: Stays, chances: pd.DataFrame) -> _ByColumn:
    deaths = counted_deaths(data.stays)
    for target in TARGETS:
        name = f"Death {deaths.where}" if target == "death" else target_title(target)
        observed = outcome_of(target, deaths.died, days_from_anchor(data).stay_days.to_numpy())
        for column in (target + suffix for suffix in MODELS):
            risk, score = chances[[column, "sofa"]].to_numpy().T
            yield column, risk_claims(column, name, data, hour, observed, risk, score)

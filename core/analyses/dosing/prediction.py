"""The forecast and the explorer's choice, for any stays."""

import numpy as np
import pandas as pd

from ...records import Cohort
from ...scores.hourly import as_known
from ...scores.sofa import sofa
from .choice import Choices, Reason, choose
from .model import Model
from .steps import starts


def predict(model: Model, cohort: Cohort, last_only: bool = False) -> pd.DataFrame:
    """`fluid` is mL over the next four hours, and `vasopressor` mcg/kg/min of norepinephrine."""
    hourly = as_known(cohort)
    rows = hourly.last_rows if last_only else np.arange(len(hourly))
    now = starts(hourly)[rows]
    value, low, high = model.forecaster(now).round(3)
    if model.explorer:
        choices = choose(model.explorer, now, model.settings)
    else:
        choices = Choices.abstaining(np.full(len(now), Reason.NO_EXPLORER))
    named = hourly.rows[["stay_id", "hour"]].iloc[rows].reset_index(drop=True)
    return named.assign(
        sofa=now.sofa,
        organs_assessed=sofa(hourly).organs_assessed.to_numpy()[rows],
        next_sofa=value,
        next_sofa_low=low,
        next_sofa_high=high,
        persisting_sofa=np.where(np.isnan(now.sofa), np.nan, now.persisting),
        fluid=choices.fluid,
        vasopressor=choices.vasopressor,
        predicted_gain=choices.gain.round(3),
        reason=pd.array(choices.reason, dtype="str"),
        present_fluid=now.fluid,
        present_vasopressor=now.vasopressor,
        map=now.map,
    )

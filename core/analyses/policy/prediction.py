"""Any stay's state, belief, first-ranked action and forecasts, hour by hour."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from ...records import Cohort
from ...scores.hourly import as_known
from .beliefs import beliefs_at
from .forecasts import forecasts_at
from .model import Model
from .states import IN_ICU, INFECTED, STATES, unwell

BELIEF_COLUMNS = {
    state: "belief_" + re.sub(r"\W+", "_", STATES[state].lower())
    for state in np.flatnonzero(IN_ICU).tolist()
}


def predict(model: Model, cohort: Cohort, last_only: bool) -> pd.DataFrame:
    """`state` is the likeliest one. `action` is empty where the evidence cannot rank."""
    hourly = as_known(cohort)
    rows = hourly.last_rows if last_only else np.arange(len(hourly))
    signs, beliefs = beliefs_at(model.dynamics, hourly, rows)
    advice = pd.DataFrame({"action": [""] * len(rows)})
    if model.policy:
        advice = model.policy.advise(beliefs, signs.suspected.to_numpy(), unwell(hourly)[rows])
        del advice["untreated"]
    columns = {
        "stay_id": cohort.stays.stay_id.array.take(hourly.stay[rows]),
        "hour": hourly.hour[rows],
        "state": np.array(model.dynamics.framing.state_names)[beliefs.argmax(axis=1)],
        **advice,
        "infection": beliefs @ INFECTED,
        **{column: beliefs[:, state] for state, column in BELIEF_COLUMNS.items()},
        **forecasts_at(model.forecasts, hourly, rows),
    }
    return pd.DataFrame(columns)

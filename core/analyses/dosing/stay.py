"""One stay for the Dosing page: its predictions, and the stay and the hour to open with."""

import numpy as np
import pandas as pd

from ...records import Cohort
from ...scores.hourly import Hourly, as_known, cached_on_cohort
from .choice import Reason
from .grid import Doses
from .model import Model
from .prediction import predict
from .settings import STEP_HOURS
from .steps import given_doses

_TYPICAL_PEAK_SOFA = 11  # of septic shock; it only breaks ties


def predict_stay(model: Model, stay: Cohort) -> pd.DataFrame:
    """Predict for each hour of one stay, beside the doses that were then given.

    Parameters
    ----------
    model
        From `fit`.
    stay
        A cohort of one stay. The result is cached with it, so do not write to it.

    Returns
    -------
    A row an hour: the columns of `predict`, then `given_fluid` and `given_vasopressor`.
    """
    return _predict_stay(as_known(stay), model)


@cached_on_cohort
def _predict_stay(hourly: Hourly, model: Model) -> pd.DataFrame:
    fluid, vasopressor = given_doses(hourly.cohort)
    return predict(model, hourly.cohort).assign(given_fluid=fluid, given_vasopressor=vasopressor)


def example_stay(summary: pd.DataFrame) -> str:
    """The id to open with, from a cohort's summary: in septic shock and a few days long, if any."""
    merit = 2 * (summary.septic_shock > 0) + summary.hours.between(48, 200)
    typical = -(summary.peak_sofa.fillna(0) - _TYPICAL_PEAK_SOFA).abs() / 100
    return str(summary.stay_id.iloc[(merit + typical).argmax()])


def example_hour(hours: pd.DataFrame) -> int:
    """The hour of `predict_stay` to open with: the first step that has the most to show."""
    in_order_of_merit = (
        (hours.hour % STEP_HOURS == 0) & (hours.hour > 0),
        hours.present_fluid.notna() & hours.next_sofa.notna() & (hours.reason != Reason.CRITICAL),
        hours.present_vasopressor > 0,
        hours.fluid.notna(),
    )
    return int((np.column_stack(in_order_of_merit) @ [8, 4, 2, 1]).argmax())


def named_doses(hour: pd.Series) -> dict[str, Doses]:
    """The present, given and chosen doses of a row of `predict_stay`, where each is known."""
    pairs = {
        "present": (hour.present_fluid, hour.present_vasopressor),
        "given": (hour.given_fluid, hour.given_vasopressor),
        "chosen": (hour.fluid, hour.vasopressor),
    }
    return {name: pair for name, pair in pairs.items() if np.isfinite(pair).all()}

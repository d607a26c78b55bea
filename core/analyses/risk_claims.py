"""A risk that is stated once for each stay, and the shift that would make it come true."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..errors import MissingDataError
from ..features.case_mix import FEWEST_PATIENTS
from ..records import Cohort, Stays
from ..scores.hourly import Hourly, as_known
from ..scores.sofa import sofa
from ..stats.logistic import logit, sigmoid
from ..stats.splits import still_in_unit
from .claims import Claims

TOO_FEW_DEATHS = f"Recalibrating needs {FEWEST_PATIENTS} deaths, and as many who survived."
_WIDEST_SHIFT = 50


def rows_at(hourly: Hourly, hour: int) -> np.ndarray:
    """Each stay's row at that hour, or its last if that comes sooner."""
    return np.minimum(hourly.first_rows + hour, hourly.last_rows)


def sofa_at(cohort: Cohort, hour: int) -> np.ndarray:
    """Each stay's, as known then."""
    hourly = as_known(cohort)
    return sofa(hourly).sofa.to_numpy(float)[rows_at(hourly, hour)]


def risk_claims(
    key: str,
    outcome: str,
    cohort: Stays,
    hour: int,
    observed: np.ndarray,
    risk: np.ndarray,
    score: np.ndarray,
) -> Claims:
    """For the stays still in the unit at that hour, beside `sofa_at`. Arrays are by stay."""
    unusable = {
        f"Not in the unit at hour {hour}": ~still_in_unit(cohort, hour),
        "The outcome is not known": np.isnan(observed),
        "Too little is measured": np.isnan(risk + score),
    }
    why = np.select(list(unusable.values()), list(unusable), "")
    left_out = tuple(
        (reason, count) for reason in unusable if (count := int((why == reason).sum()))
    )
    stays = cohort.stays[["stay_id", "patient_id"]]
    rows = stays.assign(observed=observed, predicted=risk, baseline=score)[why == ""]
    name = f"{outcome}, from hour {hour}"
    return Claims(f"{key}_{hour}h", name, "risk", "SOFA", rows.reset_index(drop=True), left_out)


def can_shift(rows: pd.DataFrame) -> bool:
    """Whether enough patients had the outcome of a risk's rows, and enough were spared it."""
    return all(
        rows.patient_id[rows.observed == side].nunique() >= FEWEST_PATIENTS for side in (0, 1)
    )


def odds_shift(rows: pd.DataFrame) -> float:
    """What to add to a risk's log odds, for as many to be expected as were observed."""
    from scipy.optimize import brentq

    if not can_shift(rows):
        raise MissingDataError(TOO_FEW_DEATHS)
    log_odds, events = logit(rows.predicted.to_numpy(), margin=1e-12), rows.observed.sum()
    return brentq(lambda by: sigmoid(log_odds + by).sum() - events, -_WIDEST_SHIFT, _WIDEST_SHIFT)

"""How many deaths were to be expected, by a model that never saw the patient it speaks of."""

import numpy as np
import pandas as pd

from ..outcomes import counted_deaths
from ..stats.logistic import ridge_logistic, sigmoid
from ..stats.ranking import auroc, enough_of_each
from ..stats.splits import FOLDS, each_fold
from ..wording import counted, number

FEWEST_DEATHS = 10
_INPUTS = ["age", "first_sofa", "septic"]


def expected_deaths(stays: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """`died` and `expected` for each stay, NaN where it is left out; and what that rests on."""
    deaths = counted_deaths(stays)
    died = pd.Series(deaths.died, stays.index)
    # A death in hospital is recorded on each stay of that admission, and counts at the last.
    dead = stays[died == 1].sort_values("admitted", kind="stable")
    died[dead.index[dead.patient_id.duplicated(keep="last")]] = np.nan
    died = died.where(stays.first_sofa.notna())
    found, known = pd.DataFrame({"died": died, "expected": np.nan}), died.notna().to_numpy()
    outcome = died.to_numpy()[known]
    if not enough_of_each(outcome, FEWEST_DEATHS):
        return found.assign(died=np.nan), (
            f"A model of deaths needs {FEWEST_DEATHS} deaths and as many survivors with a "
            f"first-day SOFA. There are {(outcome == 1).sum():,} and {(outcome == 0).sum():,}."
        )
    inputs, risk = stays.loc[known, _INPUTS].astype(float), np.empty(len(outcome))
    for fold in each_fold(stays.patient_id[known], seed=0):
        train = inputs[fold.train]
        values = ((inputs - train.mean()) / train.std().replace(0, np.nan)).fillna(0).to_numpy()
        slopes, intercept = ridge_logistic(values[fold.train], outcome[fold.train], penalty=1)
        risk[fold.test] = sigmoid(values[fold.test] @ slopes + intercept)[:, 0]
    found.loc[known, "expected"] = risk
    model, baseline = (auroc(outcome, score) for score in (risk, inputs.first_sofa.to_numpy()))
    return found, (
        f"Deaths {deaths.where}, by month of admission. Expected deaths come from a logistic model "
        f"of age, first-day SOFA and sepsis, fitted on this source's own "
        f"{counted(len(outcome), 'stay')} with {counted(int(outcome.sum()), 'death')}, in {FOLDS} "
        "folds, so that no patient is judged by a model that saw them. Over all those stays the "
        "ratio is therefore near 1 by construction: it compares months and wards with each other, "
        f"and not with other hospitals. Held-out AUROC {number(model, 2)}; SOFA alone "
        f"{number(baseline, 2)}."
    )

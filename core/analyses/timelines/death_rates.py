"""How often those died who were in each monitoring cluster a day into their stay."""

import numpy as np

from ...features.case_mix import FEWEST_PATIENTS
from ...outcomes import counted_deaths
from ...scores.hourly import Hourly
from ...stats.splits import still_in_unit
from ..risk_claims import rows_at
from .learning import Learned

OUTCOME_HOUR = 24
_PRIOR_STAYS = 5
"""Added to each cluster at the overall death rate, which shrinks the rate of a small one."""


def death_rates(
    hourly: Hourly, monitoring: Learned, allowed: np.ndarray
) -> tuple[np.ndarray, float]:
    """Of the allowed stays: by cluster, and overall. Under ten patients get the overall rate.

    There are no rates if too few outcomes are known, or all are the same.
    """
    stays, cluster = hourly.cohort.stays, monitoring.clusters[rows_at(hourly, OUTCOME_HOUR)]
    known = stays[["patient_id"]].assign(cluster=cluster, died=counted_deaths(stays).died)
    known = known[allowed & still_in_unit(hourly.cohort, OUTCOME_HOUR)].dropna()
    if known.patient_id.nunique() < FEWEST_PATIENTS or known.died.nunique() < 2:
        return np.empty(0), np.nan
    overall, by = float(known.died.mean()), known.groupby("cluster")
    rates = (by.died.sum() + _PRIOR_STAYS * overall) / (by.size() + _PRIOR_STAYS)
    rates = rates[by.patient_id.nunique() >= FEWEST_PATIENTS]
    return rates.reindex(range(monitoring.clustering.k + 1), fill_value=overall).to_numpy(), overall

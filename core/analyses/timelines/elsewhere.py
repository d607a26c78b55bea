"""The clusters on other records: what they read, what they claim, and what of them may leave."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...errors import MissingDataError
from ...features.batches import in_batches
from ...features.case_mix import FEWEST_PATIENTS
from ...outcomes import counted_deaths
from ...records import Cohort, Stays
from ...scores.hourly import as_known
from ...stats.logistic import logit, sigmoid
from ..claims import Claims
from ..risk_claims import TOO_FEW_DEATHS, odds_shift, risk_claims, rows_at, sofa_at
from .clustering import Clustering
from .death_rates import OUTCOME_HOUR
from .fuzzy import FuzzySets
from .kinds import NO_CLUSTER, Kind
from .model import Model
from .parameters import monitoring_values
from .prediction import Ribbon

_ANY_RANGE = FuzzySets(0.0, 1.0)


def inputs(model: Model) -> list[str]:
    return model.monitoring.telling + ["antibiotic"] * bool(model.therapy)


def claims(model: Model, data: Stays) -> list[Claims]:
    """The death rate of a stay's cluster, as its risk. With nothing measured it has none."""
    if not model.death_rates:
        return []
    deaths = counted_deaths(data.stays)
    said = in_batches(data, lambda batch: _risk_and_sofa(model, batch)).to_numpy().T
    found = risk_claims("death", f"Death {deaths.where}", data, OUTCOME_HOUR, deaths.died, *said)
    return [found] if len(found.rows) else []


def recalibrate(model: Model, data: Stays) -> Model:
    """The death rates move together. The clusters stay as they are."""
    if not model.death_rates:
        raise MissingDataError(
            "This model gives no death rates, so it has no level to recalibrate."
        )
    if not (found := claims(model, data)):
        raise MissingDataError(TOO_FEW_DEATHS)
    rates = sigmoid(logit(np.array(model.death_rates)) + odds_shift(found[0].rows))
    return replace(model, death_rates=tuple(rates.tolist()))


def shareable(model: Model) -> Model:
    therapy = _bare(model.therapy) if model.therapy else None
    return replace(model, monitoring=_bare(model.monitoring), therapy=therapy, private=None)


def _risk_and_sofa(model: Model, batch: Cohort) -> pd.DataFrame:
    hourly = as_known(batch)
    ribbon = Ribbon.of(model.monitoring, monitoring_values(hourly, model.monitoring.own), hourly)
    cluster = ribbon.clusters[rows_at(hourly, OUTCOME_HOUR)]
    risk = np.where(cluster == NO_CLUSTER, np.nan, np.array(model.death_rates)[cluster])
    return pd.DataFrame({"risk": risk, "sofa": sofa_at(batch, OUTCOME_HOUR)})


def _bare(clustering: Clustering) -> Clustering:
    """Without the limits that decide nothing, which may be those of one patient's rare drug."""
    if clustering.rare:
        raise MissingDataError(
            f"Cluster {clustering.kind.code(clustering.rare[0])} holds under {FEWEST_PATIENTS} "
            "patients and would tell of them, so this model cannot become a file. Fit it with "
            f"fewer {clustering.kind} clusters, or on more patients."
        )
    telling = {name: clustering.sets[name] for name in clustering.telling}
    if clustering.kind is Kind.THERAPY:
        modes = clustering.modes[:, clustering.modes.any(axis=0)]
        return replace(clustering, sets=telling, modes=modes)
    # An hour has a cluster if any column has a value, so the others must stay.
    sets = dict.fromkeys(clustering.sets, _ANY_RANGE) | telling
    return replace(clustering, sets=sets, other_sets={})

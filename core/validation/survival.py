"""Survival in thirds of a model's prediction."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..features.case_mix import FEWEST_PATIENTS
from ..stats.survival import kaplan_meier

DAYS = 28
_THIRDS = ("Lower risk", "Middle risk", "Higher risk")


@dataclass(frozen=True, eq=False)
class Survival:
    outcome: str
    """What the curves show: "Alive", or "Not dead in hospital" where only that is known."""
    days: pd.DataFrame
    """By `group` and whole `day`: the share, its interval, and those `at_risk`."""
    anchor: str
    """What the days count from."""


def survival_by_third(rows: pd.DataFrame, stays: pd.DataFrame, anchor: str) -> Survival | None:
    """Each patient counts once, by their first listed stay. None where few deaths have a day."""
    from ..analyses.family import choose_horizon

    horizon = choose_horizon(stays, "auto")
    ends = horizon.outcomes(stays).set_index(stays.stay_id).query("watched > 0")
    first = rows.drop_duplicates("patient_id").join(ends, "stay_id").dropna(subset="days")
    if not horizon.name or (first.dead & (first.days <= DAYS)).sum() < FEWEST_PATIENTS:
        return None
    third = np.digitize(first.predicted, first.predicted.quantile([1 / 3, 2 / 3]), right=True)
    found = [
        {"group": name, "day": day, **vars(curve.at(day)), "at_risk": at_risk}
        for at, name in enumerate(_THIRDS)
        for own in [first[third == at]]
        if len(own) >= FEWEST_PATIENTS
        for curve in [kaplan_meier(own.days.to_numpy(), own.dead.to_numpy(), DAYS)]
        for day in range(DAYS + 1)
        for at_risk in [int((own.days.clip(lower=0) >= day).sum())]
    ]
    outcome = "Alive" if horizon.followed else f"Not dead {horizon.words}"
    return Survival(outcome, pd.DataFrame(found), anchor) if found else None

"""What marks a bed. The ward, the predictions and the evaluation all ask here."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...scores.checks import checks
from ...scores.critical import DEFAULT_LIMITS, Limits
from ...scores.hourly import Hourly
from ...scores.recent import new_critical
from ...scores.treatment import comfort_care
from .burden import warned
from .curves import risk_of_any
from .events import open_shares
from .model import Model
from .signs import assessable, severities

MARKING_CHECKS = ("untreated_sepsis", "culture_not_covered")


@dataclass(frozen=True, eq=False)
class Marks:
    """One row an hour."""

    risk: np.ndarray
    """NaN without a model, or without enough vital signs."""
    causes: pd.DataFrame
    """Whether each marks the bed: `warning`, `critical`, and each of `MARKING_CHECKS`."""
    critical: pd.DataFrame
    """The critical values that are new, and persist or are confirmed."""
    checks: pd.DataFrame
    """All the checks, with those that mark no bed."""

    @property
    def marked(self) -> np.ndarray:
        return any_cause(self.causes)


def any_cause(causes: pd.DataFrame) -> np.ndarray:
    return causes.to_numpy().max(axis=1)


def marks(
    hourly: Hourly,
    model: Model | None = None,
    limits: Limits = DEFAULT_LIMITS,
    recorded: Collection[str] | None = None,
) -> Marks:
    """Which hours are marked, and by what. None is under comfort care.

    Parameters
    ----------
    hourly
        The view as known, of whole stays.
    model
        Without one, critical values and the checks still mark. `Model.with_burden` sets how often
        it warns.
    limits
        A ward's own critical limits.
    recorded
        The variables that the source carries, as for `checks`.

    Examples
    --------
    >>> hourly = as_known(cohort)
    >>> marks(hourly, model).marked[hourly.last_rows]
    """
    risk = np.full(len(hourly), np.nan) if model is None else risk_by_hour(model, hourly)
    critical, held = new_critical(hourly, limits), checks(hourly, recorded)
    treated = ~comfort_care(hourly)
    threshold = 1.0 if model is None else model.threshold
    causes = {
        "warning": warned(np.where(treated, risk, np.nan), threshold, hourly.hour),
        "critical": critical.to_numpy().any(axis=1) & treated,
        **{name: held[name].to_numpy() for name in MARKING_CHECKS},
    }
    return Marks(risk, pd.DataFrame(causes, copy=False), critical, held)


def risk_by_hour(model: Model, hourly: Hourly) -> np.ndarray:
    risk = risk_of_any(model.curves.log_odds(severities(hourly)), open_shares(hourly))
    return np.where(assessable(hourly), risk, np.nan)

"""The forecast for one patient at one hour, and whether it may be shown."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from ...records import Cohort
from ...scores.critical import DEFAULT_LIMITS, Limits
from ...scores.hourly import as_known
from ...scores.sofa import sofa
from ...stats.verdict import Verdict
from .model import Model
from .state import critical_hours, map_dipped
from .steps import Starts, starts


class Withheld(StrEnum):
    """Why no forecast is shown, as a sentence."""

    NO_SOFA = "No organ has been assessed at this hour, so there is no SOFA to forecast."
    COMFORT = "There is no forecast under comfort care."
    WORSE = "The SOFA forecast is withheld: it did worse than letting the present values persist."
    CRITICAL = "The SOFA forecast is withheld: it would miss what this may lead to."


@dataclass(frozen=True)
class Outlook:
    hour: int
    sofa: float
    organs_assessed: int
    next_sofa: float
    low: float
    high: float
    """With `low`, the 90% interval."""
    rises_foreseen: float
    """The share of rises that this model foresaw in patients it never saw; NaN if none rose."""
    map_dip: float | None
    """A critical MAP within the hour, from which the latest value has recovered."""
    withheld: Withheld | None


def outlook(model: Model, stay: Cohort, hour: int, limits: Limits = DEFAULT_LIMITS) -> Outlook:
    """Forecast one stay's SOFA four hours on, from what was known at `hour`.

    Parameters
    ----------
    model
        From `fit`.
    stay
        A cohort of one stay.
    hour
        Since admission or the anchor, within the stay.
    limits
        What counts as a critical value, where a ward has its own.

    Returns
    -------
    The numbers of `predict`. Show them only if `withheld` is None.
    """
    hourly = as_known(stay)
    now = starts(hourly)[hour : hour + 1]
    value, low, high = model.forecaster(now)[:, 0].round(3).tolist()
    return Outlook(
        hour,
        float(now.sofa[0]),
        int(sofa(hourly).organs_assessed[hour]),
        value,
        low,
        high,
        model.forecaster.rises_foreseen,
        float(now.map[0]) if map_dipped(hourly, limits)[hour] else None,
        _withheld(model, now, value, critical_hours(hourly, limits)[hour]),
    )


def _withheld(model: Model, now: Starts, next_sofa: float, critical: bool) -> Withheld | None:
    if np.isnan(next_sofa):
        return Withheld.NO_SOFA
    if now.comfort[0]:
        return Withheld.COMFORT
    if model.forecaster.verdict is Verdict.WORSE:
        return Withheld.WORSE
    if critical and round(next_sofa) <= now.sofa[0]:
        return Withheld.CRITICAL
    return None

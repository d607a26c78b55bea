"""A vasoactive drug's rate at one hour of one stay, in the unit in which it is known."""

from dataclasses import dataclass

import numpy as np

from ..concepts.variables import VARIABLES
from ..records import NOT_PER_KG, TRACE_RATE
from ..scores.hourly import Hourly
from ..scores.infusions import infusions
from ..scores.treatment import drug_rate

VASOACTIVE = tuple(name for name, v in VARIABLES.items() if v.group == "vasoactive")


@dataclass(frozen=True)
class Rate:
    value: float
    """NaN when the drug runs at an unknown dose."""
    unit: str


def rate_at(hourly: Hourly, drug: str, hour: int) -> Rate | None:
    """None when the drug is not running. Without a weight, the rate is for the whole patient."""
    rate, unit = float(drug_rate(hourly, drug)[hour]), VARIABLES[drug].unit
    if rate == 0:
        return None
    if rate > TRACE_RATE:
        return Rate(rate, unit)
    periods, now = infusions(hourly, drug), hourly.now[hour]
    running = (periods.noticed <= now) & (periods.end > now)
    whole = periods.value[running & hourly.says(periods.detail, [NOT_PER_KG], "detail")]
    return Rate(float(whole.max()), unit.replace("/kg", "")) if len(whole) else Rate(np.nan, unit)

"""Whether an organ is failing, as SEP-1 and the Surviving Sepsis Campaign count it."""

import numpy as np
import pandas as pd

from ..concepts.bands import meets
from .hourly import Hourly, cached_on_cohort, over_whole_stay
from .recent import supports
from .spells import lately_begun

FAILING = {
    "map": ("<", 65),
    "sbp": ("<", 90),
    "lactate": (">", 2),
    "creatinine": (">", 2),
    "bilirubin": (">", 2),
    "platelets": ("<", 100),
    "inr": (">", 1.5),
}
"""In standard units."""
_VENTILATION_NEW_FOR = 24


@cached_on_cohort
@over_whole_stay
def failing_organs(hourly: Hourly) -> pd.DataFrame:
    """A column for each sign of failure, by the latest values that hold.

    The signs are `vasopressor`, the variables of `FAILING`, and a new `ventilation`.
    """
    signs = {name: meets(hourly.for_banding(name), *limit) for name, limit in FAILING.items()}
    signs["creatinine"] &= (hourly.cohort.stays.chronic_dialysis != 1).to_numpy()[hourly.stay]
    given = supports(hourly)
    new = lately_begun(given["ventilation"], hourly.hour, _VENTILATION_NEW_FOR)
    signs = {"vasopressor": given["vasopressor"], **signs, "ventilation": new}
    return pd.DataFrame(signs, copy=False)


def organ_failing(hourly: Hourly) -> np.ndarray:
    return failing_organs(hourly).to_numpy().max(axis=1)

"""Every score of every hour in one table."""

import numpy as np
import pandas as pd

from ..concepts.variables import VARIABLES
from ..records import Cohort
from .conventions import convention_named
from .hourly import final
from .screening import news2, qsofa, sirs
from .sepsis3 import sepsis_flags
from .sofa import ORGANS, sofa
from .sofa2 import sofa2

_MEASURED = (
    "heart_rate sbp dbp map resp_rate spo2 temperature weight gcs gcs_eye gcs_verbal gcs_motor "
    "pao2 paco2 ph lactate fio2 gas_fio2 oxygen_flow "
    "platelets wbc bands bilirubin creatinine potassium bicarbonate urine"
)
SCORED = frozenset(_MEASURED.split()) | {
    name for name, variable in VARIABLES.items() if variable.kind not in ("measurement", "volume")
}
"""The variables that a score may read."""


def score_table(cohort: Cohort, convention: str = "bedside") -> pd.DataFrame:
    """Points are whole numbers, empty where not assessed; marks are 1 or 0."""
    hourly = final(cohort, convention_named(convention))
    first, second, flags = sofa(hourly), sofa2(hourly), sepsis_flags(hourly)
    scores: dict[str, pd.Series | np.ndarray]
    scores = {name: first[name] for name in ("sofa", *(f"sofa_{organ}" for organ in ORGANS))}
    scores |= {"sofa2": second.sofa2, "sirs": sirs(hourly), "qsofa": qsofa(hourly)}
    scores |= {"news2": news2(hourly), "sepsis3": flags.sepsis3}
    for rest in (flags, first, second):
        scores |= {name: rest[name] for name in rest.columns if name not in scores}
    whole = {name: _whole_numbers(np.asarray(column, float)) for name, column in scores.items()}
    return pd.DataFrame(
        {name: hourly.rows[name] for name in hourly.rows.columns} | whole, copy=False
    )


def _whole_numbers(values: np.ndarray) -> pd.arrays.IntegerArray:
    missing = np.isnan(values)
    return pd.arrays.IntegerArray(np.where(missing, 0, values).astype("int8"), missing)

"""Treatments, which every clinical database records in much the same shape."""

import re

import numpy as np
import pandas as pd

from ..arrays import text_column
from ..concepts.units import conversion
from ..report import ImportReport
from .raw import events_of, matches, only, relabelled

INFUSION_HOLDS = pd.Timedelta(hours=4)
"""Rates are charted about hourly, and a stop is often not charted at all."""

MACHINE_CHARTED_EVERY = pd.Timedelta(hours=4)

_A_MOMENT = pd.Timedelta(minutes=1)
_FOR_DELIRIUM = re.compile(
    "haloperidol|haldol|quetiapine|seroquel|olanzapine|zyprexa|ziprasidone|geodon", re.IGNORECASE
)


def rates(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """Vasoactive rates. A database that gives no unit does not mean the standard one."""
    pairs = rows.variable.astype("str") + " " + rows.unit.astype("str")
    dosed = relabelled(
        pairs, lambda pair: pair if conversion(*pair.split(" ", 1)) else None
    ).notna()
    told = dosed.groupby([rows.stay_id, rows.variable, rows.time], dropna=False).transform("any")
    unitless = ~matches(rows.unit, "/") & (rows.value > 0)
    rows = rows.assign(
        value=rows.value.mask(unitless),
        text=pd.Series(text_column(rows, "text"), rows.index, "str").mask(unitless, "running"),
    )
    return events_of(only(rows, dosed | ~told, "pump rate charted beside its dose", report))


def sedation(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """The periods in which a sedative ran. They may overlap, so none says "no"."""
    rows = only(rows, rows.value > 0, "sedative not running", report)
    return _on(rows, "sedated")


def treats_delirium(drug: str) -> bool:
    return bool(_FOR_DELIRIUM.search(drug))


def delirium_doses(rows: pd.DataFrame) -> pd.DataFrame:
    """A row without an end is one dose."""
    end = rows.time + _A_MOMENT
    return _on(rows.assign(end=np.fmax(rows.get("end", end), end)), "delirium_drug")


def machines(rows: pd.DataFrame) -> pd.DataFrame:
    """Each `variable` is charted every few hours for as long as its machine runs."""
    return _on(rows.assign(end=rows.time + MACHINE_CHARTED_EVERY), rows.variable)


def _on(rows: pd.DataFrame, variable: str | pd.Series) -> pd.DataFrame:
    return events_of(rows, variable=variable, text="yes", value=np.nan, unit=None)


def care_limits(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """From `limit`: full, limited or comfort. Of several at one moment, the strictest counts."""
    rows = rows.assign(
        rank=pd.Index(["full", "limited", "comfort"]).get_indexer(pd.Index(rows.limit))
    )
    rows = rows.sort_values("rank").drop_duplicates(["stay_id", "time"], keep="last")
    return [
        events_of(rows, variable="treatment_limit", value=rows["rank"] >= 1, text=None),
        events_of(rows, variable="comfort_care", value=rows["rank"] == 2, text=None),
    ]

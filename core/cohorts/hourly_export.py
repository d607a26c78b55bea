"""A stored cohort's hourly table, a part at a time."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from ..concepts.variables import VARIABLES
from ..features.batches import stay_batches
from ..records import Cohort
from ..scores.antibiotic_readings import ANTIBIOTIC_VARIABLES
from ..scores.antibiotics import antibiotic_days
from ..scores.consciousness import charted_gcs, coma_scores, holding_gcs
from ..scores.covering import pick
from ..scores.hourly import Hourly, final
from ..scores.table import score_table
from ..scores.treatment import drug_rate
from ..store.workspace import Workspace
from ..summaries import summary_of

_HOURS_AT_ONCE = 40_000
"""Few, since each part is turned into text."""
_DECIMALS = 6  # conversions leave noise in the last digits
_GCS = frozenset({"gcs", "gcs_eye", "gcs_verbal", "gcs_motor"})
_JUDGED_BY = {
    "suspected_infection": "sepsis3",
    "sepsis3": "sepsis3",
    "septic_shock": "septic_shock",
}


def hourly_table(cohort: Cohort, variables: Collection[str]) -> pd.DataFrame:
    """The scores, then each variable in its standard unit as the hour ends; volumes by the hour."""
    hourly = final(cohort)
    wanted = [v for v in (VARIABLES | dict(cohort.own.variables)).values() if v.name in variables]
    columns = {
        v.name: _column(hourly, v.name, v.kind) for v in wanted if v.kind not in ("drug", "culture")
    }
    if _GCS.intersection(variables):
        columns["gcs"] = charted_gcs(hourly)
        columns["gcs_scored"] = pick(coma_scores(hourly, False).value, holding_gcs(hourly, False))
    if ANTIBIOTIC_VARIABLES.intersection(variables):
        columns["antibiotics"] = _antibiotics(hourly)
    return pd.concat([score_table(cohort), pd.DataFrame(columns, copy=False)], axis=1)


def hourly_tables(workspace: Workspace, name: str) -> Iterator[pd.DataFrame]:
    """With the same columns in every part."""
    variables = workspace.cohorts.manifest(name).coverage
    summary = summary_of(workspace, name)
    unjudged = {flag: summary.stay_id[summary[by].isna()] for flag, by in _JUDGED_BY.items()}
    for batch in workspace.cohorts.batches(name):
        for part in stay_batches(batch, _HOURS_AT_ONCE):
            table = hourly_table(part, variables)
            for flag, stays in unjudged.items():
                unknown = table.stay_id.isin(stays[stays.isin(part.stays.stay_id)])
                table[flag] = table[flag].mask(unknown & (table[flag] == 0))
            yield table


def _column(hourly: Hourly, name: str, kind: str) -> np.ndarray | pd.api.extensions.ExtensionArray:
    if kind == "state":
        return pd.Series(hourly.state(name)).astype("str").array
    if kind == "rate":
        return drug_rate(hourly, name).round(_DECIMALS)
    return (hourly.total(name, 1) if kind == "volume" else hourly.last(name)).round(_DECIMALS)


def _antibiotics(hourly: Hourly) -> pd.api.extensions.ExtensionArray:
    names = np.full(len(hourly), "", object)
    for drug, day in antibiotic_days(hourly).items():
        running = day.to_numpy() > 0
        names[running] += f" + {drug}"
    return pd.Series(names, dtype="str").str.removeprefix(" + ").replace("", None).array

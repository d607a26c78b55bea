"""A stored cohort's hourly table as CSV or Parquet, a part at a time."""

import io
from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..concepts.variables import VARIABLES
from ..export import csv_bytes
from ..features.batches import stay_batches
from ..records import Cohort
from ..scores.antibiotic_readings import ANTIBIOTIC_VARIABLES
from ..scores.antibiotics import antibiotic_days
from ..scores.hourly import Hourly, final
from ..scores.table import score_table
from ..scores.treatment import drug_rate
from ..store.workspace import Workspace

_HOURS_AT_ONCE = 40_000
"""Few, since each part is turned into text."""
_DECIMALS = 6  # conversions leave noise in the last digits


def hourly_table(cohort: Cohort, variables: Collection[str]) -> pd.DataFrame:
    """The scores, then each variable in its standard unit as the hour ends; volumes by the hour."""
    hourly = final(cohort)
    wanted = [v for v in VARIABLES.values() if v.name in variables]
    columns = {
        v.name: _column(hourly, v.name, v.kind) for v in wanted if v.kind not in ("drug", "culture")
    }
    if ANTIBIOTIC_VARIABLES.intersection(variables):
        columns["antibiotics"] = _antibiotics(hourly)
    return pd.concat([score_table(cohort), pd.DataFrame(columns, copy=False)], axis=1)


def hourly_tables(workspace: Workspace, name: str) -> Iterator[pd.DataFrame]:
    """With the same columns in every part."""
    variables = workspace.cohorts.manifest(name).coverage
    for batch in workspace.cohorts.batches(name):
        for part in stay_batches(batch, _HOURS_AT_ONCE):
            yield hourly_table(part, variables)


def as_csv(tables: Iterator[pd.DataFrame]) -> Iterator[bytes]:
    for number, table in enumerate(tables):
        yield csv_bytes(table, header=number == 0)


def as_parquet(tables: Iterator[pd.DataFrame]) -> Iterator[bytes]:
    sink = io.BytesIO()
    part = pa.Table.from_pandas(next(tables), preserve_index=False)
    with pyarrow.parquet.ParquetWriter(sink, part.schema, compression="zstd") as writer:
        writer.write_table(part)
        for table in tables:
            # Arrow counts what it has written itself, so the buffer can be emptied.
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
            writer.write_table(pa.Table.from_pandas(table, part.schema, preserve_index=False))
    yield sink.getvalue()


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

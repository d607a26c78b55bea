"""A stored cohort's tables as CSV or Parquet, a part at a time."""

import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from ..errors import AtlasError
from ..export import csv_bytes
from ..outcomes import days_after
from ..records import ADMISSION, ANCHORED_AT, Cohort
from ..scores.definitions import DEFINITIONS
from ..scratch import scratch
from ..store.workspace import Workspace
from . import event_export
from .hourly_export import hourly_tables
from .stay_table import stay_table

_STAYS_AT_ONCE = 20_000
Parts = Iterator[pd.DataFrame]
"""At least one, and each with the same columns."""


@dataclass(frozen=True)
class Table:
    label: str
    parts: Callable[[Workspace, str], Parts]


def _stays(workspace: Workspace, name: str) -> Parts:
    # The summary's own onset is there again under the name of its definition.
    stays = stay_table(workspace, name).run().drop(columns=["watched_until", "onset", "onset_hour"])
    stays, manifest = stays.drop(columns="record_ends"), workspace.cohorts.manifest(name)
    timed = [fact.name for fact in manifest.own.facts_of_kind("time")]
    starts = stays.get(ANCHORED_AT, stays.admitted)
    if manifest.anchor != ADMISSION:
        timed += ["admitted", *(f"{key}_onset" for key in DEFINITIONS)]
        stays = stays.join(days_after(stays, starts).add_suffix(".from_anchor"))
    for time in timed:
        stays[f"{time}.offset"] = event_export.offsets(stays[time].to_numpy(), starts.to_numpy())
    for column in stays.select_dtypes("datetime"):
        stays[column] = stays[column].where(stays.clock != "none")
    for first in range(0, len(stays), _STAYS_AT_ONCE):
        yield stays[first : first + _STAYS_AT_ONCE]


def _by_batch(table: Callable[[Cohort], pd.DataFrame], workspace: Workspace, name: str) -> Parts:
    return map(table, workspace.cohorts.batches(name))


TABLES = {
    "hourly": Table("Hourly table", hourly_tables),
    "stays": Table("Stays", _stays),
    "cultures": Table("Cultures", partial(_by_batch, event_export.cultures)),
    "susceptibilities": Table(
        "Susceptibilities", partial(_by_batch, event_export.susceptibilities)
    ),
    "doses": Table("Antibiotic doses", partial(_by_batch, event_export.doses)),
    "own": Table("Own measurements", partial(_by_batch, event_export.own_measurements)),
}


def table_parts(workspace: Workspace, name: str, table: str) -> Parts:
    """It refuses at once, but reads nothing until a part is asked for."""
    if table not in TABLES:
        raise AtlasError(f"No table is named {table!r}. Choose from {', '.join(TABLES)}.")
    if (manifest := workspace.cohorts.manifest(name)).kind != "stays":
        raise AtlasError(f"{name!r} is a table of samples, and has no ICU stays.")
    parts = TABLES[table].parts(workspace, name)
    if manifest.anchor == ADMISSION:
        return parts
    return (part.assign(anchor=pd.Series(manifest.anchor, part.index, "str")) for part in parts)


def as_csv(tables: Parts) -> Iterator[bytes]:
    for number, table in enumerate(tables):
        yield csv_bytes(table, header=number == 0)


def as_parquet(tables: Parts) -> Iterator[bytes]:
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


FORMATS = {"csv": as_csv, "parquet": as_parquet}


def write_table(parts: Parts, path: Path) -> None:
    """The file's ending tells its format. A failure leaves any earlier file as it was."""
    if (ending := path.suffix.lower().lstrip(".")) not in FORMATS:
        raise AtlasError(f"{path} must end in .csv or .parquet.")
    try:
        with scratch(path.parent) as folder:
            with (folder / path.name).open("wb") as file:
                file.writelines(FORMATS[ending](parts))
            (folder / path.name).replace(path)
    except OSError as error:
        raise AtlasError(f"{path} cannot be written: {error.strerror}.") from error

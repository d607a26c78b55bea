"""What every CLIF table needs: the mapping of its categories, and its times."""

import re
from pathlib import Path

import pandas as pd

from ...concepts.variables import read_data_file
from ...records import TIME
from ..files import Source
from ..raw import relabelled
from ..scan import MOMENT, TEXT, Columns, load

ITEMS = read_data_file(Path(__file__).with_name("items.toml"))
Parts = list[pd.DataFrame]


def mapped(categories: pd.Series, section: str) -> pd.Series:
    """CLIF 2.1 has "Room Air" where 3.0 has "room_air", so only the words are compared."""
    return relabelled(
        categories, lambda name: ITEMS[section].get("_".join(re.findall("[a-z0-9]+", name.lower())))
    )


def stores_times(source: Source, table: str) -> bool:
    """Parquet does. In CSV they come with or without an offset, so they are read as text."""
    member = source.table(table)
    return member is None or member.format == "parquet"


def with_instants(rows: pd.DataFrame) -> pd.DataFrame:
    """Every `_dttm` column in UTC, which CLIF prescribes for a time without an offset too."""
    parsed = {}
    for name in rows.columns[rows.columns.str.endswith("_dttm")]:
        if rows[name].dtype.kind != "M":
            codes, written = pd.factorize(rows[name])
            times = pd.to_datetime(
                written.astype("str"), utc=True, format="ISO8601", errors="coerce"
            )
            parsed[name] = times.tz_localize(None).astype(TIME).array.take(codes, allow_fill=True)
    return rows.assign(**parsed)


def small_table(source: Source, table: str, required: str, optional: str = "") -> pd.DataFrame:
    """Times and texts; names are apart by spaces."""
    time = MOMENT if stores_times(source, table) else TEXT
    columns: Columns = {
        name: time if name.endswith("_dttm") else TEXT for name in f"{required} {optional}".split()
    }
    return with_instants(load(source.table(table), columns, optional.split()).to_pandas())

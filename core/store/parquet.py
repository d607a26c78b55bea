"""A cohort or a sample table as Parquet files in one folder."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ..arrays import spans, stack_categories
from ..concepts.own import Own
from ..errors import AtlasError
from ..records import ADMISSION, EVENT_COLUMNS, TIME, Cohort, SampleTable, stay_columns
from .checksums import Sums, check

_ROWS_PER_GROUP = 32_768  # a patient's page reads only the groups that hold the stay
_GROUPS_AT_ONCE = 16
_ARROW_TYPES = {
    "category": pa.dictionary(pa.int32(), pa.string()),
    TIME: pa.timestamp("s"),
    "float64": pa.float64(),
    "int8": pa.int8(),
}
_STORED = {name: kind for name, kind in EVENT_COLUMNS.items() if name != "stay_id"}
_EVENTS = pa.schema({name: _ARROW_TYPES[kind] for name, kind in _STORED.items()})


def write_cohort(folder: Path, batches: Iterable[Cohort]) -> Own:
    """Events follow the order of the stays, whose `events` column says how many each has."""
    stays, own, anchor = [], Own(), ADMISSION
    with pq.ParquetWriter(folder / "events.parquet", _EVENTS, write_statistics=False) as writer:
        for batch in batches:
            own, anchor = Own.joined([own, batch.own]), batch.anchor
            stays.append(batch.stays.assign(events=batch.event_counts()))
            columns = [pa.array(batch.events[name].array) for name in _STORED]
            writer.write_table(
                pa.table(columns, names=list(_STORED)).cast(_EVENTS), _ROWS_PER_GROUP
            )
    listed = pd.concat(stays, ignore_index=True)
    for repeated in listed.stay_id[listed.stay_id.duplicated()][:1]:
        raise AtlasError(f"Stay {repeated!r} is listed twice.")
    if own:  # in the file, so that the fingerprint changes with a label or a unit
        listed.attrs = {"own": own.to_json()}
    if anchor != ADMISSION:
        listed.attrs["anchor"] = anchor
    listed.to_parquet(folder / "stays.parquet", index=False)
    return own


class CohortFiles:
    """Reads any stays without reading the others, and checks the bytes that it reads."""

    def __init__(self, folder: Path, simulated: bool, sums: Mapping[str, Sums]) -> None:
        stays = _read_checked(folder / "stays.parquet", sums)
        self.own = Own.from_json(stays.attrs.pop("own", {}))
        self.anchor = stays.attrs.pop("anchor", ADMISSION)
        columns = stay_columns(self.own, self.anchor)
        self.stays = stays.reindex(columns=list(columns)).astype(columns)  # older files have fewer
        self.ids = pd.Index(self.stays.stay_id)
        self.offsets = np.append(0, np.cumsum(stays.events.to_numpy()))
        self._path, self.simulated = folder / "events.parquet", simulated
        self._sums = sums[self._path.name]
        footer_start = _check_footer(self._path, self._sums)
        self._footer = pq.read_metadata(self._path)
        groups = [self._footer.row_group(at) for at in range(self._footer.num_row_groups)]
        self._group_offsets = np.cumsum([0, *(group.num_rows for group in groups)])
        firsts = (group.column(0) for group in groups)
        starts = [first.dictionary_page_offset or first.data_page_offset for first in firsts]
        self._group_bytes = [*starts, footer_start]

    def read(self, chosen: np.ndarray) -> Cohort:
        """The stays with these row numbers, which rise."""
        counts = self.offsets[chosen + 1] - self.offsets[chosen]
        stored = _columns(self._tables(self.offsets[chosen], counts), counts.sum())
        stays = self.stays.take(chosen).reset_index(drop=True)
        codes = np.repeat(np.arange(len(stays), dtype="int32"), counts)
        stay_id = pd.Categorical.from_codes(codes, pd.Index(stays.stay_id), validate=False)
        events = pd.DataFrame({"stay_id": stay_id, **stored}, copy=False)
        return Cohort(stays, events, self.simulated, own=self.own, anchor=self.anchor)

    def _tables(self, firsts: np.ndarray, counts: np.ndarray) -> Iterator[pa.Table]:
        """These runs of rows, from a few neighbouring groups at a time."""
        firsts, stops = firsts[counts > 0], (firsts + counts)[counts > 0]
        low = np.searchsorted(self._group_offsets, firsts, side="right") - 1
        wanted = np.unique(spans(low, np.searchsorted(self._group_offsets, stops) - low))
        breaks = (np.diff(wanted) > 1) | (wanted[1:] % _GROUPS_AT_ONCE == 0)
        with pq.ParquetFile(self._path, metadata=self._footer, pre_buffer=False) as file:
            for groups in np.split(wanted, np.flatnonzero(breaks) + 1) if len(wanted) else ():
                edges = [groups[0], groups[-1] + 1]
                check(self._path, self._sums, *(self._group_bytes[edge] for edge in edges))
                table = file.read_row_groups(groups.tolist(), use_threads=len(groups) > 2)
                start, end = self._group_offsets[edges]
                runs = slice(np.searchsorted(stops, start, "right"), np.searchsorted(firsts, end))
                begin, stop = (edge[runs].clip(start, end) - start for edge in (firsts, stops))
                # A slice keeps all of its groups in memory, which a scattered sample cannot afford.
                if (begin[1:] == stop[:-1]).all() and 2 * (stop[-1] - begin[0]) > end - start:
                    yield table.slice(begin[0], stop[-1] - begin[0]).cast(_EVENTS)
                else:
                    yield table.take(spans(begin, stop - begin)).cast(_EVENTS)


def write_samples(folder: Path, table: SampleTable) -> None:
    table.values.to_parquet(folder / "values.parquet", index=True)
    table.labels.to_parquet(folder / "labels.parquet", index=True)


def read_samples(folder: Path, simulated: bool, sums: Mapping[str, Sums]) -> SampleTable:
    values = _read_checked(folder / "values.parquet", sums)
    return SampleTable(values, _read_checked(folder / "labels.parquet", sums), simulated)


def _read_checked(path: Path, sums: Mapping[str, Sums]) -> pd.DataFrame:
    check(path, sums[path.name])
    return pd.read_parquet(path)


def _check_footer(path: Path, sums: Sums) -> int:
    """Gives where it starts. A Parquet file ends with its footer's length and four letters."""
    tail = sums.size - 8
    check(path, sums, tail)
    with path.open("rb") as file:
        file.seek(tail)
        start = tail - int.from_bytes(file.read(4), "little")
    check(path, sums, start)
    return start


def _columns(tables: Iterable[pa.Table], rows: int) -> dict[str, pd.Categorical | np.ndarray]:
    """Each table is copied in and dropped, since holding them all would treble the memory."""
    numbers = {name: np.empty(rows, kind) for name, kind in _STORED.items() if kind != "category"}
    texts: dict[str, list[pd.Categorical]] = {name: [] for name in _STORED if name not in numbers}
    done = 0
    for table in _merged(tables) if rows else [_EVENTS.empty_table()]:
        for name, column in numbers.items():
            column[done : done + len(table)] = table[name].to_numpy()
        for name, parts in texts.items():
            parts.append(_categories(table[name]))
        done += len(table)
    return {
        name: stack_categories(texts[name]) if name in texts else numbers[name] for name in _STORED
    }


def _merged(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """A scattered sample comes in thousands of small tables, and each costs pandas milliseconds."""
    held: list[pa.Table] = []
    for table in tables:
        held.append(table)
        if sum(map(len, held)) >= _ROWS_PER_GROUP * _GROUPS_AT_ONCE // 2:
            yield pa.concat_tables(held)
            held = []
    if held:
        yield pa.concat_tables(held)


def _categories(column: pa.ChunkedArray) -> pd.Categorical:
    whole = column.unify_dictionaries().combine_chunks()
    words = pd.Index(whole.dictionary.to_pylist(), dtype="str")
    return pd.Categorical.from_codes(whole.indices.fill_null(-1).to_numpy(), words, validate=False)

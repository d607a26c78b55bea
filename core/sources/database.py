"""Reading a clinical database of many large tables, a batch of whole patients at a time."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..parallel import BATCHES_AT_ONCE
from ..records import Cohort
from ..report import ImportReport
from .files import Source
from .options import ReadOptions
from .raw import UNUSED
from .scan import INTEGER, MOMENT, NUMBER, TEXT, Columns, scan
from .spool import Spool

_SHARE_SCANNING = 0.6


@dataclass(frozen=True)
class Table:
    """A table, its columns by type (names apart by spaces), and what makes events of its rows."""

    name: str
    events: Callable[..., list[pd.DataFrame]]
    integers: str = ""
    times: str = ""
    numbers: str = ""
    texts: str = ""
    where: tuple[str, Collection[object]] | None = None
    optional: str = ""
    """The columns that a download may lack."""
    naming: tuple[str, Callable[[str], bool]] | None = None
    """As `where`, for a column of free text: which of its texts are wanted."""

    @property
    def columns(self) -> Columns:
        kinds = [
            (self.integers, INTEGER),
            (self.times, MOMENT),
            (self.numbers, NUMBER),
            (self.texts, TEXT),
        ]
        return {name: kind for names, kind in kinds for name in names.split()}


Rows = Iterator[tuple[Table, pd.DataFrame]]


@dataclass(frozen=True)
class Database:
    tables: Sequence[Table]
    owner: str
    """The id by which rows are grouped: a column of the stays, and of every table."""
    owners_per_batch: int
    cohort: Callable[[pd.DataFrame, Rows, ImportReport], Cohort]
    """Makes a batch from its stays and each table's rows, whose texts come as categories."""

    def batches(
        self, source: Source, stays: pd.DataFrame, options: ReadOptions, report: ImportReport
    ) -> Iterator[Cohort]:
        owners = pa.array(stays[self.owner])
        owners = owners.cast(INTEGER if pa.types.is_integer(owners.type) else TEXT)

        def take(batch: int) -> tuple[pd.DataFrame, list[pa.Table]]:
            own = stays[stays[self.owner].isin(spool.owners_of(batch).to_pylist())]
            stored = [spool.take(t.name, batch, self._schema(t, owners.type)) for t in self.tables]
            return own.reset_index(drop=True), stored

        with Spool(owners, self.owners_per_batch) as spool:
            self._gather(source, spool, owners.type, options, report)
            built = options.spread(self._build, map(take, range(spool.batches)), BATCHES_AT_ONCE)
            for done, (cohort, its_report) in enumerate(built):
                share = _SHARE_SCANNING + (1 - _SHARE_SCANNING) * done / spool.batches
                options.progress(share, "Checking the records")
                report.add(its_report)
                yield cohort

    def _build(self, taken: tuple[pd.DataFrame, list[pa.Table]]) -> tuple[Cohort, ImportReport]:
        rows, report = zip(self.tables, map(_frame, taken[1]), strict=True), ImportReport()
        return self.cohort(taken[0], rows, report), report

    def _schema(self, table: Table, owner_type: pa.DataType) -> pa.Schema:
        return pa.schema({self.owner: owner_type, **table.columns})

    def _gather(
        self,
        source: Source,
        spool: Spool,
        owner_type: pa.DataType,
        options: ReadOptions,
        report: ImportReport,
    ) -> None:
        for done, table in enumerate(self.tables):
            options.progress(_SHARE_SCANNING * done / len(self.tables), f"Reading {table.name}")
            if member := source.table(table.name):
                columns = {self.owner: owner_type, **table.columns}
                blocks = scan(member, columns, table.where, report, table.optional.split())
                if table.naming:
                    blocks = _named(blocks, *table.naming, f"{UNUSED} ({table.name})", report)
                report.leave_out("outside the ICU stay", spool.add(table.name, blocks, self.owner))
        if absent := [table.name for table in self.tables if not source.table(table.name)]:
            report.note(f"These tables are absent: {', '.join(absent)}.")


def _named(
    blocks: Iterator[pa.RecordBatch],
    column: str,
    wanted: Callable[[str], bool],
    reason: str,
    report: ImportReport,
) -> Iterator[pa.RecordBatch]:
    for block in blocks:
        texts = [text for text in pc.unique(block[column]).to_pylist() if text and wanted(text)]
        kept = block.filter(pc.is_in(block[column], pa.array(texts, TEXT)))
        report.leave_out(reason, len(block) - len(kept))
        yield kept


def _frame(stored: pa.Table) -> pd.DataFrame:
    return stored.to_pandas(strings_to_categorical=True, split_blocks=True, use_threads=False)

"""Streaming the large tables of a published database, whose layout is known."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from ..errors import AtlasError
from ..parallel import in_order
from ..report import ImportReport
from .files import Member
from .parquet import open_parquet
from .raw import UNUSED
from .text import open_text, read_text

INTEGER, NUMBER, TEXT, MOMENT = pa.int64(), pa.float64(), pa.string(), pa.timestamp("s")
Columns = Mapping[str, pa.DataType]
_BLOCK_BYTES = 8 << 20
_LONGEST_ROW = 1 << 18


def header(member: Member) -> list[str]:
    """The table's column names, as written."""
    if member.format == "parquet":
        with member.open() as stream:
            return list(pyarrow.parquet.read_schema(stream).names)
    line = read_text(member, most_bytes=_LONGEST_ROW).partition("\n")[0]
    return next(csv.reader(io.StringIO(line, newline="")), [])


def scan(
    member: Member,
    columns: Columns,
    where: tuple[str, Collection[object]] | None = None,
    report: ImportReport | None = None,
    optional: Collection[str] = (),
) -> Iterator[pa.RecordBatch]:
    """Blocks of the given columns, named in lower case, with types that are never inferred.

    `where` keeps the rows whose column holds one of the values; `report` counts the others.
    An `optional` column that the table lacks comes back empty.
    """
    names = header(member)
    written = {name.strip().lower(): name for name in names}
    absent = [name for name in columns if name not in written and name not in optional]
    if absent:
        other_separator = len(names) == 1 and re.search("[;\t|]", names[0])
        cause = " Its columns must be separated by commas." if other_separator else ""
        raise AtlasError(f"{member.name} has no column {absent[0]!r}.{cause}")
    present = [name for name in columns if name in written]
    types = {written[name]: columns[name] for name in present}
    # Only the filter's column is converted for every row; the others wait until it is applied.
    first_pass = {name: pa.binary() for name in types} if where else dict(types)
    if where:
        wanted = trimmed(pa.array(list(where[1]), columns[where[0]]))
        first_pass[written[where[0]]] = wanted.type

    def convert(piece: pa.RecordBatch | pa.Buffer) -> tuple[int, pa.RecordBatch | pa.ArrowInvalid]:
        try:
            block = _parse(piece, names, first_pass) if isinstance(piece, pa.Buffer) else piece
            block, rows = block.select(list(types)).rename_columns(present), len(block)
            if where:
                keys = trimmed(block[where[0]].cast(wanted.type))
                block = block.take(_places_of(keys, wanted))
            return rows, _typed(block, columns)
        except pa.ArrowInvalid as error:
            return 0, _with_row(error, piece, names, types)

    read = kept = 0
    try:
        for rows, block in in_order(convert, _pieces(member, list(types))):
            if isinstance(block, pa.ArrowInvalid):
                raise block
            read, kept = read + rows, kept + len(block)
            member.budget.count(member.name, read, 0)
            yield block
    except pa.ArrowInvalid as error:
        cause = re.sub(r"Row #(\d+)", lambda row: f"row {read + 1 + int(row[1])}", str(error))
        raise AtlasError(f"{member.name}: {cause}") from error
    if report is not None:
        report.leave_out(f"{UNUSED} ({member.stem})", read - kept)


def load(member: Member | None, columns: Columns, optional: Collection[str] = ()) -> pa.Table:
    """A small table, whole; empty when the source lacks it."""
    blocks = scan(member, columns, optional=optional) if member else []
    return pa.Table.from_batches(blocks, pa.schema(columns))


def _pieces(member: Member, columns: list[str]) -> Iterator[pa.RecordBatch | pa.Buffer]:
    """Parquet's blocks, or runs of whole CSV rows, which several cores can then parse at once."""
    if member.format == "parquet":
        with member.open() as stored:
            yield from open_parquet(member, stored, encoded=False).iter_batches(columns=columns)
        return
    with open_text(member) as stream:
        if b"\r" in stream.readline(_LONGEST_ROW).rstrip(b"\r\n"):
            raise AtlasError(
                f"{member.name} ends its lines with a carriage return alone. "
                "Save it with Windows or Unix line ends."
            )
        while True:
            # Arrow's allocator reuses its memory, where each new `bytes` would be paged in afresh.
            piece = pa.allocate_buffer(_BLOCK_BYTES + 2 * _LONGEST_ROW)
            text = np.frombuffer(piece, "uint8")
            if not (size := stream.readinto(text[:_BLOCK_BYTES].data)):
                return
            quotes, rest = np.count_nonzero(text[:size] == ord('"')), b""
            # After an odd number of quotes, a line break lies within a field.
            while len(rest) < _LONGEST_ROW and (line := stream.readline(_LONGEST_ROW)):
                rest += line
                if (quotes := quotes + line.count(b'"')) % 2 == 0:
                    break
            text[size : size + len(rest)] = np.frombuffer(rest, "uint8")
            yield piece.slice(0, size + len(rest))


def _parse(text: pa.Buffer, names: list[str], types: Columns) -> pa.RecordBatch:
    table = pyarrow.csv.read_csv(
        pa.BufferReader(text),
        pyarrow.csv.ReadOptions(column_names=names, block_size=2 * len(text), use_threads=False),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=types,
            include_columns=list(types),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    (block,) = table.combine_chunks().to_batches() or [pa.RecordBatch.from_pylist([], table.schema)]
    return block


def _with_row(
    error: pa.ArrowInvalid, piece: pa.RecordBatch | pa.Buffer, names: list[str], types: Columns
) -> pa.ArrowInvalid:
    """A cast names no row, so the piece is parsed again with its types, which does."""
    try:
        if isinstance(piece, pa.Buffer):
            _parse(piece, names, types)
    except pa.ArrowInvalid as placed:
        return placed
    return error


def _places_of(keys: pa.Array, wanted: pa.Array) -> np.ndarray | pa.Array:
    if keys.type == INTEGER and not keys.null_count:  # NumPy looks up where Arrow would hash
        return np.flatnonzero(np.isin(keys.to_numpy(), wanted.to_numpy()))
    return pc.indices_nonzero(pc.is_in(keys, wanted))


def trimmed(array: pa.Array) -> pa.Array:
    return pc.ascii_trim_whitespace(array) if array.type == TEXT else array


def _typed(block: pa.RecordBatch, columns: Columns) -> pa.RecordBatch:
    arrays = []
    for name, kind in columns.items():
        array = block[name] if name in block.schema.names else pa.nulls(len(block), kind)
        if array.type == pa.binary():
            array = array.cast(TEXT)
        # Parquet times may carry fractions of a second, which are dropped.
        arrays.append(trimmed(array.cast(kind, safe=not pa.types.is_timestamp(array.type))))
    return pa.record_batch(arrays, names=list(columns))

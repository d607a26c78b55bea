"""Opening a Parquet file, whose footer tells how large it is before any row is read."""

from typing import IO

import pyarrow.parquet

from .files import Member


def open_parquet(member: Member, stream: IO[bytes], encoded: bool) -> pyarrow.parquet.ParquetFile:
    """If `encoded`, it gives each text once, however many rows repeat it."""
    footer = pyarrow.parquet.read_metadata(stream)
    member.budget.stream(member.name, footer.num_rows, footer.num_columns)
    groups = map(footer.row_group, range(footer.num_row_groups))
    member.budget.unpack(member.name, sum(group.total_byte_size for group in groups))
    texts = list(range(footer.num_columns)) if encoded else None
    # Buffering ahead would keep every group of rows that has been read.
    return pyarrow.parquet.ParquetFile(
        stream, metadata=footer, read_dictionary=texts, pre_buffer=False
    )

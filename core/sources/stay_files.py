"""Sources that keep each stay in a small text file of its own, as the PhysioNet challenges do."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ..errors import AtlasError
from ..progress import Progress
from ..report import ImportReport
from .files import Member
from .scan import Columns, trimmed
from .text import read_text

_FILES_PER_BATCH = 2000


def one_copy_each(members: Iterable[Member], report: ImportReport) -> list[Member]:
    """A download often holds a set twice, packed and unpacked. The outermost copy is read."""
    listed = sorted(members, key=lambda member: (member.name.count("/"), member.depth))
    chosen: dict[str, Member] = {}
    for member in listed:
        chosen.setdefault(member.stem, member)
    if len(listed) > len(chosen):
        report.note(f"{len(listed) - len(chosen):,} files repeat a stay, which was read once.")
    return [chosen[stem] for stem in sorted(chosen)]


def in_batches(members: Sequence[Member], progress: Progress) -> Iterator[Sequence[Member]]:
    for start in range(0, len(members), _FILES_PER_BATCH):
        progress(start / len(members), f"Reading stay {start + 1:,} of {len(members):,}")
        yield members[start : start + _FILES_PER_BATCH]


def first_line(member: Member) -> str:
    return read_text(member, most_bytes=1024).partition("\n")[0].strip()


def stacked(
    members: Sequence[Member], columns: Columns, delimiter: str, required: Sequence[str]
) -> pd.DataFrame:
    """The files' rows, end to end, with `file` (a place in `members`) and `line`."""
    files = list(map(_lines, members))
    frames = []
    # One parse for many files is ten times as fast as one each.
    for header, group in groupby(range(len(files)), key=lambda place: files[place][0]):
        places = list(group)
        names = [name.strip(' "') for name in header.decode().split(delimiter)]
        for name in required:
            if name not in names:
                raise AtlasError(f"{members[places[0]].name} has no column {name!r}.")
        try:
            frame = _parse([row for p in places for row in files[p][1:]], names, columns, delimiter)
        except pa.ArrowInvalid:
            for place in places:
                _name_bad_line(members[place], files[place], names, columns, delimiter)
            raise
        counts = [len(files[place]) - 1 for place in places]
        frame["file"] = np.repeat(places, counts)
        frame["line"] = frame.groupby("file").cumcount() + 2
        frames.append(frame.dropna(how="all", subset=list(columns)))
    return pd.concat(frames, ignore_index=True)


def refuse_rows(rows: pd.DataFrame, members: Sequence[Member], cause: str) -> None:
    if len(rows):
        name, line = members[rows.file.iloc[0]].name, rows.line.iloc[0]
        raise AtlasError(f"{name}, row {line}: {cause}.")


def _lines(member: Member) -> list[bytes]:
    text = read_text(member).encode()
    member.budget.count(member.name, max(text.count(b"\n"), text.count(b"\r")), 0)
    return text.splitlines() or [b""]


def _parse(lines: list[bytes], names: list[str], columns: Columns, delimiter: str) -> pd.DataFrame:
    if not lines:
        return pa.schema(columns).empty_table().to_pandas()
    table = pyarrow.csv.read_csv(
        pa.BufferReader(b"\n".join([*lines, b""])),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        pyarrow.csv.ConvertOptions(
            column_types=columns,
            include_columns=list(columns),
            include_missing_columns=True,
            null_values=["", "NaN", "nan", "NA"],
            strings_can_be_null=True,
        ),
    )
    if len(table) != len(lines):
        raise pa.ArrowInvalid("a quotation mark is not closed on its line")
    return pa.table(list(map(trimmed, table.columns)), table.column_names).to_pandas()


def _name_bad_line(
    member: Member, lines: list[bytes], names: list[str], columns: Columns, delimiter: str
) -> None:
    def fault(part: list[bytes]) -> pa.ArrowInvalid | None:
        try:
            _parse(part, names, columns, delimiter)
        except pa.ArrowInvalid as error:
            return error
        return None

    if whole := fault(lines[1:]):
        for number, line in enumerate(lines[1:], start=2):
            if error := fault([line]):
                cause = str(error).replace("Row #1: ", "")[:200]
                raise AtlasError(f"{member.name}, row {number}: {cause}")
        raise AtlasError(f"{member.name}: {whole}.")

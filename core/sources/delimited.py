"""Cutting a text file into cells, whichever separator it has."""

import csv
import io
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ..errors import AtlasError
from ..parallel import in_order
from .cells import Cells
from .files import Member
from .text import WHOLE, open_text, read_text

HEAD_ROWS = 60
_HEAD_BYTES = 1 << 19
_SMALL_FILE = 1 << 18
_BLOCK_BYTES = 4 << 20
_RUN_BYTES = 64 << 20
_LOOSE_ROWS_A_RUN = 50_000
_SEPARATORS = "\t;,|"  # on a tie the earlier wins, since commas also occur within cells
Block = tuple[list[Cells], np.ndarray, dict[int, str]]
"""Columns, their row numbers, and the rows with too many cells."""


@dataclass(frozen=True)
class Layout:
    encoding: str | None
    """As the user stated it."""
    separator: str
    head: list[list[str]]
    text: str | None
    """The whole file, when it is small."""


@dataclass(frozen=True)
class _Run:
    """Rows that follow one another in the file."""

    after: int
    """How many come before them."""
    regular: pa.Table | None
    """Those with the usual number of cells."""
    loose: dict[int, list[str]]
    """The others, by their number."""


def find_layout(member: Member, encoding: str | None) -> Iterator[Layout]:
    """The first rows under each separator that they hold, the likeliest first."""
    text = read_text(member, encoding, _HEAD_BYTES)
    small = len(member.read(_SMALL_FILE)) < _SMALL_FILE
    text = text.rstrip("\x1a\0")
    if "\0" in text[:100].partition("\n")[0]:  # not text at all
        return
    layouts = [
        Layout(encoding, mark, list(islice(_rows(member, text, mark), HEAD_ROWS)), None)
        for mark in [mark for mark in _SEPARATORS if mark in text] or [","]
    ]
    for layout in sorted(layouts, key=_regularity, reverse=True):
        member.budget.hold(member.name, 0, max(map(len, layout.head), default=0))
        yield replace(layout, text=text if small else None)


def read_body(
    member: Member, layout: Layout, header_place: int, most_rows: int | None, rows_a_block: int
) -> Iterator[Block]:
    """What is below the header, in at least one block. They have about that many rows, or fewer."""
    first, width = header_place + 2, len(layout.head[header_place])
    block = partial(_block, member, layout, first, width)
    # Arrow is quick on a large file, but slow to start and strict about the number of cells.
    if layout.text is None and not (most_rows and most_rows <= HEAD_ROWS):
        yield from in_order(block, _runs(member, layout, header_place, most_rows, rows_a_block))
        return
    rows = layout.head if layout.text is None else _rows(member, layout.text, layout.separator)
    loose = dict(enumerate(rows, 1))
    member.budget.stream(member.name, len(loose) - first + 1, width)
    yield block(_Run(0, None, loose))


def _block(member: Member, layout: Layout, first: int, width: int, run: _Run) -> Block:
    body = {number: row for number, row in run.loose.items() if number >= first}
    overlong = {n: layout.separator.join(row) for n, row in body.items() if any(row[width:])}
    padded = {n: row + [""] * (width - len(row)) for n, row in body.items() if n not in overlong}
    columns = [Cells.of(row[place] for row in padded.values()) for place in range(width)]
    numbers = np.array(list(padded), "int64")
    if run.regular:
        regular, start = list(map(_cells, run.regular.columns)), run.after + 1
        own = np.arange(start, start + len(run.regular) + len(run.loose))
        own = np.delete(own, [number - start for number in run.loose])
        kept = own >= first
        for extra in regular[width:]:
            for row in np.flatnonzero(extra.filled & kept).tolist():
                overlong[int(own[row])] = layout.separator.join(part[row] for part in regular)
                kept[row] = False
        columns, numbers = _interleaved(regular, own, kept, columns, numbers)
    if layout.text is None or '"' in layout.text:
        _refuse_open_quote(member, columns, numbers, layout.separator)
    return columns, numbers, overlong


def _interleaved(
    regular: list[Cells], own: np.ndarray, kept: np.ndarray, loose: list[Cells], numbers: np.ndarray
) -> tuple[list[Cells], np.ndarray]:
    """The kept regular rows and the loose ones in the file's order. It empties `regular`."""
    if kept.all() and not len(numbers) and len(regular) >= len(loose):
        return regular[: len(loose)], own
    rows = np.concatenate([np.flatnonzero(kept), np.arange(len(numbers)) + len(own)])
    numbers = np.concatenate([own, numbers])
    rows = rows[np.argsort(numbers[rows], kind="stable")]
    columns = []
    for rest in loose:
        part = regular.pop(0) if regular else Cells.repeated("", len(own))
        columns.append(Cells.stacked([part, rest] if len(rest) else [part]).take(rows).compact())
    return columns, numbers[rows]


def _rows(member: Member, text: str, separator: str) -> Iterator[list[str]]:
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    number = 0
    try:
        for number, row in enumerate(rows, 1):  # noqa: B007
            yield [cell.strip() for cell in row]
    except csv.Error as error:
        raise AtlasError(
            f"{member.name}, row {number + 1}: {error}. Look for a quote that is never closed."
        ) from error


def _regularity(layout: Layout) -> int:
    widths = Counter(len(row) for row in layout.head if len(row) > 1)
    return max(widths.values(), default=0)


def _runs(
    member: Member, layout: Layout, header_place: int, most_rows: int | None, size: int
) -> Iterator[_Run]:
    # Rows that end in a separator where the header does not are still regular.
    widths = Counter(len(row) for row in layout.head[header_place:] if row)
    names = [str(place) for place in range(widths.most_common(1)[0][0])]
    above, width = header_place + 1, max(len(names), len(layout.head[header_place]))
    loose: deque[tuple[int, str]] = deque()
    held, done = pa.schema(dict.fromkeys(names, pa.string())).empty_table(), 0

    # Arrow takes seconds over a block of tiny ragged rows. Halved, since a cell may hold a line.
    lines = read_text(member, layout.encoding, _BLOCK_BYTES * 2).count("\n")
    member.budget.count(member.name, lines // 2, 0)

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        loose.append((row.number, row.text))
        return "skip"

    def cut(rows: int) -> _Run:
        nonlocal held, done
        regular, held = held[:rows], held[rows:]
        own: dict[int, list[str]] = {}
        while loose and loose[0][0] <= done + len(regular) + len(own) + 1:
            number, text = loose.popleft()
            own[number] = next(_rows(member, text, layout.separator), [])
        after, done = done, done + len(regular) + len(own)
        member.budget.stream(member.name, done - above, width)
        return _Run(after, regular, own)

    with open_text(member, layout.encoding, _BLOCK_BYTES if most_rows else WHOLE) as stream:
        reading = pyarrow.csv.ReadOptions(
            use_threads=False,
            block_size=_BLOCK_BYTES // (2 if most_rows else 1),
            column_names=names,
        )
        parsing = pyarrow.csv.ParseOptions(
            delimiter=layout.separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        )
        types = pyarrow.csv.ConvertOptions(column_types=held.schema)
        for block in pyarrow.csv.open_csv(stream, reading, parsing, types):
            held = pa.concat_tables([held, pa.table(block)])
            member.budget.stream(member.name, done + len(held) + len(loose) - above, width)
            if most_rows and done + len(held) >= most_rows:
                break
            if not done:  # so that the rest need not be sifted
                yield cut(above - sum(number <= above for number, _ in list(loose)))
            while len(held) > size:
                yield cut(size)
            if held.nbytes > _RUN_BYTES or len(loose) > _LOOSE_ROWS_A_RUN:
                yield cut(len(held))
    yield cut(len(held))


def _cells(column: pa.ChunkedArray) -> Cells:
    encoded = column.dictionary_encode().combine_chunks()
    codes, texts = encoded.indices.to_numpy(), encoded.dictionary
    if pc.starts_with(texts, ' "').true_count:
        texts = pc.replace_substring_regex(texts, '^ +"(.*)" *$', r"\1")
    bare = pc.utf8_trim_whitespace(texts)
    return Cells(codes, bare) if bare.equals(encoded.dictionary) else Cells.merged(codes, bare)


def _refuse_open_quote(
    member: Member, columns: list[Cells], numbers: np.ndarray, separator: str
) -> None:
    """A quote that is never closed would swallow the rows after it without a word."""
    for column in columns if len(columns) > 1 else ():
        broken = pc.or_(*(pc.match_substring(column.texts, end) for end in "\r\n"))
        for code in pc.indices_nonzero(broken).to_pylist():
            later_lines = column.texts[code].as_py().splitlines()[1:]
            if any(line.count(separator) >= max(len(columns) - 1, 2) for line in later_lines):
                number = numbers[np.argmax(column.codes == code)]
                raise AtlasError(f"{member.name}, row {number}: a quote is never closed.")

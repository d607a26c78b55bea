"""From checked rows in the order of their files to batches of whole stays, in bounded memory."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...parallel import in_order
from ..cells import Cells
from ..shelf import Shelf
from .assembly import STAYS_A_BATCH, natural_key
from .joining import patients_of, whose
from .rows import Rows

ROWS_A_BATCH = 1_000_000
Piece = tuple[Rows, np.ndarray]
"""Some rows, with the place of each among all the rows of the source."""


def regrouped(
    parts: Sequence[Callable[[], Rows]], shelf: Shelf, by_patient: bool
) -> list[list[Callable[[], Piece]]]:
    """The pieces of each batch, in order of the stays' ids, or else of the patients'."""
    patients = patients_of(fetch() for fetch in parts) if by_patient else {}

    def owners(rows: Rows) -> Cells:
        return whose(rows, patients) if by_patient else rows["stay_id"]

    total, filled, first = Counter[str](), [], 0
    for fetch in parts:
        if counts := owners(fetch()).counted():
            total.update(counts)
            filled.append((fetch, first))
            first += counts.total()
    ids = sorted(total, key=natural_key)
    batch_of, listed = np.fromiter(_numbers(map(total.__getitem__, ids)), "int32"), pa.array(ids)

    def split(part: tuple[Callable[[], Rows], int]) -> list[tuple[int, Callable[[], Piece]]]:
        rows, first = part[0](), part[1]
        stays = owners(rows).compact()
        batch = batch_of[pc.index_in(stays.texts, listed).to_numpy()].astype("uint16")[stays.codes]
        order, sizes = np.argsort(batch, kind="stable"), np.bincount(batch)
        return [
            (number, shelf.put((rows.take(chosen).compact(), chosen + first)))
            for number, chosen in enumerate(np.split(order, np.cumsum(sizes)[:-1]))
            if len(chosen)
        ]

    batches: list[list[Callable[[], Piece]]] = [[] for _ in range(batch_of.max(initial=-1) + 1)]
    for pieces in in_order(split, filled):
        for number, piece in pieces:
            batches[number].append(piece)
    return batches


def gathered(pieces: Iterable[Callable[[], Piece]]) -> Piece:
    rows, places = zip(*(fetch() for fetch in pieces), strict=True)
    return Rows.stacked(rows), np.concatenate(places)


def _numbers(sizes: Iterable[int]) -> Iterator[int]:
    """Each stay's batch."""
    number = stays = rows = 0
    for size in sizes:
        if stays == STAYS_A_BATCH or rows >= ROWS_A_BATCH:
            number, stays, rows = number + 1, 0, 0
        stays, rows = stays + 1, rows + size
        yield number

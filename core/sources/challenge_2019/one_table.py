"""The challenge as it is often passed on: every stay's rows in one table."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...concepts.answers import is_missing
from ...errors import AtlasError
from ...report import ImportReport
from ..files import Member, Source
from ..grid import peek, read_grid
from ..options import ReadOptions
from ..plain.tables import table_members
from ..samples.names import id_keys, place_of

_IDS = (
    "Patient_ID",
    "stay_id",
    "patient",
    "pid",
    "id",
    "subject_id",
    "record_id",
    "filename",
    "file",
)


def find_table(source: Source) -> Member | None:
    members = table_members(source) or source.members
    try:
        return (
            members[0] if len(members) == 1 and peek(members[0], _is_header) is not None else None
        )
    except AtlasError:
        return None  # another reader explains what is wrong with the file


def read_table(
    member: Member, columns: Sequence[str], options: ReadOptions, report: ImportReport
) -> tuple[pd.DataFrame, list[str]]:
    """The rows, with `line` and with `stay` as a place in the list of ids."""
    grid = read_grid(member, _is_header, options)
    report.leave_out("more cells than the header", len(grid.overlong))
    places = {n: place for n in columns if (place := place_of(grid.header, [n])) is not None}
    rows = pd.DataFrame(grid.numbers(list(places.values()), options), columns=list(places))
    for name, place in places.items():
        cells = grid.columns[place]
        blank = cells.each(lambda text: not text or is_missing(text), bool)
        for row in np.flatnonzero(rows[name].isna() & ~blank)[:1]:
            raise AtlasError(
                f"{grid.name}, row {grid.rows[row]}: {name} is {cells[row]!r}, which is no number."
            )
    owner = place_of(grid.header, _IDS)
    names = np.full(len(grid), member.stem) if owner is None else grid.columns[owner].strings()
    for row in np.flatnonzero(names == "")[:1]:
        raise AtlasError(f"{grid.name}, row {grid.rows[row]}: the patient's id is missing.")
    written, distinct = pd.factorize(names)
    stay, ids = pd.factorize(id_keys(distinct).str.removesuffix(".psv"))
    return rows.reindex(columns=list(columns)).assign(stay=stay[written], line=grid.rows), list(ids)


def _is_header(header: list[str]) -> bool:
    return all(
        place_of(header, names) is not None for names in (["ICULOS"], ["SepsisLabel", "O2Sat"])
    )

"""The options of the commands that read a source, and printing a table for each of its batches."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from typer import Argument, Context, Option

from core.progress import Progress

from .shared import open_workspace, pairs, print_table, progress_bar

if TYPE_CHECKING:
    import pandas as pd

    from core.records import Dataset
    from core.sources.options import ReadOptions

Said = TypeVar("Said")
Source = Annotated[Path, Argument(help="A file, folder or archive; its layout tells its format.")]
Mapping = Annotated[Path | None, Option(help="Names and units that the dictionary lacks.")]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, Option(help="Settles 03/04/2024.")]
Decimal = Annotated[Literal["point", "comma"] | None, Option(help="Settles 1,234.")]
Units = Annotated[list[str] | None, Option(help="A missing unit, as in creatinine=umol/L.")]
Timezone = Annotated[str | None, Option(help="For times both with and without an offset.")]
Encoding = Annotated[str | None, Option(help="For text in neither Unicode nor Windows-1252.")]
Anchor = Annotated[
    str | None, Option(help="Count hours from `sepsis onset`, or from a fact that is a time.")
]


def read_options(
    context: Context, progress: Progress, needed: frozenset[str] | None = None
) -> ReadOptions:
    from core.sources.options import ReadOptions

    given = context.params
    return ReadOptions(
        labels=Path(given["labels"]) if given.get("labels") else None,
        mapping=Path(given["mapping"]) if given["mapping"] else None,
        units=pairs(given["unit"], "--unit"),
        progress=progress,
        needed=needed,
        **{name: given[name] for name in ("date_order", "decimal", "timezone", "encoding")},
    )


def print_table_of(
    path: Path,
    context: Context,
    tabulate: Callable[[Dataset], tuple[pd.DataFrame, Said]],
    needed: frozenset[str] | None = None,
    anchor: str | None = None,
    of_whole: bool = False,
) -> list[Said]:
    """Gives what else `tabulate` said of each batch. It may run on a worker.

    With `of_whole`, each batch knows what the hospitals of the whole source record.
    """
    from core.report import ImportReport
    from core.scores.anchoring import anchored_batches
    from core.sources.reading import read_batches
    from core.spreading import spreading

    report, notes = ImportReport(), []
    with progress_bar() as progress, spreading(open_workspace) as spread:
        options = replace(read_options(context, progress, needed), spread=spread)
        batches = read_batches(path, options, report)
        if of_whole:
            batches = _of_whole(batches)
        if anchor:
            batches = anchored_batches(batches, anchor, report.note)
        for at, (table, said) in enumerate(spread(tabulate, batches, 1)):
            print_table(table, header=not at)
            notes.append(said)
    print(report.describe(), file=sys.stderr)
    return notes


def _of_whole(batches: Iterator[Dataset]) -> Iterator[Dataset]:
    """Several batches wait on a shelf until the last has been read."""
    from core.records import Cohort
    from core.sources.shelf import Shelf
    from core.store.stored_cohort import Outline

    ahead = list(islice(batches, 2))
    if len(ahead) < 2:
        yield from ahead
        return
    with Shelf() as shelf:
        shelved, outlines = [], []
        while (batch := ahead.pop(0) if ahead else next(batches, None)) is not None:
            assert isinstance(batch, Cohort)  # a table of samples comes whole
            shelved.append(shelf.put(batch))
            outlines.append(Outline.of([batch]))
        recorded = Outline.joined(outlines).recorded
        for fetch in shelved:
            yield replace(fetch(), source_recorded=recorded)


def scores(convention: str, batch: Dataset) -> tuple[pd.DataFrame, None]:
    from core import api

    return api.score(batch, convention), None

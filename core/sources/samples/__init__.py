"""A table of samples, such as admission proteomes, and their labels."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from ...errors import AtlasError
from ...records import SampleTable
from ...report import ImportReport
from ...wording import percent
from ..files import Member, Source
from ..grid import Grid, peek, read_grid
from ..options import ReadOptions
from ..plain.tables import table_members
from .exports import find_export, is_olink_sheet, read_export, read_olink_sheet
from .labels import matched_labels, read_labels
from .matrix import is_matrix, read_matrix
from .names import SAMPLE_HEADERS, is_icu_header, place_of

TITLE = "Sample table"
MOST_VALUES = 50_000_000
_MOST_FILES_LOOKED_AT = 20


def recognises(source: Source) -> bool:
    members = table_members(source)
    if len(members) > _MOST_FILES_LOOKED_AT:
        return False
    try:
        heads = [head for head in map(peek, members) if head is not None]
    except AtlasError:
        return False  # the plain reader explains what it cannot read
    if any(find_export(head.header) or is_olink_sheet(head) for head in heads):
        return True
    return any(map(is_matrix, heads)) and not any(is_icu_header(head.header) for head in heads)


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[SampleTable]:
    report.subjects, report.items = "samples", "values"
    measurements, beside = _members(source, options.labels)
    grid = read_grid(measurements, options=options)
    if len(grid) * len(grid.header) > MOST_VALUES:
        raise AtlasError(f"{grid.name} has over {MOST_VALUES:,} cells, which is the limit.")
    report.leave_out(
        "more cells than the header",
        len(grid.overlong),
        (f"{grid.name}, row {row}" for row in grid.overlong),
    )
    listed = _label_grid(options.labels, options) if options.labels else None
    if listed is None and beside:
        listed = read_grid(beside, options=options)
    labels = None if listed is None else read_labels(listed, options, report)
    values, own = _values(grid, pd.Index([]) if labels is None else labels.index, options, report)
    if listed is not None and labels is not None:
        given = matched_labels(values.index, labels, listed.name, report)
        own = pd.concat([given, own.drop(columns=given.columns, errors="ignore")], axis=1)
    count = int(values.count().sum())
    if not count:
        raise AtlasError(f"{grid.name} holds no numbers.\n{report.describe()}")
    report.stays = len(values)
    report.keep("measurements", count)
    report.note(
        f"{len(values):,} samples by {values.shape[1]:,} measurements; "
        f"{percent(1 - count / values.size)} of the values are missing."
    )
    yield SampleTable(
        values.rename_axis(index="sample_id", columns=None), own.rename_axis("sample_id")
    )


def _values(
    grid: Grid, labelled: pd.Index, options: ReadOptions, report: ImportReport
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The measurements, and the labels that stand in the same file."""
    if export := find_export(grid.header):
        report.source = export.title
        values, patients = read_export(export, grid, options, report)
        own = {} if patients is None else {"patient_id": patients.where(patients != "")}
        return values, pd.DataFrame(own, values.index, dtype="str")
    if is_olink_sheet(grid):
        report.source = "Olink NPX"
        values = read_olink_sheet(grid, options, report)
        return values, values[[]]
    if is_icu_header(grid.header) and place_of(grid.header, SAMPLE_HEADERS) is None:
        raise AtlasError(
            f"{grid.name} has stays or times, so it is no sample table. Import it without labels."
        )
    values, inside = read_matrix(grid, labelled, options, report)
    if inside is None:
        return values, values[[]]
    return values, matched_labels(
        values.index, read_labels(inside, options, report), grid.name, report
    )


def _members(source: Source, labels: Path | None) -> tuple[Member, Member | None]:
    """The one table of measurements, and the labels if a folder holds those too."""
    members = table_members(source)
    if len(members) == 1:
        return members[0], None
    named = labels.name if labels else None
    beside = [m for m in members if "label" in m.stem or Path(m.name).name == named]
    heads = [(member, peek(member)) for member in members if member not in beside]
    found = [member for member, head in heads if head is not None and find_export(head.header)]
    found = found or [member for member, head in heads if head is not None and is_matrix(head)]
    if len(found) != 1 or (len(beside) > 1 and not labels):
        raise AtlasError(
            f"{source.path} must hold one table of measurements, and holds "
            f"{', '.join(member.name for member in found) or 'none'}. Name the file itself, and "
            "give its labels with --labels."
        )
    return found[0], next(iter(beside), None)


def _label_grid(path: Path, options: ReadOptions) -> Grid:
    with Source(path) as source:
        members = table_members(source)
        if len(members) != 1:
            raise AtlasError(f"{path} must be one table of labels.")
        return read_grid(members[0], options=options)

"""The protein tables of DIA-NN, MaxQuant, Spectronaut, FragPipe and Olink."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from ...concepts.proteins import protein_name
from ...concepts.variables import read_data_file
from ...errors import AtlasError
from ...report import ImportReport
from ..cells import Cells
from ..grid import Grid
from ..options import ReadOptions
from .names import made_distinct, place_of, refuse_repeats, run_name
from .values import holds_text, named_rows, read_values, rows_where


@dataclass(frozen=True)
class Export:
    """One entry of exports.toml, whose header explains the fields."""

    title: str
    protein: list[str]
    gene: list[str]
    signature: list[str] = field(default_factory=list)
    sample: list[str] = field(default_factory=list)
    quantity: list[str] = field(default_factory=list)
    sample_columns: list[str] = field(default_factory=list)
    patient: list[str] = field(default_factory=list)
    assay: list[str] = field(default_factory=list)
    rejected: dict[str, str] = field(default_factory=dict)
    q_values: list[str] = field(default_factory=list)
    logged: bool = False

    def fits(self, header: list[str]) -> bool:
        needed = [self.protein, self.signature, self.sample, self.quantity]
        named = all(place_of(header, names) is not None for names in needed if names)
        return named and bool(self.sample or self.samples_in(header))

    def samples_in(self, header: list[str]) -> dict[int, str]:
        """The columns of the best kind of quantity that a wide export has, and their samples."""
        for pattern in self.sample_columns:
            matches = (re.fullmatch(pattern, name, re.IGNORECASE) for name in header)
            if found := {place: run_name(m[1]) for place, m in enumerate(matches) if m}:
                return found
        return {}


EXPORTS = [
    Export(**entry) for entry in read_data_file(Path(__file__).with_name("exports.toml"))["export"]
]
LARGEST_Q = 0.01
_OLINK_ROWS = ["Assay", "Uniprot ID", "OlinkID"]
_OLINK_FOOT = re.compile(r"|.*LOD|Missing Data freq.*|Normalization|CONTROL_SAMPLE.*", re.I)


def find_export(header: list[str]) -> Export | None:
    return next((export for export in EXPORTS if export.fits(header)), None)


def read_export(
    export: Export, grid: Grid, options: ReadOptions, report: ImportReport
) -> tuple[pd.DataFrame, pd.Series | None]:
    """log2 quantities by sample and protein, and each sample's patient where the file has one."""
    grid = _accepted_rows(export, grid, options, report)
    if not len(grid):
        raise AtlasError(f"{grid.name} holds no protein that passed its filters.")
    proteins, patients = _proteins(export, grid), None
    if export.sample:
        samples = _column(grid, export.sample).reworded(run_name).strings()
        values = _pivoted(export, grid, samples, proteins, options, report)
        if place_of(grid.header, export.patient) is not None:
            patients = pd.Series(_column(grid, export.patient).strings()).groupby(samples).first()
    else:
        found = export.samples_in(grid.header)
        columns = {place: name for place, name in found.items() if not holds_text(grid, place)}
        refuse_repeats(list(columns.values()), [p + 1 for p in columns], grid.name, "column")
        numbers = read_values(grid, list(columns), options, report)
        values = pd.DataFrame(numbers.T, list(columns.values()), made_distinct(list(proteins)))
    if not export.logged:
        report.note("Intensities are stored as log2. An intensity of 0 means not detected.")
        values = pd.DataFrame(np.log2(values.where(values > 0)))
    return values, patients


def is_olink_sheet(grid: Grid) -> bool:
    """Olink's wide workbook, whose header goes on for three more rows."""
    return grid.columns[0].take(slice(3)).strings().tolist() == _OLINK_ROWS


def read_olink_sheet(grid: Grid, options: ReadOptions, report: ImportReport) -> pd.DataFrame:
    places = [place for place, cells in enumerate(grid.columns) if cells[2].startswith("OID")]
    names = [protein_name(grid.columns[place][1], grid.columns[place][0]) for place in places]
    grid = grid.take(slice(len(_OLINK_ROWS), None))
    of_samples = ~grid.columns[0].each(_OLINK_FOOT.fullmatch, bool)
    grid = rows_where(grid, of_samples, "a control or a summary row", report)
    samples = list(grid.columns[0].strings())
    refuse_repeats(samples, grid.rows.tolist(), grid.name, "row")
    return pd.DataFrame(read_values(grid, places, options, report), samples, made_distinct(names))


def _column(grid: Grid, names: list[str]) -> Cells:
    place = place_of(grid.header, names)
    return Cells.repeated("", len(grid)) if place is None else grid.columns[place]


def _accepted_rows(export: Export, grid: Grid, options: ReadOptions, report: ImportReport) -> Grid:
    for name, pattern in export.rejected.items():
        marked = _column(grid, [name]).each(re.compile(pattern, re.IGNORECASE).match, bool)
        grid = rows_where(grid, ~marked, f"rejected by its {name!r} column", report)
    for name in export.q_values:
        if (place := place_of(grid.header, [name])) is not None:
            doubtful = grid.numbers([place], options)[:, 0] > LARGEST_Q
            grid = rows_where(grid, ~doubtful, f"{name} above {LARGEST_Q}", report)
    for names in (export.protein, export.sample):
        if (place := place_of(grid.header, names)) is not None:
            grid = named_rows(grid, place, report)
    return grid


def _proteins(export: Export, grid: Grid) -> np.ndarray:
    codes, pairs = _column(grid, export.protein).paired(_column(grid, export.gene))
    return np.array([protein_name(*pair) for pair in pairs], object)[codes]


def _pivoted(
    export: Export,
    grid: Grid,
    samples: np.ndarray,
    proteins: np.ndarray,
    options: ReadOptions,
    report: ImportReport,
) -> pd.DataFrame:
    quantity = place_of(grid.header, export.quantity) or 0
    long = pd.DataFrame(
        {
            "sample": samples,
            "protein": proteins,
            "assay": _column(grid, export.assay).strings(),
            "value": read_values(grid, [quantity], options, report)[:, 0],
        }
    )
    # A protein's quantity stands on each of its peptides' rows. True repeats are bridging runs.
    groups = long.groupby(["protein", "assay", "sample"], sort=False).value
    if unequal := int((groups.max() > groups.min()).sum()):
        report.note(f"{unequal:,} proteins of a sample had several values. The median is kept.")
    wide = groups.median().unstack("sample").sort_index().T.reindex(pd.unique(samples))
    return wide.set_axis(made_distinct(list(wide.columns.get_level_values(0))), axis=1)

"""The labels of samples: known ones checked, any other kept as it is."""

import numpy as np
import pandas as pd

from ...concepts.answers import flag, is_missing
from ...concepts.variables import spelling_key
from ...errors import AtlasError
from ...report import ImportReport
from ..grid import Grid
from ..options import ReadOptions
from .names import (
    LABEL_NAMES,
    LABEL_RANGES,
    SAMPLE_HEADERS,
    YES_NO_LABELS,
    id_keys,
    made_distinct,
    place_of,
    refuse_repeats,
)
from .values import named_rows, unread_cells


def read_labels(grid: Grid, options: ReadOptions, report: ImportReport) -> pd.DataFrame:
    """Indexed by `id_keys`."""
    if grid.overlong:
        row = min(grid.overlong)
        raise AtlasError(f"{grid.name}, row {row}: more cells than the header has.")
    key = place_of(grid.header, SAMPLE_HEADERS) or 0
    grid = named_rows(grid, key, report)
    ids = list(grid.columns[key].strings())
    if not ids:
        raise AtlasError(f"{grid.name} has no row with a sample's id.")
    refuse_repeats(ids, grid.rows.tolist(), grid.name, "row")
    places = [place for place, name in enumerate(grid.header) if name and place != key]
    names = made_distinct(
        [LABEL_NAMES.get(spelling_key(grid.header[p]), grid.header[p]) for p in places]
    )
    numbers = grid.numbers(places, options).T
    columns = {
        name: _label(grid, place, name, column)
        for name, place, column in zip(names, places, numbers, strict=True)
    }
    return pd.DataFrame(columns, id_keys(ids))


def matched_labels(
    samples: pd.Index, labels: pd.DataFrame, file: str, report: ImportReport
) -> pd.DataFrame:
    """One row for each sample, empty for one without labels."""
    keys = id_keys(samples)
    unlabelled, unmeasured = (
        samples[~keys.isin(labels.index)],
        labels.index.difference(keys, sort=False),
    )
    if len(unlabelled) == len(samples):
        raise AtlasError(
            f"{file} names none of the samples: its ids begin {_some(labels.index)}, and the "
            f"measurements' begin {_some(samples)}."
        )
    if len(unlabelled):
        report.note(
            f"{len(unlabelled):,} of {len(samples):,} samples match no label, and take no part in "
            f"panels or outcomes: {_some(unlabelled)}."
        )
    if len(unmeasured):
        report.note(f"{len(unmeasured):,} rows of {file} match no sample: {_some(unmeasured)}.")
    matched = labels.reindex(keys).set_axis(samples)
    if "survival_days" in labels and "followed_days" not in labels:
        report.note("With no followed_days, every labelled sample counts as followed for 30 days.")
        matched["followed_days"] = np.where(keys.isin(labels.index), 30.0, np.nan)
    return matched


def _label(
    grid: Grid, place: int, name: str, numbers: np.ndarray
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    cells, unread = grid.columns[place], unread_cells(grid, place, numbers)
    if len(unread) and (name in YES_NO_LABELS or name not in LABEL_RANGES):
        flags = cells.each(flag, float)
        if np.isfinite(flags[unread]).all():
            numbers, unread = np.where(np.isnan(numbers), flags, numbers), unread[:0]
    if name in LABEL_RANGES:
        low, high = LABEL_RANGES[name]
        wrong = (numbers < low) | (numbers > high) | ((numbers % 1 > 0) & (name in YES_NO_LABELS))
        for row in np.union1d(unread, np.flatnonzero(wrong))[:1]:
            wanted = f"a number from {low}" + (f" to {high}" if np.isfinite(high) else " up")
            raise AtlasError(
                f"{grid.name}, row {grid.rows[row]}: {name} is {cells[row]!r}, and must be "
                f"{'yes or no (1 or 0)' if name in YES_NO_LABELS else wanted}, or empty."
            )
    if len(unread) or name == "patient_id":
        return pd.array(cells.each(lambda text: None if is_missing(text) else text, object), "str")
    return numbers


def _some(ids: pd.Index) -> str:
    return ", ".join(ids[:5]) + (", ..." if len(ids) > 5 else "")

"""PhysioNet/CinC Challenge 2019: one row an hour, in one file a stay or in one table."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...concepts.variables import read_data_file
from ...records import OFFSET_ORIGIN, Cohort
from ...report import ImportReport
from ..cleaning import LONGEST_STAY_DAYS, clean
from ..files import Member, Source
from ..options import ReadOptions
from ..scan import NUMBER
from ..stay_files import first_line, in_batches, one_copy_each, refuse_rows, stacked
from .one_table import find_table, read_table

TITLE = "PhysioNet Challenge 2019"
LABEL_LEAD = pd.Timedelta(hours=6)
"""The label turns on this long before sepsis does, so as written it tells the future."""

_ITEMS = read_data_file(Path(__file__).with_name("items.toml"))
_COLUMNS = dict.fromkeys(
    [*_ITEMS["columns"], *_ITEMS["wards"], "Age", "Gender", "ICULOS", "SepsisLabel"], NUMBER
)


def recognises(source: Source) -> bool:
    in_files = any("ICULOS" in first_line(member).split("|") for member in _records(source)[:5])
    return in_files or find_table(source) is not None


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Cohort]:
    if table := find_table(source):
        rows, ids = read_table(table, list(_COLUMNS), options, report)
        yield _cohort(rows.assign(file=0), ids, [table], report)
        return
    for batch in in_batches(one_copy_each(_records(source), report), options.progress):
        rows = stacked(batch, _COLUMNS, "|", required=["ICULOS"])
        yield _cohort(rows.assign(stay=rows.file), [m.stem for m in batch], batch, report)


def _cohort(
    rows: pd.DataFrame, ids: Sequence[str], files: Sequence[Member], report: ImportReport
) -> Cohort:
    untimed = ~rows.ICULOS.between(0, LONGEST_STAY_DAYS * 24)
    refuse_rows(rows[untimed], files, f"ICULOS is not an hour within {LONGEST_STAY_DAYS} days")
    again = rows[rows.duplicated(["stay", "ICULOS"], keep=False)].drop_duplicates(
        [*_COLUMNS, "stay"]
    )
    refuse_rows(
        again[again.duplicated(["stay", "ICULOS"])],
        files,
        "this ICULOS comes twice in one stay. Several stays in one table need a Patient_ID column",
    )
    rows["time"] = OFFSET_ORIGIN + pd.to_timedelta(rows.ICULOS, unit="h")
    stays = _stays(rows, pd.Series(ids, dtype="str"))
    return clean(stays, _events(rows, stays), report)


def _records(source: Source) -> list[Member]:
    return [member for member in source.members if member.format == "psv"]


def _stays(rows: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    by_stay = rows.groupby("stay")
    facts = by_stay[["Age", "Gender", *_ITEMS["wards"]]].first().reindex(ids.index)
    stays = pd.DataFrame(
        {
            "stay_id": ids,
            "admitted": OFFSET_ORIGIN,
            "watched_until": by_stay.time.max().reindex(facts.index),
            "clock": "none",
            "age": facts.Age,
            "sex": facts.Gender.map({0: "female", 1: "male"}),
            "site": ids.str.extract(r"^p([01])\d{5}$")[0].map({"0": "Set A", "1": "Set B"}),
            "ward": None,
        }
    )
    for column, ward in _ITEMS["wards"].items():
        stays.loc[facts[column] == 1, "ward"] = ward
    return stays


def _events(rows: pd.DataFrame, stays: pd.DataFrame) -> pd.DataFrame:
    cells = rows[list(_ITEMS["columns"])].to_numpy()
    row, column = np.nonzero(~np.isnan(cells))
    onset = rows[rows.SepsisLabel == 1].groupby("stay").time.min() + LABEL_LEAD
    # A record that stops before its onset shows the label at its last hour, and only in hindsight.
    shown = np.minimum(onset, stays.watched_until[onset.index])
    variables = [*_ITEMS["columns"].values(), "recorded_sepsis"]
    return pd.DataFrame(
        {
            "stay_id": pd.Categorical.from_codes(
                np.append(rows.stay.to_numpy()[row], onset.index), pd.Index(stays.stay_id)
            ),
            "variable": pd.Categorical.from_codes(
                np.append(column, np.full(len(onset), len(variables) - 1)), pd.Index(variables)
            ),
            "time": np.append(rows.time.to_numpy()[row], shown),
            "known_at": np.append(rows.time.to_numpy()[row], onset.to_numpy()),
            "value": np.append(cells[row, column], np.ones(len(onset))),
        }
    )

"""PhysioNet/CinC Challenge 2012: the first 48 hours of each stay, and outcomes in further files."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...concepts.variables import read_data_file
from ...records import OFFSET_ORIGIN, Cohort
from ...report import ImportReport
from ..cleaning import clean
from ..files import Member, Source
from ..options import ReadOptions
from ..scan import NUMBER, TEXT
from ..stay_files import first_line, in_batches, one_copy_each, refuse_rows, stacked
from .outcomes import read_outcomes

TITLE = "PhysioNet Challenge 2012"
VENTILATION_HOLDS = pd.Timedelta(hours=8)
"""The source records that a patient is ventilated, never that it stopped."""

_ITEMS = read_data_file(Path(__file__).with_name("items.toml"))
_COLUMNS = {"Time": TEXT, "Parameter": TEXT, "Value": NUMBER}
_MISSING = -1


def recognises(source: Source) -> bool:
    headers = (
        re.findall("[A-Za-z]+", first_line(m).partition("\r")[0]) for m in _records(source)[:5]
    )
    return list(_COLUMNS) in headers


def read(source: Source, options: ReadOptions, report: ImportReport) -> Iterator[Cohort]:
    members = one_copy_each(_records(source), report)
    outcomes = read_outcomes(source, report)
    unlabelled = 0
    for batch in in_batches(members, options.progress):
        rows = stacked(batch, _COLUMNS, ",", required=list(_COLUMNS))
        rows["time"] = _times(rows, batch)
        stays = _stays(rows, batch).join(outcomes, on="stay_id")
        # Survival comes in whole days, and nobody died before their own last measurement.
        recorded_days = (stays.watched_until - OFFSET_ORIGIN) / pd.Timedelta(days=1)
        stays["survival_days"] = stays.survival_days.clip(lower=recorded_days)
        unlabelled += stays.hospital_death.isna().sum()
        yield clean(stays, _events(rows, stays, report), report)
    if unlabelled:
        report.note(
            f"{unlabelled:,} stays have no outcome. To add them, put the set's outcome file, "
            "such as Outcomes-a.txt, beside its records."
        )


def _records(source: Source) -> list[Member]:
    alone = len(source.members) == 1
    return [m for m in source.members if alone or (m.format == "txt" and m.stem.isdigit())]


def _times(rows: pd.DataFrame, members: Sequence[Member]) -> np.ndarray:
    codes, written = pd.factorize(rows.Time.fillna(""))
    parts = written.str.extract(r"^\s*(\d{1,5}):([0-5]\d)\s*$").astype("float64")
    minutes = (parts[0] * 60 + parts[1]).to_numpy()[codes]
    refuse_rows(rows[np.isnan(minutes)], members, "the time is not hours:minutes, as in 35:19")
    return OFFSET_ORIGIN.to_datetime64() + minutes.astype("timedelta64[m]")


def _stays(rows: pd.DataFrame, members: Sequence[Member]) -> pd.DataFrame:
    described = rows[rows.Parameter.isin(_ITEMS["descriptors"]) & (rows.Value != _MISSING)]
    facts = described.pivot_table("Value", "file", "Parameter", aggfunc="first").reindex(
        index=range(len(members)), columns=_ITEMS["descriptors"]
    )
    return pd.DataFrame(
        {
            "stay_id": [
                member.stem if member.stem.isdigit() or np.isnan(number) else f"{number:.0f}"
                for member, number in zip(members, facts.RecordID, strict=True)
            ],
            "admitted": OFFSET_ORIGIN,
            "watched_until": rows.groupby("file").time.max().reindex(facts.index),
            "clock": "none",
            "age": facts.Age,
            "sex": facts.Gender.map({0: "female", 1: "male"}),
            "ward": facts.ICUType.map({int(code): ward for code, ward in _ITEMS["wards"].items()}),
        }
    )


def _events(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    rows = rows[~rows.Parameter.isin(_ITEMS["descriptors"])]
    missing = rows.Value == _MISSING
    report.leave_out("marked as missing (-1)", missing.sum())
    rows = rows[~missing]
    names = rows.Parameter.astype("category")
    variable = names.map(lambda name: _ITEMS["parameters"].get(name, name))
    ventilation = (variable == "ventilation").to_numpy()
    state = np.where(ventilation, rows.Value != 0, -1)
    return pd.DataFrame(
        {
            "stay_id": pd.Categorical.from_codes(rows.file, pd.Index(stays.stay_id)),
            "variable": variable,
            "time": rows.time,
            "end": (rows.time + VENTILATION_HOLDS).where(ventilation),
            "value": rows.Value.mask(ventilation),
            "text": pd.Categorical.from_codes(state, pd.Index(["none", "invasive"])),
        }
    )

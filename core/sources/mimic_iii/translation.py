"""MIMIC-III's rows in MIMIC-IV's terms, so that one reader makes events of both."""

from pathlib import Path

import numpy as np
import pandas as pd

from ...concepts.variables import read_data_file
from ...records import CONTINUOUS
from ...report import ImportReport
from ..mimic_iv import drugs, laboratory, microbiology, treatments
from ..mimic_iv.chart import chart_events
from ..raw import events_of, first_match, matches, only, relabelled, used
from ..supports import machines

ITEMS = read_data_file(Path(__file__).with_name("items.toml"))
_CAREVUE = ITEMS["carevue"]
_CM_AN_INCH = 2.54
_NOON, _END_OF_DAY = pd.Timedelta(hours=12), pd.Timedelta(days=1, seconds=-1)


def new_ids(section: str) -> dict[int, int]:
    return {old: int(new) for new, olds in ITEMS[section].items() for old in olds}


def translated_chart(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    rows = only(rows, rows.error != 1, "marked as an error", report)
    # An airway of "None" does not mean room air, as an oxygen device of "None" does.
    told = (rows.itemid != _CAREVUE["airway"]) | matches(rows.value, "^endotracheal")
    rows = used(rows, told, "chartevents", report)
    inches = rows.itemid == _CAREVUE["height_in_inches"]
    rows = rows.assign(valuenum=rows.valuenum.mask(inches, rows.valuenum * _CM_AN_INCH))
    return _reworded(_renumbered(rows, "chart"))


def chart(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    """For rows of `translated_chart`."""
    dialysis = rows.itemid == _CAREVUE["dialysis"]
    running = rows[dialysis & rows.value.notna()]
    mark = relabelled(running.value, first_match({CONTINUOUS: "^(c[av]vh|scuf)"}))
    return [
        *chart_events(rows[~dialysis], stays, report),
        machines(running.assign(variable="dialysis", detail=mark)),
    ]


def labs(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    """There are no specimen ids: one patient's results at one time are one specimen."""
    specimen = rows.groupby(["subject_id", "time"], dropna=False).ngroup()
    rows = _reworded(_renumbered(rows, "lab")).assign(specimen_id=specimen, comments=None)
    return laboratory.lab_events(rows, stays, report)


def outputs(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    rows = only(rows, rows.iserror != 1, "marked as an error", report)
    removed = rows.itemid.isin(_CAREVUE["fluid_removed"])
    others = used(
        rows[~removed], ~rows.itemid[~removed].isin(_CAREVUE["no_output"]), "outputevents", report
    )
    return [
        *treatments.output_events(_renumbered(others, "output"), stays, report),
        events_of(rows[removed], variable="fluid_removed"),
    ]


def inputs(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    """There is no drug chart, so MetaVision's doses of antibiotics are the only ones."""
    doses = drugs.dose_events(drugs.infused_doses(rows, stays, report))
    return [*treatments.input_events(rows, stays, report), doses]


def orders(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    """An order has dates only. It is put at noon, and no model sees it before that day is over."""
    rows = rows.assign(
        time=rows.startdate + _NOON, end=rows.enddate + _NOON, known_at=rows.startdate + _END_OF_DAY
    )
    return drugs.antibiotic_orders(rows, stays, report)


def cultures(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    unrecorded = rows.time.where(np.zeros(len(rows), bool))
    rows = rows.assign(known_at=unrecorded, storedate=unrecorded, test_name=None, comments=None)
    return microbiology.culture_events(rows, stays, report)


def _renumbered(rows: pd.DataFrame, section: str) -> pd.DataFrame:
    return rows.assign(itemid=rows.itemid.map(new_ids(section)).fillna(rows.itemid))


def _reworded(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(value=relabelled(rows.value, lambda text: ITEMS["texts"].get(text, text)))

"""Infusions, fluids in and out, and procedures."""

import numpy as np
import pandas as pd

from ...records import BLOOD_OR_FEED, CONTINUOUS
from ...report import ImportReport
from ..raw import UNUSED, events_of, first_match, matches, only, relabelled
from ..supports import delirium_doses, rates, sedation
from .items import ITEMS, ids_of, named, only_for

_NO_WEIGHT = 1  # entered where a rate is not per kilogram


def input_events(
    rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport
) -> list[pd.DataFrame]:
    """A row is stored when it ends, but a running pump is known at once: none has a `known_at`."""
    drug = named(rows.itemid, ITEMS["infusion"])
    dosed_by = rows[drug.notna() & (rows.patientweight > _NO_WEIGHT)]
    weights = dosed_by.sort_values(["time", "patientweight"]).drop_duplicates("key")
    intake = relabelled(rows.ordercategoryname, first_match(ITEMS["intake"]))
    outside = rows.itemid.isin(ITEMS["fluids"]["outside"])
    intake = intake.astype("str").mask(outside, "outside_fluid")
    mark = first_match({BLOOD_OR_FEED: ITEMS["fluids"]["blood_or_feed"]})
    is_fluid = intake.notna() & matches(rows.amountuom, "^m?l$") & drug.isna()
    is_fluid &= ~rows.itemid.isin(ids_of(ITEMS["no_intake"]))
    is_dose = rows.itemid.isin(ids_of(ITEMS["antibiotic"]))
    report.leave_out(f"{UNUSED} (inputevents)", (drug.isna() & ~is_fluid & ~is_dose).sum())

    rows = rows.assign(variable=drug, value=rows.rate, unit=rows.rateuom)
    fluids = rows.assign(variable=intake, detail=relabelled(rows.ordercategoryname, mark))
    return [
        events_of(weights, variable="weight", value=weights.patientweight, end=pd.NaT),
        rates(rows[drug.notna() & ~drug.isin(["sedated", "delirium_drug"])], report),
        sedation(rows[drug == "sedated"], report),
        delirium_doses(rows[drug == "delirium_drug"]),
        _fluids(fluids[is_fluid], stays),
    ]


def _fluids(rows: pd.DataFrame, stays: pd.DataFrame) -> pd.DataFrame:
    """A bag that outlasts the stay counts only for its share within it."""
    closes = stays.set_index("key").closes.reindex(rows.key).to_numpy()
    end = np.maximum(np.minimum(rows.end, closes), rows.time)
    share = ((end - rows.time) / (rows.end - rows.time)).fillna(1)
    return events_of(rows, value=rows.amount * share, unit=rows.amountuom, end=end)


def output_events(
    rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport
) -> list[pd.DataFrame]:
    kind = named(rows.itemid, ITEMS["output"])
    rows = rows.assign(
        variable=np.where(kind.isna(), "other_output", "urine"),
        value=rows.value.mask(kind == "irrigant", -rows.value.abs()),
        convention=only_for("bedside", rows.itemid.isin(ITEMS["mimic_code"]["unread_outputs"])),
    )
    return [events_of(only(rows, kind != "uncounted", "output outside the unit", report))]


def procedure_events(
    rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport
) -> list[pd.DataFrame]:
    rows = rows.assign(text=named(rows.itemid, ITEMS["procedure"]))
    dialysis = rows.text.isin(["dialysis", "continuous_dialysis"])
    rows["detail"] = relabelled(rows.text, {"continuous_dialysis": CONTINUOUS}.get)
    return [
        events_of(rows[dialysis], variable="dialysis", text="yes"),
        events_of(rows[~dialysis], variable="ventilation", convention="bedside"),
    ]

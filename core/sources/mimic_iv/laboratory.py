"""Blood tests and gases. Many lack an admission id, so they join by patient and time."""

import numpy as np
import pandas as pd

from ...concepts.specimens import ARTERIAL_ONLY
from ...report import ImportReport
from ..raw import LOOK_BACK, by_patient, events_of, numbers_in, only
from .items import ITEMS, ids_of, named, only_for


def lab_events(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    rows = by_patient(rows, stays, LOOK_BACK, report)
    is_type = rows.itemid.isin(ids_of(ITEMS["lab_notes"]))
    types, rows = rows[is_type], rows[~is_type]
    rows = rows.assign(variable=named(rows.itemid, ITEMS["lab"]))
    arterial = rows.specimen_id.isin(types.specimen_id[types.value == "ART."])
    unfit = rows.variable.isin(ARTERIAL_ONLY) & ~arterial
    rows = only(rows, ~unfit, "gas that is not known to be arterial", report)

    # A result past the assay's range has no number, only a text such as "<0.2".
    value, comparator = rows.valuenum.to_numpy(copy=True), np.zeros(len(rows), "int8")
    worded = np.isnan(value)
    texts = rows.value[worded].astype("str").fillna(rows.comments[worded].astype("str"))
    limit, comparator[worded] = numbers_in(texts)
    value[worded] = np.where(comparator[worded] != 0, limit, np.nan)

    elsewhere = rows.hadm_id.to_numpy() != stays.hadm_id.to_numpy()[rows.stay]
    unread = worded | rows.itemid.isin(ITEMS["mimic_code"]["unread_labs"])
    return [
        events_of(
            rows,
            value=value,
            comparator=comparator,
            text=named(rows.itemid, ITEMS["drug_level"]),
            convention=only_for("bedside", unread | elsewhere & ~rows.variable.isin(ARTERIAL_ONLY)),
        )
    ]

"""The nurses' chart: vitals, the coma scale, machines and code status."""

import pandas as pd

from ...records import CONTINUOUS, VENOARTERIAL
from ...report import ImportReport
from ..raw import (
    LOOK_BACK,
    by_patient,
    events_of,
    first_match,
    in_celsius,
    matches,
    relabelled,
    understood,
)
from ..supports import MACHINE_CHARTED_EVERY, care_limits, machines
from .items import ITEMS, named
from .ventilation import charted_ventilation

_TUBE = "No Response-ETT"


def chart_events(
    rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport
) -> list[pd.DataFrame]:
    variable = named(rows.itemid, ITEMS["chart"])
    tube = (rows.value == _TUBE).to_numpy()
    unit, value = named(rows.itemid, ITEMS["chart_units"]), rows.valuenum.mask(tube)
    celsius = (variable == "temperature") & unit.isna()
    value[celsius] = in_celsius(value[celsius])
    measured = rows.assign(
        variable=variable,
        value=value,
        unit=unit,
        text=pd.Categorical.from_codes(tube.astype("int8") - 1, pd.Index(["T"])),
    )
    # A gas drawn just before a readmission pairs with the FiO2 of the stay before.
    is_fio2 = (variable == "fio2").to_numpy()
    fio2 = by_patient(measured[is_fio2], stays, LOOK_BACK + MACHINE_CHARTED_EVERY, report)

    notes = rows[variable.isna().to_numpy()]
    notes = notes.assign(note=named(notes.itemid, ITEMS["chart_notes"]))
    limits = notes[notes.note == "code_status"]
    limits = limits.assign(limit=relabelled(limits.value, first_match(ITEMS["code_status"])))
    return [
        events_of(measured[variable.notna().to_numpy() & ~is_fio2]),
        events_of(fio2),
        _machines(notes[notes.note.isna()]),
        *_peritoneal_exchanges(notes),
        *care_limits(limits[understood(limits.limit, limits.value, "treatment_limit", report)]),
        *charted_ventilation(notes, rows[(variable == "oxygen_flow").to_numpy()], report),
    ]


def _machines(rows: pd.DataFrame) -> pd.DataFrame:
    variable = named(rows.itemid, ITEMS["chart_supports"])
    mark = relabelled(variable, {"dialysis": CONTINUOUS}.get).astype("str")
    mark = mark.mask((variable == "ecmo") & matches(rows.value, "^va"), VENOARTERIAL)
    return machines(rows.assign(variable=variable, detail=mark)[rows.valuenum != 0])


def _peritoneal_exchanges(notes: pd.DataFrame) -> list[pd.DataFrame]:
    """What is removed is what drains, less what was run in."""
    rows = notes[notes.note.isin(["peritoneal_in", "peritoneal_out"])]
    removed = rows.valuenum.mask(rows.note == "peritoneal_in", -rows.valuenum)
    return [
        events_of(rows, variable="fluid_removed", value=removed),
        machines(rows[rows.valuenum > 0].assign(variable="dialysis")),
    ]

"""CLIF's drugs, machines and code status. Rows arrive with `subject_id` and `time`."""

import numpy as np
import pandas as pd

from ...concepts.antibiotics import find_antibiotic
from ...records import CONTINUOUS, VENOARTERIAL
from ...report import ImportReport
from ..raw import (
    INFECTION_LOOK_BACK,
    LOOK_BACK,
    by_patient,
    events_of,
    first_match,
    held_until_next,
    matches,
    only,
    relabelled,
    understood,
    used,
)
from ..supports import (
    INFUSION_HOLDS,
    care_limits,
    delirium_doses,
    machines,
    rates,
    sedation,
    treats_delirium,
)
from .items import ITEMS, Parts, mapped

_SUPPORT_HOLDS = pd.Timedelta(hours=14)
_HOUR = pd.Timedelta(hours=1)


def respiratory_support(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    rows = by_patient(rows, stays, LOOK_BACK, report)
    device = mapped(rows.device_category, "devices").astype("str")
    mode = mapped(rows.mode_category, "modes").astype("str")
    state = device.fillna(mode).mask(lambda state: state == "unclear")
    word = rows.device_category.astype("str").fillna(rows.mode_category.astype("str"))
    understood(device.fillna(mode)[word.notna()], word.dropna(), "ventilation", report)
    # A device without a known name still ends the one before it.
    told = rows.assign(variable="ventilation", text=state)
    told = told[state.notna() | rows.device_category.notna()]
    told = told.assign(end=held_until_next(told, ["stay"], _SUPPORT_HOLDS))
    parts = [events_of(told.dropna(subset="text"))]
    for column, name in ITEMS["respiratory_columns"].items():
        settings = rows.dropna(subset=column)
        parts.append(events_of(settings, variable=name, value=settings[column]))
    return parts


def infusions(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    fluid = _fluid(rows).where(matches(rows.med_dose_unit, "^ml/h"))
    variable = mapped(rows.med_category, "infusions").astype("str").fillna(fluid.astype("str"))
    rows = _used(rows, variable, "continuous medication", report)
    stop = matches(rows.mar_action_category, "^(stop|pause|held|not.?given)")
    rows = rows.assign(value=rows.med_dose.mask(stop, 0), unit=rows.med_dose_unit)
    # A drug that is charted as running counts, even with no dose.
    undosed = rows.value.isna() & matches(rows.mar_action_category, "^(start|going|dose.change)")
    undosed &= rows.variable != "iv_fluid"
    rows = rows.assign(value=rows.value.mask(undosed, 1), unit=rows.unit.mask(undosed))
    rows = _once_each(only(rows, rows.value.notna(), "no usable value (infusion)", report), report)
    # Of two rows at one moment, the stop belongs to the period before.
    rows = rows.sort_values(["time", "value"])
    series = ["subject_id", "med_category", "med_order_id"]
    order = rows.assign(med_category=_drug_or_fluid(rows)).groupby(series, dropna=False)
    rows = rows.assign(end=order.time.shift(-1).fillna(rows.time + INFUSION_HOLDS))
    rows = only(rows, rows.value > 0, "stop, kept as the end of its infusion", report)
    rows = by_patient(rows, stays, INFECTION_LOOK_BACK, report)
    sedative, fluids = rows.variable == "sedated", rows[rows.variable == "iv_fluid"]
    end = np.minimum(fluids.end, stays.closes.to_numpy()[fluids.stay])
    drugs = rows[~sedative & (rows.variable != "iv_fluid")]
    return [
        sedation(rows[sedative], report),
        rates(drugs.assign(text=drugs.med_name), report),
        events_of(fluids, value=fluids.value * ((end - fluids.time) / _HOUR), unit=None, end=end),
    ]


def doses(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    name = rows.med_category.astype("str").fillna(rows.med_name.astype("str"))
    variable = _fluid(rows).where(matches(rows.med_dose_unit, "^ml$")).astype("str")
    variable = variable.fillna(relabelled(name, _kind_of_drug).astype("str"))
    rows = _used(rows.assign(text=name), variable, "intermittent medication", report)
    action = rows.mar_action_category
    given = action.isna() | matches(action, "^(given|bolus|administered)")
    rows = only(rows, given, "not charted as given", report, action)
    rows = _once_each(rows.assign(value=rows.med_dose.where(rows.variable == "iv_fluid")), report)
    rows = by_patient(rows, stays, INFECTION_LOOK_BACK, report)
    calming = rows.variable == "delirium_drug"
    return [events_of(rows[~calming]), delirium_doses(rows[calming])]


def continuous_dialysis(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    """The fluid removed is a rate in mL/h, which counts for an hour or until it is charted anew."""
    rows = by_patient(rows, stays, LOOK_BACK, report)
    removal = rows.dropna(subset="ultrafiltration_out")
    hours = pd.to_timedelta(held_until_next(removal, ["stay"], _HOUR) - removal.time) / _HOUR
    return [
        machines(rows.assign(variable="dialysis", detail=CONTINUOUS)),
        events_of(removal, variable="fluid_removed", value=removal.ultrafiltration_out * hours),
    ]


def dialysis(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    rows = by_patient(rows, stays, LOOK_BACK, report)
    mark = relabelled(rows.mode_category, first_match({CONTINUOUS: "^(cvv|scuf)"}))
    return [machines(rows.assign(variable="dialysis", detail=mark))]


def circulatory_support(rows: pd.DataFrame, stays: pd.DataFrame, report: ImportReport) -> Parts:
    """The versions of CLIF name the kind of support and its circuit in different columns."""
    rows = by_patient(rows, stays, LOOK_BACK, report)
    words = [rows[name] for name in ITEMS["circulation"]["columns"]]
    ecmo, arterial = (
        np.any([matches(column, ITEMS["circulation"][kind]) for column in words], axis=0)
        for kind in ("ecmo", "venoarterial")
    )
    rows = rows.assign(
        variable=np.where(ecmo, "ecmo", "mechanical_support"),
        detail=pd.Series(VENOARTERIAL, rows.index).where(ecmo & arterial),
    )
    return [machines(rows.drop_duplicates(["stay", "time", "variable", "detail"]))]


def code_status(orders: pd.DataFrame, stays: pd.DataFrame) -> Parts:
    """The orders of each stay's own admission; an earlier admission's have lapsed."""
    rows = stays[["stay_id", "patient_id", "admission_dttm"]].merge(orders, on="patient_id")
    return care_limits(rows[rows.time >= rows.admission_dttm - LOOK_BACK])


def _used(
    rows: pd.DataFrame, variable: pd.Series, table: str, report: ImportReport
) -> pd.DataFrame:
    route = rows.med_route_category.astype("str").fillna(rows.med_route_name.astype("str"))
    rows = rows.assign(variable=variable, route=route)
    return used(rows, variable.notna(), table, report, rows.med_category)


def _kind_of_drug(name: str) -> str | None:
    if treats_delirium(name):
        return "delirium_drug"
    return "antibiotic" if find_antibiotic(name) else None


def _fluid(rows: pd.DataFrame) -> pd.Series:
    return relabelled(rows.med_category, first_match(ITEMS["fluids"]))


def _drug_or_fluid(rows: pd.DataFrame) -> pd.Series:
    """Without order ids, one sedative's stop must not end another."""
    one_order = (rows.variable == "iv_fluid") & rows.med_order_id.notna()
    return rows.med_category.astype("str").mask(one_order)


def _once_each(rows: pd.DataFrame, report: ImportReport) -> pd.DataFrame:
    """A fluid can be listed under two categories, such as dextrose and dextrose in water."""
    again = rows.duplicated(["subject_id", "med_order_id", "time", "variable", "value"])
    again &= (rows.variable == "iv_fluid") & rows.med_order_id.notna()
    return only(rows, ~again, "fluid listed twice", report)

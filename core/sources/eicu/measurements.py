"""eICU's monitors, charts, laboratory and fluids. Rows arrive with `stay_id` and `time`."""

import numpy as np
import pandas as pd

from ...concepts.variables import VARIABLES, label_of
from ...records import CONTINUOUS
from ...report import ImportReport
from ..raw import (
    events_of,
    first_match,
    in_celsius,
    matches,
    numbers_in,
    only,
    relabelled,
    understood,
    used,
)
from ..supports import machines
from .items import ITEMS, at

SEDATION_HOLDS = pd.Timedelta(hours=4)
_HIGHEST_FLOW = 21  # one field holds both L/min and per cent


def monitors(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    """Nobody checks the 5-minute readings. Their hourly median drops flushes and loose leads."""
    rows, parts = rows.assign(temperature=in_celsius(rows.temperature)), []
    for column, name in ITEMS["vitalperiodic"].items():
        low, high = VARIABLES[name].plausible
        taken = rows.loc[rows[column].notna(), ["stay_id", "time", column]]
        taken = only(
            taken, taken[column].between(low, high), f"implausible value ({label_of(name)})", report
        )
        by_hour = taken.groupby([taken.stay_id, taken.time.dt.ceil("h").rename("hour")])
        hours = by_hour.agg(time=("time", "max"), value=(column, "median")).reset_index()
        report.leave_out("monitor reading merged into its hour's median", len(taken) - len(hours))
        parts.append(events_of(hours, variable=name))
    return parts


def cuff_pressures(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    taken = {column: rows.dropna(subset=column) for column in ITEMS["vitalaperiodic"]}
    return [
        events_of(part, variable=ITEMS["vitalaperiodic"][column], value=part[column])
        for column, part in taken.items()
    ]


def nurse_chart(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    label, name = rows.nursingchartcelltypevallabel, rows.nursingchartcelltypevalname
    pairs = [(a, b) for a in label.cat.categories for b in name.cat.categories]
    pair = label.cat.codes.astype("int32") * len(name.cat.categories) + name.cat.codes
    variable = relabelled(
        pair.where(name.notna()),
        lambda code: ITEMS["nursecharting"][pairs[int(code)][0]].get(pairs[int(code)][1]),
    )
    wanted = variable.notna() & ~_scored_on_another_scale(rows)
    rows = used(rows.assign(variable=variable), wanted, "nursecharting", report)
    written = rows.nursingchartvalue
    value, comparator = numbers_in(written)
    worded = written.map(ITEMS["gcs_words"]).astype("float64")
    worded = worded.where(rows.variable.isin(["gcs_verbal", "gcs_motor"]))
    rows = rows.assign(
        value=worded.fillna(pd.Series(value, rows.index)),
        comparator=comparator,
        known_at=at(rows.nursingchartentryoffset),
    )
    device = rows.variable == "ventilation"
    sedated = (rows.variable == "gcs") & matches(written, "due to medication")
    tube = (rows.variable == "gcs_verbal") & matches(written, "intubated")
    percent = (rows.variable == "oxygen_flow") & (rows.value >= _HIGHEST_FLOW)
    return [
        events_of(rows[~(device | sedated | tube | percent)]),
        _devices(rows[device], written[device], report),
        _sedated(rows[sedated]),
        events_of(rows[tube], text="T"),
        events_of(rows[percent], variable="fio2"),
    ]


def examinations(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    variable = relabelled(rows.physicalexampath, first_match(ITEMS["physicalexam"]))
    rows = rows.assign(variable=variable, value=numbers_in(rows.physicalexamvalue)[0])
    rows = used(rows, variable.notna(), "physicalexam", report)
    sedated = rows.variable == "sedated"
    return [events_of(rows[~sedated]), _sedated(rows[sedated])]


def respiratory_chart(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    label, written = rows.respchartvaluelabel, rows.respchartvalue
    rows = rows.assign(
        variable=relabelled(label, ITEMS["respiratorycharting"].get),
        value=numbers_in(written)[0],
        known_at=at(rows.respchartentryoffset),
    )
    setting = relabelled(label, ITEMS["settings"].get).where(rows.value > 0)
    device = (rows.variable == "ventilation") & ~label.isin(ITEMS["settings"])
    return [
        events_of(rows[rows.variable != "ventilation"]),
        _devices(rows[device], written[device], report),
        events_of(rows[setting.notna()], value=np.nan, text=setting),
    ]


def labs(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    variable = relabelled(rows.labname, ITEMS["lab"].get)
    bound, comparator = numbers_in(rows.labresulttext)
    value = rows.labresult.fillna(pd.Series(bound, rows.index))
    events = events_of(
        rows,
        variable=variable,
        value=value.mask(rows.labname == "Base Deficit", -value.abs()),
        comparator=comparator,
        # The database converts each test to one unit, which but for CRP's is the standard one.
        unit=relabelled(rows.labname, {"CRP": "mg/dL"}.get),
        text=rows.labname.where(variable == "drug_level"),
        known_at=at(rows.labresultrevisedoffset),
    )
    return [events]


def fluids(rows: pd.DataFrame, report: ImportReport) -> list[pd.DataFrame]:
    variable = relabelled(rows.cellpath, first_match(ITEMS["intakeoutput"]))
    volume = variable.notna() & (variable != "not_a_volume")
    rows = used(rows.assign(variable=variable), volume, "intakeoutput", report)
    rows = rows.assign(value=rows.cellvaluenumeric, known_at=at(rows.intakeoutputentryoffset))
    removed = rows[(rows.variable == "fluid_removed") & (rows.value > 0)]
    mark = relabelled(removed.cellpath, first_match({CONTINUOUS: ITEMS["dialysis"]["continuous"]}))
    return [events_of(rows), machines(removed.assign(variable="dialysis", detail=mark))]


def _devices(rows: pd.DataFrame, written: pd.Series, report: ImportReport) -> pd.DataFrame:
    state = relabelled(written, first_match(ITEMS["devices"]))
    known = understood(state, written, "ventilation", report)
    return events_of(rows.assign(value=np.nan, text=state)[known])


def _sedated(rows: pd.DataFrame) -> pd.DataFrame:
    return events_of(rows, variable="sedated", value=1, end=rows.time + SEDATION_HOLDS)


def _scored_on_another_scale(rows: pd.DataFrame) -> np.ndarray:
    """A sedation score is RASS only where the scale charted with it says so."""
    name, moment = rows.nursingchartcelltypevalname, ["stay_id", "time"]
    rass = rows.loc[(name == "Sedation Scale") & (rows.nursingchartvalue == "RASS"), moment]
    other = (name == "Sedation Score").to_numpy(copy=True)
    scored = pd.MultiIndex.from_frame(rows.loc[other, moment])
    other[other] = ~scored.isin(pd.MultiIndex.from_frame(rass))
    return other

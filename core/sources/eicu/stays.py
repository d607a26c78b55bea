"""eICU's unit stays, with their outcomes."""

import numpy as np
import pandas as pd

from ...records import OFFSET_ORIGIN
from ...report import ImportReport
from ..diagnoses import coded_sepsis
from ..files import Source
from ..raw import events_of, first_match, matches, numbers_in, relabelled
from ..scan import INTEGER, NUMBER, TEXT, load
from .items import ITEMS, at

_MINUTES_A_DAY = 1440
_REQUIRED = {"patientunitstayid": INTEGER, "unitdischargeoffset": NUMBER}
_OPTIONAL = {
    "uniquepid": TEXT,
    "gender": TEXT,
    "age": TEXT,
    "hospitalid": TEXT,
    "unittype": TEXT,
    "apacheadmissiondx": TEXT,
    "admissionheight": NUMBER,
    "admissionweight": NUMBER,
    "unitdischargestatus": TEXT,
    "hospitaldischargeoffset": NUMBER,
    "hospitaldischargestatus": TEXT,
}


def read_stays(source: Source, report: ImportReport) -> pd.DataFrame:
    """The stays table, with its own `patientunitstayid`, `weight` and `height`."""
    rows = load(source.table("patient"), _REQUIRED | _OPTIONAL, _OPTIONAL).to_pandas()
    rows = rows.dropna(subset="patientunitstayid").astype({"patientunitstayid": "int64"})
    age, beyond = numbers_in(rows.age)
    in_unit = rows.unitdischargeoffset.clip(lower=0)
    hospital_death = rows.hospitaldischargestatus.map({"Alive": 0.0, "Expired": 1.0})
    outcome = rows.unitdischargestatus.map({"Alive": "discharged", "Expired": "died"})
    torn = (outcome == "died") & (hospital_death == 0)
    if torn.any():
        report.note(
            f"{torn.sum():,} stays end in death in the unit, yet alive from the hospital. "
            "They keep the hospital's word, and their ICU outcome is left empty."
        )
    outcome = outcome.mask(torn)
    days = np.fmax(rows.hospitaldischargeoffset.mask(outcome == "died"), in_unit) / _MINUTES_A_DAY
    return pd.DataFrame(
        {
            "patientunitstayid": rows.patientunitstayid,
            "stay_id": rows.patientunitstayid.astype("str"),
            "patient_id": rows.uniquepid,
            "admitted": OFFSET_ORIGIN,
            "ended": at(in_unit),
            "clock": "none",
            "age": age + beyond,  # "> 89" is 90
            "sex": rows.gender.map({"Female": "female", "Male": "male"}),
            "site": "Hospital " + rows.hospitalid,
            "ward": rows.unittype,
            "diagnosis": rows.apacheadmissiondx,
            "infection_source": relabelled(
                rows.apacheadmissiondx, first_match(ITEMS["infection_sources"])
            ),
            "chronic_dialysis": _chronic_dialysis(source, rows.patientunitstayid),
            "coded_sepsis": _listed_sepsis(source, rows.patientunitstayid),
            "outcome": outcome,
            "hospital_death": hospital_death,
            "survival_days": days.where(hospital_death == 1),
            "followed_days": days,
            "weight": rows.admissionweight,
            "height": rows.admissionheight,
        }
    )


def body_size(stays: pd.DataFrame) -> list[pd.DataFrame]:
    measured = {name: stays.dropna(subset=name) for name in ("weight", "height")}
    return [
        events_of(rows, variable=name, time=rows.admitted, value=rows[name])
        for name, rows in measured.items()
    ]


def _listed_sepsis(source: Source, keys: pd.Series) -> pd.Series:
    columns = {"patientunitstayid": INTEGER, "diagnosisstring": TEXT, "icd9code": TEXT}
    table = load(source.table("diagnosis"), columns, ["icd9code"])
    listed = table.to_pandas(strings_to_categorical=True)
    return coded_sepsis(keys, listed.patientunitstayid, listed.diagnosisstring, listed.icd9code)


def _chronic_dialysis(source: Source, keys: pd.Series) -> pd.Series:
    columns = {"patientunitstayid": INTEGER, "pasthistoryvalue": TEXT}
    history = load(source.table("pasthistory"), columns).to_pandas(strings_to_categorical=True)
    on_dialysis = matches(history.pasthistoryvalue, "hemodialysis|peritoneal dialysis")
    return keys.map(on_dialysis.groupby(history.patientunitstayid).any()).astype("float64")

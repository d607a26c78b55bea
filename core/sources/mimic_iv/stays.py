"""Who each ICU stay was, and how it ended."""

import numpy as np
import pandas as pd

from ...records import TIME
from ...report import ImportReport
from ..diagnoses import coded_sepsis
from ..files import Source
from ..raw import DEATH_CHARTED_WITHIN, only
from ..scan import INTEGER, MOMENT, NUMBER, TEXT, load
from .items import ITEMS

_DAY = pd.Timedelta(days=1)
_DEATHS_TRACED_FOR = pd.Timedelta(days=365)  # after the last discharge
IDS = {"subject_id": INTEGER, "hadm_id": INTEGER}
_UNIT = {**IDS, "stay_id": INTEGER, "first_careunit": TEXT, "intime": MOMENT, "outtime": MOMENT}
ADMISSION = {**IDS, "dischtime": MOMENT, "deathtime": MOMENT, "hospital_expire_flag": NUMBER}
_PATIENT = {
    "subject_id": INTEGER,
    "gender": TEXT,
    "anchor_age": NUMBER,
    "anchor_year": NUMBER,
    "dod": MOMENT,
}


def read_stays(source: Source, report: ImportReport) -> pd.DataFrame:
    """The columns of a stay, and MIMIC's own `subject_id`, `hadm_id` and, as `key`, `stay_id`."""
    units = load(source.table("icustays"), _UNIT).to_pandas()
    admissions = load(source.table("admissions"), ADMISSION).to_pandas()
    patients = load(source.table("patients"), _PATIENT).to_pandas()
    rows, stays = stays_of(units, admissions, patients, report)
    return stays.assign(
        age=rows.anchor_age + rows.intime.dt.year - rows.anchor_year,
        followed_days=stays.followed_days + _DEATHS_TRACED_FOR / _DAY,
        coded_sepsis=billed_sepsis(source, stays, "icd_code"),
    )


def billed_sepsis(source: Source, stays: pd.DataFrame, column: str) -> pd.Series:
    """By the codes of the whole hospital admission, which have no time."""
    table = load(source.table("diagnoses_icd"), {"hadm_id": INTEGER, column: TEXT})
    codes = table.to_pandas(strings_to_categorical=True)
    return coded_sepsis(stays.hadm_id, codes.hadm_id, codes[column])


def stays_of(
    units: pd.DataFrame, admissions: pd.DataFrame, patients: pd.DataFrame, report: ImportReport
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The three tables joined, and their stays, followed until the patient's last discharge."""
    units = only(units, units.intime.notna(), "stay without an admission time", report)
    rows = units.merge(admissions, how="left", on=list(IDS)).merge(patients, how="left")
    rows = rows.sort_values(["subject_id", "intime"], ignore_index=True)

    # A date of death has no hour, so it is put at noon, but not before the stay's end.
    by_date = np.maximum(rows.dod + _DAY / 2, rows.outtime.fillna(rows.intime))
    died = rows.deathtime.fillna(pd.Series(by_date))
    discharges = admissions.groupby("subject_id").dischtime.max()
    last_seen = discharges.reindex(rows.subject_id).to_numpy(TIME)
    in_unit = rows.deathtime <= rows.outtime + DEATH_CHARTED_WITHIN
    outcome = pd.Series(np.where(in_unit, "died", "discharged"))
    return rows, rows[list(IDS)].assign(
        key=rows.stay_id,
        stay_id=rows.stay_id.astype("str"),
        patient_id=rows.subject_id.astype("str"),
        admitted=rows.intime,
        ended=rows.outtime,
        sex=rows.gender.map({"F": "female", "M": "male"}),
        ward=rows.first_careunit,
        outcome=outcome.where(rows.outtime.notna() & rows.hospital_expire_flag.notna()),
        hospital_death=rows.hospital_expire_flag,
        survival_days=(pd.to_timedelta(died - rows.intime) / _DAY).clip(lower=0),
        followed_days=(last_seen - rows.intime) / _DAY,
    )


def with_charted_facts(stays: pd.DataFrame, chart: pd.DataFrame) -> pd.DataFrame:
    """Adds chronic dialysis, and `opens` and `closes`, since monitoring often outlasts a stay."""
    pulse = chart[chart.itemid.isin(ITEMS["chart"]["heart_rate"])].groupby("key").time
    first, last = (times.reindex(stays.key).to_numpy(TIME) for times in (pulse.min(), pulse.max()))
    end_of_hour = (last.astype("datetime64[h]") + 1).astype(TIME)
    history = chart[chart.itemid.isin(ITEMS["chart_notes"]["dialysis_patient"])]
    return stays.assign(
        opens=np.fmin(stays.admitted, first),
        closes=np.fmax(np.fmax(stays.ended, stays.admitted), end_of_hour),
        chronic_dialysis=history.groupby("key").valuenum.max().reindex(stays.key).to_numpy(),
    )

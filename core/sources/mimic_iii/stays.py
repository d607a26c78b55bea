"""MIMIC-III's stays, which differ from MIMIC-IV's in age, diagnosis and follow-up."""

import pandas as pd

from ...report import ImportReport
from ..files import Source
from ..mimic_iv.stays import ADMISSION, IDS, billed_sepsis, stays_of
from ..raw import first_match, relabelled
from ..scan import INTEGER, MOMENT, TEXT, load
from .translation import ITEMS

_OLDEST = 90  # the birth date of anyone over 89 is moved back three centuries
_DAYS_TRACED = {"carevue": 4 * 365, "metavision": 90, "both": 90}
_UNIT = {
    **IDS,
    "icustay_id": INTEGER,
    "dbsource": TEXT,
    "first_careunit": TEXT,
    "intime": MOMENT,
    "outtime": MOMENT,
}
_PATIENT = {"subject_id": INTEGER, "gender": TEXT, "dob": MOMENT, "dod": MOMENT}


def read_stays(source: Source, report: ImportReport) -> pd.DataFrame:
    units = (
        load(source.table("icustays"), _UNIT).to_pandas().rename(columns={"icustay_id": "stay_id"})
    )
    admissions = load(source.table("admissions"), {**ADMISSION, "diagnosis": TEXT}).to_pandas()
    patients = load(source.table("patients"), _PATIENT).to_pandas()
    rows, stays = stays_of(units, admissions, patients, report)
    return stays.assign(
        age=((rows.intime - rows.dob).dt.days / 365.25).round(1).clip(0, _OLDEST),
        diagnosis=rows.diagnosis.str.capitalize(),
        infection_source=relabelled(rows.diagnosis, first_match(ITEMS["infection_sources"])),
        followed_days=stays.followed_days + rows.dbsource.map(_DAYS_TRACED).fillna(0),
        coded_sepsis=billed_sepsis(source, stays, "icd9_code"),
    )

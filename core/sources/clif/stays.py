"""CLIF has admissions and moves between beds. ICU stays are made from the moves."""

import numpy as np
import pandas as pd

from ...report import ImportReport
from ..cleaning import LONGEST_STAY_DAYS
from ..diagnoses import coded_sepsis
from ..files import Source
from ..raw import DEATH_CHARTED_WITHIN, first_match, matches, only, relabelled, understood
from .items import ITEMS, small_table

LONGEST_ABSENCE = pd.Timedelta(hours=24)
"""A return to an ICU within this time, as from theatre, goes on with the same stay."""

_DAY = pd.Timedelta(days=1)
_ADMISSION = "hospitalization_id"


def read_stays(source: Source, report: ImportReport) -> pd.DataFrame:
    """An admission's first stay has its id, and later ones add -2, -3 and so on."""
    admissions = small_table(
        source,
        "clif_hospitalization",
        f"{_ADMISSION} patient_id",
        "admission_dttm discharge_dttm age_at_admission discharge_category",
    ).drop_duplicates(_ADMISSION)
    patients = small_table(source, "clif_patient", "patient_id", "sex_category death_dttm")
    codes = small_table(source, "clif_hospital_diagnosis", f"{_ADMISSION} diagnosis_code")
    rows = _icu_spells(source, report).merge(admissions, how="left", on=_ADMISSION)
    rows = rows.merge(patients.drop_duplicates("patient_id"), how="left", on="patient_id")
    number = rows.groupby(_ADMISSION).cumcount() + 1
    ended = rows.ended.fillna(rows.discharge_dttm)

    expired = matches(rows.discharge_category, "^expired")
    discharged = rows.discharge_dttm.notna() & ~matches(rows.discharge_category, "^still")
    # Sites differ in whether they trace deaths after discharge, and CLIF does not say for how long.
    charted = rows.death_dttm.where(rows.death_dttm >= rows.admitted)
    died = pd.Series(np.fmin(charted, rows.discharge_dttm)).where(expired)
    outcome = pd.Series(np.where(died <= ended + DEATH_CHARTED_WITHIN, "died", "discharged"))
    return pd.DataFrame(
        {
            _ADMISSION: rows[_ADMISSION],
            "stay_id": rows[_ADMISSION].where(
                number == 1, rows[_ADMISSION] + "-" + number.astype("str")
            ),
            "patient_id": rows.patient_id,
            "admitted": rows.admitted,
            "ended": ended,
            "clock": "utc",
            "age": pd.to_numeric(rows.age_at_admission, errors="coerce"),
            "sex": rows.sex_category.str.lower().where(matches(rows.sex_category, "^(fe)?male$")),
            "site": rows.hospital_id,
            "ward": rows.location_name.fillna(rows.location_type),
            "chronic_dialysis": _chronic_dialysis(codes, rows[_ADMISSION]),
            "coded_sepsis": coded_sepsis(rows[_ADMISSION], codes[_ADMISSION], codes.diagnosis_code),
            "outcome": outcome.where(ended.notna() & rows.patient_id.notna()),
            "hospital_death": expired.astype("float64").where(expired | discharged),
            "survival_days": (pd.to_timedelta(died - rows.admitted) / _DAY).clip(lower=0),
            "followed_days": (np.fmax(rows.discharge_dttm, ended) - rows.admitted) / _DAY,
            # What `by_patient` joins on.
            "subject_id": rows[_ADMISSION],
            "opens": rows.admitted,
            "closes": np.maximum(
                ended.fillna(rows.admitted + LONGEST_STAY_DAYS * _DAY), rows.admitted
            ),
            "admission_dttm": rows.admission_dttm.fillna(rows.admitted),
        }
    )


def read_code_status(source: Source, report: ImportReport) -> pd.DataFrame:
    rows = small_table(source, "clif_code_status", "patient_id start_dttm code_status_category")
    limit = relabelled(rows.code_status_category, first_match(ITEMS["code_status"]))
    known = understood(limit, rows.code_status_category, "treatment_limit", report)
    return rows.assign(time=rows.start_dttm, limit=limit)[known].dropna(subset="time")


def _icu_spells(source: Source, report: ImportReport) -> pd.DataFrame:
    moves = small_table(
        source,
        "clif_adt",
        f"{_ADMISSION} in_dttm out_dttm location_category",
        "hospital_id location_name location_type",
    )
    moves = only(
        moves,
        matches(moves.location_category, r"^\s*icu\s*$"),
        "bed outside an ICU",
        report,
        moves.location_category,
    )
    moves = only(
        moves,
        moves.in_dttm.notna() & moves[_ADMISSION].notna(),
        "stay without an admission time",
        report,
    )
    moves = moves.sort_values([_ADMISSION, "in_dttm"], ignore_index=True)
    left = moves.groupby(_ADMISSION).out_dttm.cummax().shift()
    opens = (moves[_ADMISSION] != moves[_ADMISSION].shift()) | (
        moves.in_dttm - left > LONGEST_ABSENCE
    )
    closes = opens.shift(-1, fill_value=True)
    ended = moves.groupby(opens.cumsum()).out_dttm.cummax()[closes].to_numpy()
    return moves[opens].assign(admitted=moves.in_dttm[opens], ended=ended).reset_index(drop=True)


def _chronic_dialysis(codes: pd.DataFrame, admissions: pd.Series) -> pd.Series:
    found = matches(codes.diagnosis_code, ITEMS["chronic_dialysis"]["codes"])
    return admissions.map(found.groupby(codes[_ADMISSION]).any()).astype("float64")

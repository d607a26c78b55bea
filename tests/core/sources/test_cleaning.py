import pandas as pd
import pytest

from core.errors import AtlasError
from core.records import (
    CONTINUOUS,
    DOSE_UNKNOWN,
    IN_SI_UNITS,
    NOT_PER_KG,
    ROOM_AIR,
    TRACE_RATE,
    VENOARTERIAL,
)
from core.report import ImportReport
from core.sources.event_checks import check_events
from tests.charts import chart


@pytest.mark.parametrize(
    ("note", "reason"),
    [
        ("1 shoe_size 44", "unknown variable"),
        ("1 creatinine 2 unit=furlongs", "unknown unit (Creatinine)"),
        ("1 temperature 99.1 unit=C", "implausible value (Temperature)"),
        ("1 fio2 3", "oxygen flow typed as FiO2 (FiO2)"),
        ("1 platelets clotted", "no usable value (Platelets)"),
        ("1 ventilation sometimes", "no usable value (Ventilation)"),
        ("1 norepinephrine 0.1 end=0", "ends before it starts (Norepinephrine)"),
    ],
)
def test_a_doubtful_row_is_left_out_counted_and_shown(note, reason):
    report = ImportReport()
    cohort = chart("0 map 70", note, report=report)
    assert cohort.variables == {"map"}
    assert (report.rows_read, report.rows_kept, list(report.left_out)) == (2, 1, [reason])
    assert note.split()[1] in report.left_out[reason].examples[0].lower()


def test_a_stay_of_years_is_refused():
    with pytest.raises(AtlasError, match="mistyped year"):
        chart("0 map 70", "20000 map 70")


def checked(variable, **columns):
    row = {"stay_id": "A", "variable": variable, "time": pd.Timestamp("2024-03-01"), **columns}
    events, reasons = check_events(pd.DataFrame([row]))
    return events.iloc[0], reasons.astype("str").fillna("").iloc[0]


@pytest.mark.parametrize(
    ("variable", "specimen", "reason"),
    [
        ("creatinine", "Urine", "not measured in blood"),
        ("wbc", "CSF", "not measured in blood"),
        ("bilirubin", "Drain fluid, blood-stained", "not measured in blood"),
        ("creatinine", "Serum or Plasma", ""),
        ("creatinine", "Q7", "unknown specimen"),
        ("pao2", "VEN.", "not arterial"),
        ("pao2", "Capillary blood", "not arterial"),
        ("pao2", "Arterial blood", ""),
        ("lactate", "Venous blood", ""),
        ("urine", "Urine", ""),
    ],
)
def test_only_blood_is_blood_and_only_an_arterial_gas_is_one(variable, specimen, reason):
    assert checked(variable, value=24.0, specimen=specimen)[1] == reason


@pytest.mark.parametrize(
    ("variable", "columns", "reason"),
    [
        ("antibiotic", {"text": "Tobramycin", "route": "NEB"}, "acts only where it is put"),
        ("antibiotic", {"text": "Vancomycin lock", "route": "IV"}, "acts only where it is put"),
        ("antibiotic", {"text": "mupirocin ointment"}, "acts only where it is put"),
        ("epinephrine", {"value": 1.0, "route": "inhaled"}, "acts only where it is put"),
        ("epinephrine", {"value": 0.5, "route": "IM"}, "not an infusion"),
        ("angiotensin", {"value": 0.02, "text": "Giapreza (ng/kg/min)"}, ""),
        ("antibiotic", {"text": "nil"}, "not given or not taken"),
        ("antibiotic", {"text": "Meropenem - not given"}, "not given or not taken"),
        ("blood_culture", {"text": "not done"}, "not given or not taken"),
        ("blood_culture", {"value": 0.0}, "not given or not taken"),
    ],
)
def test_what_is_no_treatment_is_left_out_with_its_reason(variable, columns, reason):
    assert checked(variable, **columns)[1] == reason


@pytest.mark.parametrize(
    ("variable", "columns", "text", "detail"),
    [
        ("antibiotic", {"text": "Vancocin", "route": "PO/NG"}, "vancomycin", "oral"),
        ("antibiotic_order", {"text": "Zosyn i.v."}, "piperacillin-tazobactam", "intravenous"),
        ("ventilation", {"text": "RA"}, "none", ROOM_AIR),
        ("ventilation", {"text": "no"}, "none", ""),
        ("ventilation", {"value": 1.0}, "invasive", ""),
        ("ecmo", {"text": "VA"}, "yes", VENOARTERIAL),
        ("ecmo", {"text": "VV"}, "yes", ""),
        ("dialysis", {"text": "CVVHDF"}, "yes", CONTINUOUS),
        ("blood_culture", {"text": "yes"}, "pending", ""),
        ("blood_culture", {"text": "No growth after 5 days"}, "negative", ""),
        ("blood_culture", {"text": "No growth to date"}, "pending", ""),
        ("creatinine", {"value": 108.0, "unit": "µmol/L"}, "", IN_SI_UNITS),
        ("creatinine", {"value": 1.2, "unit": "mg/dL"}, "", ""),
    ],
)
def test_words_and_marks(variable, columns, text, detail):
    event, reason = checked(variable, **columns)
    assert (*event[["text", "detail"]].fillna(""), reason) == (text, detail, "")


@pytest.mark.parametrize(
    ("columns", "value", "detail"),
    [
        ({}, TRACE_RATE, DOSE_UNKNOWN),
        ({"value": 0.0}, 0, ""),
        ({"value": 900.0, "unit": "mcg/kg/min"}, TRACE_RATE, DOSE_UNKNOWN),
        ({"concentration": "4 mg/50 mL"}, 8, NOT_PER_KG),
        ({"concentration": "80 µg/mL"}, 8, NOT_PER_KG),
        ({"text": "Norepinephrine 8 mg in sodium chloride 0.9% 250 mL"}, 3.2, NOT_PER_KG),
        ({"text": "norepinephrine 1 MG/ML Injection"}, TRACE_RATE, DOSE_UNKNOWN),
    ],
)
def test_a_pump_rate_is_a_dose_only_with_its_concentration(columns, value, detail):
    event, reason = checked("norepinephrine", **{"value": 6.0, "unit": "mL/hr"} | columns)
    assert (event.value, event.fillna("").detail, reason) == (pytest.approx(value), detail, "")

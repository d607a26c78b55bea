"""CLIF 3.0's names and tables, and what both versions say of specimens, routes and machines."""

import pandas as pd
import pytest

from core.report import ImportReport
from core.scores.hourly import final
from core.scores.treatment import drug_rate, fluid_balance
from core.sources.reading import read

TABLES = {
    "adt": "in_dttm,out_dttm,location_category\n@08:00,@20:00,icu",
    "vitals": "recorded_dttm,vital_category,vital_value\n@08:00,weight_kg,80",
    "labs": """lab_result_dttm,lab_category,lab_value_numeric,lab_specimen_category
@09:00,creatinine,1.1,plasma_blood
@09:00,creatinine,25,urine
@09:00,glucose,90,plasma_blood""",
    "respiratory_support": """recorded_dttm,device_category,mode_category
@08:00,,acvc
@10:00,hfnc,
@12:00,helmet,
@14:00,room_air,""",
    "medication_admin_continuous": """admin_dttm,med_category,med_name,med_dose,med_dose_unit,\
mar_action_category,med_route_category
@08:00,norepinephrine,Norepinephrine 8 mg in 250 mL,15,ml/hr,start,iv
@08:00,epinephrine,,5,mcg/min,start,inhaled
@08:00,vasopressin,,,,start,iv
@08:00,angiotensin,,20,ng/kg/min,start,iv
@08:00,propofol,,20,mcg/kg/min,start,iv
@08:30,midazolam,,0,mg/hr,stop,iv
@08:00,sodium_chloride,,100,ml/hr,start,iv""",
    "medication_admin_intermittent": """admin_dttm,med_category,med_dose,med_dose_unit,\
mar_action_category,med_route_category
@09:00,vancomycin,125,mg,given,enteral
@09:00,tobramycin,300,mg,given,inhaled
@09:00,haloperidol,5,mg,given,iv""",
    "mcs": """recorded_dttm,support_category,device_category,config_category
@09:00,ecmo,cardiohelp,v_a
@10:00,ecmo,cardiohelp,v_v
@11:00,lvad,impella,cp""",
    "renal_replacement_therapy": "recorded_dttm,mode_category\n@09:00,cvvhdf\n@18:00,ihd",
    "input": """recorded_dttm,input_category,input_volume
@09:00,iv_crystalloid,1000
@09:00,renal_replacement_fluids,2000
@09:00,flush_irrigation_urine,100""",
    "output": """recorded_dttm,output_group,output_value,output_unit
@09:00,urine,150,mL
@09:00,urine,2,occurrences
@09:00,ultrafiltration,200,mL""",
    "microbiology_culture": """collect_dttm,result_dttm,fluid_category,method_category,\
organism_category
@09:00,@12:00,blood_buffy,gram_stain,gram_negative_rod
@09:00,,blood_buffy,culture,
@10:00,@12:00,respiratory_tract,gram_stain,no_growth""",
}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder, report = tmp_path_factory.mktemp("clif"), ImportReport()
    for name, text in TABLES.items():
        header, *rows = text.replace("@", "2024-03-01 ").split("\n")
        lines = [f"hospitalization_id,{header}", *(f"a,{row}" for row in rows)]
        (folder / f"clif_{name}.csv").write_text("\n".join(lines))
    return read(folder, report=report), report


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ("ventilation", ["invasive", "high_flow", "none room air"]),
        ("ecmo", ["yes veno-arterial", "yes"]),
        ("mechanical_support", ["yes"]),
        ("dialysis", ["yes continuous", "yes"]),
        ("antibiotic", ["vancomycin oral"]),
        ("delirium_drug", ["yes"]),
        ("blood_culture", ["pending blood buffy", "Gram-negative rods blood buffy"]),
        ("other_culture", []),
        ("epinephrine", []),
        ("vasopressin", ["dose unknown"]),
    ],
)
def test_words_and_marks(imported, variable, expected):
    events = imported[0].events
    rows = events.loc[events.variable == variable, ["text", "detail"]]
    assert [" ".join(row.dropna()) for _, row in rows.iterrows()] == expected


def test_only_blood_is_blood(imported):
    hourly = final(imported[0])
    assert (hourly.highest("creatinine", 24)[2], hourly.last("glucose")[2]) == (1.1, 90)


def test_rates(imported):
    hourly = final(imported[0])
    assert drug_rate(hourly, "norepinephrine")[1] == pytest.approx(0.1)
    assert drug_rate(hourly, "angiotensin")[1] == pytest.approx(0.02)
    assert hourly.state("sedated")[2] == "yes"


def test_the_fluid_chart_makes_the_balance_and_nothing_counts_twice(imported):
    assert fluid_balance(final(imported[0]))[-1] == 1000 - (150 - 100) - 200


def test_an_unknown_device_is_reported_and_ends_the_one_before(imported):
    cohort, report = imported
    assert report.unknown_words == {"ventilation": {"helmet": 1}}
    assert pd.isna(final(cohort).state("ventilation")[5])

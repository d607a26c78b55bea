import numpy as np
import pandas as pd
import pytest

from core.scores.antibiotics import antibiotic_days
from core.scores.hourly import as_known, final
from core.scores.sofa import sofa
from core.scores.treatment import drug_rate
from core.sources.reading import read

DAY = "2150-01-01"
TABLES = {
    "ICUSTAYS": f"""subject_id,hadm_id,icustay_id,dbsource,first_careunit,intime,outtime
1,10,100,carevue,MICU,{DAY} 08:00:00,2150-01-03 08:00:00
2,20,200,metavision,SICU,{DAY} 08:00:00,2150-01-02 08:00:00""",
    "ADMISSIONS": """subject_id,hadm_id,dischtime,deathtime,diagnosis,hospital_expire_flag
1,10,2150-01-11 08:00:00,,UROSEPSIS,0
2,20,2150-01-02 08:00:00,2150-01-02 08:00:00,TRAUMA,1""",
    "PATIENTS": """subject_id,gender,dob,dod
1,F,1850-01-01 00:00:00,
2,M,2100-01-01 00:00:00,2150-01-02 00:00:00""",
    "CHARTEVENTS": f"""subject_id,icustay_id,itemid,charttime,storetime,value,valuenum,error
1,100,211,{DAY} 09:00:00,,110,110,
1,100,678,{DAY} 09:00:00,,102.2,102.2,
1,100,920,{DAY} 09:00:00,,70,70,
1,100,763,{DAY} 09:00:00,,50,50,
1,100,723,{DAY} 09:00:00,,1.0 ET/Trach,1,
1,100,454,{DAY} 09:00:00,,4 Flex-withdraws,4,
1,100,720,{DAY} 09:00:00,,Assist Control,,
1,100,190,{DAY} 09:00:00,,0.5,0.5,
2,200,220045,{DAY} 09:00:00,,80,80,0
2,200,220045,{DAY} 09:00:00,,180,180,1""",
    "LABEVENTS": f"""subject_id,hadm_id,itemid,charttime,value,valuenum
1,10,50800,{DAY} 09:30:00,ART,
1,10,50821,{DAY} 09:30:00,90,90
1,10,50800,{DAY} 10:30:00,VEN,
1,10,50821,{DAY} 10:30:00,35,35
1,,51265,{DAY} 02:00:00,40,40""",
    "INPUTEVENTS_CV": f"""subject_id,icustay_id,itemid,charttime,storetime,amount,amountuom,rate,\
rateuom,stopped,originalroute
1,100,30047,{DAY} 09:00:00,,,,10,mcgmin,,IV Drip
1,100,30047,{DAY} 10:30:00,,,,,,D/C'd,IV Drip
1,100,30018,{DAY} 09:00:00,,250,ml,,,,Intravenous Push
1,100,30101,{DAY} 09:00:00,,3000,ml,,,,Intravenous Push""",
    "INPUTEVENTS_MV": f"""subject_id,icustay_id,itemid,starttime,endtime,amount,amountuom,rate,\
rateuom,patientweight,ordercategoryname,statusdescription
2,200,221906,{DAY} 08:30:00,{DAY} 11:00:00,1,mg,0.05,mcg/kg/min,70,01-Drips,Changed
2,200,221906,{DAY} 08:30:00,{DAY} 11:00:00,9,mg,0.5,mcg/kg/min,70,01-Drips,Rewritten
2,200,225798,{DAY} 09:30:00,{DAY} 09:31:00,1,dose,,,70,08-Antibiotics (IV),FinishedRunning""",
    "OUTPUTEVENTS": f"""subject_id,icustay_id,itemid,charttime,storetime,value
1,100,40055,{DAY} 09:00:00,,30
1,100,40286,{DAY} 09:00:00,,200""",
    "PRESCRIPTIONS": f"""subject_id,startdate,enddate,drug,route
1,{DAY} 00:00:00,2150-01-03 00:00:00,Zosyn,IV""",
    "MICROBIOLOGYEVENTS": f"""subject_id,chartdate,charttime,spec_type_desc,org_name,ab_name,\
interpretation
1,{DAY} 00:00:00,{DAY} 09:00:00,Blood (EBV),,,
1,{DAY} 00:00:00,{DAY} 09:00:00,URINE,,,""",
}


def write(folder, names):
    for name in names:
        header, _, rows = TABLES[name].partition("\n")
        quoted = ",".join(f'"{column.upper()}"' for column in header.split(","))
        (folder / f"{name}.csv").write_text(f"{quoted}\n{rows}\n")
    return folder


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    return read(write(tmp_path_factory.mktemp("mimic"), TABLES))


def test_age_follow_up_and_source(cohort):
    stays = cohort.stays
    assert stays.age.tolist() == [90, 50]
    assert stays.outcome.tolist() == ["discharged", "died"]
    assert stays.followed_days.tolist() == [10 + 4 * 365, 1 + 90]
    assert stays.infection_source[0] == "urinary"


def test_carevue_is_read_like_metavision(cohort):
    hourly = final(cohort.select(["100"]))
    values = [hourly.last(name)[1] for name in ("heart_rate", "temperature", "height")]
    assert values == pytest.approx([110, 39, 177.8])
    assert (hourly.total("urine", 1)[1], hourly.total("iv_fluid", 1)[1]) == (30, 250)
    assert drug_rate(hourly, "norepinephrine")[[1, 2, 3]] == pytest.approx([0.2, 0.2, 0])
    organs = ["sofa_respiration", "sofa_coagulation", "sofa_cardiovascular", "sofa_cns"]
    assert sofa(hourly).loc[4, organs].tolist() == [3, 3, 4, 2]


def test_metavision_drops_errors_and_rewritten_orders_and_keeps_doses(cohort):
    hourly = final(cohort.select(["200"]))
    assert hourly.highest("heart_rate", None)[-1] == 80
    assert drug_rate(hourly, "norepinephrine")[1] == 0.05
    assert np.flatnonzero(antibiotic_days(hourly).vancomycin)[0] == 2


def test_no_model_sees_an_order_before_its_day_is_over(cohort):
    hourly = as_known(cohort.select(["100"]))
    first = np.flatnonzero(antibiotic_days(hourly)["piperacillin-tazobactam"])[0]
    assert hourly.rows.time[first] == pd.Timestamp("2150-01-02")


def test_a_download_with_few_tables_still_reads(tmp_path):
    assert len(read(write(tmp_path, ["ICUSTAYS", "LABEVENTS"])).events) == 2


def test_the_demo(real_cohort):
    cohort = real_cohort("mimic-iii-demo")
    assert (len(cohort), cohort.stays.survival_days.count()) == (136, 136)
    assert cohort.events.stay_id[cohort.events.variable == "heart_rate"].nunique() == 132


def test_theatre_fluid_is_kept_apart_and_dialysis_removes_some(cohort):
    totals = cohort.select(["100"]).events.groupby("variable").value.sum()
    assert (totals["iv_fluid"], totals["fluid_removed"]) == (250, 200)
    assert totals["outside_fluid"] == 3000


def test_a_serology_is_no_blood_culture(cohort):
    events = cohort.events[cohort.events.variable.isin(["blood_culture", "other_culture"])]
    assert set(events.detail) == {"urine"}

import gzip

import numpy as np
import pytest

from core.report import ImportReport
from core.scores.antibiotics import antibiotic_days
from core.scores.hourly import as_known, final
from core.scores.sofa import sofa
from core.scores.treatment import comfort_care, drug_rate
from core.sources.reading import read

IO = "flowsheet|Flowsheet Cell Labels|I&O"
TABLES = {
    "patient": """patientUnitStayID,uniquePID,gender,age,hospitalID,apacheAdmissionDx,\
admissionWeight,unitDischargeOffset,unitDischargeStatus,hospitalDischargeOffset,\
hospitalDischargeStatus
1,p,Male,> 89,7,"Sepsis, pulmonary",80,2880,Alive,7200,Expired
2,q,Female,40,7,,,600,Expired,600,Alive""",
    "vitalPeriodic": """patientunitstayid,observationoffset,temperature,sao2,heartrate,\
respiration,cvp,etco2,systemicsystolic,systemicdiastolic,systemicmean
1,5,,,90,,,,,,80
1,10,,,92,,,,,,20
1,15,,,0,,,,,,82
1,5000,,,70,,,,,,
9,5,,,70,,,,,,""",
    "lab": """patientunitstayid,labresultoffset,labname,labresult,labresulttext,\
labresultrevisedoffset
1,30,platelets x 1000,,<20,200
1,30,Base Deficit,4,4,30
1,30,CRP,12,12,30
1,30,MCV,90,90,30""",
    "infusionDrug": """patientunitstayid,infusionoffset,drugname,drugrate,drugamount,\
volumeoffluid,patientweight
1,50,Norepinephrine (mcg/min),16,,,
1,50,Norepinephrine (ml/hr),60,,,
1,110,Norepinephrine (mcg/min),8,,,
1,50,Dopamine (ml/hr),15,400,250,80
2,50,Norepinephrine (ml/hr),20,,,
1,50,Vasopressin 40 Units Sodium Chloride 0.9% 100 ml (ml/hr),6,,,
2,300,Epinephrine (),9,,,
2,300,nimbex (mcg/kg/min),2,,,""",
    "medication": """patientunitstayid,drugorderoffset,drugstartoffset,drugstopoffset,drugname,\
drughiclseqno,gtc,routeadmin,frequency,drugordercancelled
1,10,20,2000,,11254,19,IV,Q8H,No
1,10,20,2000,PIPERACILLIN,8738,19,IV,Q8H,No
1,10,20,2000,,999,19,IV,Q8H,No
2,10,20,2000,,20401,19,PO,Q8H,No
1,10,20,2000,VANCOMYCIN,,19,IV,Q8H,Yes
1,10,20,2000,GENTAMICIN,,19,BOTH EYES,Q8H,No""",
    "microLab": """patientunitstayid,culturetakenoffset,culturesite,organism,antibiotic,\
sensitivitylevel
1,-1800,"Blood, Venipuncture",Escherichia coli,meropenam,Resistant""",
    "intakeOutput": f"""patientunitstayid,intakeoutputoffset,intakeoutputentryoffset,cellpath,\
cellvaluenumeric
1,60,60,{IO}|Output (ml)|Urine,100
1,60,60,{IO}|Output (ml)|Urine Count,2
1,60,60,{IO}|Intake (ml)|Crystalloids (ml)|0.9% NS,500
1,60,60,{IO}|Intake (ml)|Crystalloids (ml)|TOTAL IN,740
1,60,60,{IO}|Intake (ml)|Generic Intake (ml)|P.O.,240
1,60,60,{IO}|Output (ml)|Actual Patient Fluid Removal,150""",
    "treatment": """patientunitstayid,treatmentoffset,treatmentstring
1,70,cardiovascular|shock|vasopressors|norepinephrine > 0.1 micrograms/kg/min
1,70,cardiovascular|shock|vasopressors
1,70,pulmonary|medications|antibacterials
2,0,cardiovascular|shock|vasopressors
2,70,pulmonary|medications|antibacterials
2,70,cardiovascular|shock|inotropic agent|dobutamine
2,70,neurologic|pain / agitation / altered mentation|sedative agent|haloperidol""",
    "carePlanGeneral": """patientunitstayid,cplitemoffset,cplgroup,cplitemvalue
1,0,Ventilation,Ventilated - with daily extubation evaluation
1,150,Ventilation,Spontaneous - adequate
1,2000,Care Limitation,Comfort measures only
1,2000,Care Limitation,Do not resuscitate""",
    "nurseCharting": """patientunitstayid,nursingchartoffset,nursingchartentryoffset,\
nursingchartcelltypevallabel,nursingchartcelltypevalname,nursingchartvalue
1,60,60,Best Motor Response,Value,5-->(M5) localizes pain
1,60,60,Sedation Scale/Score/Goal,Sedation Scale,RASS
1,60,60,Sedation Scale/Score/Goal,Sedation Score,-2
1,90,90,Sedation Scale/Score/Goal,Sedation Scale,Ramsay
1,90,90,Sedation Scale/Score/Goal,Sedation Score,3
1,290,290,O2 Admin Device,O2 Admin Device,Hi-Flo
1,500,500,O2 Admin Device,O2 Admin Device,RA
1,600,600,O2 Admin Device,O2 Admin Device,hood""",
}


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    folder, report = tmp_path_factory.mktemp("eicu"), ImportReport()
    for name, text in TABLES.items():
        (folder / f"{name}.csv.gz").write_bytes(gzip.compress(text.encode()))
    return read(folder, report=report), report


@pytest.fixture
def first(imported):
    return final(imported[0].select(["1"]))


def test_stays_and_outcomes(imported):
    cohort, report = imported
    columns = ["age", "site", "infection_source", "outcome", "hospital_death", "survival_days"]
    assert cohort.stays.loc[0, columns].tolist() == [90, "Hospital 7", "lung", "discharged", 1, 5]
    assert cohort.stays.hospital_death[1] == 0
    assert "alive from the hospital" in report.describe()


def test_monitors_become_hourly_medians_within_the_stay(imported, first):
    assert (first.last("heart_rate")[1], first.lowest("map", 1)[1]) == (91, 80)
    assert first.hour[-1] == 48
    assert imported[1].left_out["outside the ICU stay"].count == 2


def test_labs_keep_bounds_signs_units_and_when_they_arrived(first):
    assert (first.last("base_excess")[1], first.last("crp")[1]) == (-4, 120)
    assert sofa(first).sofa_coagulation[1] == 4
    assert np.flatnonzero(as_known(first.cohort).last("platelets") == 20)[0] == 4


def test_rates_come_from_the_unit_in_the_name_and_end_unless_charted_again(first):
    assert drug_rate(first, "norepinephrine")[[1, 2, 5, 6]] == pytest.approx([0.2, 0.1, 0.1, 0])
    assert drug_rate(first, "dopamine")[1] == pytest.approx(5)


def test_a_pump_rate_without_a_concentration_is_running_at_an_unknown_dose(imported):
    hourly = final(imported[0].select(["2"]))
    assert np.isnan(drug_rate(hourly, "norepinephrine")[1])
    assert sofa(hourly).sofa_cardiovascular[1] == 3


def test_a_bag_in_the_name_gives_the_dose_and_no_unit_gives_none(imported, first):
    assert drug_rate(first, "vasopressin")[1] == pytest.approx(0.04)
    assert np.isnan(drug_rate(final(imported[0].select(["2"])), "epinephrine")[6])


def test_a_drug_in_the_days_note_runs_at_an_unknown_dose_unless_its_rate_is_charted(imported):
    cohort, report = imported
    assert np.isnan(drug_rate(final(cohort.select(["2"])), "dobutamine")[2])
    assert report.left_out["listed drug that another row tells better"].count == 3


def test_a_note_that_names_no_drug_counts_until_one_is_named(imported, first):
    second = final(imported[0].select(["2"]))
    assert sofa(second).loc[0, ["sofa_cardiovascular", "sofa_at_least"]].tolist() == [2, True]
    assert np.isnan(drug_rate(second, "unnamed_vasopressor")[0])
    assert not drug_rate(second, "unnamed_vasopressor")[1:].any()
    assert not drug_rate(first, "unnamed_vasopressor").any()
    assert antibiotic_days(second).loc[2].to_dict() == {"unnamed antibiotic": 1}


def test_no_coma_scale_can_be_read_under_a_paralysing_agent(imported):
    assert final(imported[0].select(["2"])).state("sedated")[6] == "yes"


def test_routes_marks_and_unknown_words(imported):
    cohort, report = imported
    details = (
        cohort.events.astype({"detail": "str"})
        .groupby("variable")
        .detail.agg(lambda d: ", ".join(d.dropna().unique()))
    )
    marks = details[["antibiotic_order", "dialysis", "ventilation", "delirium_drug"]].tolist()
    assert marks == ["intravenous", "continuous", "room air", ""]
    assert final(cohort).total("fluid_removed", None)[1] == 150
    assert report.unknown_words == {"ventilation": {"hood": 1}}


def test_orders_are_named_by_code_and_only_systemic_ones_count(first):
    assert list(antibiotic_days(first)) == [
        "meropenem",
        "piperacillin-tazobactam",
        "unnamed antibiotic",
    ]


def test_a_culture_is_drawn_before_its_result_is_known(first):
    def known(hours):
        events = first.cohort.known_after(hours).events
        return events.text[events.variable.isin(["blood_culture", "resistant_to"])].tolist()

    assert known(1) == ["pending"]
    assert known(20) == ["pending", "Escherichia coli"]
    assert known(45) == ["pending", "Escherichia coli", "meropenem"]


def test_fluids_leave_out_counts_and_totals(first):
    assert [first.total(name, None)[1] for name in ("urine", "iv_fluid", "other_intake")] == [
        100,
        500,
        240,
    ]


def test_support_sedation_scales_and_limits(first):
    states = first.state("ventilation").add_categories("unknown").fillna("unknown")
    assert list(states[[2, 3, 5]]) == ["invasive", "unknown", "high_flow"]
    assert (first.last("gcs_motor")[2], first.last("rass")[2]) == (5, -2)
    assert np.flatnonzero(comfort_care(first))[0] == 34


def test_the_patient_table_alone_is_enough(tmp_path):
    (tmp_path / "patient.csv").write_text(TABLES["patient"])
    assert len(read(tmp_path)) == 2


def test_the_demo(real_cohort):
    stays = real_cohort("eicu-demo").stays
    assert (len(stays), stays.hospital_death.sum(), stays.site.nunique()) == (2520, 212, 186)

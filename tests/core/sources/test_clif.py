import io

import numpy as np
import pandas as pd
import pytest

from core.errors import AtlasError
from core.scores.blood_cover import resistant_organism
from core.scores.hourly import as_known, final
from core.scores.table import score_table
from core.scores.treatment import drug_rate
from core.sources.reading import read

DAY = "2024-03-01"
TABLES = {
    "adt": f"""hospitalization_id,in_dttm,out_dttm,location_category
007,{DAY} 06:00:00+00:00,{DAY} 08:00:00+00:00,ed
007,{DAY} 09:00:00+01:00,{DAY} 12:00:00+00:00,icu
007,{DAY} 14:00:00+00:00,2024-03-02 08:00:00+00:00,ICU
007,2024-03-05 08:00:00+00:00,2024-03-06 08:00:00+00:00,icu
008,{DAY} 08:00:00,,icu""",
    "hospitalization": f"""hospitalization_id,patient_id,admission_dttm,discharge_dttm,\
age_at_admission,discharge_category
007,a,{DAY} 06:00:00+00:00,2024-03-06 08:00:00+00:00,71,Expired
008,b,{DAY} 06:00:00+00:00,,50,Still Admitted""",
    "vitals": f"""hospitalization_id,recorded_dttm,vital_category,vital_value
007,{DAY}T09:00:00Z,map,61
008,{DAY} 10:00:00,heart_rate,90
008,soon,heart_rate,95""",
    "labs": f"""hospitalization_id,lab_collect_dttm,lab_result_dttm,lab_category,lab_value,\
lab_value_numeric,reference_unit
007,{DAY} 07:00:00+00:00,{DAY} 10:00:00+00:00,troponin_t,<10,,ng/L""",
    "medication_admin_continuous": f"""hospitalization_id,med_order_id,admin_dttm,med_category,\
med_dose,med_dose_unit,mar_action_category
007,1,{DAY} 08:30:00+00:00,norepinephrine,0.1,mcg/kg/min,start
007,2,{DAY} 09:30:00+00:00,norepinephrine,0.3,mcg/kg/min,start
007,1,{DAY} 09:40:00+00:00,norepinephrine,0.1,mcg/kg/min,stop
007,2,{DAY} 10:30:00+00:00,norepinephrine,0,mcg/kg/min,stop
007,3,{DAY} 08:00:00+00:00,dextrose,100,mL/hour,start
007,3,{DAY} 08:00:00+00:00,dextrose_5_water,100,mL/hour,start
007,3,{DAY} 10:30:00+00:00,dextrose,0,mL/hour,stop""",
    "medication_admin_intermittent": f"""hospitalization_id,admin_dttm,med_category,med_dose,\
med_dose_unit,mar_action_category
007,{DAY} 09:00:00+00:00,ceftriaxone,2,g,given
007,{DAY} 09:00:00+00:00,meropenem,1,g,not_given""",
    "microbiology_culture": f"""hospitalization_id,organism_id,collect_dttm,result_dttm,\
fluid_category,organism_category
007,9,{DAY} 07:00:00+00:00,{DAY} 20:00:00+00:00,blood_buffy,escherichia_coli""",
    "microbiology_susceptibility": """organism_id,antimicrobial_category,susceptibility_category
9,ceftriaxone,non_susceptible
9,meropenem,susceptible""",
    "code_status": f"""patient_id,start_dttm,code_status_category
a,2020-01-01 00:00:00+00:00,AND
a,{DAY} 11:00:00+00:00,DNR/DNI""",
}


@pytest.fixture(scope="module", params=["csv", "parquet"])
def cohort(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("clif")
    for name, text in TABLES.items():
        if request.param == "csv":
            (folder / f"clif_{name}.csv").write_text(text)
            continue
        frame = pd.read_csv(io.StringIO(text), dtype={"hospitalization_id": "str"})
        for column in frame.filter(like="_dttm"):
            times = pd.to_datetime(frame[column], utc=True, format="ISO8601", errors="coerce")
            frame[column] = times.dt.tz_convert("America/Chicago")
        frame.to_parquet(folder / f"clif_{name}.parquet")
    return read(folder)


def test_moves_become_stays_in_utc(cohort):
    stays = cohort.stays.fillna({"outcome": "open", "hospital_death": -1})
    assert stays.stay_id.tolist() == ["007", "007-2", "008"]
    assert stays.admitted[0] == pd.Timestamp(f"{DAY} 08:00")
    assert stays.stay_days[0] == 1
    assert stays.outcome.tolist() == ["discharged", "died", "open"]
    assert stays.hospital_death.tolist() == [1, 1, -1]
    assert final(cohort.select(["008"])).last("heart_rate")[2:].tolist() == [90]


def test_one_orders_stop_leaves_another_running_and_a_fluid_counts_once(cohort):
    hourly = final(cohort.select(["007"]))
    assert drug_rate(hourly, "norepinephrine")[[1, 2, 3]].tolist() == [0.1, 0.3, 0]
    assert hourly.total("iv_fluid", None)[[1, 5]].tolist() == [100, 250]


def test_results_arrive_when_they_were_reported(cohort):
    hourly = as_known(cohort.select(["007"]))
    assert hourly.last("troponin_t")[[1, 2]].tolist() == pytest.approx([np.nan, 0.01], nan_ok=True)
    assert np.flatnonzero(~resistant_organism(hourly).isna())[0] == 12


def test_only_this_admissions_code_status_counts(cohort):
    hourly = final(cohort.select(["007"]))
    assert np.flatnonzero(hourly.state("treatment_limit") == "yes")[0] == 3
    assert not (hourly.state("comfort_care") == "yes").any()


def test_without_the_moves_the_message_says_so(tmp_path):
    (tmp_path / "clif_vitals.csv").write_text(TABLES["vitals"])
    with pytest.raises(AtlasError, match="no clif_adt"):
        read(tmp_path)


@pytest.mark.parametrize("convention", ["bedside", "mimic-code"])
def test_the_demo_scores_like_mimic_iv(real_cohort, convention):
    ours, theirs = (
        score_table(cohort, convention).merge(cohort.stays[["stay_id", "patient_id"]])
        for cohort in (real_cohort("clif-demo"), real_cohort("mimic-iv-demo"))
    )
    both = ours.assign(time=ours.time - pd.Timedelta(hours=5)).merge(
        theirs, on=["patient_id", "time"]
    )
    assert len(both) > 0.98 * len(theirs)
    for organ in ("sofa_liver", "sofa_coagulation"):
        # The CLIF files lack MIMIC's emergency labs, so at the bedside some hours have no score.
        scores = both[[f"{organ}_x", f"{organ}_y"]].astype(float).fillna(0)
        assert (scores.iloc[:, 0] == scores.iloc[:, 1]).mean() >= 0.98

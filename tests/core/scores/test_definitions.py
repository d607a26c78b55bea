import pandas as pd
import pytest

from core.analyses.family.profiles import landmark_profiles
from core.concepts.diagnoses import names_sepsis
from core.concepts.own_names import WORKED_OUT
from core.records import Cohort
from core.scores.definitions import DEFINITIONS, findings, judged
from core.scores.hourly import as_known
from core.scores.summary import stay_summary
from tests.charts import at, chart

# Admission is at 08:00, so that hours 16, 40, 64, 88 and 112 are midnights.
CULTURE = "1 blood_culture negative"
LACTATE = "3 lactate 2"


def doses(*hours, drug="meropenem", route="intravenous"):
    return ";".join(f"{hour} antibiotic {drug} detail={route}" for hour in hours)


TREATED = f"{CULTURE};{doses(2, 26, 50, 74)}"
LATE = f"120 blood_culture negative;{doses(120, 144, 168, 192)}"


def verdicts(cohort, key):
    stays = cohort.stays.join(findings(cohort, key))
    return [None if one is pd.NA else one for one in judged(stays, cohort.recorded, key)]


def verdict(key, notes, **facts):
    return verdicts(chart(*notes.split(";"), **{"ended": at(300)} | facts), key)[0]


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        (f"{TREATED};{LACTATE}", True),
        (f"{TREATED};3 lactate 1.9", False),
        (f"{TREATED};3 lactate <2", False),
        (f"{TREATED};63.9 lactate 5", True),
        (f"{TREATED};64 lactate 5", False),
        (f"{CULTURE};{LACTATE};{doses(2, 26, 63.9)}", False),
        (f"{CULTURE};{LACTATE};{doses(2, 50, 64)}", True),
        (f"{CULTURE};{LACTATE};{doses(2, 64, 88, 112, 136)}", False),
        (f"{CULTURE};{LACTATE};{doses(63, 64, 88, 112)}", True),
        (
            f"{CULTURE};{LACTATE};{doses(2)};{doses(26, 50, 74, drug='cefalexin', route='oral')}",
            True,
        ),
        (f"{CULTURE};{LACTATE};{doses(2, 26, 50, 74, route='oral')}", False),
        (f"{TREATED};{LACTATE};{doses(-70, -46, -22)}", False),
        (f"{CULTURE};{LACTATE};2 antibiotic_order meropenem end=65", True),
        (f"{CULTURE};{LACTATE};2 antibiotic_order meropenem end=64", False),
        (f"{CULTURE};{LACTATE};{doses(2)};30 comfort_care yes", True),
        (f"{TREATED};{LACTATE};1 blood_culture cancelled".replace("negative", "pending"), False),
        (f"{TREATED};3 creatinine 2;200 creatinine 1", True),
        (f"{TREATED};3 creatinine 1.9;200 creatinine 1", False),
        (f"{LATE};3 creatinine 1;121 creatinine 2", False),
        (f"{LATE};100 creatinine 1;121 creatinine 2", True),
        (f"{TREATED};3 bilirubin 2;200 bilirubin 1", True),
        (f"{TREATED};3 bilirubin 1.9;200 bilirubin 0.5", False),
        (f"{TREATED};3 platelets 99;200 platelets 198", True),
        (f"{TREATED};3 platelets 100;200 platelets 400", False),
        (f"{TREATED};3 platelets 20;200 platelets 99", False),
        (f"{LATE};0 norepinephrine 0.1", False),
        (f"{LATE};0 norepinephrine 0.1;121 vasopressin 0.03", True),
        (f"{LATE};0 ventilation invasive;70 ventilation none;100 ventilation invasive", False),
        (f"{LATE};0 ventilation invasive;70 ventilation none;120 ventilation invasive", True),
        (f"1 other_culture negative;{doses(2, 26, 50, 74)};{LACTATE}", None),
    ],
)
def test_an_adult_sepsis_event_at_the_edge_of_each_rule(notes, expected):
    assert verdict("adult_sepsis_event", notes) == expected


def test_an_adult_sepsis_event_depends_on_who_it_is_and_how_the_stay_ends():
    key, short = "adult_sepsis_event", f"{CULTURE};{LACTATE};{doses(2, 26)}"
    for outcome, expected in {"died": True, "discharged": None, None: None}.items():
        ends = [verdict(key, short, ended=at(end), outcome=outcome) for end in (63, 65)]
        assert ends == [expected, False]
    assert verdict(key, short, ended=None) is None
    assert verdict(key, f"{TREATED};{LACTATE}", age=17) is None
    kidneys = f"{TREATED};3 creatinine 8;200 creatinine 3"
    assert [verdict(key, kidneys, chronic_dialysis=on) for on in (0, 1)] == [True, False]
    found = findings(chart(*f"{LATE};110.5 lactate 3".split(";")), key).iloc[0]
    assert found.tolist() == [True, at(110.5), 111]


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        (doses(2, 10), True),
        (doses(2), False),
        (doses(2, 3), False),
        (doses(2, 57), False),
        (f"{doses(2)};{doses(10, drug='vancomycin')}", False),
        ("2 antibiotic_order meropenem end=26", True),
        ("2 antibiotic_order meropenem end=25", False),
        (CULTURE, None),
    ],
)
def test_antibiotics_alone_need_two_doses_of_one_drug(notes, expected):
    assert verdict("antibiotics_only", f"1 platelets 40;{notes}") == expected


def test_each_hospital_is_judged_by_what_it_records():
    stays = [
        chart(CULTURE, doses(2), "1 platelets 40", stay="septic", site="North"),
        chart(CULTURE, doses(2), "5 heart_rate 80", stay="no SOFA", site="North"),
        chart("1 platelets 40", stay="no infection", site="North"),
        chart(doses(2), "1 platelets 40", stay="no cultures", site="South"),
    ]
    assert verdicts(Cohort.joined(stays), "sepsis3") == [True, None, False, None]


def test_shock_and_a_familys_labels_are_empty_where_a_hospital_cannot_show_them():
    septic = CULTURE, doses(2), "1 platelets 40", "30 heart_rate 80"
    charts = {
        "shock": (*septic, "3 lactate 4", "3 norepinephrine 0.1"),
        "no shock": (*septic, "3 lactate 1", "3 norepinephrine 0.1"),
        "no lactate": (*septic, "3 norepinephrine 0.1"),
        "no vasopressor": (*septic, "3 lactate 4"),
        "no culture": (*septic[1:], "3 lactate 4", "3 norepinephrine 0.1"),
    }
    cohort = Cohort.joined([chart(*notes, stay=at, site=at) for at, notes in charts.items()])
    labels = landmark_profiles(cohort, [], hours=[6]).labels.select_dtypes(float).fillna(-1)
    shock = stay_summary(cohort).septic_shock.astype(float).fillna(-1)
    assert shock.tolist() == labels.shock.tolist() == [1, 0, -1, -1, -1]
    assert labels.sepsis.tolist() == labels.infection.tolist() == [1, 1, 1, 1, -1]


def test_a_verbal_score_does_not_hold_under_a_tube():
    stay = chart("0 gcs_verbal 5", "1 gcs_verbal T known=2", "3 gcs_verbal 4")
    assert pd.Series(as_known(stay).last("gcs_verbal")).fillna(-1).tolist() == [5, 5, -1, 4]


def test_recorded_takes_codes_words_and_labels():
    def said(*facts):
        stays = [chart("1 map 70", stay=str(n), **one) for n, one in enumerate(facts)]
        return verdicts(Cohort.joined(stays), "recorded")

    assert said({"coded_sepsis": 1}, {"coded_sepsis": 0}, {}) == [True, False, None]
    assert said({"diagnosis": "Urosepsis"}, {"diagnosis": "Stroke"}, {}) == [True, False, None]
    assert said({"diagnosis": "Blutvergiftung"}) == [None]
    labelled = [chart(f"5 recorded_sepsis {word}", stay=word) for word in ("yes", "no")]
    assert verdicts(Cohort.joined(labelled), "recorded") == [True, False]


def test_which_diagnoses_name_sepsis():
    named = "Sepsis, GI;septic shock;Septicaemia;A41.9;A4151;0389;99592;R65.21;J18.9, a40"
    others = "septic arthritis;aseptic meningitis;r/o sepsis;?Sepsis;995.90;R65.10;10389;V0389"
    assert list(filter(names_sepsis, f"{named};{others}".split(";"))) == named.split(";")


def test_no_own_fact_can_take_the_name_of_a_definition():
    columns = {name for key in DEFINITIONS for name in findings(chart("1 map 70"), key)}
    assert columns <= WORKED_OUT


def test_the_mimic_iv_demo_against_its_reference_and_its_codes(real_cohort, data_folder):
    cohort = real_cohort("mimic-iv-demo")
    theirs = pd.read_csv(data_folder / "mimic-iv-demo-reference/sepsis3.csv.gz", dtype=str)
    assert set(cohort.stays.stay_id[verdicts(cohort, "sepsis3_mimic_code")]) == set(theirs.stay_id)
    codes, units = (
        pd.read_csv(data_folder / f"mimic-iv-demo/{name}.csv.gz", dtype=str)
        for name in ("hosp/diagnoses_icd", "icu/icustays")
    )
    septic = codes.icd_code.str.startswith(("038", "99591", "99592", "78552", "A40", "A41", "R652"))
    coded = units.stay_id[units.hadm_id.isin(codes.hadm_id[septic])]
    assert set(cohort.stays.stay_id[verdicts(cohort, "recorded")]) == set(coded)

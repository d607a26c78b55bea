"""What single rows of MIMIC-IV mean, on small tables of one stay."""

import pandas as pd
import pytest

from core.report import ImportReport
from core.scores.table import score_table
from core.sources.reading import read

DAY = "2150-03-01"
HEADERS = {
    "chartevents": "itemid,charttime,value,valuenum,stay_id,storetime",
    "inputevents": "itemid,starttime,endtime,ordercategoryname,amount,amountuom,rate,rateuom,"
    "patientweight,statusdescription,stay_id",
    "prescriptions": "pharmacy_id,starttime,stoptime,drug,route",
    "emar": "pharmacy_id,charttime,medication,event_txt,storetime",
    "procedureevents": "itemid,starttime,endtime,stay_id",
    "microbiologyevents": "charttime,storetime,spec_type_desc,test_name,org_name,comments,"
    "chartdate,storedate,ab_name,interpretation",
}


@pytest.fixture
def load(tmp_path):
    """Rows give their table's first columns, with times as hours and minutes."""

    def read_rows(**tables):
        (tmp_path / "icustays.csv").write_text(
            "subject_id,hadm_id,stay_id,first_careunit,intime,outtime\n"
            f"1,1,1,MICU,{DAY} 08:00:00,{DAY} 23:00:00\n"
        )
        (tmp_path / "patients.csv").write_text(
            "subject_id,gender,anchor_age,anchor_year,dod\n1,F,60,2150,\n"
        )
        for name, rows in tables.items():
            columns = HEADERS[name].split(",")
            frame = pd.DataFrame(
                [dict(zip(columns, row, strict=False)) for row in rows], dtype=object
            )
            frame = frame.reindex(columns=columns).assign(subject_id=1, stay_id=1)
            for column in frame.filter(like="time").dropna(axis=1, how="all"):
                frame[column] = f"{DAY} " + frame[column] + ":00"
            frame.to_csv(tmp_path / f"{name}.csv", index=False)
        report = ImportReport()
        return read(tmp_path, None, report), report

    return read_rows


def said(cohort, *variables):
    events = cohort.events
    events = events[events.variable.isin(variables) & (events.convention != "mimic-code")]
    return [(row.text, row.detail if pd.notna(row.detail) else None) for row in events.itertuples()]


def results(load, *tests, specimen="BLOOD CULTURE"):
    cohort, _ = load(microbiologyevents=[("09:00", "12:00", specimen, *test) for test in tests])
    return sorted(text for text, _ in said(cohort, "blood_culture", "other_culture"))


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        ([("Blood Culture, Routine", None, "NO GROWTH.")], ["negative"]),
        ([("Blood Culture, Routine", None, "TEST CANCELLED, PATIENT CREDITED.")], ["cancelled"]),
        (
            [
                ("Aerobic Bottle Gram Stain", None, "GRAM NEGATIVE ROD(S).  "),
                ("Anaerobic Bottle Gram Stain", None, "___"),
                ("Blood Culture, Routine", "ESCHERICHIA COLI"),
                ("Blood Culture, Routine", "CANCELLED"),
                ("Blood Culture, Routine", None, "NO GROWTH."),
            ],
            ["Escherichia coli", "Gram stain of a bottle with growth", "Gram-negative rods"],
        ),
        (
            [
                ("GRAM STAIN", None, "NO MICROORGANISMS SEEN."),
                ("FUNGAL CULTURE", None, "NO FUNGUS ISOLATED."),
                ("FLUID CULTURE", None, "MIXED BACTERIAL FLORA ( >= 3 COLONY TYPES)"),
            ],
            ["Mixed flora"],
        ),
    ],
)
def test_only_a_culture_that_grew_nothing_is_negative(load, tests, expected):
    assert results(load, *tests) == [*expected, "pending"]


def test_a_test_that_is_no_culture_counts_only_if_it_finds_something(load):
    assert results(load, ("CMV IgG ANTIBODY", None, "NEGATIVE"), specimen="Blood (CMV AB)") == []
    found = results(load, ("C. difficile PCR", "CLOSTRIDIUM DIFFICILE"), specimen="STOOL")
    assert found == ["Clostridium difficile"]


def test_a_culture_that_was_never_reported_stays_pending(load):
    cohort, _ = load(microbiologyevents=[("09:00", None, "URINE", "URINE CULTURE")])
    assert said(cohort, "other_culture") == [("pending", "urine")]


def test_a_search_for_one_kind_of_organism_is_named(load):
    rows = [("09:00", "12:00", "SPUTUM", "ACID FAST CULTURE", None, "NO MYCOBACTERIA ISOLATED.")]
    cohort, _ = load(microbiologyevents=rows)
    assert said(cohort, "other_culture")[-1] == ("negative", "sputum, acid fast culture")


def test_doses_are_counted_once_and_kept_apart_from_orders(load):
    cohort, report = load(
        prescriptions=[
            (1, "09:00", "22:00", "Vancomycin", "IV"),
            (2, "09:00", "22:00", "Vancomycin Oral Liquid", "PO/NG"),
            (3, "09:00", "22:00", "Tobramycin", "IH"),
        ],
        emar=[
            (1, "10:00", "Vancomycin", "Administered"),
            (1, "21:00", "Vancomycin", "Not Given"),
            (3, "10:00", "Tobramycin", "Administered"),
            (4, "12:00", "QUEtiapine Fumarate", "Administered"),
        ],
        inputevents=[
            (225798, "10:20", "10:21", "08-Antibiotics (IV)"),
            (225798, "10:30", "10:31", "09-Antibiotics (Non IV)"),
            (225892, "15:00", "15:01", "08-Antibiotics (IV)"),
        ],
    )
    vancomycin = [("vancomycin", "intravenous"), ("vancomycin", "oral")]
    assert said(cohort, "antibiotic_order") == vancomycin
    assert said(cohort, "antibiotic") == [*vancomycin, ("piperacillin-tazobactam", "intravenous")]
    assert said(cohort, "delirium_drug") == [("yes", None)]
    assert report.left_out["not charted as given"].examples == ["Not Given"]


def test_fluid_that_dialysis_removes_or_that_never_stays(load):
    cohort, _ = load(
        chartevents=[
            (226457, "10:00", 300, 300),
            (225806, "11:00", 2000, 2000),
            (225807, "15:00", 2400, 2400),
        ],
        inputevents=[
            (225158, "10:00", "10:30", "03-IV Fluid Bolus", 1, "L"),
            (226401, "10:00", "10:30", "02-Fluids (Crystalloids)", 3000, "ml"),
            (225158, "11:00", "11:30", "03-IV Fluid Bolus", 500, "ml", *[None] * 3, "Rewritten"),
        ],
        procedureevents=[(225802, "09:00", "10:30")],
    )
    totals = cohort.events.groupby("variable").value.sum()
    assert (totals["fluid_removed"], totals["iv_fluid"]) == (700, 1000)
    assert said(cohort, "dialysis") == [("yes", "continuous"), ("yes", None), ("yes", None)]


def test_breathing_support_and_words_without_a_meaning(load):
    cohort, report = load(
        chartevents=[
            (226732, "09:00", "Tracheostomy tube"),
            (229314, "09:00", "SPONT"),
            (226732, "12:00", "Helmet"),
            (226732, "15:00", "None"),
            (229840, "16:00", "VA"),
        ]
    )
    assert said(cohort, "ventilation") == [("invasive", None), ("none", "room air")]
    assert cohort.events.end[0] == pd.Timestamp(f"{DAY} 12:00")
    assert said(cohort, "ecmo") == [("yes", "veno-arterial")]
    assert report.unknown_words == {"ventilation": {"Helmet": 1}}


@pytest.mark.parametrize(
    ("item", "rate", "unit", "column", "points"),
    [
        (221906, 4, "mcg/min", "sofa_cardiovascular", 3),
        (221906, 12, "mL/hour", "sofa_cardiovascular", 3),
        (229764, 20, "ng/kg/min", "sofa2_cardiovascular", 2),
    ],
)
def test_infusions_with_a_weight_of_one(load, item, rate, unit, column, points):
    cohort, _ = load(
        chartevents=[(226512, "08:00", 80, 80)],
        inputevents=[(item, "09:00", "23:00", "01-Drips", 1, "mg", rate, unit, 1)],
    )
    assert score_table(cohort)[column].iloc[-1] == points


def test_fahrenheit_in_the_celsius_field_and_a_height_that_no_adult_has(load):
    cohort, report = load(chartevents=[(223762, "09:00", 102.2, 102.2), (226730, "09:00", 70, 70)])
    assert cohort.events.value.tolist() == pytest.approx([39])
    assert report.left_out["doubtful value (Height)"].count == 1

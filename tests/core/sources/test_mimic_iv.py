import shutil

import pandas as pd
import pytest

from core.report import ImportReport
from core.scores.hourly import final
from core.scores.treatment import fluid_balance
from core.sources.reading import read


@pytest.fixture(scope="module")
def mimic(real_cohort):
    return real_cohort("mimic-iv-demo")


def test_stays_and_outcomes(mimic, data_folder):
    admissions = pd.read_csv(data_folder / "mimic-iv-demo/hosp/admissions.csv.gz")
    units = pd.read_csv(data_folder / "mimic-iv-demo/icu/icustays.csv.gz").merge(admissions)
    stays = mimic.stays
    assert (len(stays), stays.patient_id.nunique()) == (140, 100)
    assert stays.hospital_death.sum() == units.hospital_expire_flag.sum()
    assert (stays.hospital_death[stays.outcome == "died"] == 1).all()
    assert (stays.followed_days >= 365).all()


def test_takes_what_the_analyses_use_in_standard_units(mimic):
    wanted = "gcs_motor pao2 sedated ventilation dialysis urine iv_fluid antibiotic resistant_to"
    assert set(wanted.split()) <= mimic.variables
    medians = mimic.events.groupby("variable").value.median()
    assert 36.5 < medians["temperature"] < 37.5
    assert 0.3 <= medians["fio2"] <= 0.6
    assert medians["vasopressin"] == pytest.approx(0.04, abs=0.005)


def test_results_arrive_after_their_specimens(mimic):
    cultures = mimic.events[mimic.events.variable == "blood_culture"]
    drawn = cultures.text == "pending"
    assert cultures.known_at[drawn].isna().all()
    assert (cultures.known_at > cultures.time)[~drawn & (cultures.text != "cancelled")].all()


def test_the_stains_of_a_bacteraemia_are_no_negative_cultures(mimic):
    events = mimic.select(["34100191"]).known_after(28).events
    told = events.text[events.variable == "blood_culture"].tolist()
    assert told.count("Gram-negative rods") == 2
    assert "negative" not in told


def test_the_balance_counts_what_dialysis_removed(mimic):
    hourly = final(mimic.select(["34100191"]))
    litres = [fluid_balance(hourly, hours)[61] / 1000 for hours in (24, None)]
    assert litres == pytest.approx([-1.3, 5.2], abs=0.05)


def test_a_height_of_70_cm_is_left_out(mimic):
    assert "height" not in mimic.select(["34617352"]).variables


def test_a_zip_without_the_hospital_tables_still_reads(data_folder, tmp_path):
    archive = shutil.make_archive(tmp_path / "icu", "zip", data_folder / "mimic-iv-demo", "icu")
    report = ImportReport()
    cohort = read(tmp_path / archive, None, report)
    assert len(cohort) == 140
    assert "platelets" not in cohort.variables
    assert any("labevents" in note for note in report.notes)

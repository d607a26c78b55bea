import pandas as pd
import pytest

from core.errors import AtlasError
from core.records import NOT_PER_KG
from core.sources.options import AmbiguityError, ReadOptions
from core.sources.plain import assembly, tables
from core.sources.reading import read

LONG = "stay_id,time,variable,value,unit\n"
T = "2024-03-14 08:00"


def long(*rows):
    return LONG + "".join(f"A,{T},{row}\n" for row in rows)


def test_a_wide_export_with_local_habits_equals_the_clean_long_table(read_text):
    clean = read_text(
        LONG + f"007,{T},heart_rate,80,\n007,{T},creatinine,150.5,umol/L\n"
        f"007,{T},sbp,120,\n007,{T},dbp,70,\n007,{T},ward,North,\n"
        "007,2024-03-14 21:30,norepinephrine,0.12,\n007,2024-03-14 21:30,platelets,<20,\n"
    )
    wide = read_text(
        "\ufeffICU export\n\n"
        " Stay ID ;Date;Time;HR;Creat (µmol/L);noradrenaline;plt_10^9_l;BP;Unit\n"
        "007;14.03.2024;08:00;80;150,5;;NA;120/70;North\n\n007;14.03.2024;9:30 PM;;;0,12;< 20;;\n"
    )
    pd.testing.assert_frame_equal(wide.events, clean.events)
    pd.testing.assert_frame_equal(wide.stays, clean.stays)
    assert wide.stays.stay_id.tolist() == ["007"]
    assert wide.events.set_index("variable").comparator["platelets"] == -1


def test_parquet_with_zoned_times_reads_as_instants(tmp_path):
    time = pd.to_datetime(["2024-07-01 10:00"]).tz_localize("Europe/Oslo")
    pd.DataFrame({"stay_id": [7], "time": time, "HR": [80.0]}).to_parquet(tmp_path / "x.parquet")
    stay = read(tmp_path / "x.parquet").stays.iloc[0]
    assert (stay.stay_id, stay.clock, str(stay.admitted)) == ("7", "utc", "2024-07-01 08:00:00")


@pytest.mark.parametrize(
    ("row", "event"),
    [
        ("Temp °F,98.6,", ("temperature", 37)),
        ("creatinine,88.4 µmol/L,", ("creatinine", 1)),
        ("Urea,10,mmol/L", ("bun", 28.01)),
        ("Urea,60,mg/dL", ("bun", 27.99)),
        ("GCS verbal,1T,", ("gcs_verbal", "T")),
        ("ventilation,BiPAP,", ("ventilation", "noninvasive")),
        ("sedated,1,", ("sedated", "yes")),
        ("noradrenaline,off,", ("norepinephrine", 0)),
        ("antibiotic,Zosyn 4.5 g,", ("antibiotic", "piperacillin-tazobactam")),
        ("Meropenem,1,g", ("antibiotic", "meropenem")),
        ("Vancomycin,14,mg/L", ("drug_level", "vancomycin")),
        ("blood_culture,No growth,", ("blood_culture", "negative")),
    ],
)
def test_common_names_and_words_are_understood(read_text, said, row, event):
    assert said(read_text(long(row))) == [event]


def test_a_drug_column_marks_the_hours_it_was_given(read_text):
    cohort = read_text(
        f"stay_id,time,Meropenem\nA,{T},no\nA,2024-03-14 09:00,yes\nA,2024-03-14 10:00,0\n"
    )
    assert cohort.events.time.dt.hour.tolist() == [9]


def test_a_rate_without_a_weight_is_marked(read_text):
    event = read_text(long("norepinephrine,1.2,mg/h")).events.iloc[0]
    assert (event.value, event.detail) == (pytest.approx(20), NOT_PER_KG)


def test_each_unusable_row_is_counted_with_its_place(read_text, report, said):
    rows = ["hr,80,", "hr,900,", "zinc,9,", "dopamine,5,vials", "lactate,clotted,", "hr,80,/min"]
    cohort = read_text(
        long(*rows) + "A,,hr,70,\nA,soon,hr,70,\n" + f",{T},hr,70,\nA,{T},ph,7,35,x\n"
    )
    assert said(cohort) == [("heart_rate", 80)]
    assert {
        reason: entry.examples[0].split(":")[0] for reason, entry in report.left_out.items()
    } == {
        "implausible value (Heart rate)": "events.csv, row 3",
        "unknown variable": "events.csv, row 4",
        "unknown unit (Dopamine)": "events.csv, row 5",
        "no usable value (Lactate)": "events.csv, row 6",
        "exact repeat": "stay A",
        "no time (Heart rate)": "events.csv, row 8",
        "unreadable time (Heart rate)": "events.csv, row 9",
        "no stay id (Heart rate)": "events.csv, row 10",
        "more cells than the header has": "events.csv, row 11",
    }
    assert (report.rows_read, report.rows_kept) == (10, 1)


def test_a_creatinine_of_150_with_no_unit_names_the_option(read_text, said):
    text = long("creatinine,150,", "creatinine,90,", "creatinine,25,")
    with pytest.raises(AmbiguityError, match=r"row 2: Creatinine 150.*--unit creatinine=umol/L"):
        read_text(text)
    assert said(read_text(text, units={"Creat": "µmol/L"}))[-1] == ("creatinine", 1.697)


def test_one_stray_value_without_a_unit_is_left_out_with_the_same_advice(read_text, report, said):
    cohort = read_text(long("creatinine,150,", "creatinine,1.1,", "creatinine,0.9,"))
    assert said(cohort) == [("creatinine", 0.9), ("creatinine", 1.1)]
    assert (
        "--unit creatinine=umol/L" in report.left_out["implausible value (Creatinine)"].examples[0]
    )


def test_values_that_are_plausible_in_both_units_get_a_note(read_text, report):
    assert len(read_text(long(*(f"bilirubin,{n}," for n in range(8, 20)))).events) == 12
    assert "--unit bilirubin=umol/L" in report.notes[0]


def test_a_mapping_explains_columns_names_units_and_words(read_text, said):
    mapping = (
        "name;means;unit;factor\nFall;stay_id\nZeit;time\nWas;variable\nWert;value\n"
        "Krea;creatinine;umol/L\nArterenol;norepinephrine;mcg/h;60\nNotiz;ignore\n"
        "Beatmung;ventilation\nTubus;ventilation=invasive\n"
    )
    rows = ["Krea,88.4,", "Arterenol,5,mL/h", "Notiz,x,", "Beatmung,Tubus,"]
    text = "Fall,Zeit,Was,Wert,unit\n" + "".join(f"A,{T},{row}\n" for row in rows)
    expected = [("creatinine", 1), ("norepinephrine", 5), ("ventilation", "invasive")]
    assert said(read_text(text, mapping=mapping)) == expected


@pytest.mark.parametrize(
    ("mapping", "message"),
    [
        ("name,means\nPuls,hart_rate\n", "row 2: 'hart_rate' is neither"),
        ("name,means,unit\nKrea,creatinine,kPa\n", "row 2: 'kPa' is no unit of Creatinine"),
        ("a,b\n1,2\n", "is no mapping"),
    ],
)
def test_a_faulty_mapping_names_its_row(read_text, mapping, message):
    with pytest.raises(AtlasError, match=message):
        read_text(long("hr,80,"), mapping=mapping)


def test_a_list_of_stays_adds_their_facts(read_text):
    stays = (
        "stay_id,patient_id,admitted,discharged,outcome,DOB,Gender,weight (lb),date of death\n"
        "A,p1,2024-03-14 06:00,2024-03-16 06:00,alive,1950-03-15,F,100,2024-03-24 06:00\n"
    )
    cohort = read_text(long("hr,80,"), stays)
    facts = cohort.stays.iloc[0]
    assert facts[["patient_id", "age", "sex", "outcome"]].tolist() == [
        "p1",
        73,
        "female",
        "discharged",
    ]
    assert (facts.stay_days, facts.survival_days) == (2, 10)
    weight = cohort.events.iloc[0]
    assert (weight.time, weight.value) == (facts.admitted, pytest.approx(45.359237))


def test_an_outcome_repeated_on_every_row_ends_the_stay_at_the_last(read_text):
    rows = "".join(f"A,2024-03-1{day} 08:00,80,died,6{day}\n" for day in (5, 7, 6))
    stay = read_text("stay_id,time,HR,outcome,bed\n" + rows).stays.iloc[0]
    assert (stay.stay_days, stay.survival_days, stay.hospital_death, stay.bed) == (2, 2, 1, "67")


def test_reading_in_parts_and_batches_gives_the_same_cohort(read_text, monkeypatch):
    text = LONG + "".join(f"bed{n % 11},{T},hr,{60 + n},\n" for n in range(40))
    whole = read_text(text)
    monkeypatch.setattr(assembly, "STAYS_A_BATCH", 3)
    monkeypatch.setattr(tables, "_CELLS_AT_ONCE", 35)
    pd.testing.assert_frame_equal(read_text(text).events, whole.events, check_categorical=False)
    assert whole.stays.stay_id.tolist() == [f"bed{n}" for n in range(11)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no table has a header"),
        (LONG, "no usable stay"),
        (f"stay_id,time,value,unit\nA,{T},80,bpm\n", "no column 'variable'"),
        ("stay_id,HR\nA,80\nA,90\n", "no time column"),
        ("stay_id,variable,value\nA,hr,80\n", "no time column"),
        (f"stay_id,time,time,HR\nA,{T},2024-03-15,80\n", "two columns named 'time'"),
        (long("hr,80,") + "A,2042-03-14 08:00,hr,80,\n", "limit of 730 days"),
    ],
)
def test_a_table_that_cannot_be_used_says_why(read_text, text, message):
    with pytest.raises(AtlasError, match=message):
        read_text(text)


def test_a_row_number_is_no_id_and_an_unknown_column_is_not_quoted(read_text, report):
    cohort = read_text(f"id,patient,time,HR,Surname\n1,P,{T},80,Secret\n2,P,{T},90,Secret\n")
    assert cohort.stays.stay_id.tolist() == ["P"]
    assert "Surname" in report.describe()
    assert "Secret" not in report.describe()


def test_rows_whose_stay_id_is_null_are_no_stay(read_text, report):
    cohort = read_text(f"stay_id,patient_id,time,HR\nA,1,{T},80\nNULL,2,{T},90\nNULL,3,{T},150\n")
    assert cohort.stays.stay_id.tolist() == ["A"]
    assert report.left_out["no stay id (Heart rate)"].count == 2


def test_a_year_of_birth_in_two_digits_gives_the_age(read_text):
    rows = "".join(f"{year},3/14/24 08:00,80,3/14/{year}\n" for year in ("02", "68", "75"))
    assert read_text("stay_id,time,HR,dob\n" + rows).stays.age.tolist() == [22, 56, 49]


def test_only_the_mapping_itself_is_passed_over(tmp_path, report):
    (tmp_path / "ward").mkdir()
    (mapping := tmp_path / "map.csv").write_text("name,means\nPuls,heart_rate\n")
    for stay, name in enumerate(("sbp_map.csv", "ward/map.csv")):
        (tmp_path / name).write_text(f"stay_id,time,Puls\n{stay},{T},80\n")
    assert len(read(tmp_path, ReadOptions(mapping=mapping), report)) == 2
    assert not report.left_out

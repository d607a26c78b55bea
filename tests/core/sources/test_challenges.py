import shutil

import numpy as np
import pandas as pd
import pytest

from core.errors import AtlasError
from core.report import ImportReport
from core.scores.hourly import final
from core.sources.reading import read

RECORD = """Time,Parameter,Value
00:00,RecordID,{id}
00:00,Age,54
00:00,Gender,0
00:00,Height,-1
00:00,ICUType,4
00:07,HR,73
01:00,MechVent,1
02:30,,5

20:00,Platelets,1.2e+02
47:59,NIMAP,65
"""
OUTCOMES = """RecordID,SAPS-I,SOFA,Length_of_stay,Survival,In-hospital_death
1,6,1,5,-1,0
2,6,-1,9,1,1
"""
HOURS = "HR|Temp|Age|Gender|Unit1|Unit2|ICULOS|SepsisLabel\n" + "".join(
    f"{80 + hour}|NaN|61.5|1|0|1|{hour}|{int(hour >= 4)}\n" for hour in range(2, 13)
)


@pytest.fixture
def set_a(tmp_path):
    folder = tmp_path / "download" / "set-a"
    folder.mkdir(parents=True)
    for number in (1, 2):
        (folder / f"{number}.txt").write_text(RECORD.format(id=number))
    (folder.parent / "Outcomes-a.txt").write_text(OUTCOMES)
    return folder


def test_2012_with_a_quoted_header_and_old_line_ends(tmp_path):
    text = RECORD.format(id=1).replace("Time,Parameter,Value", '"Time","Parameter","Value"')
    (tmp_path / "1.txt").write_bytes(text.replace("\n", "\r").encode())
    assert read(tmp_path).stays.age.tolist() == [54]


def test_2012_with_spaces_after_the_commas(tmp_path):
    (tmp_path / "1.txt").write_text(RECORD.format(id=1).replace(",", ", "))
    cohort = read(tmp_path)
    assert cohort.stays.age.tolist() == [54]
    assert final(cohort).last("heart_rate")[1] == 73


@pytest.mark.parametrize("packing", [None, "zip", "gztar"])
def test_2012_finds_the_outcomes_beside_a_set(set_a, packing):
    path = (
        set_a.with_name(shutil.make_archive(set_a, packing, set_a.parent, "set-a").split("/")[-1])
        if packing
        else set_a
    )
    stays = read(path).stays
    assert stays.hospital_death.tolist() == [0, 1]
    assert stays.loc[0, ["age", "sex", "ward", "recorded_sofa"]].tolist() == [
        54,
        "female",
        "Surgical ICU",
        1,
    ]
    # The file says day 1, but the patient was still measured at 47:59.
    assert stays.survival_days.tolist() == pytest.approx([np.nan, 2], abs=0.001, nan_ok=True)


def test_2012_reads_a_set_once_that_is_there_packed_and_unpacked(set_a):
    shutil.make_archive(set_a, "zip", set_a.parent, "set-a")
    report = ImportReport()
    assert len(read(set_a.parent, report=report)) == 2
    assert report.kept == {"heart_rate": 2, "ventilation": 2, "platelets": 2, "map": 2}
    assert {reason: entry.count for reason, entry in report.left_out.items()} == {
        "marked as missing (-1)": 2,
        "unknown variable": 2,
    }


def test_2012_without_outcomes_says_how_to_add_them(set_a):
    (set_a.parent / "Outcomes-a.txt").unlink()
    report = ImportReport()
    assert read(set_a / "1.txt", report=report).stays.hospital_death.isna().all()
    assert "Outcomes-a.txt" in report.notes[0]


def test_2012_ventilation_holds_for_eight_hours(set_a):
    hourly = final(read(set_a / "1.txt"))
    assert np.flatnonzero(hourly.state("ventilation") == "invasive").tolist() == [*range(1, 10)]
    assert hourly.hour[-1] == 48
    assert hourly.rows.time.isna().all()


@pytest.mark.parametrize("line", ["7 pm,HR,80", "03:00,HR,fast", "03:00,HR", '03:00,"H\nR",80'])
def test_2012_names_the_file_and_row_of_a_bad_line(set_a, line):
    (set_a / "2.txt").write_text(RECORD.format(id=2) + line)
    with pytest.raises(AtlasError, match=r"2\.txt, row 13"):
        read(set_a)


def test_2019_keeps_its_hours_and_moves_the_label_to_the_onset(tmp_path):
    (tmp_path / "p000001.psv").write_text(HOURS)
    (tmp_path / "p100002.psv").write_bytes(b"\xef\xbb\xbfICULOS|Temp\r\n1|38.5\r\n")
    (tmp_path / "p100003.psv").write_text(HOURS.partition("\n")[0])
    cohort = read(tmp_path)
    hourly = final(cohort.select(["p000001"]))
    assert hourly.last("heart_rate")[[2, 12]].tolist() == [82, 92]
    assert np.flatnonzero(hourly.state("recorded_sepsis") == "yes").tolist() == [10, 11, 12]
    assert cohort.stays.site.tolist() == ["Set A", "Set B", "Set B"]
    assert cohort.stays.loc[0, ["age", "sex", "ward"]].tolist() == [61.5, "male", "Surgical ICU"]
    assert cohort.select(["p100002"]).events.value.tolist() == [38.5]


@pytest.mark.parametrize(("name", "separator"), [("all.csv", ","), ("all.psv", "|")])
def test_2019_as_one_table(tmp_path, name, separator):
    text = (
        "Hour,HR,Gender,ICULOS,SepsisLabel,Patient_ID\n0,80,1,3,0,7\n1,90,1,4,1,7\n0,70,0,1,0,8\n"
    )
    (tmp_path / name).write_text(text.replace(",", separator))
    cohort = read(tmp_path / name)
    assert cohort.stays[["stay_id", "sex"]].values.tolist() == [["7", "male"], ["8", "female"]]
    hourly = final(cohort.select(["7"]))
    assert hourly.last("heart_rate")[3:].tolist() == [80, 90]
    assert hourly.state("recorded_sepsis")[-1] == "yes"
    assert "recorded_sepsis" not in cohort.known_after(4).variables


@pytest.mark.parametrize(
    ("rows", "message"),
    [("80,1,0\n90,1,0", "row 3.*Patient_ID"), ("fast,1,0", "row 2: HR is 'fast'")],
)
def test_2019_as_one_table_refuses_what_it_cannot_place(tmp_path, rows, message):
    (tmp_path / "all.csv").write_text(f"HR,ICULOS,SepsisLabel\n{rows}\n")
    with pytest.raises(AtlasError, match=message):
        read(tmp_path / "all.csv")


def test_2019_refuses_an_endless_stay(tmp_path):
    (tmp_path / "p000001.psv").write_text("HR|ICULOS\n80|1\n80|1e9\n")
    with pytest.raises(AtlasError, match=r"p000001\.psv, row 3: ICULOS"):
        read(tmp_path)


def test_the_real_2012_sets(real_cohort):
    stays = real_cohort("challenge-2012").stays
    assert (len(stays), stays.hospital_death.sum()) == (8000, 1122)


def test_the_real_2019_set(data_folder):
    cohort = read(data_folder / "challenge-2019")
    assert len(cohort) == 20_336
    assert cohort.events.time.max() - cohort.stays.admitted[0] == pd.Timedelta(hours=336)

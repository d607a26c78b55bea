"""A table that is read in parts, and waits on disk, gives what it gives when read at once."""

import random
from dataclasses import asdict
from errno import ENOSPC
from unittest.mock import Mock

import pandas as pd
import pytest

from core.errors import AtlasError
from core.report import ImportReport
from core.sources import delimited, shelf, text
from core.sources.options import ReadOptions
from core.sources.plain import regrouping, tables
from core.sources.reading import read, read_batches

LONG = "stay_id;time;variable;value;status;known_at\n"
EARLY = "".join(f"s{n % 7};01/02/2024 {n % 24}:{n // 24}0;hr;{60 + n};;\n" for n in range(60))
RIVALS = [(90, ""), (100, "corrected"), (110, "corrected")]


@pytest.fixture
def in_parts(monkeypatch):
    def start():
        monkeypatch.setattr(delimited, "_SMALL_FILE", 0)
        monkeypatch.setattr(text, "_START_BYTES", 64)
        monkeypatch.setattr(tables, "_CELLS_AT_ONCE", 150)
        monkeypatch.setattr(regrouping, "ROWS_A_BATCH", 30)
        monkeypatch.setattr(shelf, "_HELD_BYTES", 0)

    return start


@pytest.fixture
def both_ways(tmp_path, in_parts):
    def run(content, name="table.csv", **options):
        path, found = tmp_path / name, []
        if isinstance(content, pd.DataFrame):
            content.to_parquet(path, row_group_size=17)
        else:
            path.write_bytes(content.encode("cp1252"))
        for _ in range(2):
            found.append((read(path, ReadOptions(**options), report := ImportReport()), report))
            in_parts()
        (whole, whole_report), (streamed, report) = found
        assert len(list(read_batches(path, ReadOptions(**options)))) > 1
        pd.testing.assert_frame_equal(streamed.stays, whole.stays)
        pd.testing.assert_frame_equal(streamed.events.astype(str), whole.events.astype(str))
        assert asdict(report) == asdict(whole_report)
        return streamed, report

    return run


def test_rows_in_any_order_with_faults_and_corrections(both_ways):
    rows = [*EARLY.splitlines(), "", "s1;too;many;cells;in;this;row", "s2;13/02/2024 08:00;hr"]
    for n in range(7):
        rows += [f"s{n};13/02/2024 09:00;sbp;{value};{status};" for value, status in RIVALS]
    random.Random(0).shuffle(rows)
    cohort, report = both_ways("Ward export\n" + LONG + "\n".join([*rows, rows[0]]) + "\n")
    assert cohort.events.value[cohort.events.variable == "sbp"].tolist() == [100, 110] * 7
    assert report.left_out["corrected or retracted"].count == 7
    assert report.left_out["more cells than the header has"].count == 1
    assert any(note.startswith("For 7 of the values") for note in report.notes)


def test_the_last_rows_settle_dates_decimals_and_encoding_for_the_first(both_ways):
    first = "s0;01/02/2024 08:00;lactate;1,250;;\n"
    last = "s6;13/02/2024 08:00;lactate;1,5;;\ns6;13/02/2024 08:00;ward;Süd;;\n"
    cohort, report = both_ways(LONG + first + EARLY + last)
    assert cohort.events.value[cohort.events.variable == "lactate"].tolist() == [1.25, 1.5]
    assert set(cohort.events.time.dt.month) == {2}
    assert cohort.stays.ward.iloc[-1] == "Süd"
    assert "The text was read as Windows-1252." in report.notes


@pytest.mark.parametrize(("late", "doses"), [("0", False), ("0.2", True)])
def test_a_wide_table_s_columns_are_judged_by_all_their_rows(both_ways, late, doses):
    rows = "".join(f"s{n % 7},2024-03-01 {n % 24}:{n // 24}0,{n + 40},1,\n" for n in range(60))
    rows += f"s0,2024-03-02 08:00,,{late},\ns1,2024-03-02 08:00,,,venous\n"
    cohort, report = both_ways("stay_id,time,HR,norepinephrine,Type\n,,bpm,,\n" + rows)
    assert (cohort.events.value[cohort.events.variable == "norepinephrine"].max() == 1) == doses
    assert "unknown variable" not in report.left_out


def test_a_record_number_in_the_last_row_is_hidden_in_the_first(both_ways):
    rows = [(f"r-100{n % 7}", f"2024-03-01 08:{n:02}", "hr", "80") for n in range(60)]
    rows.append(("r-1000", "2024-03-01 08:00", "record_number", "1000"))
    table = pd.DataFrame(rows, columns=["stay_id", "time", "variable", "value"])
    cohort, _ = both_ways(table, "table.parquet", pseudonym=lambda _: "unknown")
    assert cohort.stays.stay_id.tolist() == [*(f"r-100{n}" for n in range(1, 7)), "unknown"]


def test_an_own_variable_takes_the_unit_that_is_commonest_in_all_parts(both_ways):
    rows = (f"s{n % 7},2024-03-01 08:{n:02},IL-6,2,{'np'[n > 25]}g/mL\n" for n in range(60))
    declared = [{"name": "IL-6", "means": "new variable"}]
    cohort, _ = both_ways(
        "stay_id,time,variable,value,unit\n" + "".join(rows), corrections=declared
    )
    assert cohort.own.variables["il_6"].unit == "pg/mL"


def test_twin_columns_that_differ_late_are_refused(read_text, in_parts):
    in_parts()
    rows = "A,2024-03-01,2024-03-01,80\n" * 50 + "A,2024-03-01,2024-03-02,80\n"
    with pytest.raises(AtlasError, match="two columns named 'time'"):
        read_text("stay_id,time,time,HR\n" + rows)


def test_a_part_with_no_time_of_day_keeps_its_dates(both_ways):
    rows = (f"s{n % 7},2024-03-{1 + n // 7:02},{'08:00' * (n < 20)},80\n" for n in range(90))
    cohort, _ = both_ways("stay_id,date,time,HR\n" + "".join(rows))
    assert len(cohort.events) == 90


def test_a_stray_time_in_the_last_part_stops_nothing_and_a_note_comes_once(both_ways):
    rows = (f"s{n % 7},2024-03-01 08:{n:02},Creat (mg/dL),90,umol/L\n" for n in range(60))
    _, report = both_ways("stay_id,time,variable,value,unit\n" + "".join(rows) + "s1,8,hr,70,\n")
    assert report.rows_left_out == 1


def test_a_full_temporary_disk_is_not_blamed_on_the_file(read_text, in_parts, monkeypatch):
    in_parts()
    monkeypatch.setattr(shelf.tempfile, "TemporaryFile", Mock(side_effect=OSError(ENOSPC, "")))
    with pytest.raises(AtlasError, match="TMPDIR"):
        read_text(LONG + EARLY)


def test_an_open_quote_that_outlasts_a_block_is_named(read_text, in_parts, monkeypatch):
    in_parts()
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", 400)
    with pytest.raises(AtlasError, match="a quote is never closed"):
        read_text(LONG + EARLY + 's1;01/02/2024 08:00;ward;"North;;\n' + EARLY)

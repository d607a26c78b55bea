import gzip

import pytest

from core.errors import AtlasError
from core.records import TRACE_RATE
from core.report import ImportReport
from core.sources.files import Member
from core.sources.options import ReadOptions
from core.sources.reading import read
from core.sources.text import decode, read_text

HEAD = "stay_id,time,variable,value,unit\nA,2024-03-01 08:00,heart_rate,80,/min\n"
LATE = "A,2024-03-01 09:00,creatinine,442,µmol/L\nA,2024-03-01 09:00,temperature,104,°F\n"
NAMES = {"utf-8": "UTF-8", "utf-8-sig": "UTF-8", "utf-16": "UTF-16LE", "cp1252": "Windows-1252"}


def imported(tmp_path, content, **options):
    (tmp_path / "events.csv").write_bytes(content)
    report = ImportReport()
    events = read(tmp_path / "events.csv", ReadOptions(**options), report).events
    return dict(zip(events.variable, events.value, strict=True)), report


@pytest.mark.parametrize("encoding", [*NAMES, "utf-32"])
@pytest.mark.parametrize("text", ["µ", "°", "Zoë,Åse", "×10³/µL – €", "x\0y,µg", LATE])
def test_the_tiniest_text_needs_no_option(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("most_bytes", range(40, 48))
def test_a_start_that_ends_within_a_letter_is_still_read(encoding, most_bytes):
    member = Member.of("a.csv.gz", gzip.compress(("€µ," * 100).encode(encoding)))
    assert read_text(member, most_bytes=most_bytes).startswith("€µ,€µ,")


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("filler", [0, 60_000])
def test_a_late_micro_sign_is_read_and_the_report_names_the_encoding(tmp_path, encoding, filler):
    text = HEAD + "A,2024-03-01 08:00,heart_rate,80,/min\n" * filler + LATE
    values, report = imported(tmp_path, text.encode(encoding))
    assert (values["creatinine"], values["temperature"]) == pytest.approx((5, 40), abs=0.01)
    assert f"The text was read as {NAMES[encoding]}." in report.notes


@pytest.mark.parametrize("micro", ["Âµ", "\ufffd", "æ", "?", "Î¼"])
def test_a_misread_micro_sign_changes_no_value(tmp_path, micro):
    rows = [f"creatinine,442,{micro}mol/L", f"norepinephrine,0.2,{micro}g/kg/min"]
    text = HEAD + "".join(f"A,2024-03-01 09:00,{row}\n" for row in rows)
    values, _ = imported(tmp_path, text.encode())
    assert values.get("creatinine", 5) == pytest.approx(5, abs=0.01)
    assert values["norepinephrine"] in (0.2, TRACE_RATE)  # or "runs at an unknown dose"


def test_a_stated_encoding_that_does_not_fit_is_refused():
    with pytest.raises(AtlasError, match="not text in the encoding utf-8"):
        decode(LATE.encode("cp1252"), "utf-8")
    assert decode(LATE.encode("utf-16-be"), "utf-16-be") == LATE
    assert decode(LATE.encode("utf-16"), "cp1251") == LATE


def test_a_byte_order_mark_before_windows_text_is_dropped():
    assert decode(b"\xef\xbb\xbf" + LATE.encode("cp1252")) == LATE


def test_a_nul_costs_only_its_row(tmp_path):
    text = HEAD.replace(",80,", ",8\x000,") + LATE
    values, report = imported(tmp_path, text.encode())
    assert set(values) == {"creatinine", "temperature"}
    assert report.rows_left_out == 1

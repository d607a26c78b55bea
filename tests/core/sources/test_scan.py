import gzip
import zipfile

import pytest

from core.errors import AtlasError
from core.report import ImportReport
from core.sources import budget, scan, spool
from core.sources.files import Member
from core.sources.reading import opened

COLUMNS = {"id": scan.INTEGER, "note": scan.TEXT, "value": scan.NUMBER}


@pytest.fixture(autouse=True)
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(scan, "_BLOCK_BYTES", 37)
    monkeypatch.setattr(spool, "_BUFFER_BYTES", 200)


def table(tmp_path, last=""):
    rows = "".join(f'{row % 5},"two\n""lines"", {row}",{row}\r\n' for row in range(60))
    (tmp_path / "T.csv.gz").write_bytes(gzip.compress(f"ID,Note,VALUE\r\n{rows}{last}".encode()))
    return opened(tmp_path)


def test_line_breaks_within_fields_survive_any_cut(tmp_path):
    report = ImportReport()
    with table(tmp_path) as source:
        blocks = list(scan.scan(source.table("t"), COLUMNS, ("id", [2]), report))
    notes = [note for block in blocks for note in block["note"].to_pylist()]
    assert notes == [f'two\n"lines", {row}' for row in range(2, 60, 5)]
    assert report.rows_left_out == 48


@pytest.mark.parametrize("last", ["2,x,high\n", "2,x\n"])
def test_a_bad_row_is_named(tmp_path, last):
    with table(tmp_path, last) as source, pytest.raises(AtlasError, match=r"T\.csv\.gz.*row 62"):
        list(scan.scan(source.table("t"), COLUMNS, ("id", [2])))


def test_the_spool_regroups_rows_by_owner(tmp_path):
    with table(tmp_path) as source, spool.Spool(scan.pa.array([3, 0, 1]), 2) as held:
        assert held.add("t", scan.scan(source.table("t"), COLUMNS), "id") == 24
        taken = [held.take("t", batch, scan.pa.schema(COLUMNS)) for batch in range(held.batches)]
    assert taken[0]["value"].to_pylist() == [row for row in range(60) if row % 5 in (0, 3)]
    assert taken[1]["value"].to_pylist() == list(range(1, 60, 5))


def test_an_archive_that_grows_too_much_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(budget._FREE, "bytes", 1000)
    with zipfile.ZipFile(tmp_path / "big.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("big.csv", "0" * 1_000_000)
    with pytest.raises(AtlasError, match="times its size"), opened(tmp_path / "big.zip"):
        pass


def test_a_cut_off_download_is_told_in_plain_words(tmp_path):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"id\n" + b"1\n22\n" * 9000)[:-12])
    with pytest.raises(AtlasError, match="cannot be read"), opened(tmp_path) as source:
        scan.load(source.table("t"), {"id": scan.INTEGER})


def test_texts_lose_their_outer_spaces_before_rows_are_chosen():
    member = Member.of("t.csv", b"id,note\n1, ART. \n2,VEN.\n")
    (block,) = scan.scan(member, {"note": scan.TEXT}, where=("note", ["ART."]))
    assert block["note"].to_pylist() == ["ART."]


@pytest.mark.parametrize(
    ("text", "cause"), [(b"id\r1\r", "carriage return"), (b"id;x\n1;2\n", "by commas")]
)
def test_a_table_saved_another_way_is_refused_with_the_cause(text, cause):
    with pytest.raises(AtlasError, match=cause):
        scan.load(Member.of("t.csv", text), {"id": scan.INTEGER})

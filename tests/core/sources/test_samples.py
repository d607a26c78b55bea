import numpy as np
import pytest

from core.errors import AtlasError
from core.records import SampleTable
from core.report import ImportReport
from core.sources import samples
from core.sources.files import Source
from core.sources.options import ReadOptions
from core.sources.reading import read

MATRIX = "sample_id,P02790,Q14624\nA,20.5,\nB,21.5,18\n"


@pytest.fixture
def load(tmp_path):
    def read_text(text, labels=None, name="values.csv"):
        (tmp_path / name).write_text(text)
        (tmp_path / "labels.csv").write_text(labels or "")
        options, report = ReadOptions(labels=labels and tmp_path / "labels.csv"), ImportReport()
        return read(tmp_path / name, options, report), report

    return read_text


def cells(table):
    return table.values.stack().dropna().to_dict()


@pytest.mark.parametrize(
    "text",
    [
        MATRIX,
        MATRIX + "Total,42,18\n",
        "Protein,Description,A,B\nP02790,Hemopexin,20.5,21.5\nQ14624,ITIH4,NA,18\n",
        ",A,B,C\nP02790,20.5,21.5,\nQ14624,,18,\n",
        ",P02790,Q14624,O00175\nA,20.5,Filtered,\nB,21.5,18,\n",
        "Plasma study\n\nSample ID;P02790;Q14624\nA;20,5;\nB;21,5;18\n",
    ],
)
def test_a_matrix_is_recognised_without_labels_either_way_round(load, text):
    assert cells(load(text)[0]) == {
        ("A", "P02790"): 20.5,
        ("B", "P02790"): 21.5,
        ("B", "Q14624"): 18,
    }


@pytest.mark.parametrize(
    "text",
    [
        "stay_id,time,variable,value,unit\nA,2024-03-01 08:00,platelets,20,\n",
        "sample_id,stay_id,time,lactate\n1,A,2024-03-01 08:00,2\n",
        "patient_id,heart_rate,map,lactate,platelets,creatinine,bilirubin\nA,1,2,3,4,5,6\n",
        ",Zeit,Puls,a,b,c,d\n0,01.03.2024 08:00,80,1,2,3,4\n",
        "Fall,Stunde,Puls,a,b,c,d\nA,1,80,1,2,3,4\nA,2,80,1,2,3,4\n",
    ],
)
def test_an_icu_table_is_never_claimed(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    with Source(tmp_path / "table.csv") as source:
        assert not samples.recognises(source)


def test_labels_settle_the_orientation_and_strays_are_reported(load):
    text = "name,1.0,D:\\runs\\2.raw,3\ncrp,5,6,7\nlactate,1,2,high\n"
    table, report = load(text, "Sample,Sepsis,survival_days,site\n1,yes,3,x\n2,no,,y\n9,no,,y\n")
    assert list(table.values) == ["crp", "lactate"]
    np.testing.assert_equal(table.labels.sepsis.to_numpy(), [1, 0, np.nan])
    np.testing.assert_equal(table.labels.followed_days.to_numpy(), [30, 30, np.nan])
    told = report.describe()
    assert "1 of 3 samples match no label" in told
    assert "match no sample: 9" in told
    assert "row 3, 3: 'high'" in told


def test_an_outcome_beside_the_measurements_is_never_one_of_them(load):
    table, _ = load("sample_id,crp,sex,survival_days,followed_days\nA,5,M,2,30\nB,6,female,,30\n")
    assert table.values.to_dict("list") == {"crp": [5, 6], "sex": [1, 0]}
    assert table.labels.survival_days["A"] == 2


@pytest.mark.parametrize(
    ("text", "labels", "message"),
    [
        (MATRIX + "A,1,2\n", None, "values.csv, row 4: sample 'A' is also in row 2"),
        (MATRIX, "sample_id,sepsis\nA,1\nA,0\n", "labels.csv, row 3: sample 'A' is also"),
        (MATRIX, "sample_id,sofa_liver\nA,7\n", "labels.csv, row 2: sofa_liver is '7'"),
        (MATRIX, "sample_id,shock\nA,0\nB,maybe\n", "row 3: shock is 'maybe'"),
        (MATRIX, "sample_id,survival_days\nA,-1\n", "must be a number from 0 up"),
        (MATRIX, "sample_id,sepsis\nX,1\n", "names none of the samples"),
        ("sample_id,note\nA,fine\n", None, "holds no measurements"),
        ("stay_id,time,map\nA,2024-03-01 08:00,70\n", "sample_id,sepsis\nA,1\n", "no sample table"),
    ],
)
def test_faults_are_named(load, text, labels, message):
    with pytest.raises(AtlasError, match=message):
        load(text, labels)


@pytest.mark.parametrize(
    "text",
    [
        "Protein.Group|Protein.Names|Genes|N.Sequences|/data/A.raw|/data/B.raw\nP02790;Q9BS19|HEMO|HPX|9|8|\n",
        "Run|Protein.Group|Genes|PG.MaxLFQ|Q.Value\nA|P02790|HPX|8|0\nA|P02790|HPX|8|0\nB|P02790|HPX|4|0.2\n",
        "Majority protein IDs|Gene names|Intensity|Intensity A|LFQ intensity A|LFQ "
        "intensity B|Reverse\n"
        "P02790|HPX|99|99|8|0|\nREV__P1||9|9|9|9|+\n",
        "Protein|Protein ID|Entry Name|Gene|A Spectral Count|A Intensity|A MaxLFQ Intensity\n"
        "x|P02790|HEMO|HPX|3|99|8\ncontam_x|P00761|TRYP||3|9|9\n",
        "R.FileName|PG.ProteinGroups|PG.Genes|PG.Quantity|EG.IsDecoy\nA|P02790|HPX|8|False\nB|P02790|HPX|4|True\n",
        "PG.ProteinGroups|PG.Genes|[1] A.raw.PG.Quantity|[2] "
        "B.raw.PG.Quantity\nP02790|HPX|8|Filtered\n",
        "SampleID|SampleType|UniProt|Assay|NPX\nA|SAMPLE|P02790|HPX|3\nC|PLATE_CONTROL|P02790|HPX|1\n",
        "Panel|CVD|CVD\nAssay|HPX|Plate ID\nUniprot ID|P02790|\nOlinkID|OID1|\nA|3|p1\nLOD|0.5|\n",
    ],
)
def test_every_export_gives_log2_values_under_one_name(load, text):
    table, _ = load(text.replace("|", "\t"), name="export.tsv")
    assert cells(table) == {("A", "P02790 HPX"): 3}


@pytest.mark.parametrize(
    ("path", "shape"),
    [
        ("exports/diann_report.pg_matrix.tsv", (20, 10)),
        ("exports/fragpipe_combined_proteins.tsv", (20, 10)),
        ("exports/maxquant_proteinGroups.txt.gz", (10, 773)),
        ("exports/spectronaut_long.tsv.gz", (1, 33)),
        ("olink/serum_npx_level.csv.gz", (63, 436)),
        ("overmyer/proteins_log2.csv.gz", (129, 517)),
        ("septic-aki/sample_datamatrix.csv.gz", (197, 554)),
    ],
)
def test_real_exports(data_folder, path, shape):
    table = read(data_folder / "proteomics" / path)
    assert isinstance(table, SampleTable)
    assert table.values.shape == shape
    assert table.values.max().max() < 45


def test_maxquant_leaves_out_decoys_and_the_sums_of_channels(load):
    channels = [f"Reporter intensity corrected {name}" for name in ("1", "1 A", "1 B")]
    rows = [
        ["Majority protein IDs", *channels, "Decoy"],
        ["P02790", "6", "2", "4", ""],
        ["Q14624", "6", "2", "4", "+"],
        ["REV__P01024", "6", "2", "4", ""],
    ]
    table, _ = load("\n".join(map("\t".join, rows)), name="proteinGroups.txt")
    assert cells(table) == {("1 A", "P02790"): 1, ("1 B", "P02790"): 2}

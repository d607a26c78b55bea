import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from core.errors import AtlasError
from core.features.batches import sample_patients, stay_batches
from core.records import Cohort, SampleTable
from core.report import ImportReport
from core.store import parquet, results, stored_cohort
from core.store.workspace import Workspace
from core.summaries import summary_of
from tests.charts import chart, random_cohort

ROOT = Path(__file__).parents[3]
STALLED_IMPORT = """
from core.report import ImportReport
from core.store.workspace import Workspace
from tests.charts import chart

def batches():
    yield chart("0 map 50", stay="new")
    print("writing", flush=True)
    input()

Workspace().cohorts.save("unit", batches(), ImportReport(), replace=True)
"""


@pytest.fixture
def workspace():
    return Workspace()


def save(workspace, name, *batches, replace=False):
    return workspace.cohorts.save(name, batches, ImportReport(source="test"), replace)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found.stays, expected.stays)
    pd.testing.assert_frame_equal(found.events.astype(object), expected.events.astype(object))


def data_files(workspace):
    return sorted(p for p in (workspace.path / "cohorts").rglob("*") if p.suffix != ".lock")


def test_comes_back_whole_by_stay_and_in_batches(workspace, monkeypatch):
    monkeypatch.setattr(parquet, "_ROWS_PER_GROUP", 50)
    monkeypatch.setattr(stored_cohort, "EVENTS_PER_BATCH", 200)
    batches = [random_cohort(1, stays=4), chart("0 map 999", stay="007"), chart("0 gcs 9")]
    cohort, manifest = Cohort.joined(batches), save(workspace, "unit", *batches)
    stored = Workspace().cohorts
    assert_same(stored.load("unit"), cohort)
    assert_same(Cohort.joined(list(stored.batches("unit"))), cohort)
    for stay_id in cohort.stays.stay_id:
        assert_same(stored.load_stay("unit", stay_id), cohort.select([stay_id]))
    assert stored.manifest("unit") == manifest
    assert (manifest.size, manifest.coverage["heart_rate"]) == (6, 4)
    assert summary_of(Workspace(), "unit").peak_sofa.iloc[-1] == 3


@pytest.mark.parametrize("rows_per_group", [3, 50, 10_000])
def test_a_cohort_on_disk_answers_as_one_in_memory(workspace, monkeypatch, rows_per_group):
    monkeypatch.setattr(parquet, "_ROWS_PER_GROUP", rows_per_group)
    silent = Cohort.of(
        pd.DataFrame({"stay_id": ["none"], "admitted": [pd.Timestamp("2020-01-01")]}),
        pd.DataFrame(),
    )
    batches = [random_cohort(2, stays=12), silent, chart("0 sbp 90", "0 dbp 50", stay="last")]
    cohort = Cohort.joined(batches)
    save(workspace, "unit", *batches)
    stored = Workspace().cohorts.open("unit")
    assert (stored.variables, stored.recorded) == (cohort.variables, cohort.recorded)
    assert (stored.last_moments() == cohort.last_moments()).all()
    for ids in ([], ["none"], ["last", "S0", "unknown", "S0"], ["S3", "S4", "S9", "none"]):
        assert_same(stored.select(ids), cohort.select(ids))
        assert stored.select(ids).recorded == cohort.recorded
    assert_same(sample_patients(stored, 5, seed=1), sample_patients(cohort, 5, seed=1))
    for found, expected in zip(stay_batches(stored, 200), stay_batches(cohort, 200), strict=True):
        assert_same(found, expected)
    some, same = (one.among(["last", "S9", "S3", "unknown"]) for one in (stored, cohort))
    assert_same(some.whole(), same)
    assert_same(some.select(["S0", "S9"]), cohort.select(["S9"]))
    assert (some.last_moments() == same.last_moments()).all()


def test_results_in_memory_are_bounded_by_their_size(workspace, monkeypatch):
    monkeypatch.setattr(results, "_BYTES_IN_MEMORY", 2500)
    monkeypatch.setattr(results, "_LEAST_WEIGHT", 0)
    kept = Workspace().results
    first, _, third = (kept.remember("data", key, lambda: [0] * 500) for key in range(3))
    assert kept.recall("data", 2) is third
    assert kept.recall("data", 0) == first
    assert kept.recall("data", 0) is not first


def test_a_sample_table_comes_back(workspace):
    index = pd.Index(["007", "b"], name="sample_id")
    table = SampleTable(pd.DataFrame({"CRP": [1.5, None]}, index), pd.DataFrame(index=index))
    save(workspace, "proteins", table)
    found = workspace.cohorts.load("proteins")
    pd.testing.assert_frame_equal(found.values, table.values)
    assert found.labels.index.tolist() == ["007", "b"]


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "x" * 61, "UNIT", "unit", "a\n"])
def test_refuses_unsafe_and_taken_names(workspace, name):
    save(workspace, "unit", chart("0 map 70"))
    with pytest.raises(AtlasError, match="name"):
        save(workspace, name, chart("0 map 50"))
    assert workspace.cohorts.names() == ["unit"]


def test_a_failed_import_changes_nothing(workspace):
    save(workspace, "unit", chart("0 map 70"))
    before = data_files(workspace)
    with pytest.raises(AtlasError, match="listed twice"):
        save(workspace, "unit", chart("0 map 50"), chart("0 map 50"), replace=True)
    assert data_files(workspace) == before


def test_a_killed_import_changes_nothing(workspace):
    save(workspace, "unit", chart("0 map 70"))
    before = data_files(workspace)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", STALLED_IMPORT], cwd=ROOT, **pipes) as importing:
        importing.stdout.readline()
        assert len(data_files(Workspace())) > len(before), "a running import is left alone"
        importing.kill()
    assert data_files(Workspace()) == before
    assert workspace.cohorts.load("unit").events.value.tolist() == [70]


def test_replacing_or_deleting_drops_the_old_data_and_its_results(workspace):
    old = save(workspace, "unit", chart("0 map 70"))
    workspace.results.remember(old.fingerprint, "model", lambda: "patients")
    save(workspace, "unit", chart("0 map 50"), replace=True)
    assert workspace.cohorts.load("unit").events.value.tolist() == [50]
    assert workspace.results.recall(old.fingerprint, "model") is None
    workspace.cohorts.delete("unit")
    assert data_files(workspace) == []

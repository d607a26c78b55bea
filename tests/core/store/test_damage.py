import random
import shutil
import zipfile

import pytest

from core.backups.backup import backup
from core.backups.restore import restore
from core.errors import AtlasError
from core.models.jobs import Jobs
from core.report import ImportReport
from core.simulation import simulate
from core.store import checksums, parquet
from core.store.faults import DamagedError
from core.store.workspace import Workspace
from core.summaries import summary_of
from tests.charts import chart
from tests.web import call, client_of


@pytest.fixture(scope="module")
def charts():
    return {"unit": chart("0 map 70"), "other": chart("0 map 50")}


@pytest.fixture
def workspace(charts):
    made = Workspace()
    for name, cohort in charts.items():
        made.cohorts.save(name, [cohort], ImportReport())
    return made


def data_file(workspace, name="events.parquet", cohort="unit"):
    return workspace.path / "cohorts" / workspace.cohorts.manifest(cohort).folder / name


def flip(path, at, bit=0):
    content = bytearray(path.read_bytes())
    content[at] ^= 1 << bit
    path.write_bytes(content)


def cut(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("name", ["events.parquet", "stays.parquet"])
@pytest.mark.parametrize("cached", [True, False])
def test_any_flipped_bit_is_noticed_and_its_file_named(workspace, name, cached):
    path, chance = data_file(workspace, name), random.Random(0)
    if not cached:
        shutil.rmtree(workspace.path / "cache")
    for at in chance.sample(range(path.stat().st_size), 12):
        flip(path, at, bit := chance.randrange(8))
        with pytest.raises(DamagedError, match=f"{name} is damaged"):
            Workspace().cohorts.load("unit")
        flip(path, at, bit)
    assert Workspace().cohorts.load("unit").events.value.tolist() == [70]


def test_reading_a_stay_checks_its_own_part_each_time(workspace, monkeypatch):
    monkeypatch.setattr(parquet, "_ROWS_PER_GROUP", 500)
    monkeypatch.setattr(checksums, "_BLOCK", 1024)
    cohort = simulate(10, 0).cohort
    workspace.cohorts.save("many", [cohort], ImportReport())
    first, *_, before_last, last = cohort.stays.stay_id
    workspace.cohorts.load_stay("many", before_last)
    flip(data_file(workspace, cohort="many"), 100)
    assert len(workspace.cohorts.load_stay("many", last).events)
    with pytest.raises(DamagedError):
        workspace.cohorts.load_stay("many", first)


def test_a_flipped_manifest_is_noticed_and_never_costs_the_data(workspace):
    path, before = workspace.path / "cohorts" / "unit.json", workspace.cohorts.manifest("unit")
    for at in range(0, path.stat().st_size, 7):
        flip(path, at)
        cohorts = Workspace().cohorts
        assert "unit" in cohorts.damaged() or cohorts.manifest("unit") == before
        flip(path, at)
    assert Workspace().cohorts.load("unit").events.value.tolist() == [70]


@pytest.mark.parametrize("kept", [0, 200])
def test_a_cut_manifest_stops_nothing_else_and_its_cohort_can_be_deleted(workspace, kept):
    path, events = workspace.path / "cohorts" / "unit.json", data_file(workspace)
    summary_of(workspace, "unit")
    path.write_bytes(path.read_bytes()[:kept])
    cohorts = Workspace().cohorts
    assert cohorts.names() == ["other"] and "unit.json is damaged" in cohorts.damaged()["unit"]
    assert cohorts.load("other").events.value.tolist() == [50] and events.exists()
    cohorts.delete("unit")
    assert not events.parent.exists()
    assert workspace.results.cohorts() == {cohorts.manifest("other").fingerprint}


@pytest.mark.parametrize("harm", [cut, lambda path: flip(path, path.stat().st_size // 2)])
def test_a_damaged_cache_is_rebuilt(workspace, harm):
    workspace.results.remember("data", "question", lambda: "a" * 100)
    (jobs := Jobs(workspace)).list.folder.mkdir(parents=True)
    (jobs.list.folder / "list.json").write_text("{}")
    for path in (workspace.path / "cache").rglob("*"):
        if path.is_file() and path.stat().st_size:
            harm(path)
    again = Workspace()
    assert again.results.remember("data", "question", lambda: "rebuilt") == "rebuilt"
    assert again.cohorts.load("unit").events.value.tolist() == [70]
    assert jobs.all() == []


def test_an_export_of_a_damaged_cohort_names_the_file(workspace):
    cut(data_file(workspace))
    answer = client_of(workspace).get("/data/export?cohort=unit")
    assert "events.parquet is damaged" in answer.json["error"]


def test_the_data_page_names_the_damaged_file_in_place_of_what_it_can_feed(workspace):
    cut(data_file(workspace))
    outputs, inputs = "..data-feeds.children...data-untried.hidden..", ("view-cohort.data", "unit")
    answer = call(client_of(workspace), outputs, ("data-try-done.data", None), inputs)
    assert "events.parquet is damaged" in str(answer.json["response"]["data-feeds"])


def test_a_bad_backup_never_replaces_a_good_one_which_then_mends_the_cohort(workspace, tmp_path):
    good = (file := backup(workspace, tmp_path / "atlas.zip")).read_bytes()
    cut(data_file(workspace))
    with pytest.raises(DamagedError, match=r"events.parquet is damaged.*incomplete"):
        backup(workspace, file)
    assert file.read_bytes() == good
    restore(rest := Workspace(tmp_path / "rest"), next(tmp_path.glob("*-incomplete.zip")))
    assert rest.cohorts.names() == ["other"]
    assert "'unit' was not kept" in restore(workspace, file, replace=True).notes[0]
    assert workspace.cohorts.load("unit").events.value.tolist() == [70]


@pytest.mark.parametrize(("member", "named"), [("events", "the cohort"), ("atlas.db", "atlas.db")])
def test_a_backup_that_was_made_of_damaged_files_is_refused(workspace, tmp_path, member, named):
    with (
        zipfile.ZipFile(backup(workspace, tmp_path / "good.zip")) as good,
        zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad,
    ):
        for name in good.namelist():
            content = good.read(name)
            bad.writestr(name, content[: len(content) // 2] if member in name else content)
    with pytest.raises(AtlasError, match=f"is damaged, in {named}"):
        restore(workspace, tmp_path / "bad.zip", replace=True)


@pytest.mark.parametrize("start", [0, 8192, None])
def test_a_damaged_database_is_not_backed_up_and_can_be_restored_over(workspace, tmp_path, start):
    workspace.saved.put("scenario", "x", 1)
    good = (file := backup(workspace, tmp_path / "atlas.zip")).read_bytes()
    workspace.database.dispose()
    with (workspace.path / "atlas.db").open("r+b") as database:
        if start is None:
            database.truncate(0)
        else:
            database.seek(start)
            database.write(b"\xff" * 40_000)
    with pytest.raises(AtlasError, match=r"atlas.db.*damaged"):
        backup(Workspace(), file)
    assert file.read_bytes() == good
    with workspace.serving(), pytest.raises(AtlasError, match="Stop the server"):
        restore(Workspace(), file, replace=True)
    restore(Workspace(), file, replace=True)
    mended = Workspace()
    assert (mended.saved.get("scenario", "x"), mended.cohorts.names()) == (1, ["other", "unit"])
    assert list(workspace.path.glob("replaced/damaged-*/atlas.db"))

import errno
import itertools
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

from core import models, summaries
from core.access.roles import LOCAL_USER
from core.analyses import family
from core.backups.backup import backup
from core.backups.restore import restore
from core.errors import AtlasError
from core.importing import delete_cohort
from core.report import ImportReport
from core.store.journal import Journal
from core.store.tables import snapshot
from core.store.workspace import Workspace
from core.ward.archive import keep_ended_stays
from tests.charts import chart
from tests.feeding import START, FedServer, admission, row

PATIENT = "stay-8c1f77"
STALLED = """
import sys
from pathlib import Path
from core.scratch import scratch
from core.store.workspace import Workspace

workspace = Workspace()
with scratch() as a, scratch(workspace.path) as b, workspace.scratch_in(Path(sys.argv[1])) as c:
    for folder in (a, b, c):
        (folder / "patients").touch()
    print(a, b, c, sep="\\n", flush=True)
    input()
"""


def save(workspace, name="unit", pressure=70, stay=PATIENT, scored=False, **options):
    batches = [chart(f"0 map {pressure}", stay=stay)]
    if scored:
        return summaries.save_scored(workspace, name, batches, ImportReport(), **options)
    return workspace.cohorts.save(name, batches, ImportReport(), **options)


def traces(workspace):
    """The files that hold the patient, inside backups too."""
    found = []
    for path in filter(Path.is_file, workspace.path.rglob("*")):
        contents = [path.read_bytes()]
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                contents = list(map(archive.read, archive.namelist()))
        found += [path.name] * any(PATIENT.encode() in content for content in contents)
    return found


def test_a_deleted_cohort_leaves_no_trace_in_results_or_replaced_copies(tmp_path):
    save(workspace := Workspace(), scored=True)
    save(workspace, "other", stay="someone else")
    replaced = restore(workspace, backup(workspace, tmp_path), replace=True).replaced
    assert replaced.name in traces(workspace) and any(".pickle" in n for n in traces(workspace))
    delete_cohort(workspace, "unit")
    assert traces(workspace) == []
    restore(workspace, replaced, replace=True)
    assert workspace.cohorts.names() == ["other"]


@pytest.mark.usefixtures("either_database")
def test_a_removed_stay_leaves_no_trace_in_the_database_or_replaced_copies(tmp_path):
    server = FedServer()
    workspace = server.workspace
    server.send(*admission(PATIENT), row("outcome", "died", 11, PATIENT))
    server.send(*admission("B", "2"), row("diagnosis", PATIENT, 1, "B"))
    server.send(row("outcome", "discharged", 2, "B"))
    server.send(*admission("B", "3", hours=10), row("map", 60, 11, "B"))
    replaced = restore(workspace, backup(workspace, tmp_path), replace=True).replaced
    assert replaced.name in traces(workspace)
    keep_ended_stays(workspace, "kept", remove=True, now=START + 12 * 3600)
    workspace.cohorts.delete("kept")
    assert traces(workspace) == []
    restore(workspace, replaced, replace=True)
    assert {stay: bed.sofa for stay, bed in server.beds().items()} == {"B": 1}


def test_a_removed_stay_leaves_the_database_from_before_a_move_to_postgresql(
    tmp_path, monkeypatch, postgres_url
):
    old = FedServer()
    old.send(*admission(PATIENT), row("outcome", "died", 11, PATIENT))
    file = backup(old.workspace, tmp_path)
    old.send(*admission("after the backup", "2"))
    monkeypatch.setenv("ATLAS_DATABASE_URL", postgres_url)
    restore(workspace := Workspace(), file, replace=True)
    assert any(name.startswith("atlas.db") for name in traces(workspace))
    keep_ended_stays(workspace, "kept", remove=True, now=START + 12 * 3600)
    workspace.cohorts.delete("kept")
    assert traces(workspace) == []
    assert list(Journal(old.workspace.database).stays()) == ["after the backup"]


@pytest.mark.parametrize("replacing", [False, True])
def test_another_cohort_of_the_same_name_stays_in_the_replaced_copy(tmp_path, replacing):
    save(workspace := Workspace())
    file = backup(workspace, tmp_path)
    save(workspace, stay="the only copy", replace=True)
    replaced = restore(workspace, file, replace=True).replaced
    if replacing:
        save(workspace, stay="a third", replace=True)
    else:
        workspace.cohorts.delete("unit")
    restore(workspace, replaced, replace=True)
    assert workspace.cohorts.load("unit").stays.stay_id.tolist() == ["the only copy"]


def test_a_replaced_copy_loses_the_deleted_episode_and_keeps_a_later_one(tmp_path):
    server = FedServer()
    workspace = server.workspace
    server.send(*admission("B"), row("diagnosis", PATIENT, 1, "B"))
    server.send(*admission("C", "2"), row("diagnosis", PATIENT, 1, "C"))
    server.send(row("outcome", "discharged", 2, "B"))
    file = backup(workspace, tmp_path)
    server.send(*admission("B", hours=10), row("map", 60, 11, "B"))
    replaced = restore(workspace, file, replace=True).replaced
    server.send(row("outcome", "died", 3, "C"))
    keep_ended_stays(workspace, "kept", remove=True, now=server.now)
    workspace.cohorts.delete("kept")
    assert traces(workspace) == []
    restore(workspace, replaced, replace=True)
    assert {stay: bed.sofa for stay, bed in server.beds().items()} == {"B": 1}


def test_a_backup_holds_the_stays_that_are_kept_and_deleted_while_it_is_written(
    tmp_path, monkeypatch
):
    server = FedServer()
    server.send(*admission(), row("map", 60, 1), row("outcome", "died", 2))
    keeping = threading.Thread(
        target=keep_ended_stays, args=(server.workspace, "kept"), kwargs={"remove": True}
    )

    def late_snapshot(database, path):
        keeping.start()
        keeping.join(1.5)
        snapshot(database, path)

    monkeypatch.setattr("core.backups.backup.snapshot", late_snapshot)
    file = backup(server.workspace, tmp_path)
    keeping.join()
    restore(restored := Workspace(tmp_path / "restored"), file)
    assert list(Journal(restored.database).stays()) == ["A"]
    assert server.workspace.cohorts.names() == ["kept"]


def test_a_damaged_database_that_was_set_aside_is_not_deleted_unasked():
    server = FedServer()
    server.send(*admission(), row("map", 60, 1), row("outcome", "died", 2))
    (aside := server.workspace.path / "replaced" / "damaged-1").mkdir(parents=True)
    with pytest.raises(AtlasError, match="Delete that folder first"):
        keep_ended_stays(server.workspace, "kept", remove=True, now=server.now)
    assert aside.exists() and not server.workspace.cohorts.names()


def test_a_manifest_that_fails_to_be_read_for_a_moment_keeps_its_data(monkeypatch):
    save(workspace := Workspace())
    read, reads = Path.read_text, itertools.count()

    def failing(path, *more):
        if next(reads):
            raise OSError(errno.EIO, "The volume is away")
        return read(path, *more)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "read_text", failing)
        workspace.cohorts.sweep()
    assert len(Workspace().cohorts.load("unit")) == 1


@pytest.mark.parametrize("replaced", [False, True])
def test_a_fit_that_ends_after_its_cohort_has_gone_keeps_nothing(replaced):
    save(workspace := Workspace())

    def fit():
        elsewhere = Workspace()
        if replaced:
            save(elsewhere, stay="someone else", replace=True)
        else:
            elsewhere.cohorts.delete("unit")
        return PATIENT

    with pytest.raises(AtlasError, match="deleted or replaced meanwhile"):
        workspace.results.remember(workspace.cohorts.manifest("unit").fingerprint, "model", fit)
    assert traces(workspace) == []


def test_a_cohort_that_cannot_be_scored_is_not_stored(monkeypatch):
    save(workspace := Workspace(), stay="someone else")
    monkeypatch.setattr(summaries, "batch_summary", lambda _: bytes(1 << 60))
    with pytest.raises(MemoryError):
        save(workspace, replace=True, scored=True)
    assert workspace.cohorts.load("unit").stays.stay_id.tolist() == ["someone else"]
    assert traces(workspace) == []


def test_settings_outlast_a_replacement_only_by_the_same_data():
    save(workspace := Workspace())
    defaults = models.adopted_settings(workspace, family.ANALYSIS, "unit")
    chosen = defaults.changed({"horizon": "icu"})
    for name in ("unit", "other"):
        models.adopt(workspace, family.ANALYSIS, name, chosen, LOCAL_USER, "")
    for pressure, expected in ((70, chosen), (50, defaults)):
        save(workspace, pressure=pressure, replace=True)
        assert models.adopted_settings(workspace, family.ANALYSIS, "unit") == expected
    assert models.adopted_settings(workspace, family.ANALYSIS, "other") == chosen


def test_what_a_killed_process_left_anywhere_goes_at_the_next_opening(tmp_path):
    command, root = [sys.executable, "-c", STALLED, tmp_path], Path(__file__).parents[3]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=root, **pipes) as working:
        folders = [Path(working.stdout.readline().strip()) for _ in range(3)]
        Workspace()
        assert all((folder / "patients").exists() for folder in folders)
        working.kill()
    Workspace()
    assert not any(folder.parent.exists() for folder in folders)

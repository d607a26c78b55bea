import itertools
import stat
import threading
import zipfile
from dataclasses import replace

import pytest

from core.access import audit
from core.access.roles import LOCAL_USER
from core.access.tokens import add_token, token_identity
from core.backups.backup import backup
from core.backups.restore import restore
from core.errors import AtlasError
from core.fed_row import Row
from core.simulated import store
from core.simulation import simulate
from core.store.journal import Journal
from core.store.workspace import Workspace
from tests.feeding import FedServer, admission, row


@pytest.fixture(scope="module")
def cohort():
    return simulate(3, 0).cohort


def in_use(cohort):
    server = FedServer()
    store(server.workspace, "kept", [cohort])
    server.workspace.saved.put("scenario", "x", [1])
    server.send(*admission(), row("platelets", 40, 11))
    audit.record(server.workspace.database, LOCAL_USER, "", "before")
    return server


@pytest.mark.usefixtures("either_database")
def test_a_running_server_follows_a_restore_and_nothing_is_lost(cohort, tmp_path):
    server = in_use(cohort)
    workspace, file = server.workspace, backup(server.workspace, tmp_path / "atlas.zip")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    server.send(row("platelets", 10, 12), *admission("B", "2"))
    store(workspace, "later", [cohort])
    workspace.cohorts.delete("kept")
    audit.record(workspace.database, LOCAL_USER, "", "after")
    with pytest.raises(AtlasError, match="--replace"):
        restore(workspace, file)

    replaced = restore(Workspace(), file, replace=True).replaced
    assert {stay: bed.sofa for stay, bed in server.beds().items()} == {"A": 3}
    assert workspace.cohorts.names() == ["kept"]
    assert len(workspace.cohorts.load("kept").events) == len(cohort.events)
    assert audit.trail(workspace.database).action.tolist() == ["after", "before"]
    server.send(row("map", 50, 12))
    assert server.beds()["A"].sofa == 4
    restore(workspace, replaced, replace=True)
    assert (list(server.beds()), workspace.cohorts.names()) == (["A", "B"], ["later"])


def test_a_backup_moves_a_workspace_to_postgresql(cohort, tmp_path, monkeypatch, request):
    old = in_use(cohort).workspace
    token = add_token(old.database, "wall", "screen", "North")
    file = backup(old, tmp_path)
    monkeypatch.setenv("ATLAS_DATABASE_URL", request.getfixturevalue("postgres_url"))
    new = Workspace(tmp_path / "new")
    assert restore(new, file).replaced is None
    before = old.cohorts.manifest("kept")
    assert replace(new.cohorts.manifest("kept"), folder=before.folder) == before
    assert (token_identity(new.database, token).ward, new.saved.get("scenario", "x")) == (
        "North",
        [1],
    )
    assert FedServer(new).beds()["A"].sofa == 3
    audit.record(new.database, LOCAL_USER, "", "after")
    assert audit.trail(new.database).action.tolist() == ["after", "before"]


@pytest.mark.usefixtures("either_database")
def test_a_backup_under_load_holds_one_moment(tmp_path, monkeypatch):
    workspace, stop, begun = Workspace(), threading.Event(), threading.Event()
    journal = Journal(workspace.database)

    def feed():
        for second in itertools.takewhile(lambda _: not stop.wait(0.002), itertools.count(1)):
            journal.append([Row(f"S{second}", None, "map", second, *[None] * 11)], 1)
            begun.set()

    (feeder := threading.Thread(target=feed)).start()
    begun.wait(60)
    try:
        file = backup(workspace, tmp_path / "atlas.zip")
    finally:
        stop.set()
        feeder.join()
    monkeypatch.delenv("ATLAS_DATABASE_URL", raising=False)
    restore(new := Workspace(tmp_path / "new"), file)
    copy = Journal(new.database)
    assert len(copy.between(0, 10**9)) == len(copy.open_stays(0)) == copy.head().position > 0


def test_a_damaged_backup_changes_nothing(cohort, tmp_path):
    workspace = in_use(cohort).workspace
    whole = backup(workspace, tmp_path / "atlas.zip").read_bytes()
    workspace.saved.put("scenario", "x", [2])
    flipped = whole.replace(b"PAR1", b"PAR2", 1)
    for content, message in ((whole[:-99], "cut short"), (flipped, "is damaged"), (b"", "not a")):
        (tmp_path / "bad.zip").write_bytes(content)
        with pytest.raises(AtlasError, match=message):
            restore(workspace, tmp_path / "bad.zip", replace=True)
    assert (workspace.saved.get("scenario", "x"), workspace.cohorts.names()) == ([2], ["kept"])


def test_only_the_names_that_a_backup_writes_are_unpacked(cohort, tmp_path):
    file = backup(in_use(cohort).workspace, tmp_path / "atlas.zip")
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr("cache/stray.val", "x")
    restore(Workspace(tmp_path / "new"), file)
    assert list(tmp_path.rglob("stray*")) == []


def test_a_backup_overwrites_no_other_file(tmp_path):
    (tmp_path / "thesis.zip").write_text("mine")
    with pytest.raises(AtlasError, match="not a backup"):
        backup(Workspace(), tmp_path / "thesis.zip")
    with pytest.raises(AtlasError, match="was not written"):
        backup(Workspace(), tmp_path / "absent" / "atlas.zip")
    assert (tmp_path / "thesis.zip").read_text() == "mine"


def test_a_kept_model_is_not_restored_over_unasked(tmp_path):
    workspace = Workspace()
    file = backup(workspace, tmp_path / "empty.zip")
    id = workspace.models.add("warning", "North", b"its only copy")
    with pytest.raises(AtlasError, match="--replace"):
        restore(workspace, file)
    assert workspace.models.content(id) == b"its only copy"

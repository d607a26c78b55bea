"""On a real file system with no byte free."""

import os
import sys

import pytest
import requests

import cli
from benchmarks.serving import serving
from core.access import audit
from core.access.accounts import add_user
from core.access.tokens import add_token
from core.backups.restore import restore
from core.report import ImportReport
from core.simulation import simulate
from core.store.faults import FULL
from core.store.workspace import Workspace
from tests.feeding import FedServer, admission, row
from tests.services import fill
from tests.web import bearer, client_of, draw, text_of


@pytest.fixture
def server(small_disk):
    made = FedServer(Workspace(small_disk / "workspace"))
    made.workspace.cohorts.save("unit", [simulate(30, 0).cohort], ImportReport())
    made.send(*admission(), row("platelets", 40, 11))
    return made


@pytest.fixture
def atlas(server, tmp_path):
    """Runs a command in a process of its own, forked to skip the imports. Gives its error."""

    def run(*arguments):
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
            return (tmp_path / "error").read_text()
        try:
            os.environ["ATLAS_HOME"] = str(server.workspace.path)
            sys.argv[1:] = map(str, arguments)
            cli.main()
        except SystemExit as leaving:
            (tmp_path / "error").write_text(leaving.code or "")
            os._exit(0)
        finally:
            os._exit(1)

    return run


def use_up_the_log(workspace, disk):
    """SQLite goes on writing for as long as its log has room from before."""
    with workspace.database.connect() as connection:
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")
    return fill(disk)


def test_pages_go_on_and_say_so_and_the_trail_catches_up(server, small_disk):
    workspace, client = server.workspace, client_of(server.workspace, wards=server.wards)
    wall, admin = bearer(workspace, "screen"), bearer(workspace, "admin")
    add_user(workspace.database, "nurse", "clinician", None)
    token = {"token": wall["Authorization"].split()[1]}
    client.post("/sign-in", data=token)
    assert workspace.trouble() is None
    filler = use_up_the_log(workspace, small_disk)

    screen = client.get("/api/wards/screen", headers=wall)
    assert len(screen.json["content"]["tiles"]) == 1 and FULL in screen.json["notice"]
    assert client.get("/healthz").status_code == 503
    assert client.get("/data/export?cohort=unit", headers=admin).json == {"error": FULL}
    patients = text_of(draw(client, "/patients?cohort=unit", headers=admin))
    assert FULL in patients and "cannot be shown" not in patients
    assert client.post("/sign-in", data=token).location == "/kiosk?ward=North"
    refused = client.post("/sign-in", data={"name": "nurse", "password": "guess"})
    assert (refused.status_code, refused.json["error"]) == (503, FULL)

    filler.unlink()
    assert set(audit.trail(workspace.database).action) == {
        "signed in",
        "saw a ward",
        "saw a cohort",
    }


def test_backup_and_delete_make_room(server, small_disk, tmp_path, atlas):
    workspace = server.workspace
    with workspace.serving():
        workspace.database.dispose()
    fill(small_disk)
    assert atlas("backup", tmp_path / "atlas.zip") == ""
    fill(small_disk)
    for command in (["backup", small_disk], ["restore", tmp_path / "atlas.zip", "--replace"]):
        failed = atlas(*command)
        assert failed.startswith("Error: ") and "full" in failed
    assert atlas("delete", "unit", "--yes") == ""
    assert list(small_disk.rglob("*.parquet")) == []
    restore(elsewhere := Workspace(), tmp_path / "atlas.zip")
    assert len(elsewhere.cohorts.load("unit")) == 30


def test_a_server_that_has_run_before_starts_again(server, small_disk, tmp_path):
    workspace = server.workspace
    wall = {"Authorization": f"Bearer {add_token(workspace.database, 'wall', 'screen', 'North')}"}
    with workspace.serving():
        workspace.database.dispose()
    fill(small_disk)
    (home := tmp_path / "workspace").symlink_to(workspace.path)  # which keeps its log off the disk
    with serving(home) as url:
        assert requests.get(f"{url}/api/wards/screen", headers=wall).ok
    log = (tmp_path / "server.log").read_text()
    assert FULL in log and "Traceback" not in log

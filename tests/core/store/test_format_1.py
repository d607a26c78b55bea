"""What a release with format 1 and schema 0003 stored must open whole.

`format_1.json` is a transcript of a small workspace that such a release wrote. Never update it.
"""

import hashlib
import json
import os
import zipfile
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import sqlalchemy as sa

from core import models
from core.access import accounts, audit, sessions, tokens
from core.access.roles import Identity
from core.analyses.policy import SavedScenarios
from core.analyses.registry import ANALYSES, analysis_named
from core.backups.backup import backup
from core.backups.restore import restore
from core.store import database
from core.store.faults import DamagedError
from core.store.workspace import Workspace
from core.summaries import summary_of
from core.ward.setup import setups
from tests.feeding import FedServer, row

STORED = json.loads(Path(__file__).with_name("format_1.json").read_bytes())
TOKEN = "atlas_rK2AfRYaHs1qxGkEtzXX2Q2dRdRq4Zh7pcHc77uRtZg"
SESSION = "rzKgUbQryEgMVgbYsEztiBDPyrhNdpJFDhkrkQHGdTI"


def column(kind, values):
    if kind == "category":
        return pa.array(values, pa.string()).dictionary_encode()
    return pa.array(values).cast(kind)


def write_tables(engine):
    database.upgrade(engine, "0003")
    (schema := sa.MetaData()).reflect(engine)
    with engine.begin() as connection:
        for name, rows in STORED["tables"].items():
            connection.execute(sa.delete(schema.tables[name]))
            numbered = [
                {k: v for k, v in one.items() if (name, k) != ("audit", "id")} for one in rows
            ]
            connection.execute(sa.insert(schema.tables[name]), numbered)
    engine.dispose()


@pytest.fixture
def home(tmp_path):
    home, digests = tmp_path / "old", b""
    (folder := home / "cohorts" / STORED["manifest"]["folder"]).mkdir(parents=True)
    for name, columns in STORED["files"].items():
        table = pa.table({title: column(kind, values) for title, kind, values in columns})
        pq.write_table(table, folder / name)
        digests += hashlib.sha256((folder / name).read_bytes()).digest()
    manifest = STORED["manifest"] | {"fingerprint": hashlib.sha256(digests).hexdigest()[:32]}
    (home / "cohorts" / "unit.json").write_text(json.dumps(manifest, indent=1))
    (home / "format").write_text("1\n")
    (home / "cache").mkdir()
    (home / "cache" / "cache.db").write_text("results that hold patients")
    write_tables(database.sqlite(home / "atlas.db"))
    return home


def assert_whole(workspace):
    cohort, report = workspace.cohorts.load("unit"), workspace.cohorts.manifest("unit").report
    assert cohort.events.value.dropna().tolist() == [20, 0.2, 60]
    assert cohort.events.text.dropna().tolist() == ["vancomycin"]
    assert cohort.stays.outcome.dropna().tolist() == ["died"]
    assert summary_of(workspace, "unit").peak_sofa.tolist() == [8, 1]
    assert "heart_rate 9000" in report.describe()
    engine, wall = workspace.database, Identity("wall", "screen", "North")
    assert accounts.password_identity(engine, "nurse", "a long enough password")
    assert (
        tokens.token_identity(engine, TOKEN) == sessions.session_identity(engine, SESSION) == wall
    )
    assert audit.trail(engine, search="007").action.tolist() == ["saw a patient"]
    settings = {
        name: models.adopted_settings(workspace, analysis_named(name), "unit") for name in ANALYSES
    }
    assert settings["family"].horizon == "icu"
    assert SavedScenarios(workspace.saved).load("cautious").discount == 0.95
    assert setups(workspace.saved)["North"].silent_minutes == 5
    server = FedServer(workspace)
    assert {stay: bed.sofa for stay, bed in server.beds().items()} == {"A": 7, "B": 1}
    server.send(row("platelets", 10, 12))
    assert server.beds()["A"].sofa == 8


def test_its_workspace_opens_whole_and_can_be_backed_up(
    home, either_database, tmp_path, monkeypatch
):
    if either_database == "postgresql":
        write_tables(database._postgresql(os.environ[database.URL_VARIABLE]))
    file = backup(Workspace(home), tmp_path)
    assert_whole(Workspace(home))
    assert not (home / "cache" / "cache.db").exists()
    monkeypatch.delenv(database.URL_VARIABLE, raising=False)
    restore(Workspace(), file)
    assert_whole(Workspace())


@pytest.mark.usefixtures("either_database")
def test_its_backup_is_restored_whole(home, tmp_path):
    with zipfile.ZipFile(tmp_path / "old.zip", "w") as archive:
        for path in (home / "atlas.db", *home.rglob("*.parquet")):
            archive.write(path, path.relative_to(home))
        manifest = json.loads((home / "cohorts" / "unit.json").read_bytes())
        archive.writestr(
            "sepsis-atlas-backup.json", json.dumps({"format": 1, "cohorts": [manifest]})
        )
    restore(Workspace(), tmp_path / "old.zip")
    assert_whole(Workspace())


def test_damage_to_its_cohorts_is_found_by_their_fingerprint(home):
    events = next(home.rglob("events.parquet"))
    events.write_bytes(events.read_bytes().replace(b"vancomycin", b"vancomyciN"))
    with pytest.raises(DamagedError, match=r"events\.parquet"):
        Workspace(home).cohorts.load_stay("unit", "007")

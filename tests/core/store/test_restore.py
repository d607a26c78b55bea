import itertools
import os
import shutil
import threading
from pathlib import Path

import pytest
import sqlalchemy as sa

from core.access import accounts, audit, passwords, sessions, tokens
from core.access.roles import NOBODY
from core.access.signing import signing_key
from core.backups.backup import backup
from core.backups.restore import restore
from core.report import ImportReport
from core.store.journal import Journal
from core.store.workspace import Workspace
from tests.charts import chart
from tests.feeding import FedServer
from tests.services import wait_for

OLD, NEW = "a long enough password", "another long password"


def stays_in(workspace):
    return set(Journal(workspace.database).open_stays(0))


@pytest.mark.usefixtures("either_database")
def test_every_row_accepted_during_a_restore_is_in_one_of_the_copies(tmp_path, monkeypatch):
    server, stop, accepted = FedServer(), threading.Event(), []
    file = backup(server.workspace, tmp_path / "atlas.zip")

    def feed():
        for stay in itertools.takewhile(lambda _: not stop.is_set(), map(str, itertools.count())):
            body = f"stay_id,time,variable,value\n{stay},2024-03-01 09:00,map,70\n".encode()
            server.wards.intake.accept(body, "csv", stay)
            accepted.append(stay)

    (feeder := threading.Thread(target=feed)).start()
    try:
        wait_for(lambda: accepted)
        replaced, count = restore(Workspace(), file, replace=True).replaced, len(accepted)
        wait_for(lambda: len(accepted) > count + 1)
    finally:
        stop.set()
        feeder.join()
    monkeypatch.delenv("ATLAS_DATABASE_URL", raising=False)
    restore(before := Workspace(tmp_path / "before"), replaced)
    assert sorted([*stays_in(before), *stays_in(server.workspace)], key=int) == accepted


def restore_killed_at(step, file):
    """In a process that dies at its nth rename or commit. Says whether it did."""
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9
    steps = itertools.count()

    def dying(function):
        return lambda *given, **more: (
            os._exit(9) if next(steps) == step else function(*given, **more)
        )

    try:
        workspace = Workspace()
        for name in ("rename", "replace"):
            setattr(Path, name, dying(getattr(Path, name)))
        sa.Connection.commit = dying(sa.Connection.commit)
        restore(workspace, file, replace=True)
    finally:
        os._exit(0)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.usefixtures("either_database")
def test_a_restore_killed_at_any_step_is_whole_or_not_at_all(tmp_path):
    running, charts = Workspace(), {"then": chart("0 map 50"), "now": chart("0 map 70")}

    def become(name):
        for other in running.cohorts.names():
            running.cohorts.delete(other)
        for cohort in (name, "both"):
            running.cohorts.save(cohort, [charts[name]], ImportReport())
        running.saved.put("state", "is", name)

    def state():
        names = running.cohorts.names()
        values = {running.cohorts.load(name).events.value[0] for name in names}
        return running.saved.get("state", "is"), *names, *values

    become("then")
    file, seen = backup(running, tmp_path / "atlas.zip"), []
    for step in itertools.count():
        if running.saved.get("state", "is") == "then":
            become("now")
        running.database.dispose()  # a connection must not cross a fork
        killed = restore_killed_at(step, file)
        seen.append(state())
        Workspace()
        assert len(list(running.path.rglob("events.parquet"))) == 2
        if not killed:
            break
    assert set(seen[:-1]) == {("now", "both", "now", 70), ("then", "both", "then", 50)}
    assert seen[-1][0] == "then"


@pytest.mark.usefixtures("either_database")
@pytest.mark.parametrize("lost", ["nothing", "the marks", "the database"])
def test_what_was_withdrawn_stays_withdrawn(tmp_path, monkeypatch, lost):
    monkeypatch.setattr(passwords, "COSTS", (16, 8, 1))
    workspace = Workspace()
    database = workspace.database
    signing_key(database)
    kept, revoked = (tokens.add_token(database, name, "screen") for name in ("kept", "revoked"))
    for name in ("stays", "left", "changed"):
        accounts.add_user(database, name, "admin", OLD)
    walls = [sessions.sign_in_with_token(database, token).secret for token in (kept, revoked)]
    person = sessions.sign_in_with_password(database, "stays", OLD, "").secret
    file = backup(workspace, tmp_path / "atlas.zip")
    tokens.revoke_token(database, "revoked")
    newer = tokens.add_token(database, "revoked", "feed")
    accounts.remove_user(database, "left")
    accounts.set_password(database, "changed", NEW)
    sessions.sign_out(database, person)
    if lost == "the marks":
        (workspace.path / "withdrawn").rename(tmp_path / "elsewhere")
    if lost == "the database":
        database.dispose()
        monkeypatch.delenv("ATLAS_DATABASE_URL", raising=False)
        (workspace.path / "atlas.db").write_bytes(b"damaged" * 1000)

    notes = restore(Workspace(), file, replace=True).notes
    database = Workspace().database

    def opens(name, password):
        return bool(accounts.password_identity(database, name, password))

    assert tokens.token_identity(database, kept) and not tokens.token_identity(database, revoked)
    signed_in = [bool(sessions.session_identity(database, one)) for one in (*walls, person)]
    assert signed_in == [True, False, False]
    assert [opens(name, OLD) for name in ("stays", "left", "changed")] == [True, False, False]
    if lost == "the database":
        assert "password of changed" in notes[0]
    else:
        assert opens("changed", NEW) and tokens.token_identity(database, newer)


def test_a_newer_backup_withdraws_what_an_older_one_brought(tmp_path):
    workspace = FedServer().workspace
    token = tokens.add_token(workspace.database, "wall", "screen")
    older = backup(workspace, tmp_path)
    tokens.revoke_token(workspace.database, "wall")
    newer, elsewhere = backup(workspace, tmp_path), Workspace(tmp_path / "elsewhere")
    for file, works in ((older, True), (newer, False), (older, False)):
        restore(elsewhere, file, replace=True)
        assert bool(tokens.token_identity(elsewhere.database, token)) == works


def test_a_standby_that_began_as_a_copy_follows_the_backups_and_says_what_differs(tmp_path):
    database = (workspace := Workspace()).database
    signing_key(database)
    revoked = tokens.add_token(database, "wall", "screen")
    database.dispose()
    standby = Workspace(shutil.copytree(workspace.path, tmp_path / "standby"))
    tokens.add_token(standby.database, "engine", "feed")
    tokens.revoke_token(database, "wall")
    added = [tokens.add_token(database, name, "feed") for name in ("lab", "engine")]
    audit.record(database, NOBODY, "", "saw a ward")
    notes = restore(standby, backup(workspace, tmp_path), replace=True).notes
    working = [bool(tokens.token_identity(standby.database, one)) for one in (revoked, *added)]
    assert working == [False, True, False]
    assert notes == [
        "These tokens of the backup were not brought back: engine.",
        "These tokens are not in the backup, and still work: engine.",
    ]


def test_a_backup_without_a_key_is_known_for_an_earlier_state_by_its_audit_trail(tmp_path):
    database = (workspace := Workspace()).database
    revoked = tokens.add_token(database, "wall", "screen")
    audit.record(database, NOBODY, "", "saw a ward")
    file = backup(workspace, tmp_path)
    tokens.revoke_token(database, "wall")
    shutil.rmtree(workspace.path / "withdrawn")
    restore(workspace, file, replace=True)
    assert not tokens.token_identity(database, revoked)


def test_a_backup_from_before_there_were_accounts_does_not_open_the_server(tmp_path):
    file = backup(Workspace(), tmp_path / "atlas.zip")
    accounts.add_user(Workspace().database, "chief", "admin", None)
    restore(Workspace(), file, replace=True)
    assert accounts.any_accounts(Workspace().database)

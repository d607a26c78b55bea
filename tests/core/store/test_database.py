import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import core.access.tables
import core.store.model_shelf
import core.ward.service  # noqa: F401
from core.errors import AtlasError
from core.store import database
from core.store.saved import Saved
from core.store.workspace import Workspace


@pytest.mark.usefixtures("either_database")
def test_the_revisions_make_the_tables_that_the_code_declares():
    with Workspace().database.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": False})
        differences = compare_metadata(context, database.metadata)
    assert [one for one in differences if one[0] != "remove_index"] == []


@pytest.mark.usefixtures("either_database")
def test_documents_are_kept_by_kind_and_name():
    saved = Workspace().saved
    saved.put("a", "x", {"n": 1})
    saved.put_all("a", {"x": {"n": (2, "µ")}, "w": 0})
    saved.put_all("a", {})
    saved.put("b", "x", 3)
    saved.delete("b", "x")
    assert Workspace().saved.all("a") == {"w": 0, "x": {"n": [2, "µ"]}}
    assert (saved.names("a"), saved.get("b", "x", "gone")) == (["w", "x"], "gone")
    for name in ("", "a\0", "x" * 201):
        with pytest.raises(AtlasError, match="printable"):
            saved.put("a", name, 1)


def test_an_older_database_is_upgraded_and_keeps_its_rows(tmp_path):
    old = database.sqlite(tmp_path / database.SQLITE_FILE)
    database.upgrade(old, "0001")
    Saved(old).put("a", "x", 1)
    upgraded = database.engine(tmp_path)
    assert Saved(upgraded).get("a", "x") == 1 and sa.inspect(upgraded).has_table("feed_rows")
    with upgraded.connect() as connection:
        modes = [connection.scalar(sa.text(f"PRAGMA {p}")) for p in ("journal_mode", "synchronous")]
    assert modes == ["wal", 2]


def test_a_failed_upgrade_changes_nothing(tmp_path):
    old = database.sqlite(tmp_path / database.SQLITE_FILE)
    database.upgrade(old, "0001")
    with old.begin() as connection:
        connection.exec_driver_sql("CREATE TABLE feed_stays (obstacle)")
    with pytest.raises(AtlasError, match="cannot be opened"):
        database.engine(tmp_path)
    assert sa.inspect(old).get_table_names() == ["alembic_version", "feed_stays", "saved"]


def test_a_newer_schema_and_a_bad_url_are_refused(tmp_path, monkeypatch):
    with database.engine(tmp_path).begin() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(AtlasError, match="newer Sepsis Atlas"):
        database.engine(tmp_path)
    monkeypatch.setenv(database.URL_VARIABLE, "sqlite:///elsewhere.db")
    with pytest.raises(AtlasError, match="must look like postgresql"):
        database.engine(tmp_path)


def test_a_busy_database_is_no_trouble_and_a_read_only_one_only_while_it_lasts():
    workspace = Workspace()

    def refused(setting):
        with workspace.database.connect() as connection, pytest.raises(sa.exc.OperationalError):
            connection.detach()
            connection.exec_driver_sql(f"PRAGMA {setting}")
            connection.exec_driver_sql("DELETE FROM saved")
        return workspace.trouble()

    with workspace.database.connect() as restoring:
        restoring.exec_driver_sql("BEGIN IMMEDIATE")
        assert refused("busy_timeout = 1") is None
    assert "cannot be read or written" in refused("query_only = ON")
    workspace.saved.put("kind", "name", 1)
    assert workspace.trouble() is None

"""The SQL database: SQLite inside the workspace, or PostgreSQL at ATLAS_DATABASE_URL."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakKeyDictionary

import sqlalchemy as sa
from filelock import FileLock

from ..errors import AtlasError
from .faults import BUSY, DAMAGED_DATABASE, UNWRITABLE, DamagedError, storage_fault

if TYPE_CHECKING:
    from sqlalchemy.dialects.postgresql import Insert as PostgresqlInsert
    from sqlalchemy.dialects.sqlite import Insert as SqliteInsert

Value = TypeVar("Value")
URL_VARIABLE = "ATLAS_DATABASE_URL"
SQLITE_FILE = "atlas.db"
MIGRATIONS = Path(__file__).parent / "migrations"
_UPGRADE_LOCK = 0x41544C4153  # any number will do, so long as every server uses the same
_FAULT_LASTS_SECONDS = 60
_faults: WeakKeyDictionary[sa.Engine, tuple[float, str]] = WeakKeyDictionary()

metadata = sa.MetaData()
"""Every table is declared on this, and created by a revision in `migrations/versions`."""


def engine(folder: Path) -> sa.Engine:
    """Open the database of the workspace in `folder`, bringing its schema up to date."""
    url = os.environ.get(URL_VARIABLE)
    file, made = folder / SQLITE_FILE, folder / "database.made"
    # SQLite would take an emptied file for a new one, with no accounts and so no sign-in.
    if not url and made.exists() and file.exists() and not file.stat().st_size:
        raise DamagedError(f"The database {file} is empty. {DAMAGED_DATABASE}")
    opened = _postgresql(url) if url else sqlite(file)
    try:
        with FileLock(folder / "upgrade.lock"):
            up_to_date(opened)
            made.touch()
    except sa.exc.DatabaseError as error:
        opened.dispose()
        where = f"named by {URL_VARIABLE}" if url else file
        fault = storage_fault(error)
        kind = DamagedError if fault == DAMAGED_DATABASE else AtlasError
        raise kind(f"The database {where} cannot be opened. {fault or error.orig}") from None
    opened.update_execution_options(workspace=folder)
    sa.event.listen(opened, "handle_error", _note_fault)
    sa.event.listen(opened, "commit", _note_commit)
    return opened


def workspace_of(database: sa.Engine) -> Path:
    return database.get_execution_options()["workspace"]


def recent_fault(database: sa.Engine) -> str | None:
    """What storage last refused this process, if that was within a minute and may still hold."""
    until, fault = _faults.get(database, (0, None))
    return fault if time.monotonic() < until else None


def check_whole(database: sa.Engine) -> None:
    """Reads every page of an SQLite file. PostgreSQL checks its own as they are read."""
    if database.dialect.name != "sqlite":
        return
    try:
        with database.connect() as connection:
            if connection.exec_driver_sql("PRAGMA integrity_check(1)").scalar() == "ok":
                return
    except sa.exc.DatabaseError as error:
        if storage_fault(error) != DAMAGED_DATABASE:
            raise
    raise DamagedError(f"The database {database.url.database} is damaged.")


def wipe_deleted(database: sa.Engine) -> None:
    """Leave no deleted row in the database's free pages, or in SQLite's write-ahead log."""
    with database.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        with suppress(sa.exc.OperationalError):  # it needs room, and deleting has zeroed the rows
            connection.exec_driver_sql("VACUUM")
        if database.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


@contextmanager
def sqlite_file(path: Path) -> Iterator[sa.Engine]:
    """A copy of the database, which is one whole file again afterwards."""
    database = sqlite(path)
    try:
        yield database
    finally:
        database.dispose()  # folds the write-ahead log into the file


def sqlite(path: Path) -> sa.Engine:
    """An SQLite file whose commits survive a power cut."""
    opened = sa.create_engine(
        sa.URL.create("sqlite", database=str(path)),
        connect_args={"timeout": 30},
        hide_parameters=True,  # errors are logged, and parameters are patient data
        max_overflow=-1,
    )

    @sa.event.listens_for(opened, "connect")
    def configure(connection: sqlite3.Connection, _record: object) -> None:
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA foreign_keys = ON")
        connection.execute("PRAGMA secure_delete = ON")

    return opened


def revisions() -> list[str]:
    """The known revisions, oldest first. Read from file names: importing Alembic is slow."""
    return sorted(path.name.partition("_")[0] for path in MIGRATIONS.glob("versions/[0-9]*.py"))


def up_to_date(database: sa.Engine) -> None:
    if _revision_of(database) != revisions()[-1]:
        upgrade(database)


def upgrade(database: sa.Engine, revision: str = "head") -> None:
    """Apply the missing revisions in one transaction, so that a failure changes nothing."""
    from alembic import command
    from alembic.config import Config

    with database.begin() as connection:
        if database.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            # The driver would open no transaction for schema changes.
            connection.exec_driver_sql("BEGIN IMMEDIATE")
        else:
            connection.execute(sa.select(sa.func.pg_advisory_xact_lock(_UPGRADE_LOCK)))
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        command.upgrade(config, revision)


def insert(database: sa.Engine, table: sa.Table) -> SqliteInsert | PostgresqlInsert:
    """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""
    return getattr(sa.dialects, database.dialect.name).insert(table)


def upsert(database: sa.Engine, table: sa.Table) -> sa.Insert:
    """An INSERT of whole rows that replaces any row with the same primary key."""
    statement = insert(database, table)
    others = {c.name: statement.excluded[c.name] for c in table.columns if not c.primary_key}
    return statement.on_conflict_do_update(index_elements=table.primary_key.columns, set_=others)


def _note_fault(context: sa.engine.ExceptionContext) -> None:
    fault = storage_fault(context.original_exception)
    if context.engine and fault and fault != BUSY:  # which says nothing of the next request
        _faults[context.engine] = time.monotonic() + _FAULT_LASTS_SECONDS, fault


def _note_commit(connection: sa.Connection) -> None:
    """A full or damaged database may well take one write and refuse the next."""
    if recent_fault(connection.engine) == UNWRITABLE:
        _faults.pop(connection.engine, None)


def _postgresql(text: str) -> sa.Engine:
    if text.partition(":")[0].partition("+")[0] not in ("postgres", "postgresql"):
        raise AtlasError(f"{URL_VARIABLE} must look like postgresql://user:password@host/database.")
    try:
        url = sa.make_url(text).set(drivername="postgresql+psycopg")
        return sa.create_engine(url, pool_pre_ping=True, hide_parameters=True, max_overflow=25)
    except (sa.exc.ArgumentError, ValueError):
        raise AtlasError(f"{URL_VARIABLE} is not a valid URL.") from None
    except ImportError:
        raise AtlasError("PostgreSQL needs its extra: `pip install '.[postgres]'`.") from None


def _revision_of(database: sa.Engine) -> str | None:
    with database.connect() as connection:
        if not sa.inspect(connection).has_table("alembic_version"):
            return None
        revision = connection.scalar(sa.text("SELECT version_num FROM alembic_version"))
    if revision is not None and revision not in revisions():
        raise AtlasError(
            f"The database has schema {revision}, from a newer Sepsis Atlas than this one "
            f"(schema {revisions()[-1]}). Upgrade Sepsis Atlas, or restore an older backup."
        )
    return revision


def in_parts(values: Collection[Value], size: int = 5000) -> Iterator[list[Value]]:
    """A query takes only so many parameters."""
    listed = list(values)
    return (listed[first : first + size] for first in range(0, len(listed), size))

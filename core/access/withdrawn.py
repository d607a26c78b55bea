"""Tokens, accounts and passwords that were withdrawn, which no restore may bring back.

Each leaves an empty file in the workspace, named by a hash, so that it outlives a lost database.
"""

import secrets
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from ..store.database import workspace_of
from .passwords import hash_password
from .tables import accounts, audit, digest, sessions, signing_keys, tokens

Record = Mapping[str, Any] | sa.RowMapping


def token_mark(token: Record) -> str:
    return digest(token["digest"])


def account_mark(account: Record) -> str:
    return digest(f"{account['name']} {account['created']!r}")


def password_mark(account: Record) -> str:
    return digest(f"{account_mark(account)} {account['password_hash']}")


def withdraw(database: sa.Engine, mark: str) -> None:
    keep_marks(workspace_of(database), [mark])


def keep_marks(workspace: Path, marks: Iterable[str]) -> None:
    (folder := workspace / "withdrawn").mkdir(exist_ok=True)
    for mark in marks:
        (folder / mark).touch()


def marks_in(workspace: Path) -> set[str]:
    return {path.name for path in workspace.glob("withdrawn/*")}


def merge_access(
    backup: sa.Connection, present: sa.Connection, marks: Collection[str]
) -> list[str]:
    """Keep who has access now, and add those of a backup that were not withdrawn.

    Call it before the audit trails are joined. Its notes say where access differs from the backup.
    """
    notes = []
    # In an earlier state of this very database, all that differs was done on purpose.
    if not _is_earlier_state(backup, present):
        _merge_tokens(backup, present, marks)
        notes = _merge_accounts(backup, present, marks)
    for table in (accounts, tokens):
        then, now = (
            {(one["name"], one["created"]) for one in _rows(side, table)}
            for side in (backup, present)
        )
        for found, words in (
            (then - now, f"These {table.name} of the backup were not brought back"),
            (now - then, f"These {table.name} are not in the backup, and still work"),
        ):
            if found:
                notes.append(f"{words}: {', '.join(sorted(name for name, _ in found))}.")
    return notes


def _is_earlier_state(backup: sa.Connection, present: sa.Connection) -> bool:
    """By both signs: a standby may have begun as a copy, and some backups hold no key."""
    key = sa.select(signing_keys.c.key)
    theirs, newest = backup.scalar(key), backup.scalar(sa.select(sa.func.max(audit.c.time)))
    signs = [present.scalar(key) == theirs] if theirs else []
    if newest is not None:
        signs.append(bool(present.scalar(sa.select(sa.exists().where(audit.c.time == newest)))))
    return bool(signs) and all(signs)


def _merge_tokens(backup: sa.Connection, present: sa.Connection, marks: Collection[str]) -> None:
    screens = _rows(backup, sessions)
    for token in _rows(present, tokens):
        if token_mark(token) in marks:
            present.execute(sa.delete(tokens).filter_by(name=token["name"]))
    taken = {token["name"] for token in _rows(present, tokens)}
    for token in _rows(backup, tokens):
        if token["name"] not in taken and token_mark(token) not in marks:
            present.execute(sa.insert(tokens), token)
            for screen in (one for one in screens if one["token"] == token["name"]):
                present.execute(sa.insert(sessions), screen)


def _merge_accounts(
    backup: sa.Connection, present: sa.Connection, marks: Collection[str]
) -> list[str]:
    here, notes = _rows(present, accounts), []
    for account in here:
        if account_mark(account) in marks or password_mark(account) in marks:
            present.execute(sa.delete(accounts).filter_by(name=account["name"]))
    taken = {account["name"] for account in _rows(present, accounts)}
    for account in [*_rows(backup, accounts), *here]:
        if account["name"] in taken or account_mark(account) in marks:
            continue
        if password_mark(account) in marks:
            account["password_hash"] = hash_password(secrets.token_urlsafe(32))
            notes.append(
                f"The password of {account['name']} was changed after the backup. "
                "Set it again with `sepsis-atlas user password`."
            )
        present.execute(sa.insert(accounts), account)
        taken.add(account["name"])
    return notes


def _rows(connection: sa.Connection, table: sa.Table) -> list[dict[str, Any]]:
    return [row._asdict() for row in connection.execute(sa.select(table))]

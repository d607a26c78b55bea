"""The last step of a restore, which changes the database and the cohorts together.

A plan is written just before the database commits. Whoever finds it next, even after a kill,
puts the staged cohorts in place if that commit happened, and throws them away if it did not.
"""

from __future__ import annotations

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from filelock import FileLock

from .faults import DamagedError
from .manifest import write_durably

if TYPE_CHECKING:
    import sqlalchemy as sa

PLAN = "restoring"
"""A folder with `plan.json`, the new `cohorts` and, in place of a damaged one, a database."""
REPLACED = "replaced"


class _Workspace(Protocol):
    path: Path

    @property
    def database(self) -> sa.Engine: ...


@contextmanager
def switching(
    workspace: _Workspace, staged: Path, identity: str, gone: Iterable[str]
) -> Iterator[None]:
    """Commit within it. `identity` is the feed's after that, and `gone` are the cohorts to drop."""
    kept = {path.stem for path in staged.glob("cohorts/*.json")}
    plan = {"identity": identity, "gone": sorted(set(gone) - kept)}
    write_durably(staged / "plan.json", json.dumps(plan))
    with _lock(workspace):
        staged.rename(workspace.path / PLAN)
        yield
    settle(workspace)


def settle(workspace: _Workspace) -> None:
    """Each step can be repeated, so it may itself be killed."""
    staged, cohorts = workspace.path / PLAN, workspace.path / "cohorts"
    with _lock(workspace):
        if (staged / "plan.json").exists():
            plan = json.loads((staged / "plan.json").read_bytes())
            if _committed(workspace, plan["identity"]):
                # Folders before the manifests that name them.
                for path in sorted(staged.glob("cohorts/*"), key=Path.is_file):
                    path.replace(cohorts / path.name)
                for name in plan["gone"]:
                    (cohorts / f"{name}.json").unlink(missing_ok=True)
            (staged / "plan.json").unlink()
        shutil.rmtree(staged, ignore_errors=True)


def _committed(workspace: _Workspace, identity: str) -> bool:
    from .database import SQLITE_FILE
    from .tables import feed_identity

    if (fresh := workspace.path / PLAN / SQLITE_FILE).exists():
        (aside := workspace.path / REPLACED / f"damaged-{identity[:8]}").mkdir(exist_ok=True)
        for path in workspace.path.glob(f"{SQLITE_FILE}*"):
            path.replace(aside / path.name)
        fresh.replace(workspace.path / SQLITE_FILE)
    try:
        with workspace.database.connect() as connection:
            return feed_identity(connection) == identity
    except DamagedError:
        return True  # it cannot tell, and must not stand in the way of the restore that mends it


def _lock(workspace: _Workspace) -> FileLock:
    return FileLock(workspace.path / "restoring.lock")

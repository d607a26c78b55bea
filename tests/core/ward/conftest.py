import shutil

import pytest

from core.store.database import SQLITE_FILE, sqlite_file, upgrade
from core.store.workspace import Workspace
from core.ward.beds import TileModels
from core.ward.fed import FedWards
from tests.feeding import FedServer


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """Copying it is quicker than running the migrations for each test."""
    with sqlite_file(path := tmp_path_factory.mktemp("empty") / SQLITE_FILE) as database:
        upgrade(database)
    return path


@pytest.fixture
def server(empty_database):
    shutil.copy(empty_database, (workspace := Workspace()).path)
    opened = FedServer(workspace)
    yield opened
    opened.wards.stop()


@pytest.fixture
def no_models(monkeypatch):
    """For tests of which rows reach which bed, where the map and the warning only take time."""
    monkeypatch.setattr(FedWards, "_tile_models", lambda *_: TileModels())

import os
import stat

import pytest

from core.errors import AtlasError
from core.store.workspace import Workspace

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")


@posix_only
def test_only_its_owner_can_enter(tmp_path):
    tmp_path.chmod(0o755)
    assert stat.S_IMODE(Workspace(tmp_path).path.stat().st_mode) == 0o700


@posix_only
def test_refuses_contents_that_others_could_have_planted(tmp_path):
    Workspace(tmp_path)
    tmp_path.chmod(0o777)
    with pytest.raises(AtlasError, match="Other users can write"):
        Workspace(tmp_path)


def test_leaves_a_newer_format_alone(tmp_path):
    (tmp_path / "format").write_text("4\n")
    with pytest.raises(AtlasError, match="has format '4'"):
        Workspace(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["format"]


def test_a_file_is_no_workspace(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(AtlasError, match="cannot be used"):
        Workspace(tmp_path / "file")


def test_a_failure_is_never_remembered():
    results = Workspace().results
    with pytest.raises(ZeroDivisionError):
        results.remember("data", "question", lambda: 1 / 0)
    assert results.remember("data", "question", lambda: 7) == 7
    assert Workspace().results.remember("data", "question", lambda: 8) == 7
    assert results.recall("other data", "question") is None

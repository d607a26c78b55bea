"""Results that can be rebuilt, keyed by the data, the question and the code that answered it."""

import hashlib
import logging
import pickle
import shutil
from collections.abc import Callable, Collection
from contextlib import ExitStack, suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from filelock import FileLock
from isal.isal_zlib import crc32

from ..errors import AtlasError
from .recent import Recent

Result = TypeVar("Result")
_CORE = Path(__file__).parent.parent
_SHARED_CODE = ("concepts", "scores", "stats", "outcomes.py", "records.py", "features")
_LIBRARIES = ("numpy", "pandas", "scikit-learn", "scipy")
_BYTES_IN_MEMORY = 400 << 20
_LEAST_WEIGHT = _BYTES_IN_MEMORY // 96
"""A model in use grows by what it works out, which its file does not show."""
_MOST_BYTES = 8 << 30


@cache
def code_version(*parts: str, also: Path | None = None) -> str:
    """A digest of the code that all results rest on, of these parts of `core`, and of one file.

    A part is a file, a folder or a pattern of them.
    """
    digest = hashlib.sha256(repr([*map(version, _LIBRARIES)]).encode())
    found = [path for part in (*_SHARED_CODE, *parts) for path in sorted(_CORE.glob(part))]
    for top in [*found, also] if also else found:
        for path in [top, *sorted(top.rglob("*"))]:
            if path.suffix in (".py", ".toml", ".zip") and path.is_file():
                digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


class _Kept(NamedTuple):
    result: Any
    size: int
    """Of its file, in bytes."""


class Results:
    """`data` is a cohort's fingerprint, and `key` is anything whose repr names the question.

    Each result is one file in its data's folder. So damage costs one result, and forgetting
    needs no free space and leaves nothing in a database's free pages.
    """

    def __init__(self, folder: Path, stored: Callable[[], Collection[str]]) -> None:
        """`stored` gives the fingerprints of the cohorts that exist now."""
        self._folder, self._stored = folder, stored
        self._recent: Recent[Any] = Recent(
            _BYTES_IN_MEMORY, lambda kept: max(kept.size, _LEAST_WEIGHT)
        )

    def recall(self, data: str, key: object) -> Any:
        path = self._path(data, key)
        kept = self._recent.get(path, lambda: _read(path))
        return kept.result if kept else None

    def remember(self, data: str, key: object, compute: Callable[[], Result]) -> Result:
        """Only a success is kept. A second asker waits for the first instead of repeating it."""
        if (found := self.recall(data, key)) is not None:
            return found
        path, of_cohort, size = self._path(data, key), data in self._stored(), 0
        with ExitStack() as held:
            with suppress(OSError):  # on a full disk, it is computed all the same
                held.enter_context(FileLock(self._folder.with_name("locks") / path.stem))
            if (found := self.recall(data, key)) is None:
                found = compute()
                size = self._write(path, found, data if of_cohort else None)
        # Asked after writing, so that either this or the deletion itself removes the file.
        if of_cohort and data not in self._stored():
            self.forget(data)
            raise AtlasError("The cohort was deleted or replaced meanwhile, so nothing was kept.")
        return self._recent.get(path, lambda: _Kept(found, size)).result

    def forget(self, data: str) -> None:
        shutil.rmtree(self._folder / _name(data), ignore_errors=True)
        self._recent.clear()

    def cohorts(self) -> set[str]:
        """The fingerprints of the cohorts that have results."""
        return {path.stem for path in self._folder.glob("*/*.cohort")}

    def _path(self, data: str, key: object) -> Path:
        return self._folder / _name(data) / f"{_name((data, key))}.pickle"

    def _write(self, path: Path, result: object, cohort: str | None) -> int:
        """Gives its size in bytes, whether or not the disk took it."""
        body, draft = pickle.dumps(result, pickle.HIGHEST_PROTOCOL), path.with_suffix(".draft")
        try:
            self._make_room(len(body))
            path.parent.mkdir(parents=True, exist_ok=True)
            if cohort:
                path.with_name(f"{cohort}.cohort").touch()
            with draft.open("wb") as file:
                file.writelines([_checksum(body), body])
            draft.replace(path)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            logging.getLogger("sepsis_atlas").warning("A result was not kept: %s", error.strerror)
        return len(body)

    def _make_room(self, needed: int) -> None:
        """The oldest results go first."""
        with suppress(FileNotFoundError):  # another process is removing some
            files = [(path.stat(), path) for path in self._folder.glob("*/*.pickle")]
            for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
                needed += status.st_size
                if needed > _MOST_BYTES:
                    path.unlink()


def _read(path: Path) -> _Kept | None:
    """None if it is missing or damaged."""
    try:
        content = memoryview(path.read_bytes())
    except OSError:
        return None
    checksum, body = content[:4], content[4:]
    return _Kept(pickle.loads(body), len(body)) if body and checksum == _checksum(body) else None


def _checksum(body: bytes | memoryview) -> bytes:
    return crc32(body).to_bytes(4)


def _name(subject: object) -> str:
    return hashlib.sha256(repr(subject).encode()).hexdigest()[:32]

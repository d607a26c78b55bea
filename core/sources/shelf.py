"""Keeps the parts of a large table between passes over it, in bounded memory."""

from __future__ import annotations

import pickle
import tempfile
import threading
from collections.abc import Callable
from functools import partial
from typing import IO, Any, TypeVar

import pyarrow as pa

Part = TypeVar("Part")
_HELD_BYTES = 192 << 20


class Shelf:
    """Use it in a `with` block: what does not fit in memory waits in an unnamed temporary file."""

    def __init__(self) -> None:
        self._held: list[tuple[bytes, list[pickle.PickleBuffer]]] = []
        self._size, self._lock = 0, threading.Lock()
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Shelf:
        return self

    def __exit__(self, *error: object) -> None:
        self.clear()

    def clear(self) -> None:
        self._held.clear()
        if self._file:
            self._file.close()

    def put(self, part: Part) -> Callable[[], Part]:
        """Gives what fetches it, any number of times and in any thread. Never change a part."""
        arrays: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(part, 5, buffer_callback=arrays.append)
        with self._lock:
            self._size += len(outline) + sum(array.raw().nbytes for array in arrays)
            if self._size <= _HELD_BYTES:
                self._held.append((outline, arrays))
                return partial(self._recall, len(self._held) - 1)
        packed = [(pa.compress(a.raw(), "lz4", asbytes=True), a.raw().nbytes) for a in arrays]
        stored = pickle.dumps((outline, packed))
        with self._lock:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            return partial(self._read, self._file, self._file.seek(0, 2), self._file.write(stored))

    def _recall(self, place: int) -> Any:
        outline, arrays = self._held[place]
        return pickle.loads(outline, buffers=arrays)

    def _read(self, file: IO[bytes], offset: int, size: int) -> Any:
        with self._lock:
            file.seek(offset)
            stored = file.read(size)
        outline, packed = pickle.loads(stored)
        return pickle.loads(outline, buffers=[pa.decompress(*array, "lz4") for array in packed])

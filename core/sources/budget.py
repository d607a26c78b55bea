"""What one file may grow to as it is read, so that no small input takes all the memory."""

import threading
from collections import Counter

from ..errors import AtlasError

LARGEST_EXPANSION = 200
"""Times its packed size that a file may grow. MIMIC-IV's tables grow about 15 times."""
MOST_ROWS = 50_000_000
MOST_COLUMNS = 30_000
_FED_CELLS_A_ROW = 100
_FREE_MB = 64
_FREE = {"bytes": _FREE_MB << 20, "cells": 5_000_000, "rows": 1 << 20}
_FOR_EACH_BYTE = {"bytes": LARGEST_EXPANSION, "cells": LARGEST_EXPANSION, "rows": 10}


class TooLargeError(AtlasError):
    """Past a limit on size."""


class Budget:
    """Shared by all that one file holds: an archive's members, or a workbook's sheets.

    `most_rows` is a feed's limit, under which a larger file is allowed no more than a small one.
    """

    def __init__(self, size: int, most_rows: int | None = None) -> None:
        self._most_rows = most_rows
        self._allowed = {kind: max(_FREE[kind], _FOR_EACH_BYTE[kind] * size) for kind in _FREE}
        if most_rows:
            self._allowed = _FREE | {"rows": most_rows, "cells": most_rows * _FED_CELLS_A_ROW}
        self._by_part: Counter[tuple[str, str]] = Counter()
        self._spent: Counter[str] = Counter()
        self._lock = threading.Lock()

    def unpack(self, name: str, size: int) -> None:
        if self._exceeded(name, "bytes", size):
            limit = f"{LARGEST_EXPANSION} times its size"
            raise TooLargeError(
                f"{name} unpacks to over {f'{_FREE_MB} MB' if self._most_rows else limit}, "
                "which is the limit. If you trust it, unpack it yourself, or save it as CSV."
            )

    def hold(self, name: str, rows: int, columns: int, advice: str = "") -> None:
        """For a table that will be in memory whole."""
        if rows > MOST_ROWS and not self._most_rows:
            raise TooLargeError(
                f"{name} has over {MOST_ROWS:,} rows, which is the limit for one table. "
                "Import it in parts."
            )
        self.stream(name, rows, columns, advice)

    def stream(self, name: str, rows: int, columns: int, advice: str = "") -> None:
        """For a table that is read a part at a time."""
        if columns > MOST_COLUMNS:
            raise TooLargeError(f"{name} has over {MOST_COLUMNS:,} columns, which is the limit.")
        self.count(name, rows, rows * columns, advice)

    def count(self, name: str, rows: int, cells: int, advice: str = "") -> None:
        for kind, amount in (("rows", rows), ("cells", cells)):
            if self._exceeded(name, kind, amount):
                whose, remedy = (
                    ("a feed", "Split it, or import it.")
                    if self._most_rows
                    else ("a file of its size", "If you trust it, unpack it, or save it as CSV.")
                )
                raise TooLargeError(
                    f"{name} holds over {self._allowed[kind]:,} {kind}, which is the limit for "
                    f"{whose}. {advice or remedy}"
                )

    def _exceeded(self, name: str, kind: str, amount: int) -> bool:
        """A part that is read again is charged once."""
        with self._lock:
            more = max(amount - self._by_part[name, kind], 0)
            self._by_part[name, kind] += more
            self._spent[kind] += more
            return self._spent[kind] > self._allowed[kind]

"""Checked rows, in standard units and words: what a file or a feed has said so far."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...fed_row import Row
from ..cells import Cells
from .times import NEVER

TIMES = ("time", "known_at", "end")
_EMPTY: dict[str, Any] = {
    **dict.fromkeys(TIMES, np.int64(NEVER)),
    **dict.fromkeys(("value", "revision"), np.float64("nan")),
    "comparator": np.int8(0),
}


@dataclass(frozen=True, eq=False)
class Rows:
    """Many rows as columns: arrays for times (NEVER when empty) and numbers, and Cells for text."""

    columns: dict[str, Any]

    @classmethod
    def filled(cls, size: int, **given: Any) -> Rows:
        """With every column not given left empty."""
        for name in Row._fields:
            if given.get(name) is None:
                empty = _EMPTY.get(name)
                given[name] = Cells.repeated("", size) if empty is None else np.full(size, empty)
        return cls(given)

    @classmethod
    def of(cls, rows: Iterable[Sequence[Any]]) -> Rows:
        listed = list(rows)
        columns: dict[str, Any] = {}
        for name, cells in zip(Row._fields, zip(*listed, strict=True), strict=False):
            empty = _EMPTY.get(name)
            if empty is None:
                columns[name] = Cells.of(cell or "" for cell in cells)
            else:
                columns[name] = np.array([empty if c is None else c for c in cells], empty.dtype)
        return cls.filled(len(listed), **columns)

    @classmethod
    def stacked(cls, parts: Sequence[Rows]) -> Rows:
        if len(parts) < 2:
            return parts[0] if parts else cls.filled(0)
        return cls({name: _joined(name, [part[name] for part in parts]) for name in Row._fields})

    @classmethod
    def drained(cls, parts: Sequence[Rows]) -> Rows:
        """As `stacked`, but emptying the parts as it goes, so that memory does not double."""
        if len(parts) < 2:
            return cls.stacked(parts)
        return cls({n: _joined(n, [part.columns.pop(n) for part in parts]) for n in Row._fields})

    def __len__(self) -> int:
        return len(self.columns["time"])

    def __getitem__(self, name: str) -> Any:
        return self.columns[name]

    def take(self, chosen: np.ndarray) -> Rows:
        if chosen.dtype == bool:
            if chosen.all():
                return self
            chosen = np.flatnonzero(chosen)
        return Rows({name: column.take(chosen) for name, column in self.columns.items()})

    def compact(self) -> Rows:
        """Without the texts that no row uses."""
        return self.assign(**{n: c.compact() for n, c in self.columns.items() if n not in _EMPTY})

    def assign(self, **columns: Any) -> Rows:
        return Rows(self.columns | columns)

    def having(self, column: str, *texts: str) -> np.ndarray:
        return self[column].each(frozenset(texts).__contains__, bool)

    def tuples(self) -> list[Row]:
        return list(map(Row, *(self._scalars(name) for name in Row._fields)))

    def _scalars(self, name: str) -> list[Any]:
        column = self[name]
        if name not in _EMPTY:
            return [text or None for text in column.strings()]
        return [None if cell != cell or cell == NEVER else cell for cell in column.tolist()]


def _joined(name: str, columns: list[Any]) -> Any:
    return np.concatenate(columns) if name in _EMPTY else Cells.stacked(columns)

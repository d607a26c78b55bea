"""Why each entry of a table cannot be used."""

from collections.abc import Callable, Iterator

import numpy as np


class Faults:
    """Keeps the first fault found for each entry."""

    def __init__(self, size: int) -> None:
        self._codes = np.zeros(size, "int16")
        self._reasons: list[tuple[str, Callable[[int], str] | None]] = []

    def add(
        self, faulty: np.ndarray, reason: str, advice: Callable[[int], str] | None = None
    ) -> None:
        """`advice` words the remedy for one entry, when it is asked for."""
        fresh = faulty & (self._codes == 0)
        if fresh.any():
            self._reasons.append((reason, advice))
            self._codes[fresh] = len(self._reasons)

    def recast(self, entries: np.ndarray, reason: str) -> None:
        self._reasons.append((reason, None))
        self._codes[entries] = len(self._reasons)

    @property
    def fine(self) -> np.ndarray:
        return self._codes == 0

    def by_reason(self) -> Iterator[tuple[str, np.ndarray]]:
        for code, (reason, _) in enumerate(self._reasons, 1):
            if len(entries := np.flatnonzero(self._codes == code)):
                yield reason, entries

    def reason(self, entry: int) -> str:
        return self._reasons[self._codes[entry] - 1][0]

    def advice(self, entry: int) -> str:
        advise = self._reasons[self._codes[entry] - 1][1] if self._codes[entry] else None
        return advise(entry) if advise else ""

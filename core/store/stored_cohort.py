"""A cohort on disk, which stands in for one in memory wherever `Stays` will do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..records import Cohort, Stays, with_mean_pressure
from .parquet import CohortFiles

EVENTS_PER_BATCH = 3_000_000


@dataclass(frozen=True, eq=False)
class Outline:
    """What only a pass over all the events can tell."""

    recorded: Mapping[str, frozenset[str]]
    last_moments: np.ndarray

    @classmethod
    def of(cls, batches: Iterable[Cohort]) -> Outline:
        recorded: dict[str, frozenset[str]] = {}
        last_moments = []
        for batch in batches:
            for site, held in batch.recorded.items():
                recorded[site] = held.union(recorded.get(site, ()))
            last_moments.append(batch.last_moments())
        return cls(recorded, np.concatenate(last_moments))


class StoredCohort(Stays):
    def __init__(
        self, files: CohortFiles, outline: Callable[[], Outline], whole: Callable[[], Cohort]
    ) -> None:
        """Both functions may recall what they have given before."""
        self.stays, self.simulated = files.stays, files.simulated
        self.own, self.anchor = files.own, files.anchor
        self._files, self._find_outline, self._whole = files, outline, whole

    @cached_property
    def _outline(self) -> Outline:
        return self._find_outline()

    @property
    def variables(self) -> frozenset[str]:
        return with_mean_pressure(frozenset().union(*self.recorded.values()))

    @property
    def recorded(self) -> Mapping[str, frozenset[str]]:
        return self._outline.recorded

    def select(self, stay_ids: Iterable[str]) -> Cohort:
        rows = self._files.ids.get_indexer(list(stay_ids))
        return replace(self._files.read(np.unique(rows[rows >= 0])), source_recorded=self.recorded)

    def whole(self) -> Cohort:
        return self._whole()

    def last_moments(self) -> np.ndarray:
        return self._outline.last_moments.copy()


def batches_in(files: CohortFiles) -> Iterator[Cohort]:
    breaks = np.flatnonzero(np.diff(files.offsets[:-1] // EVENTS_PER_BATCH)) + 1
    return map(files.read, np.split(np.arange(len(files.stays)), breaks))

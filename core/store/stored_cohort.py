"""A cohort on disk, which stands in for one in memory wherever `Stays` will do."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from ..records import Cohort, Stays, with_mean_pressure
from .parquet import CohortFiles

EVENTS_PER_BATCH = 1_000_000


@dataclass(frozen=True, eq=False)
class Outline:
    """What only a pass over all the events can tell."""

    recorded: Mapping[str, frozenset[str]]
    last_moments: np.ndarray

    @classmethod
    def of(cls, batches: Iterable[Cohort]) -> Outline:
        return cls.joined(cls(batch.recorded, batch.last_moments()) for batch in batches)

    @classmethod
    def joined(cls, parts: Iterable[Outline]) -> Outline:
        recorded: dict[str, frozenset[str]] = {}
        last_moments = []
        for part in parts:
            for site, held in part.recorded.items():
                recorded[site] = held.union(recorded.get(site, ()))
            last_moments.append(part.last_moments)
        return cls(recorded, np.concatenate(last_moments))

    def recorded_with(self, inherited: Mapping[str, Iterable[str]]) -> dict[str, frozenset[str]]:
        return {site: held.union(inherited.get(site, ())) for site, held in self.recorded.items()}


class StoredCohort(Stays):
    def __init__(
        self,
        files: CohortFiles,
        outline: Callable[[], Outline],
        whole: Callable[[], Cohort],
        inherited: Mapping[str, Iterable[str]],
        rows: np.ndarray | None = None,
    ) -> None:
        """Both functions may recall what they have given before. `rows` keeps only those stays."""
        self.stays = files.stays if rows is None else files.stays.take(rows).reset_index(drop=True)
        self.simulated, self.own, self.anchor = files.simulated, files.own, files.anchor
        self._files, self._find_outline, self._whole = files, outline, whole
        self._rows = np.arange(len(files.stays)) if rows is None else rows
        self._inherited = inherited

    @cached_property
    def _outline(self) -> Outline:
        return self._find_outline()

    @property
    def variables(self) -> frozenset[str]:
        return with_mean_pressure(frozenset().union(*self._outline.recorded.values()))

    @property
    def recorded(self) -> Mapping[str, frozenset[str]]:
        return self._outline.recorded_with(self._inherited)

    def select(self, stay_ids: Iterable[str]) -> Cohort:
        return self._read(self._rows_of(stay_ids))

    def among(self, stay_ids: Iterable[str]) -> StoredCohort:
        rows = self._rows_of(stay_ids)
        whole = cache(lambda: self._read(rows))
        return StoredCohort(self._files, self._find_outline, whole, self._inherited, rows)

    def whole(self) -> Cohort:
        return self._whole()

    def last_moments(self) -> np.ndarray:
        return self._outline.last_moments[self._rows]

    def event_counts(self) -> np.ndarray:
        return np.diff(self._files.offsets)[self._rows]

    def _rows_of(self, stay_ids: Iterable[str]) -> np.ndarray:
        rows = self._files.ids.get_indexer(list(stay_ids))
        return np.unique(rows[np.isin(rows, self._rows)])

    def _read(self, rows: np.ndarray) -> Cohort:
        return replace(self._files.read(rows), source_recorded=self.recorded)


def batches_in(files: CohortFiles) -> Iterator[Cohort]:
    breaks = np.flatnonzero(np.diff(files.offsets[:-1] // EVENTS_PER_BATCH)) + 1
    return map(files.read, np.split(np.arange(len(files.stays)), breaks))

"""One of the two sets, monitoring or therapy: from values to levels, patterns and clusters."""

from __future__ import annotations

import hashlib
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from ...features.own import OwnFeatures
from ...progress import Progress, quiet
from .elbow import MOST_CLUSTERS, elbow
from .fuzzy import FuzzySets
from .kinds import NO_CLUSTER, Kind
from .marks import Marks, Sides
from .modes import KModes, Partition, distances, nearest, packed, some_rows
from .parameters import ANY_DRUG, Values, label_of

_MOST_RECORDS = 50_000


@dataclass(frozen=True, eq=False)
class Clustering:
    """Clusters are numbered from 1, the largest first."""

    kind: Kind
    sets: Mapping[str, FuzzySets]
    modes: np.ndarray
    costs: np.ndarray
    """For k = 1, 2, ...: the mean number of columns in which a record is unlike its mode."""
    elbow: int
    key: str
    """Of the limits and modes as they were found. Given names are stored under it."""
    found_as: tuple[int, ...]
    """Each cluster's number before any was merged away, under which its given name is stored."""
    rare: tuple[int, ...] = ()
    """The clusters that hold under ten patients."""
    names: tuple[str, ...] = ()
    """By number, so the first is that of NO_CLUSTER."""
    marks: tuple[Marks, ...] = ()
    """By number: the phrases of the name."""
    usual: tuple[Sides, ...] = ()
    """By number, for monitoring: what is out of range, or running, in a typical hour."""
    given: Mapping[int, str] = field(default_factory=dict)
    """A researcher's names, by number."""
    absence_share: tuple[float, ...] = ()
    """By number: how much of what sets a cluster apart is what was or was not measured."""
    other_sets: Mapping[str, FuzzySets] = field(default_factory=dict)
    """Of parameters that are shown, but take no part in the clusters."""
    own: OwnFeatures = ()
    """Describes the columns that are a study's own variables."""

    def __post_init__(self) -> None:
        if self.modes.shape != (len(self.found_as), len(self.sets)):
            raise ValueError("the clusters do not match their columns")

    @property
    def all_sets(self) -> Mapping[str, FuzzySets]:
        return {**self.sets, **self.other_sets}

    @property
    def k(self) -> int:
        return len(self.modes)

    @property
    def codes(self) -> list[str]:
        """M1, M2, ... or T1, T2, ..."""
        return [self.kind.code(number) for number in range(1, self.k + 1)]

    @property
    def telling(self) -> list[str]:
        """The columns that some mode has. In any other, a value is equally unlike every cluster."""
        return [name for name, levels in zip(self.sets, self.modes.T, strict=True) if levels.any()]

    def without(self, numbers: Collection[int]) -> Clustering:
        """Before it is named. Their records then fall to the nearest of the others."""
        kept = [number not in numbers for number in range(1, self.k + 1)]
        return replace(self, modes=self.modes[kept], found_as=tuple(compress(self.found_as, kept)))

    def sets_of(self, column: str) -> FuzzySets:
        """A drug that the fitted cohort never had takes the sets of days on any drug."""
        return self.all_sets.get(column) or self.sets[ANY_DRUG]

    def label(self, column: str) -> str:
        return f"Days of {column}" if self.kind is Kind.THERAPY else label_of(column, self.own)

    def title(self, number: int) -> str:
        """For the cluster as a whole. Beside a patient, use `Ribbon.names`."""
        return self.given.get(number) or self.names[number]

    def assign(self, levels: np.ndarray) -> np.ndarray:
        return self._numbers(levels, distances(packed(levels), self.modes))

    def memberships(self, levels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster, and its degree in each (cluster less 1, row).

        A degree falls by a factor of e with each further unlike column, and the degrees sum to 1.
        """
        apart = distances(packed(levels), self.modes)
        weights = np.exp(apart.min(axis=0) - apart, dtype="float32")
        return self._numbers(levels, apart), weights / weights.sum(axis=0)

    def _numbers(self, levels: np.ndarray, apart: np.ndarray) -> np.ndarray:
        return np.where(levels.any(axis=1), nearest(apart)[0] + 1, NO_CLUSTER)


def levels_of(sets: Mapping[str, FuzzySets], values: Values, rows: int) -> np.ndarray:
    """(row, column). A column that the values lack is absent throughout."""
    levels = np.zeros((len(sets), rows), "uint8")
    for at, (name, column_sets) in enumerate(sets.items()):
        if name in values:
            levels[at] = column_sets.levels(values[name])
    return np.ascontiguousarray(levels.T)


def partitions(
    patterns: np.ndarray, records: np.ndarray, largest: int, seed: int
) -> Iterator[Partition]:
    """For k = 1, 2, ...: k-modes on the distinct patterns, as in the paper, then on the records.

    Among distinct patterns a stray hour weighs as much as a whole state, which pulls modes off
    their centres and hides the elbow. Refining them on the records, repeats and all, mends both.
    """
    sample = KModes(records[some_rows(len(records), _MOST_RECORDS, np.random.default_rng(seed))])
    return (sample.refine(found.modes) for found in KModes(patterns, seed).path(largest))


def cluster(
    kind: Kind,
    sets: Mapping[str, FuzzySets],
    patterns: np.ndarray,
    records: np.ndarray,
    k: int | None,
    seed: int,
    progress: Progress = quiet,
) -> Clustering:
    """Not yet named. With fewer patterns than `k`, each is a cluster."""
    path = []
    for partition in partitions(patterns, records, MOST_CLUSTERS, seed):
        path.append(partition)
        progress(len(path) / MOST_CLUSTERS, f"Trying {len(path)} of {MOST_CLUSTERS} clusters")
    costs = np.array([partition.distance.mean() for partition in path])
    chosen = path[min(k or elbow(costs), len(path)) - 1]
    largest_first = np.argsort(-chosen.counts[:, 0].sum(axis=1), kind="stable")
    modes = chosen.modes[largest_first]
    numbers = tuple(range(1, len(modes) + 1))
    return Clustering(kind, sets, modes, costs, elbow(costs), _key(sets, modes), numbers)


def _key(sets: Mapping[str, FuzzySets], modes: np.ndarray) -> str:
    """Stored names are found by it, so its form must not change."""
    limits = [f"{name} {one.low:.9g} {one.high:.9g}" for name, one in sets.items()]
    return hashlib.sha256(repr([limits, modes.tolist()]).encode()).hexdigest()[:32]

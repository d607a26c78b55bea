"""A large cohort in parts or as a sample: an hourly view keeps every column that it computes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..records import Cohort, Stays
from ..stats.splits import patient_folds

HOURS_AT_ONCE = 100_000
"""Scoring takes memory by the hour, however few the rows."""
_EVENTS_AN_HOUR = 30
"""A stay with more, such as one with a monitor's every minute, counts as that much longer."""


@dataclass(frozen=True)
class Limit:
    """The most that is taken of a cohort. Hours and events are what fills the memory."""

    patients: int
    hours: float = 1_000_000
    events: float = 10_000_000

    def drawn(self, cohort: Stays, seed: int, first: np.ndarray | None = None) -> np.ndarray:
        """A mask over the stays: whole patients in a seeded order, for as long as they fit.

        The patients of the stays in the mask `first` come before the others.
        """
        turn = turns(cohort, seed)
        if first is not None:
            turn = np.unique(turn - len(turn) * np.isin(turn, turn[first]), return_inverse=True)[1]
        sizes = ((_hours(cohort), self.hours), (cohort.event_counts(), self.events))
        fitting = ((np.bincount(turn, size).cumsum() <= most).sum() for size, most in sizes)
        return turn < max(1, min(self.patients, *fitting))


def turns(cohort: Stays, seed: int) -> np.ndarray:
    """For each stay, its patient's place in a seeded order."""
    patients = cohort.stays.patient_id
    return patient_folds(patients, max(1, patients.nunique()), seed)


def part_with(cohort: Stays, chosen: np.ndarray) -> Stays:
    """The stays of a mask. Stored ones stay on disk."""
    return cohort if chosen.all() else cohort.among(cohort.stays.stay_id[chosen])


def sample_patients(cohort: Stays, most: int | Limit, seed: int) -> Cohort:
    """The cohort, or a seeded sample of its patients with all their stays."""
    limit = most if isinstance(most, Limit) else Limit(most)
    return part_with(cohort, limit.drawn(cohort, seed)).whole()


def stay_batches(cohort: Stays, hours_at_once: int | None = None) -> Iterator[Cohort]:
    """Whole stays in their order, about so many hours at a time (by default `HOURS_AT_ONCE`).

    A cohort that fits in one batch is given as it is, with what it has cached.
    """
    sizes = np.maximum(_hours(cohort), cohort.event_counts() / _EVENTS_AN_HOUR)
    batch = np.cumsum(sizes) // (hours_at_once or HOURS_AT_ONCE)
    if not batch.any():
        yield cohort.whole()
        return
    for number in np.unique(batch):
        yield cohort.select(cohort.stays.stay_id[batch == number])


def in_batches(cohort: Stays, table: Callable[[Cohort], pd.DataFrame]) -> pd.DataFrame:
    """The tables of all its batches, end to end."""
    return pd.concat(map(table, stay_batches(cohort)), ignore_index=True)


def _hours(cohort: Stays) -> np.ndarray:
    began = np.minimum(cohort.stays.admitted.to_numpy(), cohort.starts.to_numpy())
    return (cohort.last_moments() - began) / np.timedelta64(1, "h") + 1

"""A large cohort in parts or as a sample: an hourly view keeps every column that it computes."""

from collections.abc import Iterator

import numpy as np

from ..records import Cohort, Stays
from ..stats.splits import patient_folds

HOURS_AT_ONCE = 100_000
"""Scoring takes memory by the hour, however few the rows."""


def stay_batches(cohort: Stays, hours_at_once: int | None = None) -> Iterator[Cohort]:
    """Whole stays in their order, about so many hours at a time (by default `HOURS_AT_ONCE`).

    A cohort that fits in one batch is given as it is, with what it has cached.
    """
    stays = cohort.stays
    began = np.minimum(stays.admitted.to_numpy(), cohort.starts.to_numpy())
    hours = (cohort.last_moments() - began) / np.timedelta64(1, "h") + 1
    batch = np.cumsum(hours) // (hours_at_once or HOURS_AT_ONCE)
    if not batch.any():
        yield cohort.whole()
        return
    for number in np.unique(batch):
        yield cohort.select(stays.stay_id[batch == number])


def sample_patients(cohort: Stays, most: int, seed: int) -> Cohort:
    """The cohort, or a seeded sample of its patients with all their stays."""
    patients = cohort.stays.patient_id
    if (count := patients.nunique()) <= most:
        return cohort.whole()
    return cohort.select(cohort.stays.stay_id[patient_folds(patients, count, seed) < most])

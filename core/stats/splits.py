"""Splits that keep each patient on one side, and the subgroups that figures are given for."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..progress import Progress, part_of, quiet
from ..records import Stays

FOLDS = 5
LARGEST_SITES = 5
_LONGEST_SILENCE = 6


@dataclass(frozen=True, eq=False)
class Fold:
    """One turn of cross-validation. `train` and `test` are masks over the rows."""

    number: int
    train: np.ndarray
    test: np.ndarray
    progress: Progress
    """For the steps within this turn."""


def each_fold(
    patients: np.ndarray | pd.Series, seed: int, progress: Progress = quiet, folds: int = FOLDS
) -> Iterator[Fold]:
    """Cross-validate, with all of a patient's rows on one side.

    Parameters
    ----------
    patients
        The patient of each row, or its hospital to hold whole hospitals out.
    seed, folds
        As for `patient_folds`. With fewer patients than folds, there is one turn a patient.
    progress
        Told of each turn as it begins.

    Examples
    --------
    >>> for fold in each_fold(stays.patient_id, seed=0):
    ...     risk[fold.test] = fit(values[fold.train]).predict(values[fold.test])
    """
    assigned = patient_folds(patients, folds, seed)
    count = len(np.unique(assigned))
    for number in range(count):
        step, test = f"Fold {number + 1} of {count}", assigned == number
        within = part_of(progress, number / count, (number + 1) / count, step)
        within(0, step)
        yield Fold(number, ~test, test, within)


def patient_folds(
    patients: np.ndarray | pd.Series, folds: int = FOLDS, seed: int = 0
) -> np.ndarray:
    """A fold number for each row. It depends on the set of patients, not on the rows' order."""
    codes, distinct = pd.factorize(np.asarray(patients), sort=True)
    return (np.random.default_rng(seed).permutation(len(distinct)) % folds)[codes]


def still_in_unit(cohort: Stays, hour: float) -> np.ndarray:
    """The stays that a figure "at that hour" may count: a last hour gives the outcome away.

    A record with no known end counts if it reaches to within a few hours of it.
    """
    stays = cohort.stays
    reached = (cohort.last_moments() - cohort.starts.to_numpy()) / np.timedelta64(1, "h")
    lasted = (stays.ended - cohort.starts).dt.total_seconds() / 3600
    return np.where(lasted.isna(), reached >= hour - min(_LONGEST_SILENCE, hour / 2), lasted > hour)


def subgroups(stays: pd.DataFrame) -> dict[str, np.ndarray]:
    """Masks over the rows of `stays`: everyone, then by sex, age and the largest sites."""
    masks = {
        "all": pd.Series(True, stays.index),
        "sex: female": stays.sex == "female",
        "sex: male": stays.sex == "male",
        "age: under 65": stays.age < 65,
        "age: 65 to 79": (stays.age >= 65) & (stays.age < 80),
        "age: 80 and over": stays.age >= 80,
    }
    sites = stays.site.value_counts()
    if len(sites) > 1:
        masks |= {f"site: {site}": stays.site == site for site in sites.index[:LARGEST_SITES]}
    return {name: mask.to_numpy() for name, mask in masks.items() if mask.any()}

"""Cross-fitting: a patient in the database is always scored by models that never saw them."""

import numpy as np
import pandas as pd

from ...stats.splits import FOLDS

NEW = -1
"""The fold of a patient who took no part in fitting."""


def assign_folds(patients: pd.Series, died: np.ndarray, seed: int) -> dict[str, int]:
    """Deaths are dealt out evenly, or a fold's base rate would hint at its own outcomes."""
    ever = pd.Series(died, patients.to_numpy()).groupby(level=0).max()
    order = np.lexsort((np.random.default_rng(seed).random(len(ever)), ever.to_numpy()))
    return dict(zip(ever.index[order], (np.arange(len(ever)) % FOLDS).tolist(), strict=True))


def fold_shares(folds: np.ndarray) -> np.ndarray:
    """How much each fold's model counts for each row: one's own alone, or all equally."""
    return np.where(folds[:, None] == NEW, 1 / FOLDS, folds[:, None] == np.arange(FOLDS))


def one_row_each(patients: pd.Series, seed: int) -> np.ndarray:
    """The position of one random row of each patient, so that tests see independent rows."""
    order = np.random.default_rng(seed).permutation(len(patients))
    return np.sort(order[~patients.iloc[order].duplicated().to_numpy()])

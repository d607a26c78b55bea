"""How well a score ranks an outcome."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from .estimate import Estimate, patient_bootstrap

FEWEST_OF_EACH = 5
"""Cases, and controls. A bootstrap of fewer draws the same few patients again and again."""


def enough_of_each(outcome: np.ndarray | pd.Series, fewest: int = FEWEST_OF_EACH) -> bool:
    """Whether so many rows have the outcome and so many have not. NaN is neither."""
    return min((outcome == 1).sum(), (outcome == 0).sum()) >= fewest


def auroc(outcome: np.ndarray, score: np.ndarray) -> float:
    """The area under the ROC curve, ties counting half; NaN with only one class."""
    return _auroc_of_levels(np.asarray(outcome, bool), np.unique(score, return_inverse=True)[1])


def auroc_estimate(
    outcome: np.ndarray, score: np.ndarray, patients: np.ndarray | pd.Series
) -> Estimate:
    """AUROC over the rows that have both an outcome and a score."""
    return _estimate(_auroc_of_levels, outcome, score, patients)


def average_precision_estimate(
    outcome: np.ndarray, score: np.ndarray, patients: np.ndarray | pd.Series
) -> Estimate:
    """The area under the precision-recall curve, as scikit-learn sums it, over the same rows."""
    return _estimate(_average_precision_of_levels, outcome, score, patients)


def _estimate(
    of_levels: Callable[[np.ndarray, np.ndarray], float],
    outcome: np.ndarray,
    score: np.ndarray,
    patients: np.ndarray | pd.Series,
) -> Estimate:
    outcome, score = np.asarray(outcome, float), np.asarray(score, float)
    usable = np.isfinite(outcome) & np.isfinite(score)
    positive = outcome[usable] > 0
    levels = np.unique(score[usable], return_inverse=True)[1]
    return patient_bootstrap(
        lambda rows: of_levels(positive[rows], levels[rows]), np.asarray(patients)[usable]
    )


def auroc_gain(
    outcome: np.ndarray, score: np.ndarray, baseline: np.ndarray, patients: np.ndarray | pd.Series
) -> Estimate:
    """The score's AUROC less the baseline's, on the same rows and the same resamples."""
    columns = np.array([outcome, score, baseline], float)
    usable = np.isfinite(columns).all(axis=0)
    positive = columns[0, usable] > 0
    ours, theirs = (np.unique(column, return_inverse=True)[1] for column in columns[1:, usable])

    def gain(rows: np.ndarray) -> float:
        cases = positive[rows]
        return _auroc_of_levels(cases, ours[rows]) - _auroc_of_levels(cases, theirs[rows])

    return patient_bootstrap(gain, np.asarray(patients)[usable])


def _auroc_of_levels(positive: np.ndarray, levels: np.ndarray) -> float:
    # Counting by level needs no sort, which makes each bootstrap draw linear.
    cases, controls = np.bincount(levels, positive), np.bincount(levels, ~positive)
    pairs = cases.sum() * controls.sum()
    return float(cases @ (np.cumsum(controls) - controls / 2) / pairs) if pairs else np.nan


def _average_precision_of_levels(positive: np.ndarray, levels: np.ndarray) -> float:
    cases, everyone = np.bincount(levels, positive)[::-1], np.bincount(levels)[::-1]
    precision = np.cumsum(cases) / np.cumsum(everyone).clip(1)
    return float(cases @ precision / cases.sum()) if cases.sum() else np.nan

"""Whether predicted probabilities come true, and the mending of scores that do not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .estimate import Z_95, Estimate, mean_estimate, of_means, proportion
from .logistic import logit, ridge_logistic, sigmoid
from .splits import each_fold


@dataclass(frozen=True)
class Calibration:
    """Platt's line from a score to log odds."""

    slope: float
    intercept: float

    @classmethod
    def fit(cls, score: np.ndarray, outcome: np.ndarray) -> Calibration:
        """Fit on held-out scores. A score that points the wrong way gets the base rate."""
        cases, controls = outcome.sum(), (1 - outcome).sum()
        # Platt's softened targets keep the slope finite when the score parts the groups fully.
        target = np.where(outcome > 0, (cases + 1) / (cases + 2), 1 / (controls + 2))
        slope, intercept = _line(score, target)
        return cls(slope, intercept) if slope > 0 else cls(0.0, float(logit(target.mean())))

    def log_odds(self, score: np.ndarray) -> np.ndarray:
        return self.slope * score + self.intercept


def calibration_slope(outcome: np.ndarray, probability: np.ndarray) -> float:
    """1 when calibrated, below 1 when predictions are too extreme; NaN when nothing varies."""
    if not len(outcome) or np.ptp(outcome * 1.0) == 0 or np.ptp(probability) < 1e-9:
        return np.nan
    return _line(logit(probability), outcome)[0]


def slope_estimate(outcome: np.ndarray, probability: np.ndarray, patients: np.ndarray) -> Estimate:
    """The calibration slope, with the sandwich interval for rows that cluster in patients."""
    patient, distinct = pd.factorize(patients)
    score = logit(probability)
    cases, controls = score[outcome == 1], score[outcome == 0]
    # Where the score parts the groups fully, no finite slope fits best.
    if cases.min(initial=np.inf) >= controls.max(initial=-np.inf) or cases.max() <= controls.min():
        return Estimate.bare(n=len(distinct))
    slope, intercept = _line(score, outcome)
    design, fitted = np.array([score, np.ones(len(score))]), sigmoid(slope * score + intercept)
    pulls = np.array([np.bincount(patient, column * (outcome - fitted)) for column in design])
    influence = np.linalg.pinv(design * fitted * (1 - fitted) @ design.T)[0] @ pulls
    margin = Z_95 * float(np.linalg.norm(influence))
    return Estimate(slope, slope - margin, slope + margin, len(distinct))


def observed_over_expected(
    outcome: np.ndarray, probability: np.ndarray, patients: np.ndarray
) -> Estimate:
    """Above 1 when more happened than was predicted."""
    return of_means(lambda seen, due: seen / due if due else np.nan, patients, outcome, probability)


def net_benefit(
    outcome: np.ndarray, probability: np.ndarray, patients: np.ndarray, threshold: float
) -> Estimate:
    """Of acting at that risk or more: true alarms less false ones weighed by its odds, per row."""
    worth = np.where(outcome == 1, 1, -threshold / (1 - threshold))
    return mean_estimate(worth * (probability >= threshold), patients)


def cross_fitted(outcome: np.ndarray, score: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """A score as probabilities, each from a line that was fitted on other patients."""
    log_odds = np.empty(len(score))
    for fold in each_fold(patients, seed=0):
        line = Calibration.fit(score[fold.train], outcome[fold.train])
        log_odds[fold.test] = line.log_odds(score[fold.test])
    return sigmoid(log_odds)


def calibration_bins(
    outcome: np.ndarray,
    probability: np.ndarray,
    patients: np.ndarray,
    edges: Sequence[float],
    repeats: int = 1000,
) -> pd.DataFrame:
    """Predicted against observed in each bin that holds anyone, with a bootstrap interval."""
    bins = np.digitize(probability, edges[1:-1])
    rows = []
    for number in np.unique(bins):
        inside = bins == number
        observed = mean_estimate(outcome[inside], patients[inside], repeats)
        if observed.value in (0, 1):  # every resample agrees, however few the patients
            observed = proportion(observed.value * observed.n, observed.n)
        rows.append(
            (
                *edges[number : number + 2],
                probability[inside].mean(),
                observed.value,
                observed.low,
                observed.high,
                int(outcome[inside].sum()),
                observed.n,
            )
        )
    columns = ["start", "stop", "predicted", "observed", "low", "high", "events", "n"]
    return pd.DataFrame(rows, columns=columns)


def _line(score: np.ndarray, target: np.ndarray) -> tuple[float, float]:
    slope, intercept = ridge_logistic(score.astype(float)[:, None], target, 1e-6, tolerance=1e-10)
    return float(slope[0, 0]), float(intercept[0])

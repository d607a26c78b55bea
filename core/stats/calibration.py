"""Whether predicted probabilities come true, and the mending of scores that do not."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .estimate import mean_estimate
from .logistic import logit, ridge_logistic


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

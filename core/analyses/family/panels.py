"""The few measurements that tell cases from controls, and the calibrated axis that they make."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...stats.calibration import Calibration
from ...stats.estimate import Estimate
from ...stats.logistic import ridge_logistic, sigmoid
from ...stats.multiple_testing import differential_test, q_values
from ...stats.ranking import auroc_estimate
from ...stats.splits import FOLDS
from ...stats.verdict import Verdict, verdict_against
from .contrasts import Contrast

# The paper's three numbers.
LARGEST_Q = 0.1
BOOTSTRAPS = 100
CLASSIFIER_PLACES = 20

_BOOTSTRAPS_IN_A_FOLD = 20
_MOST_CANDIDATES = 300
_LARGEST_DRAW = 500
_PENALTY = 2.0


@dataclass(frozen=True, eq=False)
class Panel:
    """The measurements that make one axis, with their logistic model and its held-out ROC."""

    contrast: Contrast
    features: pd.DataFrame
    """Indexed by feature, best first: difference, q, importance, low, high, chosen, weight."""
    cases: int
    controls: int
    weights: np.ndarray
    """Rows: every scaled feature, then the intercept. Columns: each fold left out, then none."""
    calibration: Calibration
    auroc: Estimate
    """Each patient scored by a panel that was chosen and fitted without them."""
    roc: pd.DataFrame
    """Empty in a model file, since each step is one patient."""

    @property
    def standing(self) -> Verdict:
        """Against chance."""
        return verdict_against(self.auroc, 0.5)

    def probability(self, scores: np.ndarray, folds: np.ndarray) -> np.ndarray:
        """`scores` have no gaps. A fold of -1, a new patient's, reads the last column."""
        return sigmoid(self.calibration.log_odds(_log_odds(self.weights, scores, folds)))


def select_panel(
    scores: np.ndarray,
    case: np.ndarray,
    size: int | None,
    generator: np.random.Generator,
    bootstraps: int = BOOTSTRAPS,
) -> pd.DataFrame:
    """The columns most often among the `size` most important, indexed by their position.

    With no size it is the paper's rule for classifiers: a count of top-20 places that is two
    standard deviations above the mean. Empty when no column passes the differential test.
    """
    difference, p_values = differential_test(scores, case)
    q = q_values(p_values)
    ranked = np.argsort(p_values, kind="stable")[:_MOST_CANDIDATES]
    candidates = ranked[q[ranked] < LARGEST_Q]
    importance = _importance(scores[:, candidates], case, generator, bootstraps)
    places = np.argsort(np.argsort(-importance, axis=0), axis=0)
    chosen = (places < (size or CLASSIFIER_PLACES)).mean(axis=1)
    low, high = np.percentile(importance, [2.5, 97.5], axis=1) if len(candidates) else ([], [])
    columns = {"difference": difference[candidates], "q": q[candidates], "chosen": chosen}
    table = pd.DataFrame(
        {**columns, "importance": importance.mean(axis=1), "low": low, "high": high}, candidates
    ).sort_values(["chosen", "importance"], ascending=False)
    if size is None:
        counts = np.r_[chosen, np.zeros(scores.shape[1] - len(chosen))]
        # In a narrow table most columns are always in the top 20, and none stands out.
        size = int((chosen > counts.mean() + 2 * counts.std()).sum()) or CLASSIFIER_PLACES
    return table.head(size).sort_values("importance", ascending=False)


def fit_panel(
    contrast: Contrast,
    scores: np.ndarray,
    names: Sequence[str],
    sides: np.ndarray,
    folds: np.ndarray,
    size: int | None,
    seed: int = 0,
) -> Panel:
    """From one row a patient. The panel is chosen again inside each fold, to calibrate it."""
    from sklearn.metrics import roc_curve

    clear = np.isfinite(sides)
    scores, case, folds = scores[clear], sides[clear] == 1, folds[clear]
    filled, generator = np.nan_to_num(scores), np.random.default_rng(seed)
    weights = np.zeros((scores.shape[1] + 1, FOLDS + 1))
    for fold in range(FOLDS + 1):
        kept = folds != fold
        bootstraps = BOOTSTRAPS if fold == FOLDS else _BOOTSTRAPS_IN_A_FOLD
        table = select_panel(scores[kept], case[kept], size, generator, bootstraps)
        if len(table):
            balance = np.where(case[kept], 0.5 / case[kept].mean(), 0.5 / (~case[kept]).mean())
            values = filled[np.ix_(kept, table.index.to_numpy())]
            slopes, intercept = ridge_logistic(values, case[kept], _PENALTY, balance[:, None])
            weights[table.index, fold], weights[-1, fold] = slopes[:, 0], intercept[0]
    held_out = _log_odds(weights, filled, folds)
    false_alarms, found, _ = roc_curve(case, held_out)
    features = table.assign(weight=weights[table.index, -1])
    return Panel(
        contrast,
        features.set_axis(pd.Index([names[column] for column in table.index], dtype="str")),
        int(case.sum()),
        int((~case).sum()),
        weights,
        Calibration.fit(held_out, case * 1.0),
        auroc_estimate(case, held_out, np.arange(len(case))),
        pd.DataFrame({"false_positive_rate": false_alarms, "sensitivity": found}),
    )


def _importance(
    scores: np.ndarray, case: np.ndarray, generator: np.random.Generator, bootstraps: int
) -> np.ndarray:
    """The mean absolute SHAP value of each column in each class-balanced bootstrap."""
    if not scores.shape[1]:
        return np.empty((0, bootstraps))
    draw = min(case.sum(), (~case).sum(), _LARGEST_DRAW)
    counts = np.zeros((len(case), bootstraps), "float32")
    for side in (case, ~case):
        drawn = generator.choice(np.flatnonzero(side), (draw, bootstraps))
        np.add.at(counts, (drawn, np.arange(bootstraps)), 1)
    values = np.nan_to_num(scores).astype("float32")
    penalty = _PENALTY + scores.shape[1] / 5
    slopes, _ = ridge_logistic(values, case, penalty, counts, tolerance=1e-4)
    # A linear model's SHAP value is exactly its slope times the distance from the background mean.
    background = (values[case].mean(axis=0) + values[~case].mean(axis=0)) / 2
    return np.abs(slopes) * (np.abs(values - background).T @ counts) / (2 * draw)


def _log_odds(weights: np.ndarray, scores: np.ndarray, folds: np.ndarray) -> np.ndarray:
    used = np.flatnonzero(weights[:-1].any(axis=1))
    return (scores[:, used] @ weights[used] + weights[-1])[np.arange(len(scores)), folds]

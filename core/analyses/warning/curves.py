"""An additive logistic model whose every curve can only rise."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...stats.logistic import logit, sigmoid
from .events import EVENTS
from .signs import SIGNS

KNOTS = np.array([0, 0.15, 0.35, 0.6, 1])
"""Of a sign's severity. They are fixed, so that a model holds no patient's value."""
_PENALTY = 60.0
_GRAVE = {"map", "sbp", "shock_index", "heart_rate", "resp_rate", "spo2", "fio2"}
_GRAVE |= {"gcs", "lactate", "ph"}
_PRIOR = np.ravel([[0.03, 0.03, 0.2, 0.2] if s.subject in _GRAVE else [0.03] * 4 for s in SIGNS])
"""The log odds from knot to knot before any data, so that a sign too rare to learn still counts.
It is steeper where a value is plainly grave, since artefacts teach a model to doubt those."""
_MOST_CASES, _MOST_QUIET = 8000, 24_000
"""Hours with an event ahead, and hours without. Neighbouring hours say much the same."""


@dataclass(frozen=True, eq=False)
class Curves:
    """The log odds of each event: an intercept, and a curve for each sign."""

    intercepts: np.ndarray
    heights: np.ndarray
    """By event, sign and knot. Each curve starts at 0."""

    def __post_init__(self) -> None:
        shapes = self.intercepts.shape, self.heights.shape
        if shapes != ((len(EVENTS),), (len(EVENTS), len(SIGNS), len(KNOTS))):
            raise ValueError("the curves are of other signs or events")
        if not (np.isfinite(self.intercepts).all() and (np.diff(self.heights) >= 0).all()):
            raise ValueError("a curve falls, or has no level")

    @classmethod
    def fit(
        cls, severities: np.ndarray, ahead: np.ndarray, shares: np.ndarray, seed: int
    ) -> Curves:
        """Each event is learnt from the hours in which it could happen."""
        rows, odds_shift = _sample(ahead.max(axis=1), np.random.default_rng(seed))
        steps = (severities[rows, :, None] - KNOTS[:-1]) / np.diff(KNOTS)
        design = steps.clip(0, 1).reshape(len(rows), -1).astype("float32")
        fits = [
            _rising_logistic(design[could], happened[could])
            for happened, could in zip(ahead[rows].T, shares[rows].T >= 0.5, strict=True)
        ]
        rises = np.array([fit[1:] for fit in fits]).reshape(len(fits), severities.shape[1], -1)
        heights = np.pad(rises.cumsum(axis=2), ((0, 0), (0, 0), (1, 0)))
        return cls(np.array([fit[0] for fit in fits]) + odds_shift, heights)

    def terms(self, severities: np.ndarray, sign: int) -> np.ndarray:
        """What one sign adds to the log odds, by row and event."""
        added = [np.interp(severities[:, sign], KNOTS, curve) for curve in self.heights[:, sign]]
        return np.column_stack(added)

    def log_odds(self, severities: np.ndarray) -> np.ndarray:
        """By row and event."""
        total = np.tile(self.intercepts, (len(severities), 1))
        for sign in np.flatnonzero(severities.any(axis=0)).tolist():
            total += self.terms(severities, sign)
        return total


def risk_of_any(log_odds: np.ndarray, shares: np.ndarray) -> np.ndarray:
    return 1 - np.prod(1 - sigmoid(log_odds) * shares, axis=1)


def _sample(ahead: np.ndarray, generator: np.random.Generator) -> tuple[np.ndarray, float]:
    """The rows to learn from, and what puts the odds right for those that were left out."""
    cases, quiet = (generator.permutation(np.flatnonzero(kind)) for kind in (ahead, ~ahead))
    some_cases, some_quiet = cases[:_MOST_CASES], quiet[:_MOST_QUIET]
    quiet_kept = (len(some_quiet) + 1) / (len(quiet) + 1)
    cases_kept = (len(some_cases) + 1) / (len(cases) + 1)
    return np.sort(np.append(some_cases, some_quiet)), float(np.log(quiet_kept / cases_kept))


def _rising_logistic(design: np.ndarray, happened: np.ndarray) -> np.ndarray:
    """The intercept, then coefficients of 0 or more, which scikit-learn's solvers cannot bound."""
    from scipy.optimize import minimize

    centre = design.sum(axis=0) / max(len(design), 1)
    centred = design - centre
    # Half an event keeps the intercept finite for a kind that the source never records.
    target = (happened + 0.5 / (len(design) + 1)).clip(max=1).astype("float32")

    def loss(solution: np.ndarray) -> tuple[float, np.ndarray]:
        odds = centred @ solution[1:].astype("float32") + np.float32(solution[0])
        error, pull = sigmoid(odds) - target, solution[1:] - _PRIOR
        misfit = (np.logaddexp(0, odds) - target * odds).sum(dtype=float)
        slope = np.append(error.sum(), error @ centred + _PENALTY * pull)
        return misfit + _PENALTY * (pull**2).sum() / 2, slope

    rate = np.array((happened.sum() + 0.5) / (len(design) + 1))
    start = np.append(logit(rate), _PRIOR)
    bounds = [(None, None)] + [(0, None)] * design.shape[1]
    found = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-6).x
    return np.append(found[0] - centre @ found[1:], found[1:])

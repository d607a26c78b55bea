"""Survival with censoring."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from .estimate import Z_95, Estimate, wilson_bounds


@dataclass(frozen=True, eq=False)
class SurvivalCurve:
    steps: pd.DataFrame
    """day, survival, low, high, at_risk: from day 0 to the last day anyone was followed."""
    n: int
    deaths: int

    def at(self, day: float) -> Estimate:
        """The share alive on that day; NaN past the end of follow-up, unless all had died."""
        steps = self.steps
        if not self.n or (day > steps.day.iloc[-1] and steps.survival.iloc[-1] > 0):
            return Estimate.bare(n=self.n)
        step = steps.iloc[np.searchsorted(steps.day, day, side="right") - 1]
        return Estimate(float(step.survival), float(step.low), float(step.high), self.n)


def kaplan_meier(days: np.ndarray, died: np.ndarray, until: float = np.inf) -> SurvivalCurve:
    """The Kaplan-Meier curve with 95% log-log bounds. Patients with no time are left out."""
    from statsmodels.duration.survfunc import SurvfuncRight

    known = np.isfinite(days)
    died = np.asarray(died, bool)[known] & (days[known] <= until)
    days = np.clip(days[known], 0, until)
    with np.errstate(divide="ignore", invalid="ignore"):
        fitted = SurvfuncRight(days, died.astype(int)) if died.any() else None
        death_days = fitted.surv_times if fitted else np.empty(0)
        day = np.unique(np.r_[0.0, death_days, days.max(initial=0)])
        step = np.searchsorted(death_days, day, side="right")
        survival = np.r_[1.0, fitted.surv_prob if fitted else []][step]
        error = np.r_[0.0, fitted.surv_prob_se if fitted else []][step]
        power = np.exp(Z_95 * error / (survival * -np.log(survival)))
    at_risk = len(days) - np.searchsorted(np.sort(days), day)
    # Greenwood's error is zero or undefined at 1 and 0, where the curve is far from certain.
    low, high = wilson_bounds(survival * at_risk, at_risk)
    inside = (survival > 0) & (survival < 1)
    steps = {
        "day": day,
        "survival": survival,
        "low": np.where(inside, survival**power, low),
        "high": np.where(inside, survival ** (1 / power), high),
        "at_risk": at_risk,
    }
    return SurvivalCurve(pd.DataFrame(steps), len(days), int(died.sum()))


def death_share(days: np.ndarray, died: np.ndarray) -> np.ndarray:
    """One less the final Kaplan-Meier estimate of each row, for many equal groups at once."""
    # A death comes before a censoring on the same day.
    order = np.lexsort((~died, days), axis=-1)
    at_risk = np.arange(days.shape[-1], 0, -1)
    return 1 - np.prod(1 - np.take_along_axis(died, order, axis=-1) / at_risk, axis=-1)

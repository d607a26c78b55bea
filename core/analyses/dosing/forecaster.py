"""The rolling SOFA four hours on, from what is known now. It never sees the coming doses."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...features.scaling import Scaler
from ...progress import Progress, quiet
from ...scores.sofa import HIGHEST_SOFA
from ...stats.verdict import Verdict, verdict_on_gain
from .bagging import bag
from .ensemble import Ensemble
from .intervals import Intervals
from .metrics import error_cut
from .steps import Starts, Steps


@dataclass(frozen=True, eq=False)
class Forecaster:
    scaler: Scaler
    ensemble: Ensemble
    intervals: Intervals
    verdict: Verdict
    """Against letting the present values persist. This and the next are measured out of bag."""
    rises_foreseen: float

    @classmethod
    def trained(cls, steps: Steps, seed: int, progress: Progress = quiet) -> Forecaster:
        """Learns the change from the window-expiry baseline, which is arithmetic."""
        scaler = steps.scaler()
        inputs = scaler(steps.starts.state)
        change = (steps.next_sofa - steps.starts.expiry)[:, None]
        bagged = bag(inputs, change, steps.patient, seed, progress)
        unseen = steps.starts.expiry + bagged.out_of_bag[:, 0]
        errors, baseline = np.array([unseen, steps.starts.persisting]) - steps.next_sofa
        return cls(
            scaler,
            bagged.ensemble,
            Intervals.calibrated(inputs, change - bagged.out_of_bag),
            verdict_on_gain(error_cut(errors, baseline, steps.patient)),
            steps.rises_foreseen(unseen).value,
        )

    def __call__(self, starts: Starts) -> np.ndarray:
        """By (value, low or high; row). NaN where there is no SOFA now."""
        inputs = self.scaler(starts.state)
        value = starts.expiry + self.ensemble.members(inputs).mean(axis=0)[:, 0]
        value[np.isnan(starts.sofa)] = np.nan
        bounds = value + self.intervals.offsets(inputs)[:, :, 0]
        return np.clip([value, *bounds], 0, HIGHEST_SOFA)

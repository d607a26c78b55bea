"""Earlier patients who looked like this one at the same point of their stay."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...records import Cohort
from .signs import UNMEASURED, VITAL_EDGES
from .states import INFECTED, SEPSIS, UNKNOWN

_EARLIER_WEIGHT = 0.5
"""The review before counts half: the trend matters, but less than the present."""
_USUAL_BIN = 2
"""The middle one, which stands in for a vital that was not measured."""


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The training reviews, in order of stay and review."""

    stays: pd.DataFrame
    steps: pd.DataFrame
    features: np.ndarray

    @classmethod
    def of(cls, cohort: Cohort, steps: pd.DataFrame, beliefs: np.ndarray) -> Neighbours:
        kept = steps[["stay", "review", "reviews", "state", "action", "ending"]].astype("int32")
        return cls(cohort.stays[["stay_id", "patient_id"]], kept, _match_features(steps, beliefs))

    def example_stay(self) -> str:
        """One worth opening on: septic at its second review, and some days long."""
        steps = self.steps
        merit = 4 * (steps.state == SEPSIS) + 2 * (steps.review == 1) + steps.reviews.between(5, 9)
        return self.stays.stay_id.iloc[steps.stay.iloc[int(merit.argmax())]]

    def nearest(
        self, steps: pd.DataFrame, beliefs: np.ndarray, patient_id: str, count: int = 12
    ) -> pd.DataFrame:
        """The trajectories nearest to one stay's reviews so far, nearest first, a patient once."""
        review = min(len(steps) - 1, self.steps.review.max())
        rows = np.flatnonzero(self.steps.review == review)
        own = _match_features(steps, beliefs)
        distance = ((self.features[rows] - own[-1]) ** 2).sum(axis=1)
        if review:
            distance += _EARLIER_WEIGHT * ((self.features[rows - 1] - own[-2]) ** 2).sum(axis=1)
        rows = rows[np.argsort(distance, kind="stable")[: 20 * count]]
        stays = self.stays.iloc[self.steps.stay.to_numpy()[rows]]
        others = ((stays.patient_id != patient_id) & ~stays.patient_id.duplicated()).to_numpy()
        trajectories = []
        for row, stay_id in list(zip(rows[others], stays.stay_id[others], strict=True))[:count]:
            whole = self.steps.iloc[row - review : row - review + self.steps.reviews.iloc[row]]
            for step in whole.itertuples():
                trajectories.append((stay_id, step.review, step.state, step.action))
            if (ending := whole.ending.iloc[0]) != UNKNOWN:
                trajectories.append((stay_id, len(whole), ending, UNKNOWN))
        return pd.DataFrame(trajectories, columns=["stay_id", "review", "state", "action"])


def _match_features(steps: pd.DataFrame, beliefs: np.ndarray) -> np.ndarray:
    """What was known at each review, scaled so that infection and shock weigh most."""
    bins = steps[list(VITAL_EDGES)].to_numpy()
    hypotension, sirs = np.divmod(steps.presentation.to_numpy(), 3)
    columns = [
        np.where(bins == UNMEASURED, _USUAL_BIN, bins) / 2,
        3 * beliefs @ INFECTED,
        2 * hypotension,
        sirs / 1.5,
        steps.sofa.fillna(0) / 2,
        steps.age.fillna(65) / 20,
    ]
    return np.column_stack(columns).astype("float32")

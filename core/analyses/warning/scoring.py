"""Marks judged as a ward feels them: how many there are, and how many events they come before."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...stats.estimate import Estimate, mean_estimate, patient_bootstrap
from .burden import episodes, trial_thresholds, warned
from .hours import Hours
from .settings import HORIZON_HOURS


@dataclass(frozen=True, eq=False)
class Scorer:
    hours: Hours
    patients: np.ndarray
    """Of each row."""

    def leads(self, marked: np.ndarray, kind: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each event's row, and the whole hours by which its first mark led it; -1 for none.

        A mark in the event's own hour may have come after it, and does not count.
        """
        events = self.hours.events
        rows = np.flatnonzero(events.any(axis=1) if kind is None else events[:, kind])
        back = np.arange(1, HORIZON_HOURS + 1)
        seen = marked[(rows[:, None] - back).clip(0)] & (self.hours.hour[rows, None] >= back)
        return rows, (seen * back).max(axis=1, initial=0) - 1

    def caught(
        self, marked: np.ndarray, among: np.ndarray | None = None, lead: int = 0
    ) -> Estimate:
        """The share of events, in the rows `among`, with a mark at least `lead` hours before."""
        rows, leads = self.leads(marked)
        kept = slice(None) if among is None else among[rows]
        return mean_estimate(leads[kept] >= lead, self.patients[rows[kept]])

    def burden(self, marked: np.ndarray) -> Estimate:
        """Episodes for each bed and day."""
        begun = np.bincount(self.hours.stay, episodes(marked, self.hours.hour))
        days = np.bincount(self.hours.stay, self.hours.days)
        of_stays = self.patients[self.hours.hour == 0]
        return patient_bootstrap(lambda at: begun[at].sum() / max(days[at].sum(), 1e-9), of_stays)

    def summary(self, marked: np.ndarray) -> dict[str, float]:
        hours = self.hours
        followed = hours.any_ahead[marked & hours.settled]
        return {
            "burden": float(episodes(marked, hours.hour).sum() / hours.days.sum()),
            "caught": float((self.leads(marked)[1] >= 0).mean()),
            "hours_marked": float(marked.mean()),
            "followed_by_event": float(followed.mean()) if len(followed) else np.nan,
        }

    def curve(self, risk: np.ndarray) -> pd.DataFrame:
        """The `summary` at each threshold, for as long as the burden rises with it."""
        hour = self.hours.hour
        levels = trial_thresholds(risk, hour)
        table = pd.DataFrame([self.summary(warned(risk, level, hour)) for level in levels])
        return table.assign(threshold=levels)[table.burden == table.burden.cummax()]

    def lead_times(self, marked: Mapping[str, np.ndarray]) -> pd.DataFrame:
        """For each rule and number of hours, the share of events marked at least that early."""
        return pd.DataFrame(
            {"rule": rule, "hours_before": lead, "caught": (leads >= lead).mean()}
            for rule, marks in marked.items()
            for leads in [self.leads(marks)[1]]
            for lead in range(HORIZON_HOURS)
        )

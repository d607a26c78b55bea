"""A cohort's hours as the warning learns from them, and is judged on them."""

from __future__ import annotations

from dataclasses import dataclass, fields
from functools import cached_property
from itertools import compress

import numpy as np

from ...features.batches import stay_batches
from ...records import Cohort
from ...scores.hourly import as_known
from ...scores.readings import HOUR
from ...scores.spells import hours_since_before
from ...scores.treatment import comfort_care
from .curves import Curves, risk_of_any
from .events import EVENTS, dead, events, followed_by, open_shares
from .model import ENOUGH_EVENTS
from .settings import HORIZON_HOURS
from .signs import assessable, severities


@dataclass(frozen=True, eq=False)
class Hours:
    """One row an hour, of whole stays."""

    hour: np.ndarray
    days: np.ndarray
    """The time that the row covers."""
    severities: np.ndarray
    shares: np.ndarray
    events: np.ndarray
    """Less those that follow 12 h of comfort care, of which no mark is meant to warn."""
    watched: np.ndarray
    """There are vital signs, and care is not for comfort alone."""
    settled: np.ndarray
    """The patient is alive, and the record reaches 12 h on or to the end of the stay."""

    @classmethod
    def of(cls, cohort: Cohort) -> Hours:
        parts = [_of_batch(batch) for batch in stay_batches(cohort)]
        return cls(*(np.concatenate([getattr(p, f.name) for p in parts]) for f in fields(cls)))

    def __getitem__(self, whole_stays: np.ndarray) -> Hours:
        return Hours(*(getattr(self, field.name)[whole_stays] for field in fields(self)))

    @cached_property
    def stay(self) -> np.ndarray:
        return np.cumsum(self.hour == 0) - 1

    @cached_property
    def ahead(self) -> np.ndarray:
        """By row and event, whether it follows within 12 h."""
        return followed_by(self.events, self.hour)

    @cached_property
    def any_ahead(self) -> np.ndarray:
        return self.ahead.max(axis=1)

    @cached_property
    def judged(self) -> np.ndarray:
        """The rows that have both a risk and an outcome."""
        return self.watched & self.settled

    @property
    def scarce(self) -> tuple[str, ...]:
        return tuple(compress(EVENTS, self.events.sum(axis=0) < ENOUGH_EVENTS))

    @property
    def unrecorded(self) -> list[str]:
        """The supports that nobody ever had, which means that the source does not record them."""
        never = (self.shares == 1).all(axis=0)
        return [kind for kind in compress(EVENTS, never) if kind != "death"]

    def fit_curves(self, rows: np.ndarray, seed: int) -> Curves:
        rows = rows & self.judged
        return Curves.fit(self.severities[rows], self.ahead[rows], self.shares[rows], seed)

    def risk(self, curves: Curves) -> np.ndarray:
        found = risk_of_any(curves.log_odds(self.severities), self.shares)
        return np.where(self.watched, found, np.nan)


def _of_batch(cohort: Cohort) -> Hours:
    hourly = as_known(cohort)
    treated, stays = ~comfort_care(hourly), cohort.stays
    earlier = np.where(hourly.hour > 0, np.roll(hourly.now, 1), hourly.began[hourly.stay])
    over = (stays.ended.notna() | stays.outcome.notna()).to_numpy()[hourly.stay]
    left = hourly.last_rows[hourly.stay] - np.arange(len(hourly))
    return Hours(
        hourly.hour,
        (hourly.now - earlier) / (24 * HOUR),
        severities(hourly),
        open_shares(hourly),
        events(cohort) & (hours_since_before(treated, hourly.hour) <= HORIZON_HOURS)[:, None],
        assessable(hourly) & treated,
        ~dead(hourly) & (over | (left >= HORIZON_HOURS)),
    )

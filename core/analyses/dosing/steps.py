"""Four-hour steps to learn from: the state at the start, the doses, and what followed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...concepts.bands import sum_assessed
from ...features.case_mix import FEWEST_PATIENTS
from ...features.scaling import Scaler
from ...records import Cohort
from ...scores.critical import on_life_support
from ...scores.hourly import Hourly, as_known, cached_on_cohort, final
from ...scores.sofa import sofa
from ...scores.treatment import comfort_care, norepinephrine_equivalent
from ...stats.estimate import Estimate, mean_estimate
from .settings import RISE, STEP_HOURS
from .state import (
    CREDIBLE_MAP,
    WIDEST_Z,
    critical_hours,
    expiry_baseline,
    persisting_baseline,
    present_doses,
    present_map,
    state,
    step_scores,
)

OUTCOMES = ("sofa", "sofa_without_circulation", "map")
"""The explorer's, each the worst of the step's own four hours."""
SOFA, ORGANS_ONLY, MAP = range(len(OUTCOMES))


@dataclass(frozen=True, eq=False)
class Starts:
    """Moments to predict from, with all that is known then."""

    state: np.ndarray
    sofa: np.ndarray
    expiry: np.ndarray
    """SOFA four hours on if nothing new is recorded."""
    persisting: np.ndarray
    """SOFA four hours on if the present values persist."""
    outcomes: np.ndarray
    """Over the last four hours."""
    fluid: np.ndarray
    vasopressor: np.ndarray
    map: np.ndarray
    comfort: np.ndarray
    critical: np.ndarray
    life_support: np.ndarray

    def __len__(self) -> int:
        return len(self.sofa)

    def __getitem__(self, rows: np.ndarray | slice) -> Starts:
        return Starts(**{name: column[rows] for name, column in vars(self).items()})

    @property
    def explorable(self) -> np.ndarray:
        known = np.isfinite(self.fluid + self.vasopressor + self.map + self.outcomes.sum(axis=1))
        return known & ~self.comfort


@dataclass(frozen=True, eq=False)
class Steps:
    starts: Starts
    stay: np.ndarray
    patient: np.ndarray
    hour: np.ndarray
    next_sofa: np.ndarray
    outcomes: np.ndarray
    fluid: np.ndarray
    vasopressor: np.ndarray

    def __len__(self) -> int:
        return len(self.stay)

    def __getitem__(self, rows: np.ndarray) -> Steps:
        return Steps(**{name: column[rows] for name, column in vars(self).items()})

    def rises_foreseen(self, predicted: np.ndarray) -> Estimate:
        """Of the steps in which SOFA rose by `RISE`, the share whose forecast did too."""
        rose = self.next_sofa - self.starts.sofa >= RISE
        foreseen = predicted - self.starts.sofa >= RISE
        return mean_estimate(foreseen[rose], self.patient[rose])

    def scaler(self) -> Scaler:
        """For the state. An input that under ten patients had is left out, to hide them."""
        had = pd.DataFrame(np.isfinite(self.starts.state)).groupby(self.patient).any().sum()
        enough = had >= min(FEWEST_PATIENTS, had.max())  # a fold may have fewer in all
        return Scaler.standard(np.where(enough, self.starts.state, np.nan), WIDEST_Z)

    @property
    def dosed(self) -> Steps:
        """The steps for the explorer. They do not overlap, so no dose counts twice."""
        complete = np.isfinite(self.fluid + self.vasopressor + self.outcomes.sum(axis=1))
        return self[self.starts.explorable & complete & (self.hour % STEP_HOURS == 0)]

    def at_most(self, count: int, seed: int) -> Steps:
        return self[np.sort(np.random.default_rng(seed).permutation(len(self))[:count])]


@cached_on_cohort
def starts(hourly: Hourly) -> Starts:
    """One for each hourly row."""
    return Starts(
        state(hourly),
        sofa(hourly).sofa.to_numpy(),
        expiry_baseline(hourly),
        np.nan_to_num(persisting_baseline(hourly)),
        _outcomes(hourly),
        *present_doses(hourly),
        present_map(hourly),
        comfort_care(hourly),
        critical_hours(hourly),
        on_life_support(hourly),
    )


def steps_of(cohort: Cohort) -> Steps:
    """A step from every hour that has a SOFA, another four hours on, and no comfort care."""
    known, looking_back = as_known(cohort), final(cohort)
    every = starts(known)
    rows = np.flatnonzero(np.arange(len(known)) + STEP_HOURS <= known.last_rows[known.stay])
    next_sofa = sofa(looking_back).sofa.to_numpy()[rows + STEP_HOURS]
    withdrawn = looking_back.was("comfort_care", "yes", STEP_HOURS + 1)[rows + STEP_HOURS]
    usable = np.isfinite(every.sofa[rows] + next_sofa) & ~withdrawn
    rows, stay = rows[usable], known.stay[rows[usable]]
    fluid, vasopressor = given_doses(cohort)
    return Steps(
        every[rows],
        stay,
        pd.factorize(cohort.stays.patient_id, sort=True)[0][stay],
        known.hour[rows],
        next_sofa[usable],
        _outcomes(looking_back)[rows + STEP_HOURS],
        fluid[rows],
        vasopressor[rows],
    )


def given_doses(cohort: Cohort) -> tuple[np.ndarray, np.ndarray]:
    """By hourly row, the next four hours' fluid and mean rate; NaN if the record ends first."""
    hourly = final(cohort)
    rate = norepinephrine_equivalent(hourly)
    mean_rate = np.mean([_ahead(hourly, rate, hour + 1) for hour in range(STEP_HOURS)], axis=0)
    return _ahead(hourly, present_doses(hourly)[0], STEP_HOURS), mean_rate


def _ahead(hourly: Hourly, values: np.ndarray, hours: int) -> np.ndarray:
    rows, last = np.arange(len(hourly)) + hours, hourly.last_rows[hourly.stay]
    return np.where(rows <= last, values[np.minimum(rows, last)], np.nan)


def _outcomes(hourly: Hourly) -> np.ndarray:
    scores = step_scores(hourly)
    others = [score for organ, score in scores.items() if organ != "cardiovascular"]
    pressure = np.fmin(hourly.lowest("map", STEP_HOURS), hourly.last("map")).clip(*CREDIBLE_MAP)
    return np.column_stack([sum_assessed(scores.values()), sum_assessed(others), pressure])

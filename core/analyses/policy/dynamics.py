"""Everything about the POMDP that is learned from records, and the evidence behind it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ...features.case_mix import FEWEST_PATIENTS
from ...features.small_counts import masked_counts
from .regimens import NONE
from .signs import BINS, PROVEN, UNMEASURED, VITAL_EDGES, Framing
from .states import IN_ICU, INFECTED
from .transitions import (
    SIZE,
    Enough,
    Shrinkage,
    balancing_weights,
    cells,
    shrinkage_for,
    shrunk,
    tally,
)

RESAMPLES = 100
BEFORE_ADMISSION = PROVEN + 1
WELL_SUPPORTED = 30
"""Patients behind an action before it may be said to stand out."""
_CHANCE = 0.01
_PRIOR_READINGS = 5


@dataclass(frozen=True, eq=False)
class Dynamics:
    framing: Framing
    transition: np.ndarray
    """(action, state, next state), for every action."""
    shrinkage: Shrinkage
    start: np.ndarray
    vitals: np.ndarray
    """(vital, state, bin)"""
    newly_positive: np.ndarray
    """By state, the chance that a positive culture is reported within a step."""
    workup: np.ndarray
    """(last workup, workup, state): how cultures and treatment follow the infection."""
    patients: np.ndarray
    """(action, state): how many had it there. Under ten, `fewest_patients` if reached, else 0."""
    offered: np.ndarray
    """The actions that enough patients had. The policy chooses among these."""
    fewest_patients: int
    resampled: np.ndarray
    """(resample, offered action, state, next state)"""
    knows_infection: bool
    """False for a cohort with neither cultures nor antibiotics."""

    def __post_init__(self) -> None:
        actions, offered = len(self.framing.regimens), self.offered.tolist()
        shapes = self.transition.shape, self.patients.shape, self.resampled.shape[1:]
        if shapes != ((actions, SIZE, SIZE), (actions, SIZE), (len(offered), SIZE, SIZE)):
            raise ValueError("the transitions do not match the actions")
        if offered[:1] != [NONE] or not set(offered) <= set(range(actions)):
            raise ValueError("an action is unknown")
        if not all(
            np.allclose(p.sum(axis=-1), 1) for p in (self.transition, self.start, self.vitals)
        ):
            raise ValueError("chances do not add up to 1")

    @property
    def can_rank(self) -> bool:
        """Whether the antibiotics' results in infection differ by more than chance."""
        known = self.patients[NONE + 1 :, INFECTED].max(axis=1) >= WELL_SUPPORTED
        return bool(known.sum() >= 2 and self.shrinkage.p_alike < _CHANCE)

    @cached_property
    def observation(self) -> np.ndarray:
        """(state, 6,250). The culture changes fastest, then the vitals from last to first."""
        joint = np.ones((SIZE, 1))
        for part in (*self.vitals, np.c_[1 - self.newly_positive, self.newly_positive]):
            joint = (joint[:, :, None] * part[:, None]).reshape(SIZE, -1)
        return joint


def learn_dynamics(
    steps: pd.DataFrame,
    framing: Framing,
    fewest_patients: int,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Dynamics:
    actions, decided = len(framing.regimens), steps[steps.decided]
    places, weights = cells(decided), balancing_weights(decided, actions)
    patient, everyone = pd.factorize(decided.patient.to_numpy())
    counts = tally(places, actions, weights)
    # Uneven weights carry less information than their sum (Kish's effective size).
    shrinkage = shrinkage_for(counts * weights.sum() / max(weights @ weights, 1))
    had = patients_by(decided, places // SIZE**2, (actions,))
    patients = patients_by(decided, places // SIZE, (actions, SIZE))
    enough = _enough(decided, patients)
    offered = np.flatnonzero((had >= fewest_patients) | (np.arange(actions) == NONE))
    generator = np.random.default_rng(seed)
    resampled = np.empty((resamples, len(offered), SIZE, SIZE), np.float32)
    for draw in resampled:
        times = np.bincount(
            generator.integers(len(everyone), size=len(everyone)), None, len(everyone)
        )
        draw[:] = shrunk(tally(places, actions, weights * times[patient]), shrinkage, enough)[
            offered
        ]
    first = np.bincount(steps.state[steps.review == 0], minlength=SIZE) + 0.5 * IN_ICU
    return Dynamics(
        framing=framing,
        transition=shrunk(counts, shrinkage, enough),
        shrinkage=shrinkage,
        start=first / first.sum(),
        vitals=np.stack([_by_state(steps, name, BINS) for name in VITAL_EDGES]),
        newly_positive=np.where(INFECTED, _by_state(steps, "newly_positive", 2)[:, 1], 1e-4),
        workup=_workup(steps),
        patients=masked_counts(patients, fewest_patients),
        offered=offered,
        fewest_patients=fewest_patients,
        resampled=resampled,
        knows_infection=bool(patients[:, INFECTED].any()),
    )


def patients_by(steps: pd.DataFrame, places: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """How many patients have a step at each place of a flattened array of that shape."""
    size = math.prod(shape)
    distinct = pd.unique(steps.patient.to_numpy(int) * size + places)
    return np.bincount(distinct % size, minlength=size).reshape(shape)


def _enough(decided: pd.DataFrame, by_pair: np.ndarray) -> Enough:
    state, action = decided.state.to_numpy(int), decided.action.to_numpy(int)
    by_state = patients_by(decided, state, (SIZE,))
    by_infection = patients_by(decided, 2 * action + INFECTED[state], (len(by_pair), 2))
    patients = by_state, by_infection[:, INFECTED * 1], by_pair
    return Enough(*(count >= FEWEST_PATIENTS for count in patients))


def _by_state(steps: pd.DataFrame, column: str, bins: int) -> np.ndarray:
    """(state, bin) shares among measured values, drawn toward those of all states."""
    measured = steps[column].to_numpy(int) != UNMEASURED
    steps = steps.loc[measured, ["patient", "state", column]]
    value, state = steps[column].to_numpy(int), steps.state.to_numpy()
    counts = np.bincount(state * bins + value, minlength=SIZE * bins).reshape(SIZE, bins)
    overall = counts.sum(axis=0) * (steps.patient.nunique() >= FEWEST_PATIENTS) + 1
    enough = patients_by(steps, state, (SIZE, 1)) >= FEWEST_PATIENTS
    mixed = counts * enough + _PRIOR_READINGS * overall / overall.sum()
    return mixed / mixed.sum(axis=1, keepdims=True)


def _workup(steps: pd.DataFrame) -> np.ndarray:
    last = np.where(steps.review == 0, BEFORE_ADMISSION, np.roll(steps.workup, 1))
    counts = np.zeros((BEFORE_ADMISSION + 1, PROVEN + 1, 2))
    infected = INFECTED[steps.state.to_numpy()] * 1
    np.add.at(counts, (last, steps.workup.to_numpy(), infected), 1)
    overall = counts.sum(axis=0) + 0.5
    counts *= patients_by(steps, 2 * last + infected, (len(counts), 1, 2)) >= FEWEST_PATIENTS
    counts += overall / overall.sum(axis=0)
    counts[:, PROVEN, 0] = 0
    return (counts / counts.sum(axis=1, keepdims=True))[..., INFECTED * 1]

"""The coming four hours under any pair of doses: an association, adjusted for the state."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ...features.scaling import Scaler
from ...progress import Progress, part_of, quiet
from ...scores.sofa import HIGHEST_SOFA
from ...stats.estimate import Estimate
from ...stats.verdict import Verdict, verdict_on_gain
from .bagging import bag
from .ensemble import Ensemble
from .grid import FLUID, VASOPRESSOR, fluid_scale, vasopressor_scale
from .intervals import Intervals
from .metrics import error_cut
from .settings import Settings
from .steps import MAP, ORGANS_ONLY, OUTCOMES, Starts, Steps
from .support import Support

_LOWEST, _HIGHEST = np.array([[0, 0, 20], [HIGHEST_SOFA, HIGHEST_SOFA - 4, 150]], "float32")


@dataclass(frozen=True)
class DoseEvidence:
    """Whether the surface can be told from "sicker patients get more drug"."""

    PROBE_RATE: ClassVar = 0.05
    """The rise in vasopressor, mcg/kg/min, whose predicted effect on the MAP is checked."""

    skill: Estimate
    """The share by which the doses cut the held-out RMSE of SOFA without circulation."""
    pressure_response: tuple[float, ...]
    """By member, the predicted change in MAP for `PROBE_RATE` more, in those on a vasopressor."""
    steps: int

    @property
    def doses_add_skill(self) -> bool:
        return verdict_on_gain(self.skill) is Verdict.BETTER

    @property
    def vasopressor_raises_map(self) -> bool:
        """It does in patients. A model that says otherwise has learnt who gets it."""
        return min(self.pressure_response) > 0

    @property
    def allows_gain(self) -> bool:
        return self.doses_add_skill and self.vasopressor_raises_map


@dataclass(frozen=True, eq=False)
class Surface:
    """One moment's predictions. The grids are by (fluid, vasopressor)."""

    mean: np.ndarray
    """By (outcome, fluid, vasopressor)."""
    received: np.ndarray
    similar_patients: int
    needed: int

    @property
    def supported(self) -> np.ndarray:
        return self.received >= self.needed

    def of(self, outcome: str) -> np.ndarray:
        """The grid of `sofa`, `sofa_without_circulation` or `map`."""
        return self.mean[OUTCOMES.index(outcome)]


@dataclass(frozen=True, eq=False)
class Explorer:
    scaler: Scaler
    ensemble: Ensemble
    without_doses: Ensemble
    intervals: Intervals
    support: Support
    evidence: DoseEvidence

    @classmethod
    def trained(cls, steps: Steps, settings: Settings, progress: Progress = quiet) -> Explorer:
        scaler = steps.scaler()
        state, change = scaler(steps.starts.state), steps.outcomes - steps.starts.outcomes
        doses = dose_inputs(steps.fluid, steps.vasopressor, steps.starts.vasopressor)
        inputs = np.column_stack([state, doses])
        # One seed gives both the same samples of patients, so that their errors pair up.
        dosed = bag(inputs, change, steps.patient, settings.seed, part_of(progress, 0, 0.5))
        blind = bag(state, change, steps.patient, settings.seed, part_of(progress, 0.5, 0.95))
        errors, blind_errors = change - dosed.out_of_bag, change - blind.out_of_bag
        evidence = DoseEvidence(
            error_cut(errors[:, ORGANS_ONLY], blind_errors[:, ORGANS_ONLY], steps.patient),
            _pressure_response(dosed.ensemble, state, steps),
            len(steps),
        )
        progress(0.95, "Finding the doses that similar patients received")
        support = Support.among(steps, state, settings.seed)
        intervals = Intervals.calibrated(state, errors)
        return cls(scaler, dosed.ensemble, blind.ensemble, intervals, support, evidence)

    def members(
        self, starts: Starts, rows: np.ndarray, fluid: np.ndarray, vasopressor: np.ndarray
    ) -> np.ndarray:
        """By (member, pair, outcome), for pairs of doses at the given rows of `starts`."""
        doses = dose_inputs(fluid, vasopressor, starts.vasopressor[rows])
        change = self.ensemble.with_last_two(self.scaler(starts.state), rows, doses)
        return starts.outcomes[rows] + change

    def predicted(self, starts: Starts, fluid: np.ndarray, vasopressor: np.ndarray) -> np.ndarray:
        """By (row, outcome), for one pair of doses a row."""
        members = self.members(starts, np.arange(len(starts)), fluid, vasopressor)
        return possible(members.mean(axis=0))

    def bounds(self, starts: Starts, predicted: np.ndarray) -> np.ndarray:
        """The prediction interval by (low or high, row, outcome). One start may serve all rows."""
        return possible(predicted + self.intervals.offsets(self.scaler(starts.state)))

    def predicted_without_doses(self, starts: Starts) -> np.ndarray:
        change = self.without_doses.members(self.scaler(starts.state)).mean(axis=0)
        return possible(starts.outcomes + change)

    def surface(self, start: Starts, settings: Settings) -> Surface:
        """All 10,000 pairs of doses for a single start."""
        fluid, rate = np.meshgrid(FLUID.levels, VASOPRESSOR.levels, indexing="ij")
        members = self.members(start, np.zeros(fluid.size, int), fluid.ravel(), rate.ravel())
        support, group = self.support, self.support.group(self.scaler(start.state))[0]
        return Surface(
            possible(members.mean(axis=0)).T.reshape(-1, *fluid.shape),
            support.received[group],
            int(support.patients[group]),
            int(support.needed(settings.support_patients)[group]),
        )


def dose_inputs(fluid: np.ndarray, vasopressor: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The rate enters as its change, since the level mostly says how ill the patient is."""
    change = vasopressor_scale(vasopressor) - vasopressor_scale(present)
    return np.column_stack([1.5 * (fluid_scale(fluid) - 2), 3 * change])


def possible(outcomes: np.ndarray) -> np.ndarray:
    return np.clip(outcomes, _LOWEST, _HIGHEST)


def _pressure_response(ensemble: Ensemble, state: np.ndarray, steps: Steps) -> tuple[float, ...]:
    rows = np.flatnonzero(steps.starts.vasopressor > 0)
    if not len(rows):
        return (0.0,)
    present = steps.starts.vasopressor[rows]
    before, after = (
        ensemble.with_last_two(state, rows, dose_inputs(steps.fluid[rows], present + more, present))
        for more in (0, DoseEvidence.PROBE_RATE)
    )
    return tuple((after - before)[:, :, MAP].mean(axis=1).tolist())

"""The explorer's choice of doses, and the paper's rule for comparison."""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from .explorer import Explorer
from .grid import FLUID, VASOPRESSOR
from .settings import SAFE_MAP, Settings
from .steps import MAP, ORGANS_ONLY, SOFA, Starts

_FLUID_STRIDE = 4
"""Fluid is chosen in hundreds of millilitres: no record is finer than that."""
_AMPLE_MAP = 70.0
_PAIRS_AT_ONCE = 200_000


class Reason(StrEnum):
    """Why the explorer chose as it did, or abstained: the `reason` column of `predict`."""

    KEPT = "no other dose is clearly better"
    BETTER = "clearly better than the present dose"
    NEAREST = "the nearest dose that qualifies"
    UNSUPPORTED = "too few similar patients received any dose near the present one"
    LOW_MAP = "no dose within reach keeps the predicted MAP at 65 or more"
    UNTRUSTED = "the predicted MAP is under 65, and these records cannot say what would raise it"
    NO_REMEDY = "the MAP is under 65, and these records point to no dose that would raise it"
    UNPROVEN = "the patient is on life support, and these records cannot show what a dose does"
    CRITICAL = "a value is critical, which calls for a clinician"
    COMFORT = "comfort care"
    UNKNOWN = "the MAP, the organ scores or the present doses are not known"
    NO_EXPLORER = "the model was fitted without doses"


@dataclass(frozen=True, eq=False)
class Choices:
    """NaN where the explorer abstains."""

    fluid: np.ndarray
    vasopressor: np.ndarray
    gain: np.ndarray
    """The predicted fall in SOFA without circulation; 0 unless the dose is clearly better."""
    reason: np.ndarray

    @classmethod
    def abstaining(cls, reason: np.ndarray) -> Choices:
        fluid, vasopressor, gain = np.full((3, len(reason)), np.nan)
        return cls(fluid, vasopressor, gain, reason.astype(object))


def choose(explorer: Explorer, starts: Starts, settings: Settings) -> Choices:
    barred = {Reason.COMFORT: starts.comfort, Reason.CRITICAL: starts.critical}
    choices = Choices.abstaining(np.select(list(barred.values()), list(barred), Reason.UNKNOWN))
    open_rows = np.flatnonzero(starts.explorable & ~starts.critical)
    moves = _moves(settings)
    size = max(1, _PAIRS_AT_ONCE // len(moves[0]))
    for first in range(0, len(open_rows), size):
        rows = open_rows[first : first + size]
        for name, column in vars(_choose(explorer, starts[rows], moves, settings)).items():
            getattr(choices, name)[rows] = column
    return choices


def papers_choice(
    explorer: Explorer, starts: Starts, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """The lowest predicted SOFA of all 10,000, whatever the pressure or the support."""
    lowest = [
        explorer.surface(starts[row : row + 1], settings).mean[SOFA].argmin()
        for row in range(len(starts))
    ]
    fluid, rate = np.divmod(np.array(lowest, int), len(VASOPRESSOR.levels))
    return FLUID.levels[fluid], VASOPRESSOR.levels[rate]


def _moves(settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """Changes in fluid and vasopressor levels, nearest first."""
    fluid_reach = int(np.ceil(settings.fluid_step / FLUID.spacing / _FLUID_STRIDE))
    rate_reach = int(np.ceil(settings.vasopressor_step / VASOPRESSOR.spacing))
    fluid, rate = np.mgrid[-fluid_reach : fluid_reach + 1, -rate_reach : rate_reach + 1].reshape(
        2, -1
    )
    # 100 mL counts as far as 0.015 mcg/kg/min; of two as near, the smaller dose comes first.
    order = np.argsort(np.hypot(1.5 * fluid, rate), kind="stable")
    return fluid[order] * _FLUID_STRIDE, rate[order]


def _candidates(
    explorer: Explorer, starts: Starts, moves: tuple[np.ndarray, np.ndarray], settings: Settings
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """By (row, move): both doses, and whether they are allowed. Move 0 is the present doses."""
    present_fluid, present_rate = starts.fluid[:, None], starts.vasopressor[:, None]
    hundreds = FLUID.nearest_level(present_fluid / _FLUID_STRIDE) * _FLUID_STRIDE
    fluid_level = np.where(moves[0] == 0, FLUID.nearest_level(present_fluid), hundreds + moves[0])
    rate_level = VASOPRESSOR.nearest_level(present_rate) + moves[1]
    fluid = np.where(moves[0] == 0, present_fluid, fluid_level * FLUID.spacing)
    rate = np.where(moves[1] == 0, present_rate, (rate_level * VASOPRESSOR.spacing).round(2))
    group = explorer.support.group(explorer.scaler(starts.state))[:, None]
    allowed = (
        explorer.support.supports(group, fluid_level, rate_level, settings.support_patients)
        & (np.abs(fluid - present_fluid) <= settings.fluid_step)
        & (np.abs(rate - present_rate) <= settings.vasopressor_step + 1e-9)
    )
    # Whatever the model has learnt, a low pressure is never answered with less vasopressor.
    as_now = explorer.predicted(starts, starts.fluid, starts.vasopressor)[:, MAP]
    low = (np.minimum(starts.map, as_now) < SAFE_MAP)[:, None]
    allowed &= ~(low & (rate < present_rate))
    # The outcome leaves out what a vasopressor costs, so none is added to a good pressure.
    ample = (as_now >= np.where(starts.vasopressor > 0, _AMPLE_MAP, SAFE_MAP)) & ~low[:, 0]
    allowed &= ~(ample[:, None] & (rate > present_rate))
    if not explorer.evidence.vasopressor_raises_map:
        allowed &= moves[1] == 0
        allowed &= allowed.cumsum(axis=1) == 1
    return fluid, rate, allowed


def _choose(
    explorer: Explorer, starts: Starts, moves: tuple[np.ndarray, np.ndarray], settings: Settings
) -> Choices:
    fluid, rate, allowed = _candidates(explorer, starts, moves, settings)
    members = explorer.members(starts, np.nonzero(allowed)[0], fluid[allowed], rate[allowed])
    qualifies = allowed.copy()
    qualifies[allowed] = members[:, :, MAP].mean(axis=0) >= SAFE_MAP
    organs = np.zeros((len(members), *allowed.shape))
    organs[:, allowed] = members[:, :, ORGANS_ONLY]

    rows, nearest = np.arange(len(starts)), qualifies.argmax(axis=1)
    gains = organs[:, rows, nearest, None] - organs
    gain = gains.mean(axis=0)
    clear = qualifies & (gain - gains.std(axis=0, ddof=1) > settings.clear_gain)
    clear &= explorer.evidence.allows_gain
    better = clear.any(axis=1)
    move = np.where(better, np.where(clear, gain, -np.inf).argmax(axis=1), nearest)
    fluid, rate, gain = (column[rows, move] for column in (fluid, rate, gain))
    trusted = explorer.evidence.vasopressor_raises_map
    # A model that expects a low pressure to pass by itself must not advise waiting for that.
    treats = ((fluid > starts.fluid) | (rate > starts.vasopressor)) & trusted
    abstentions = {
        Reason.UNSUPPORTED: ~allowed.any(axis=1),
        Reason.LOW_MAP if trusted else Reason.UNTRUSTED: ~qualifies.any(axis=1),
        Reason.NO_REMEDY: (starts.map < SAFE_MAP) & ~treats,
        Reason.UNPROVEN: starts.life_support & ~treats & (not explorer.evidence.allows_gain),
    }
    reasons = abstentions | {Reason.BETTER: better, Reason.NEAREST: nearest > 0}
    reason = np.select(list(reasons.values()), list(reasons), Reason.KEPT)
    chosen = np.where(np.any(list(abstentions.values()), axis=0), np.nan, 1)
    return Choices(fluid * chosen, rate * chosen, gain * chosen, reason)

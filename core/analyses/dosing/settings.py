"""What a user may set for the forecast and the dose explorer."""

from dataclasses import dataclass

from ..settings import BaseSettings, setting

STEP_HOURS = 4
COVERAGE = 0.9
"""Of every prediction interval."""
RISE = 2
"""SOFA points: the rise that Sepsis-3 counts as organ dysfunction."""
SAFE_MAP = 65.0
"""mmHg: the Surviving Sepsis Campaign's target."""
FEWEST_PATIENTS = 10
FEWEST_STEPS = 200


@dataclass(frozen=True)
class Settings(BaseSettings):
    fluid_step: float = setting(
        500.0,
        "Largest change in fluid",
        low=100,
        high=2500,
        unit="mL",
        hint="From the last four hours' volume.",
    )
    vasopressor_step: float = setting(
        0.1,
        "Largest change in vasopressor",
        low=0.01,
        high=1,
        unit="µg/kg/min",
        hint="From the present rate, as norepinephrine.",
    )
    clear_gain: float = setting(
        0.05,
        "Gain that counts as clear",
        low=0,
        high=20,
        unit="SOFA points",
        hint="Another dose must be this much better, beyond the perceptrons' disagreement.",
    )
    support_patients: int = setting(
        5, "Similar patients who must have had a dose", low=1, high=1000
    )
    most_steps: int = setting(
        40_000,
        "Most steps to learn from",
        low=FEWEST_STEPS,
        high=1_000_000,
        hint="A larger cohort's steps are sampled.",
    )


RULE_SETTINGS = ("fluid_step", "vasopressor_step", "clear_gain", "support_patients")
"""Those that steer the choice alone, so that a model can take others without new training."""

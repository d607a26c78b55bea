"""The supports and antibiotics that each bed has now."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from ..scores.antibiotics import antibiotic_days
from ..scores.blood_cover import resistant_organism
from ..scores.hourly import Hourly
from ..scores.treatment import (
    INOTROPES,
    NOREPINEPHRINE_PER_UNIT,
    comfort_care,
    drug_rate,
    norepinephrine_equivalent,
    on_vasopressor,
    vasopressor_trend,
)


@dataclass(frozen=True)
class Vasopressors:
    drugs: tuple[str, ...]
    dose: float
    """As norepinephrine, in mcg/kg/min; NaN when one runs at an unknown dose."""
    trend: float
    """As `vasopressor_trend` gives it."""


@dataclass(frozen=True)
class Care:
    ventilation: str | None = None
    vasopressors: Vasopressors | None = None
    inotropes: tuple[str, ...] = ()
    dialysis: bool = False
    ecmo: bool = False
    pump: bool = False
    antibiotics: Mapping[str, int] = field(default_factory=dict)
    """The day of each running course."""
    resistant: bool = False
    comfort: bool = False

    @property
    def ventilated(self) -> bool:
        return self.ventilation == "invasive"


def read_care(hourly: Hourly) -> list[Care]:
    """For each stay at its last hour."""
    ventilation, dose = hourly.state("ventilation"), norepinephrine_equivalent(hourly)
    pressed, trend = on_vasopressor(hourly) & (dose != 0), vasopressor_trend(hourly)
    machines = ("dialysis", "ecmo", "mechanical_support")
    dialysis, ecmo, pump = (hourly.state(name) == "yes" for name in machines)
    days = {str(drug): day.to_numpy() for drug, day in antibiotic_days(hourly).items()}
    resistant, comfort = ~resistant_organism(hourly, last_only=True).isna(), comfort_care(hourly)

    def running(drugs: tuple[str, ...], row: int) -> tuple[str, ...]:
        given = (drug for drug in drugs if drug in hourly.cohort.variables)
        return tuple(drug for drug in given if drug_rate(hourly, drug)[row] != 0)

    return [
        Care(
            None if pd.isna(ventilation[row]) else str(ventilation[row]),
            Vasopressors(running((*NOREPINEPHRINE_PER_UNIT,), row), dose[row], trend[row])
            if pressed[row]
            else None,
            running(INOTROPES, row),
            bool(dialysis[row]),
            bool(ecmo[row]),
            bool(pump[row]),
            {drug: int(day[row]) for drug, day in days.items() if day[row]},
            bool(resistant[row]),
            bool(comfort[row]),
        )
        for row in hourly.last_rows
    ]

"""Who is admitted: all that is fixed before any treatment."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..concepts.bands import ORGANS
from .columns import Columns
from .pathogens import draw_strains
from .scenario import Scenario

LUNGS, CLOTTING, LIVER, CIRCULATION, BRAIN, KIDNEYS = range(len(ORGANS))

# How hard each kind of illness hits each organ.
INFECTIONS = {
    "lung": (2.0, 0.5, 0.3, 1.3, 1.0, 0.6),
    "abdomen": (1.0, 1.0, 1.3, 1.9, 0.6, 0.9),
    "urinary": (0.6, 0.7, 0.3, 1.7, 0.9, 1.6),
    "bloodstream": (0.9, 1.5, 0.7, 2.1, 0.9, 1.0),
}
OTHER_ILLNESSES = {
    "surgery": (1.5, 0.9, 0.2, 1.4, 0.5, 0.4),
    "heart failure": (1.5, 0.3, 0.5, 1.6, 0.4, 1.2),
    "brain injury": (0.7, 0.2, 0.1, 0.3, 2.4, 0.2),
    "bleeding": (0.5, 1.3, 1.3, 1.3, 0.5, 0.7),
}
ILLNESSES = (*INFECTIONS, *OTHER_ILLNESSES)
_PROFILES = np.array([*INFECTIONS.values(), *OTHER_ILLNESSES.values()])
_CHRONIC_DISEASE = np.array([0.15, 0.14, 0.1, 0.08, 0.06, 0.2])
_INFECTED_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Patients(Columns):
    number: np.ndarray
    age: np.ndarray
    female: np.ndarray
    weight: np.ndarray
    illness: np.ndarray
    infected: np.ndarray
    severity: np.ndarray
    """The size of the first insult; 1 is a typical septic patient's."""
    recovery: np.ndarray
    """The share of the insult that the body clears in an hour."""
    vulnerability: np.ndarray
    chronic: np.ndarray
    usual_map: np.ndarray
    organism: np.ndarray
    covered_by: np.ndarray
    cultured: np.ndarray
    grows_in_blood: np.ndarray
    grows_at_source: np.ndarray
    report_hour: np.ndarray
    """When the admission cultures' susceptibilities come back."""
    mic: np.ndarray
    clearance: np.ndarray
    """Of piperacillin, in L/h, with healthy kidneys."""
    monitored: np.ndarray

    @property
    def identified(self) -> np.ndarray:
        return self.grows_in_blood | self.grows_at_source


def admit(count: int, scenario: Scenario, random: np.random.Generator) -> Patients:
    def chance(share: float | np.ndarray) -> np.ndarray:
        return random.random(count) < share

    in_trial = scenario.trial is not None
    infected = chance(_INFECTED_SHARE) | in_trial
    source = random.choice(len(INFECTIONS), count, p=[0.42, 0.22, 0.2, 0.16])
    other = random.choice(len(OTHER_ILLNESSES), count, p=[0.45, 0.22, 0.18, 0.15])
    illness = np.where(infected, source, len(INFECTIONS) + other)
    age = np.clip(101 - random.gamma(6, 6.2, count), 18, 95).round()
    female = chance(0.45)
    organs = (count, len(ORGANS))
    organism, covered_by = draw_strains(count, random)
    cultured = infected | chance(0.35)
    return Patients(
        number=np.arange(count),
        age=age,
        female=female,
        weight=(np.where(female, 72, 85) * random.lognormal(0, 0.22, count)).round(1),
        illness=illness,
        infected=infected,
        severity=np.where(infected, 1.0, 0.7) * random.gamma(5, 0.2, count),
        recovery=random.lognormal(np.log(0.016) - 0.008 * (age - 65), 0.55),
        vulnerability=_PROFILES[illness] * random.gamma(3, 1 / 3, organs),
        chronic=(random.random(organs) < _CHRONIC_DISEASE) * random.gamma(3, 0.45, organs),
        usual_map=random.normal(84, 7, count),
        organism=organism,
        covered_by=covered_by,
        cultured=cultured,
        grows_in_blood=infected
        & chance(np.where(source == ILLNESSES.index("bloodstream"), 0.8, 0.12)),
        grows_at_source=infected & (source != ILLNESSES.index("bloodstream")) & chance(0.3),
        report_hour=random.uniform(50, 90, count),
        mic=random.choice([4.0, 8.0, 16.0, 32.0], count, p=[0.25, 0.35, 0.3, 0.1]),
        clearance=random.lognormal(np.log(9), 0.55, count),
        monitored=(random.permutation(count) % 2 == 1) & in_trial,
    )

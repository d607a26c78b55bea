"""The 100 x 100 doses, and the scales on which the perceptrons see a dose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

LEVELS = 100
"""Of each dose, as in the paper."""
Doses = tuple[float, float]
"""Fluid in mL over four hours, and norepinephrine equivalents in mcg/kg/min."""


@dataclass(frozen=True)
class DoseAxis:
    """One side of the grid."""

    spacing: float
    bins: tuple[float, ...]
    """The upper ends, included, of the bins in which two doses count as the same."""

    @cached_property
    def levels(self) -> np.ndarray:
        return (np.arange(LEVELS) * self.spacing).round(2)

    def nearest_level(self, dose: np.ndarray) -> np.ndarray:
        """May lie past the grid's last level."""
        return np.rint(dose / self.spacing).astype(int)

    def snapped(self, dose: float) -> float:
        """The nearest dose on the grid."""
        return float(self.levels[min(max(round(dose / self.spacing), 0), LEVELS - 1)])


FLUID = DoseAxis(25.0, (100, 250, 500, 1000))
"""mL in four hours."""
VASOPRESSOR = DoseAxis(0.01, (0, 0.05, 0.1, 0.2, 0.4))
"""Norepinephrine equivalents, mcg/kg/min."""


def on_grid(doses: Doses) -> Doses:
    """The nearest of the 10,000 pairs."""
    return FLUID.snapped(doses[0]), VASOPRESSOR.snapped(doses[1])


def fluid_scale(fluid: np.ndarray) -> np.ndarray:
    return np.sqrt(fluid / 100 + 1)


def vasopressor_scale(rate: np.ndarray) -> np.ndarray:
    """Steep near zero, where both the pressure and the SOFA points change most."""
    return np.log1p(rate / 0.03)

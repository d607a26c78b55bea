"""Five overlapping fuzzy sets over a parameter's range. Level 0 means absent."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

LEVELS = 6

# In twelfths of the range, from its centre. They reproduce the paper's Table 3.
_SPANS = np.array([(-7, -4), (-5, -1), (-2, 2), (1, 5), (4, 7)])
_PEAKS = np.array([-6, -3, 0, 3, 6])
_CROSSINGS = np.array([-4.5, -1.5, 1.5, 4.5])
_SLOPE = 1 / 2


@dataclass(frozen=True)
class FuzzySets:
    """Three triangles between two trapezoids, which are full from the ends of the range on."""

    low: float
    high: float
    log_shift: float | None = None
    """With one, the sets are evenly spaced in log(value + shift), as a skewed variable needs."""

    def __post_init__(self) -> None:
        if not self.low <= self.high:
            raise ValueError("a range ends before it begins")

    @classmethod
    def over(cls, values: np.ndarray) -> FuzzySets:
        """Over the range that holds the central 95% of the values."""
        low, high = np.percentile(values, [2.5, 97.5])
        return cls(float(low), float(high))

    def rounded(self, coarse_low: bool, coarse_high: bool) -> FuzzySets:
        """With round ends: in steps of up to a tenth of the range, or else a thousandth."""
        tenth = (self.high - self.low) / 10
        power = 10 ** np.floor(np.log10(tenth))
        coarse = max(times * power for times in (0.5, 1, 2, 5) if times * power <= tenth)
        step = np.where([coarse_low, coarse_high], coarse, power / 100)
        if self.log_shift:
            # A step of the range would flatten the low end, so each keeps its leading digits.
            ends = zip((self.low, self.high), (coarse_low, coarse_high), strict=True)
            low, high = (float(f"{end:.{1 if coarse else 3}g}") for end, coarse in ends)
            if low < high:
                return FuzzySets(low, high, self.log_shift)
        return FuzzySets(*(np.rint([self.low, self.high] / step) * step).round(12).tolist())

    @property
    def limits(self) -> np.ndarray:
        """Where each set begins and ends, as in the paper's Table 3."""
        return self._at(_SPANS)

    @property
    def boundaries(self) -> np.ndarray:
        """The four values at which the next set takes over."""
        return self._at(_CROSSINGS)

    def spaced(self, count: int) -> np.ndarray:
        """So many values, evenly over the range. Five are the sets' peaks."""
        return self._at(np.linspace(-6, 6, count))

    def memberships(self, values: np.ndarray) -> np.ndarray:
        """Each value's degree in each of the five sets."""
        twelfths = (self._scaled(np.clip(values, self.low, self.high)) - self._centre) / self._unit
        return np.maximum(1 - _SLOPE * np.abs(twelfths[:, None] - _PEAKS), 0)

    def levels(self, values: np.ndarray) -> np.ndarray:
        """The set of highest membership, 1 to 5; the lower one in a tie."""
        level = (~np.isnan(values)).astype("uint8")
        for boundary in self.boundaries:
            level += values > boundary + 1e-9 * self._unit
        return level

    @property
    def _unit(self) -> float:
        low, high = self._scaled(np.array([self.low, self.high]))
        return float(high - low) / 12

    @property
    def _centre(self) -> float:
        return float(self._scaled(np.array([self.low, self.high])).mean())

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log(values + self.log_shift) if self.log_shift else values

    def _at(self, twelfths: np.ndarray) -> np.ndarray:
        scaled = self._centre + twelfths * self._unit
        return np.exp(scaled) - self.log_shift if self.log_shift else scaled

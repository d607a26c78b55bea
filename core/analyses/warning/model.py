"""A fitted warning: plain arrays, of which none holds a patient's value."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..interface import Training
from .burden import Thresholds
from .curves import Curves
from .settings import Settings

_ENOUGH_EVENTS = 30
"""With fewer, the curves stay near their prior, and the sickest patients' risk is understated."""


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    training: Training
    signs: tuple[str, ...]
    """The name of the sign behind each curve."""
    curves: Curves
    thresholds: Thresholds
    events: dict[str, int]
    """How many of each kind it learnt from."""

    @property
    def threshold(self) -> float:
        """The risk at which a warning begins."""
        return self.thresholds.at(self.settings.burden)

    @property
    def expected_burden(self) -> float:
        """Under the setting when reaching that would keep too many beds marked."""
        return self.thresholds.burden_of(self.threshold)

    @property
    def scarce_events(self) -> tuple[str, ...]:
        return tuple(kind for kind, count in self.events.items() if count < _ENOUGH_EVENTS)

    def with_burden(self, burden: float) -> Model:
        """The same model at another burden. Nothing is fitted again."""
        return replace(self, settings=replace(self.settings, burden=burden))

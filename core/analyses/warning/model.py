"""A fitted warning: plain arrays, of which none holds a patient's value."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...features.inputs import variables_behind
from ..evidence import Training
from .burden import Thresholds
from .curves import Curves
from .events import EVENTS
from .settings import Settings
from .signs import SIGNS

ENOUGH_EVENTS = 30
"""With fewer, the curves stay near their prior, and the sickest patients' risk is understated."""


@dataclass(frozen=True, eq=False)
class Model:
    settings: Settings
    training: Training
    signs: tuple[str, ...]
    """The name of the sign behind each curve."""
    curves: Curves
    thresholds: Thresholds
    scarce_events: tuple[str, ...]
    """The kinds of which it learnt from under `ENOUGH_EVENTS`."""

    def __post_init__(self) -> None:
        known = set(self.scarce_events) <= EVENTS.keys()
        if not known or self.signs != tuple(sign.name for sign in SIGNS):
            raise ValueError("the warning is of other signs or events")

    @property
    def threshold(self) -> float:
        """The risk at which a warning begins."""
        return self.thresholds.at(self.settings.burden)

    @property
    def expected_burden(self) -> float:
        """Under the setting when reaching that would keep too many beds marked."""
        return self.thresholds.burden_of(self.threshold)

    def with_burden(self, burden: float) -> Model:
        """The same model at another burden. Nothing is fitted again."""
        return replace(self, settings=replace(self.settings, burden=burden))


def inputs(_model: Model) -> list[str]:
    return variables_behind(sign.subject for sign in SIGNS)

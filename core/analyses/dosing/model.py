"""The fitted forecast and explorer."""

from dataclasses import dataclass

from ..evidence import Training
from .explorer import Explorer
from .forecaster import Forecaster
from .settings import Settings


@dataclass(frozen=True)
class Model:
    """Equal to a copy with the same settings, so that the two share what is cached."""

    settings: Settings
    training: Training
    forecaster: Forecaster
    explorer: Explorer | None
    """None when the cohort had too few doses."""

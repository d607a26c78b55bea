"""A clinician's word that a mark has been seen. Every screen and server shares it."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass

from ..store.saved import Saved

_KIND = "ward/acknowledged"
_LASTS_SECONDS = 6 * 3600


@dataclass(frozen=True)
class Acknowledgement:
    by: str
    at: float
    """On the server's clock."""
    stay_seconds: int
    """On the stay's own clock, which runs faster in a replay."""
    levels: Mapping[str, float]

    def covers(self, marks: Mapping[str, float], stay_seconds: int) -> bool:
        """Not once there is a new kind of mark, or a further worsening."""
        recent = -60 <= stay_seconds - self.stay_seconds <= _LASTS_SECONDS
        return recent and all(
            level < self.levels.get(kind, -math.inf) + 1 for kind, level in marks.items()
        )


def acknowledgements(saved: Saved) -> dict[str, Acknowledgement]:
    """By the key of the bed."""
    return {key: Acknowledgement(**fields) for key, fields in saved.all(_KIND).items()}


def acknowledge(saved: Saved, key: str, acknowledgement: Acknowledgement) -> None:
    for other, old in acknowledgements(saved).items():
        if acknowledgement.at - old.at > _LASTS_SECONDS:
            saved.delete(_KIND, other)
    saved.put(_KIND, key, asdict(acknowledgement))

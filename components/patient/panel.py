"""What an analysis adds to the patient page. Hours are those of `Hourly.hour`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from ..theme import INK


@dataclass(frozen=True)
class Line:
    name: str
    hours: ArrayLike
    values: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None
    colour: str = INK
    dashed: bool = False
    """A forecast or a threshold, which is not read at the cursor."""
    measured: bool = False
    """Marks each point, as for the results of tests."""


@dataclass(frozen=True)
class Strip:
    """A named state at each hour, such as a cluster. An empty label leaves a gap."""

    name: str
    hours: ArrayLike
    labels: ArrayLike
    colours: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Track:
    """One row on the shared time axis: lines, or else strips."""

    title: str
    unit: str = ""
    lines: tuple[Line, ...] = ()
    strips: tuple[Strip, ...] = ()
    normal: tuple[float, float] | None = None
    """A range to shade, such as the reference zone."""
    limits: tuple[float, float] | None = None
    decimals: int = 1
    spiky: bool = False
    """Its one line comes from a monitor, whose artefacts must not set the scale."""


@dataclass(frozen=True)
class PatientPanel:
    summary: str
    """One or two sentences in a clinician's words, from what was known at the cursor's hour."""
    tracks: tuple[Track, ...] = ()
    sofa_overlay: tuple[Line, ...] = ()
    """Drawn over the SOFA track, such as a forecast from the cursor's hour."""
    card: Any = None
    """Dash components that open under the summary."""
    alert: bool = False
    """The summary is a reason to look at the patient."""

"""What an admin has chosen for each fed ward."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property

from ..access.roles import ward_key
from ..analyses import warning
from ..concepts.variables import VARIABLES
from ..errors import AtlasError
from ..scores.critical import DEFAULT_LIMITS, Limit, Limits
from ..sources.options import ReadOptions
from ..sources.plain.mapping import Mapping as NameMapping
from ..store.saved import Saved
from ..store.workspace import Workspace
from .serving import Serving, serving_of

_KIND = "ward/setup"
LONGEST_MINUTES = 24 * 60

Bounds = tuple[float | None, float | None]
"""Critical below the first, and at or above the second. None is no limit on that side."""


@dataclass(frozen=True)
class Setup:
    serving: Serving | None = None
    silent_minutes: float = 15
    """After this long without a word from the feed, screens say that it is silent."""
    old_minutes: float = 120
    """After this long without a measurement, a bed's data are old."""
    burden: float = warning.Settings().burden
    """Early warnings for each bed and day, from which the threshold follows."""
    bounds: Mapping[str, Bounds] = field(default_factory=dict)
    """By variable, where the ward's critical limits differ from the defaults."""
    units: Mapping[str, str] = field(default_factory=dict)
    """By variable, for fed values that come with none."""

    @cached_property
    def limits(self) -> Limits:
        def changed(limit: Limit) -> Limit:
            low, high = self.bounds.get(limit.variable, bounds_of(limit))
            return Limit(
                limit.variable,
                -math.inf if low is None else low,
                math.inf if high is None else high,
            )

        return tuple(map(changed, DEFAULT_LIMITS)) if self.bounds else DEFAULT_LIMITS


_UNCHOSEN = Setup()


class Setups(dict[str, Setup]):
    """By the name that the admin typed."""

    def name_of(self, ward: str) -> str:
        """An earlier release could hold both `north` and `North`. The one with models counts."""
        same = (name for name in self if ward_key(name) == ward_key(ward))
        return min(same, key=lambda name: (not self[name].serving, name), default=ward)

    def of(self, ward: str) -> Setup:
        return self.get(self.name_of(ward), _UNCHOSEN)


def bounds_of(limit: Limit) -> Bounds:
    low, high = limit.below, limit.at_or_above
    return low if math.isfinite(low) else None, high if math.isfinite(high) else None


def setups(saved: Saved) -> Setups:
    return Setups(
        (ward, Setup(**{**kept, "serving": kept["serving"] and Serving(**kept["serving"])}))
        for ward, kept in saved.all(_KIND).items()
    )


def choose_models(workspace: Workspace, ward: str, cohort: str | None) -> None:
    """Freeze this cohort's models, with its present settings, for the ward. None takes them off."""
    if cohort is not None:
        manifest = workspace.cohorts.manifest(cohort)
        if manifest.simulated:
            raise AtlasError(f"{cohort!r} is simulated, so its models may not score real patients.")
        if manifest.kind != "stays":
            raise AtlasError(f"{cohort!r} is a table of samples, and a ward needs ICU stays.")
    serving = cohort and serving_of(workspace, cohort, frozen=True)
    _change(workspace.saved, ward, serving=asdict(serving) if serving else None)


def set_patience(saved: Saved, ward: str, silent_minutes: float, old_minutes: float) -> None:
    for minutes in (silent_minutes, old_minutes):
        if not isinstance(minutes, int | float) or not 1 <= minutes <= LONGEST_MINUTES:
            raise AtlasError(f"Give each time as 1 to {LONGEST_MINUTES:,} minutes.")
    _change(saved, ward, silent_minutes=silent_minutes, old_minutes=old_minutes)


def set_burden(saved: Saved, ward: str, burden: float) -> None:
    _change(saved, ward, burden=warning.Settings(burden=burden).burden)


def set_limits(saved: Saved, ward: str, bounds: Mapping[str, Bounds]) -> None:
    """A variable that is not named goes back to its default. A limit can move, but not go."""
    changed = {}
    for default in DEFAULT_LIMITS:
        usual, variable = bounds_of(default), VARIABLES[default.variable]
        given = bounds.get(variable.name, usual)
        low, high = (old if new is None else new for new, old in zip(given, usual, strict=True))
        least, most = variable.plausible
        for bound in (low, high):
            if bound is not None and not (isinstance(bound, int | float) and least < bound <= most):
                raise AtlasError(
                    f"A limit for {variable.label} must lie between {least:g} and {most:g} "
                    f"{variable.unit}. Nothing was changed."
                )
        if low is not None and high is not None and low >= high:
            raise AtlasError(f"The low limit for {variable.label} must be below its high limit.")
        if (low, high) != usual:
            changed[variable.name] = low, high
    _change(saved, ward, bounds=changed)


def set_units(saved: Saved, ward: str, units: Mapping[str, str]) -> None:
    _change(saved, ward, units=checked_units(units))


def checked_units(units: Mapping[str, str]) -> dict[str, str]:
    """By each variable's own name. An unknown variable or unit is refused."""
    return NameMapping.of(ReadOptions(units=units)).units


def remove_setup(saved: Saved, ward: str) -> None:
    for name in saved.names(_KIND):
        if ward_key(name) == ward_key(ward):
            saved.delete(_KIND, name)


def _change(saved: Saved, ward: str, **changes: object) -> None:
    ward = setups(saved).name_of(ward)
    saved.put(_KIND, ward, saved.get(_KIND, ward, asdict(Setup())) | changes)

"""What an admin has chosen for each fed ward."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from ..access.roles import ward_key
from ..analyses import warning
from ..analyses.registry import analysis_of
from ..concepts.variables import VARIABLES
from ..errors import AtlasError
from ..models.serving import FITTED, SETUPS, Serving, require_admission, serving_of
from ..models.sharing import kept_model
from ..scores.critical import DEFAULT_LIMITS, Limit, Limits
from ..sources.options import ReadOptions
from ..sources.plain.mapping import Mapping as NameMapping
from ..starter import STARTER, starter_model
from ..store.saved import Saved
from ..store.workspace import Workspace

_REVIEW = "ward/review"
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
    files: Mapping[str, str] = field(default_factory=dict)
    """By analysis, the id of a kept model file, or `STARTER`. They come before the cohort's."""
    fitted: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The ids of the cohort's models so far. Stored apart, since the server writes them."""

    @cached_property
    def held(self) -> dict[str, str]:
        return {**self.fitted, **self.files}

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
    found, notes = Setups(), saved.all(FITTED).values()
    for ward, kept in saved.all(SETUPS).items():
        serving = kept["serving"] and Serving(**kept["serving"])
        fitted = {name: id for key, name, id in notes if serving and key == serving.key}
        found[ward] = Setup(**{**kept, "serving": serving, "fitted": fitted})
    return found


def wards_using(saved: Saved) -> dict[str, list[str]]:
    """By the id of each kept model file that a ward uses, or would fall back on."""
    found: dict[str, list[str]] = {}
    for ward, setup in setups(saved).items():
        for id in {*setup.fitted.values(), *setup.files.values()} - {STARTER}:
            found.setdefault(id, []).append(ward)
    return found


def choose_models(workspace: Workspace, ward: str, cohort: str | None) -> None:
    """In place of all others: this cohort's, with its present settings, or else the starter."""
    if cohort is not None:
        manifest = workspace.cohorts.manifest(cohort)
        if manifest.simulated:
            raise AtlasError(f"{cohort!r} is simulated, so its models may not score real patients.")
        if manifest.kind != "stays":
            raise AtlasError(f"{cohort!r} is a table of samples, and a ward needs ICU stays.")
        require_admission(f"The cohort {cohort!r}", manifest.anchor)
    serving = cohort and serving_of(workspace, cohort, frozen=True)
    saved = workspace.saved
    # The files of a choice that no ward holds any more may have been deleted since.
    held = {one.serving.key for one in setups(saved).values() if one.serving}
    saved.delete(
        FITTED, *(name for name, (key, *_) in saved.all(FITTED).items() if key not in held)
    )
    _change(saved, ward, serving=asdict(serving) if serving else None, files={})


def choose_files(workspace: Workspace, ward: str, files: Mapping[str, str]) -> None:
    """By analysis, the id of a kept model file, or `STARTER`."""
    for name, id in files.items():
        model = starter_model(name) if id == STARTER else kept_model(workspace, id)
        if model.training.simulated:
            raise AtlasError(f"The model {id} is simulated, so it may not score real patients.")
        if analysis_of(model).name != name:
            raise AtlasError(f"The model {id} is not one for {name}.")
        if not getattr(model, "of_stays", True):
            raise AtlasError(f"The model {id} is of samples, and a ward needs one of ICU stays.")
        require_admission(f"The model {id}", model.training.anchor)
    _change(workspace.saved, ward, files=dict(files))


def set_review(saved: Saved, ward: str, at: float, stays: int, verdicts: dict[str, str]) -> None:
    saved.put(_REVIEW, ward_key(ward), {"at": at, "stays": stays, "verdicts": verdicts})


def last_review(saved: Saved, ward: str) -> dict[str, Any] | None:
    return saved.get(_REVIEW, ward_key(ward))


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
    saved.delete(_REVIEW, ward_key(ward))
    for name in saved.names(SETUPS):
        if ward_key(name) == ward_key(ward):
            saved.delete(SETUPS, name)


def _change(saved: Saved, ward: str, **changes: object) -> None:
    ward = setups(saved).name_of(ward)
    saved.put(SETUPS, ward, saved.get(SETUPS, ward, asdict(Setup())) | changes)

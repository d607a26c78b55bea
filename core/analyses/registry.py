"""The five analyses by name. Each is imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import AtlasError

if TYPE_CHECKING:  # the command line reads the names, and must not wait for pandas
    from ..records import Dataset
    from .interface import AnyAnalysis

ANALYSES = {
    "livemap": "Live map",
    "timelines": "Timelines",
    "family": "Digital families",
    "policy": "Antibiotic policy",
    "dosing": "SOFA forecast and doses",
}
"""The title of each."""


def analysis_named(name: str) -> AnyAnalysis:
    if name not in ANALYSES:
        raise AtlasError(f"No analysis is named {name!r}. Choose from {', '.join(ANALYSES)}.")
    package = import_module(f".{name}", __package__)
    return getattr(package, "ANALYSIS", package)  # type: ignore[arg-type]


def analysis_of(model: object) -> AnyAnalysis:
    name = type(model).__module__.removeprefix(f"{__package__}.").partition(".")[0]
    if name not in ANALYSES:
        raise AtlasError(f"A {type(model).__name__} is no model. Get one from `fit`.")
    return analysis_named(name)


def changed_settings(settings: Any, changes: Mapping[str, Any]) -> Any:
    """The settings with these JSON values in place of their own."""
    names = [field.name for field in fields(settings)]
    for name, value in changes.items():
        if name not in names:
            raise AtlasError(f"No setting is named {name!r}. There are: {', '.join(names)}.")
        present = getattr(settings, name)
        if None not in (present, value) and not _fits(frozen(value), present):
            raise AtlasError(f"The setting {name} is like {present!r}, so it cannot be {value!r}.")
    return replace(settings, **{name: frozen(value) for name, value in changes.items()})


def frozen(value: Any) -> Any:
    """Lists as tuples, at any depth."""
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def _fits(value: Any, present: Any) -> bool:
    return isinstance(value, int | float if isinstance(present, float) else type(present))


def what_each_lacks(data: Dataset) -> dict[str, list[str]]:
    return {name: analysis_named(name).lacks(data) for name in ANALYSES}

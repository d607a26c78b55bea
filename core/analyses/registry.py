"""The analyses by name. Each is imported only when it is asked for."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from ..errors import AtlasError

if TYPE_CHECKING:  # the command line reads the names, and must not wait for pandas
    from ..records import Records
    from .interface import AnyAnalysis

ANALYSES = {
    "livemap": "Live map",
    "warning": "Early warning",
    "timelines": "Timelines",
    "family": "Digital families",
    "policy": "Antibiotic policy",
    "dosing": "SOFA forecast and doses",
}
"""The title of each."""


def analysis_named(name: str) -> AnyAnalysis:
    if name not in ANALYSES:
        raise AtlasError(f"No analysis is named {name!r}. Choose from {', '.join(ANALYSES)}.")
    return import_module(f".{name}", __package__).ANALYSIS


def analysis_of(model: object) -> AnyAnalysis:
    name = type(model).__module__.removeprefix(f"{__package__}.").partition(".")[0]
    if name not in ANALYSES:
        raise AtlasError(f"A {type(model).__name__} is no model. Get one from `fit`.")
    return analysis_named(name)


def what_each_lacks(data: Records) -> dict[str, list[str]]:
    return {name: analysis_named(name).lacks(data) for name in ANALYSES}

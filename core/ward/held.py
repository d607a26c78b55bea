"""The models of the fed wards: kept model files, and the starter where there is none."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from ..analyses.interface import FittedModel
from ..analyses.registry import ANALYSES
from ..errors import AtlasError
from ..models.sharing import kept_model
from ..starter import STARTER, STARTERS, starter_model
from ..store.workspace import Workspace
from .models import Models
from .setup import Setup

_IN_MEMORY = 64


class HeldModels:
    def __init__(self, workspace: Workspace, fitter: Models) -> None:
        self._fitter = fitter
        self._load = lru_cache(_IN_MEMORY)(partial(_load, workspace))

    def ready(self, setup: Setup, wanted: Iterable[str]) -> dict[str, FittedModel]:
        """With the warning at the ward's burden."""
        found: dict[str, Any] = {}
        for name in wanted:
            if not isinstance(chosen := self._chosen(setup, name), str):
                found[name] = chosen
            elif name in STARTERS:
                found[name] = starter_model(name)
        if "warning" in found:
            found["warning"] = found["warning"].with_burden(setup.burden)
        return found

    def absent(self, setup: Setup, wanted: Iterable[str] = ANALYSES) -> dict[str, str]:
        """Why each chosen model cannot be used. The starter may be standing in for it."""
        return {name: why for name in wanted if isinstance(why := self._chosen(setup, name), str)}

    def fit_missing(self, setup: Setup, wanted: Iterable[str]) -> None:
        """Have those of the ward's cohort fitted that are not yet held as files."""
        self._fitter.ready(setup.serving, [name for name in wanted if name not in setup.held])

    def _chosen(self, setup: Setup, name: str) -> FittedModel | str:
        id = setup.held.get(name)
        if id == STARTER or (id is None and setup.serving is None and name in STARTERS):
            return starter_model(name)
        if id is None:
            return self._fitter.absent(setup.serving)[name]
        own = setup.serving.cohort if setup.serving and name not in setup.files else None
        try:
            return self._load(id, own)
        except AtlasError as error:
            return str(error)


def _load(workspace: Workspace, id: str, cohort: str | None) -> FittedModel:
    """A model of the ward's chosen cohort is not labelled as fitted elsewhere."""
    model: Any = kept_model(workspace, id)
    if model.training.card.title == cohort:
        model = replace(model, training=replace(model.training, card=None))
    return model

"""The fitting of every ward's models. A ward's thread only asks; `advance` does the work."""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from ..analyses import livemap, warning
from ..analyses.interface import FittedModel
from ..analyses.registry import ANALYSES
from ..errors import AtlasError
from ..models import Batch
from ..models.job_process import failure_of
from ..models.jobs import Jobs
from ..models.serving import Serving, note_fitted
from ..models.sharing import keep
from ..store.workspace import Workspace
from .beds import TileModels

ON_TILES = ("livemap", "warning")
FITTING = "It is still being fitted."
NOT_CHOSEN = "The ward has no such model. An admin chooses one under Admin, Wards."
_NOT_KEPT = "It was fitted, but could not be kept. The disk may be full."
_RETRY_SECONDS = 300
_CHECK_SECONDS = 2


@dataclass
class _Wanted:
    serving: Serving
    analysis: str
    model: FittedModel | None = None
    reason: str = FITTING
    """Why there is no model."""
    look_at: float = 0
    job: str | None = None


class Models:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self.jobs = workspace, Jobs(workspace)
        self._wanted: dict[tuple[str, str], _Wanted] = {}
        self._gone: set[str] = set()
        self._check_at = 0.0

    def ready(self, serving: Serving | None, wanted: Iterable[str]) -> dict[str, FittedModel]:
        """Those that can be used now. The others are noted for `advance`."""
        if serving is None or self.has_lost(serving):
            return {}
        return {name: model for name in wanted if (model := self._want(serving, name).model)}

    def absent(self, serving: Serving | None) -> dict[str, str]:
        if serving is None:
            return dict.fromkeys(ANALYSES, NOT_CHOSEN)
        if self.has_lost(serving):
            gone = f"The cohort {serving.cohort!r} was deleted or replaced before this was fitted."
            return dict.fromkeys(ANALYSES, f"{gone} Choose the models again.")
        each = (self._wanted.get((serving.key, name), _Wanted(serving, name)) for name in ANALYSES)
        return {one.analysis: one.reason for one in each if one.model is None}

    def make_now(self, serving: Serving, analysis: str) -> None:
        """In this process, for a model that the first screen must have."""
        self._settle(self._want(serving, analysis))

    def advance(self) -> None:
        """Load the wanted models that are ready, and keep one job fitting the others in turn."""
        for one in list(self._wanted.values()):
            if time.monotonic() >= one.look_at:
                try:
                    self._advance(one)
                except Exception as error:
                    _put_off(one, failure_of(error))

    def keep_only(self, servings: Collection[Serving]) -> None:
        """Less those whose cohort has been deleted, which is looked into every few seconds."""
        if time.monotonic() >= self._check_at:
            self._check_at = time.monotonic() + _CHECK_SECONDS
            self._gone = {one.key for one in servings if one.source(self._workspace).is_gone()}
        kept = {serving.key for serving in servings} - self._gone
        for slot in [slot for slot in list(self._wanted) if slot[0] not in kept]:
            if (one := self._wanted.pop(slot, None)) and one.job:
                with suppress(OSError):  # on a full disk it runs to its end
                    self.jobs.cancel(one.job)

    def has_lost(self, serving: Serving) -> bool:
        return serving.key in self._gone

    def _want(self, serving: Serving, analysis: str) -> _Wanted:
        return self._wanted.setdefault((serving.key, analysis), _Wanted(serving, analysis))

    def _advance(self, one: _Wanted) -> None:
        # Asked first, or a job that ends between the two questions would seem to have left nothing.
        job = self.jobs.get(one.job) if one.job else None
        fit = one.serving.fit(self._workspace, one.analysis)
        if fit.is_settled():
            self._settle(one)
        elif job and job.ended:
            _put_off(one, job.failure or _NOT_KEPT)
        elif not any(other.job for other in list(self._wanted.values())):
            # As a batch it is the ward's own job, so a page's Cancel or long queue cannot stop it.
            one.job, one.reason = self.jobs.start(Batch([fit]), "admin", at_once=True).id, FITTING
        elif job is None:
            one.job = None

    def _settle(self, one: _Wanted) -> None:
        serving = one.serving
        fit = serving.fit(self._workspace, one.analysis)
        try:
            model = fit.run()
        except AtlasError as error:
            if not fit.is_settled():
                raise
            one.reason = str(error)
        else:
            if serving.frozen:
                note_fitted(
                    self._workspace.saved, serving, one.analysis, keep(self._workspace, model)
                )
                self._wanted.pop((serving.key, one.analysis), None)
            else:
                one.model = model
        one.look_at, one.job = math.inf, None


def for_tiles(models: Mapping[str, FittedModel]) -> TileModels:
    live_map, early = map(models.get, ON_TILES)
    return TileModels(
        live_map if isinstance(live_map, livemap.Model) else None,
        early if isinstance(early, warning.Model) else None,
    )


def _put_off(one: _Wanted, reason: str) -> None:
    one.reason, one.look_at, one.job = reason, time.monotonic() + _RETRY_SECONDS, None
